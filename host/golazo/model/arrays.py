"""Array types. Each string is the Numba type that `jit.kernel` compiles for."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

FloatArray = Annotated[NDArray[np.float64], "float64[::1]"]
Table = Annotated[NDArray[np.float64], "float64[:, ::1]"]
IntArray = Annotated[NDArray[np.int64], "int64[::1]"]
BoolArray = Annotated[NDArray[np.bool_], "boolean[::1]"]
