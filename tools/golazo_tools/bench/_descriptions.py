"""Random robot descriptions, and the measurement of a robot's true velocity on a virtual board."""

import cmath
import math
import random

import numpy as np

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.geometry import ZERO
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotSettings
from golazo.model.snapshot import HEADING, X, Y
from golazo.radio.remote_robot import RemoteRobot
from golazo_tools.simulator.derivation import validate_robot_settings
from golazo_tools.testbench.bench import Bench

SPEED_M_S, SPIN_RAD_S = 1.0, 4.0
COMMANDS = (  # forward, left and spin
    *(
        (SPEED_M_S * math.cos(angle), SPEED_M_S * math.sin(angle), 0.0)
        for angle in np.arange(8) * math.tau / 8
    ),
    (0.0, 0.0, SPIN_RAD_S),
)
_ACCELERATION_TIME_S, _MEASUREMENT_TIME_S, _BRAKING_TIME_S = 1.0, 0.5, 0.6


def create_random_robot(seed: int) -> RobotSettings:
    """Return the first description drawn with `seed` that `golazo flash` accepts."""
    rng = random.Random(seed)
    while True:
        try:
            robot = _draw_robot(rng)
            validate_robot_settings(robot)
        except UserError, ValueError:
            continue
        return robot


def _draw_robot(rng: random.Random) -> RobotSettings:
    return RobotSettings(
        wheel_angles_deg=tuple(
            round(angle + rng.uniform(-15, 15)) for angle in REFERENCE_DESCRIPTION.wheel_angles_deg
        ),
        wheel_radius=round(rng.uniform(0.02, 0.036), 4),
        wheel_distance=round(rng.uniform(0.07, 0.085), 4),
        gear_ratio=rng.choice([1.0, round(rng.uniform(1.5, 5), 2)]),
        encoder_counts=rng.choice([256, 512, 1024, 2048, 4096, 6827, 8192, 16_384]),
        motor_directions=tuple(rng.choices([1, -1], k=4)),
        encoder_directions=tuple(rng.choices([1, -1], k=4)),
        motor_connectors=tuple(rng.sample(range(4), 4)),
        encoder_connectors=tuple(rng.sample(range(4), 4)),
        mass=round(rng.uniform(1.6, 3.5), 2),
        battery_cells=rng.randint(3, 6),
        motor_torque_constant=round(rng.uniform(0.018, 0.04), 4),
        motor_resistance=round(rng.uniform(0.3, 1.2), 2),
        current_limit=rng.randint(6, 12),
        driver_dead_zone=round(rng.uniform(0, 0.1), 3),
        kicker_voltage=rng.randint(150, 240),
    )


def measure_velocity_error(bench: Bench, robot: RemoteRobot, command: tuple[float, float, float]) -> float:
    """Return the error of the true velocity in the robot's frame, as a fraction of `command`."""
    bench.simulator.place_robot(Color.BLUE, robot.id, ZERO)
    robot.set_velocity(*command)
    robot.wait(_ACCELERATION_TIME_S)
    start = bench.simulator.truth().robots[0]
    robot.wait(_MEASUREMENT_TIME_S)
    end = bench.simulator.truth().robots[0]
    robot.set_velocity()
    robot.wait(_BRAKING_TIME_S)
    rotation = math.remainder(end[HEADING] - start[HEADING], math.tau)
    if command[2]:
        return abs(rotation / _MEASUREMENT_TIME_S / command[2] - 1)
    displacement = complex(end[X] - start[X], end[Y] - start[Y]) * cmath.rect(
        1, -start[HEADING] - rotation / 2
    )
    return abs(displacement / _MEASUREMENT_TIME_S / complex(*command[:2]) - 1)
