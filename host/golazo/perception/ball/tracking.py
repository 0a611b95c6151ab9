"""Associates one frame's ball detections with the ball's track, and updates or coasts that track."""

import math
from typing import NamedTuple

from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_model import BallModel
from golazo.model.jit import subkernel
from golazo.model.rules import ROBOT_HEIGHT_M
from golazo.model.vector_math import norm, squared_norm
from golazo.perception.ball.confirmation import confirm_tentative_track, revert_relocation
from golazo.perception.ball.contact import TOUCH_GAP_M, find_nearest_robot
from golazo.perception.ball.kalman_filter import (
    Hypotheses,
    X,
    Y,
    Z,
    add_planar_variance,
    compute_innovation,
    compute_parallax,
    get_ball_state,
    get_ball_velocity,
)
from golazo.perception.ball.kick_prediction import apply_pending_kick
from golazo.perception.ball.possession import OCCLUSION_TIMEOUT_S, propagate_occluded_ball, update_holder
from golazo.perception.ball.tentative_tracks import TentativeTrack, TentativeTracks, extend_tentative_track
from golazo.perception.ball.track import (
    FLYING,
    MAX_RUN_LENGTH,
    MIN_KICK_SPEED_M_S,
    BallTrack,
    predict_hypotheses,
    reset_to_rolling,
    update_flight_candidacy,
    update_hypotheses,
)
from golazo.perception.cameras.offset_filter import (
    HANDOVER_TIMEOUT_S,
    SECONDARY_CAMERA_VARIANCE_FACTOR,
    OffsetFilter,
    get_camera_offset,
    get_offset_variance,
)
from golazo.perception.robots.kalman_filter import RobotTracks
from golazo.perception.sentinels import NO_DETECTION, NO_ROBOT

_GATE_SIGMAS = 3.5  # standard deviations
_GATE_TOLERANCE_M = 0.01  # added to the gate if no robot is in contact with the ball
_MAX_REST_GATE_M = 0.02  # beyond it, a second detection is needed whatever the covariance
_MAX_MOTION_GATE_M = 0.1  # added to that limit for a moving ball
_MAX_GATING_PENALTY = 9.0  # log-likelihood below the best, beyond which a hypothesis has no gate
_MIN_NOISE_VARIANCE_M2 = 0.0007**2
_NOISE_GAIN = 0.03  # of the moving average of the measurement variance
_PARALLAX_STD_DEV = 0.03  # m per m of height, from errors in the calibrated camera position
_LOCAL_OFFSET_FACTOR = 2.0  # cameras disagree more about a ball than about robots, which calibrate them
_CONTACT_DENSITY = 0.5  # m²/s³, spectral density of acceleration while a robot may touch the ball
_CONTACT_GAP_M = 0.01
_SEPARATION_TIME_S = 0.05  # after a touch, in which the ball is near the robot but not in contact
_MIN_CONCURRENT_DISTANCE_M = 0.3  # a nearer detection is the same ball in another camera
_TIME_TOLERANCE_S = 0.001  # within which two frames are simultaneous
_INNOVATION_DIFFERENCE_RATIO = 6  # squared difference of successive innovations over the measurement variance
_MAX_SAMPLE_RATIO = 9  # a sample of the measurement variance is clipped at three standard deviations
_INITIAL_STD_DEV_M = 0.02  # of the first detection, whose camera offset is still unknown


class _Frame(NamedTuple):
    time: float  # s, of the exposure, on the local clock
    camera: int  # slot
    offset: complex  # m, to subtract from the detections


@subkernel
def _get_detection_position(detections: Table, row: int, offset: complex) -> complex:
    return complex(detections[row, 0], detections[row, 1]) - offset


@subkernel
def _compute_gate_ratio(
    hypotheses: Hypotheses,
    time: float,
    detected_position: complex,
    parallax: complex,
    noise_variance: float,
    tolerance: float,
    is_carried: bool,
) -> float:
    """Return the minimum ratio of innovation to gate radius over `hypotheses`. Below 1 is inside a gate."""
    min_ratio = math.inf
    for index in range(len(hypotheses)):
        if hypotheses[index].is_active and hypotheses[index].score > -_MAX_GATING_PENALTY:
            innovation, variance = compute_innovation(hypotheses[index], time, detected_position, parallax)
            motion_factor = (
                1.0
                if hypotheses[index].is_flying
                else min(1.0, norm(get_ball_velocity(hypotheses[index])) / MIN_KICK_SPEED_M_S)
            )
            max_gate = (
                _GATE_SIGMAS * math.sqrt(noise_variance)
                + _MAX_REST_GATE_M
                + (0.0 if is_carried else _MAX_MOTION_GATE_M * motion_factor)
            )
            gate = min(tolerance + _GATE_SIGMAS * math.sqrt(variance + noise_variance), max_gate)
            min_ratio = min(min_ratio, norm(innovation) / gate)
    return min_ratio


