"""Fits a kicker's curve to its measured kicks."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.polynomial import Polynomial

from golazo.model.arrays import FloatArray
from golazo.model.calibration import KickerCalibration, SpeedPair
from golazo_tools.calibration.procedure import CalibrationError

_POINT_COUNT = 12
_MIN_SAMPLE_COUNT = 6
_MIN_QUADRATIC_RANGE = 1.6  # ratio of the highest to the lowest speed; a narrower range gets a line
_OUTLIER_ERROR = 0.07  # relative: about three times a kicker's scatter
_MAX_SCATTER = 0.08
_SATURATION_ERROR_RATIO = 0.6  # of the squared error with and without a maximum speed, to accept one
_MIN_SLOPE = 0.1  # of ball speed over sent speed; the curve ends where it is flatter
_MIN_SPEED_M_S = 0.8  # the curve is extrapolated down to this ball speed, since an offset matters most there


def fit_curve(samples: Sequence[SpeedPair]) -> KickerCalibration:
    """Fit a quadratic with an optional maximum. Raise `CalibrationError` if `samples` scatter too much."""
    sent, measured = np.array(sorted(samples)).T
    polynomial, max_speed = _fit_response(sent, measured)
    while len(sent) > _MIN_SAMPLE_COUNT:
        errors = abs(measured / np.minimum(polynomial(sent), max_speed) - 1)
        if errors.max() < _OUTLIER_ERROR or len(sent) <= 0.75 * len(samples):
            break
        sent, measured = np.delete(sent, errors.argmax()), np.delete(measured, errors.argmax())
        polynomial, max_speed = _fit_response(sent, measured)

    grid = np.linspace(0.0, sent[-1], 500)[1:]
    speeds, slopes = polynomial(grid), polynomial.deriv()(grid)
    is_valid = (slopes > _MIN_SLOPE) & (speeds <= max_speed) & (speeds > min(_MIN_SPEED_M_S, measured.min()))
    if is_valid.sum() < 4 * _POINT_COUNT:
        raise CalibrationError("the ball's speed does not rise with the command: run `golazo robot check`")
    points = np.linspace(grid[is_valid][0], grid[is_valid][-1], _POINT_COUNT)
    calibration = KickerCalibration(
        curve=_round_pairs(zip(points, polynomial(points), strict=True)), measured=_round_pairs(samples)
    )
    scatter = compute_scatter(calibration)
    if scatter > _MAX_SCATTER:
        raise CalibrationError(f"its kicks scatter by {scatter:.0%}: check the plunger and the dribbler")
    return calibration


def compute_scatter(calibration: KickerCalibration) -> float:
    """Return the relative standard deviation of the measured kicks about the curve, ignoring outliers."""
    max_speed = calibration.curve[-1].ball_speed
    errors = [
        speed / min(calibration.compute_ball_speed(sent), max_speed) - 1
        for sent, speed in calibration.measured
    ]
    return 1.4826 * float(np.median(np.abs(errors)))


def _fit_response(sent: FloatArray, measured: FloatArray) -> tuple[Polynomial, float]:
    """Return the polynomial, and the speed at which the kicker saturates or infinity. `sent` is sorted."""

    def fit_samples(count: int) -> tuple[float, Polynomial, float]:
        """Fit the first `count` samples, and take the others as saturated."""
        degree = 2 if measured[:count].max() > _MIN_QUADRATIC_RANGE * measured[:count].min() else 1
        polynomial = Polynomial.fit(sent[:count], measured[:count], degree, w=1 / sent[:count])
        max_speed = float(measured[count:].mean()) if count < len(sent) else math.inf
        return (
            float(np.sum((np.minimum(polynomial(sent), max_speed) / measured - 1) ** 2)),
            polynomial,
            max_speed,
        )

    if sent[-1] < 1.1 * sent[0]:
        raise CalibrationError("the measured kicks have one speed only: run `golazo robot check`")
    error, polynomial, max_speed = fit_samples(len(sent))
    counts = [count for count in range(_MIN_SAMPLE_COUNT, len(sent) - 2) if sent[count - 1] > 2 * sent[0]]
    saturated = min(map(fit_samples, counts), key=lambda fit: fit[0], default=None)
    return (
        saturated[1:]
        if saturated and saturated[0] < _SATURATION_ERROR_RATIO * error
        else (polynomial, max_speed)
    )


def _round_pairs(pairs: Iterable[tuple[float, float]]) -> tuple[SpeedPair, ...]:
    return tuple(SpeedPair(round(float(sent), 3), round(float(speed), 3)) for sent, speed in pairs)
