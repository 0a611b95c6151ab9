"""The physical parameters of a simulated robot. The defaults are the reference robot of docs/simulator.md."""

import random
from dataclasses import dataclass, replace

from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription, RobotSettings
from golazo_firmware.robot import wheel_control
from golazo_tools.simulator.derivation import derive_drive_parameters, is_tuning_transferable
from golazo_tools.simulator.motor import Motor as Motor
from golazo_tools.simulator.motor import derive_motor, estimate_yaw_inertia

_DEFAULT_SETTINGS = RobotSettings()
_PLUNGER_DELAY_S = 0.0004  # from the start of a coil pulse until the plunger moves
_SPEED_PER_VOLT_SECOND = 8.0  # 6.5 m/s takes 4.5 ms at 200 V


@dataclass(frozen=True)
class RobotSpec:
    """The physical and controller parameters of a robot. Derive a variant with `dataclasses.replace`."""

    motors: tuple[Motor, ...] = (Motor(),) * 4
    drive_parameters: tuple[int, ...] = wheel_control.DEFAULTS  # as stored on a robot
    battery: float = 16.4  # V
    mass: float = 2.5  # kg
    yaw_inertia: float = 0.009  # kg·m²
    traction: float = 0.8  # friction coefficient of wheel on carpet
    carpet_friction: float = 0.34  # N of Coulomb friction on all four wheels, in any direction
    carpet_drag: float = 0.42  # N per m/s of viscous drag on all four wheels, in any direction
    center_to_dribbler: float = _DEFAULT_SETTINGS.center_to_dribbler  # m
    dribbler_width: float = _DEFAULT_SETTINGS.dribbler_width  # m
    dribbler_acceleration: float = _DEFAULT_SETTINGS.dribbler_acceleration  # m/s², at full dribbler speed
    has_dribbler: bool = True
    has_chipper: bool = True
    max_kick_speed: float = 7.5  # m/s: enough for a foul
    max_chip_speed: float = 5.5  # m/s
    recharge_time: float = 1.5  # s after a kick at the maximum speed
    # The source of the wheel geometry, the encoders, the thermal values and the firmware's constants.
    description: RobotDescription = REFERENCE_DESCRIPTION
    by_id: tuple[tuple[int, RobotSpec], ...] = ()  # the robots of a team that differ from this one

    def select_robot(self, robot_id: int) -> RobotSpec:
        """Return the spec of robot `robot_id` in a team that this spec describes."""
        return dict(self.by_id).get(robot_id, self)


REFERENCE_ROBOT = RobotSpec()


def build_spec(description: RobotDescription, base: RobotSpec = REFERENCE_ROBOT) -> RobotSpec:
    """Create the nominal, untuned robot of a description.

    Args:
        description: The robot's hardware.
        base: The source of the values that `description` does not determine.

    Returns:
        The parameters to pass to `Simulator` or `Simulator.place_robot`.
    """
    return replace(
        base,
        motors=(derive_motor(description),) * 4,
        drive_parameters=derive_drive_parameters(description),
        battery=description.battery_v,
        mass=description.mass,
        yaw_inertia=estimate_yaw_inertia(description.mass),
        description=description,
        by_id=(),
    )


def adapt_spec(spec: RobotSpec, description: RobotDescription) -> RobotSpec | None:
    """Return `spec` with the hardware of `description`, or None if its identified values do not fit that."""
    previous = spec.description
    nominal = build_spec(previous)
    if (spec.motors, spec.drive_parameters) == (nominal.motors, nominal.drive_parameters):
        return build_spec(description, spec)
    if not is_tuning_transferable(previous, description):
        return None
    mass = spec.mass if description.mass == previous.mass else description.mass
    return replace(
        spec,
        motors=tuple(replace(motor, peak_current=description.current_limit) for motor in spec.motors),
        battery=spec.battery * (description.battery_cells / previous.battery_cells),
        mass=mass,
        yaw_inertia=spec.yaw_inertia * (mass / spec.mass),
        description=description,
        by_id=(),
    )


def random_robot(seed: int, nominal: RobotSpec = REFERENCE_ROBOT) -> RobotSpec:
    """Create a robot with a random motor type, and smaller random differences between its four motors.

    Args:
        seed: The random seed. Equal seeds give equal robots.
        nominal: The robot to perturb.

    Returns:
        `nominal` with perturbed `motors`.
    """
    rng = random.Random(seed)

    def perturb_motor(motor: Motor, spread: float) -> Motor:
        def sample_factor(weight: float) -> float:
            return 1 + rng.uniform(-spread, spread) * weight

        return replace(
            motor,
            torque_constant=motor.torque_constant * sample_factor(0.7),
            resistance=motor.resistance * sample_factor(1.0),
            dead_zone=motor.dead_zone * sample_factor(1.0),
            inertia=motor.inertia * sample_factor(0.7),
            friction=motor.friction * sample_factor(1.5),
        )

    base_motor = perturb_motor(nominal.motors[0], 0.3)
    return replace(nominal, motors=tuple(perturb_motor(base_motor, 0.08) for _ in range(4)))


def compute_kick_speed(pulse_s: float, capacitor_v: float) -> float:
    """Return the ball speed in m/s for a coil pulse of `pulse_s` that starts at `capacitor_v`."""
    return _SPEED_PER_VOLT_SECOND * capacitor_v * max(0.0, pulse_s - _PLUNGER_DELAY_S)
