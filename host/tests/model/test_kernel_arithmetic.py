import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo.model.jit import get_entry_point, kernel

floats = st.floats(-1e6, 1e6)
integers = st.integers(-(2**63) + 1, 2**63 - 1)


@kernel
def multiply(a: float, b: float, c: float, d: float) -> tuple[complex, complex, complex]:
    return complex(a, b) * complex(c, d), complex(a, b) * c, 1j * complex(a, b)


@kernel
def divide(dividend: int, divisor: int) -> tuple[int, int]:
    return dividend // divisor, dividend // 1000


@kernel
def compute_modulo(dividend: float, divisor: float) -> float:
    return dividend % divisor


@given(floats, floats, floats, floats)
def test_complex_product_equals_the_definition(a, b, c, d):
    expected = complex(a * c - b * d, a * d + b * c), complex(a * c, b * c), complex(-b, a)
    assert multiply(a, b, c, d) == expected


@given(integers, integers.filter(bool))
def test_floor_division_equals_python(dividend, divisor):
    assert divide(dividend, divisor) == (dividend // divisor, dividend // 1000)


@given(floats, floats.filter(bool))
def test_float_modulo_equals_python(dividend, divisor):
    assert compute_modulo(dividend, divisor) == dividend % divisor


def test_nan_propagates():
    assert math.isnan(compute_modulo(math.nan, 1.0))
    assert math.isnan(multiply(math.nan, 0.0, 2.0, 0.0)[1].real)


def test_entry_point_converts_numbers_and_rejects_other_types():
    entry_point = get_entry_point(compute_modulo)
    assert entry_point(7, np.float32(2)) == 1.0
    with pytest.raises(TypeError):
        entry_point(None, 2.0)
