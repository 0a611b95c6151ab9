"""`golazo calibrate` and then `golazo play`, on virtual boards with hidden kicker errors and delays."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from golazo.league import records
from golazo.league.log import LogReader, RecordType
from golazo.model.arrays import FloatArray
from golazo.model.ball_model import GRAVITY_M_S2
from golazo.model.ball_motion import compute_chip_speed
from golazo.model.calibration import MAX_SENT_SPEED_M_S
from golazo.model.field import FIELD_B
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M
from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml
from golazo.model.settings.practice import PracticeSettings
from golazo.model.snapshot import HEADING, VX, VY, X, Y
from golazo_tools.arena.lab import LabConfig, LabSimulator, get_lab_area
from golazo_tools.bench import Figure
from golazo_tools.bench._simulated_clock import SimulatedClockRunner
from golazo_tools.simulator.ball_contact import BALL_MODEL
from golazo_tools.simulator.realism import REALISTIC, Realism
from golazo_tools.testbench.bench import Bench

_AREA = get_lab_area(FIELD_B)
_SETTINGS = Settings(practice=PracticeSettings(area=tuple(_AREA)))
_PACKET_LOSS = 0.05
_TIMEOUT_S = 300.0  # of one command
_SAMPLE_PERIOD_TICKS = 7  # not a divisor of the frame period
_KICK_SPEEDS_M_S, _CHIP_DISTANCES_M = (2.0, 3.0, 4.0, 5.0, 6.0), (0.75, 1.5, 2.25, 3.0)
_TRIAL_DURATION_S, _FEED_TIME_S = 2.0, 1.7  # the ball is put at the dribbler after a recharge
_RELEASE_DISTANCE_M = 0.03  # beyond the dribbler's reach
_START_DURATION_S = 2.0  # for the boards to start, and for the team to receive the geometry

# Keeps the robot in place with its kicker armed. The time selects the kick.
_STRATEGY_SOURCE = """
from golazo import Order, Vec

KICKS = {kicks}

