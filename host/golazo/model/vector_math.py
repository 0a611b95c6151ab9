"""2D vectors for kernels, as complex numbers, which Numba keeps in registers. `1j *` rotates by 90°."""

import math

from golazo.model import geometry
from golazo.model.jit import subkernel

wrap_angle = subkernel(geometry.wrap_angle)
clamp = subkernel(geometry.clamp)


@subkernel
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@subkernel
def squared_norm(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@subkernel
def norm(vector: complex) -> float:
    """Return the length of `vector`, several times faster than `abs`, which guards against overflow."""
    return math.sqrt(squared_norm(vector))


@subkernel
def normalize(vector: complex) -> complex:
    """Return `vector` scaled to length 1. The zero vector is treated as pointing along +x."""
    length = norm(vector)
    return complex(vector.real / length, vector.imag / length) if length > 0 else 1 + 0j


@subkernel
def limit_norm(vector: complex, length: float) -> complex:
    return vector * (length / norm(vector)) if squared_norm(vector) > length * length else vector


@subkernel
def polar(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@subkernel
def find_nearest_fraction(start: complex, span: complex) -> float:
    """Return the fraction in [0, 1] at which the segment `start + fraction * span` is nearest the origin."""
    return min(1.0, max(0.0, -dot(start, span) / squared_norm(span))) if squared_norm(span) > 0 else 0.0


@subkernel
def compute_segment_distance(point: complex, start: complex, end: complex) -> float:
    """Return the distance from `point` to the segment from `start` to `end`."""
    return norm(start - point + (end - start) * find_nearest_fraction(start - point, end - start))
