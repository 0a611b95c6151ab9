"""Range checks on an identified model. A log with wrong units fits well, but fails these checks."""

from golazo.model.errors import UserError
lazy from golazo_tools.simulator.spec import RobotSpec

# A wheel's speed at full duty without load: 1.5 to 46 m/s at a radius of 31 mm. The reference robot has 650.
MIN_FREE_SPEED_RAD_S = 50.0
MAX_FREE_SPEED_RAD_S = 1500.0
_MAX_TORQUE_CONSTANT_RATIO = 4.0  # the smallest error in a speed's unit, rev/s for rad/s, gives 6.3
UNITS_HINT = "fit the log again with the right --speed-unit, --pwm-unit, --battery and --mount"


def describe_implausible_speed(motor_number: int, free_speed_rad_s: float) -> str | None:
    """Return the message for a `free_speed_rad_s` that is out of range, or None."""
    if MIN_FREE_SPEED_RAD_S <= free_speed_rad_s <= MAX_FREE_SPEED_RAD_S:
        return None
    return (
        f"the model is implausible: wheel {motor_number} would reach {free_speed_rad_s:.0f} rad/s "
        f"at full duty, expected {MIN_FREE_SPEED_RAD_S:.0f} to {MAX_FREE_SPEED_RAD_S:.0f}: {UNITS_HINT}"
    )


def require_described_motors(spec: RobotSpec) -> None:
    """Raise `UserError` if a motor of `spec` is far from its description, as after a wrong speed unit."""
    expected = spec.description.wheel_torque_constant
    for motor_number, motor in enumerate(spec.motors, 1):
        if not 1 / _MAX_TORQUE_CONSTANT_RATIO < motor.torque_constant / expected < _MAX_TORQUE_CONSTANT_RATIO:
            raise UserError(
                f"motor {motor_number} has {motor.torque_constant:.3g} Nm/A at the wheel, but the settings' "
                f"[robot] table gives {expected:.3g}: correct that table, or {UNITS_HINT}"
            )


def require_plausible_motors(spec: RobotSpec) -> None:
    """Raise `UserError` if the no-load speed of a motor of `spec` is out of range."""
    for motor_number, motor in enumerate(spec.motors, 1):
        if message := describe_implausible_speed(motor_number, spec.battery / motor.torque_constant):
            raise UserError(message)
