"""Confirms a tentative track as the ball: after a touch, or after a relocation by hand."""

from golazo.model.arrays import FloatArray
from golazo.model.ball_model import BallModel
from golazo.model.jit import subkernel
from golazo.model.rules import ROBOT_HEIGHT_M
from golazo.model.vector_math import clamp, dot, limit_norm, norm, normalize, squared_norm
from golazo.perception.ball.contact import TOUCH_GAP_M, find_nearest_robot
from golazo.perception.ball.kalman_filter import (
    Hypotheses,
    Z,
    compute_parallax,
    get_ball_position,
    get_ball_velocity,
)
from golazo.perception.ball.tentative_tracks import MAX_APPARENT_SPEED_M_S, TentativeTrack
from golazo.perception.ball.track import (
    FLYING,
    MIN_KICK_SPEED_M_S,
    BallTrack,
    branch_hypotheses,
    is_outside_lines,
    predict_hypotheses,
    record_kick,
    reset_to_rolling,
    update_hypotheses,
)
from golazo.perception.cameras.offset_filter import HANDOVER_TIMEOUT_S
from golazo.perception.robots.kalman_filter import RobotTracks
from golazo.perception.sentinels import NEVER, NO_ROBOT

_MAX_MISS_DISTANCE_M = 0.08  # between the old trajectory and the new one, extrapolated backward
_MAX_BACKTRACK_TIME_S = 0.3
_TOUCH_DETECTION_DELAY_S = 0.02  # after a touch, in which the displacement is within the noise
_MIN_FLIGHT_HEIGHT_M = 0.03
_MAX_REST_SPEED_M_S = 0.1
_OCCLUSION_DISTANCE_M = 0.3  # from a hull, within which a robot can occlude the ball

# Consecutive detections that relocate the ball to a position that its motion cannot explain.
_RELOCATION_COUNT = 3
_RELOCATION_COUNT_AT_ROBOT = 12  # dribblers and patterns are often detected as balls
_RELOCATION_COUNT_AGAINST_BEAM = 30
_RELOCATION_COUNT_IF_CONCURRENT = 60  # it coexisted with the ball: a spare ball or an orange object
_MIN_CONCURRENT_COUNT = 10  # detections simultaneous with the tracked ball that mark a second object

# A robot explains why the ball is undetected, so a detection elsewhere must outlast a burst of false ones.
_MIN_DURATION_WHILE_OCCLUDED_S = 0.35
_MIN_DURATION_OUTSIDE_LINES_S = 3.0  # where spare balls, shoes and hands are
_MAX_UNSEEN_TRAVEL_S = 1.0
_REVERT_TIMEOUT_S = 0.1
_MAX_FALSE_BALL_DRIFT_M = 0.1
_REVERTED_STD_DEV_M = 0.02
_EPSILON_M2_S2 = 1e-9  # avoids a division by zero at equal velocities
_MIN_DETECTION_COUNT = 2  # for a velocity
_HEIGHT_TOLERANCE_RATIO = 0.3  # additional miss distance per metre of height, apart from the parallax
# A velocity change is a touch if it exceeds the error of a velocity from two detections.
_MIN_VELOCITY_CHANGE_M_S, _MIN_RELATIVE_VELOCITY_CHANGE = 0.3, 0.15
# Terms of the standard deviation of the position at which the hypotheses restart.
_BASE_STD_DEV_M = 0.003
_RELOCATION_STD_DEV_M = 0.1  # replaces the miss distance, since the old trajectory gives no information
_HANDOVER_STD_DEV_M = 0.01  # after a gap, the detections may come from another camera


@subkernel
def _find_closest_approach(
    ball: BallTrack, hypotheses: Hypotheses, tentative: TentativeTrack
) -> tuple[float, complex, float]:
    """Return time, position and miss distance of the closest approach of `ball` and `tentative`."""
    previous = hypotheses[ball.best_index]
    tracked_position = get_ball_position(previous) + get_ball_velocity(previous) * (
        tentative.previous_time - previous.time
    )
    relative_position, relative_velocity = (
        tentative.previous_position - tracked_position,
        tentative.velocity - get_ball_velocity(previous),
    )
    max_backtrack_time = (
        clamp(tentative.previous_time - ball.detection_time, 0.0, _MAX_BACKTRACK_TIME_S)
        + _TOUCH_DETECTION_DELAY_S
    )
    backtrack_time = clamp(
        dot(relative_position, relative_velocity) / (squared_norm(relative_velocity) + _EPSILON_M2_S2),
        0.0,
        max_backtrack_time,
    )
    return (
        tentative.previous_time - backtrack_time,
        tracked_position - get_ball_velocity(previous) * backtrack_time,
        norm(relative_position - relative_velocity * backtrack_time),
    )


