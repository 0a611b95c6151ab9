"""Fits the whole-robot model to a floor log, in which the body couples the four wheels."""

from dataclasses import replace

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.open_loop_response import simulate_wheel_speeds
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.simulator.state import TICK_S
from golazo_tools.sysid.estimation import ParameterEstimate, compute_fit_percent, estimate_parameters
from golazo_tools.sysid.fit_result import FitResult, ModelEstimate, MotorFit
from golazo_tools.sysid.log import MotorLog
from golazo_tools.sysid.mechanics import Axis, compute_motor_model, scale_resistance
from golazo_tools.sysid.models import MotorModel

WHOLE_ROBOT_KIND = "whole robot"
_MAX_LOG_FACTOR = 3.0  # each parameter is 1 + ln(factor on the initial value); this bounds the logarithm
# A factor of e costs this residual, in rad/s in one bin: it constrains only unidentifiable parameters.
_REGULARIZATION_WEIGHT = 0.5
_PERTURBATION = 1e-4  # finite-difference step for propagating the covariance
_JACOBIAN_STEP = 0.02  # large enough to span the discontinuities at the dead zone boundary
_COST_TOLERANCE = 1e-5


class FloorEstimator:
    """Estimates a `RobotSpec` from a floor log.

    The robot's mass sets the scale. If `has_suspended_fit`, the motors keep their suspended response.
    """

    def __init__(self, log: MotorLog, initial_spec: RobotSpec, has_suspended_fit: bool) -> None:
        self._log, self._initial_spec, self.has_suspended_fit = log, initial_spec, has_suspended_fit
        self._columns = [wheel % log.motor_count for wheel in range(WHEELS)]
        ticks = np.arange(round(log.duration / TICK_S))
        self._duties = np.ascontiguousarray(
            log.duties[(ticks * TICK_S / log.period + 1e-6).astype(int)][:, self._columns] / 100
        )
        self._ticks = np.minimum(np.rint(log.times / TICK_S).astype(int), len(ticks) - 1)
        # Pure rotation cannot separate the wheels, nor the yaw inertia from the resistance.
        wheel_parameter_count = WHEELS if log.has_translation else 1
        motor_parameter_count = 0 if has_suspended_fit else wheel_parameter_count
        self._group_sizes = [
            1,
            1,
            wheel_parameter_count,
            int(log.has_translation),
            motor_parameter_count,
            motor_parameter_count,
            min(motor_parameter_count, 1),
        ]

    def fit_parameters(self, part: slice, initial_values: FloatArray | None = None) -> ParameterEstimate:
        """Estimate the parameters from the rows in `part`, starting at `initial_values`."""
        measured = np.full_like(self._log.speeds, np.nan)
        measured[part] = self._log.speeds[part]
        measured = measured[: part.stop]
        return estimate_parameters(
            lambda values: self.predict_speeds(values, len(measured)),
            measured,
            self._log.period,
            np.ones(sum(self._group_sizes)) if initial_values is None else initial_values,
            (1 - _MAX_LOG_FACTOR, 1 + _MAX_LOG_FACTOR),
            _REGULARIZATION_WEIGHT,
            _JACOBIAN_STEP,
            _COST_TOLERANCE,
        )

    def build_spec(self, values: FloatArray) -> RobotSpec:
        """Return the initial spec, scaled by the factors that `values` encode."""
        groups = np.split(np.exp(values - 1), np.cumsum(self._group_sizes)[:-1])
        friction, drag, resistance, yaw_inertia, torque_constant, dead_zone, bearing_friction = (
            np.resize(group if len(group) else 1.0, WHEELS).tolist() for group in groups
        )
        motors = tuple(
            replace(
                scale_resistance(motor, resistance[wheel]),
                torque_constant=motor.torque_constant * torque_constant[wheel],
                dead_zone=motor.dead_zone * dead_zone[wheel],
                friction=motor.friction / resistance[wheel] * bearing_friction[wheel],
            )
            for wheel, motor in enumerate(self._initial_spec.motors)
        )
        return replace(
            self._initial_spec,
            motors=motors,
            yaw_inertia=self._initial_spec.yaw_inertia * yaw_inertia[0],
            carpet_friction=self._initial_spec.carpet_friction * friction[0],
            carpet_drag=self._initial_spec.carpet_drag * drag[0],
        )

    def predict_speeds(self, values: FloatArray, row_count: int | None = None) -> Table:
        """Return the simulated wheel speeds in rad/s for the first `row_count` rows."""
        ticks = self._ticks[:row_count]
        speeds: Table = simulate_wheel_speeds(self.build_spec(values), self._duties[: ticks[-1] + 1]).take(
            ticks, axis=0
        )
        return speeds[:, : self._log.motor_count]

    def compute_motor_estimates(self, solution: ParameterEstimate) -> list[ModelEstimate]:
        """Return each motor's equivalent model for rotation in place, as in the standard experiment."""

        def compute_models(values: FloatArray) -> Table:
            spec = self.build_spec(values)
            return np.array([compute_motor_model(spec, motor, Axis.TURNING) for motor in spec.motors])

        nominal = compute_models(solution.values)
        jacobian = (
            np.array(
                [
                    compute_models(solution.values + perturbation) - nominal
                    for perturbation in np.eye(len(solution.values)) * _PERTURBATION
                ]
            )
            / _PERTURBATION
        )
        std_devs = np.sqrt(np.einsum("imp,ij,jmp->mp", jacobian, solution.covariance, jacobian))
        if not self.has_suspended_fit:
            # Opposing wheel forces cause no motion, so only the mean of the motors is identifiable.
            std_devs = np.hypot(std_devs, nominal.std(axis=0, ddof=1))
            nominal = np.broadcast_to(nominal.mean(axis=0), nominal.shape)
        return [
            ModelEstimate(MotorModel(*values), MotorModel(*uncertainties))
            for values, uncertainties in zip(nominal.tolist(), std_devs.tolist(), strict=True)
        ]