def strategy(world, settings):
    speed, chip = KICKS[int((world.time - {start_time}) // {trial_duration}) % len(KICKS)]
    order = Order(Vec(0, 0), 0.0, ball_clearance=None, kick_speed=speed, chip=chip, dribble=1.0)
    return {{0: order}}
"""


class HiddenError(NamedTuple):
    """A kicker gives `gain` times its nominal speed at 6 m/s, and `low_gain` times at 2 m/s."""

    name: str
    gain: float
    low_gain: float
    is_power_law: bool  # otherwise a line with an offset
    vision_delay_s: float

    def compute_speed(self, speed: float, is_chip: bool) -> float:
        if self.is_power_law:
            return 6 * self.gain * math.pow(speed / 6, 1 + math.log(self.gain / self.low_gain, 3))
        return max(0.0, 2 * self.low_gain + (speed - 2) * (6 * self.gain - 2 * self.low_gain) / 4)


HIDDEN_ERRORS = (
    HiddenError("weak, with an offset", 0.7, 0.6, False, 0.02),
    HiddenError("strong, concave", 1.15, 1.3, True, 0.07),
    HiddenError("convex", 1.3, 0.9, True, 0.035),
)


def measure() -> Iterator[Figure]:
    for seed, error in enumerate(HIDDEN_ERRORS):
        with tempfile.TemporaryDirectory() as directory:
            for figure in measure_robot(error, seed, Path(directory)):
                yield replace(figure, name=f"{error.name}: {figure.name}", value=float(figure.value))


def measure_robot(error: HiddenError, seed: int, directory: Path) -> Iterator[Figure]:
    """Calibrate one robot on half a field. The store and the plots remain in `directory`."""
    settings_path, log_path = directory / "lab.toml", directory / "latency.log"
    settings_path.write_text(format_toml(_SETTINGS))
    realism = REALISTIC._replace(vision_delay=error.vision_delay_s)
    with _open_lab(error, realism, seed, directory, _AREA.center + Vec(-1.0, 1.0)) as (bench, runner):
        simulator, samples = bench.simulator, []
        simulator.place_ball(_AREA.center + Vec(0.8, -1.2))

        def sample_truth() -> None:
            if round(simulator.time * 1000) % _SAMPLE_PERIOD_TICKS == 0:
                truth = simulator.truth()
                assert truth.ball is not None
                samples.append((simulator.time, truth.ball.x, *truth.robots[0, [X, HEADING, VX, VY]]))

        def run_calibration(*arguments: str | Path) -> tuple[dict[str, Any], float]:
            start_time = simulator.time
            report = runner.run_command(
                "calibrate",
                *arguments,
                "--settings",
                settings_path,
                is_finished=lambda: simulator.time > start_time + _TIMEOUT_S,
            )
            if report["failures"]:
                raise RuntimeError(f"golazo calibrate {arguments[0]} failed: {report['failures']}")
            return report, simulator.time - start_time

        runner.on_tick = sample_truth
        report, duration_s = run_calibration("latency", "--record", log_path)
        true_latency_s = realism.vision_delay + _measure_response_delay(log_path, np.array(samples))
        yield Figure("calibrate latency", duration_s, "s", at_most=120)
        yield Figure("latency error", abs(report["latency_s"] - true_latency_s) * 1000, "ms", at_most=5)
        for quantity in "kick", "chip":
            yield Figure(f"calibrate {quantity}", run_calibration(quantity)[1], "s", at_most=120)
        _, ball_x, robot_x = np.min(samples, axis=0)[:3]
        clearance = min(ball_x - BALL_RADIUS_M, robot_x - ROBOT_RADIUS_M) - _AREA.x_min
        yield Figure("minimum distance of ball and robot to the other half", clearance, "m", at_least=0)
    yield from _measure_play(error, realism, seed, directory)


@contextmanager
def _open_lab(
    error: HiddenError, realism: Realism, seed: int, directory: Path, position: Vec
) -> Iterator[tuple[Bench, SimulatedClockRunner]]:
    simulator = LabSimulator(FIELD_B, LabConfig(), seed=seed, realism=realism)
    with Bench(simulator, seed=seed, loss=_PACKET_LOSS) as bench:
        bench.add_robot(0, position).pins.kicker_response = error.compute_speed
        bench.add_base_station()
        yield bench, SimulatedClockRunner(bench, directory)


def _measure_response_delay(log_path: Path, samples: FloatArray) -> float:
    """Return the seconds by which the true forward speed in `samples` lags the recorded commands.

    It includes the whole speed ramp, of which the tracker's model accounts for about 3 ms by itself.
    """
    command_times, speeds = np.transpose(
        [
            (timestamp - records.SIMULATED_EPOCH, item.commands[0].forward)
            for timestamp, item in records.Decoder().items(LogReader(log_path), {RecordType.COMMANDS})
            if isinstance(item, records.Commands) and item.commands
        ]
    )
    times, _, _, headings, vx, vy = samples.T
    true_speeds, delays_s = vx * np.cos(headings) + vy * np.sin(headings), np.arange(0.0, 0.05, 0.0002)
    indices = np.searchsorted(command_times, times - delays_s[:, None], side="right") - 1
    return float(delays_s[((speeds[indices.clip(0)] - true_speeds) ** 2).sum(axis=1).argmin()])


def _measure_play(error: HiddenError, realism: Realism, seed: int, directory: Path) -> Iterator[Figure]:
    """Request each speed and distance once from `golazo play`, with the kicker's random scatter disabled."""
    kicks = [(speed, False) for speed in _KICK_SPEEDS_M_S]
    kicks += [(compute_chip_speed(distance), True) for distance in _CHIP_DISTANCES_M]
    strategy_path = directory / "kicks.py"
    start_time = records.SIMULATED_EPOCH + _START_DURATION_S
    strategy_path.write_text(
        _STRATEGY_SOURCE.format(kicks=kicks, start_time=start_time, trial_duration=_TRIAL_DURATION_S)
    )
    results: list[float] = []  # the speed of each flat kick, and the first hop of each chip
    with _open_lab(error, realism._replace(kick_speed_noise=0.0), seed, directory, ZERO) as (bench, runner):
        simulator, ball_position = bench.simulator, Vec(0.0, 2.0)
        simulator.place_ball(ball_position)

        def run_trial() -> None:
            elapsed_s = simulator.time - _START_DURATION_S - len(results) * _TRIAL_DURATION_S
            if elapsed_s < _FEED_TIME_S:
                return
            truth = simulator.truth()
            assert truth.ball is not None
            position = Vec(*truth.robots[0, [X, Y]])
            distance = position.distance_to(Vec(truth.ball.x, truth.ball.y))
            contact_distance = _SETTINGS.robot.center_to_dribbler + BALL_RADIUS_M
            if distance > 1:
                simulator.place_ball(position + Vec.polar(truth.robots[0, HEADING], contact_distance))
            elif distance > contact_distance + _RELEASE_DISTANCE_M:
                _, _, z, vx, vy, vz = truth.ball[:6]
                speed, flight_time = (
                    math.hypot(vx, vy),
                    2 * math.sqrt(vz**2 + 2 * GRAVITY_M_S2 * z) / GRAVITY_M_S2,
                )
                slide_loss = 2 * BALL_MODEL.slide_deceleration * (distance - contact_distance)
                results.append(speed * flight_time if z > 0 else math.sqrt(speed**2 + slide_loss))
                simulator.place_ball(ball_position)

        runner.on_tick, runner.referee_command = run_trial, Command.FORCE_START
        end_time = _START_DURATION_S + (len(kicks) + 1) * _TRIAL_DURATION_S
        runner.run_command(
            "play",
            "--no-record",
            "--strategy",
            f"{strategy_path}:strategy",
            is_finished=lambda: len(results) == len(kicks) or simulator.time > end_time,
        )
    requested = np.array((*_KICK_SPEEDS_M_S, *_CHIP_DISTANCES_M))
    if len(results) < len(requested):
        raise RuntimeError(f"golazo play executed {len(results)} of {len(requested)} kicks")
    errors, is_chip = abs(results / requested - 1) * 100, np.array([chip for _, chip in kicks])
    is_reachable = np.array([speed <= error.compute_speed(MAX_SENT_SPEED_M_S, chip) for speed, chip in kicks])
    yield Figure("worst kick speed error in play", errors[is_reachable & ~is_chip].max(), "%", at_most=3)
    yield Figure("worst chip distance error in play", errors[is_reachable & is_chip].max(), "%", at_most=10)
    if not is_reachable.all():
        yield Figure(
            "worst error of a kick beyond the largest radio command", errors[~is_reachable].max(), "%"
        )