@subkernel
def _can_be_occluded(ball: BallTrack, tracks: RobotTracks, time: float, position: complex) -> bool:
    """Return whether a robot is near enough to occlude a well-established `ball` at `position`."""
    return (
        not ball.is_lost
        and ball.detection_count > _RELOCATION_COUNT
        and find_nearest_robot(tracks, time, position)[1] < _OCCLUSION_DISTANCE_M
    )


@subkernel
def _is_moving_away(tentative: TentativeTrack, position: complex) -> bool:
    """Return whether `tentative` moves like a ball that was kicked from near `position`."""
    displacement, speed = tentative.position - position, norm(tentative.velocity)
    distance_along = dot(displacement, normalize(tentative.velocity))
    lateral_distance = abs(dot(displacement, 1j * normalize(tentative.velocity)))
    return (
        speed > MIN_KICK_SPEED_M_S
        and 0 < distance_along < speed * _MAX_UNSEEN_TRAVEL_S
        and lateral_distance < _OCCLUSION_DISTANCE_M
    )


@subkernel
def revert_relocation(ball: BallTrack, hypotheses: Hypotheses, tracks: RobotTracks, time: float) -> bool:
    """Move `ball` back if the detections that relocated it have vanished, and return whether it moved.

    A ball that rests in the open stays visible, so they were false if the old position is still occluded.
    """
    ball.can_revert &= norm(ball.detected_position - ball.relocated_to) < _MAX_FALSE_BALL_DRIFT_M
    if not ball.can_revert or time - ball.detection_time < _REVERT_TIMEOUT_S:
        return False
    ball.can_revert = False
    is_occluded_here = find_nearest_robot(tracks, time, ball.relocated_to)[1] < TOUCH_GAP_M
    if is_occluded_here or not _can_be_occluded(ball, tracks, time, ball.relocated_from):
        return False
    reset_to_rolling(ball, hypotheses, time, ball.relocated_from, 0j, _REVERTED_STD_DEV_M)
    ball.relocation_count += 1
    return True


@subkernel
def _is_relocation_confirmed(
    ball: BallTrack, hypotheses: Hypotheses, tracks: RobotTracks, tentative: TentativeTrack
) -> bool:
    """Return whether `tentative`, which does not continue the ball's trajectory, has enough detections."""
    tracked_position = get_ball_position(hypotheses[ball.best_index])
    gap = find_nearest_robot(tracks, tentative.time, tentative.position)[1]
    is_occluded = _can_be_occluded(ball, tracks, tentative.time, tracked_position)
    if tentative.concurrent_count >= _MIN_CONCURRENT_COUNT:
        # Of two balls, the match is played with the one on the field, or else with the one that is kicked.
        is_at_rest = (
            norm(get_ball_velocity(hypotheses[ball.best_index])) < _MAX_REST_SPEED_M_S
            and ball.holder == NO_ROBOT
        )
        is_more_likely = (
            is_outside_lines(ball, tracked_position) or norm(tentative.velocity) > MIN_KICK_SPEED_M_S
        )
        if is_at_rest and is_more_likely and not is_outside_lines(ball, tentative.position):
            return gap > TOUCH_GAP_M
        return tentative.exclusive_count >= _RELOCATION_COUNT_IF_CONCURRENT and not is_occluded
    if ball.holder != NO_ROBOT and tracks[ball.holder].beam_state > 0:
        return tentative.exclusive_count >= _RELOCATION_COUNT_AGAINST_BEAM
    if is_occluded and not _is_moving_away(tentative, tracked_position):
        is_spare = is_outside_lines(ball, tentative.position) and not is_outside_lines(ball, tracked_position)
        min_duration = _MIN_DURATION_OUTSIDE_LINES_S if is_spare else _MIN_DURATION_WHILE_OCCLUDED_S
        if tentative.time - tentative.exclusive_since < min_duration:
            return False
    return tentative.exclusive_count >= (
        _RELOCATION_COUNT_AT_ROBOT
        if gap < 0 and ball.detection_count > _RELOCATION_COUNT
        else _RELOCATION_COUNT
    )


@subkernel
def _find_toucher(
    ball: BallTrack, tracks: RobotTracks, time: float, origin: complex, velocity_change: complex
) -> int:
    """Return the index of the robot at `origin`. Of two, it is the one behind `velocity_change`."""
    index, gap = find_nearest_robot(tracks, time, origin - limit_norm(velocity_change, TOUCH_GAP_M / 2))
    return index if gap < TOUCH_GAP_M else ball.holder


