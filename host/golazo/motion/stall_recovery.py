"""Detects a stalled robot, and backs it off before its motors overheat."""

from golazo.model.jit import subkernel
from golazo.model.vector_math import norm, normalize
from golazo.motion.control import RobotState
from golazo.motion.records import ConstrainedRequest, ControllerState
from golazo.motion.thermal_limit import RESERVE_DERATING_RANGE

# A robot is stalled while it is slow and its velocity falls short of its commands.
_MIN_STALL_ERROR_M_S = 0.04
_MAX_STALL_SPEED_M_S = 0.25
_ERROR_TIME_CONSTANT_S = 0.3
_STALL_TIMEOUT_S = 0.5
_BACKOFF_THERMAL_LOAD = RESERVE_DERATING_RANGE[0]  # a cooler robot may keep pushing
_BACKOFF_DURATION_S = 2.0
_BACKOFF_DISTANCE_M = 0.03  # only stopping would leave the wheel controllers' integrals pushing


@subkernel
def apply_stall_backoff(
    request: ConstrainedRequest, state: ControllerState, robot: RobotState, dt: float
) -> None:
    """Override `request.target` for `_BACKOFF_DURATION_S` when a hot robot stalls for `_STALL_TIMEOUT_S`.

    Updates the velocity error filter and the stall and back-off timers in `state`. `dt` is in seconds.
    """
    velocity_error = state.commanded_velocity - robot.velocity
    state.filtered_error += (velocity_error - state.filtered_error) * (dt / _ERROR_TIME_CONSTANT_S)
    is_stalled = (
        norm(state.filtered_error) > _MIN_STALL_ERROR_M_S and norm(robot.velocity) < _MAX_STALL_SPEED_M_S
    )
    state.stall_duration = state.stall_duration + dt if is_stalled else 0.0
    state.backoff_remaining = max(0.0, state.backoff_remaining - dt)

    is_hot = state.thermal_load > _BACKOFF_THERMAL_LOAD
    if state.stall_duration > _STALL_TIMEOUT_S and is_hot and state.backoff_remaining == 0:
        state.backoff_remaining = _BACKOFF_DURATION_S
        state.backoff_target = robot.position - normalize(state.filtered_error) * _BACKOFF_DISTANCE_M
    if state.backoff_remaining > 0:
        request.target = state.backoff_target
        request.target_velocity = 0j
