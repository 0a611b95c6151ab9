"""The velocity law that follows a path. The local planner simulates the same law that drives the robot."""

import math
from typing import Annotated

from golazo.model.jit import subkernel
from golazo.model.vector_math import dot, limit_norm, norm, normalize
from golazo.motion.records import PointArray, ZoneSet
from golazo.motion.trajectory import Limits, compute_approach_speed, limit_acceleration
from golazo.motion.visibility_graph import MAX_WAYPOINTS
from golazo.motion.zones import (
    EDGE_TOLERANCE_M,
    compute_outward_normal,
    compute_signed_distance,
    is_segment_clear,
)

PLANNED_BRAKING_FRACTION = 0.92  # the remainder is reserved for steering while braking
APPROACH_TIME_CONSTANT_S = 0.05  # see `compute_approach_speed`
_DETOUR_TIME_CONSTANT_S = 0.1  # a small change of detour must not draw full current
_GOAL_PREDICTION_HORIZON_S = 1.5  # a moving goal is extrapolated for this long
_WAYPOINT_TOLERANCE_M = 0.02  # a nearer waypoint counts as reached
_MIN_OVERRUN_M = 0.1  # gives about 1 m/s in the sharpest turn
_TURN_BASELINE_M = 0.5  # the distance after a waypoint over which its turn angle is measured
# Lateral velocity is cancelled before accelerating, or the robot would spiral around its goal. These two
# gains minimize the mean travel time over random initial states.
_LATERAL_SLOWDOWN_GAIN = 0.8
_LATERAL_CORRECTION_GAIN = 0.4
_STRAIGHTNESS_EXPONENT = 4  # makes the cornering speed fall steeply with the turn angle
_ZONE_PENETRATION_M = EDGE_TOLERANCE_M / 4  # allowed when braking for a zone; well within its edge tolerance
_ZONE_PASS_COUNT = 3  # of the velocity projection over all zones


class PlannedPath:
    """One robot's waypoints, keep-out zones and limits for the current frame."""

    zones: ZoneSet
    waypoints: Annotated[PointArray, complex, (MAX_WAYPOINTS + 1,)]  # from the goal backward
    first_waypoint_index: int
    goal_velocity: complex
    max_speed: float
    acceleration: float
    braking: float
    emergency_braking: float  # m/s², independent of the order's limits


@subkernel
def get_limits(path: PlannedPath) -> Limits:
    return Limits(path.max_speed, path.acceleration, path.braking)


@subkernel
def predict_waypoint(path: PlannedPath, waypoint_index: int, time: float) -> tuple[complex, complex]:
    """Return the position and velocity of waypoint `waypoint_index`, `time` seconds from now."""
    if waypoint_index > 0:
        return path.waypoints[waypoint_index], 0j
    return path.waypoints[0] + path.goal_velocity * min(time, _GOAL_PREDICTION_HORIZON_S), path.goal_velocity


@subkernel
def advance_waypoint(path: PlannedPath, waypoint_index: int, position: complex) -> int:
    """Return `waypoint_index` after skipping the waypoints that are reached or bypassable from `position`."""
    while waypoint_index > 0 and (
        norm(path.waypoints[waypoint_index] - position) < _WAYPOINT_TOLERANCE_M
        or is_segment_clear(path.zones, position, path.waypoints[waypoint_index - 1])
    ):
        waypoint_index -= 1
    return waypoint_index


@subkernel
def compute_remaining_length(path: PlannedPath, waypoint_index: int) -> float:
    """Return the path length in metres from waypoint `waypoint_index` to the goal."""
    length = 0.0
    for later_index in range(waypoint_index):
        length += norm(path.waypoints[later_index + 1] - path.waypoints[later_index])
    return length


