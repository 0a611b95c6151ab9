"""Builds the field markings of both leagues as polylines. Lengths are in metres, and angles in radians."""

import math

from golazo_tools.viewer.view_model import Point

_ARC_SEGMENT_COUNT = 64


def build_boundary_lines(length: float, width: float, center_radius: float) -> list[list[Point]]:
    """Return the boundary, halfway line and centre circle of a field of `length` by `width`."""
    x, y = length / 2, width / 2
    border = [(-x, -y), (x, -y), (x, y), (-x, y), (-x, -y)]
    return [border, [(0.0, -y), (0.0, y)], build_arc((0.0, 0.0), center_radius)]


def build_goal_areas(length: float, depth: float, width: float) -> list[list[Point]]:
    """Return the outline of an area of `depth` by `width` at each goal of a field of `length`."""
    goal_line_x, front_x, y = length / 2, length / 2 - depth, width / 2
    return [
        [(side * goal_line_x, -y), (side * front_x, -y), (side * front_x, y), (side * goal_line_x, y)]
        for side in (-1, 1)
    ]


def build_penalty_marks(x: float, line_width: float) -> list[list[Point]]:
    """Return two small circles at ±`x`, which appear filled when stroked with `line_width`."""
    return [build_arc((side * x, 0.0), line_width / 2, segment_count=8) for side in (-1, 1)]


def build_arc(
    center: Point,
    radius: float,
    start_angle: float = 0.0,
    sweep_angle: float = math.tau,
    segment_count: int = _ARC_SEGMENT_COUNT,
) -> list[Point]:
    angles = (start_angle + sweep_angle * index / segment_count for index in range(segment_count + 1))
    return [(center[0] + radius * math.cos(angle), center[1] + radius * math.sin(angle)) for angle in angles]
