"""Reads and writes a robot's parameters by name."""

import difflib
from collections.abc import Sequence

from golazo.model.errors import UserError
from golazo.radio.remote_robot import RemoteRobot
from golazo_firmware.parameters import MAX_VALUES, MIN_VALUES, NAMES, is_in_range


def parse_assignments(assignments: Sequence[str]) -> dict[int, int]:
    """Parse NAME=VALUE `assignments`, and return the values by parameter index."""
    changes = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.lower().partition("="))
        if name not in NAMES:
            closest_name = difflib.get_close_matches(name, NAMES, n=1, cutoff=0)[0]
            raise UserError(f"unknown parameter '{name}': did you mean {closest_name}?")
        index = NAMES.index(name)
        if not (text.isascii() and text.isdigit() and len(text) < 10 and is_in_range(index, int(text))):
            raise UserError(
                f"invalid value '{text}' for {name}:"
                f" expected an integer from {MIN_VALUES[index]} to {MAX_VALUES[index]}"
            )
        changes[index] = int(text)
    return changes


def store_parameters(robot: RemoteRobot, changes: dict[int, int]) -> None:
    robot.update_parameters(changes, save=True)


def read_parameters(robot: RemoteRobot) -> dict[str, int]:
    return {name: robot.get_parameter(index) for index, name in enumerate(NAMES)}
