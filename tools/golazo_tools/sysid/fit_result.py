"""Identification results, with checks of their validity, drift and motor mismatch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any, NamedTuple

from golazo.model.arrays import Table
from golazo_tools.sysid.log import MotorLog
from golazo_tools.sysid.models import MotorModel
from golazo_tools.sysid.plausibility import describe_implausible_speed

MIN_FIT_PERCENT = 50.0
_MAX_RELATIVE_UNCERTAINTY = 0.25
_MIN_SAMPLES_PER_TIME_CONSTANT = 3
# Relative differences, between motors or between the parts of a log, that cause no warning.
_RELATIVE_TOLERANCES = {"gain": 0.05, "time_constant": 0.15}


class ModelEstimate(NamedTuple):
    model: MotorModel
    uncertainty: MotorModel  # one standard deviation


@dataclass(frozen=True)
class MotorFit:
    """The identified models of one motor, and their fit on held-out data."""

    model: MotorModel  # from the training part
    uncertainty: MotorModel
    fit_percent: float  # on the held-out part
    training_estimate: ModelEstimate  # the best-fitting model structure, estimated on each part separately
    held_out_estimate: ModelEstimate
    transfer_function: MotorModel
    transfer_function_fit_percent: float


@dataclass(frozen=True)
class FitResult:
    """The identification result for all motors of a log."""

    log: MotorLog
    training_row_count: int  # the remaining rows are held out
    kind: str
    scores: dict[str, float]  # mean held-out fit in % of each model structure
    motors: list[MotorFit]
    predicted: Table  # wheel speeds in rad/s, from the parameters of the training part
    transfer_function_prediction: Table

    @property
    def rejection_reasons(self) -> list[str]:
        """The first failed validity check of each motor; empty if the data supports the model."""
        return [
            f"the data cannot support a model of motor {motor_number}: {reason}"
            for motor_number, motor in enumerate(self.motors, 1)
            for reason in list(_find_rejection_reasons(motor, self.log.period))[:1]
        ]

    @property
    def drift_warnings(self) -> list[str]:
        return list(_detect_drift(self.motors))

    @property
    def mismatch_warnings(self) -> list[str]:
        return list(_detect_mismatch(self.motors))

    @property
    def warnings(self) -> list[str]:
        messages = (
            describe_implausible_speed(motor_number, 100 * motor.model.gain)
            for motor_number, motor in enumerate(self.motors, 1)
        )
        implausible = [*filter(None, messages)][:1]
        return [
            *self.log.notes,
            *(self.rejection_reasons or [*implausible, *self.drift_warnings, *self.mismatch_warnings]),
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "model": self.kind,
            "mount": self.log.mount,
            "period_s": self.log.period,
            "trained_s": self.training_row_count * self.log.period,
            "scored_s": self.log.duration - self.training_row_count * self.log.period,
            "scores": self.scores,
            "motors": [_serialize_motor_fit(motor) for motor in self.motors],
            "supported": not self.rejection_reasons,
            "drift": bool(self.drift_warnings),
            "motors_differ": bool(self.mismatch_warnings),
            "warnings": self.warnings,
        }


def _serialize_motor_fit(motor: MotorFit) -> dict[str, Any]:
    transfer_function = motor.transfer_function
    return motor.model._asdict() | {
        "fit_percent": motor.fit_percent,
        "uncertainty": motor.uncertainty._asdict(),
        "transfer_function": {
            "gain": transfer_function.gain,
            "time_constant": transfer_function.time_constant,
            "delay": transfer_function.delay,
            "fit_percent": motor.transfer_function_fit_percent,
        },
    }


def _find_rejection_reasons(motor: MotorFit, period: float) -> Iterator[str]:
    if not motor.fit_percent >= MIN_FIT_PERCENT:
        yield f"it fits held-out data to only {max(0, motor.fit_percent):.0f} %; check columns and encoder"
    for name in _RELATIVE_TOLERANCES:
        relative_uncertainty = getattr(motor.uncertainty, name) / getattr(motor.model, name)
        if not relative_uncertainty <= _MAX_RELATIVE_UNCERTAINTY:
            yield (
                f"its {name.replace('_', ' ')} is uncertain by {relative_uncertainty:.0%}; "
                "record more and longer levels"
            )
    if motor.model.time_constant < _MIN_SAMPLES_PER_TIME_CONSTANT * period:
        yield "it responds within three samples; sample faster"


def _detect_drift(motors: list[MotorFit]) -> Iterator[str]:
    for name, tolerance in _RELATIVE_TOLERANCES.items():
        training_value, training_uncertainty = _average_parameter(
            [motor.training_estimate for motor in motors], name
        )
        held_out_value, held_out_uncertainty = _average_parameter(
            [motor.held_out_estimate for motor in motors], name
        )
        uncertainty = math.hypot(training_uncertainty, held_out_uncertainty)
        if abs(held_out_value - training_value) > max(tolerance * training_value, 2 * uncertainty):
            yield (
                f"the behaviour drifts during the log: the {name.replace('_', ' ')} goes from "
                f"{training_value:.3g} to {held_out_value:.3g}; "
                "look for a failing battery, hot motors or a loose wheel"
            )


def _average_parameter(estimates: list[ModelEstimate], name: str) -> tuple[float, float]:
    """Return the mean value and the mean uncertainty of the parameter `name` over `estimates`."""
    values, uncertainties = (
        [getattr(model, name) for model in models] for models in zip(*estimates, strict=True)
    )
    return fmean(values), fmean(uncertainties)


def _detect_mismatch(motors: list[MotorFit]) -> Iterator[str]:
    for name, tolerance in _RELATIVE_TOLERANCES.items():
        values = [getattr(motor.model, name) for motor in motors]
        if max(values) - min(values) > 1.5 * tolerance * median(values):
            min_index, max_index = values.index(min(values)), values.index(max(values))
            yield (
                f"the motors differ: the {name.replace('_', ' ')} of motor {min_index + 1} is "
                f"{values[min_index]:.3g}, and of motor {max_index + 1} {values[max_index]:.3g}"
            )
