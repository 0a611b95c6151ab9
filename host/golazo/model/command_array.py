"""The flat array in which kernels receive robot commands."""

from collections.abc import Iterable

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.commands import RobotCommand
from golazo.model.jit import subkernel
from golazo.model.packed_lists import CommandList


def flatten_commands(commands: Iterable[RobotCommand]) -> FloatArray:
    """Return `COMMAND_VALUE_COUNT` consecutive values for each of `commands`."""
    if type(commands) is CommandList and commands.packed is not None:
        return commands.packed
    values: list[float] = []
    for command in commands:
        values += command.id, command.forward, command.left, command.spin
        values += command.kick_speed, command.chip, command.dribble, command.discharge
    return np.fromiter(values, np.float64, len(values))


@subkernel
def unpack_command(values: FloatArray, offset: int) -> tuple[float, float, float, float, float, float, float]:
    """Return id, forward, left, spin, kick speed, chip and dribble of the command at `values[offset]`."""
    return (
        values[offset],
        values[offset + 1],
        values[offset + 2],
        values[offset + 3],
        values[offset + 4],
        values[offset + 5],
        values[offset + 6],
    )
