"""The traction model of the four wheels. Translation and rotation share the available friction.

Along a diagonal, two wheels provide nearly all the force. With a direction-independent acceleration
limit, a robot would slip there, lose its heading and heat its motors.

The coefficients are those of the reference wheel layout; `compute_traction_scale` adapts the grip to others.
"""

import math

from golazo.model.ball_model import GRAVITY_M_S2
from golazo.model.jit import subkernel
from golazo.model.settings.robot import REFERENCE_DESCRIPTION
from golazo.model.vector_math import dot, norm
from golazo.motion.trajectory import DIVISION_EPSILON
from golazo_protocol.wheels import WHEELS

_GYRATION_RADIUS_M = 0.06  # sqrt(yaw inertia / mass); similar for all robots of this size
_BRAKING_GAIN = 0.12  # the fraction that rolling resistance adds to braking

_FRONT_ANGLE_RAD, _REAR_ANGLE_RAD = (
    math.radians(angle) for angle in REFERENCE_DESCRIPTION.wheel_angles_deg[:2]
)
# The friction coefficient that a front wheel, the most loaded, requires per m/s² or rad/s².
_COSINE_SPREAD = 2 * (math.cos(_FRONT_ANGLE_RAD) - math.cos(_REAR_ANGLE_RAD))
_FRICTION_PER_FORWARD = (
    math.sin(_FRONT_ANGLE_RAD)
    / (2 * (math.sin(_FRONT_ANGLE_RAD) ** 2 + math.sin(_REAR_ANGLE_RAD) ** 2))
    * WHEELS
    / GRAVITY_M_S2
)
_FRICTION_PER_LEFT = 1 / _COSINE_SPREAD * WHEELS / GRAVITY_M_S2
FRICTION_PER_ANGULAR = (
    -math.cos(_REAR_ANGLE_RAD)
    / _COSINE_SPREAD
    * _GYRATION_RADIUS_M**2
    / REFERENCE_DESCRIPTION.wheel_distance
    * WHEELS
    / GRAVITY_M_S2
)
_FRICTION_PER_AVERAGE = math.hypot(_FRICTION_PER_FORWARD, _FRICTION_PER_LEFT) / math.sqrt(2)
WORST_DIRECTION = complex(_FRICTION_PER_FORWARD, _FRICTION_PER_LEFT) / math.hypot(
    _FRICTION_PER_FORWARD, _FRICTION_PER_LEFT
)


@subkernel
def compute_required_friction(acceleration: complex, velocity: complex) -> float:
    """Return the friction coefficient that `acceleration` requires at `velocity`, both in the robot frame."""
    braking_fraction = max(0.0, -dot(acceleration, velocity)) / (
        norm(acceleration) * norm(velocity) + DIVISION_EPSILON
    )
    friction = _FRICTION_PER_FORWARD * abs(acceleration.real) + _FRICTION_PER_LEFT * abs(acceleration.imag)
    return friction / (1 + _BRAKING_GAIN * braking_fraction)


@subkernel
def compute_equivalent_acceleration(acceleration: complex, angular_acceleration: float) -> float:
    """Return the average-direction acceleration with the same wheel load. Inputs are in the robot frame."""
    forward, left = _FRICTION_PER_FORWARD * acceleration.real, _FRICTION_PER_LEFT * acceleration.imag
    return (
        math.sqrt(forward**2 + left**2 + (FRICTION_PER_ANGULAR * angular_acceleration) ** 2)
        / _FRICTION_PER_AVERAGE
    )


@subkernel
def compute_slip_acceleration(friction_coefficient: float) -> float:
    """Return the equivalent acceleration in m/s² at which the wheels slip, given `friction_coefficient`."""
    return friction_coefficient / _FRICTION_PER_AVERAGE
