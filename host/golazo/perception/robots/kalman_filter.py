"""One robot's Kalman filter, with a value, a rate and an acceleration for both position and heading.

For our robots the commands are the control input, and the filter estimates only the residual motion.
"""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from golazo.model.arrays import Table
from golazo.model.jit import subkernel
from golazo.model.vector_math import clamp, limit_norm, squared_norm, wrap_angle
from golazo.perception.robots.command_log import CommandLog, integrate_commands
from golazo.perception.sentinels import NEVER

TRACK_TIMEOUT_S = 0.5  # without a detection, after which a robot counts as removed from the field
_HEADING_GATE_SIGMAS = 3  # standard deviations added to `_HEADING_GATE_RAD`
_MAX_HEADING_OUTLIER_COUNT = 2  # consecutive; the next one resets the heading
_MAX_NORMALIZED_INNOVATION = 6.0  # standard deviations; limits the effect of an outlier on the mean
_INNOVATION_DIFFERENCE_RATIO = 8  # squared difference of successive innovations over the measurement variance
_MAX_SAMPLE_RATIO = 9  # a sample of the measurement variance is clipped at three standard deviations
_COMMAND_TIME_CONSTANT_S = 0.05  # about the lag of the residual velocity, with which the result is compared
# Priors that cover a robot's normal range of motion.
_INITIAL_VELOCITY_VARIANCE = 1.5**2  # m²/s²
_INITIAL_ACCELERATION_VARIANCE = 2.0**2  # m²/s⁴
_INITIAL_ANGULAR_VELOCITY_VARIANCE = 3.0**2  # rad²/s²
_ANGULAR_ACCELERATION_VARIANCE = 10.0**2  # rad²/s⁴
_RESET_ANGULAR_VELOCITY_VARIANCE = 10.0**2  # rad²/s²; heading outliers may come from a fast rotation


class ProcessNoise(NamedTuple):
    """An exponentially correlated acceleration model for the motion that is not commanded."""

    jerk_density: float  # spectral density, in m²/s⁵ or rad²/s⁵
    time_constant: float  # s, correlation time of the acceleration
    adaptation_gain: float  # increase of `jerk_density` with the mean normalized innovation


_LINEAR_NOISE = ProcessNoise(40.0, 2.0, 8.0)
_ANGULAR_NOISE = ProcessNoise(5000.0, 0.05, 5.0)
# Our accelerations are not extrapolated: the controller reacts to them, which would cause oscillation.
_COMMANDED_LINEAR_NOISE = ProcessNoise(20.0, 0.005, 10.0)
_COMMANDED_ANGULAR_NOISE = ProcessNoise(800.0, 0.005, 10.0)

_INNOVATION_GAIN = 0.3  # of the mean normalized innovation, which is near zero while the model holds
_NOISE_GAIN = 0.03  # of the moving average of the measurement variance
_MIN_NOISE_VARIANCE_M2 = 0.0004**2  # of the best real cameras
_TIMESTAMP_STD_DEV_S = 0.0002
_HEADING_VARIANCE_RAD2 = 0.01**2
_HEADING_GATE_RAD = 0.6  # a larger innovation is a misread pattern, unless it persists
_MAX_SPEED_M_S = 6.0
_MAX_ANGULAR_SPEED_RAD_S = 40.0
_MAX_ACCELERATION_M_S2 = 8.0


