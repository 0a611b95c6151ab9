"""Computes wheel PI gains and feed-forward for a model, and verifies them with the firmware's controller."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.ball_model import GRAVITY_M_S2
from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo_firmware.parameters import NAMES
from golazo_firmware.robot import wheel_control
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator import derivation
from golazo_tools.simulator.robot_file import RobotModel
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.host_gains import simulate_point_to_point, tune_host_gains
from golazo_tools.sysid.log import Mount
from golazo_tools.sysid.margins import Margins, compute_margins
from golazo_tools.sysid.mechanics import Axis, compute_body_inertias, compute_motor_model
from golazo_tools.sysid.plausibility import UNITS_HINT, require_described_motors, require_plausible_motors
from golazo_tools.sysid.rig import SimulatedRig
from golazo_tools.sysid.thermal_simulation import simulate_peak_temperature
from golazo_tools.sysid.validate import TransientResponse, measure_transient_response

_TIME_CONSTANTS_TO_SETTLE = 3  # to within 5 %
_REDUCTION_FACTOR = 0.95  # applied to the loop bandwidth, or the motion limits, per iteration
_MIN_ACCELERATION_SCALE = 0.3
_MAX_REDUCTION_STEPS = 100
_WARM_RESISTANCE_FACTOR = 1.06  # voltage per torque with the windings 30 K warmer than during identification
_ACCELERATION_SETTINGS = ("acceleration", "braking", "sustained_acceleration")
_HOST_SIMULATION_S = 30.0


@dataclass(frozen=True)
class TuningSpec:
    """Performance, stability and thermal requirements of the wheel loops."""

    settling_time_s: float = 0.25
    phase_margin_deg: float = 45.0
    gain_margin_db: float = 6.0
    max_winding_temperature_c: float = 100.0  # where the firmware starts to derate the current
    overshoot_percent: float = 5.0
    ramp_lag_s: float = 0.020
    delay_s: float = 0.0005  # of the driver and winding, in addition to the firmware's tick and filter


@dataclass(frozen=True)
class TuningResult:
    """The tuned parameters and settings, with their predicted performance."""

    model: RobotModel  # with the new drive parameters
    tuning_spec: TuningSpec
    margins: dict[str, Margins]  # of the worst wheel, suspended and along each axis
    response: TransientResponse
    max_winding_temperature_c: float
    settings: Settings
    path_error_m: float  # RMS, with `settings`
    warnings: list[str]

    def as_dict(self) -> dict[str, Any]:
        return {
            "parameters": dict(zip(NAMES, self.model.spec.drive_parameters, strict=False)),
            "margins": {name: margins._asdict() for name, margins in self.margins.items()},
            "predicted": vars(self.response)
            | {
                "hottest_winding_c": self.max_winding_temperature_c,
                "path_error_mm": 1000 * self.path_error_m,
            },
            "motion": self.settings.motion.model_dump(),
            "warnings": self.warnings,
        }


def tune_robot(model: RobotModel, tuning_spec: TuningSpec, settings: Settings) -> TuningResult:
    """Tune the wheel loops, the acceleration limits and the host's PID of `model` to `tuning_spec`."""
    if tuning_spec.max_winding_temperature_c == TuningSpec.max_winding_temperature_c:
        derating_c = derivation.get_derating_temperature(model.spec.description)
        tuning_spec = replace(
            tuning_spec, max_winding_temperature_c=min(tuning_spec.max_winding_temperature_c, derating_c)
        )
    spec = tune_wheels(model.spec, tuning_spec)
    response = measure_transient_response(SimulatedRig(spec))
    derated_settings, peak_temperature_c = _derate_acceleration(
        spec, settings, tuning_spec.max_winding_temperature_c
    )
    tuned_settings = tune_host_gains(derated_settings, response.ramp_lag_s)
    warnings = _list_unmet_requirements(response, tuning_spec)
    if derated_settings != settings:
        warnings.append(
            f"to stay below {tuning_spec.max_winding_temperature_c:g} °C, acceleration is lowered to "
            f"{derated_settings.motion.acceleration:g} m/s² "
            f"and braking to {derated_settings.motion.braking:g}"
        )
    if Mount.FLOOR not in model.measured:
        warnings.append("without a log from the floor, the motors' strength is nominal")
    if Mount.SUSPENDED not in model.measured:
        warnings.append("without a suspended log, the margins of a wheel in the air are nominal")
    path_error_m = simulate_point_to_point(spec, tuned_settings, _HOST_SIMULATION_S).path_error_m
    return TuningResult(
        replace(model, spec=spec),
        tuning_spec,
        compute_worst_margins(spec, tuning_spec.delay_s),
        response,
        peak_temperature_c,
        tuned_settings,
        path_error_m,
        warnings,
    )


