"""Scalar functions for the inner loops of the rating kernels, without calls into the C library."""

import math

import numpy as np

from golazo.model.jit import subkernel


@subkernel
def compute_length(x: float, y: float) -> float:
    """Return the length of (`x`, `y`). Unlike `math.hypot`, it does not guard against overflow."""
    return math.sqrt(x * x + y * y)


@subkernel
def compute_angle_difference(angle: float, reference: float) -> float:
    """Return `angle - reference` between -π and π. Rounding is several times faster than a float modulo."""
    difference = angle - reference
    return difference - math.tau * float(np.rint(difference * (1 / math.tau)))


@subkernel
def compute_sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(-value))
