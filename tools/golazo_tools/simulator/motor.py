"""The model of a motor with its driver, gears and wheel, and the nominal one for a robot description."""

from dataclasses import dataclass

from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription

_REFERENCE_YAW_INERTIA = 0.009  # kg·m²; a radius of gyration of 60 mm


@dataclass(frozen=True)
class Motor:
    """All values are referred to the wheel. The defaults are fitted to logs of a real direct-drive robot."""

    torque_constant: float = 0.0251  # Nm/A, and V per rad/s
    resistance: float = 0.88  # ohm at room temperature, with the driver and cables
    dead_zone: float = 0.076  # fraction of full duty
    inertia: float = 9e-5  # kg·m²
    friction: float = 0.0077  # Nm
    drag: float = 5e-5  # Nm per rad/s
    peak_current: float = 10.0  # A


def derive_motor(description: RobotDescription) -> Motor:
    """Return the motor of `description`.

    A data sheet gives neither the wheel's inertia nor the friction, so these are scaled from the reference
    robot's: the inertia with the square of the radius, and the friction with the motor's rated torque.
    """
    reference, gear_ratio = REFERENCE_DESCRIPTION, description.gear_ratio
    wheel_inertia = (Motor.inertia - reference.motor_inertia) * (
        description.wheel_radius / reference.wheel_radius
    ) ** 2
    torque, reference_torque = (
        robot.motor_torque_constant * robot.continuous_current for robot in (description, reference)
    )
    size = min(1.0, torque / reference_torque)
    values = (
        description.wheel_torque_constant,
        description.motor_resistance + description.driver_resistance,
        description.driver_dead_zone,
        wheel_inertia + description.motor_inertia * gear_ratio**2,
        Motor.friction * size * gear_ratio,
        Motor.drag * size * gear_ratio**2,
        description.current_limit,
    )
    return Motor(*(float(f"{value:.9g}") for value in values))  # removes the sums' rounding errors


def estimate_yaw_inertia(mass_kg: float) -> float:
    """Return the yaw inertia in kg·m² of a robot of the league's size."""
    return _REFERENCE_YAW_INERTIA * (mass_kg / REFERENCE_DESCRIPTION.mass)