@subkernel
def compute_path_velocity(
    path: PlannedPath, waypoint_index: int, position: complex, velocity: complex, time: float, dt: float
) -> complex:
    """Return the highest velocity toward waypoint `waypoint_index` that allows stopping at the goal."""
    point, goal_velocity = predict_waypoint(path, waypoint_index, time)
    max_speed, acceleration, braking = get_limits(path)
    direction, distance = normalize(point - position), norm(point - position)
    if dot(goal_velocity, direction) < 0:  # matching an approaching goal ends with acceleration
        braking += (min(acceleration, braking) - braking) * min(1.0, -dot(goal_velocity, direction))
    braking *= PLANNED_BRAKING_FRACTION
    if waypoint_index > 0:
        distance += _compute_overrun_distance(path, waypoint_index, direction, braking)
    lateral_speed = dot(velocity - goal_velocity, 1j * direction)
    # Only the lateral speed that remains after one step needs a correction.
    lateral_speed = math.copysign(max(0.0, abs(lateral_speed) - acceleration * dt), lateral_speed)
    speed = min(
        compute_approach_speed(distance, braking, APPROACH_TIME_CONSTANT_S, dt),
        max_speed + norm(goal_velocity),
    )
    desired_velocity = limit_norm(
        goal_velocity + direction * max(0.0, speed - _LATERAL_SLOWDOWN_GAIN * abs(lateral_speed)), max_speed
    )
    return desired_velocity - 1j * direction * (lateral_speed * _LATERAL_CORRECTION_GAIN)


@subkernel
def _compute_overrun_distance(
    path: PlannedPath, waypoint_index: int, direction: complex, braking: float
) -> float:
    """Return the braking distance in metres available past a waypoint; a sharper turn allows less."""
    later_index = waypoint_index - 1
    while (
        later_index > 0
        and norm(path.waypoints[later_index] - path.waypoints[waypoint_index]) < _TURN_BASELINE_M
    ):
        later_index -= 1
    straightness = max(
        0.0, dot(direction, normalize(path.waypoints[later_index] - path.waypoints[waypoint_index]))
    )
    return min(
        compute_remaining_length(path, waypoint_index),
        _MIN_OVERRUN_M + straightness**_STRAIGHTNESS_EXPONENT * path.max_speed**2 / (2 * braking),
    )


@subkernel
def compute_detour_velocity(
    path: PlannedPath, detour_velocity: complex, velocity: complex, dt: float
) -> complex:
    """Return `velocity` after `dt` seconds of first-order approach to `detour_velocity`."""
    filter_gain = min(1, dt / _DETOUR_TIME_CONSTANT_S)
    return velocity + (limit_norm(detour_velocity, path.max_speed) - velocity) * filter_gain


@subkernel
def limit_velocity_component(velocity: complex, direction: complex, max_component: float) -> complex:
    """Return `velocity` with its component along the unit vector `direction` limited to `max_component`."""
    return velocity - direction * max(0.0, dot(velocity, direction) - max_component)


@subkernel
def _limit_zone_approach(path: PlannedPath, position: complex, velocity: complex, dt: float) -> complex:
    """Return the velocity nearest to `velocity` that allows stopping outside every zone of `path`."""
    braking = path.emergency_braking * PLANNED_BRAKING_FRACTION
    speed = norm(velocity)
    stopping_distance = speed * (speed / (2 * braking) + APPROACH_TIME_CONSTANT_S + dt)
    for _ in range(_ZONE_PASS_COUNT):  # in a corner, sliding along one zone leads into another
        previous_velocity = velocity
        for index in range(path.zones.count):
            gap = compute_signed_distance(path.zones.items[index], position)
            if gap < stopping_distance:
                max_approach_speed = compute_approach_speed(
                    max(gap + _ZONE_PENETRATION_M, 0.0), braking, APPROACH_TIME_CONSTANT_S, dt
                )
                velocity = limit_velocity_component(
                    velocity, -compute_outward_normal(path.zones.items[index], position), max_approach_speed
                )
        if velocity == previous_velocity:
            break
    return velocity


@subkernel
def step_velocity(
    path: PlannedPath, position: complex, velocity: complex, desired_velocity: complex, dt: float
) -> complex:
    """Return the velocity for the next `dt` s: toward `desired_velocity`, within limits, outside zones."""
    unconstrained_velocity = limit_acceleration(velocity, desired_velocity, get_limits(path), dt)
    safe_velocity = _limit_zone_approach(path, position, unconstrained_velocity, dt)
    return velocity + limit_norm(
        safe_velocity - velocity, max(path.emergency_braking, path.acceleration) * dt
    )
