"""Queries on the robot table of one snapshot. Rows are converted to objects only on demand."""

import cmath
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from golazo.model.arrays import BoolArray, Table
from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.jit import kernel
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M
from golazo.model.snapshot import COLOR, HEADING, ID, ROBOT_COLUMNS, VX, VY, X, Y

CENTER_TO_FRONT_M = 0.075  # distance to the flat front; league robots differ by a few millimetres
COLORS = tuple(Color)

type RobotKey = tuple[Color, int]  # team color and robot id


@dataclass(slots=True)
class RobotSnapshot:
    """The state of one robot in one frame, in the field frame."""

    color: Color
    id: int
    position: Vec
    heading: float
    velocity: Vec

    @property
    def key(self) -> RobotKey:
        return self.color, self.id

    def compute_ball_gap(self, offset: Vec) -> float:
        """Return the distance in metres from the hull to a ball at `offset` from the robot's center."""
        return (
            max(offset.length - ROBOT_RADIUS_M, offset.dot(Vec.polar(self.heading)) - CENTER_TO_FRONT_M)
            - BALL_RADIUS_M
        )


@kernel
def _find_rows_near_point(table: Table, x: float, y: float, max_distance: float) -> list[int]:
    rows = []
    for row in range(len(table)):
        if (table[row, X] - x) ** 2 + (table[row, Y] - y) ** 2 < max_distance**2:
            rows.append(row)
    return rows


class RobotTable:
    """The robots of both teams, one per row of `table`."""

    def __init__(self, table: Table) -> None:
        self.table = np.ascontiguousarray(table)

    @property
    def positions(self) -> NDArray[np.complex128]:
        """The positions as x + iy, so that all distances take one subtraction and one abs()."""
        return self.table.view(np.complex128)[:, 0]

    def __getitem__(self, index: int) -> RobotSnapshot:
        row = self.table[index].tolist()
        position, velocity = Vec(row[X], row[Y]), Vec(row[VX], row[VY])
        return RobotSnapshot(COLORS[int(row[COLOR])], int(row[ID]), position, row[HEADING], velocity)

    def get_all(self) -> list[RobotSnapshot]:
        return [self[index] for index in range(len(self.table))]

    def select_by_mask(self, mask: BoolArray) -> list[RobotSnapshot]:
        return [self[index] for index in mask.nonzero()[0].tolist()]

    def select_team(self, color: Color) -> list[RobotSnapshot]:
        return self.select_by_mask(self.table[:, COLOR] == color.value)

    def get_ids(self, color: Color) -> list[int]:
        return [int(row[ID]) for row in self.table.tolist() if row[COLOR] == color]

    def select_near_point(self, point: Vec, max_distance: float) -> list[RobotSnapshot]:
        """Return the robots whose center is within `max_distance` metres of `point`."""
        return [self[row] for row in _find_rows_near_point(self.table, point.x, point.y, max_distance)]

    def select_near_segment(self, start: Vec, end: Vec, max_distance: float) -> list[RobotSnapshot]:
        """Return the robots whose center is within `max_distance` metres of the segment `start`-`end`."""
        local_positions = (self.positions - complex(start.x, start.y)) * cmath.rect(1.0, -start.angle_to(end))
        projections = np.minimum(np.maximum(local_positions.real, 0.0), start.distance_to(end))
        return self.select_by_mask(np.abs(local_positions - projections) < max_distance)

    def find_robot(self, color: Color, id: int) -> RobotSnapshot | None:
        matches = self.select_by_mask((self.table[:, COLOR] == color.value) & (self.table[:, ID] == id))
        return matches[0] if matches else None


EMPTY_ROBOT_TABLE = RobotTable(np.empty((0, ROBOT_COLUMNS)))