class RobotTrack:
    color: int
    robot_id: int
    detection_count: int
    is_confirmed: bool
    id_evidence: float  # detections with this id, less those at its position with another id
    matched_row: int  # its detection in the current frame
    matched_distance: float  # m between that detection and the predicted position
    detection_time: float = NEVER  # the time that the state below describes
    position: complex
    residual_velocity: complex  # velocity minus `commanded_velocity`
    acceleration: complex  # of the residual velocity
    covariance: Annotated[Table, (3, 3)]  # the same for x and y
    heading: float
    residual_angular_velocity: float
    angular_acceleration: float
    heading_covariance: Annotated[Table, (3, 3)]
    commanded_velocity: complex  # zero for robots that are not ours
    commanded_angular_velocity: float
    commanded_acceleration: complex  # smoothed

    noise_variance: float = 0.0015**2  # m², estimated measurement variance
    last_innovation: complex
    mean_innovation: complex
    mean_heading_innovation: float
    heading_outlier_count: int

    camera: int  # slot of the primary camera; the others have less weight
    primary_detection_time: float = NEVER
    applied_offset: complex  # that camera's offset when it was last used
    # the latest detection outside the gate: false, unless the robot was moved by hand
    outlier_position: complex
    outlier_count: int

    # Feedback from our robots, and commands to them.
    beam_state: int  # 1 broken, -1 clear, 0 unknown
    may_dribble: bool = True  # its dribbler may be running
    kick_speed: float
    is_chip_armed: bool
    armed_time: float = NEVER  # of its last kick command


type RobotTracks = Sequence[RobotTrack]


@subkernel
def is_present(track: RobotTrack, time: float) -> bool:
    return track.is_confirmed and time - track.detection_time < TRACK_TIMEOUT_S


@subkernel
def get_robot_velocity(track: RobotTrack) -> complex:
    return track.commanded_velocity + track.residual_velocity


@subkernel
def extrapolate_pose(track: RobotTrack, time: float) -> tuple[complex, float]:
    """Return position and heading at `time`, extrapolated at constant velocity from the last detection."""
    dt = time - track.detection_time
    angular_velocity = track.commanded_angular_velocity + track.residual_angular_velocity
    return track.position + get_robot_velocity(track) * dt, track.heading + angular_velocity * dt


@subkernel
def _get_process_noise(track: RobotTrack, command_log: CommandLog) -> tuple[ProcessNoise, ProcessNoise]:
    return (
        (_COMMANDED_LINEAR_NOISE, _COMMANDED_ANGULAR_NOISE)
        if track.color == command_log.color
        else (_LINEAR_NOISE, _ANGULAR_NOISE)
    )


@subkernel
def _compute_transition(process_noise: ProcessNoise, dt: float) -> tuple[float, float, float]:
    """Return the change in value and rate from a unit acceleration over `dt`, and its decay factor."""
    decay = math.exp(-dt / process_noise.time_constant)
    rate = process_noise.time_constant * (1 - decay)
    return process_noise.time_constant * (dt - rate), rate, decay


@subkernel
def predict_robot_motion(
    track: RobotTrack, command_log: CommandLog, time: float
) -> tuple[complex, float, complex, float, complex, float]:
    """Return position, heading, velocity and angular velocity at `time`, then the last two as commanded."""
    dt = max(0.0, time - track.detection_time)
    linear_noise, angular_noise = _get_process_noise(track, command_log)
    value_gain, rate_gain, _ = _compute_transition(linear_noise, dt)
    heading_gain, angular_rate_gain, _ = _compute_transition(angular_noise, dt)
    residual_rotation = track.residual_angular_velocity * dt + track.angular_acceleration * heading_gain
    if track.color == command_log.color:
        displacement, rotation, commanded_velocity, commanded_angular_velocity = integrate_commands(
            command_log,
            track.robot_id,
            track.detection_time,
            time,
            track.heading + residual_rotation / 2,
            track.commanded_velocity,
            track.commanded_angular_velocity,
        )
    else:
        commanded_velocity, commanded_angular_velocity = (
            track.commanded_velocity,
            track.commanded_angular_velocity,
        )
        displacement, rotation = commanded_velocity * dt, commanded_angular_velocity * dt
    return (
        track.position + displacement + track.residual_velocity * dt + track.acceleration * value_gain,
        wrap_angle(track.heading + rotation + residual_rotation),
        commanded_velocity + track.residual_velocity + track.acceleration * rate_gain,
        commanded_angular_velocity
        + track.residual_angular_velocity
        + track.angular_acceleration * angular_rate_gain,
        commanded_velocity,
        commanded_angular_velocity,
    )


