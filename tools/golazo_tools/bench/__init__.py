"""Benchmarks: one module per area, each with a `measure()` that yields its figures."""

import importlib
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass

from golazo.model.errors import UserError


@dataclass(frozen=True)
class Figure:
    """A measured `value` in `unit`, with optional bounds. The fields are keys of `golazo bench --json`."""

    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def goal(self) -> str:
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        return ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)

    @property
    def is_goal_met(self) -> bool:
        is_within_upper_bound = self.at_most is None or self.value <= self.at_most
        return is_within_upper_bound and (self.at_least is None or self.value >= self.at_least)


def list_areas() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def measure_area(area: str) -> Iterator[Figure]:
    """Return the figures of the benchmark module named `area`."""
    if area not in list_areas():
        raise UserError(f"unknown benchmark area '{area}': expected one of {', '.join(list_areas())}")
    figures: Iterator[Figure] = importlib.import_module(f"{__name__}.{area}").measure()
    return figures
