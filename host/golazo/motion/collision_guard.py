"""Limits the closing speed toward other robots, in case a prediction was wrong or no plan was free."""

from golazo.model.jit import subkernel
from golazo.model.vector_math import compute_segment_distance, dot, limit_norm, norm, normalize
from golazo.motion.local_planner import CONTACT_DISTANCE_M
from golazo.motion.path_following import (
    APPROACH_TIME_CONSTANT_S,
    PLANNED_BRAKING_FRACTION,
    limit_velocity_component,
)
from golazo.motion.records import ConstrainedRequest, ControllerState, DynamicObstacles, Obstacle
from golazo.motion.trajectory import compute_approach_speed

_MIN_GAP_M = 0.003  # between hulls
_CONTEST_OVERLAP_M = 0.01  # a contesting robot aims this far into an opponent's hull
_MIN_FOLLOWING_GAP_M = 0.03  # following an opponent more closely could count as pushing
_OPPONENT_BRAKING_M_S2 = 6.0  # the highest in the league
_PASS_COUNT = 2  # of the velocity projection over all robots
_LOOKAHEAD_S = 1.0  # the horizon of the collision test


@subkernel
def _compute_max_closing_speed(
    obstacle: Obstacle, gap: float, own_speed: float, obstacle_speed: float, braking: float, dt: float
) -> float:
    """Return the highest speed toward `obstacle` from which the robot can stop within `gap` metres.

    `own_speed` and `obstacle_speed` are in m/s along the direction from the robot to `obstacle`.
    """
    if obstacle_speed < 0:
        gap += obstacle_speed * own_speed / braking  # the obstacle keeps approaching while the robot brakes
    elif not obstacle.is_opponent:  # a teammate's braking is already in its plan
        return obstacle_speed + compute_approach_speed(max(gap, 0.0), braking, APPROACH_TIME_CONSTANT_S, dt)
    elif gap > _MIN_FOLLOWING_GAP_M:
        gap += obstacle_speed**2 / (2 * _OPPONENT_BRAKING_M_S2)
    return compute_approach_speed(max(gap, 0.0), braking, APPROACH_TIME_CONSTANT_S, dt)


@subkernel
def limit_closing_speed(
    request: ConstrainedRequest,
    state: ControllerState,
    obstacles: DynamicObstacles,
    velocity: complex,
    braking: float,
    dt: float,
) -> complex:
    """Return the velocity nearest to `velocity` from which the robot can stop short of all `obstacles`."""
    safe_velocity = velocity
    for _ in range(_PASS_COUNT):  # between two robots, sliding along one leads into the other
        for row in range(obstacles.count):
            obstacle = obstacles.robots[row]
            offset = obstacle.positions[0] - state.position
            if row == obstacles.own_row or dot(safe_velocity, offset) <= 0:
                continue
            min_distance = CONTACT_DISTANCE_M + (
                -_CONTEST_OVERLAP_M if request.is_contesting and obstacle.is_opponent else _MIN_GAP_M
            )
            travel = (safe_velocity - obstacle.velocity) * _LOOKAHEAD_S
            if compute_segment_distance(offset, 0j, travel) < min_distance + _MIN_GAP_M:
                direction = normalize(offset)
                own_speed, obstacle_speed = dot(safe_velocity, direction), dot(obstacle.velocity, direction)
                gap = norm(offset) - min_distance
                max_speed = _compute_max_closing_speed(
                    obstacle, gap, own_speed, obstacle_speed, braking * PLANNED_BRAKING_FRACTION, dt
                )
                safe_velocity = limit_velocity_component(safe_velocity, direction, max_speed)
        if safe_velocity == velocity:
            return velocity
    return state.velocity + limit_norm(safe_velocity - state.velocity, braking * dt)