@subkernel
def initialize_robot_state(track: RobotTrack, time: float, position: complex, heading: float) -> None:
    """Reset `track` to a stationary robot at `position`. A NaN `heading` keeps the previous one."""
    track.detection_time, track.position, track.outlier_count = time, position, 0
    track.residual_velocity = track.acceleration = track.commanded_velocity = track.commanded_acceleration = (
        0j
    )
    track.residual_angular_velocity = track.angular_acceleration = track.commanded_angular_velocity = (
        track.mean_heading_innovation
    ) = 0.0
    track.mean_innovation = track.last_innovation = 0j
    if not math.isnan(heading):
        track.heading = wrap_angle(heading)
    _reset_covariance(
        track.covariance, track.noise_variance, _INITIAL_VELOCITY_VARIANCE, _INITIAL_ACCELERATION_VARIANCE
    )
    _reset_covariance(
        track.heading_covariance,
        _HEADING_VARIANCE_RAD2,
        _INITIAL_ANGULAR_VELOCITY_VARIANCE,
        _ANGULAR_ACCELERATION_VARIANCE,
    )


@subkernel
def predict_robot_state(track: RobotTrack, command_log: CommandLog, time: float) -> None:
    """Run the Kalman prediction of `track` to `time`, unless its state is already newer."""
    dt = time - track.detection_time
    if dt <= 0:
        return
    (
        track.position,
        track.heading,
        velocity,
        angular_velocity,
        commanded_velocity,
        commanded_angular_velocity,
    ) = predict_robot_motion(track, command_log, time)
    smoothing = min(1.0, dt / _COMMAND_TIME_CONSTANT_S)
    track.commanded_acceleration += smoothing * (
        (commanded_velocity - track.commanded_velocity) * (1 / dt) - track.commanded_acceleration
    )
    track.commanded_velocity, track.residual_velocity = commanded_velocity, velocity - commanded_velocity
    track.commanded_angular_velocity, track.residual_angular_velocity = (
        commanded_angular_velocity,
        angular_velocity - commanded_angular_velocity,
    )
    linear_noise, angular_noise = _get_process_noise(track, command_log)
    track.acceleration *= _predict_covariance(
        track.covariance, linear_noise, dt, squared_norm(track.mean_innovation) / 2
    )
    track.angular_acceleration *= _predict_covariance(
        track.heading_covariance, angular_noise, dt, track.mean_heading_innovation**2
    )
    track.detection_time = time


@subkernel
def update_position(track: RobotTrack, innovation: complex, extra_variance: float) -> None:
    """Apply a position `innovation` (m). `extra_variance` (m²) is 0 for the primary camera."""
    timing_variance = _TIMESTAMP_STD_DEV_S**2 * squared_norm(get_robot_velocity(track))
    variance = track.covariance[0, 0] + track.noise_variance + timing_variance + extra_variance
    if extra_variance == 0:
        # Measurement noise decorrelates successive innovations, whereas a maneuver correlates them.
        variance_sample = min(
            squared_norm(innovation - track.last_innovation) / _INNOVATION_DIFFERENCE_RATIO,
            _MAX_SAMPLE_RATIO * variance,
        )
        track.noise_variance = max(
            _MIN_NOISE_VARIANCE_M2,
            track.noise_variance + _NOISE_GAIN * (variance_sample - track.noise_variance),
        )
        track.mean_innovation += _INNOVATION_GAIN * (
            limit_norm(innovation * (1 / math.sqrt(variance)), _MAX_NORMALIZED_INNOVATION)
            - track.mean_innovation
        )
        track.last_innovation = innovation
    value_gain, rate_gain, acceleration_gain = _update_covariance(track.covariance, variance)
    track.position += innovation * value_gain
    track.residual_velocity = limit_norm(track.residual_velocity + innovation * rate_gain, _MAX_SPEED_M_S)
    track.acceleration = limit_norm(
        track.acceleration + innovation * acceleration_gain, _MAX_ACCELERATION_M_S2
    )


