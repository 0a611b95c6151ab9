"""Time-optimal motion to a point under separate limits on speed, acceleration and braking."""

import math
from functools import lru_cache
from typing import NamedTuple

from golazo.model.jit import kernel, subkernel
from golazo.model.settings import Settings
from golazo.model.vector_math import dot, norm, normalize

DIVISION_EPSILON = 1e-12  # added to a denominator that can be zero
_LATERAL_TIME_WEIGHT = 0.9  # of the time to cancel lateral velocity; fitted to the path follower


class Limits(NamedTuple):
    """Translational limits: `max_speed` in m/s, `acceleration` and `braking` in m/s²."""

    max_speed: float
    acceleration: float
    braking: float


def limits_from(settings: Settings) -> Limits:
    """Read the translational limits from the settings.

    Args:
        settings: The team's settings; the `[motion]` section is used.

    Returns:
        The speed limit in m/s, and the acceleration and braking limits in m/s².
    """
    motion = settings.motion
    return _create_limits(motion.max_speed, motion.acceleration, motion.braking)


@lru_cache(maxsize=4)  # each frame reads the same limits
def _create_limits(max_speed: float, acceleration: float, braking: float) -> Limits:
    return Limits(float(max_speed), float(acceleration), float(braking))


@subkernel
def compute_approach_speed(distance: float, braking: float, time_constant: float, dt: float) -> float:
    """Return the speed to hold for `dt` seconds in order to stop after `distance` at deceleration `braking`.

    The final distance decays exponentially with `time_constant`. Full braking up to the target would
    respond to each millimetre of noise with full motor current.
    """
    linear_speed = distance / (time_constant + dt / 2)
    if linear_speed <= braking * time_constant:
        return linear_speed
    half_step_loss = braking * dt / 2
    return (
        math.sqrt(half_step_loss**2 + 2 * braking * distance - (braking * time_constant) ** 2)
        - half_step_loss
    )


@subkernel
def limit_acceleration(velocity: complex, desired_velocity: complex, limits: Limits, dt: float) -> complex:
    """Return `velocity` after `dt` seconds of approaching `desired_velocity` within `limits`.

    The limit is interpolated from acceleration to braking as the change opposes `velocity`.
    """
    change = desired_velocity - velocity
    magnitude = norm(change)
    if magnitude <= min(limits.acceleration, limits.braking) * dt:
        return desired_velocity
    braking_fraction = max(0.0, -dot(change, velocity)) / (magnitude * norm(velocity) + DIVISION_EPSILON)
    max_change = (limits.acceleration + (limits.braking - limits.acceleration) * braking_fraction) * dt
    return desired_velocity if magnitude <= max_change else velocity + change * (max_change / magnitude)


@subkernel
def _compute_straight_line_time(distance: float, speed: float, limits: Limits) -> float:
    """Return the minimum time in seconds to stop `distance` ahead, starting at `speed` toward that point."""
    max_speed, acceleration, braking = limits
    time, stopping_distance = 0.0, speed * speed / (2 * braking)
    if speed < 0 or stopping_distance > distance:
        time, distance, speed = (
            abs(speed) / braking,
            abs(distance - math.copysign(stopping_distance, speed)),
            0.0,
        )
    elif speed > max_speed:
        return speed / braking + (distance - stopping_distance) / max_speed
    peak_squared = (2 * acceleration * distance + speed * speed) * braking / (acceleration + braking)
    peak_speed = min(max_speed, math.sqrt(peak_squared))
    cruise_distance = (
        distance
        - (peak_speed * peak_speed - speed * speed) / (2 * acceleration)
        - peak_speed * peak_speed / (2 * braking)
    )
    return time + (peak_speed - speed) / acceleration + peak_speed / braking + cruise_distance / max_speed


@subkernel
def estimate_time_to_rest(offset: complex, velocity: complex, limits: Limits) -> float:
    """Return the estimated time in seconds to stop at `offset` from the robot, starting at `velocity`."""
    velocity *= normalize(offset).conjugate()
    longitudinal_time = _compute_straight_line_time(norm(offset), velocity.real, limits)
    lateral_time = _compute_straight_line_time(0.0, velocity.imag, limits)
    return math.sqrt(longitudinal_time**2 + (_LATERAL_TIME_WEIGHT * lateral_time) ** 2)


@kernel
def travel_time(
    x: float, y: float, vx: float, vy: float, target_x: float, target_y: float, limits: Limits
) -> float:
    """Compute the time to stop on a target, ignoring obstacles. Kernels can call it too.

    Args:
        x: The initial x position, in metres.
        y: The initial y position, in metres.
        vx: The initial x velocity, in m/s.
        vy: The initial y velocity, in m/s.
        target_x: The target's x position, in metres.
        target_y: The target's y position, in metres.
        limits: The speed, acceleration and braking limits, from `limits_from`.

    Returns:
        The time in seconds: exact for straight-line motion, and otherwise an estimate.
    """
    return estimate_time_to_rest(complex(target_x - x, target_y - y), complex(vx, vy), limits)
