"""The earliest position and time at which each robot can intercept the ball."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from golazo.analysis.pass_interception import is_in_their_area
from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import compute_hop_height, predict_ball_state
from golazo.model.geometry import Vec
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.snapshot import ID, VX, VY, X, Y
from golazo.model.vector_math import norm
from golazo.motion.trajectory import Limits, travel_time

SAMPLE_PERIOD_S = 0.06  # of the ball's trajectory
HORIZON_S = 4.0
LATE_ARRIVAL_TOLERANCE_S = 0.12  # the time that a robot saves by not stopping on the ball's line
MAX_PLAYABLE_HOP_HEIGHT_M = 0.04  # a higher hop passes the dribbler's height too briefly to be timed
MIN_ROLLING_SPEED_M_S = 0.05  # a slower ball counts as stopped
INTERCEPTION_MARGIN_S = 0.15  # one of our robots should be on the ball's trajectory this long before the ball
ALL_ROBOTS = -1  # a mask with the bit of every robot id
_EPSILON_M, _EPSILON_M2 = 1e-9, 1e-12  # prevent division by zero

# `compute_interceptions` runs in every frame, and Numba takes ten times as long to dispatch on a named tuple.
type _BallFields = Annotated[tuple[float, ...], f"UniTuple(float64, {len(BallState._fields)})"]
type _ModelFields = Annotated[tuple[float, ...], f"UniTuple(float64, {len(BallModel._fields)})"]
type _LimitFields = Annotated[tuple[float, ...], f"UniTuple(float64, {len(Limits._fields)})"]


@dataclass(slots=True)
class Interception:
    """The earliest contact of one robot with the ball.

    Attributes:
        point: Position of the ball at the contact, in metres.
        time: Seconds until the contact.
        is_in_time: False if the ball stops or leaves the field before the robot arrives.
    """

    point: Vec
    time: float
    is_in_time: bool


@kernel
def sample_ball_trajectory(ball: BallState, model: BallModel, half_length: float, half_width: float) -> Table:
    """Return rows of x, y and hop height, `SAMPLE_PERIOD_S` apart, until the ball stops or is out."""
    trajectory = np.empty((int(HORIZON_S / SAMPLE_PERIOD_S), 3))
    for step in range(len(trajectory)):
        x, y, z, vx, vy, vz, _, _ = predict_ball_state(ball, model, step * SAMPLE_PERIOD_S)
        trajectory[step, 0], trajectory[step, 1] = x, y
        trajectory[step, 2] = compute_hop_height(z, vz)
        if norm(complex(vx, vy)) < MIN_ROLLING_SPEED_M_S or abs(x) > half_length or abs(y) > half_width:
            return trajectory[: step + 1]
    return trajectory


@subkernel
def _project_onto_segment(trajectory: Table, step: int, x: float, y: float) -> tuple[float, float, float]:
    """Return x, y and time of the point nearest to (`x`, `y`) between sample `step` and the next.

    With the samples alone, a fast ball could pass a robot undetected between two of them.
    """
    next_step = min(step + 1, len(trajectory) - 1)
    start_x, start_y = trajectory[step, 0], trajectory[step, 1]
    dx, dy = trajectory[next_step, 0] - start_x, trajectory[next_step, 1] - start_y
    projection = (x - start_x) * dx + (y - start_y) * dy
    fraction = min(1.0, max(0.0, projection / (dx**2 + dy**2 + _EPSILON_M2)))
    return start_x + fraction * dx, start_y + fraction * dy, (step + fraction) * SAMPLE_PERIOD_S


@subkernel
def _find_interception(
    trajectory: Table, robot: FloatArray, limits: Limits, time_margin: float, area_corner: complex
) -> tuple[float, float, float, bool]:
    """Return x, y and time of the interception by `robot`, and whether it reaches `trajectory` in time.

    The search stops at the first point where the robot arrives `time_margin` seconds before the ball. Only a
    robot that is in a defense area, as a keeper is, can intercept in one.
    """
    x, y, vx, vy = robot[X], robot[Y], robot[VX], robot[VY]
    is_keeper = is_in_their_area(complex(abs(x), y), area_corner)
    best_slack, interception = -math.inf, (x, y, math.inf, False)
    for step in range(len(trajectory)):
        ball_x, ball_y, ball_time = _project_onto_segment(trajectory, step, x, y)
        distance, is_last = norm(complex(ball_x - x, ball_y - y)), step == len(trajectory) - 1
        gap = max(0.0, distance - ROBOT_RADIUS_M)
        slack, robot_time = -math.inf, 0.0
        is_accessible = is_keeper or not is_in_their_area(complex(abs(ball_x), ball_y), area_corner)
        is_playable = is_accessible and trajectory[step, 2] <= MAX_PLAYABLE_HOP_HEIGHT_M
        if is_last or (is_playable and gap <= ball_time * limits.max_speed):
            fraction = gap / max(distance, _EPSILON_M)
            target_x, target_y = x + (ball_x - x) * fraction, y + (ball_y - y) * fraction
            robot_time = travel_time(x, y, vx, vy, target_x, target_y, limits)
            slack = ball_time - robot_time
        if best_slack > max(slack, -LATE_ARRIVAL_TOLERANCE_S):
            break  # prefer an early interception with little slack to a much later one
        if slack > best_slack or is_last:
            best_slack = slack
            interception = ball_x, ball_y, max(robot_time, ball_time), slack > -LATE_ARRIVAL_TOLERANCE_S
        if slack >= min(time_margin, 2 * robot_time):
            break
    return interception


@kernel
def compute_interceptions(
    ball_fields: _BallFields,
    model_fields: _ModelFields,
    half_length: float,
    half_width: float,
    area_corner: complex,
    limit_fields: _LimitFields,
    our_table: Table,
    our_mask: int,
    their_table: Table,
    their_mask: int,
) -> tuple[list[tuple[int, float, float, float, bool]], tuple[int, float, float, float, bool]]:
    """Return the interception by each of our robots, and the earliest one by an opponent.

    Each is the robot's id, x, y, time, and whether it is in time. Without an opponent that id is -1. Only
    robots whose bit `1 << id` is set in their team's mask are evaluated.
    """
    ball, limits = BallState(*ball_fields), Limits(*limit_fields)
    trajectory = sample_ball_trajectory(ball, BallModel(*model_fields), half_length, half_width)
    ours, earliest = [], (-1, ball.x, ball.y, math.inf, False)
    for row in range(len(our_table)):
        robot_id = int(our_table[row, ID])
        if our_mask >> robot_id & 1:
            x, y, time, is_in_time = _find_interception(
                trajectory, our_table[row], limits, INTERCEPTION_MARGIN_S, area_corner
            )
            ours.append((robot_id, x, y, time, is_in_time))
    for row in range(len(their_table)):
        robot_id = int(their_table[row, ID])
        if their_mask >> robot_id & 1:
            x, y, time, is_in_time = _find_interception(
                trajectory, their_table[row], limits, 0.0, area_corner
            )
            if time < earliest[3]:
                earliest = robot_id, x, y, time, is_in_time
    return ours, earliest