def tune_wheels(spec: RobotSpec, tuning_spec: TuningSpec) -> RobotSpec:
    """Return `spec` with drive parameters for `tuning_spec`.

    The initial bandwidth lets feedback alone settle the axis with the highest inertia in the specified time.
    It is reduced until the stability margins are met.
    """
    require_representable_model(spec)
    bandwidth = _TIME_CONSTANTS_TO_SETTLE / tuning_spec.settling_time_s
    for _ in range(_MAX_REDUCTION_STEPS):
        parameters = _compute_parameters(spec, bandwidth)
        bandwidth *= _REDUCTION_FACTOR
        # Only the PI gains can exceed their maximum, and they decrease with the bandwidth.
        kp = parameters[wheel_control.KP : wheel_control.KI].max()
        if np.any(parameters > wheel_control.MAX_VALUES) or kp > derivation.compute_max_kp(spec.description):
            continue
        tuned = replace(spec, drive_parameters=tuple(map(int, parameters)))
        worst_margins = compute_worst_margins(tuned, tuning_spec.delay_s).values()
        if all(
            margins.phase >= tuning_spec.phase_margin_deg and margins.gain >= tuning_spec.gain_margin_db
            for margins in worst_margins
        ):
            return tuned
    raise UserError(
        f"no PI gains satisfy --phase-margin {tuning_spec.phase_margin_deg:g}° and "
        f"--gain-margin {tuning_spec.gain_margin_db:g} dB: decrease the margins"
    )


def require_representable_model(spec: RobotSpec) -> None:
    """Raise `UserError` if `spec` is implausible, or its feed-forward is outside the firmware's ranges."""
    require_plausible_motors(spec)
    require_described_motors(spec)
    values = _compute_parameters(spec, bandwidth=0.0)
    for name, value, minimum, maximum in zip(
        NAMES, values, wheel_control.MIN_VALUES, wheel_control.MAX_VALUES, strict=False
    ):
        if not minimum <= value <= maximum:
            raise UserError(
                f"the model needs {name} = {value:.0f}, but the firmware takes {minimum} to {maximum}: "
                f"{UNITS_HINT}"
            )


def _compute_parameters(spec: RobotSpec, bandwidth: float) -> FloatArray:
    """Return the drive parameters: the model as feed-forward, and PI gains for `bandwidth`.

    `bandwidth` is the error decay rate in 1/s on the axis with the highest inertia.
    """
    values, reflected_inertias = np.zeros(wheel_control.PARAMETER_COUNT), compute_body_inertias(spec)
    millivolts_per_torque = [1000 * motor.resistance / motor.torque_constant for motor in spec.motors]
    for wheel, (motor, per_torque) in enumerate(zip(spec.motors, millivolts_per_torque, strict=True)):
        values[wheel_control.KP + wheel] = bandwidth * (motor.inertia + reflected_inertias.max()) * per_torque
        values[wheel_control.KI + wheel] = bandwidth * values[wheel_control.KP + wheel]
        values[wheel_control.BACK_EMF + wheel] = 100_000 * motor.torque_constant
        values[wheel_control.FRICTION + wheel] = (
            motor.friction + spec.carpet_friction * spec.description.wheel_radius / WHEELS
        ) * per_torque
        values[wheel_control.PUSH_SCALE + wheel] = 100 * per_torque / fmean(millivolts_per_torque)
        values[wheel_control.DEAD_ZONE + wheel] = motor.dead_zone * wheel_control.FULL_DUTY
    inertias = [fmean(motor.inertia for motor in spec.motors), *reflected_inertias * _WARM_RESISTANCE_FACTOR]
    values[wheel_control.WHEEL_INERTIA : wheel_control.RESISTANCE] = (
        10 * fmean(millivolts_per_torque) * np.array(inertias)
    )
    values[wheel_control.RESISTANCE] = 1000 * fmean(motor.resistance for motor in spec.motors)
    slip_torque = spec.traction * spec.mass * GRAVITY_M_S2 / WHEELS * spec.description.wheel_radius
    values[wheel_control.RAMP_CURRENT] = min(
        1000
        * slip_torque
        * derivation.compute_rotor_load_scale(spec.description)
        / fmean(motor.torque_constant for motor in spec.motors),
        1000 * derivation.MAX_RAMP_CURRENT_FRACTION * spec.description.current_limit,
    )
    return np.rint(values)


