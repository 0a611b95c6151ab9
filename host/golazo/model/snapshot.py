"""Ball and robot states at one instant, in the field's frame: a tracker's estimate or the ground truth."""

from dataclasses import dataclass

from golazo.model.arrays import Table
from golazo.model.ball_model import BallState

# Columns of a table of robots, here and in `World`.
X, Y, HEADING, VX, VY, SPIN, ID, COLOR = range(8)
ROBOT_COLUMNS = 8


@dataclass(slots=True)
class Snapshot:
    time: float
    ball: BallState | None
    robots: Table
