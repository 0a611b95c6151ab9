"""Decides in which frames a robot's plan is selected again. The robots take turns, except in danger.

The path, the zones and the collision guard are still evaluated in every frame.
"""

import math

from golazo.model.jit import subkernel
from golazo.model.vector_math import norm
from golazo.motion.records import ConstrainedRequest, ControllerState

_REPLANNING_PERIOD_S = 1 / 15  # shorter than one step of a plan's simulation
_MIN_PLAN_AGE_S = 0.025  # a scheduled replanning is skipped in the frame after an unscheduled one
_PHASE_STRIDE = 0.618034  # periods between consecutive ids; the golden ratio spreads any number of them
_MAX_GOAL_SHIFT_M = 0.1  # about a robot's radius
_MAX_BALL_VELOCITY_CHANGE_M_S = 0.5  # more than friction causes in one period


@subkernel
def claim_replanning(
    request: ConstrainedRequest, state: ControllerState, ball_velocity: complex, timestamp: float
) -> bool:
    """Return whether the plan in `state` must be selected again. If so, record the inputs of the new plan."""
    interval_index = math.floor(timestamp / _REPLANNING_PERIOD_S + request.id * _PHASE_STRIDE)
    has_ball_changed = norm(ball_velocity - state.planned_ball_velocity) > _MAX_BALL_VELOCITY_CHANGE_M_S
    is_scheduled = interval_index != state.interval_index
    state.interval_index = interval_index
    is_due = (
        not state.is_plan_safe
        or (is_scheduled and timestamp - state.planned_at > _MIN_PLAN_AGE_S)
        or norm(state.goal - state.planned_goal) > _MAX_GOAL_SHIFT_M
        or (has_ball_changed and request.min_ball_distance > 0)
    )
    if is_due:
        state.planned_at = timestamp
        state.planned_goal, state.planned_ball_velocity = state.goal, ball_velocity
    return is_due
