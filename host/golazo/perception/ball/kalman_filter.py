"""One hypothesis of the ball's motion since its last touch: a Kalman filter of 3D position and velocity.

A camera at height H projects a ball at height z onto the floor at u = x + z (u - camera) / H. That is linear
in x and z, and gravity gives the scale. On the carpet the height has no variance, so the filter is planar.
"""

import math
from collections.abc import MutableSequence
from typing import Annotated

from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import compute_hop_height, predict_ball_state
from golazo.model.jit import subkernel
from golazo.model.vector_math import limit_norm, norm, squared_norm

X, Y, Z, VX, VY, VZ = range(6)

# Spectral densities of acceleration, in m²/s³.
_ROLLING_DENSITY = 0.003  # for an uneven carpet
_SLIDING_DENSITY = 0.1  # along the velocity: spin and friction are uncertain
_FLYING_DENSITY = 0.02  # for drag, and errors in the camera's position
_INNOVATION_GAIN = 0.35  # of the mean normalized innovation, which is near zero while the model holds
_ADAPTATION_GAIN = 10.0  # increase of the process noise with the mean normalized innovation
_BOUNCE_RELATIVE_STD_DEV = 0.2  # of the speed after a bounce
_BOUNCE_POSITION_STD_DEV_M = 0.02
_MAX_HEIGHT_M = 2.0  # a chip at the speed limit reaches half of it
_ACCELERATION_TIME_CONSTANT_S = 0.3
_MAX_SQUARED_INNOVATION = 16.0  # normalized; one outlier must not decide between the hypotheses
_MAX_NORMALIZED_INNOVATION = 5.0  # standard deviations; limits the effect of an outlier on the mean
_MIN_FLIGHT_HEIGHT_M = 1e-6  # positive, so that the ball model treats the ball as airborne
# The height limit after a bounce allows for the error of the predicted apex.
_BOUNCE_HEIGHT_FACTOR = 2.5
_BOUNCE_HEIGHT_MARGIN_M = 0.1
_BOUNCE_TIME_STD_DEV_S = 0.05  # converts the vertical speed error of a bounce into a height error
_BOUNCE_ANISOTROPY = 5  # velocity error of a bounce along the velocity over that across it


class Hypothesis:
    is_active: bool
    score: float  # log-likelihood, relative to the best
    time: float
    mean: Annotated[FloatArray, (6,)]
    covariance: Annotated[Table, (6, 6)]
    is_flying: bool
    rolling_transition_speed: float
    bounces: float
    max_height: float  # m; a higher apex would violate the conservation of energy
    acceleration: complex  # m/s² in addition to friction; zero except for the maneuvering hypothesis
    is_chip: bool  # the flight began at a chipper, which limits its elevation
    mean_innovation: complex


type Hypotheses = MutableSequence[Hypothesis]


@subkernel
def get_ball_position(hypothesis: Hypothesis) -> complex:
    return complex(hypothesis.mean[X], hypothesis.mean[Y])


@subkernel
def get_ball_velocity(hypothesis: Hypothesis) -> complex:
    return complex(hypothesis.mean[VX], hypothesis.mean[VY])


@subkernel
def compute_apex_height(hypothesis: Hypothesis) -> float:
    return compute_hop_height(hypothesis.mean[Z], hypothesis.mean[VZ])


@subkernel
def get_ball_state(hypothesis: Hypothesis) -> BallState:
    mean = hypothesis.mean
    return BallState(
        mean[X],
        mean[Y],
        mean[Z],
        mean[VX],
        mean[VY],
        mean[VZ],
        hypothesis.rolling_transition_speed,
        hypothesis.bounces,
    )


