"""Derives the firmware's integers from a robot description, for real, virtual and simulated robots alike.

Thresholds and gains that follow from no formula are the reference robot's, scaled by the physical quantity
that they depend on.
"""

import math
from functools import cache

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.errors import UserError
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription, RobotSettings
from golazo_firmware.parameters import NAMES
from golazo_firmware.robot import heat, wheel_control
from golazo_protocol import samples
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.motor import derive_motor, estimate_yaw_inertia

MAX_RAMP_CURRENT_FRACTION = 0.9  # of the current limit

_MAX_SPEED_MM_S, _MAX_SPIN_MRAD_S = 8000, 64_000  # above any real robot's limits
_MAX_ENCODER_RATE_HZ = 3e6  # the encoder inputs' filter rejects shorter levels
_MIN_MRAD_S_PER_COUNT = 250  # so that rounding it changes the speed by at most 0.2 %
_MAX_THERMAL_RISE = 2**29  # of each of two nodes, whose sum must be below 2^30
_MAX_RIPPLE_FRACTION = 0.15  # of the current limit, from one encoder count through the proportional gain
_SPEED_FILTER_TICKS = 4
_DERATING_MARGIN_K = 25  # below the motor's rating, the current limit starts to fall
_TUNING_TOLERANCE = 0.15  # the relative change of a drivetrain that tuned gains tolerate

# The reference robot's values.
_ROTATION_DIVISORS = (3883, 6664)  # forward and left
_DERATED_CURRENT_MA = 2000  # about half the continuous rating
_JITTER_COUNTS = 2
_FAST_COUNTS = 50  # in 8 ms: 10 rad/s
_MIN_DRIVE_CURRENT_MA = 2500  # six times the friction current
_RUNAWAY_CURRENT_MA = 8000  # a wheel slips at 6 A
_RUNAWAY_GAIN_MRAD_S, _MIN_RUNAWAY_GAIN_MRAD_S = 15_000, 2000


def validate_robot_settings(robot: RobotSettings) -> None:
    """Raise `UserError`, naming the key, if a description in `robot` would overflow the tick's integers."""
    for robot_id in (None, *robot.by_id):
        try:
            derive_constants(robot.get_description(robot_id))
            derive_drive_parameters(robot.get_description(robot_id))
        except UserError as error:
            if robot_id is None:
                raise
            raise UserError(f"robot {robot_id}: {error}") from error


@cache
def derive_constants(description: RobotDescription) -> dict[str, list[int]]:
    """Return the constants of each firmware module, in the order of that module's offsets."""
    return {
        "drive": _derive_drive_constants(description),
        "wiring": [
            *description.motor_connectors,
            *description.motor_directions,
            *description.encoder_connectors,
            *description.encoder_directions,
            derive_count_shift(description),
        ],
        "thermal": _derive_thermal_constants(description),
        "monitor": _derive_monitor_constants(description),
        "battery": [description.battery_cells],
        "kicker": [
            description.kicker_voltage,
            round(1e6 * description.max_kick_pulse),
            round(wheel_control.FULL_DUTY * description.dribbler_duty),
        ],
    }


def derive_count_shift(description: RobotDescription) -> int:
    """Return how many low bits of the encoder count the firmware drops."""
    top_speed_rad_s = min(description.no_load_speed, _MAX_SPEED_MM_S / 1000) / description.wheel_radius
    rate_hz = top_speed_rad_s / math.tau * description.wheel_counts
    if rate_hz > _MAX_ENCODER_RATE_HZ:
        raise UserError(
            f"robot.encoder_counts = {description.encoder_counts:g} counts too fast for the encoder inputs: "
            f"expected at most {description.encoder_counts * _MAX_ENCODER_RATE_HZ / rate_hz:.0f}"
        )
    divisor = max(
        rate_hz / 1000 / samples.MAX_COUNTS,
        _MIN_MRAD_S_PER_COUNT * description.wheel_counts / (1e6 * math.tau),
    )
    return max(0, math.ceil(math.log2(divisor)))


def compute_speed_per_count(description: RobotDescription) -> float:
    """Return the wheel speed in rad/s for one count per tick, as the controller and its samples count."""
    return 1000 * math.tau / description.wheel_counts * (1 << derive_count_shift(description))


def get_derating_temperature(description: RobotDescription) -> int:
    """Return the estimated winding temperature in °C above which the firmware lowers the current limit."""
    return round(description.max_winding_temperature) - _DERATING_MARGIN_K


