"""Parses decimal numbers inside kernels, for the drawing and monitor protocols."""

import math
from typing import Annotated

import numba
import numpy as np
from numpy.typing import NDArray

from golazo.model.jit import subkernel

type ByteArray = Annotated[NDArray[np.uint8], numba.types.Array(numba.uint8, 1, "C", readonly=True)]

SPACE, PLUS, MINUS, DOT, ZERO, NINE, LOWER_E = b" +-.09e"
LOWER_CASE_BIT = 0x20  # converts an ASCII letter to lower case by bitwise OR
_MAX_EXPONENT = 400


@subkernel
def parse_float(text: ByteArray, offset: int, end: int) -> tuple[float, int]:
    """Parse a number from `text[offset:end]`. Return its value, or NaN if invalid, and its end offset."""
    sign, mantissa, scale, has_digit, has_dot = 1.0, 0.0, 1.0, False, False
    if offset < end and (text[offset] == MINUS or text[offset] == PLUS):
        sign = -1.0 if text[offset] == MINUS else 1.0
        offset += 1
    while offset < end:
        character = text[offset]
        if ZERO <= character <= NINE:
            mantissa, has_digit = mantissa * 10 + (character - ZERO), True
            if has_dot:
                scale *= 10
        elif character == DOT and not has_dot:
            has_dot = True
        else:
            break
        offset += 1
    if offset < end and text[offset] | LOWER_CASE_BIT == LOWER_E:
        offset += 1
        base, exponent = 0.1 if offset < end and text[offset] == MINUS else 10.0, 0
        if offset < end and (text[offset] == MINUS or text[offset] == PLUS):
            offset += 1
        has_digit = has_digit and offset < end and ZERO <= text[offset] <= NINE
        while offset < end and ZERO <= text[offset] <= NINE:
            exponent = min(exponent * 10 + int(text[offset] - ZERO), _MAX_EXPONENT)
            offset += 1
        mantissa *= base ** float(exponent)
    return sign * mantissa / scale if has_digit else math.nan, offset
