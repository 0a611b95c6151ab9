"""Predicts the robot tracks and the ball's track to a later time."""

import math

from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.snapshot import COLOR, HEADING, ID, SPIN, VX, VY, X, Y
from golazo.model.vector_math import norm, wrap_angle
from golazo.model.world import WorldRobotArray
from golazo.perception.ball.contact import (
    compute_carried_motion,
    create_rolling_state,
    is_at_dribbler,
    predict_with_contacts,
    transform_to_robot_frame,
)
from golazo.perception.ball.kalman_filter import Hypotheses, get_ball_state
from golazo.perception.ball.kick_prediction import get_pending_kick_state
from golazo.perception.ball.track import BallTrack
from golazo.perception.robots.command_log import CommandLog
from golazo.perception.robots.kalman_filter import RobotTracks, is_present, predict_robot_motion
from golazo.perception.sentinels import NEVER, NO_ROBOT
from golazo.perception.tracker_state import TrackerStateArray, get_ball_model

_MAX_REST_SPEED_M_S = 0.03  # a lower speed is noise
_HOLD_TOLERANCE_M = 0.01  # in front of a stopped dribbler

type BallFields = tuple[float, float, float, float, float, float, float, float]


@subkernel
def _predict_robots(
    tracks: RobotTracks,
    command_log: CommandLog,
    frame_time: float,
    time: float,
    first_color: int,
    flipped: bool,
    table: Table,
    records: WorldRobotArray,
) -> tuple[int, int]:
    """Fill `table` and `records` with the robots at `time`. Return the count of `first_color`, and of all."""
    row_count = first_color_count = 0
    for index in range(len(tracks)):
        track = tracks[(index + first_color * ROBOT_ID_COUNT) % len(tracks)]
        if is_present(track, frame_time):
            position, heading, velocity, angular_velocity, _, _ = predict_robot_motion(
                track, command_log, time
            )
            if flipped:
                position, heading, velocity = -position, wrap_angle(heading + math.pi), -velocity
            table[row_count, X], table[row_count, Y], table[row_count, HEADING] = (
                position.real,
                position.imag,
                heading,
            )
            table[row_count, VX], table[row_count, VY], table[row_count, SPIN] = (
                velocity.real,
                velocity.imag,
                angular_velocity,
            )
            table[row_count, ID], table[row_count, COLOR] = track.robot_id, track.color
            record = records[row_count]
            record.id, record.position, record.heading = track.robot_id, position, heading
            record.velocity, record.spin = velocity, angular_velocity
            record.unseen = max(0.0, frame_time - track.detection_time)
            row_count, first_color_count = row_count + 1, first_color_count + (track.color == first_color)
    return first_color_count, row_count


@subkernel
def _predict_free_ball(
    ball: BallTrack, hypotheses: Hypotheses, tracks: RobotTracks, model: BallModel, time: float
) -> tuple[BallState, int, complex]:
    """Return the ball's state at `time`, its holder (or `NO_ROBOT`), and its offset from the holder."""
    start, state = hypotheses[ball.best_index].time, get_ball_state(hypotheses[ball.best_index])
    if NEVER < ball.pending_kick_time <= time:
        start, state = ball.pending_kick_time, get_pending_kick_state(ball, model)
    elif ball.holder != NO_ROBOT and tracks[ball.holder].may_dribble:
        return state, ball.holder, ball.held_offset
    elif ball.is_lost or ball.detection_count == 0:
        return BallState(*predict_ball_state(state, model, max(0.0, time - start))), NO_ROBOT, 0j
    elif state.z <= 0 and norm(complex(state.vx, state.vy)) < _MAX_REST_SPEED_M_S:
        state = create_rolling_state(complex(state.x, state.y), 0j)
    state, contact_index, is_caught, offset = predict_with_contacts(
        state, model, tracks, ball.dribbler_extent, start, time
    )
    return state, contact_index if is_caught else NO_ROBOT, offset


@subkernel
def _predict_ball(
    ball: BallTrack,
    hypotheses: Hypotheses,
    tracks: RobotTracks,
    command_log: CommandLog,
    model: BallModel,
    time: float,
    flipped: bool,
) -> tuple[BallFields, int]:
    """Return the `BallState` fields at `time`, and the holder's track index or `NO_ROBOT`."""
    state, holder, offset = _predict_free_ball(ball, hypotheses, tracks, model, time)
    if holder != NO_ROBOT:
        position, heading, velocity, angular_velocity, _, _ = predict_robot_motion(
            tracks[holder], command_log, time
        )
        position, velocity = compute_carried_motion(position, heading, velocity, angular_velocity, offset)
        state = create_rolling_state(position, velocity)
    elif ball.holder != NO_ROBOT and ball.pending_kick_time == NEVER:
        offset = transform_to_robot_frame(tracks[ball.holder], time, complex(state.x, state.y))
        holder = ball.holder if is_at_dribbler(offset, ball.dribbler_extent, _HOLD_TOLERANCE_M) else NO_ROBOT
    x, y, z, vx, vy, vz, rolling_transition_speed, bounces = state
    if flipped:
        x, y, vx, vy = -x, -y, -vx, -vy
    return (x, y, max(z, 0.0), vx, vy, vz, rolling_transition_speed, bounces), holder


@kernel
def predict_tracks(
    states: TrackerStateArray,
    frame_time: float,
    time: float,
    first_color: int,
    flipped: bool,
    table: Table,
    records: WorldRobotArray,
) -> tuple[int, int, BallFields, int]:
    """Predict `states[0]`, whose newest frame has `frame_time`, to `time`. `flipped` rotates by 180 degrees.

    Fill `table` and the numbers of `records` with the robots, those of `first_color` first. Return the count
    of those, the count of all, the `BallState` fields, and the holder's track index or `NO_ROBOT`.
    """
    state = states[0]
    first_color_count, count = _predict_robots(
        state.robots, state.commands, frame_time, time, first_color, flipped, table, records
    )
    ball, holder = _predict_ball(
        state.ball, state.hypotheses, state.robots, state.commands, get_ball_model(state), time, flipped
    )
    return first_color_count, count, ball, holder
