"""Identifies a robot's motors from its telemetry in ordinary play."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo.model.errors import UserError
from golazo.model.settings.robot import RobotDescription
from golazo_protocol.faults import WHEEL_NAMES
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.drive_reports import DriveReports
from golazo_tools.sysid.estimation import ParameterEstimate
from golazo_tools.sysid.fit_result import MIN_FIT_PERCENT, ModelEstimate
from golazo_tools.sysid.instrumental_variables import refine_estimate
from golazo_tools.sysid.match_telemetry import RobotSeries
from golazo_tools.sysid.mechanics import Axis, compute_motor_model
from golazo_tools.sysid.models import MotorModel
from golazo_tools.sysid.momentum_balance import MomentumBalance

MATCH_KIND = "whole robot, from play"
_MIN_DRIVING_TIME_S = 30.0
_MAX_GAIN_UNCERTAINTY = 0.04  # one standard deviation, so that a supported gain is within 10 %
_CELL_RANGE_V = 3.0, 4.5
_MIN_COMMANDED_RIM_SPEED_M_S = 0.3  # of the reports that are compared with the commands
_MAX_KINEMATIC_ERROR = 0.2  # median, as a fraction of the commanded wheel speeds
_MIN_COASTING_FRACTION = 0.01  # of the moving wheels' reports; with that many, some would show braking
_MIN_TURNING_SPEED_RAD_S = 5.0
_PASS_COUNT = 4  # each updates the temperatures and the outliers' weights
_PERTURBATION = 1e-4  # finite-difference step for propagating the covariance

# The parameters are the logarithms of factors on the initial spec, or multiples of the units below. The
# motors' torque constant, resistance, dead zone and friction each have one element per wheel, which is added
# to one that all wheels share. The yaw inertia and the speeds' delay follow.
_PRIOR_DEVIATIONS = np.array([*np.repeat([0.2, 0.25, 0.05, 0.12], WHEELS), 1.0, 1.0, 0.5, 0.5, 0.5, 0.3])
_MOTOR_PARAMETER_COUNT = 4
_DEAD_ZONE_UNIT = 0.1  # of full duty
_DELAY_UNIT_S = 0.01


class UnsupportedDataError(UserError):
    """The telemetry allows no fit at all."""


@dataclass(frozen=True)
class MatchFit:
    """A robot as identified from play.

    Attributes:
        initial_spec: The spec to which the parameters in `solution` apply.
        driving_time_s: The duration of the windows that were used.
        momentum_changes: Each window's forward and left change of momentum in N·s, from the encoders.
        impulses: The model's prediction of `momentum_changes`, from the duties.
        battery_currents: The current in A that the motors draw, for each of the `DriveReports`.
    """

    initial_spec: RobotSpec
    solution: ParameterEstimate
    driving_time_s: float
    momentum_changes: Table
    impulses: Table
    battery_currents: FloatArray

    @property
    def spec(self) -> RobotSpec:
        return _build_spec(self.initial_spec, self.solution.values)

    @property
    def fit_percent(self) -> float:
        """100 (1 − error / momentum change), with the medians of their norms, which ignore collisions."""
        errors, changes = np.linalg.norm(
            [self.impulses - self.momentum_changes, self.momentum_changes], axis=2
        )
        return float(100 * (1 - np.median(errors) / max(np.median(changes), 1e-9)))

    @property
    def rejection_reasons(self) -> list[str]:
        """One message for each motor whose gain is too uncertain."""
        return [
            f"the data cannot support a model of motor {number} ({name}): its gain is uncertain by "
            f"{estimate.uncertainty.gain / estimate.model.gain:.0%}; record faster driving "
            "in all directions, or run `golazo sysid`"
            for number, (name, estimate) in enumerate(
                zip(WHEEL_NAMES, self.compute_motor_estimates(), strict=True), 1
            )
            if not estimate.uncertainty.gain <= _MAX_GAIN_UNCERTAINTY * estimate.model.gain
        ]

    def propagate_uncertainty(self, evaluate: Callable[[RobotSpec], Any]) -> ParameterEstimate:
        """Return the flattened result of `evaluate(self.spec)`, with its covariance."""
        values = self.solution.values
        nominal, *perturbed = (
            np.ravel(evaluate(_build_spec(self.initial_spec, values + step)))
            for step in (0, *_PERTURBATION * np.eye(len(values)))
        )
        jacobian = (np.array(perturbed) - nominal) / _PERTURBATION
        return ParameterEstimate(nominal, jacobian.T @ self.solution.covariance @ jacobian)

    def compute_motor_estimates(self) -> list[ModelEstimate]:
        """Return each motor's equivalent model for rotation in place, as a floor fit does."""
        values, covariance = self.propagate_uncertainty(
            lambda spec: [compute_motor_model(spec, motor, Axis.TURNING) for motor in spec.motors]
        )
        rows = np.reshape([values, np.sqrt(covariance.diagonal())], (2, WHEELS, -1)).tolist()
        return [
            ModelEstimate(MotorModel(*model), MotorModel(*deviations))
            for model, deviations in zip(*rows, strict=True)
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "model": MATCH_KIND,
            "mount": "floor",
            "trained_s": self.driving_time_s,
            "battery_v": self.spec.battery,
            "fit_percent": self.fit_percent,
            "motors": [
                estimate.model._asdict()
                | {"uncertainty": estimate.uncertainty._asdict()}
                | {"wheel": name, "torque_constant": motor.torque_constant, "resistance": motor.resistance}
                for name, estimate, motor in zip(
                    WHEEL_NAMES, self.compute_motor_estimates(), self.spec.motors, strict=True
                )
            ],
            "supported": not self.rejection_reasons,
            "warnings": self.rejection_reasons,
        }


