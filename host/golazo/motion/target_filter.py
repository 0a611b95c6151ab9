"""An adaptive low-pass filter on the target, because tracking its noise would heat the motors."""

from golazo.model.jit import subkernel
from golazo.model.vector_math import norm, wrap_angle
from golazo.motion.records import ConstrainedRequest, ControllerState

# A smaller change in one frame is mostly noise: the smaller it is, the more it is filtered.
_POSITION_NOISE_M = 0.03
_HEADING_NOISE_RAD = 0.06
_VELOCITY_NOISE_M_S = 0.3
_MAX_TIME_CONSTANT_S = 0.08  # applies to the smallest changes


@subkernel
def _compute_filter_gain(change: float, noise_level: float, dt: float) -> float:
    """Return the fraction of `change` that passes the filter: 1 at `noise_level` and above."""
    return min(1.0, dt / _MAX_TIME_CONSTANT_S + (change / noise_level) ** 2)


@subkernel
def filter_target(request: ConstrainedRequest, state: ControllerState, dt: float) -> None:
    """Filter the target position, heading and velocity of `request` in place, and store them in `state`."""
    velocity_change = request.target_velocity - state.target_velocity
    position_change = request.target - (state.target + request.target_velocity * dt)
    heading_change = wrap_angle(request.heading - state.target_heading)
    position_gain = _compute_filter_gain(norm(position_change), _POSITION_NOISE_M, dt)
    heading_gain = _compute_filter_gain(abs(heading_change), _HEADING_NOISE_RAD, dt)
    request.target -= position_change * (1 - position_gain)
    request.heading -= heading_change * (1 - heading_gain)
    if request.target_velocity != 0:
        velocity_gain = _compute_filter_gain(norm(velocity_change), _VELOCITY_NOISE_M_S, dt)
        request.target_velocity -= velocity_change * (1 - velocity_gain)
    state.target = request.target
    state.target_velocity = request.target_velocity
    state.target_heading = request.heading
