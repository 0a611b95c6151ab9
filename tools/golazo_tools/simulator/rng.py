"""Random numbers with their state in `SimulatorState`, because Numba's generator is process-wide."""

import math

import numpy as np

from golazo.model.jit import subkernel
from golazo_tools.simulator.state import RngState

# Knuth's 64-bit linear congruential generator, of which only the high bits are used.
_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_DISCARDED_BIT_COUNT = np.uint64(24)
_OUTPUT_RANGE = 2.0**40


@subkernel
def sample_uniform(rng: RngState) -> float:
    """Advance `rng` and return a uniform sample from the open interval (0, 1)."""
    rng.state = rng.state * _MULTIPLIER + _INCREMENT
    return (float(rng.state >> _DISCARDED_BIT_COUNT) + 0.5) / _OUTPUT_RANGE


@subkernel
def sample_normal(rng: RngState, std_dev: float) -> float:
    """Return a zero-mean normal sample with standard deviation `std_dev` (Box-Muller transform)."""
    return std_dev * math.sqrt(-2 * math.log(sample_uniform(rng))) * math.cos(math.tau * sample_uniform(rng))
