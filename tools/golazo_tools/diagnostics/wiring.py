"""Identifies the wiring of motors and encoders on a stand, with an operator who watches the wheels.

The robot alone cannot tell a reversed motor from a reversed encoder, nor which wheel a connector drives.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from golazo.model.errors import UserError
from golazo.model.settings.robot import RobotDescription
from golazo.radio.remote_robot import RemoteRobot
from golazo_firmware.robot.wheel_control import FULL_DUTY
from golazo_protocol.faults import WHEEL_NAMES
from golazo_protocol.wheels import WHEELS
from golazo_tools.diagnostics import manual_control
from golazo_tools.simulator.derivation import compute_speed_per_count
from golazo_tools.simulator.motor import derive_motor

_TARGET_SPEED_RAD_S = 5.0  # slow enough to see the direction
_STEP_S = 0.05
_SEARCH_STEP_V = 0.04  # added in each step while no encoder counts
_INTEGRAL_GAIN = 0.2  # the fraction of the speed error's back EMF that each step adds
_MAX_CURRENT_FRACTION = 0.2  # of the limit; the firmware reports a dead encoder from 0.25
_TRAVEL_RAD = 10.0
_MIN_TRAVEL_RAD = 1.0
_TIMEOUT_S = 8.0
_REST_TIME_S = 0.3


class Observation(NamedTuple):
    """The wheel that turned, and its direction: 1 is clockwise, seen from outside the robot."""

    wheel: int
    direction: int


# Takes a function that turns one motor, calls it at least once, and returns what the operator saw.
type Observer = Callable[[Callable[[], object]], Observation]


def identify_wiring(robot: RemoteRobot, observe: Observer) -> RobotDescription:
    """Turn each motor of `robot`, and return its description with the actual connectors and directions."""
    stored = robot.description
    motors: dict[int, tuple[int, int]] = {}  # connector and direction, by wheel
    encoders: dict[int, tuple[int, int]] = {}
    with manual_control.take_control(robot):
        for motor in range(WHEELS):
            observation, encoder, count_sign = _observe_motor(robot, motor, observe)
            wheel, direction = observation
            if wheel in motors:
                raise UserError(
                    f"two motors were reported as the wheel {WHEEL_NAMES[wheel]}: repeat the check, and name "
                    "the wheels as seen from above with the dribbler at the front"
                )
            motors[wheel] = stored.motor_connectors[motor], stored.motor_directions[motor] * direction
            encoders[wheel] = (
                stored.encoder_connectors[encoder],
                stored.encoder_directions[encoder] * count_sign * direction,
            )
    values = {
        f"{part}_{field}": tuple(wiring[wheel][index] for wheel in range(WHEELS))
        for part, wiring in (("motor", motors), ("encoder", encoders))
        for index, field in enumerate(("connectors", "directions"))
    }
    if len(set(values["encoder_connectors"])) < WHEELS:
        raise UserError("two motors turn the same encoder: check the encoders' wires for a short circuit")
    return stored.model_copy(update=values)


def _observe_motor(robot: RemoteRobot, motor: int, observe: Observer) -> tuple[Observation, int, int]:
    """Return the operator's observation of `motor`, the encoder that counted, and the sign of its count."""
    counts: list[tuple[int, int]] = []
    observation = observe(lambda: counts.append(_turn_motor(robot, motor)))
    return observation, *counts[-1]


def _turn_motor(robot: RemoteRobot, motor: int) -> tuple[int, int]:
    """Turn `motor` slowly with a positive duty. Return the encoder that counted, and its count's sign.

    The host adjusts the duty, since the robot's speed control needs the wiring that is being identified.
    """
    description = robot.description
    model, radians_per_count = derive_motor(description), compute_speed_per_count(description) / 1000
    robot.clear_faults()
    report = robot.telemetry()
    manual_control.require_drivable(robot, report)
    dead_zone_v = model.dead_zone * report.battery_v
    max_voltage = dead_zone_v + _MAX_CURRENT_FRACTION * model.peak_current * model.resistance
    voltage, travels, deadline = dead_zone_v / 2, np.zeros(WHEELS), robot.get_time() + _TIMEOUT_S
    robot.start_sampling()
    while np.abs(travels).max() < _TRAVEL_RAD and robot.get_time() < deadline:
        duty = round(FULL_DUTY * min(max(voltage, 0.0) / report.battery_v, 1.0))
        robot.set_duties([duty * (wheel == motor) for wheel in range(WHEELS)])
        robot.wait(_STEP_S)
        counts = robot.take_samples().counts
        if not len(counts):
            continue
        travels += counts.sum(axis=0) * radians_per_count
        speed = 1000 * radians_per_count * np.abs(counts.mean(axis=0)).max()
        step_v = _INTEGRAL_GAIN * model.torque_constant * (_TARGET_SPEED_RAD_S - speed)
        voltage = min(voltage + (step_v if speed else _SEARCH_STEP_V), max_voltage)
    robot.set_duties([0] * WHEELS)
    robot.stop_sampling()
    robot.suspend_commands()
    robot.wait(_REST_TIME_S)
    moved = np.flatnonzero(np.abs(travels) > _MIN_TRAVEL_RAD)
    if len(moved) != 1:
        cause = (
            "several encoders count: lift all four wheels off the floor"
            if len(moved)
            else "no encoder counts: check its power, its encoder's connector and robot.driver_dead_zone"
        )
        raise UserError(f"while the motor on connector {description.motor_connectors[motor]} runs, {cause}")
    return int(moved[0]), int(np.sign(travels[moved[0]]))
