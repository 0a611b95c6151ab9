"""The field's dimensions and reference points. "Our" and "their" are in the team's frame: we attack +x."""

import math
from dataclasses import dataclass
from functools import cached_property

from golazo.model.geometry import Vec, clamp
from golazo.model.rules import DIVISION_A, DIVISION_B, Division

_MIN_DIVISION_A_LENGTH_M = 10.5  # venues may differ from 12 m and 9 m by a tenth


@dataclass(frozen=True)
class Field:
    """Field dimensions in metres. The origin is the centre, and x runs along the length."""

    length: float
    width: float
    goal_width: float
    defense_depth: float
    defense_width: float
    penalty_distance: float  # from the mark to the goal under attack
    touch_line_margin: float = 0.3  # from the line to the wall
    goal_line_margin: float = 0.3
    goal_depth: float = 0.18
    goal_height: float = 0.16
    center_radius: float = 0.5

    @cached_property
    def division(self) -> Division:
        """The division, inferred from `length` because no packet states it."""
        return DIVISION_A if self.length >= _MIN_DIVISION_A_LENGTH_M else DIVISION_B

    @cached_property
    def half_length(self) -> float:
        return self.length / 2

    @cached_property
    def half_width(self) -> float:
        return self.width / 2

    @cached_property
    def our_goal(self) -> Vec:
        return Vec(-self.half_length, 0.0)

    @cached_property
    def their_goal(self) -> Vec:
        return Vec(self.half_length, 0.0)

    @cached_property
    def area_corner(self) -> complex:
        """The front left corner of the defense area at +x, for the kernels."""
        return complex(self.half_length - self.defense_depth, self.defense_width / 2)

    @cached_property
    def walls(self) -> tuple[tuple[Vec, Vec], ...]:
        """Segments of the boundary walls and the goals. A goal's sides extend to the boundary wall."""
        end, side = self.half_length + self.goal_line_margin, self.half_width + self.touch_line_margin
        back, post = self.half_length + self.goal_depth, self.goal_width / 2
        half = (
            (Vec(-end, side), Vec(end, side)),
            (Vec(end, -side), Vec(end, side)),
            (Vec(back, -post), Vec(back, post)),
            (Vec(self.half_length, post), Vec(end, post)),
            (Vec(self.half_length, -post), Vec(end, -post)),
        )
        return half + tuple((-start, -finish) for start, finish in half)

    def contains(self, point: Vec, margin: float = 0.0) -> bool:
        """Return whether `point` is inside the field lines, extended outward by `margin` metres."""
        return abs(point.x) <= self.half_length + margin and abs(point.y) <= self.half_width + margin

    def clamp(self, point: Vec, margin: float = 0.0) -> Vec:
        """Return the point nearest to `point` inside the field lines, extended by `margin` metres."""
        x, y = self.half_length + margin, self.half_width + margin
        return Vec(clamp(point.x, -x, x), clamp(point.y, -y, y))

    def get_distance_to_their_area(self, point: Vec) -> float:
        """Return the distance in metres from `point` to the defense area at +x, negative inside it.

        The area extends behind the goal line.
        """
        return self._get_distance_to_area(point.x, point.y)

    def get_distance_to_our_area(self, point: Vec) -> float:
        """Return the distance in metres from `point` to the defense area at -x, negative inside it."""
        return self._get_distance_to_area(-point.x, point.y)

    def _get_distance_to_area(self, x: float, y: float) -> float:
        gap_x, gap_y = self.half_length - self.defense_depth - x, abs(y) - self.defense_width / 2
        return math.hypot(gap_x, gap_y) if gap_x > 0 and gap_y > 0 else max(gap_x, gap_y)


FIELD_A = Field(12.0, 9.0, 1.8, 1.8, 3.6, penalty_distance=8.0, goal_line_margin=0.6)
FIELD_B = Field(9.0, 6.0, 1.0, 1.0, 2.0, penalty_distance=6.0)
FIELDS = frozendict(A=FIELD_A, B=FIELD_B)
