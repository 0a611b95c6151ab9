"""Finds a weak motor, by a one-sided test for each wheel and each kind of defect."""

import math
from collections.abc import Iterator

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.match_fit import MatchFit

# The change in the logarithms of torque constant and resistance that lowers each quantity by a factor of e.
_DEFECT_DIRECTIONS = frozendict(
    {"torque per ampere": (-1, 0), "torque per volt": (0, 1), "speed per volt": (1, 2)}
)
# Standard deviations of those two logarithms, for one motor:
_MANUFACTURING_SCATTER = 0.033, 0.046  # for tolerances of about 6 % and 8 %
_REPEATABILITY = 0.02, 0.03  # between logs, besides each fit's own uncertainty
_FIT_VARIANCE_FACTOR = 2.0  # the mean squared error of simulated fits, over the variance that they state
_MIN_SIGNIFICANCE = 3.1  # standard deviations
_MIN_LOSS = 0.1


def find_weak_motors(fit: MatchFit, first_fit: MatchFit) -> Iterator[tuple[int, str]]:
    """Yield the index and a description of the weakest motor by each comparison, if it is an outlier."""
    values, covariance = fit.propagate_uncertainty(_compare_motors)
    first_values, first_covariance = first_fit.propagate_uncertainty(_compare_motors)
    for comparison, differences, fit_covariance, scatter in (
        ("than in its first log", values - first_values, covariance + first_covariance, _REPEATABILITY),
        ("than the robot's other motors", values, covariance, _MANUFACTURING_SCATTER),
    ):
        significance, wheel, quantity, loss = max(_test_defects(differences, fit_covariance, scatter))
        if significance > _MIN_SIGNIFICANCE and loss > _MIN_LOSS:
            yield wheel, f"{100 * loss:.0f} % less {quantity} {comparison}"


def _test_defects(
    differences: FloatArray, fit_covariance: Table, scatter: tuple[float, float]
) -> Iterator[tuple[float, int, str, float]]:
    """Yield each single defect's significance in standard deviations, wheel, quantity and fractional loss.

    This is generalized least squares: the errors of a fit are strongly correlated between the wheels.
    """
    centering = np.kron(np.eye(WHEELS) - 1 / WHEELS, np.eye(len(scatter)))
    scatter_covariance = centering @ np.diag(np.tile(scatter, WHEELS) ** 2) @ centering
    precision = np.linalg.pinv(
        _FIT_VARIANCE_FACTOR * fit_covariance + scatter_covariance, rcond=1e-6, hermitian=True
    )
    for wheel, columns in enumerate(np.hsplit(centering, WHEELS)):
        for quantity, direction in _DEFECT_DIRECTIONS.items():
            design = columns @ direction
            score, information = float(design @ precision @ differences), float(design @ precision @ design)
            yield score / math.sqrt(information), wheel, quantity, -math.expm1(-score / information)


def _compare_motors(spec: RobotSpec) -> Table:
    """Return the logarithms of each motor's torque constant and resistance, less their means."""
    logarithms = np.log([(motor.torque_constant, motor.resistance) for motor in spec.motors])
    differences: Table = logarithms - logarithms.mean(axis=0)
    return differences