@subkernel
def update_heading(track: RobotTrack, heading: float) -> None:
    """Apply a measured `heading` (rad), unless it is an isolated outlier."""
    innovation = wrap_angle(heading - track.heading)
    variance = track.heading_covariance[0, 0] + _HEADING_VARIANCE_RAD2
    if abs(innovation) > _HEADING_GATE_RAD + _HEADING_GATE_SIGMAS * math.sqrt(variance):
        track.heading_outlier_count += 1
        if track.heading_outlier_count > _MAX_HEADING_OUTLIER_COUNT:
            track.heading, track.residual_angular_velocity, track.angular_acceleration = (
                wrap_angle(heading),
                0.0,
                0.0,
            )
            _reset_covariance(
                track.heading_covariance,
                _HEADING_VARIANCE_RAD2,
                _RESET_ANGULAR_VELOCITY_VARIANCE,
                _ANGULAR_ACCELERATION_VARIANCE,
            )
        return
    track.heading_outlier_count = 0
    track.mean_heading_innovation += _INNOVATION_GAIN * (
        clamp(innovation / math.sqrt(variance), -_MAX_NORMALIZED_INNOVATION, _MAX_NORMALIZED_INNOVATION)
        - track.mean_heading_innovation
    )
    value_gain, rate_gain, acceleration_gain = _update_covariance(track.heading_covariance, variance)
    track.heading = wrap_angle(track.heading + innovation * value_gain)
    track.residual_angular_velocity = clamp(
        track.residual_angular_velocity + innovation * rate_gain,
        -_MAX_ANGULAR_SPEED_RAD_S,
        _MAX_ANGULAR_SPEED_RAD_S,
    )
    track.angular_acceleration += innovation * acceleration_gain


@subkernel
def _reset_covariance(covariance: Table, value: float, rate: float, acceleration: float) -> None:
    for row in range(3):
        for column in range(3):
            covariance[row, column] = 0.0
    covariance[0, 0], covariance[1, 1], covariance[2, 2] = value, rate, acceleration


@subkernel
def _predict_covariance(
    covariance: Table, process_noise: ProcessNoise, dt: float, squared_innovation: float
) -> float:
    """Propagate `covariance` by `dt` seconds, and return the decay factor of the acceleration."""
    value_gain, rate_gain, decay = _compute_transition(process_noise, dt)
    jerk_density = process_noise.jerk_density * (1 + process_noise.adaptation_gain * squared_innovation**2)
    for column in range(3):
        covariance[0, column] += dt * covariance[1, column] + value_gain * covariance[2, column]
        covariance[1, column] += rate_gain * covariance[2, column]
        covariance[2, column] *= decay
    for row in range(3):
        covariance[row, 0] += dt * covariance[row, 1] + value_gain * covariance[row, 2]
        covariance[row, 1] += rate_gain * covariance[row, 2]
        covariance[row, 2] *= decay
    noise_input = (dt * dt / 6, dt / 2, 1.0)
    for row in range(3):
        for column in range(3):
            covariance[row, column] += jerk_density * dt * noise_input[row] * noise_input[column]
    return decay


@subkernel
def _update_covariance(covariance: Table, variance: float) -> tuple[float, float, float]:
    """Update `covariance` for a measurement with innovation `variance`, and return the Kalman gains."""
    cross_covariance = (covariance[0, 0], covariance[1, 0], covariance[2, 0])
    for row in range(3):
        for column in range(3):
            covariance[row, column] -= cross_covariance[row] * cross_covariance[column] / variance
    return cross_covariance[0] / variance, cross_covariance[1] / variance, cross_covariance[2] / variance