@cache
def derive_drive_parameters(description: RobotDescription) -> tuple[int, ...]:
    """Return the wheel controller's parameters for a robot that `golazo sysid` has not tuned."""
    scales = _compute_parameter_scales(description) / _compute_parameter_scales(REFERENCE_DESCRIPTION)
    values, motor = scales * wheel_control.DEFAULTS, derive_motor(description)
    gains = slice(wheel_control.KP, wheel_control.KI), slice(wheel_control.KI, wheel_control.BACK_EMF)
    # A wheel in the air must keep the reference robot's stability margins, and a coarse encoder must not
    # saturate the current.
    stable_kp = wheel_control.DEFAULTS[wheel_control.KP] * scales[wheel_control.WHEEL_INERTIA]
    kp = min(stable_kp, compute_max_kp(description), wheel_control.MAX_VALUES[wheel_control.KP])
    reduction = min(1.0, kp / values[wheel_control.KP])
    values[gains[0]] *= reduction
    values[gains[1]] = min(
        values[wheel_control.KI] * reduction**2, wheel_control.MAX_VALUES[wheel_control.KI]
    )
    values[wheel_control.DEAD_ZONE : wheel_control.DEAD_ZONE + WHEELS] = (
        motor.dead_zone * wheel_control.FULL_DUTY
    )
    values[wheel_control.RAMP_CURRENT] = np.clip(
        values[wheel_control.RAMP_CURRENT],
        wheel_control.MIN_VALUES[wheel_control.RAMP_CURRENT],
        1000 * MAX_RAMP_CURRENT_FRACTION * motor.peak_current,
    )
    parameters = tuple(round(value) for value in values.tolist())
    _require_parameters_in_range(description, parameters)
    return parameters


def compute_max_kp(description: RobotDescription) -> float:
    """Return the proportional gain in mV per rad/s at which the encoder's steps cause too much ripple."""
    motor = derive_motor(description)
    ripple_mv = 1000 * _MAX_RIPPLE_FRACTION * motor.peak_current * motor.resistance
    return ripple_mv * _SPEED_FILTER_TICKS / compute_speed_per_count(description)


def compute_rotor_load_scale(description: RobotDescription) -> float:
    """Return the ratio of a motor's torque to the torque at the floor, relative to the reference robot's."""
    ratio, reference_ratio = (
        1 + derive_motor(robot).inertia / _compute_body_inertias(robot)[:2].mean()
        for robot in (description, REFERENCE_DESCRIPTION)
    )
    return float(ratio / reference_ratio)


def is_tuning_transferable(source: RobotDescription, target: RobotDescription) -> bool:
    """Return whether a model and gains that were identified with `source` are valid for `target`."""
    source_values, target_values = (
        [robot.wheel_counts, *derive_drive_parameters(robot)] for robot in (source, target)
    )
    return bool(np.allclose(source_values, target_values, rtol=_TUNING_TOLERANCE, atol=1))


def _compute_body_inertias(description: RobotDescription) -> FloatArray:
    return description.geometry.reflect_inertias(description.mass, estimate_yaw_inertia(description.mass))


def _compute_parameter_scales(description: RobotDescription) -> FloatArray:
    """Return the physical quantity to which each parameter is proportional."""
    motor, body_inertias = derive_motor(description), _compute_body_inertias(description)
    volts_per_torque = motor.resistance / motor.torque_constant
    scales = np.ones(wheel_control.PARAMETER_COUNT)
    scales[wheel_control.KP : wheel_control.BACK_EMF] = (
        motor.inertia + body_inertias.max()
    ) * volts_per_torque
    scales[wheel_control.BACK_EMF : wheel_control.FRICTION] = motor.torque_constant
    scales[wheel_control.FRICTION : wheel_control.DEAD_ZONE] = motor.friction * volts_per_torque
    scales[wheel_control.WHEEL_INERTIA : wheel_control.RESISTANCE] = (
        np.array([motor.inertia, *body_inertias]) * volts_per_torque
    )
    scales[wheel_control.RESISTANCE] = motor.resistance
    scales[wheel_control.RAMP_CURRENT] = (
        compute_rotor_load_scale(description) / description.force_ratio_per_amp
    )
    return scales


def _require_parameters_in_range(description: RobotDescription, parameters: tuple[int, ...]) -> None:
    """Each parameter that can exceed its range is proportional to the key that the error names."""
    for index, (value, maximum) in enumerate(zip(parameters, wheel_control.MAX_VALUES, strict=True)):
        if value <= maximum:
            continue
        if wheel_control.BACK_EMF <= index < wheel_control.FRICTION:
            key = "gear_ratio"
        elif wheel_control.BODY_INERTIA <= index < wheel_control.RESISTANCE:
            key = "mass"
        else:
            key = "motor_resistance"
        actual = getattr(description, key)
        raise UserError(
            f"robot.{key} = {actual:g} would overflow the firmware's integers ({NAMES[index]} = {value}): "
            f"expected at most about {actual * maximum / value:.3g} with these motors and wheels"
        )