def fit_match(series: RobotSeries, initial_spec: RobotSpec) -> MatchFit:
    """Identify the robot of `series`, whose mass, wheel inertia and carpet are those of `initial_spec`.

    Raises:
        UnsupportedDataError: With the reason why `series` allows no fit.
    """
    reports, description = DriveReports.from_series(series), initial_spec.description
    if problem := next(_find_problems(series, reports, description), None):
        raise UnsupportedDataError(problem)
    balance = MomentumBalance(series, reports, description)
    if (driving_time_s := float(balance.durations_s.sum())) < _MIN_DRIVING_TIME_S:
        raise UnsupportedDataError(
            f"it drives freely for only {driving_time_s:.0f} s: record at least {_MIN_DRIVING_TIME_S:.0f} s"
        )
    initial_spec = replace(initial_spec, battery=float(np.median(reports.battery_v)))

    instruments, covariates = (
        _build_instruments(series, balance, initial_spec),
        balance.compute_sampling_errors(),
    )
    heating_ohms, values = np.zeros_like(reports.speeds), np.zeros(len(_PRIOR_DEVIATIONS))

    def compute_sides(values: FloatArray) -> tuple[Table, Table]:
        spec = _build_spec(initial_spec, values)
        currents = reports.compute_currents(spec, heating_ohms)
        impulses = balance.compute_impulses(spec, currents, values[-1] * _DELAY_UNIT_S)
        return balance.compute_momentum_changes(spec), impulses

    for _ in range(_PASS_COUNT):
        spec = _build_spec(initial_spec, values)
        heating_ohms[:] = reports.estimate_heating(spec, reports.compute_currents(spec, heating_ohms))
        solution = refine_estimate(
            lambda values: np.subtract(*compute_sides(values)),
            values,
            _PRIOR_DEVIATIONS,
            instruments,
            covariates,
        )
        values = solution.values
    changes, impulses = (table[:, : Axis.TURNING] for table in compute_sides(values))
    currents = reports.compute_currents(_build_spec(initial_spec, values), heating_ohms)
    fit = MatchFit(
        initial_spec, solution, driving_time_s, changes, impulses, (reports.duties * currents).sum(axis=1)
    )
    if not fit.fit_percent >= MIN_FIT_PERCENT:
        raise UnsupportedDataError(
            f"its duties explain only {max(fit.fit_percent, 0):.0f} % of its motion: run `golazo robot check`"
        )
    return fit


