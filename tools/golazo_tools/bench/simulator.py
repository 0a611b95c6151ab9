"""Simulator benchmarks: real-time factor, and the reference robot's lag, braking and winding temperature."""

import math
import time
from collections.abc import Iterator

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A
from golazo.model.geometry import ZERO, Vec
from golazo.model.settings.motion import MotionSettings
from golazo.model.settings.robot import REFERENCE_DESCRIPTION
from golazo.model.snapshot import VX, VY
from golazo_tools.bench import Figure
from golazo_tools.simulator.derivation import get_derating_temperature
from golazo_tools.simulator.realism import PERFECT, REALISTIC, Realism
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT
from golazo_tools.sysid.thermal_simulation import simulate_peak_temperature

_FRAME_PERIOD_S = 1 / 60
_LIMITS = MotionSettings()


def measure() -> Iterator[Figure]:
    """Yield all simulator metrics."""
    yield Figure(
        "22 robots, 2 cameras, stepped at 60 Hz",
        _measure_real_time_factor(11, REALISTIC),
        "× real time",
        at_least=100,
    )
    yield Figure(
        "32 robots, 8 cameras", _measure_real_time_factor(16, REALISTIC._replace(cameras=8)), "× real time"
    )
    yield Figure("2 robots, 2 cameras", _measure_real_time_factor(1, REALISTIC), "× real time")
    directions = [math.radians(degrees) for degrees in range(0, 180, 15)]
    lag = max(map(_measure_ramp_lag, directions))
    yield Figure("lag on a 3 m/s² ramp to 3 m/s, worst direction", 1000 * lag, "ms", at_most=20)
    yield Figure("braking from 3 m/s, forward", _measure_deceleration(0.0), "m/s²", at_least=_LIMITS.braking)
    yield Figure("braking from 3 m/s, worst direction", min(map(_measure_deceleration, directions)), "m/s²")
    temperature = simulate_peak_temperature(REFERENCE_ROBOT, _LIMITS)
    yield Figure(
        "peak winding temperature, 10 min of sprints and rests",
        temperature,
        "°C",
        at_most=get_derating_temperature(REFERENCE_DESCRIPTION),
    )
    temperature = simulate_peak_temperature(REFERENCE_ROBOT, _LIMITS, rest_ratio=0.0)
    yield Figure("peak winding temperature, 10 min of continuous sprints", temperature, "°C")


def _measure_real_time_factor(robots_per_team: int, realism: Realism, duration_s: int = 60) -> float:
    """Return simulated seconds per CPU second, with a match's calls per frame, collisions and kicks."""
    simulator = Simulator(FIELD_A, seed=1, realism=realism)
    for color in Color:
        for id in range(robots_per_team):
            simulator.place_robot(color, id, Vec(0.4 * id - 2, color - 0.5), id)
    commands = [
        [
            RobotCommand(id, 1.5 + math.sin(frame * math.tau / 120 + id), 0.3, 1.5, 3.0)
            for id in range(robots_per_team)
        ]
        for frame in range(120)
    ]
    colors, start = list(Color), time.process_time()
    for frame in range(60 * duration_s):
        for color in colors:
            simulator.command(color, commands[frame % 120])
            simulator.feedback(color)
        simulator.advance(_FRAME_PERIOD_S)
        simulator.vision()
        simulator.truth()
    return duration_s / (time.process_time() - start)


def _create_single_robot_simulator(velocity: Vec = ZERO) -> Simulator:
    simulator = Simulator(FIELD_A, seed=1, realism=PERFECT)
    simulator.place_ball(Vec(-6, -4))
    simulator.place_robot(Color.BLUE, 0, ZERO, velocity=velocity)
    return simulator


def _step_frame(simulator: Simulator, velocity: Vec, spin: float = 0.0) -> Vec:
    """Command `velocity` and `spin` for one frame, and return the true velocity afterwards."""
    simulator.command(Color.BLUE, [RobotCommand(0, velocity.x, velocity.y, spin)])
    simulator.advance(_FRAME_PERIOD_S)
    return Vec(*simulator.truth().robots[0, [VX, VY]])


def _measure_ramp_lag(direction: float) -> float:
    """Return the mean lag in seconds behind a velocity ramp along `direction` (radians)."""
    simulator, unit_vector, lags = _create_single_robot_simulator(), Vec.polar(direction), []
    while simulator.time < _LIMITS.max_speed / _LIMITS.acceleration:
        velocity = _step_frame(simulator, unit_vector * (_LIMITS.acceleration * simulator.time))
        lags.append(simulator.time - velocity.dot(unit_vector) / _LIMITS.acceleration)
    return sum(lags) / len(lags)


def _measure_deceleration(direction: float) -> float:
    """Return the constant deceleration in m/s² that matches the stopping distance after a step to zero."""
    unit_vector = Vec.polar(direction)
    simulator = _create_single_robot_simulator(unit_vector * _LIMITS.max_speed)
    while _step_frame(simulator, ZERO).length > 0.01:
        pass
    return _LIMITS.max_speed**2 / (2 * Vec(*simulator.truth().robots[0, :2]).dot(unit_vector))
