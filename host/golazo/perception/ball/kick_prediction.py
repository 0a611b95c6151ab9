"""Predicts a kick of ours immediately, and makes it a hypothesis once the camera frames reach its time."""

import math

from golazo.model.ball_model import CHIP_ANGLE_RAD, BallModel, BallState
from golazo.model.jit import subkernel
from golazo.model.vector_math import clamp, norm, polar
from golazo.perception.ball.kalman_filter import (
    Hypotheses,
    X,
    add_planar_variance,
    get_ball_position,
    initialize_flight,
    initialize_hypothesis,
)
from golazo.perception.ball.track import FLYING, ROLLING, SLIDING, BallTrack, record_kick, reset_to_rolling
from golazo.perception.robots.command_log import CommandLog
from golazo.perception.robots.kalman_filter import RobotTracks, predict_robot_motion
from golazo.perception.sentinels import NEVER, NO_ROBOT

_KICK_TIME_STD_DEV_S = 0.012  # of the predicted kick time
_SAME_KICK_TOLERANCE_S = 0.08  # between the predicted and the detected time of one kick
_POSITION_STD_DEV_M = 0.01
_RELATIVE_SPEED_STD_DEV = 0.12
_NO_KICK_PENALTY = 3.0  # log-likelihood of the hypothesis that the ball did not move


@subkernel
def set_pending_kick(
    ball: BallTrack, tracks: RobotTracks, command_log: CommandLog, kicker: int, time: float
) -> None:
    """Store origin and velocity of a kick by track `kicker` at `time` as the pending kick of `ball`."""
    track = tracks[kicker]
    position, heading, velocity, _, _, _ = predict_robot_motion(track, command_log, time)
    lateral_offset = (
        clamp(ball.held_offset.imag, -ball.dribbler_extent.imag, ball.dribbler_extent.imag)
        if ball.holder == kicker
        else 0.0
    )
    angle = CHIP_ANGLE_RAD if track.is_chip_armed else 0.0
    ball.pending_kick_time, ball.pending_kicker = time, kicker
    ball.pending_kick_origin = position + complex(ball.dribbler_extent.real, lateral_offset) * polar(heading)
    ball.pending_kick_velocity = velocity + polar(heading) * (track.kick_speed * math.cos(angle))
    ball.pending_kick_vz = track.kick_speed * math.sin(angle)


@subkernel
def get_pending_kick_state(ball: BallTrack, model: BallModel) -> BallState:
    origin, velocity = ball.pending_kick_origin, ball.pending_kick_velocity
    rolling_transition_speed = model.rolling_speed_fraction * norm(velocity)
    return BallState(
        origin.real,
        origin.imag,
        0.0,
        velocity.real,
        velocity.imag,
        ball.pending_kick_vz,
        rolling_transition_speed,
        0.0,
    )


@subkernel
def apply_pending_kick(ball: BallTrack, hypotheses: Hypotheses, model: BallModel, time: float) -> None:
    """Once `time` passes the pending kick, make it the best hypothesis, with a resting ball as the other."""
    kick_time, velocity = ball.pending_kick_time, ball.pending_kick_velocity
    if kick_time == NEVER or time < kick_time + _KICK_TIME_STD_DEV_S:
        return
    ball.pending_kick_time = NEVER
    if ball.kick_time > kick_time - _SAME_KICK_TOLERANCE_S:
        return
    reset_to_rolling(
        ball, hypotheses, kick_time, get_ball_position(hypotheses[ball.best_index]), 0j, _POSITION_STD_DEV_M
    )
    hypotheses[ROLLING].score = -_NO_KICK_PENALTY
    ball.best_index = FLYING if ball.pending_kick_vz > 0 else SLIDING
    best = hypotheses[ball.best_index]
    initialize_hypothesis(
        best,
        kick_time,
        ball.pending_kick_origin,
        velocity,
        _POSITION_STD_DEV_M,
        _RELATIVE_SPEED_STD_DEV * norm(velocity),
    )
    add_planar_variance(best, X, velocity * _KICK_TIME_STD_DEV_S, 0.0)
    if ball.pending_kick_vz > 0:
        initialize_flight(
            best,
            0.0,
            ball.pending_kick_vz * _KICK_TIME_STD_DEV_S,
            ball.pending_kick_vz,
            _RELATIVE_SPEED_STD_DEV * ball.pending_kick_vz,
        )
    else:
        best.rolling_transition_speed = model.rolling_speed_fraction * norm(velocity)
    ball.branch_time, ball.holder, ball.is_lost = kick_time, NO_ROBOT, False
    record_kick(ball, kick_time, ball.pending_kicker, ball.pending_kick_origin, velocity)
    ball.is_chip = ball.pending_kick_vz > 0
