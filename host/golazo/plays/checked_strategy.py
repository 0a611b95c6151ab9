"""A strategy whose result is validated, and whose failures are traced to a line of user code."""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import CodeType

from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.plays.fault import StrategyFault, describe_exception, is_user_file
from golazo.plays.order_validation import InvalidOrderError, validate_orders
from golazo.plays.origin_trace import OriginTrace
from golazo.plays.parameters import ParameterSpec
from golazo.plays.play import Playbook, Strategy


class CheckedStrategy:
    def __init__(self, strategy: Strategy, sources: Sequence[Path] = ()) -> None:
        self._strategy = strategy
        self.sources = sources  # the files that it was loaded from
        entry_points = [code for code in _list_entry_points(strategy) if is_user_file(code.co_filename)]
        self._trace = OriginTrace(entry_points) if entry_points else None

    def __call__(self, world: World, settings: Settings) -> dict[int, Order]:
        """Return the strategy's orders, or raise `InvalidOrderError` or the strategy's own exception."""
        stdout, sys.stdout = sys.stdout, sys.stderr  # stdout is reserved for --json
        try:
            if self._trace is None:
                return self._compute_orders(world, settings)
            with self._trace:
                return self._compute_orders(world, settings)
        finally:
            sys.stdout = stdout

    def list_parameters(self) -> list[ParameterSpec]:
        """Return the parameters that the strategy's plays declare."""
        return self._strategy.list_parameters() if isinstance(self._strategy, Playbook) else []

    def validate_settings(self, settings: Settings) -> None:
        """Raise `UserError` if `settings.plays` is invalid for the strategy's plays."""
        if isinstance(self._strategy, Playbook):
            self._strategy.validate_settings(settings)

    def _compute_orders(self, world: World, settings: Settings) -> dict[int, Order]:
        if type(self._strategy) is Playbook:  # it validates each order once, however long it keeps it
            return self._strategy.compute_orders(world, settings)
        orders = self._strategy(world, settings)
        validate_orders(orders)
        return orders

    def describe_failure(self, error: BaseException) -> StrategyFault:
        """Return the cause and location of `error`, which the last call raised."""
        if isinstance(error, InvalidOrderError):
            location = self._trace.find_location(error.order, error.field_name) if self._trace else None
            return StrategyFault(str(error), location)
        fault = describe_exception(error)
        if self._trace and not (fault.location and is_user_file(fault.location.filename)):
            return StrategyFault(fault.cause, self._trace.find_location() or fault.location)
        return fault


def _list_entry_points(strategy: Strategy) -> list[CodeType]:
    """Return the code of the functions whose return values become the orders of `strategy`."""
    if isinstance(strategy, functools.partial):
        return _list_entry_points(strategy.func)
    functions: list[Callable[..., object]] = [strategy, type(strategy).__call__]
    if isinstance(strategy, Playbook):
        functions += [play.roles for play in strategy.plays]
    return [code for function in functions if (code := getattr(inspect.unwrap(function), "__code__", None))]
