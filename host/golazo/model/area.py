"""Rectangular areas, and the reduced field that is played inside one."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from golazo.model.field import Field
from golazo.model.geometry import Vec, clamp

_MARGIN_M = 0.3  # between a reduced field's lines and the area's boundary, as in Division B
_MAX_MARGIN_FRACTION = 1 / 8  # of the area's length or width
_MIN_SIZE_M = 0.9  # of the part of an area that is inside the walls
_GOAL_ALIGNMENT_TOLERANCE_M = 0.01


class Area(NamedTuple):
    """An axis-aligned rectangle in metres. A side may be infinite."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @property
    def center(self) -> Vec:
        return Vec((self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2)

    @property
    def size(self) -> Vec:
        return Vec(self.x_max - self.x_min, self.y_max - self.y_min)

    def contains(self, point: Vec) -> bool:
        return self.x_min <= point.x <= self.x_max and self.y_min <= point.y <= self.y_max

    def clamp(self, point: Vec) -> Vec:
        return Vec(clamp(point.x, self.x_min, self.x_max), clamp(point.y, self.y_min, self.y_max))

    def shrink(self, margin: float) -> Area:
        return Area(self.x_min + margin, self.y_min + margin, self.x_max - margin, self.y_max - margin)

    def translate(self, offset: Vec) -> Area:
        return Area(
            self.x_min + offset.x, self.y_min + offset.y, self.x_max + offset.x, self.y_max + offset.y
        )

    def intersect(self, other: Area) -> Area:
        return Area(*map(max, self[:2], other[:2], strict=True), *map(min, self[2:], other[2:], strict=True))

    def include(self, point: Vec) -> Area:
        """Return the smallest area that contains this one and `point`."""
        return Area(*map(min, self[:2], point, strict=True), *map(max, self[2:], point, strict=True))

    def flip(self, is_flipped: bool) -> Area:
        """Convert between the cameras' frame and a team's frame, which is rotated by 180° if `is_flipped`."""
        return Area(-self.x_max, -self.y_max, -self.x_min, -self.y_min) if is_flipped else self

    def list_corners(self) -> list[Vec]:
        x_min, y_min, x_max, y_max = self
        return [Vec(x_min, y_min), Vec(x_max, y_min), Vec(x_max, y_max), Vec(x_min, y_max)]


UNBOUNDED_AREA = Area(-math.inf, -math.inf, math.inf, math.inf)


class ReducedField(NamedTuple):
    """A `field` whose centre is at `origin`, in metres in the frame of the area that it was fitted to."""

    field: Field
    origin: Vec


def get_wall_area(field: Field) -> Area:
    x, y = field.half_length + field.goal_line_margin, field.half_width + field.touch_line_margin
    return Area(-x, -y, x, y)


def resize_field(field: Field, length: float, width: float) -> Field:
    """Return `field` with another size. Its markings and goals shrink only if they would not fit."""
    defense_width = min(field.defense_width, 0.4 * width)
    return replace(
        field,
        length=length,
        width=width,
        defense_depth=min(field.defense_depth, length / 6),
        defense_width=defense_width,
        goal_width=min(field.goal_width, 0.6 * defense_width),
        penalty_distance=min(field.penalty_distance, length * 2 / 3),
    )


@lru_cache(maxsize=8)
def fit_field(field: Field, area: Area) -> ReducedField | None:
    """Return the largest field whose walls are inside `area` and the walls of `field`, or None if none fits.

    If `area` reaches the wall behind a real goal and is centred on it, the reduced field's goal is that goal.
    """
    walls = get_wall_area(field)
    usable = area.intersect(walls)
    if min(usable.size) < _MIN_SIZE_M:
        return None
    y_margin = min(field.touch_line_margin, _MAX_MARGIN_FRACTION * usable.size.y)
    width = usable.size.y - 2 * y_margin
    if (
        abs(usable.center.y) > _GOAL_ALIGNMENT_TOLERANCE_M
        or resize_field(field, field.length, width).goal_width != field.goal_width
    ):  # the real goals would be obstacles that the reduced field does not have
        usable = usable.intersect(Area(-field.half_length, -math.inf, field.half_length, math.inf))
    reaches_end_wall = usable.x_min == walls.x_min or usable.x_max == walls.x_max
    x_margin = min(
        field.goal_line_margin if reaches_end_wall else _MARGIN_M, _MAX_MARGIN_FRACTION * usable.size.x
    )
    reduced = resize_field(field, round(usable.size.x - 2 * x_margin, 6), round(width, 6))
    return ReducedField(
        replace(reduced, goal_line_margin=x_margin, touch_line_margin=y_margin), usable.center
    )