@subkernel
def initialize_hypothesis(
    hypothesis: Hypothesis,
    time: float,
    position: complex,
    velocity: complex,
    position_std_dev: float,
    velocity_std_dev: float,
) -> None:
    """Reset `hypothesis` to a rolling ball with score 0. Standard deviations are in m and m/s."""
    hypothesis.is_active, hypothesis.score, hypothesis.time, hypothesis.mean_innovation = True, 0.0, time, 0j
    hypothesis.is_flying, hypothesis.rolling_transition_speed, hypothesis.bounces, hypothesis.acceleration = (
        False,
        math.inf,
        0.0,
        0j,
    )
    mean, covariance = hypothesis.mean, hypothesis.covariance
    mean[X], mean[Y], mean[Z] = position.real, position.imag, 0.0
    mean[VX], mean[VY], mean[VZ] = velocity.real, velocity.imag, 0.0
    for index in range(6):
        _reset_variance(covariance, index, 0.0)
    covariance[X, X] = covariance[Y, Y] = position_std_dev**2
    covariance[VX, VX] = covariance[VY, VY] = velocity_std_dev**2


@subkernel
def initialize_flight(
    hypothesis: Hypothesis, z: float, z_std_dev: float, vz: float, vz_std_dev: float
) -> None:
    """Make `hypothesis` airborne at height `z` (m) with vertical speed `vz` (m/s)."""
    hypothesis.is_flying, hypothesis.mean[Z], hypothesis.mean[VZ], hypothesis.max_height = (
        True,
        z,
        vz,
        _MAX_HEIGHT_M,
    )
    hypothesis.is_chip = False
    hypothesis.covariance[Z, Z], hypothesis.covariance[VZ, VZ] = z_std_dev**2, vz_std_dev**2


@subkernel
def add_planar_variance(
    hypothesis: Hypothesis, first_index: int, directional_std_dev: complex, variance: float
) -> None:
    """Add a directional and an isotropic variance to the position (`first_index` X) or velocity (VX)."""
    covariance = hypothesis.covariance
    covariance[first_index, first_index] += directional_std_dev.real**2 + variance
    covariance[first_index + 1, first_index + 1] += directional_std_dev.imag**2 + variance
    covariance[first_index, first_index + 1] += directional_std_dev.real * directional_std_dev.imag
    covariance[first_index + 1, first_index] += directional_std_dev.real * directional_std_dev.imag


@subkernel
def predict_hypothesis(hypothesis: Hypothesis, model: BallModel, time: float, contact_density: float) -> None:
    """Predict to `time`. `contact_density` is additional acceleration noise in m²/s³."""
    dt = time - hypothesis.time
    if dt <= 0:
        return
    mean, covariance, velocity = hypothesis.mean, hypothesis.covariance, get_ball_velocity(hypothesis)
    if hypothesis.is_flying:
        mean[Z] = max(mean[Z], _MIN_FLIGHT_HEIGHT_M)  # a ball estimated below the carpet is about to bounce
    mean[X], mean[Y], mean[Z], mean[VX], mean[VY], mean[VZ], _, bounces = predict_ball_state(
        get_ball_state(hypothesis), model, dt
    )
    velocity_change = hypothesis.acceleration * min(dt, _ACCELERATION_TIME_CONSTANT_S)
    mean[X] += velocity_change.real * dt / 2
    mean[Y] += velocity_change.imag * dt / 2
    mean[VX] += velocity_change.real
    mean[VY] += velocity_change.imag
    hypothesis.acceleration *= math.exp(-dt / _ACCELERATION_TIME_CONSTANT_S)
    density = (_FLYING_DENSITY if hypothesis.is_flying else _ROLLING_DENSITY) * (
        1 + _ADAPTATION_GAIN * squared_norm(hypothesis.mean_innovation) ** 2
    )
    is_sliding = norm(velocity) > hypothesis.rolling_transition_speed
    directional_std_dev = velocity * (math.sqrt(_SLIDING_DENSITY * dt) / norm(velocity)) if is_sliding else 0j
    add_planar_variance(hypothesis, VX, directional_std_dev, (density + contact_density) * dt)
    if hypothesis.is_flying:
        covariance[VZ, VZ] += density * dt
    for axis in range(3):
        for other in range(6):
            covariance[axis, other] += dt * covariance[axis + 3, other]
    for axis in range(3):
        for other in range(6):
            covariance[other, axis] += dt * covariance[other, axis + 3]
    if hypothesis.is_flying and (bounces != hypothesis.bounces or mean[Z] == 0):
        hypothesis.is_flying, hypothesis.max_height = (
            mean[Z] > 0,
            _BOUNCE_HEIGHT_FACTOR * compute_apex_height(hypothesis) + _BOUNCE_HEIGHT_MARGIN_M,
        )
        _reset_variance(covariance, Z, (_BOUNCE_RELATIVE_STD_DEV * mean[VZ] * _BOUNCE_TIME_STD_DEV_S) ** 2)
        _reset_variance(covariance, VZ, (_BOUNCE_RELATIVE_STD_DEV * mean[VZ]) ** 2)
        add_planar_variance(hypothesis, X, 0j, _BOUNCE_POSITION_STD_DEV_M**2)
        add_planar_variance(
            hypothesis,
            VX,
            velocity * _BOUNCE_RELATIVE_STD_DEV,
            squared_norm(velocity * (_BOUNCE_RELATIVE_STD_DEV / _BOUNCE_ANISOTROPY)),
        )
    hypothesis.time, hypothesis.bounces = time, bounces