@subkernel
def _update_noise_variance(ball: BallTrack, innovation: complex) -> None:
    """Estimate the measurement variance from successive innovations, in which a model error cancels."""
    if norm(innovation) < _MAX_MOTION_GATE_M:
        variance_sample = min(
            squared_norm(innovation - ball.last_innovation) / _INNOVATION_DIFFERENCE_RATIO,
            _MAX_SAMPLE_RATIO * ball.noise_variance,
        )
        ball.noise_variance = max(
            _MIN_NOISE_VARIANCE_M2,
            ball.noise_variance + _NOISE_GAIN * (variance_sample - ball.noise_variance),
        )
        ball.last_innovation = innovation


@subkernel
def _extend_run(ball: BallTrack, time: float, detected_position: complex, is_undisturbed: bool) -> None:
    """Append a detection to `ball.run`, or end the run if it is full or the motion is disturbed."""
    if ball.run_length == MAX_RUN_LENGTH or not is_undisturbed or ball.best_index >= FLYING:
        ball.is_run_complete = True
    else:
        row = ball.run_length
        ball.run[row, 0], ball.run[row, 1], ball.run[row, 2] = (
            time - ball.branch_time,
            detected_position.real,
            detected_position.imag,
        )
        ball.run_length += 1


@subkernel
def _initialize_track(
    ball: BallTrack, hypotheses: Hypotheses, time: float, camera: int, detections: Table, offset: complex
) -> None:
    """Start the track at the detection with the highest confidence."""
    best_row = 0
    for row in range(len(detections)):
        best_row = row if detections[row, 2] > detections[best_row, 2] else best_row
    reset_to_rolling(
        ball, hypotheses, time, _get_detection_position(detections, best_row, offset), 0j, _INITIAL_STD_DEV_M
    )
    ball.camera, ball.relocation_count = camera, ball.relocation_count + 1


@subkernel
def _compute_camera_variance(
    ball: BallTrack, hypotheses: Hypotheses, offset_filter: OffsetFilter, camera: int
) -> float:
    """Return the variance in m² of the difference between `camera` and the ball's primary camera."""
    if camera == ball.camera:
        return 0.0
    height_error = float(_PARALLAX_STD_DEV * hypotheses[ball.best_index].mean[Z])
    return (
        get_offset_variance(offset_filter, camera, ball.camera)
        + _LOCAL_OFFSET_FACTOR * offset_filter.residual_variance
        + height_error**2
    )


@subkernel
def _select_primary_camera(
    ball: BallTrack, hypotheses: Hypotheses, time: float, camera: int, camera_variance: float
) -> float:
    """Make `camera` primary if the primary one has timed out. Return its measurement variance in m²."""
    if camera != ball.camera and time - ball.primary_detection_time < HANDOVER_TIMEOUT_S:
        return ball.noise_variance + SECONDARY_CAMERA_VARIANCE_FACTOR * camera_variance
    for index in range(len(hypotheses)):
        # attribute the step to the position, not to the velocity
        add_planar_variance(hypotheses[index], X, 0j, camera_variance)
    ball.is_run_complete |= camera != ball.camera
    ball.camera, ball.primary_detection_time = camera, time
    return ball.noise_variance


@subkernel
def _apply_offset_change(ball: BallTrack, hypotheses: Hypotheses, offset_filter: OffsetFilter) -> None:
    """Shift `hypotheses` by the change in the primary camera's offset, which is not motion."""
    shift = ball.applied_offset - get_camera_offset(offset_filter, ball.camera)
    for index in range(len(hypotheses)):
        hypotheses[index].mean[X] += shift.real
        hypotheses[index].mean[Y] += shift.imag


@subkernel
def _find_nearest_detection(
    ball: BallTrack,
    hypotheses: Hypotheses,
    frame: _Frame,
    detections: Table,
    camera_position: FloatArray,
    camera_variance: float,
    is_in_contact: bool,
) -> tuple[int, bool]:
    """Return the row with the lowest gate ratio (or `NO_DETECTION`), and whether it is inside a gate."""
    variance = ball.noise_variance + camera_variance
    tolerance = 0.0 if is_in_contact else _GATE_TOLERANCE_M
    # A carried ball has a narrow gate, since a false detection at the dribbler is likely.
    is_carried = ball.holder != NO_ROBOT and frame.time - ball.detection_time > OCCLUSION_TIMEOUT_S
    nearest_row, min_ratio = NO_DETECTION, math.inf
    for row in range(len(detections)):
        position = _get_detection_position(detections, row, frame.offset)
        parallax = compute_parallax(position, camera_position)
        ratio = _compute_gate_ratio(
            hypotheses, frame.time, position, parallax, variance, tolerance, is_carried
        )
        if ratio < min_ratio:
            nearest_row, min_ratio = row, ratio
    return nearest_row, min_ratio < 1


