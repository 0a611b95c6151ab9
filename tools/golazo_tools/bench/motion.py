"""Motion benchmarks in the realistic simulator, with perception: crossing, precision, heat and CPU time."""

import math
import random
import statistics
import time
import timeit
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from golazo.model.color import Color
from golazo.model.game import Phase
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.packed_lists import CommandList
from golazo.model.settings import Settings
from golazo.model.settings.robot import REFERENCE_DESCRIPTION
from golazo.model.world import World
from golazo.motion.driver import Driver
from golazo.motion.order import Order
from golazo.motion.trajectory import limits_from, travel_time
from golazo_tools.arena.drills.crossing import NOT_ARRIVED
from golazo_tools.arena.drills.registry import DRILLS
from golazo_tools.arena.drills.simulated import step_without_stoppages
from golazo_tools.arena.drills.trial import DrillConfig
from golazo_tools.arena.scene import Scene
from golazo_tools.arena.simulation import FRAME_RATE_HZ
from golazo_tools.bench import Figure
from golazo_tools.simulator.derivation import get_derating_temperature

_LIMITS = limits_from(Settings())
_MM_PER_M = _MS_PER_S = 1000
_US_PER_S = 1e6

_CROSSING_TRIAL_COUNT = 100
# The CPU budget of `Driver.drive`, as part of the team's frame.
_MAX_MEAN_DRIVE_TIME_MS = 0.25
_MAX_P99_DRIVE_TIME_MS = 1

_MOVE_DISTANCES_M = (0.05, 0.5, 3.0)  # a correction, a short move, and one that reaches the maximum speed
_LANE_COUNT = 16  # one per robot id
_FIRST_LANE_START = Vec(0.7, -3.75)  # m; all lanes end outside the defense area
_LANE_SPACING_M = 0.5  # wide enough that robots do not avoid each other
_MOVE_BALL_POSITION = Vec(-3.0, 0.0)  # m; clear of the lanes
_WARM_UP_DURATION_S = 1.0  # for the tracker to converge
_SETTLING_DURATION_S = 1.5  # simulated after the minimum travel time
_REST_FRAME_COUNT = FRAME_RATE_HZ // 2  # the final frames, which define the rest position
_ARRIVAL_TOLERANCE_M = 0.005

_THERMAL_ROBOT_COUNT = 4
_THERMAL_DURATION_S = 300  # one half of a match
_THERMAL_BALL_POSITION = Vec(0.0, 4.4)  # m; outside the target area
_TARGET_AREA_HALF_SIZE = Vec(4, 3.5)  # m; between the defense areas

_TRAVEL_TIME_CALL_COUNT = 100_000
_TRAVEL_TIME_ARGUMENTS = (0.0, 0.0, 1.0, 1.0, 3.0, 0.5)  # m and m/s; a move with lateral velocity


def measure() -> Iterator[Figure]:
    """Yield all motion metrics."""
    yield from _measure_crossing()
    for distance_m in _MOVE_DISTANCES_M:
        yield from _measure_move_precision(distance_m)
    for name, has_thermal_reserve in (
        ("hottest winding, 5 min of restless orders", False),
        ("the same, all playing the ball", True),
    ):
        temperature = _measure_max_winding_temperature(has_thermal_reserve)
        yield Figure(name, temperature, "°C", at_most=get_derating_temperature(REFERENCE_DESCRIPTION))
    yield Figure("travel_time, called from Python", _measure_travel_time_call() * _US_PER_S, "µs")


def _measure_travel_time_call() -> float:
    """Return the CPU time in seconds of one `travel_time` call from Python."""
    x, y, vx, vy, target_x, target_y = _TRAVEL_TIME_ARGUMENTS
    timer = timeit.Timer(
        lambda: travel_time(x, y, vx, vy, target_x, target_y, _LIMITS), timer=time.process_time
    )
    return timer.timeit(_TRAVEL_TIME_CALL_COUNT) / _TRAVEL_TIME_CALL_COUNT


