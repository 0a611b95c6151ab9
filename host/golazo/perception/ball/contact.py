"""Ball contact with robots: the ball stops at a dribbler and rebounds from a hull."""

import math

from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.jit import subkernel
from golazo.model.rules import BALL_RADIUS_M, ROBOT_HEIGHT_M, ROBOT_RADIUS_M
from golazo.model.vector_math import dot, norm, polar, squared_norm
from golazo.perception.robots.kalman_filter import (
    RobotTrack,
    RobotTracks,
    extrapolate_pose,
    get_robot_velocity,
    is_present,
)
from golazo.perception.sentinels import NO_ROBOT

CONTACT_DISTANCE_M = ROBOT_RADIUS_M + BALL_RADIUS_M  # between centres
TOUCH_GAP_M = 0.06  # between hull and ball, within which a velocity change is attributed to the robot

_MAX_REBOUND_DISTANCE_M = CONTACT_DISTANCE_M - 0.005  # a grazing contact is too uncertain to predict
_RESTITUTION = 0.4  # of a hull
_MIN_STEP_S = 0.002  # in which the fastest ball moves less than its radius
_MAX_DURATION_S = 1.0  # earlier robot positions are unknown
_MAX_ROBOT_SPEED_M_S = 4.0  # that a robot may add to the closing speed


@subkernel
def find_nearest_robot(tracks: RobotTracks, time: float, point: complex) -> tuple[int, float]:
    """Return the nearest track's index, and the gap in metres between its hull and a ball at `point`."""
    nearest_index, min_squared_distance = NO_ROBOT, math.inf
    for index in range(len(tracks)):
        if is_present(tracks[index], time):
            squared_distance = squared_norm(extrapolate_pose(tracks[index], time)[0] - point)
            if squared_distance < min_squared_distance:
                nearest_index, min_squared_distance = index, squared_distance
    return nearest_index, math.sqrt(min_squared_distance) - CONTACT_DISTANCE_M


@subkernel
def transform_to_robot_frame(track: RobotTrack, time: float, point: complex) -> complex:
    """Return `point` in the frame of `track` at `time`: forward and left, in metres."""
    position, heading = extrapolate_pose(track, time)
    return (point - position) * polar(-heading)


@subkernel
def is_at_dribbler(offset: complex, dribbler_extent: complex, tolerance: float) -> bool:
    """Return whether a ball at `offset` in the robot's frame is on the dribbler, within `tolerance` (m).

    `dribbler_extent` is the maximum forward and lateral offset of the centre of a held ball.
    """
    return (
        dribbler_extent.real / 2 < offset.real < dribbler_extent.real + tolerance
        and abs(offset.imag) < dribbler_extent.imag + tolerance
    )


@subkernel
def compute_carried_motion(
    position: complex, heading: float, velocity: complex, angular_velocity: float, offset: complex
) -> tuple[complex, complex]:
    """Return position and velocity of a ball at a fixed `offset` in a robot's frame."""
    arm = offset * polar(heading)
    return position + arm, velocity + arm * 1j * angular_velocity


@subkernel
def create_rolling_state(position: complex, velocity: complex) -> BallState:
    return BallState(position.real, position.imag, 0.0, velocity.real, velocity.imag, 0.0, math.inf, 0.0)


@subkernel
def predict_with_contacts(
    ball: BallState, model: BallModel, tracks: RobotTracks, dribbler_extent: complex, start: float, end: float
) -> tuple[BallState, int, bool, complex]:
    """Predict `ball` from time `start` to time `end`, including contacts with robots.

    Return its state, the index of the robot contacted, whether it stays at that dribbler, and its offset
    there.
    """
    contact_index, time = NO_ROBOT, max(start, end - _MAX_DURATION_S)
    ball = BallState(*predict_ball_state(ball, model, time - start))
    while time < end:
        position, velocity = complex(ball.x, ball.y), complex(ball.vx, ball.vy)
        index, gap = find_nearest_robot(tracks, time, position)
        if gap < 0 and ball.z < ROBOT_HEIGHT_M:
            track = tracks[index]
            offset, relative_velocity = (
                transform_to_robot_frame(track, time, position),
                velocity - get_robot_velocity(track),
            )
            outward = position - extrapolate_pose(track, time)[0]
            is_approaching = dot(relative_velocity, outward) < 0
            if is_approaching and is_at_dribbler(offset, dribbler_extent, 0.0):
                return ball, index, True, complex(dribbler_extent.real, offset.imag)
            is_beside_dribbler = offset.real < 0 or abs(offset.imag) >= dribbler_extent.imag
            if (
                is_approaching
                and is_beside_dribbler
                and offset.real < dribbler_extent.real
                and 0 < norm(outward) < _MAX_REBOUND_DISTANCE_M
            ):
                normal = outward * (1 / norm(outward))
                velocity -= normal * ((1 + _RESTITUTION) * dot(relative_velocity, normal))
                ball, contact_index = create_rolling_state(position, velocity), index
        dt = min(end - time, max(_MIN_STEP_S, gap / (norm(velocity) + _MAX_ROBOT_SPEED_M_S)))
        ball, time = BallState(*predict_ball_state(ball, model, dt)), max(time + dt, time + _MIN_STEP_S / 2)
    return ball, contact_index, False, 0j