@subkernel
def _associate_and_update(
    ball: BallTrack,
    hypotheses: Hypotheses,
    offset_filter: OffsetFilter,
    model: BallModel,
    frame: _Frame,
    detections: Table,
    camera_position: FloatArray,
    robot_gap: float,
    is_in_contact: bool,
) -> int:
    """Update `hypotheses` with the nearest detection in a gate, and return its row or `NO_DETECTION`.

    `robot_gap` is the distance in metres between the ball and the nearest hull.
    """
    time, camera = frame.time, frame.camera
    camera_variance = _compute_camera_variance(ball, hypotheses, offset_filter, camera)
    row, is_in_gate = _find_nearest_detection(
        ball, hypotheses, frame, detections, camera_position, camera_variance, is_in_contact
    )
    if row == NO_DETECTION:
        return NO_DETECTION
    position = _get_detection_position(detections, row, frame.offset)
    parallax = compute_parallax(position, camera_position)
    if camera == ball.camera and robot_gap > 2 * TOUCH_GAP_M:
        _update_noise_variance(
            ball, compute_innovation(hypotheses[ball.best_index], time, position, parallax)[0]
        )
    if not is_in_gate:
        return NO_DETECTION
    variance = _select_primary_camera(ball, hypotheses, time, camera, camera_variance)
    update_hypotheses(ball, hypotheses, model, time, position, parallax, variance)
    if camera == ball.camera:
        _extend_run(ball, time, position, not is_in_contact)
        update_flight_candidacy(
            ball, hypotheses, time, position, parallax, robot_gap > TOUCH_GAP_M, is_in_contact
        )
    return row


@subkernel
def _count_concurrency(ball: BallTrack, tentative: TentativeTrack, frame: _Frame) -> None:
    """Count the latest detection of `tentative` as exclusive, or as concurrent with one of `ball`."""
    since = tentative.previous_time if tentative.detection_count > 1 else frame.time - 2 * _TIME_TOLERANCE_S
    # A secondary camera's wide gate must not mask a touch that the primary camera detects.
    ball_time = ball.primary_detection_time if frame.camera == ball.camera else ball.detection_time
    is_concurrent = ball_time > since + _TIME_TOLERANCE_S
    tentative.exclusive_count = 0 if is_concurrent else tentative.exclusive_count + 1
    if tentative.exclusive_count <= 1:
        tentative.exclusive_since = frame.time
    if is_concurrent and norm(tentative.position - ball.detected_position) > _MIN_CONCURRENT_DISTANCE_M:
        tentative.concurrent_count += 1


@subkernel
def update_ball_track(
    ball: BallTrack,
    hypotheses: Hypotheses,
    tentative_tracks: TentativeTracks,
    tracks: RobotTracks,
    offset_filter: OffsetFilter,
    model: BallModel,
    time: float,
    camera: int,
    camera_position: FloatArray,
    detections: Table,
) -> bool:
    """Update `ball` with one frame's `detections`. Return whether `ball.run` holds a completed run."""
    if ball.is_run_complete:
        ball.is_run_complete, ball.run_length = False, 0
    frame = _Frame(time, camera, get_camera_offset(offset_filter, camera))
    if ball.detection_count > 0:
        _apply_offset_change(ball, hypotheses, offset_filter)
    elif len(detections) == 0:
        return False
    else:
        _initialize_track(ball, hypotheses, time, camera, detections, frame.offset)

    apply_pending_kick(ball, hypotheses, model, time)
    previous, previous_time = get_ball_state(hypotheses[ball.best_index]), hypotheses[ball.best_index].time
    robot_gap = find_nearest_robot(tracks, time, complex(previous.x, previous.y))[1]
    is_in_contact = (
        robot_gap < _CONTACT_GAP_M
        and previous.z < ROBOT_HEIGHT_M
        and time - ball.branch_time > _SEPARATION_TIME_S
    )
    predict_hypotheses(ball, hypotheses, model, time, _CONTACT_DENSITY if is_in_contact else 0.0)

    matched_row = _associate_and_update(
        ball, hypotheses, offset_filter, model, frame, detections, camera_position, robot_gap, is_in_contact
    )
    is_detected = matched_row != NO_DETECTION
    for row in range(len(detections)):
        if row != matched_row:
            position = _get_detection_position(detections, row, frame.offset)
            tentative = extend_tentative_track(tentative_tracks, time, camera, position)
            _count_concurrency(ball, tentative, frame)
            is_detected |= confirm_tentative_track(
                ball, hypotheses, tracks, model, tentative, camera_position
            )

    if is_detected:
        update_holder(ball, hypotheses, tracks)
    elif not revert_relocation(ball, hypotheses, tracks, time):
        propagate_occluded_ball(ball, hypotheses, tracks, model, previous, previous_time, camera_position)
    ball.applied_offset = get_camera_offset(offset_filter, ball.camera)
    return ball.is_run_complete and ball.run_length > 0