def _find_problems(
    series: RobotSeries, reports: DriveReports, description: RobotDescription
) -> Iterator[str]:
    if not len(reports.times):
        yield "its reports have no wheel speeds and duties: record with Golazo's radio, or `golazo match`"
    remedy = "pass the --settings with which it played"
    battery_v, geometry = np.median(reports.battery_v), description.geometry
    if not _CELL_RANGE_V[0] <= battery_v / description.battery_cells <= _CELL_RANGE_V[1]:
        cell_count = description.battery_cells
        yield f"its battery has {battery_v:.1f} V, but robot.battery_cells is {cell_count}: {remedy}"
    commanded = reports.get_commanded_speeds(series, geometry)
    errors, magnitudes = np.linalg.norm([reports.speeds - commanded, commanded], axis=2)
    is_moving = magnitudes * geometry.radius > _MIN_COMMANDED_RIM_SPEED_M_S * WHEELS**0.5
    if (
        is_moving.any()
        and (error := np.median(errors[is_moving] / magnitudes[is_moving])) > _MAX_KINEMATIC_ERROR
    ):
        yield f"its wheel speeds differ by {error:.0%} from the commands for the wheels in [robot]: {remedy}"
    is_coasting = (reports.duties == 0) & (np.abs(reports.speeds) > _MIN_TURNING_SPEED_RAD_S)
    if is_coasting.mean() > _MIN_COASTING_FRACTION and not reports.is_braking.any():
        yield "its firmware does not report braking: run `golazo flash`, and record again"


def _build_spec(initial_spec: RobotSpec, values: FloatArray) -> RobotSpec:
    wheel_values, shared_values, (yaw_inertia, _) = np.split(values, [_MOTOR_PARAMETER_COUNT * WHEELS, -2])
    motors = tuple(
        replace(
            motor,
            torque_constant=motor.torque_constant * float(np.exp(torque_constant)),
            resistance=motor.resistance * float(np.exp(resistance)),
            dead_zone=max(0.0, motor.dead_zone + _DEAD_ZONE_UNIT * float(dead_zone)),
            friction=motor.friction * float(np.exp(friction)),
        )
        for motor, (torque_constant, resistance, dead_zone, friction) in zip(
            initial_spec.motors, wheel_values.reshape(-1, WHEELS).T + shared_values, strict=True
        )
    )
    return replace(
        initial_spec, motors=motors, yaw_inertia=initial_spec.yaw_inertia * float(np.exp(yaw_inertia))
    )


def _build_instruments(series: RobotSeries, balance: MomentumBalance, spec: RobotSpec) -> Table:
    """Return, for each window, the terms of the model as the commands alone predict them."""
    geometry, durations_s = spec.description.geometry, balance.durations_s
    start, middle, end = (
        series.get_velocities(balance.start_times + fraction * durations_s) for fraction in (0.0, 0.5, 1.0)
    )
    forward, left, spin = middle.T
    rotation = np.column_stack([-spin * left, spin * forward, 0 * spin])
    accelerations = (end - start) / durations_s[:, None] + rotation
    forces = accelerations * [spec.mass, spec.mass, spec.yaw_inertia] @ geometry.to_body / geometry.radius
    rim_speeds = middle @ geometry.to_rims.T
    # Smooth signs, for friction and the dead zone: they saturate above about 0.2 m/s and 0.5 N.
    directions, force_signs = np.tanh(rim_speeds / 0.2), np.tanh(forces / 0.5)
    return np.column_stack(
        [
            *(start, middle, end, rotation, directions, force_signs),
            *(rim_speeds * np.abs(force_signs), rim_speeds * force_signs * directions),
        ]
    )
