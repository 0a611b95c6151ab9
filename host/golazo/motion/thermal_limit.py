"""Estimates the motors' thermal load from the commands, and derates acceleration to limit it.

Winding losses are proportional to the squared current, and so to the squared acceleration. `thermal_load`
is that square, low-pass filtered, and normalized to a steady state of 1 at `sustained_acceleration`.
"""

from golazo.model.jit import subkernel
from golazo.model.vector_math import clamp, polar
from golazo.motion.control import ControllerParameters, RobotState
from golazo.motion.records import ConstrainedRequest, ControllerState
from golazo.motion.traction import compute_equivalent_acceleration, compute_slip_acceleration

THERMAL_TIME_CONSTANT_S = 30.0  # of a 50 W flat motor's winding
_DRAG_PER_S = 0.6  # m/s² per m/s from carpet and bearings, fitted to the simulator's winding temperatures
# The thermal loads between which the acceleration scale falls from 1 to its minimum.
_DERATING_RANGE = (0.65, 1.0)
RESERVE_DERATING_RANGE = (0.9, 1.15)  # for the keeper and robots that play the ball
_SPRINT_RANGE = (0.6, 0.85)  # the loads between which the sprint fades, before any derating of such a robot
_MIN_ACCELERATION_SCALE = 0.45


@subkernel
def compute_acceleration_scale(request: ConstrainedRequest, state: ControllerState) -> float:
    """Return the fraction of its acceleration limits that the robot may use at `state.thermal_load`."""
    start_load, end_load = RESERVE_DERATING_RANGE if request.has_thermal_reserve else _DERATING_RANGE
    derating = clamp((state.thermal_load - start_load) / (end_load - start_load), 0.0, 1.0)
    return 1 - (1 - _MIN_ACCELERATION_SCALE) * derating


@subkernel
def compute_sprint_acceleration(state: ControllerState, parameters: ControllerParameters) -> float:
    """Return the acceleration of a robot that plays the ball. It falls to the normal one as that heats."""
    start_load, end_load = _SPRINT_RANGE
    fraction = clamp((end_load - state.thermal_load) / (end_load - start_load), 0.0, 1.0)
    return parameters.acceleration * (1 + (parameters.sprint_factor - 1) * fraction)


@subkernel
def update_thermal_load(
    state: ControllerState,
    robot: RobotState,
    previous_velocity: complex,
    previous_angular_velocity: float,
    parameters: ControllerParameters,
    dt: float,
) -> None:
    """Update `state.thermal_load` for the change from the previous command to the current one in `dt` s."""
    change = state.commanded_velocity - previous_velocity + previous_velocity * (_DRAG_PER_S * dt)
    angular_change = state.commanded_angular_velocity - previous_angular_velocity
    acceleration = compute_equivalent_acceleration(change * polar(-robot.heading), angular_change) / dt
    if state.stall_duration > 0:
        acceleration = max(acceleration, compute_slip_acceleration(parameters.grip))
    steady_state_load = (acceleration / parameters.sustained_acceleration) ** 2
    state.thermal_load += (steady_state_load - state.thermal_load) * dt / THERMAL_TIME_CONSTANT_S
