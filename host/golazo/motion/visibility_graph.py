"""Shortest paths around keep-out zones: A* on the visibility graph of the zones' corners."""

import math

import numpy as np

from golazo.model.jit import subkernel
from golazo.model.vector_math import norm
from golazo.motion.records import KeepOutZone, PointArray, ZoneSet
from golazo.motion.zones import find_deepest_zone, is_segment_clear

MAX_WAYPOINTS = 12
_CORNER_COUNT = 8  # of the octagon around a zone
_CORNER_MARGIN_M = 0.03  # between a zone and its octagon
_BEVEL_RATIO = math.tan(math.pi / _CORNER_COUNT)  # half an octagon's side over its inradius
_START_LOOKAHEAD_S = 0.3  # costs start at the extrapolated position, so the robot keeps its side


@subkernel
def _get_octagon_corner(zone: KeepOutZone, index: int) -> complex:
    radius = zone.radius + _CORNER_MARGIN_M
    x = zone.half_length + radius * (_BEVEL_RATIO if index & 1 else 1.0)
    y = zone.half_width + radius * (1.0 if index & 1 else _BEVEL_RATIO)
    return zone.center + zone.axis * complex(-x if index & 2 else x, -y if index & 4 else y)


@subkernel
def _build_graph_nodes(zones: ZoneSet, start: complex, goal: complex) -> PointArray:
    """Return `start`, `goal`, and every octagon corner that is outside all `zones`."""
    nodes = np.empty(2 + _CORNER_COUNT * zones.count, np.complex128)
    nodes[0], nodes[1], count = start, goal, 2
    for zone_index in range(zones.count):
        for index in range(_CORNER_COUNT):
            nodes[count] = _get_octagon_corner(zones.items[zone_index], index)
            count += find_deepest_zone(zones, nodes[count])[0] < 0
    return nodes[:count]


@subkernel
def find_waypoints(
    zones: ZoneSet, start: complex, velocity: complex, goal: complex, waypoints: PointArray
) -> int:
    """Write the path into `waypoints`, from `goal` backward, and return the waypoint count.

    If no path exists, `goal` is the only waypoint.
    """
    waypoints[0] = goal
    if is_segment_clear(zones, start, goal):
        return 1
    nodes = _build_graph_nodes(zones, start, goal)
    costs = np.empty(len(nodes))
    parents = np.empty(len(nodes), np.int64)
    for node in range(len(nodes)):
        costs[node] = math.inf
    current, current_cost = 0, 0.0
    while current != 1:
        costs[current] = -1.0  # marks the node as closed
        origin = nodes[current] if current else start + velocity * _START_LOOKAHEAD_S
        best_node, min_estimate = -1, math.inf
        for node in range(len(nodes)):
            cost_via_current = current_cost + norm(nodes[node] - origin)
            if cost_via_current < costs[node] and is_segment_clear(zones, nodes[current], nodes[node]):
                costs[node], parents[node] = cost_via_current, current
            estimate = costs[node] + norm(goal - nodes[node])
            if costs[node] >= 0 and estimate < min_estimate:
                best_node, min_estimate = node, estimate
        if best_node < 0:
            return 1
        current, current_cost = best_node, costs[best_node]
    count = 0
    while current != 0 and count < MAX_WAYPOINTS:
        waypoints[count], current, count = nodes[current], parents[current], count + 1
    return count if current == 0 else 1
