"""RobôCIn's shadow heuristic: a light source at the ball, and opponents that shadow a target segment.

Each caster costs two rays. Angles are measured counter-clockwise from the ray to the segment's right end.
"""

import math
from typing import NamedTuple

import numpy as np

from golazo.analysis.kernel_math import compute_angle_difference, compute_length
from golazo.model.arrays import Table
from golazo.model.geometry import Vec
from golazo.model.jit import kernel, subkernel

# A caster is a disc, swept along the vector (SWEEP_X, SWEEP_Y).
CASTER_X, CASTER_Y, CASTER_RADIUS, SWEEP_X, SWEEP_Y = range(5)
CASTER_COLUMNS = 5
HALF_SCORE_TURN_RAD = 0.6  # a turn of this angle halves the score of a gap
_EPSILON_M = 1e-9  # prevents division by zero


class Cone(NamedTuple):
    """A light source, and the right and left endpoints of the target as seen from it, in metres."""

    x: float
    y: float
    right_x: float
    right_y: float
    left_x: float
    left_y: float


@subkernel
def compute_opening_angle(cone: Cone) -> float:
    """Return the angle in radians between the rays to the target's endpoints."""
    right_x, right_y = cone.right_x - cone.x, cone.right_y - cone.y
    left_x, left_y = cone.left_x - cone.x, cone.left_y - cone.y
    return math.atan2(right_x * left_y - right_y * left_x, right_x * left_x + right_y * left_y)


@subkernel
def _is_disc_right_of_line(
    ax: float, ay: float, bx: float, by: float, x: float, y: float, radius: float
) -> bool:
    """Return whether the disc at (`x`, `y`) is entirely to the right of the line from a to b."""
    cross_product = (bx - ax) * (y - ay) - (by - ay) * (x - ax)
    return cross_product < 0 and cross_product**2 > radius**2 * ((bx - ax) ** 2 + (by - ay) ** 2)


@subkernel
def _is_outside_cone(cone: Cone, x: float, y: float, end_x: float, end_y: float, radius: float) -> bool:
    """Return whether the caster is entirely outside one edge of `cone`. This culls most casters."""
    ax, ay = cone.left_x, cone.left_y
    for bx, by in ((cone.x, cone.y), (cone.right_x, cone.right_y), (cone.left_x, cone.left_y)):
        if _is_disc_right_of_line(ax, ay, bx, by, x, y, radius) and _is_disc_right_of_line(
            ax, ay, bx, by, end_x, end_y, radius
        ):
            return True
        ax, ay = bx, by
    return False


@subkernel
def _compute_tangent_angles(
    cone: Cone, x: float, y: float, radius: float, reference_angle: float
) -> tuple[float, float]:
    """Return the angles of both tangents to a disc, unwrapped to within π of `reference_angle`."""
    right_x, right_y, dx, dy = cone.right_x - cone.x, cone.right_y - cone.y, x - cone.x, y - cone.y
    center_angle = math.atan2(right_x * dy - right_y * dx, right_x * dx + right_y * dy)
    center_angle = reference_angle + compute_angle_difference(center_angle, reference_angle)
    half_angle = math.asin(min(1.0, radius / max(compute_length(dx, dy), _EPSILON_M)))
    return center_angle - half_angle, center_angle + half_angle


