"""Keep-out zone geometry: signed distance, segment intersection and projection to a legal point."""

import cmath
import math

from golazo.model.jit import subkernel
from golazo.model.vector_math import compute_segment_distance, dot, limit_norm, polar
from golazo.motion.records import KeepOutZone, ZoneSet

EDGE_TOLERANCE_M = 0.01  # penetration that counts as on the edge; every zone has a larger margin
_EDGE_OFFSET_M = 0.001  # beyond the edge, so that rounding cannot make a projected point illegal
_SIDE_HYSTERESIS_M = 0.04  # bias toward the robot's side of a zone, so that noise cannot swap sides
_MAX_EXIT_DISTANCE_M = 100.0  # longer than any field; means that no exit was found
_BIAS_DEPTH_DIVISOR = 10  # the bias is at most the depth over this, so it vanishes at the edge
_MAX_MARCH_STEPS = 60  # bounds the work for a ray that runs along an edge
_RAY_COUNT = 24
_REFINEMENT_COUNT = 6


@subkernel
def append_zone(
    zones: ZoneSet,
    center: complex,
    axis: complex,
    half_length: float,
    half_width: float,
    radius: float,
    zone_type: int,
) -> None:
    """Append a zone to `zones`. The other parameters are the fields of `KeepOutZone`."""
    zone = zones.items[zones.count]
    zone.center, zone.axis, zone.half_length, zone.half_width = center, axis, half_length, half_width
    zone.radius, zone.zone_type = radius, zone_type
    zones.count += 1


@subkernel
def _transform_to_zone_frame(zone: KeepOutZone, point: complex) -> complex:
    return (point - zone.center) * zone.axis.conjugate()


@subkernel
def compute_signed_distance(zone: KeepOutZone, point: complex) -> float:
    """Return the distance in metres from `point` to the edge of `zone`, negative inside."""
    local = _transform_to_zone_frame(zone, point)
    x, y = abs(local.real) - zone.half_length, abs(local.imag) - zone.half_width
    return (math.sqrt(x * x + y * y) if x > 0 and y > 0 else max(x, y)) - zone.radius


@subkernel
def compute_outward_normal(zone: KeepOutZone, point: complex) -> complex:
    """Return the unit gradient of the signed distance to `zone` at `point`."""
    local = _transform_to_zone_frame(zone, point)
    x, y = abs(local.real) - zone.half_length, abs(local.imag) - zone.half_width
    if x > 0 and y > 0:
        length = math.sqrt(x * x + y * y)
        x, y = x / length, y / length
    else:
        x, y = (1.0, 0.0) if x > y else (0.0, 1.0)
    return complex(math.copysign(x, local.real), math.copysign(y, local.imag)) * zone.axis


@subkernel
def find_deepest_zone(zones: ZoneSet, point: complex) -> tuple[float, int]:
    """Return the greatest depth of `point` in `zones` (negative if outside all), and that zone's index."""
    max_depth, zone_index = -math.inf, 0
    for index in range(zones.count):
        depth = -compute_signed_distance(zones.items[index], point)
        if depth > max_depth:
            max_depth, zone_index = depth, index
    return max_depth, zone_index


@subkernel
def _is_segment_blocked(zone: KeepOutZone, start: complex, end: complex) -> bool:
    """Return True if the segment from `start` to `end`, both outside `zone`, passes through it."""
    a, b = _transform_to_zone_frame(zone, start), _transform_to_zone_frame(zone, end)
    radius = zone.radius - EDGE_TOLERANCE_M
    x, y = zone.half_length, zone.half_width
    if min(a.real, b.real) >= x + radius or max(a.real, b.real) <= -x - radius:
        return False
    if min(a.imag, b.imag) >= y + radius or max(a.imag, b.imag) <= -y - radius:
        return False
    span = b - a
    left_corner_count = 0
    for corner in (complex(x, y), complex(x, -y), complex(-x, y), complex(-x, -y)):
        if compute_segment_distance(corner, a, b) < radius:
            return True
        left_corner_count += dot(corner - a, 1j * span) > 0
    is_separated_in_x = min(a.real, b.real) > x or max(a.real, b.real) < -x
    is_separated_in_y = min(a.imag, b.imag) > y or max(a.imag, b.imag) < -y
    return 0 < left_corner_count < 4 and not is_separated_in_x and not is_separated_in_y


@subkernel
def is_segment_clear(zones: ZoneSet, start: complex, end: complex) -> bool:
    """Return True if the segment from `start` to `end` passes through none of `zones`."""
    index = 0
    while index < zones.count and not _is_segment_blocked(zones.items[index], start, end):
        index += 1
    return index == zones.count


@subkernel
def _compute_exit_distance(zones: ZoneSet, point: complex, angle: float, max_distance: float) -> float:
    """Return the distance from `point` along `angle` to a legal point; at least `max_distance` if farther."""
    direction, distance = polar(angle), 0.0
    for _ in range(_MAX_MARCH_STEPS):
        depth = find_deepest_zone(zones, point + direction * distance)[0]
        if depth <= 0 or distance >= max_distance:
            return distance
        distance += depth + _EDGE_OFFSET_M
    return max_distance


@subkernel
def project_to_legal_point(
    zones: ZoneSet, point: complex, robot_position: complex, previous_result: complex
) -> complex:
    """Return the point outside all `zones` that is nearest to `point`, or `robot_position` if there is none.

    Near-ties are resolved toward `robot_position` and `previous_result`.
    """
    depth = find_deepest_zone(zones, point)[0]
    if depth <= 0:
        return point
    point += limit_norm(robot_position - point, min(_SIDE_HYSTERESIS_M, depth / _BIAS_DEPTH_DIVISOR))
    depth, zone_index = find_deepest_zone(zones, point)
    projection = point + compute_outward_normal(zones.items[zone_index], point) * (depth + _EDGE_OFFSET_M)
    if find_deepest_zone(zones, projection)[0] <= 0:
        return projection
    # Zones overlap here: cast rays in all directions, then refine the best angle by bisection.
    min_distance, best_angle, spacing = _MAX_EXIT_DISTANCE_M, 0.0, math.tau / _RAY_COUNT
    first_angle = cmath.phase(previous_result - point)
    for ray_index in range(_RAY_COUNT + 2 * _REFINEMENT_COUNT):
        angle = first_angle + ray_index * spacing
        hysteresis = _SIDE_HYSTERESIS_M if best_angle == first_angle and ray_index else 0.0
        distance_bound = min_distance - hysteresis
        if ray_index >= _RAY_COUNT:
            spacing *= -1.0 if ray_index % 2 else 0.5
            angle, distance_bound = best_angle + spacing, min_distance - _EDGE_OFFSET_M
        distance = _compute_exit_distance(zones, point, angle, distance_bound)
        if distance < distance_bound:
            min_distance, best_angle = distance, angle
    return point + polar(best_angle) * min_distance if min_distance < _MAX_EXIT_DISTANCE_M else robot_position