def fit_whole_robot(per_motor_fit: FitResult, estimator: FloorEstimator) -> tuple[FitResult, RobotSpec]:
    """Return `per_motor_fit` with its models replaced by the whole-robot fit, and the fitted spec."""
    training_row_count, speeds = per_motor_fit.training_row_count, per_motor_fit.log.speeds
    solution = estimator.fit_parameters(slice(0, training_row_count))
    predicted = estimator.predict_speeds(solution.values)
    training_estimates = estimator.compute_motor_estimates(solution)
    held_out_solution = estimator.fit_parameters(slice(training_row_count, None), solution.values)
    held_out_estimates = estimator.compute_motor_estimates(held_out_solution)
    motors: list[MotorFit] = [
        replace(
            motor,
            model=training_estimates[wheel].model,
            uncertainty=training_estimates[wheel].uncertainty,
            fit_percent=compute_fit_percent(
                speeds[training_row_count:, wheel], predicted[training_row_count:, wheel]
            ),
            training_estimate=training_estimates[wheel],
            held_out_estimate=held_out_estimates[wheel],
        )
        for wheel, motor in enumerate(per_motor_fit.motors)
    ]
    if not estimator.has_suspended_fit:
        note = "the floor shows only the mean of the four motors: a suspended log tells them apart"
        per_motor_fit = replace(
            per_motor_fit, log=replace(per_motor_fit.log, notes=(*per_motor_fit.log.notes, note))
        )
    scores = per_motor_fit.scores | {
        WHOLE_ROBOT_KIND: float(np.mean([motor.fit_percent for motor in motors]))
    }
    fit = replace(per_motor_fit, kind=WHOLE_ROBOT_KIND, scores=scores, motors=motors, predicted=predicted)
    return fit, estimator.build_spec(solution.values)
