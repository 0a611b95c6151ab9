"""The searched parameters, their ranges, and their coordinates in the unit cube."""

import difflib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pydantic import ValidationError

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.strategy import StrategySettings
from golazo.plays.checked_strategy import CheckedStrategy
from golazo.plays.parameters import ParameterSpec, ParameterValue, describe_fields
from golazo.plays.play import Playbook, Strategy

_RANGE_DIGITS = 3  # a float's resolution is at most a thousandth of its range

type Values = dict[str, ParameterValue]  # by settings key


@dataclass(frozen=True)
class Dimension:
    """One parameter. A float has the range `minimum` to `maximum`; an int or a choice has equal intervals."""

    key: str
    start: ParameterValue
    minimum: float = 0.0
    maximum: float = 0.0
    is_integer: bool = False
    choices: tuple[ParameterValue, ...] = ()

    def encode_value(self, value: ParameterValue) -> float:
        """Return the coordinate of `value`, clamped to [0, 1]."""
        if self.choices:
            return (self.choices.index(value) + 0.5) / len(self.choices)
        coordinate = (float(value) - self.minimum + self.is_integer / 2) / (
            self.maximum - self.minimum + self.is_integer
        )
        return min(max(coordinate, 0.0), 1.0)

    def decode_value(self, coordinate: float) -> ParameterValue:
        if self.choices:
            return self.choices[min(int(coordinate * len(self.choices)), len(self.choices) - 1)]
        span = self.maximum - self.minimum
        if self.is_integer:
            return int(self.minimum + min(int(coordinate * (span + 1)), span))
        digits = _RANGE_DIGITS - math.floor(math.log10(span))
        # The ends are excluded, because a field's bounds may be exclusive.
        margin = 10.0**-digits
        value = min(max(self.minimum + coordinate * span, self.minimum + margin), self.maximum - margin)
        return round(value, digits)

    def format_range(self) -> str:
        return ", ".join(map(json.dumps, self.choices)) or f"{self.minimum:g} to {self.maximum:g}"


def list_parameters(strategy: Strategy) -> list[ParameterSpec]:
    """Return the numeric `[strategy]` settings, and the parameters of the plays of `strategy`."""
    play_specs = strategy.list_parameters() if isinstance(strategy, CheckedStrategy | Playbook) else []
    return [*play_specs, *describe_fields(StrategySettings, "strategy")]


def select_dimensions(strategy: Strategy, settings: Settings, selectors: Sequence[str]) -> list[Dimension]:
    """Return the dimensions for `selectors`, each `KEY` or `KEY=LOW:HIGH`. A key may be a table or a pattern.

    Without selectors, return those of the plays' parameters, or else those of `[strategy]`.
    """
    specs = list_parameters(strategy)
    dimensions: dict[str, Dimension] = {}
    for selector in selectors or [specs[0].key.partition(".")[0]]:
        pattern, has_range, range_text = (part.strip() for part in selector.partition("="))
        matches = [spec for spec in specs if fnmatchcase(f".{spec.key}.", f"*.{pattern}.*")]
        if not matches:
            similar = difflib.get_close_matches(pattern, [spec.key for spec in specs], n=1, cutoff=0.5)
            remedy = f"did you mean {similar[0]}?" if similar else "--list shows them"
            raise UserError(f"--parameter {pattern!r} names no parameter of the strategy: {remedy}")
        for spec in matches:
            if has_range or spec.key not in dimensions:
                bounds = _parse_range(selector, range_text) if has_range else None
                dimensions[spec.key] = _create_dimension(spec, get_value(settings, spec), bounds)
    return list(dimensions.values())


def get_value(settings: Settings, spec: ParameterSpec) -> ParameterValue:
    """Return the value of `spec` in `settings`, or its default."""
    *tables, name = spec.key.split(".")
    table = settings.model_dump()
    for table_name in tables:
        table = table.get(table_name, {})
    value: ParameterValue = table.get(name, spec.default)
    return value


def decode_values(dimensions: Sequence[Dimension], coordinates: Iterable[float]) -> Values:
    return {
        dimension.key: dimension.decode_value(float(coordinate))
        for dimension, coordinate in zip(dimensions, coordinates, strict=True)
    }


def apply_values(strategy: Strategy, settings: Settings, values: Mapping[str, ParameterValue]) -> Settings:
    """Return `settings` with `values`. Raise `UserError` if a validator of a table rejects them."""
    tables = settings.model_dump(include={"strategy", "plays"})
    for key, value in values.items():
        *table_names, name = key.split(".")
        table = tables
        for table_name in table_names:
            table = table.setdefault(table_name, {})
        table[name] = value
    try:
        tables["strategy"] = StrategySettings.model_validate(tables["strategy"])
    except ValidationError as error:
        raise UserError(f"[strategy] is invalid: {error.errors()[0]['msg']}") from error
    settings = settings.model_copy(update=tables)
    if isinstance(strategy, CheckedStrategy | Playbook):
        strategy.validate_settings(settings)
    return settings


def _parse_range(selector: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise UserError(f"--parameter {selector!r} is invalid: expected KEY=LOW:HIGH, with LOW below HIGH")
    return low, high


def _create_dimension(
    spec: ParameterSpec, start: ParameterValue, bounds: tuple[float, float] | None
) -> Dimension:
    if spec.choices or spec.value_type not in (int, float):
        if bounds or not spec.choices:
            raise UserError(
                f"{spec.key} is not a number: only a bool or a Literal is searched, without a range"
            )
        return Dimension(spec.key, start, choices=spec.choices)
    minimum = -math.inf if spec.minimum is None else spec.minimum
    maximum = math.inf if spec.maximum is None else spec.maximum
    low, high = bounds or (minimum, maximum)
    if low < minimum or high > maximum:
        raise UserError(f"{spec.key} allows {minimum:g} to {maximum:g}: choose a range within that")
    is_integer = spec.value_type is int
    if is_integer and math.isfinite(high - low):
        low, high = math.ceil(low), math.floor(high)
    if not 0 < high - low < math.inf:
        raise UserError(
            f"{spec.key} has no range to search: give its Field ge and le, "
            f"or add --parameter {spec.key}=LOW:HIGH"
        )
    return Dimension(spec.key, start, low, high, is_integer)
