"""Builds a robot's path from its request: a legal and unoccupied goal, waypoints, and limits."""

import math

from golazo.model.jit import subkernel
from golazo.model.vector_math import dot, limit_norm, norm, normalize
from golazo.motion.local_planner import CONTACT_DISTANCE_M
from golazo.motion.path_following import PlannedPath
from golazo.motion.records import ConstrainedRequest, ControllerState, DynamicObstacles, ZoneSet
from golazo.motion.thermal_limit import compute_acceleration_scale
from golazo.motion.trajectory import Limits
from golazo.motion.visibility_graph import find_waypoints
from golazo.motion.zones import (
    EDGE_TOLERANCE_M,
    append_zone,
    compute_signed_distance,
    find_deepest_zone,
    project_to_legal_point,
)

_PARKING_DISTANCE_M = CONTACT_DISTANCE_M + 0.006  # between the centers of adjacent parked robots
_PARKED_SEARCH_RADIUS_M = 1.0  # parked robots within this distance can displace a target
_EXIT_OVERRUN_M = 0.05  # a robot that leaves a zone aims this far beyond its edge
_MIN_EXIT_COSINE = 0.85  # a path this well aligned with the shortest exit is kept
_TARGET_LOOKAHEAD_S = 0.2  # the finite-difference step for the goal's velocity
_OVERSPEED_TOLERANCE_M_S = 0.2  # a larger excess over the speed limit is an emergency
_MIN_LIMIT = 0.01  # m/s and m/s²; a limit of zero would make every travel time infinite


@subkernel
def _append_disc(zones: ZoneSet, center: complex, radius: float) -> None:
    append_zone(zones, center, 1 + 0j, 0.0, 0.0, radius, 0)


@subkernel
def _append_zones(zones: ZoneSet, source: ZoneSet, type_mask: int) -> None:
    """Append the zones of `source` that match `type_mask` to `zones`."""
    for index in range(source.count):
        if source.items[index].zone_type & type_mask:
            zones.items[zones.count] = source.items[index]
            zones.count += 1


@subkernel
def _append_parked_robots(
    zones: ZoneSet, request: ConstrainedRequest, target: complex, obstacles: DynamicObstacles
) -> None:
    """Append a disc to `zones` for each parked robot near `target`."""
    for row in range(obstacles.count):
        obstacle = obstacles.robots[row]
        is_blocking = (
            obstacle.is_parked
            and row != obstacles.own_row
            and not (request.is_contesting and obstacle.is_opponent)
        )
        if is_blocking and norm(obstacle.positions[0] - target) < _PARKED_SEARCH_RADIUS_M:
            _append_disc(zones, obstacle.positions[0], _PARKING_DISTANCE_M)


@subkernel
def _remove_zones_containing(zones: ZoneSet, point: complex) -> None:
    count = 0
    for index in range(zones.count):
        if compute_signed_distance(zones.items[index], point) > -EDGE_TOLERANCE_M:
            zones.items[count] = zones.items[index]
            count += 1
    zones.count = count


@subkernel
def build_path(
    path: PlannedPath,
    request: ConstrainedRequest,
    state: ControllerState,
    rule_zones: ZoneSet,
    obstacles: DynamicObstacles,
    limits: Limits,
) -> None:
    """Set `state.goal`, and overwrite `path` with the path to it."""
    zones = path.zones
    zones.count = 0
    _append_zones(zones, rule_zones, request.closed_zone_mask)
    if obstacles.is_ball_at_rest and request.min_ball_distance > 0:
        _append_disc(zones, obstacles.ball_positions[0], request.min_ball_distance)
    closed_count = zones.count
    _append_zones(zones, rule_zones, request.transit_zone_mask)
    rule_count = zones.count
    target = project_to_legal_point(zones, request.target, state.position, state.goal)
    _append_parked_robots(zones, request, target, obstacles)
    state.goal = project_to_legal_point(zones, target, state.position, state.goal)
    zones.count = rule_count
    path.goal_velocity = _compute_goal_velocity(request, state, zones)
    zones.count = closed_count

    start, waypoints = state.position, path.waypoints
    is_inside_zone = find_deepest_zone(zones, start)[0] > EDGE_TOLERANCE_M
    if is_inside_zone:
        start = project_to_legal_point(zones, start, start + state.velocity, start + state.velocity)
    path.first_waypoint_index = find_waypoints(zones, start, state.velocity, state.goal, waypoints) - 1
    if is_inside_zone:
        exit_direction = normalize(start - state.position)
        path_direction = normalize(waypoints[path.first_waypoint_index] - state.position)
        if dot(exit_direction, path_direction) < _MIN_EXIT_COSINE:
            waypoints[0] = start + exit_direction * _EXIT_OVERRUN_M
            path.first_waypoint_index, path.goal_velocity = 0, 0j
        _remove_zones_containing(zones, state.position)

    is_emergency = (
        is_inside_zone
        or state.emergency_remaining > 0
        or norm(state.velocity) > request.max_speed + _OVERSPEED_TOLERANCE_M_S
    )
    path.max_speed, path.acceleration, path.braking = _derate_limits(request, state, limits, is_emergency)
    path.emergency_braking = limits.braking


@subkernel
def _derate_limits(
    request: ConstrainedRequest, state: ControllerState, limits: Limits, is_emergency: bool
) -> Limits:
    """Return `limits` reduced by `request` and the thermal load. An emergency overrides both reductions.

    The order's speed limit always applies, and so does its acceleration limit while the robot dribbles.
    """
    scale = 1.0 if is_emergency else compute_acceleration_scale(request, state)
    max_acceleration = (
        math.inf if is_emergency and not request.is_dribbling else max(_MIN_LIMIT, request.max_acceleration)
    )
    acceleration = min(limits.acceleration * scale, max_acceleration)
    braking = min(limits.braking * scale, max_acceleration)
    return Limits(max(_MIN_LIMIT, request.max_speed), acceleration, braking)


@subkernel
def _compute_goal_velocity(request: ConstrainedRequest, state: ControllerState, zones: ZoneSet) -> complex:
    """Return the velocity of the target's legal projection, which slides along the edges of `zones`."""
    if request.target_velocity == 0:
        return 0j
    velocity = limit_norm(request.target_velocity, request.max_speed)
    current_goal = project_to_legal_point(zones, request.target, state.position, state.goal)
    future_goal = project_to_legal_point(
        zones, request.target + velocity * _TARGET_LOOKAHEAD_S, state.position, current_goal
    )
    return limit_norm((future_goal - current_goal) * (1 / _TARGET_LOOKAHEAD_S), norm(velocity))