def _compute_divisor_scales(description: RobotDescription) -> FloatArray:
    """Return the quantities to which the divisors of the rotation compensation are proportional."""
    forward_norm, left_norm, rotation_norm = description.geometry.axis_norms
    return np.array([forward_norm / left_norm / rotation_norm, left_norm / forward_norm / rotation_norm])


def _derive_drive_constants(description: RobotDescription) -> list[int]:
    geometry = description.geometry
    per_forward, per_left, per_spin = np.rint(1000 * geometry.to_wheels.T)
    top_speed_mrad_s = (
        (np.abs(per_forward) + np.abs(per_left)).max() * _MAX_SPEED_MM_S + per_spin[0] * _MAX_SPIN_MRAD_S
    ) / 1000
    limit_scale = min(1.0, wheel_control.MAX_WHEEL_SPEED_MRAD_S / top_speed_mrad_s)
    divisors = (
        _compute_divisor_scales(description)
        / _compute_divisor_scales(REFERENCE_DESCRIPTION)
        * _ROTATION_DIVISORS
    )
    mrad_s_per_count = round(1000 * compute_speed_per_count(description))
    values = [
        *per_forward,
        *per_left,
        per_spin[0],
        _MAX_SPEED_MM_S * limit_scale,
        _MAX_SPIN_MRAD_S * limit_scale,
        *np.rint(1000 * geometry.force_distribution).flat,
        *np.rint(divisors),
        mrad_s_per_count,
        wheel_control.MAX_WHEEL_SPEED_MRAD_S // mrad_s_per_count,
    ]
    return [int(value) for value in values]


def _derive_thermal_constants(description: RobotDescription) -> list[int]:
    milliohms = round(1000 * description.motor_resistance)
    fast, slow = (
        round(100 * resistance)
        for resistance in (description.winding_thermal_resistance, description.housing_thermal_resistance)
    )
    hot_milliohms = 2 * milliohms  # the most that the thermal model assumes
    safe_deciamps = math.isqrt(_MAX_THERMAL_RISE * 100 // max(fast, slow, 100) // hot_milliohms)
    peak_ma = round(1000 * description.current_limit)
    if 100 * safe_deciamps < peak_ma:
        raise UserError(
            f"robot.current_limit = {description.current_limit:g} would overflow the firmware's integers: "
            f"expected at most {safe_deciamps / 10:g} with this motor's electrical and thermal resistances"
        )
    rating_scale = description.continuous_current / REFERENCE_DESCRIPTION.continuous_current
    return [
        milliohms,
        fast,
        round(1000 * description.winding_time_constant) // heat.STEP_MS,
        slow,
        round(1000 * description.housing_time_constant) // heat.STEP_MS,
        min(2 * peak_ma // 100, safe_deciamps),
        get_derating_temperature(description),
        peak_ma,
        min(round(_DERATED_CURRENT_MA * rating_scale), peak_ma),
    ]


def _derive_monitor_constants(description: RobotDescription) -> list[int]:
    reference, motor = REFERENCE_DESCRIPTION, derive_motor(description)
    jitter_counts = _JITTER_COUNTS << derive_count_shift(description)
    # A stalled motor's current is also limited by the battery voltage.
    stall_current = min(motor.peak_current, description.battery_v * (1 - motor.dead_zone) / motor.resistance)
    limit_scale = stall_current / reference.current_limit
    slip_scale = reference.force_ratio_per_amp / description.force_ratio_per_amp
    min_drive_current_ma = round(_MIN_DRIVE_CURRENT_MA * limit_scale)
    # With a reversed encoder, the speed levels off at a value that is proportional to this.
    runaway_speed, reference_runaway_speed = (
        current * robot_motor.resistance / robot_motor.torque_constant
        for current, robot_motor in (
            (stall_current, motor),
            (reference.current_limit, derive_motor(reference)),
        )
    )
    runaway_gain = _RUNAWAY_GAIN_MRAD_S * min(1.0, runaway_speed / reference_runaway_speed)
    return [
        jitter_counts,
        max(round(_FAST_COUNTS * description.wheel_counts / reference.wheel_counts), 2 * jitter_counts),
        min_drive_current_ma,
        max(round(_RUNAWAY_CURRENT_MA * min(limit_scale, slip_scale)), min_drive_current_ma),
        round(max(runaway_gain, _MIN_RUNAWAY_GAIN_MRAD_S, 1000 * compute_speed_per_count(description) / 2)),
    ]