def _measure_crossing() -> Iterator[Figure]:
    """Yield the arrivals, fouls, durations and `Driver.drive` CPU times of the crossing drill."""
    original_drive, drive_times_ms = Driver.drive, []

    def time_drive_call(driver: Driver, world: World, orders: dict[int, Order]) -> CommandList:
        start_time = time.thread_time()
        commands = original_drive(driver, world, orders)
        # Opponents that ignore our robots have fewer obstacles, so their calls are excluded.
        if world.theirs and world.game.phase is Phase.PLAY:
            drive_times_ms.append(_MS_PER_S * (time.thread_time() - start_time))
        return commands

    trial_count = _CROSSING_TRIAL_COUNT
    with patch.object(Driver, "drive", time_drive_call):
        trials = [DRILLS["crossing"](seed, DrillConfig()) for seed in range(trial_count)]
    arrival_count = sum(NOT_ARRIVED not in trial.note for trial in trials)
    durations_s = [trial.duration_s for trial in trials]
    mean_ms, p99_ms = statistics.mean(drive_times_ms), float(np.percentile(drive_times_ms, 99))
    yield Figure(
        "11 cross 11: trials in which all arrive", arrival_count, f"of {trial_count}", at_least=trial_count
    )
    yield Figure("11 cross 11: our fouls", sum(trial.foul_count for trial in trials), "in all", at_most=0)
    yield Figure("11 cross 11: last arrival, median", statistics.median(durations_s), "s")
    yield Figure("11 cross 11: last arrival, worst", max(durations_s), "s")
    yield Figure("driving 11 among 22, mean", mean_ms, "ms", at_most=_MAX_MEAN_DRIVE_TIME_MS)
    yield Figure("driving 11 among 22, p99", p99_ms, "ms", at_most=_MAX_P99_DRIVE_TIME_MS)


def _measure_move_precision(distance_m: float) -> Iterator[Figure]:
    """Yield the delay, overshoot and errors at rest of straight moves of `distance_m`.

    The robots start with evenly spaced headings in parallel lanes, and rotate by one radian per metre.
    """
    scene, ids = Scene("moves"), range(_LANE_COUNT)
    scene.ball(at=_MOVE_BALL_POSITION)
    orders = {
        id: Order(_FIRST_LANE_START + Vec(0.0, id * _LANE_SPACING_M), id * math.tau / len(ids)) for id in ids
    }
    for id, order in orders.items():
        scene.ours(id, at=order.target, heading=order.heading)
    scene.strategy = lambda world, settings: orders
    rehearsal = scene.start()
    list(step_without_stoppages(rehearsal, _WARM_UP_DURATION_S))
    for order in orders.values():
        order.target, order.heading = order.target + Vec(distance_m, 0.0), order.heading + distance_m
    min_time_s = travel_time(0.0, 0.0, 0.0, 0.0, distance_m, 0.0, _LIMITS)
    frames = [
        [rehearsal.ours(id) for id in ids]
        for _ in step_without_stoppages(rehearsal, min_time_s + _SETTLING_DURATION_S)
    ]
    positions = np.array([[complex(*robot.position) for robot in frame] for frame in frames])
    heading_errors = np.array(
        [[wrap_angle(robot.heading - orders[robot.id].heading) for robot in frame] for frame in frames]
    )
    # Errors are relative to the rest position, because the cameras have offsets.
    errors = positions - positions[-_REST_FRAME_COUNT:].mean(axis=0)
    arrival_frames = len(errors) - np.argmax(abs(errors[::-1]) > _ARRIVAL_TOLERANCE_M, axis=0)
    delay_s = float(arrival_frames.mean()) / FRAME_RATE_HZ - min_time_s
    jitter_m = float(abs(errors[-_REST_FRAME_COUNT:]).max())
    heading_error_rad = float(abs(heading_errors[-_REST_FRAME_COUNT:]).max())
    name = f"{distance_m:g} m move"
    yield Figure(f"{name}: within 5 mm, after the least time", delay_s, "s")
    yield Figure(f"{name}: overshoot, worst", _MM_PER_M * errors.real.max(), "mm")
    yield Figure(f"{name}: jitter at rest, worst", _MM_PER_M * jitter_m, "mm")
    yield Figure(f"{name}: heading at rest, worst", heading_error_rad, "rad")


def _measure_max_winding_temperature(has_thermal_reserve: bool) -> float:
    """Return the peak winding temperature in °C of robots that get a random target about once a second."""
    scene, rng, ids = Scene("heat"), random.Random(1), range(_THERMAL_ROBOT_COUNT)
    scene.ball(at=_THERMAL_BALL_POSITION)
    orders = {id: Order(Vec(id, 0.0), 0.0, takes_restart=has_thermal_reserve) for id in ids}
    for id, order in orders.items():
        scene.ours(id, at=order.target)
    scene.strategy = lambda world, settings: orders
    rehearsal, max_temperature = scene.start(), 0.0
    max_x, max_y = _TARGET_AREA_HALF_SIZE
    for _ in step_without_stoppages(rehearsal, _THERMAL_DURATION_S):
        for id, order in orders.items():
            if rng.random() < 1 / FRAME_RATE_HZ:
                order.target = Vec(rng.uniform(-max_x, max_x), rng.uniform(-max_y, max_y))
                order.heading = rng.uniform(-math.pi, math.pi)
            temperature = rehearsal.match.simulator.get_winding_temperature(Color.BLUE, id)
            max_temperature = max(max_temperature, temperature)
    return max_temperature
