"""The positions of the robots before a match."""

import math
from collections.abc import Sequence

from golazo.model.area import ReducedField
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import Field
from golazo.model.geometry import ZERO, Vec
from golazo.model.rules import ROBOT_RADIUS_M
from golazo_tools.simulator.simulator import Simulator

_ROBOTS_PER_ROW = 4
_SPACING_M = 1.1
_MIN_SPACING_M = 2.2 * ROBOT_RADIUS_M
_KEEPER_OFFSET_M = 0.3  # from the goal line


def place_teams(
    simulator: Simulator,
    robot_ids: Sequence[int] | None = None,
    reduced: ReducedField | None = None,
    colors: Sequence[Color] = tuple(Color),
) -> None:
    """Position the teams of `colors`, with blue at -x and each first robot in goal, and centre the ball.

    By default, the teams have the division's size and use the simulator's whole field.
    """
    field, origin = reduced or (simulator.field, ZERO)
    robot_ids = robot_ids or range(field.division.robots)
    for robot_id, position in zip(robot_ids, _list_positions(field, len(robot_ids)), strict=True):
        for color in colors:
            sign, heading = (1, 0.0) if color is Color.BLUE else (-1, math.pi)
            simulator.place_robot(color, robot_id, origin + position * sign, heading)
    simulator.place_ball(origin)


def _list_positions(field: Field, robot_count: int) -> list[Vec]:
    row_count = math.ceil((robot_count - 1) / _ROBOTS_PER_ROW)
    row_spacing = min(_SPACING_M, (field.half_length - field.defense_depth) / (row_count + 0.5))
    column_spacing = min(_SPACING_M, field.width / _ROBOTS_PER_ROW)
    if robot_count > 1 and min(row_spacing, column_spacing) < _MIN_SPACING_M:
        raise UserError(
            f"{robot_count} robots per team do not fit on {field.length:g} × {field.width:g} m: "
            "pass a lower --robot-count"
        )
    positions = [field.our_goal + Vec(min(_KEEPER_OFFSET_M, field.defense_depth), 0.0)]
    for index in range(robot_count - 1):
        row, column = divmod(index, _ROBOTS_PER_ROW)
        positions.append(Vec(-row_spacing * (row + 1), column_spacing * (column - (_ROBOTS_PER_ROW - 1) / 2)))
    return positions
