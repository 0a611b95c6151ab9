"""The robot-level controller: feed-forward from the reference, and a PID on each of x, y and heading."""

import math
from typing import NamedTuple

from golazo.model.jit import subkernel
from golazo.model.settings import Settings
from golazo.model.settings.motion_limits import compute_traction_scale
from golazo.model.vector_math import clamp, dot, limit_norm, norm, normalize, polar, wrap_angle
from golazo.motion.records import ConstrainedRequest, ControllerState
from golazo.motion.traction import FRICTION_PER_ANGULAR, WORST_DIRECTION, compute_required_friction
from golazo.motion.trajectory import DIVISION_EPSILON, compute_approach_speed

# Anti-windup: the reference is kept within these errors of a robot that cannot track it.
_MAX_POSITION_ERROR_M = 0.03
_MAX_VELOCITY_ERROR_M_S = 0.6
_MAX_HEADING_ERROR_RAD = 0.15
_MAX_ANGULAR_ERROR_RAD_S = 4.0
_MAX_POSITION_INTEGRAL_M_S = 0.03
_MAX_HEADING_INTEGRAL_RAD_S = 0.1
_INTEGRAL_LEAK_TIME_S = 1.0  # without a leak, the integral oscillates against static friction
_CORRECTION_TIME_CONSTANT_S = 0.02  # filters camera noise, which would only heat the motors
_MAX_OVERSPEED_M_S = 0.1  # that the PID correction may add to the speed limit
_HEADING_TIME_CONSTANT_S = 0.04  # see `compute_approach_speed`
_ANGULAR_BRAKING_FRACTION = 0.85  # of the angular acceleration limit; the rest is for corrections
_ROTATION_GRIP_FRACTION = 0.3  # of the grip, guaranteed to rotation
_BRAKING_ROTATION_GRIP_FRACTION = _ROTATION_GRIP_FRACTION / 3  # lower while braking, which has priority
_REFERENCE_GRIP_FRACTION = 0.9  # used by the reference; the rest is for corrections
_HEADING_TOLERANCE_RAD = 0.3  # with a larger heading error, the braking direction is unknown


class ControllerParameters(NamedTuple):
    """Controller gains and limits. Each field is copied from the `[motion]` setting of the same name."""

    max_speed: float
    acceleration: float
    sprint_factor: float
    braking: float
    max_spin: float
    spin_acceleration: float
    grip: float
    sustained_acceleration: float
    position_p: float
    position_i: float
    position_d: float
    heading_p: float
    heading_i: float
    heading_d: float


class RobotState(NamedTuple):
    """A robot's pose and velocities as estimated by perception, in the team's frame."""

    position: complex
    velocity: complex
    heading: float
    angular_velocity: float


def read_controller_parameters(settings: Settings) -> ControllerParameters:
    parameters = ControllerParameters(
        *(float(getattr(settings.motion, name)) for name in ControllerParameters._fields)
    )
    return parameters._replace(grip=parameters.grip * compute_traction_scale(settings.robot))


@subkernel
def reset_state(state: ControllerState, robot: RobotState) -> None:
    """Set the reference and command in `state` to `robot`, and clear the PID, detour and stall state."""
    state.position, state.velocity, state.heading, state.angular_velocity = robot
    state.commanded_velocity, state.commanded_angular_velocity = robot.velocity, robot.angular_velocity
    state.goal, state.detour_duration, state.is_plan_safe = robot.position, 0.0, False
    state.position_integral, state.heading_integral = 0j, 0.0
    state.velocity_correction, state.angular_correction = 0j, 0.0
    state.filtered_error, state.stall_duration, state.backoff_remaining = 0j, 0.0, 0.0


@subkernel
def advance_reference(state: ControllerState, robot: RobotState, elapsed_s: float) -> None:
    """Integrate the reference in `state` over `elapsed_s`, and clamp its errors relative to `robot`."""
    position_error = state.position + state.velocity * elapsed_s - robot.position
    heading_error = wrap_angle(state.heading + state.angular_velocity * elapsed_s - robot.heading)
    state.position = robot.position + limit_norm(position_error, _MAX_POSITION_ERROR_M)
    state.velocity = robot.velocity + limit_norm(state.velocity - robot.velocity, _MAX_VELOCITY_ERROR_M_S)
    state.heading = robot.heading + clamp(heading_error, -_MAX_HEADING_ERROR_RAD, _MAX_HEADING_ERROR_RAD)
    state.angular_velocity = robot.angular_velocity + clamp(
        state.angular_velocity - robot.angular_velocity, -_MAX_ANGULAR_ERROR_RAD_S, _MAX_ANGULAR_ERROR_RAD_S
    )


@subkernel
def compute_angular_velocity(
    request: ConstrainedRequest, state: ControllerState, max_acceleration: float, dt: float
) -> float:
    """Return the reference's next angular velocity in rad/s, within `max_acceleration` in rad/s²."""
    # Measured from the stopping heading, so that a rotating robot does not reverse for a small gain.
    stopping_angle = state.angular_velocity * abs(state.angular_velocity) / (2 * max_acceleration)
    remaining_angle = stopping_angle + wrap_angle(request.heading - state.heading - stopping_angle)
    angular_speed = min(
        request.max_spin,
        compute_approach_speed(
            abs(remaining_angle), max_acceleration * _ANGULAR_BRAKING_FRACTION, _HEADING_TIME_CONSTANT_S, dt
        ),
    )
    return clamp(
        math.copysign(max(0.0, angular_speed), remaining_angle),
        state.angular_velocity - max_acceleration * dt,
        state.angular_velocity + max_acceleration * dt,
    )


