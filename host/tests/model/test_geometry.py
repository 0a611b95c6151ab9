import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import golazo
from golazo import Vec

COORDINATES = st.floats(-100, 100)
VECTORS = st.builds(Vec, COORDINATES, COORDINATES)


@given(VECTORS, VECTORS, st.floats(0.1, 100))
def test_vec_arithmetic_matches_complex_numbers(a, b, factor):
    result = (factor * a - b * 2 + -a) / factor
    expected = (factor * complex(*a) - complex(*b) * 2 - complex(*a)) / factor
    assert (result[0], result[1], abs(result)) == pytest.approx((expected.real, expected.imag, abs(expected)))
    assert sum([a, b]) == a + b
    assert np.float64(factor) * a == a * factor


@pytest.mark.parametrize("operation", [lambda a: a * a, lambda a: 1 + a, lambda a: a / a])
def test_undefined_vec_arithmetic_raises_type_error(operation):
    with pytest.raises(TypeError):
        operation(Vec(1.0, 2.0))


def test_public_names_are_documented():
    namespace = {}
    exec("from golazo import *", namespace)
    assert [name for name in golazo.__all__ if not namespace[name].__doc__] == []


def test_importing_vec_does_not_import_numba():
    source = "import sys; from golazo import Vec; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", source], check=True)
