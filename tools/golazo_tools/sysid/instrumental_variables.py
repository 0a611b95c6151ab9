"""Robust nonlinear two-stage least squares, for data from a closed loop.

The wheel controller sets the duty from the measured speed, so encoder noise and disturbances are in both
the input and the error, and ordinary least squares is biased. This estimator minimizes only the part of the
error that the instruments explain. They are functions of the host's commands, which precede that noise.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orth
from scipy.optimize import least_squares
from scipy.stats import median_abs_deviation

from golazo.model.arrays import FloatArray, Table
from golazo_tools.sysid.estimation import ParameterEstimate

_OUTLIER_SCALE = 5.0  # standard deviations at which a row's weight reaches 0, as in Tukey's biweight
_BLOCK_COUNT = 30  # log segments whose errors are treated as independent
_JACOBIAN_STEP = 0.01  # spans the kinks of a model with a dead zone


def refine_estimate(
    compute_errors: Callable[[FloatArray], Table],
    initial_values: FloatArray,
    prior_deviations: FloatArray,
    instruments: Table,
    covariates: Table,
) -> ParameterEstimate:
    """Return the parameters whose errors are uncorrelated with `instruments`.

    Outliers are weighted by their errors at `initial_values`, so call it again with the result.

    Args:
        compute_errors: Maps the parameters to one row of errors per row of `instruments`, in time order.
        initial_values: The previous estimate.
        prior_deviations: Each parameter's standard deviation about 0 before the data is seen.
        instruments: One column per instrument, each of which applies to all columns of the errors.
        covariates: Columns that explain a part of the errors with unknown coefficients, which is removed.
    """
    errors = compute_errors(initial_values)
    deviations = np.square(errors / _estimate_scales(errors)).mean(axis=1, keepdims=True)
    weights = np.maximum(1 - deviations / _OUTLIER_SCALE**2, 0)
    covariate_basis = orth(covariates * weights)

    def weight_and_project(table: Table) -> Table:
        return table * weights - covariate_basis @ (covariate_basis.T @ (table * weights))

    basis = orth(weight_and_project(instruments), rcond=1e-6)
    scales = _estimate_scales(weight_and_project(errors))

    def compute_residuals(values: FloatArray) -> FloatArray:
        moments = basis.T @ (compute_errors(values) * weights) / scales
        return np.concatenate([moments.ravel(), values / prior_deviations])

    def compute_jacobian(values: FloatArray) -> Table:
        residuals, steps = compute_residuals(values), _JACOBIAN_STEP * np.eye(len(values))
        return np.array([compute_residuals(values + step) - residuals for step in steps]).T / _JACOBIAN_STEP

    solution = least_squares(compute_residuals, initial_values, compute_jacobian, ftol=1e-2, max_nfev=6)
    values, jacobian = solution.x, np.asarray(solution.jac)
    sensitivity = np.linalg.solve(jacobian.T @ jacobian, jacobian.T)
    moment_sensitivity, prior_sensitivity = np.hsplit(sensitivity, [-len(values)])
    tables = basis, weight_and_project(compute_errors(values)) / scales
    blocks = zip(*(np.array_split(table, _BLOCK_COUNT) for table in tables), strict=True)
    shifts = np.array([moment_sensitivity @ (rows.T @ block_errors).ravel() for rows, block_errors in blocks])
    correction = _BLOCK_COUNT / (_BLOCK_COUNT - len(values) / 2)  # the fit has absorbed some of the scatter
    return ParameterEstimate(values, correction * shifts.T @ shifts + prior_sensitivity @ prior_sensitivity.T)


def _estimate_scales(errors: Table) -> FloatArray:
    """Return each column's standard deviation without its outliers."""
    return np.asarray(np.maximum(median_abs_deviation(errors, scale="normal"), 1e-9))
