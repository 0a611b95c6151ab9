"""The team's state estimate, in its own frame, predicted to when this frame's commands take effect."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.field import Field
from golazo.model.game import GameState
from golazo.model.geometry import Vec
from golazo.model.jit import get_entry_point
from golazo.model.structs import RecordCodec, get_array_type

_predict_ball_state = get_entry_point(predict_ball_state)


@dataclass(slots=True)
class Robot:
    """A tracked robot. Position is in metres, heading in radians, and velocities are per second."""

    id: int
    position: Vec
    heading: float
    velocity: Vec
    spin: float = 0.0
    unseen: float = 0.0
    """Seconds since its last detection."""
    has_ball: bool = False
    """From its breakbeam if it has one, and otherwise from the cameras."""
    can_kick: bool = True
    """False while its capacitor recharges."""
    can_drive: bool = True
    """False while it reports a drive fault or does not follow its commands."""
    is_kicker_functional: bool = True
    is_hot: bool = False
    """Whether it reports an overheated motor."""

    def predict_stop(self, deceleration: float) -> Vec:
        """Return the position at which it stops if it brakes with `deceleration` in m/s²."""
        return self.position + self.velocity * (self.velocity.length / (2 * deceleration))


class WorldRobotRecord:
    """The fields of a `Robot`, in the same order, for kernels."""

    id: int
    position: complex
    heading: float
    velocity: complex
    spin: float
    unseen: float
    has_ball: bool
    can_kick: bool
    can_drive: bool
    is_kicker_functional: bool
    is_hot: bool


type WorldRobotArray = Annotated[np.ndarray[Any, Any], get_array_type(WorldRobotRecord)]
ROBOT_CODEC = RecordCodec(WorldRobotRecord)
ROBOT_DTYPE = ROBOT_CODEC.dtype


@dataclass(slots=True, unsafe_hash=True)  # not frozen, which would triple the cost of creating one
class Kick:
    """The kick that caused the ball's current motion: its time (s), origin (m) and velocity (m/s)."""

    time: float
    origin: Vec
    velocity: Vec
    chipped: bool
    by_us: bool | None  # None when no robot was near
    robot: int | None


@dataclass(slots=True)
class Ball:
    """The tracked ball. Position is in metres and velocity in m/s."""

    position: Vec
    velocity: Vec
    state: BallState  # the full 3D state, for kernels
    model: BallModel
    unseen: float = 0.0
    """Seconds since its last detection."""
    kick: Kick | None = None

    @property
    def speed(self) -> float:
        """Horizontal speed in m/s."""
        return self.velocity.length

    def predict_position(self, duration: float) -> Vec:
        """Return the ball's position after `duration` seconds without a touch."""
        state = _predict_ball_state(self.state, self.model, duration)
        return Vec(state[0], state[1])


@dataclass
class World:
    """The input of a strategy for one frame. `ours` and `theirs` map robot ids to robots.

    The first access to `ours` or `theirs` builds all its robots. Code that runs in every frame is faster with
    the ids, the tables, `get_our_robot` and `get_their_robot`.
    """

    time: float
    field: Field
    game: GameState
    ball: Ball
    """Never None: a prediction while it is occluded, and the centre before its first detection."""
    ours: dict[int, Robot]
    theirs: dict[int, Robot]
    # The same robots in the same order, for kernels. `snapshot` names the columns.
    our_table: Table
    their_table: Table

    @cached_property
    def our_ids(self) -> tuple[int, ...]:
        """The keys of `ours`."""
        return tuple(self.ours)

    @cached_property
    def their_ids(self) -> tuple[int, ...]:
        """The keys of `theirs`."""
        return tuple(self.theirs)

    @cached_property
    def our_max_unseen(self) -> float:
        """The longest time in seconds since the detection of one of `ours`."""
        return max((robot.unseen for robot in self.ours.values()), default=0.0)

    @cached_property
    def robot_records(self) -> bytearray:
        """A buffer of `WorldRobotRecord` that starts with `ours` and `theirs`, in that order."""
        return ROBOT_CODEC.pack(map(_flatten_robot, (*self.ours.values(), *self.theirs.values())))

    def get_our_robot(self, robot_id: int) -> Robot | None:
        """Look up one of our robots, without building the others.

        Args:
            robot_id: The robot id.

        Returns:
            `ours[robot_id]`, or None if that robot is not tracked.
        """
        return self.ours.get(robot_id)

    def get_their_robot(self, robot_id: int) -> Robot | None:
        """Look up an opponent, without building the others.

        Args:
            robot_id: The robot id.

        Returns:
            `theirs[robot_id]`, or None if that robot is not tracked.
        """
        return self.theirs.get(robot_id)


def _flatten_robot(robot: Robot) -> tuple[float, ...]:
    """Return the values of a `WorldRobotRecord`."""
    flags = robot.has_ball, robot.can_kick, robot.can_drive, robot.is_kicker_functional, robot.is_hot
    return robot.id, *robot.position, robot.heading, *robot.velocity, robot.spin, robot.unseen, *flags