@subkernel
def _find_shadows(cone: Cone, opening_angle: float, casters: Table) -> Table:
    """Return the result of `compute_shadow_intervals` for a cone of `opening_angle` radians."""
    shadows = np.empty((len(casters), 2))
    shadow_count = 0
    for row in range(len(casters)):
        x, y, radius = casters[row, CASTER_X], casters[row, CASTER_Y], casters[row, CASTER_RADIUS]
        end_x, end_y = x + casters[row, SWEEP_X], y + casters[row, SWEEP_Y]
        if radius <= 0 or _is_outside_cone(cone, x, y, end_x, end_y, radius):
            continue
        min_angle, max_angle = _compute_tangent_angles(cone, x, y, radius, opening_angle / 2)
        if end_x != x or end_y != y:
            end_min_angle, end_max_angle = _compute_tangent_angles(
                cone, end_x, end_y, radius, (min_angle + max_angle) / 2
            )
            min_angle, max_angle = min(min_angle, end_min_angle), max(max_angle, end_max_angle)
        min_angle, max_angle = max(min_angle, 0.0), min(max_angle, opening_angle)
        if max_angle - min_angle >= opening_angle > 0:  # no other caster can add to this shadow
            shadows[0, 0], shadows[0, 1] = min_angle, max_angle
            return shadows[:1]
        if min_angle < max_angle:
            index = shadow_count
            while index > 0 and shadows[index - 1, 0] > min_angle:
                shadows[index, 0], shadows[index, 1] = shadows[index - 1, 0], shadows[index - 1, 1]
                index -= 1
            shadows[index, 0], shadows[index, 1] = min_angle, max_angle
            shadow_count += 1
    merged_count = 0
    for row in range(shadow_count):
        if merged_count and shadows[row, 0] <= shadows[merged_count - 1, 1]:
            shadows[merged_count - 1, 1] = max(shadows[merged_count - 1, 1], shadows[row, 1])
        else:
            shadows[merged_count, 0], shadows[merged_count, 1] = shadows[row, 0], shadows[row, 1]
            merged_count += 1
    return shadows[:merged_count]


@kernel
def compute_shadow_intervals(cone: Cone, casters: Table) -> Table:
    """Return the shadowed intervals as sorted rows of start and end angle, with overlaps merged."""
    return _find_shadows(cone, compute_opening_angle(cone), casters)


@subkernel
def compute_visible_fraction(cone: Cone, opening_angle: float, casters: Table) -> float:
    """Return the unshadowed fraction of the target of `cone`, which subtends `opening_angle` radians."""
    shadows, covered_angle = _find_shadows(cone, opening_angle, casters), 0.0
    for row in range(len(shadows)):
        covered_angle += shadows[row, 1] - shadows[row, 0]
    return 1 - covered_angle / opening_angle


@kernel
def compute_visibility(cone: Cone, casters: Table, heading: float) -> tuple[float, float, float]:
    """Return the unshadowed fraction of the target, and its best gap's width and field direction.

    Angles are in radians. The best gap is the widest, weighted toward `heading` so that the aim does not
    oscillate between similar gaps.
    """
    opening_angle = compute_opening_angle(cone)
    right_direction = math.atan2(cone.right_y - cone.y, cone.right_x - cone.x)
    shadows = _find_shadows(cone, opening_angle, casters)
    visible_angle, best_score, width, direction, start = (
        0.0,
        0.0,
        0.0,
        right_direction + opening_angle / 2,
        0.0,
    )
    for row in range(len(shadows) + 1):
        end = shadows[row, 0] if row < len(shadows) else opening_angle
        visible_angle += end - start
        center_angle = right_direction + (start + end) / 2
        score = (end - start) / (HALF_SCORE_TURN_RAD + abs(compute_angle_difference(center_angle, heading)))
        if score > best_score:
            best_score, width, direction = score, end - start, center_angle
        if row < len(shadows):
            start = shadows[row, 1]
    return (visible_angle / opening_angle if opening_angle > 0 else 0.0), width, direction


def compute_shadow_segments(source: Vec, start: Vec, end: Vec, casters: Table) -> list[tuple[Vec, Vec]]:
    """Return the endpoints of the shadows that `casters` cast from `source` on the segment `start`-`end`."""
    right, left = (start, end) if (start - source).cross(end - source) > 0 else (end, start)

    def intersect_ray(angle: float) -> Vec:
        ray = (right - source).rotated(angle)
        return source + ray * ((right - source).cross(left - right) / ray.cross(left - right))

    cone = Cone(*map(float, (*source, *right, *left)))
    return [
        (intersect_ray(min_angle), intersect_ray(max_angle))
        for min_angle, max_angle in compute_shadow_intervals(cone, casters).tolist()
    ]