@subkernel
def _is_continuation(
    tentative: TentativeTrack, miss_distance: float, height: float, camera_position: FloatArray
) -> bool:
    """Return whether `tentative` starts on the trajectory of a ball at `height`. Distances are in metres."""
    parallax = compute_parallax(tentative.position, camera_position)
    max_miss_distance = _MAX_MISS_DISTANCE_M + height * (_HEIGHT_TOLERANCE_RATIO + norm(parallax))
    return (
        tentative.exclusive_count >= _MIN_DETECTION_COUNT
        and tentative.concurrent_count < _MIN_CONCURRENT_COUNT
        and miss_distance < max_miss_distance
    )


@subkernel
def _classify_deflection(
    ball: BallTrack,
    tracks: RobotTracks,
    time: float,
    origin: complex,
    height: float,
    old_velocity: complex,
    new_velocity: complex,
) -> tuple[int, bool]:
    """Return the robot that changed the ball's velocity (or `NO_ROBOT`), and whether it counts as a touch."""
    velocity_change, toucher = new_velocity - old_velocity, NO_ROBOT
    if height < ROBOT_HEIGHT_M + _MIN_FLIGHT_HEIGHT_M:
        toucher = _find_toucher(ball, tracks, time, origin, velocity_change)
    min_change = _MIN_VELOCITY_CHANGE_M_S + _MIN_RELATIVE_VELOCITY_CHANGE * norm(old_velocity)
    return toucher, norm(velocity_change) > min_change and (height == 0 or toucher != NO_ROBOT)


@subkernel
def _record_relocation(
    ball: BallTrack, tracks: RobotTracks, tentative: TentativeTrack, old_position: complex
) -> None:
    """Count a relocation from `old_position` to `tentative`, and store the state for `revert_relocation`."""
    ball.relocation_count += 1
    ball.can_revert = _can_be_occluded(ball, tracks, tentative.time, old_position)
    ball.relocated_from, ball.relocated_to = old_position, tentative.position


@subkernel
def _replay_detections(
    ball: BallTrack,
    hypotheses: Hypotheses,
    model: BallModel,
    tentative: TentativeTrack,
    camera_position: FloatArray,
) -> None:
    """Apply the last two detections of `tentative` to `hypotheses`, and make its camera the primary one."""
    for time, position in (
        (tentative.previous_time, tentative.previous_position),
        (tentative.time, tentative.position),
    ):
        predict_hypotheses(ball, hypotheses, model, time, 0.0)
        parallax = compute_parallax(position, camera_position)
        update_hypotheses(ball, hypotheses, model, time, position, parallax, ball.noise_variance)
    ball.camera, ball.primary_detection_time, ball.last_innovation = tentative.camera, tentative.time, 0j


@subkernel
def confirm_tentative_track(
    ball: BallTrack,
    hypotheses: Hypotheses,
    tracks: RobotTracks,
    model: BallModel,
    tentative: TentativeTrack,
    camera_position: FloatArray,
) -> bool:
    """Restart `ball` from `tentative` if it is a deflection or a relocation. Return whether it is."""
    if tentative.detection_count < _MIN_DETECTION_COUNT or norm(tentative.velocity) > MAX_APPARENT_SPEED_M_S:
        return False
    best = hypotheses[ball.best_index]
    height = best.mean[Z] if best.mean[Z] > _MIN_FLIGHT_HEIGHT_M else 0.0
    time, origin, miss_distance = _find_closest_approach(ball, hypotheses, tentative)
    if _is_continuation(tentative, miss_distance, height, camera_position):
        toucher, is_touch = _classify_deflection(
            ball, tracks, time, origin, height, get_ball_velocity(best), tentative.velocity
        )
    elif _is_relocation_confirmed(ball, hypotheses, tracks, tentative):
        _record_relocation(ball, tracks, tentative, get_ball_position(best))
        time, origin = tentative.previous_time, tentative.previous_position
        height, miss_distance = 0.0, _RELOCATION_STD_DEV_M
        toucher, is_touch = NO_ROBOT, True
    else:
        return False

    has_gap = tentative.previous_time - ball.detection_time > HANDOVER_TIMEOUT_S
    std_dev = _BASE_STD_DEV_M + miss_distance + height + (_HANDOVER_STD_DEV_M if has_gap else 0.0)
    branch_hypotheses(
        ball, hypotheses, tracks, model, time, origin, tentative.velocity, std_dev, height, toucher
    )
    hypotheses[FLYING].is_active &= camera_position[2] > 0  # the height is observable only with a calibration
    if is_touch:
        record_kick(ball, time, toucher, origin, tentative.velocity)
    _replay_detections(ball, hypotheses, model, tentative, camera_position)
    tentative.time = NEVER
    return True
