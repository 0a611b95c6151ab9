"""Tunes the host's pose PID around the wheel loops, and simulates it with perception and motion control."""

import math
import random
from typing import NamedTuple

from golazo.model.color import Color
from golazo.model.field import FIELD_A
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.settings import Settings
from golazo.model.snapshot import X, Y
from golazo.motion.driver import Driver
from golazo.motion.order import Order
from golazo.perception.perception import Perception
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.rig import FRAME_PERIOD_S

PHASE_MARGIN_DEG = 65.0  # approximately where a position loop stops overshooting
_CROSSOVER_TO_ZERO_RATIO = 12  # crossover frequency over the PI zero: the phase lag is below 5 degrees
_INTEGRAL_PHASE_LAG_RAD = math.atan(1 / _CROSSOVER_TO_ZERO_RATIO)
_DWELL_TIME_S, _ARRIVAL_TOLERANCE_M = 0.7, 0.05  # the robot dwells within this distance of each target
_TARGET_HALF_EXTENT_M = Vec(3.0, 2.5)


class PointToPointResult(NamedTuple):
    path_error_m: float  # RMS distance from the straight line to the target
    max_winding_temperature_c: float


def tune_host_gains(settings: Settings, wheel_lag_s: float) -> Settings:
    """Return `settings` with position and heading PI gains for `PHASE_MARGIN_DEG`.

    The plant is an integrator with a delay: the camera latency, half a frame period and `wheel_lag_s`.
    """
    delay_s = settings.perception.latency + FRAME_PERIOD_S / 2 + max(wheel_lag_s, 0.0)
    kp = (math.radians(90 - PHASE_MARGIN_DEG) - _INTEGRAL_PHASE_LAG_RAD) / delay_s
    gains = {"p": round(kp, 2), "i": round(kp**2 / _CROSSOVER_TO_ZERO_RATIO, 2)}
    update = {f"{axis}_{term}": gain for axis in ("position", "heading") for term, gain in gains.items()}
    return settings.model_copy(update={"motion": settings.motion.model_copy(update=update)})


def simulate_point_to_point(spec: RobotSpec, settings: Settings, duration_s: float) -> PointToPointResult:
    """Simulate one robot that drives to successive random poses for `duration_s`, with realistic cameras."""
    simulator, rng = Simulator(FIELD_A, seed=1, robot=spec), random.Random(1)
    simulator.place_ball(Vec(0.0, FIELD_A.half_width))
    simulator.place_robot(Color.BLUE, 0, ZERO)
    perception, driver = Perception(Color.BLUE, settings), Driver(settings)
    squared_errors, peak_temperature_c = [], -math.inf
    while simulator.time < duration_s:
        start = Vec(*simulator.truth().robots[0, [X, Y]].tolist())
        target = Vec(
            rng.uniform(-1, 1) * _TARGET_HALF_EXTENT_M.x, rng.uniform(-1, 1) * _TARGET_HALF_EXTENT_M.y
        )
        orders = {0: Order(target, rng.uniform(-math.pi, math.pi))}
        dwell_frame_count = 0
        while dwell_frame_count * FRAME_PERIOD_S < _DWELL_TIME_S and simulator.time < duration_s:
            simulator.advance(FRAME_PERIOD_S)
            timestamp = simulator.time
            perception.receive(
                RefereeMessage(timestamp, Stage.NORMAL_FIRST_HALF, Command.FORCE_START, 1, 0.0)
            )
            for message in simulator.vision():
                perception.receive(message)
            if world := perception.world(timestamp):
                commands = driver.drive(world, orders)
                perception.commanded(timestamp, commands)
                simulator.command(Color.BLUE, commands)
            position = Vec(*simulator.truth().robots[0, [X, Y]].tolist())
            squared_errors.append(position.distance_to_segment(start, target) ** 2)
            dwell_frame_count += position.distance_to(target) < _ARRIVAL_TOLERANCE_M
        peak_temperature_c = max(peak_temperature_c, simulator.get_winding_temperature(Color.BLUE, 0))
    return PointToPointResult(math.sqrt(sum(squared_errors) / len(squared_errors)), peak_temperature_c)
