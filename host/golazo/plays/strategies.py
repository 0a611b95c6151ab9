"""Loading a strategy by name: a built-in one, or an object in a Python file."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TypeGuard

from golazo.analysis.options import choose
from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.plays.checked_strategy import CheckedStrategy
from golazo.plays.classic import ClassicFormation, select_by_blocker_count
from golazo.plays.low_block import LowBlockFormation, select_cross
from golazo.plays.open_play import OpenPlay
from golazo.plays.penalties import Penalty
from golazo.plays.placement import OurPlacement
from golazo.plays.play import Play, Playbook, Strategy
from golazo.plays.press import PressFormation
from golazo.plays.restarts import KeepAway, Kickoff, OurFreeKick
from golazo.plays.set_pieces import KickoffRush, SetPiece
from golazo.plays.strategy_file import convert_to_user_error, execute_strategy_file
from golazo.tactics.attacker import Attacker

REVISION_PREFIX = "git:"  # followed by a git revision, whose default strategy a simulated match runs
BASIC_PLAYS: tuple[type[Play], ...] = (OpenPlay, OurPlacement, OurFreeKick, Kickoff, Penalty, KeepAway)
DEFAULT_PLAYS: tuple[type[Play], ...] = (KickoffRush, SetPiece, *BASIC_PLAYS)
BUILT_IN_STRATEGIES: frozendict[str, Callable[[], Strategy]] = frozendict(
    {
        "golazo": lambda: Playbook(DEFAULT_PLAYS),
        "classic": lambda: Playbook(BASIC_PLAYS, ClassicFormation(), Attacker(select_by_blocker_count)),
        "press": lambda: Playbook(DEFAULT_PLAYS, PressFormation(), Attacker(choose)),
        "low_block": lambda: Playbook(DEFAULT_PLAYS, LowBlockFormation(), Attacker(select_cross)),
    }
)


def load_strategy(name: str = "golazo", settings: Settings | None = None) -> Strategy:
    """Create a new instance of a strategy.

    Args:
        name: A key of `BUILT_IN_STRATEGIES`, or `file.py:object`. The object is a `Strategy`, or a `Play`
            subclass that takes priority over `DEFAULT_PLAYS`.
        settings: If given, its `[plays]` table is checked against the parameters that the plays declare.

    Returns:
        A callable `(World, Settings) -> dict[int, Order]`.

    Raises:
        UserError: If the file fails to load, `name` identifies no valid play or strategy, or a parameter
            in `settings` is invalid.
    """
    if name in BUILT_IN_STRATEGIES:
        return BUILT_IN_STRATEGIES[name]()
    strategy = _load_user_strategy(name)
    if settings is not None:
        strategy.validate_settings(settings)
    return strategy


def _load_user_strategy(name: str) -> CheckedStrategy:
    path, attribute = split_strategy_name(name)
    file = execute_strategy_file(path)
    objects = file.objects
    candidate = objects.get(attribute)
    if not callable(candidate):
        play_names = [
            key for key, value in objects.items() if _is_play_class(value) and not inspect.isabstract(value)
        ]
        expected = " or ".join(play_names) or "the name of a Play subclass or a strategy"
        raise UserError(f"{path} has no play or strategy '{attribute}': after the colon, expected {expected}")
    if _is_play_class(candidate):
        _validate_play_class(name, candidate)
        return CheckedStrategy(Playbook((candidate, *DEFAULT_PLAYS)), file.sources)
    with convert_to_user_error(path):
        strategy: Strategy = candidate() if isinstance(candidate, type) else candidate
    if not _can_accept_arguments(strategy, 2):
        raise UserError(f"{name} is not a strategy: expected a Play subclass or a callable (world, settings)")
    return CheckedStrategy(strategy, file.sources)


def split_strategy_name(name: str) -> tuple[Path, str]:
    """Return the path and the object's name from `file.py:object`."""
    if name.startswith(REVISION_PREFIX):
        raise UserError(f"'{name}' plays only in `match` and `arena`: check that revision out to use it here")
    path, _, attribute = name.rpartition(":")
    if not path:
        raise UserError(f"no strategy '{name}': expected {', '.join(BUILT_IN_STRATEGIES)} or file.py:object")
    return Path(path), attribute


def _is_play_class(candidate: object) -> TypeGuard[type[Play]]:
    return isinstance(candidate, type) and issubclass(candidate, Play)


def _validate_play_class(name: str, play: type[Play]) -> None:
    """Raise `UserError` if `play` is abstract or `applies` has the wrong signature.

    Either defect would otherwise appear only during the match, and fail every frame.
    """
    if play.__abstractmethods__:
        missing_methods = " and ".join(sorted(play.__abstractmethods__))
        raise UserError(f"{name} does not define {missing_methods}: a Play must define applies and roles")
    if not _can_accept_arguments(play.applies, 1):
        raise UserError(
            f"{name}.applies has an invalid signature: expected a @staticmethod with one parameter, `now`"
        )


def _can_accept_arguments(function: Callable[..., object], argument_count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(argument_count))
    except TypeError, ValueError:
        return False
    return True
