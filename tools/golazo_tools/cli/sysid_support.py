"""Shared options, operator prompts and output of `golazo sysid`."""

import gc
import json
import logging
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from golazo.model.errors import UserError
from golazo_tools.cli.confirmation import wait_for_enter
lazy from golazo.model.settings import Settings
lazy from golazo_tools.sysid.descriptions import match_settings_to_rig
lazy from golazo_tools.sysid.log import Mount
lazy from golazo_tools.sysid.serial_rig import SerialRig, open_serial_rig
lazy from golazo_tools.sysid.virtual import VirtualRig, open_virtual_rig

_log = logging.getLogger(__name__)
_PROGRESS_BAR_WIDTH = 30  # characters


def create_float_option(help: str, minimum: float, maximum: float, metavar: str) -> Any:
    """Return a Typer option for a float from `minimum` to `maximum` that rejects NaN."""

    def reject_nan(value: float | None) -> float | None:
        if value is not None and math.isnan(value):
            raise typer.BadParameter(f"expected a number from {minimum:g} to {maximum:g}, got nan")
        return value

    return typer.Option(help=help, min=minimum, max=maximum, metavar=metavar, callback=reject_nan)


Port = Annotated[str | None, typer.Option(metavar="P", help="The robot's USB port, or a base station's.")]
Id = Annotated[int | None, typer.Option(min=0, max=15, help="Robot id, if --port is a base station.")]
Virtual = Annotated[
    int | None,
    typer.Option(min=0, metavar="SEED", help="In place of --port: a virtual board with random motors."),
]
Yes = Annotated[bool, typer.Option("--yes", help="Move the robot without a confirmation prompt.")]
Levels = Annotated[int, typer.Option(min=12, max=1000, help="Number of PWM levels; 30 to 50 suffice.")]
Radius = Annotated[float, create_float_option("Maximum distance from the start position.", 0.5, 10, "M")]
Mass = Annotated[
    float | None, create_float_option("The robot's mass; by default its description's.", 0.5, 10, "KG")
]
Settling = Annotated[float, create_float_option("Required settling time of a 20 rad/s step.", 0.02, 5, "S")]
PhaseMargin = Annotated[
    float, create_float_option("Minimum phase margin, also when suspended.", 20, 85, "DEGREES")
]
GainMargin = Annotated[float, create_float_option("Minimum gain margin, also when suspended.", 3, 40, "DB")]
Hottest = Annotated[float, create_float_option("Maximum winding temperature over a match.", 40, 125, "°C")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="HTML", help="Write a report with plots.")
]


class TerminalOperator:
    """Prompts the operator to position the robot, and prints progress to stderr."""

    def __init__(self, should_prompt: bool, virtual_rig: VirtualRig | None) -> None:
        self._should_prompt, self._virtual_rig = should_prompt, virtual_rig

    def request_placement(self, mount: Mount, instruction: str) -> None:
        if self._virtual_rig:
            self._virtual_rig.set_mount(mount)
        elif self._should_prompt and not wait_for_enter(f"{instruction}, then press Enter."):
            raise UserError("the robot's placement was not confirmed: add --yes to skip the prompt")

    def report_progress(self, activity: str, completed_count: int, step_count: int) -> None:
        bar = "#" * (_PROGRESS_BAR_WIDTH * completed_count // step_count)
        line = f"{activity:20} [{bar:{_PROGRESS_BAR_WIDTH}}] {completed_count}/{step_count}"
        if sys.stderr.isatty():
            print(f"\r{line}", end="\n" if completed_count == step_count else "", file=sys.stderr, flush=True)
        elif 4 * completed_count // step_count > 4 * (completed_count - 1) // step_count:
            print(line, file=sys.stderr, flush=True)


@contextmanager
def open_rig(
    port: str | None,
    robot_id: int | None,
    virtual_seed: int | None,
    skip_prompts: bool,
    settings: Settings | None,
) -> Iterator[tuple[SerialRig, TerminalOperator]]:
    """Yield the rig on `port` or a virtual one with the seed `virtual_seed`, and its operator interface.

    Raise `UserError` if `settings` are given and describe another robot.
    """
    if port is not None and virtual_seed is None:
        with open_serial_rig(port, robot_id) as rig:
            match_settings_to_rig(settings, rig)
            yield rig, TerminalOperator(not skip_prompts, None)
    elif virtual_seed is not None and port is None:
        description = (settings or Settings()).robot.get_description(robot_id or 0)
        with open_virtual_rig(virtual_seed, description, robot_id or 0) as virtual_rig:
            yield virtual_rig, TerminalOperator(False, virtual_rig)
    else:
        raise UserError(
            "expected exactly one of --port P (a real robot) and --virtual SEED (a virtual board)"
        )


@contextmanager
def suspend_garbage_collection() -> Iterator[None]:
    """Suspend garbage collection to import SciPy and Numba: scanning them takes a quarter of a fit's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def print_result(
    as_json: bool, result: dict[str, Any], tables: Iterable[object], warnings: Iterable[str] = ()
) -> None:
    """Print `result` as JSON or `tables` as text, and log `warnings`."""
    print(json.dumps(result) if as_json else "\n".join(map(str, tables)), flush=True)
    for warning in warnings:
        _log.warning("warning: %s", warning)
