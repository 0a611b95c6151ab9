"""Options of the commands that play simulated matches."""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
lazy from golazo.model.area import resize_field
lazy from golazo.model.field import FIELDS, Field
lazy from golazo.model.settings import Settings
lazy from golazo.plays.strategies import REVISION_PREFIX, load_strategy

_MIN_FIELD_SIZE_M, _MAX_FIELD_SIZE_M = (3.0, 2.0), (24.0, 18.0)


class DivisionName(StrEnum):
    A = "A"
    B = "B"


def create_field(division: DivisionName, size: str | None) -> Field:
    """Return the field of `division`, resized to `size` (LxW) if that is set."""
    if size is None:
        return FIELDS[division]
    (min_length, min_width), (max_length, max_width) = _MIN_FIELD_SIZE_M, _MAX_FIELD_SIZE_M
    with suppress(ValueError):
        length, width = map(float, size.lower().replace("×", "x").split("x"))
        if min_length <= length <= max_length and min_width <= width <= max_width:
            # The rules follow the length, so the markings do too.
            return resize_field(
                FIELDS[resize_field(FIELDS[division], length, width).division.name], length, width
            )
    raise UserError(
        f"--field-size {size[:40]!r} is invalid: expected LENGTHxWIDTH in metres, "
        f"from {min_length:g}x{min_width:g} to {max_length:g}x{max_width:g}"
    )


def validate_strategies(names: Iterable[str], settings: Settings) -> None:
    """Raise `UserError` if a strategy fails to load. The default and git revisions are not loaded."""
    for name in names:
        if name != "golazo" and not name.startswith(REVISION_PREFIX):
            load_strategy(name, settings)


def _validate_duration(duration_s: float | None) -> float | None:
    if duration_s is not None and not duration_s > 0:
        raise typer.BadParameter(f"expected a duration above 0 s, got {duration_s:g}")
    return duration_s


Duration = Annotated[
    float | None,
    typer.Option(metavar="S", callback=_validate_duration, help="Stop a match after S simulated seconds."),
]
Division = Annotated[DivisionName, typer.Option(case_sensitive=False, help="A: 11 robots per team. B: 6.")]
FieldSize = Annotated[
    str | None, typer.Option(metavar="LxW", help="Length and width in metres, such as 4.5x3.")
]
RobotCount = Annotated[int | None, typer.Option(min=1, max=16, metavar="N", help="Robots per team.")]
RobotFile = Annotated[Path | None, typer.Option("--robot", metavar="FILE", help="A model from golazo sysid.")]
Knockout = Annotated[bool, typer.Option("--knockout", help="Decide a draw by overtime and a shoot-out.")]
StrategyName = Annotated[str, typer.Option(metavar="NAME", help="A built-in strategy, or file.py:object.")]
MatchStrategyName = Annotated[
    str, typer.Option(metavar="NAME", help="A built-in strategy, file.py:object or git:REVISION.")
]
