"""Determines which robot holds the ball, and propagates the ball while it is occluded."""

from golazo.model.arrays import FloatArray
from golazo.model.ball_model import BallModel, BallState
from golazo.model.jit import subkernel
from golazo.model.vector_math import clamp, dot, norm
from golazo.perception.ball.contact import (
    compute_carried_motion,
    is_at_dribbler,
    predict_with_contacts,
    transform_to_robot_frame,
)
from golazo.perception.ball.kalman_filter import (
    VX,
    VY,
    Hypotheses,
    X,
    Y,
    Z,
    compute_parallax,
    get_ball_position,
    get_ball_velocity,
)
from golazo.perception.ball.track import BallTrack, reset_to_rolling
from golazo.perception.robots.kalman_filter import (
    RobotTrack,
    RobotTracks,
    extrapolate_pose,
    get_robot_velocity,
    is_present,
)
from golazo.perception.sentinels import NEVER, NO_ROBOT

OCCLUSION_TIMEOUT_S = 0.025  # without a detection; longer than the gap that another camera's frame causes

# Distances beyond the dribbler's extent within which a ball counts as held.
_CATCH_TOLERANCE_M = 0.004
_HOLD_TOLERANCE_M = 0.015
_BEAM_TOLERANCE_M = 0.03
_MAX_SLIP_SPEED_M_S = 0.6  # between ball and dribbler; a faster ball is arriving or leaving

_BEAM_GATE_M = 0.2  # around an occluded ball's estimate, within which a broken beam locates it
_BEAM_GATE_GROWTH_M_S = 2.0  # while the ball stays occluded
_BEAM_TIMEOUT_S = 0.15  # for which a beam may contradict the estimate
_MAX_UNOBSERVED_CARRY_M = 1.5  # the rules allow a dribble of 1 m
_OCCLUDED_CARRY_WEIGHT = 0.15  # of the distance, while the robot faces away from the camera
_HELD_STD_DEV_M = 0.008
_REBOUND_STD_DEV_M = 0.02
_HOLDER_SEARCH_RADIUS_M = 0.3  # excludes distant robots before the exact test
_MAX_HELD_HEIGHT_M = 0.05  # a higher ball is above the dribbler
_MAX_LATERAL_ESTIMATE_DISTANCE_M = 0.15  # a ball estimated farther from the robot is centred on the dribbler


@subkernel
def _compute_held_motion(track: RobotTrack, time: float, offset: complex) -> tuple[complex, complex]:
    position, heading = extrapolate_pose(track, time)
    angular_velocity = track.commanded_angular_velocity + track.residual_angular_velocity
    return compute_carried_motion(position, heading, get_robot_velocity(track), angular_velocity, offset)


@subkernel
def _set_holder(ball: BallTrack, index: int, time: float, offset: complex) -> None:
    if ball.holder != index:
        ball.held_since = time
    ball.holder, ball.held_offset, ball.kick_time = index, offset, NEVER
    ball.toucher, ball.touch_time = index, time


@subkernel
def update_holder(ball: BallTrack, hypotheses: Hypotheses, tracks: RobotTracks) -> None:
    """Set `ball.holder` to the robot whose dribbler best matches the detected ball, or to `NO_ROBOT`."""
    best = hypotheses[ball.best_index]
    position, time = get_ball_position(best), best.time
    holder, min_cost = NO_ROBOT, _MAX_SLIP_SPEED_M_S
    for index in range(len(tracks)):
        track = tracks[index]
        if (
            is_present(track, time)
            and norm(track.position - position) < _HOLDER_SEARCH_RADIUS_M
            and best.mean[Z] < _MAX_HELD_HEIGHT_M
        ):
            tolerance = (
                _BEAM_TOLERANCE_M
                if track.beam_state > 0
                else _HOLD_TOLERANCE_M
                if index == ball.holder
                else _CATCH_TOLERANCE_M
            )
            offset = transform_to_robot_frame(track, time, position)
            slip = norm(get_ball_velocity(best) - _compute_held_motion(track, time, offset)[1])
            cost = slip - (track.beam_state > 0) - (index == ball.holder) * _MAX_SLIP_SPEED_M_S / 2
            if (
                is_at_dribbler(offset, ball.dribbler_extent, tolerance)
                and slip < _MAX_SLIP_SPEED_M_S
                and cost < min_cost
            ):
                holder, min_cost = index, cost
    if holder == NO_ROBOT:
        ball.holder = NO_ROBOT
    else:
        _set_holder(ball, holder, time, transform_to_robot_frame(tracks[holder], time, position))


