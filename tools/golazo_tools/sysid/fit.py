"""Per-motor identification: fits each model structure on training data and scores it on held-out data."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.errors import UserError
from golazo_tools.sysid.estimation import (
    ParameterEstimate,
    average_bins,
    compute_fit_percent,
    estimate_parameters,
)
from golazo_tools.sysid.fit_result import FitResult, ModelEstimate, MotorFit
from golazo_tools.sysid.log import MotorLog
from golazo_tools.sysid.models import (
    FREE_PARAMETER_COUNTS,
    ModelKind,
    MotorModel,
    compute_driver_dead_zone,
    has_coasting,
    predict_speeds,
)

_MIN_LEVEL_COUNT = 3  # in each part of the log
_MIN_ROW_COUNT = 50
_MIN_FIT_IMPROVEMENT = 0.05  # percentage points that a more complex structure must add to be selected
_LOWER_BOUNDS = MotorModel(1e-3, 1e-3)
_UPPER_BOUNDS = MotorModel(1000.0, 30.0, 0.2, 100.0, 1e4, 100.0, 1000.0, 5000.0)
_BOUNDARY_TOLERANCE = 0.1  # distance of a level from the dead zone boundary, relative to it
_INITIAL_WINDOW_S = 0.01  # samples in this window are averaged for the initial speed


def split_log(
    log: MotorLog, training_s: float | None = None, held_out_s: float | None = None
) -> tuple[MotorLog, int]:
    """Validate and truncate `log`, and return it with its training row count.

    `training_s` defaults to the first half of the log, and `held_out_s` to the remainder.
    """
    training_row_count = (
        round(min(training_s, log.duration) / log.period) if training_s else len(log.speeds) // 2
    )
    end_index = (
        training_row_count + round(min(held_out_s, log.duration) / log.period)
        if held_out_s
        else len(log.speeds)
    )
    log = replace(log, duties=log.duties[:end_index], speeds=log.speeds[:end_index])
    for name, part in (
        ("training", slice(training_row_count)),
        ("held-out", slice(training_row_count, None)),
    ):
        for motor_index in range(log.motor_count):
            duties, speeds = log.duties[part, motor_index], log.speeds[part, motor_index]
            level_count, sample_count = len(np.unique(duties)), np.count_nonzero(~np.isnan(speeds))
            if level_count < _MIN_LEVEL_COUNT or sample_count < _MIN_ROW_COUNT:
                raise UserError(
                    f"the data cannot support a model: its {name} part has {level_count} PWM levels "
                    f"in {sample_count} rows, expected at least {_MIN_LEVEL_COUNT} in {_MIN_ROW_COUNT}: "
                    "record 30 to 50 levels of at least 0.5 s each"
                )
            if np.nanmax(speeds) == np.nanmin(speeds):
                raise UserError(
                    f"the data cannot support a model: motor {motor_index + 1}'s speed never changes "
                    f"in the {name} part: check the motor and its encoder, "
                    "increase the PWM, or delete that column"
                )
    return _correct_polarity(log), training_row_count


def _correct_polarity(log: MotorLog) -> MotorLog:
    """Return `log` with the speeds negated for each motor whose speed correlates negatively with its duty."""
    is_inverted = np.nansum(log.duties * log.speeds, axis=0) < 0
    notes = [
        f"motor {index + 1} turns against its PWM, so its speed was negated"
        for index in np.flatnonzero(is_inverted)
    ]
    return replace(log, speeds=log.speeds * np.where(is_inverted, -1, 1), notes=(*log.notes, *notes))


def fit_motors(
    log: MotorLog, training_row_count: int, kinds: tuple[ModelKind, ...] = tuple(ModelKind)
) -> FitResult:
    """Fit each of `kinds` to each motor and select a structure. Takes the result of `split_log`."""
    estimators = [
        _MotorEstimator(log, motor_index, training_row_count) for motor_index in range(log.motor_count)
    ]
    for kind in kinds:
        initial_guess = None
        for estimator in estimators:
            # Warm start from the previous motor: similar motors converge in few steps.
            initial_guess = estimator.train_model(kind, initial_guess)
    scores = {kind: fmean(estimator.score_model(kind) for estimator in estimators) for kind in kinds}
    selected_kind = next(
        kind for kind in kinds if scores[kind] >= max(scores.values()) - _MIN_FIT_IMPROVEMENT
    )
    return FitResult(
        log,
        training_row_count,
        selected_kind.value,
        {kind.value: mean_fit for kind, mean_fit in scores.items()},
        [estimator.build_result(selected_kind) for estimator in estimators],
        np.column_stack([estimator.predicted[selected_kind] for estimator in estimators]),
        np.column_stack([estimator.predicted[ModelKind.TRANSFER_FUNCTION] for estimator in estimators]),
    )


class _MotorEstimator:
    """Estimates the models of one motor of a log."""

    def __init__(self, log: MotorLog, motor_index: int, training_row_count: int) -> None:
        self._duties, self._speeds = log.duties[:, motor_index].copy(), log.speeds[:, motor_index].copy()
        self._period, self._training_row_count = log.period, training_row_count
        self._estimates: dict[ModelKind, ModelEstimate] = {}
        self.predicted: dict[ModelKind, FloatArray] = {}

    def train_model(self, kind: ModelKind, initial_guess: MotorModel | None) -> MotorModel:
        """Fit `kind` to the training part. Call in `ModelKind` order: each fit initializes the next."""
        model, _ = self._estimates[kind] = self._fit_model(
            kind, initial_guess or self._compute_initial_guess(kind), slice(self._training_row_count)
        )
        self.predicted[kind] = predict_speeds(
            kind, model, self._duties, self._estimate_initial_speed(self._speeds), self._period
        )
        return model

    def score_model(self, kind: ModelKind) -> float:
        return compute_fit_percent(
            self._speeds[self._training_row_count :], self.predicted[kind][self._training_row_count :]
        )

    def build_result(self, kind: ModelKind) -> MotorFit:
        # Test drift on the best-fitting structure: in a poor one, different levels alone resemble drift.
        training_row_count, baseline_kind = self._training_row_count, ModelKind.TRANSFER_FUNCTION
        best_kind = max(
            self._estimates,
            key=lambda candidate: compute_fit_percent(
                self._speeds[:training_row_count], self.predicted[candidate][:training_row_count]
            ),
        )
        training_estimate = self._estimates[best_kind]
        held_out_estimate = self._fit_model(
            best_kind, training_estimate.model, slice(training_row_count, None)
        )
        return MotorFit(
            *self._estimates[kind],
            self.score_model(kind),
            training_estimate,
            held_out_estimate,
            self._estimates[baseline_kind].model,
            self.score_model(baseline_kind),
        )

    def _compute_initial_guess(self, kind: ModelKind) -> MotorModel:
        duties, speeds = self._duties[: self._training_row_count], self._speeds[: self._training_row_count]
        if kind is ModelKind.TRANSFER_FUNCTION:
            return MotorModel(float(np.nanstd(speeds) / duties.std()), 0.2, self._period / 2)
        previous_model, max_speed = list(self._estimates.values())[-1].model, float(np.nanmax(np.abs(speeds)))
        if kind is ModelKind.DEAD_ZONE:
            return previous_model._replace(dead_zone=0.15 * float(np.abs(duties).max()))
        if kind is ModelKind.COASTING:
            return previous_model._replace(
                friction=0.07 * max_speed / previous_model.time_constant,
                drag=0.1 / previous_model.time_constant,
            )
        return previous_model._replace(
            idle_braking=0.5 / previous_model.time_constant, idle_speed=0.5 * max_speed
        )

    def _estimate_initial_speed(self, speeds: FloatArray) -> float:
        return float(average_bins(speeds[~np.isnan(speeds)], self._period, _INITIAL_WINDOW_S)[0])

    def _fit_model(self, kind: ModelKind, initial_guess: MotorModel, part: slice) -> ModelEstimate:
        duties, speeds, parameter_count = self._duties[part], self._speeds[part], FREE_PARAMETER_COUNTS[kind]
        initial_speed, bounds = (
            self._estimate_initial_speed(speeds),
            (_LOWER_BOUNDS[:parameter_count], _UPPER_BOUNDS[:parameter_count]),
        )

        def optimize_model(
            initial_model: MotorModel, idle_threshold: float | None = None
        ) -> ParameterEstimate:
            def predict_response(values: FloatArray) -> FloatArray:
                return predict_speeds(
                    kind, MotorModel(*values.tolist()), duties, initial_speed, self._period, idle_threshold
                )

            return estimate_parameters(
                predict_response,
                speeds,
                self._period,
                np.clip(initial_model[:parameter_count], *bounds),
                bounds,
            )

        def compute_cost(solution: ParameterEstimate) -> float:
            predicted = predict_speeds(
                kind, MotorModel(*solution.values.tolist()), duties, initial_speed, self._period
            )
            return -compute_fit_percent(speeds, predicted)

        solution = optimize_model(initial_guess)
        if has_coasting(kind):
            model = MotorModel(*solution.values.tolist())
            solution = min(
                [
                    solution,
                    *(
                        optimize_model(model, idle_threshold)
                        for idle_threshold in _list_idle_thresholds(model, duties)
                    ),
                ],
                key=compute_cost,
            )
        uncertainty = np.sqrt(solution.covariance.diagonal())
        return ModelEstimate(MotorModel(*solution.values.tolist()), MotorModel(*uncertainty.tolist()))


def _list_idle_thresholds(model: MotorModel, duties: FloatArray) -> list[float]:
    """Return idle thresholds just below and above the duty level near the dead zone boundary, if any.

    A reversed duty brakes hard just outside the dead zone and not at all just inside it. The optimizer stalls
    at that discontinuity, so it is rerun with the threshold fixed on each side of the level.
    """
    idle_threshold, levels = compute_driver_dead_zone(model), np.abs(duties)
    nearest_level = float(levels[np.abs(levels - idle_threshold).argmin()])
    return (
        [nearest_level * 0.999, nearest_level * 1.001]
        if abs(nearest_level - idle_threshold) < _BOUNDARY_TOLERANCE * idle_threshold
        else []
    )