@subkernel
def compute_braking_limit(
    goal: complex, request: ConstrainedRequest, state: ControllerState, parameters: ControllerParameters
) -> float:
    """Return the deceleration in m/s² that the wheels' grip allows in the direction of `goal`."""
    direction = normalize(goal - state.position) * polar(-request.heading)
    if abs(wrap_angle(request.heading - state.heading)) > _HEADING_TOLERANCE_RAD:
        direction = WORST_DIRECTION
    return parameters.grip * _REFERENCE_GRIP_FRACTION / compute_required_friction(-direction, direction)


@subkernel
def _limit_to_grip(
    velocity: complex,
    angular_velocity: float,
    previous_velocity: complex,
    previous_angular_velocity: float,
    heading: float,
    grip_budget: float,
) -> tuple[complex, float]:
    """Return `velocity` and `angular_velocity` with their changes scaled down to fit `grip_budget`.

    `grip_budget` is the friction coefficient times the time step. Braking has priority over rotation.
    """
    to_robot_frame = polar(-heading)
    change, angular_change = velocity - previous_velocity, angular_velocity - previous_angular_velocity
    translation_demand = compute_required_friction(
        change * to_robot_frame, previous_velocity * to_robot_frame
    )
    rotation_demand = FRICTION_PER_ANGULAR * abs(angular_change)
    if translation_demand + rotation_demand <= grip_budget:
        return velocity, angular_velocity
    is_rotation_slowing = angular_change * previous_angular_velocity < 0
    if is_rotation_slowing or dot(change, previous_velocity) >= 0:
        min_rotation_budget = grip_budget * _ROTATION_GRIP_FRACTION
    else:
        min_rotation_budget = grip_budget * _BRAKING_ROTATION_GRIP_FRACTION
    rotation_budget = min(rotation_demand, max(grip_budget - translation_demand, min_rotation_budget))
    change *= min(1.0, (grip_budget - rotation_budget) / (translation_demand + DIVISION_EPSILON))
    angular_change = angular_change * rotation_budget / (rotation_demand + DIVISION_EPSILON)
    return previous_velocity + change, previous_angular_velocity + angular_change


@subkernel
def _update_corrections(
    state: ControllerState, robot: RobotState, parameters: ControllerParameters, dt: float
) -> None:
    """Update the PID integrals and filtered corrections in `state` from the tracking error of `robot`."""
    error, heading_error = state.position - robot.position, wrap_angle(state.heading - robot.heading)
    retention = 1 - dt / _INTEGRAL_LEAK_TIME_S
    integral = state.position_integral * retention + error * (parameters.position_i * dt)
    state.position_integral = limit_norm(integral, _MAX_POSITION_INTEGRAL_M_S)
    heading_integral = state.heading_integral * retention + heading_error * parameters.heading_i * dt
    state.heading_integral = clamp(
        heading_integral, -_MAX_HEADING_INTEGRAL_RAD_S, _MAX_HEADING_INTEGRAL_RAD_S
    )
    correction = error * parameters.position_p + state.position_integral
    correction += (state.velocity - robot.velocity) * parameters.position_d
    angular_correction = heading_error * parameters.heading_p + state.heading_integral
    angular_correction += (state.angular_velocity - robot.angular_velocity) * parameters.heading_d
    filter_gain = dt / (dt + _CORRECTION_TIME_CONSTANT_S)
    state.velocity_correction += (correction - state.velocity_correction) * filter_gain
    state.angular_correction += (angular_correction - state.angular_correction) * filter_gain


@subkernel
def track_reference(
    request: ConstrainedRequest,
    state: ControllerState,
    robot: RobotState,
    velocity: complex,
    angular_velocity: float,
    parameters: ControllerParameters,
    dt: float,
) -> None:
    """Set the reference's `velocity` and `angular_velocity` in `state`, and the command that tracks them."""
    _update_corrections(state, robot, parameters, dt)
    grip_budget = parameters.grip * dt
    velocity, angular_velocity = _limit_to_grip(
        velocity,
        angular_velocity,
        state.velocity,
        state.angular_velocity,
        robot.heading,
        grip_budget * _REFERENCE_GRIP_FRACTION,
    )
    state.velocity, state.angular_velocity = velocity, angular_velocity
    command = limit_norm(
        velocity + state.velocity_correction, max(request.max_speed, norm(velocity)) + _MAX_OVERSPEED_M_S
    )
    state.commanded_velocity, state.commanded_angular_velocity = _limit_to_grip(
        command,
        angular_velocity + state.angular_correction,
        state.commanded_velocity,
        state.commanded_angular_velocity,
        robot.heading,
        grip_budget,
    )


@subkernel
def brake_to_rest(
    state: ControllerState, robot: RobotState, braking: float, parameters: ControllerParameters, dt: float
) -> None:
    """Ramp the command in `state` down to exactly zero, without feedback, even if the robot is moved."""
    velocity = state.commanded_velocity - limit_norm(state.commanded_velocity, braking * dt)
    max_change = parameters.spin_acceleration * dt
    angular_velocity = state.commanded_angular_velocity - clamp(
        state.commanded_angular_velocity, -max_change, max_change
    )
    grip_budget = parameters.grip * dt
    velocity, angular_velocity = _limit_to_grip(
        velocity,
        angular_velocity,
        state.commanded_velocity,
        state.commanded_angular_velocity,
        robot.heading,
        grip_budget,
    )
    reset_state(state, RobotState(robot.position, velocity, robot.heading, angular_velocity))


@subkernel
def transform_command_to_robot_frame(state: ControllerState, robot: RobotState, dt: float) -> complex:
    """Return the commanded velocity in the robot frame, at the heading predicted for `dt` / 2."""
    return state.commanded_velocity * polar(-robot.heading - state.commanded_angular_velocity * dt / 2)