@subkernel
def propagate_occluded_ball(
    ball: BallTrack,
    hypotheses: Hypotheses,
    tracks: RobotTracks,
    model: BallModel,
    previous_state: BallState,
    previous_time: float,
    camera_position: FloatArray,
) -> None:
    """Propagate `ball` through a frame without a detection, from `previous_state` at `previous_time`."""
    time = hypotheses[ball.best_index].time
    if ball.holder != NO_ROBOT:
        _release_if_unsupported(ball, hypotheses, tracks, time)
    if ball.holder == NO_ROBOT and not ball.is_lost and time > previous_time:
        state, contact_index, is_caught, offset = predict_with_contacts(
            previous_state, model, tracks, ball.dribbler_extent, previous_time, time
        )
        if is_caught:
            _set_holder(ball, contact_index, time, offset)
        elif contact_index != NO_ROBOT and time - ball.detection_time > OCCLUSION_TIMEOUT_S:
            reset_to_rolling(
                ball,
                hypotheses,
                time,
                complex(state.x, state.y),
                complex(state.vx, state.vy),
                _REBOUND_STD_DEV_M,
            )
    if time - ball.detection_time > OCCLUSION_TIMEOUT_S and time - ball.kick_time > _BEAM_TIMEOUT_S:
        _locate_by_breakbeam(ball, hypotheses, tracks, time)
    if ball.holder != NO_ROBOT and time - ball.detection_time > OCCLUSION_TIMEOUT_S:
        track = tracks[ball.holder]
        ball.held_offset = complex(
            min(ball.held_offset.real, ball.dribbler_extent.real), ball.held_offset.imag
        )
        position, velocity = _compute_held_motion(track, time, ball.held_offset)
        is_self_occluded = dot(compute_parallax(position, camera_position), position - track.position) > 0
        weighted_distance = (
            norm(velocity) * (time - previous_time) * (_OCCLUDED_CARRY_WEIGHT if is_self_occluded else 1.0)
        )
        ball.unobserved_carry_distance = (
            0.0 if track.beam_state > 0 else ball.unobserved_carry_distance + weighted_distance
        )
        ball.touch_time = time
        reset_to_rolling(ball, hypotheses, time, position, velocity, _HELD_STD_DEV_M)
    mean, wall_extent = hypotheses[ball.best_index].mean, ball.wall_extent
    if time - ball.detection_time > OCCLUSION_TIMEOUT_S and (
        abs(mean[X]) > wall_extent.real or abs(mean[Y]) > wall_extent.imag
    ):
        mean[X], mean[Y] = (
            clamp(mean[X], -wall_extent.real, wall_extent.real),
            clamp(mean[Y], -wall_extent.imag, wall_extent.imag),
        )
        mean[VX] = mean[VY] = 0.0


@subkernel
def _release_if_unsupported(
    ball: BallTrack, hypotheses: Hypotheses, tracks: RobotTracks, time: float
) -> None:
    """Reset `ball.holder` on a clear beam, a long unobserved carry, a lost robot or a stopped dribbler."""
    track = tracks[ball.holder]
    is_beam_clear = (
        track.beam_state < 0 and time - max(ball.held_since, ball.detection_time) > _BEAM_TIMEOUT_S
    )
    if (
        is_beam_clear
        or ball.unobserved_carry_distance > _MAX_UNOBSERVED_CARRY_M
        or not is_present(track, time)
    ):
        ball.holder, ball.is_lost = NO_ROBOT, True
        reset_to_rolling(
            ball, hypotheses, time, get_ball_position(hypotheses[ball.best_index]), 0j, _REBOUND_STD_DEV_M
        )
    elif not track.may_dribble and track.beam_state <= 0:
        ball.holder = NO_ROBOT  # with its dribbler off a robot can only push


@subkernel
def _locate_by_breakbeam(ball: BallTrack, hypotheses: Hypotheses, tracks: RobotTracks, time: float) -> None:
    """Assign the occluded ball to a nearby robot whose beam is broken."""
    if ball.holder != NO_ROBOT and tracks[ball.holder].beam_state > 0:
        return
    gate = _BEAM_GATE_M + _BEAM_GATE_GROWTH_M_S * (time - ball.detection_time)
    for index in range(len(tracks)):
        track = tracks[index]
        if track.beam_state > 0 and is_present(track, time):
            offset = transform_to_robot_frame(track, time, get_ball_position(hypotheses[ball.best_index]))
            if norm(offset) < gate:
                left = (
                    clamp(offset.imag, -ball.dribbler_extent.imag, ball.dribbler_extent.imag)
                    if norm(offset) < _MAX_LATERAL_ESTIMATE_DISTANCE_M
                    else 0.0
                )
                _set_holder(ball, index, time, complex(ball.dribbler_extent.real, left))
                ball.is_lost = False
