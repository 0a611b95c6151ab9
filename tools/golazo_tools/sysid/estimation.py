"""Output-error least squares, with a covariance estimate that is robust to correlated residuals."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from golazo.model.arrays import FloatArray, Table

type Signal = NDArray[np.float64]  # one row per sample, and optionally one column per motor

_BIN_WIDTH_S = 0.01  # averaging removes encoder quantization noise and most of the computation
_BLOCK_COUNT = 15  # log segments whose residuals are treated as independent


class ParameterEstimate(NamedTuple):
    values: FloatArray
    covariance: Table


def average_bins(signal: Signal, period: float, bin_width_s: float = _BIN_WIDTH_S) -> Signal:
    """Return the means of `signal` over consecutive bins of `bin_width_s`. `period` is in seconds."""
    bin_size = max(1, round(bin_width_s / period))
    start_indices = np.arange(0, len(signal) - bin_size + 1, bin_size)
    return np.add.reduceat(signal[: len(start_indices) * bin_size], start_indices) / bin_size


def estimate_parameters(
    predict_speeds: Callable[[FloatArray], Signal],
    measured: Signal,
    period: float,
    initial_values: FloatArray,
    bounds: tuple[Any, Any],
    regularization_weight: float = 0.0,
    relative_step: float = 0.0,
    tolerance: float = 1e-3,
) -> ParameterEstimate:
    """Minimize the binned residuals between `predict_speeds(values)` and `measured`, within `bounds`.

    `regularization_weight` penalizes each unit of distance from `initial_values`, which constrains
    unidentifiable parameters. A nonzero `relative_step` sets the finite-difference step of the Jacobian.
    Iteration ends when the relative cost reduction is below `tolerance`.
    """
    target = average_bins(measured, period).ravel()
    is_valid = ~np.isnan(target)

    def compute_residuals(values: FloatArray) -> FloatArray:
        residuals = (average_bins(predict_speeds(values), period).ravel() - target)[is_valid]
        return np.concatenate([residuals, regularization_weight * (values - initial_values)])

    solution = least_squares(
        compute_residuals,
        initial_values,
        bounds=bounds,
        x_scale="jac",
        ftol=tolerance,
        diff_step=np.full_like(initial_values, relative_step) if relative_step else None,
        xtol=1e-5,
        max_nfev=40,
    )
    jacobian = np.asarray(solution.jac)
    # Residuals correlate over seconds: the i.i.d. formula would understate uncertainty about 30 times.
    block_gradients = np.array(
        [block.sum(axis=0) for block in np.array_split(jacobian * solution.fun[:, None], _BLOCK_COUNT)]
    )
    parameter_shifts = block_gradients @ np.linalg.pinv(jacobian.T @ jacobian, hermitian=True)
    return ParameterEstimate(
        solution.x,
        parameter_shifts.T @ parameter_shifts * _BLOCK_COUNT / (_BLOCK_COUNT - len(initial_values) / 2),
    )


def compute_fit_percent(measured: FloatArray, predicted: FloatArray) -> float:
    """Return the normalized RMS fit in %: 100 for an exact prediction, 0 for the mean of `measured`."""
    is_valid = ~np.isnan(measured)
    deviation_norm = np.linalg.norm(measured[is_valid] - measured[is_valid].mean())
    return float(100 * (1 - np.linalg.norm((measured - predicted)[is_valid]) / deviation_norm))