@subkernel
def compute_parallax(detected_position: complex, camera_position: FloatArray) -> complex:
    """Return the shift of a detection per metre of ball height. An uncalibrated camera has height 0."""
    return (
        (detected_position - complex(camera_position[0], camera_position[1])) * (1 / camera_position[2])
        if camera_position[2] > 0
        else 0j
    )


@subkernel
def compute_innovation(
    hypothesis: Hypothesis, time: float, detected_position: complex, parallax: complex
) -> tuple[complex, float]:
    """Return the innovation of a detection (m), and its variance without measurement noise (m²)."""
    time_offset, covariance = time - hypothesis.time, hypothesis.covariance
    height = hypothesis.mean[Z] + hypothesis.mean[VZ] * time_offset
    innovation = (
        detected_position
        - get_ball_position(hypothesis)
        - get_ball_velocity(hypothesis) * time_offset
        - parallax * height
    )
    cross_covariance = parallax.real * covariance[X, Z] + parallax.imag * covariance[Y, Z]
    return innovation, covariance[X, X] + covariance[Y, Y] + 2 * cross_covariance + squared_norm(
        parallax
    ) * covariance[Z, Z]


@subkernel
def update_hypothesis(
    hypothesis: Hypothesis, time: float, detected_position: complex, parallax: complex, noise_variance: float
) -> None:
    """Apply a detection to `hypothesis`, one axis at a time, and add its log-likelihood to the score."""
    mean, covariance, normalized_innovation = hypothesis.mean, hypothesis.covariance, 0j
    for axis in range(2):
        innovations = compute_innovation(hypothesis, time, detected_position, parallax)[0]
        innovation, axis_parallax = (
            (innovations.real, parallax.real) if axis == X else (innovations.imag, parallax.imag)
        )
        cross_covariance = (
            covariance[X, axis] + axis_parallax * covariance[X, Z],
            covariance[Y, axis] + axis_parallax * covariance[Y, Z],
            covariance[Z, axis] + axis_parallax * covariance[Z, Z],
            covariance[VX, axis] + axis_parallax * covariance[VX, Z],
            covariance[VY, axis] + axis_parallax * covariance[VY, Z],
            covariance[VZ, axis] + axis_parallax * covariance[VZ, Z],
        )
        variance = cross_covariance[axis] + axis_parallax * cross_covariance[Z] + noise_variance
        for row in range(6):
            mean[row] += cross_covariance[row] * innovation / variance
            for column in range(6):
                covariance[row, column] -= cross_covariance[row] * cross_covariance[column] / variance
        hypothesis.score -= (min(innovation**2 / variance, _MAX_SQUARED_INNOVATION) + math.log(variance)) / 2
        normalized_innovation += (1 if axis == X else 1j) * (innovation / math.sqrt(variance))
    hypothesis.mean_innovation += _INNOVATION_GAIN * (
        limit_norm(normalized_innovation, _MAX_NORMALIZED_INNOVATION) - hypothesis.mean_innovation
    )


@subkernel
def _reset_variance(covariance: Table, index: int, variance: float) -> None:
    """Set the variance of state `index` to `variance`, and its covariances to zero."""
    for other in range(6):
        covariance[index, other] = covariance[other, index] = 0.0
    covariance[index, index] = variance