def compute_worst_margins(spec: RobotSpec, delay_s: float) -> dict[str, Margins]:
    """Return the lowest margins over the wheels, suspended and along each axis.

    A slipping or lifted wheel has the lowest inertia, and therefore the lowest margins.
    """
    worst_margins = {}
    for axis in (None, *Axis):
        wheel_margins = []
        for wheel, motor in enumerate(spec.motors):
            model = compute_motor_model(spec, motor, axis)
            kp, ki = (
                spec.drive_parameters[offset + wheel] / 1000
                for offset in (wheel_control.KP, wheel_control.KI)
            )
            wheel_margins.append(
                compute_margins(kp, ki, model.gain * 100 / spec.battery, model.time_constant, delay_s)
            )
        worst_margins["suspended" if axis is None else axis.name.lower()] = min(wheel_margins)._replace(
            gain=min(margins.gain for margins in wheel_margins)
        )
    return worst_margins


def _derate_acceleration(spec: RobotSpec, settings: Settings, limit_c: float) -> tuple[Settings, float]:
    """Return `settings` with accelerations reduced to meet `limit_c`, and the peak temperature in °C.

    Heating is proportional to the square of the acceleration, and almost independent of the gains.
    """
    scale, limits, ambient_c = 1.0, settings.motion, SimulatedRig(spec).winding_temperature_c
    while (peak_temperature_c := simulate_peak_temperature(spec, limits)) > limit_c:
        scale *= min(
            _REDUCTION_FACTOR, (max(0.0, limit_c - ambient_c) / (peak_temperature_c - ambient_c)) ** 0.5
        )
        if scale < _MIN_ACCELERATION_SCALE:
            raise UserError(
                f"the windings reach {peak_temperature_c:.0f} °C, and --hottest {limit_c:g} "
                f"would need less than {_MIN_ACCELERATION_SCALE:.0%} of the acceleration limits: "
                "increase --hottest"
            )
        scaled_limits = {
            name: round(getattr(settings.motion, name) * scale, 2) for name in _ACCELERATION_SETTINGS
        }
        limits = settings.motion.model_copy(update=scaled_limits)
    return settings.model_copy(update={"motion": limits}), peak_temperature_c


def _list_unmet_requirements(response: TransientResponse, tuning_spec: TuningSpec) -> list[str]:
    """Return a warning for each requirement of `tuning_spec` that `response` does not meet."""
    checks = (
        ("settling time", 1000 * response.settling_s, 1000 * tuning_spec.settling_time_s, "ms"),
        ("overshoot", response.overshoot_percent, tuning_spec.overshoot_percent, "%"),
        ("ramp lag", 1000 * response.ramp_lag_s, 1000 * tuning_spec.ramp_lag_s, "ms"),
    )
    return [
        f"the {name} will be {value:.0f} {unit}, not {required:.0f}: traction and margins allow no better"
        for name, value, required, unit in checks
        if value > required
    ]
