"""2D vectors and angles for plain Python code. Kernels use `vector_math`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal


@dataclass(slots=True, unsafe_hash=True)
class Vec:
    """A 2D point or vector, with `+`, `-`, `*`, `/`, `abs`, `sum`, indexing and unpacking.

    Treat it as immutable. It is not frozen only because that triples the cost of creating one.
    """

    x: float
    y: float

    __array_ufunc__ = None  # so that a NumPy scalar times a `Vec` is a `Vec`

    @staticmethod
    def polar(angle: float, length: float = 1.0) -> Vec:
        """Return the vector of `length` at `angle` radians from +x."""
        return Vec(length * math.cos(angle), length * math.sin(angle))

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y)

    def __mul__(self, factor: float) -> Vec:
        if isinstance(factor, Vec):  # use `dot` or `cross`
            return NotImplemented
        return Vec(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Vec:
        return Vec(self.x / divisor, self.y / divisor)

    def __radd__(self, other: Literal[0]) -> Vec:
        """Support `sum`, which starts from 0."""
        return self if other == 0 else NotImplemented

    def __abs__(self) -> float:
        return math.hypot(self.x, self.y)

    def __getitem__(self, index: int) -> float:
        return (self.x, self.y)[index]

    def __neg__(self) -> Vec:
        return Vec(-self.x, -self.y)

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))

    @property
    def length(self) -> float:
        """The Euclidean norm."""
        return math.hypot(self.x, self.y)

    @property
    def angle(self) -> float:
        """The angle from +x in radians, between -pi and pi."""
        return math.atan2(self.y, self.x)

    def dot(self, other: Vec) -> float:
        """Return the dot product with `other`."""
        return self.x * other.x + self.y * other.y

    def cross(self, other: Vec) -> float:
        """Return the cross product, which is positive if `other` points to the left of this vector."""
        return self.x * other.y - self.y * other.x

    def distance_to(self, other: Vec) -> float:
        """Return the distance to the point `other`."""
        return math.hypot(other.x - self.x, other.y - self.y)

    def angle_to(self, other: Vec) -> float:
        """Return the direction from this point to the point `other`, in radians from +x."""
        return math.atan2(other.y - self.y, other.x - self.x)

    def with_length(self, length: float) -> Vec:
        """Return this vector scaled to `length`. The zero vector is treated as pointing along +x."""
        norm = math.hypot(self.x, self.y)
        return Vec(self.x * length / norm, self.y * length / norm) if norm else Vec(length, 0.0)

    def toward(self, other: Vec, distance: float) -> Vec:
        """Return the point at `distance` from this one toward `other`, or away from it if negative."""
        return self + (other - self).with_length(distance)

    def rotated(self, angle: float) -> Vec:
        """Return this vector rotated counter-clockwise by `angle` radians."""
        cos, sin = math.cos(angle), math.sin(angle)
        return Vec(self.x * cos - self.y * sin, self.x * sin + self.y * cos)

    def project_onto_segment(self, start: Vec, end: Vec) -> Vec:
        """Return the point on the segment from `start` to `end` that is nearest to this one."""
        span = end - start
        length_squared = span.dot(span)
        if not length_squared:
            return start
        return start + span * clamp((self - start).dot(span) / length_squared, 0.0, 1.0)

    def distance_to_segment(self, start: Vec, end: Vec) -> float:
        """Return the distance to the segment from `start` to `end`."""
        return self.distance_to(self.project_onto_segment(start, end))


ZERO = Vec(0.0, 0.0)


def wrap_angle(angle: float) -> float:
    """Return the angle between -pi and pi that is equivalent to `angle`, in radians."""
    return (angle + math.pi) % math.tau - math.pi


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value
