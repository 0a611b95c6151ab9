"""Measures the accuracy and the CPU time of perception."""

import logging
import math
import random
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from golazo.model.arrays import Table
from golazo.model.ball_model import BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.messages import Observation
from golazo.model.snapshot import HEADING, VX, VY, Snapshot, X, Y
from golazo.perception.perception import Perception
from golazo.perception.tracker import Tracker
from golazo_tools.arena.match import Match
from golazo_tools.arena.simulation import FRAME_RATE_HZ
from golazo_tools.bench import Figure
from golazo_tools.bench._real_logs import REAL_LOGS, count_leaving_roles, score_real_log
from golazo_tools.bench._tracking_truth import (
    BALL_POSITION_TOLERANCE_M,
    BALL_VELOCITY_TOLERANCE_M_S,
    score_recording,
)
from golazo_tools.simulator.realism import REALISTIC
from golazo_tools.simulator.simulator import Simulator

_log = logging.getLogger(__name__)
_DATA_DIRECTORY = Path("../shared/data")
_TIMESTAMP_DELAY_S = REALISTIC.vision_delay - REALISTIC.stated_delay  # from exposure to the capture timestamp
_KICK_COUNT = 60  # of flat kicks, and of chips
_EVALUATION_DELAY_S = 0.2  # after a kick
_PREDICTION_HORIZON_S = 0.5
_MATCH_DURATION_S = 100


def measure() -> Iterator[Figure]:
    if _DATA_DIRECTORY.is_dir():
        score = score_recording(
            _DATA_DIRECTORY / "league/erforce-kicks.log.gz",
            _DATA_DIRECTORY / "league/erforce-kicks.truth.jsonl.gz",
        )
        yield Figure(
            "ER-Force recording: robot velocity, RMS", score.robot_velocity_rms_m_s, "m/s", at_most=0.06
        )
        yield Figure(
            "… ball within 0.04 m and 0.3 m/s", 100 * score.accurate_ball_fraction, "% of frames", at_least=90
        )
        yield from _measure_real_logs()
    else:
        _log.warning("%s does not exist: skipping the benchmarks on recordings", _DATA_DIRECTORY)
    yield from _measure_kicks()
    yield from _measure_match_predictions()
    yield Figure("CPU time per frame, 22 robots, 2 cameras", _measure_cpu_time_ms(11, 2), "ms", at_most=0.15)
    yield Figure("CPU time per frame, 32 robots, 8 cameras", _measure_cpu_time_ms(16, 8), "ms")
    yield Figure("CPU time per frame, 2 robots, 1 camera", _measure_cpu_time_ms(1, 1), "ms")


def _measure_real_logs() -> Iterator[Figure]:
    for real_log in REAL_LOGS:
        score = score_real_log(real_log, _DATA_DIRECTORY / "real-matches")
        yield Figure(f"{real_log.name}: ids that do not exist", score.phantom_time_s, "robot-s", at_most=1)
        yield Figure("… highest flat ball", score.max_flat_ball_height_m, "m", at_most=0.15)
        leaving_count = count_leaving_roles(_DATA_DIRECTORY / "real-matches" / f"{real_log.name}.log.gz")
        yield Figure("… roles that leave the field in a rerun", leaving_count, "", at_most=0)
        for name, errors_mm, goal_mm in (
            ("ball", score.ball_errors_mm, real_log.best_other_ball_error_mm),
            ("robots", score.robot_errors_mm, real_log.best_other_robot_error_mm),
        ):
            yield Figure(f"… 100 ms prediction, {name}, median", float(np.median(errors_mm)), "mm")
            yield Figure("… 90th percentile", float(np.percentile(errors_mm, 90)), "mm", at_most=goal_mm)


def _measure_kicks() -> Iterator[Figure]:
    delays, angles, position_errors = np.array(
        [_simulate_kick(seed, chip=False) for seed in range(_KICK_COUNT)]
    ).T
    yield Figure("opponent's kick: detection delay, median", 1000 * np.median(delays), "ms")
    yield Figure(
        "… direction error at detection, 90th percentile", math.degrees(np.percentile(angles, 90)), "°"
    )
    yield Figure(
        "… error of a 0.5 s prediction made at 0.2 s, 90th percentile",
        1000 * np.percentile(position_errors, 90),
        "mm",
    )
    position_errors = np.array([_simulate_kick(seed, chip=True)[2] for seed in range(_KICK_COUNT)])
    yield Figure("… for a chip, 90th percentile", 1000 * np.percentile(position_errors, 90), "mm")


def _simulate_kick(seed: int, chip: bool) -> tuple[float, float, float]:
    """Return one kick's detection delay (s), its direction error then (rad) and a prediction error (m)."""
    rng, simulator, tracker = random.Random(seed), Simulator(FIELD_A, seed=seed), Tracker()
    position = Vec(rng.uniform(-4.5, 4.5), rng.uniform(-3.3, 3.3))
    heading = position.angle_to(Vec(rng.uniform(-1, 1), rng.uniform(-1, 1)))
    simulator.place_ball(position)
    simulator.place_robot(Color.YELLOW, 0, position - Vec.polar(heading, rng.uniform(0.3, 0.32)), heading)
    simulator.place_robot(Color.BLUE, 0, Vec(0.0, 4.4))  # in both cameras' view
    command = RobotCommand(0, 0.5, kick_speed=rng.uniform(2.5, 5.3), chip=chip)
    true_states: list[BallState] = []
    kick_time, delay, angle = math.inf, math.inf, math.pi
    while True:
        simulator.command(Color.YELLOW, [command])
        simulator.advance(0.001)
        true_states.append(simulator.truth().ball or BallState(0.0, 0.0))
        if math.hypot(true_states[-1].vx, true_states[-1].vy) > 1:
            kick_time = min(kick_time, simulator.time)
        for message in simulator.vision():
            tracker.see(message)
            exposure_time, ball = tracker.captured - _TIMESTAMP_DELAY_S, tracker.snapshot().ball
            if ball is None or exposure_time < kick_time:
                continue
            true_ball = true_states[round(exposure_time * 1000) - 1]
            if delay == math.inf and math.hypot(ball.vx, ball.vy) > 1:
                delay, angle = (
                    exposure_time - kick_time,
                    abs(wrap_angle(Vec(ball.vx, ball.vy).angle - Vec(true_ball.vx, true_ball.vy).angle)),
                )
            if exposure_time > kick_time + _EVALUATION_DELAY_S:
                predictions = (
                    predict_ball_state(state, tracker.ball_model, _PREDICTION_HORIZON_S)[:2]
                    for state in (ball, true_ball)
                )
                return delay, angle, math.dist(*predictions)


def _measure_match_predictions() -> Iterator[Figure]:
    """Compare blue's world with the true state at the time to which it is predicted."""
    match = Match(FIELD_A, seed=1)
    team, true_states, estimates = match.teams[Color.BLUE], [], []
    while team and match.time < _MATCH_DURATION_S:
        match.step()
        true_states.append(_build_state_table(match.simulator.truth()))
        if (world := team.world) and match.time > 1:
            estimate = _build_state_table(
                Snapshot(world.time, world.ball.state, np.vstack([world.our_table, world.their_table]))
            )
            if team.perception.flipped:
                estimate[:, [X, Y, VX, VY]] *= -1
                estimate[:, HEADING] += math.pi
            frame = len(true_states) - 1 + (team.perception.latency - REALISTIC.vision_delay) * FRAME_RATE_HZ
            estimates.append((frame, estimate, len(world.ours)))
    ours, theirs, balls = [], [], []
    for frame, estimate, our_count in estimates[:-FRAME_RATE_HZ]:
        before, after = true_states[int(frame)], true_states[int(frame) + 1]
        if before.shape == after.shape == estimate.shape:
            errors = _subtract_states(estimate, before + _subtract_states(after, before) * (frame % 1))
            ours.append(errors[:our_count])
            theirs.append(errors[our_count:-1])
            balls.append(errors[-1:])
    for name, rows in (("our robots", ours), ("opponents", theirs)):
        position, velocity, heading = (
            math.sqrt(np.mean(magnitude**2)) for magnitude in _compute_error_magnitudes(np.vstack(rows))
        )
        yield Figure(f"prediction error in a match: {name}, RMS", 1000 * position, "mm")
        yield Figure("… velocity", velocity, "m/s")
        yield Figure("… heading", math.degrees(heading), "°")
    positions, velocities, _ = _compute_error_magnitudes(np.vstack(balls))
    is_accurate = (positions <= BALL_POSITION_TOLERANCE_M) & (velocities <= BALL_VELOCITY_TOLERANCE_M_S)
    yield Figure("prediction error in a match: ball, median", 1000 * float(np.median(positions)), "mm")
    yield Figure("… within 0.04 m and 0.3 m/s", 100 * float(is_accurate.mean()), "% of frames")


def _build_state_table(snapshot: Snapshot) -> Table:
    """Return one row for each robot, and a last row for the ball."""
    ball = snapshot.ball or BallState(0.0, 0.0)
    return np.vstack([snapshot.robots[:, : VY + 1], [ball.x, ball.y, 0.0, ball.vx, ball.vy]])


def _subtract_states(a: Table, b: Table) -> Table:
    difference = a - b
    difference[:, HEADING] = (difference[:, HEADING] + math.pi) % math.tau - math.pi
    return difference


def _compute_error_magnitudes(errors: Table) -> tuple[Table, Table, Table]:
    return np.hypot(errors[:, X], errors[:, Y]), np.hypot(errors[:, VX], errors[:, VY]), errors[:, HEADING]


def _measure_cpu_time_ms(robot_count: int, camera_count: int, frame_count: int = 1800) -> float:
    """Return the CPU time per frame of `receive`, `world` and `commanded`, with colliding robots."""
    simulator = Simulator(FIELD_A, seed=1, realism=REALISTIC._replace(cameras=camera_count))
    for color in Color:
        for robot_id in range(robot_count):
            simulator.place_robot(color, robot_id, Vec(0.4 * robot_id - 2, color - 0.5), robot_id)
    perception, cpu_time = Perception(Color.BLUE), 0.0
    for frame in range(frame_count):
        commands = [
            RobotCommand(robot_id, 1 + math.sin(frame / 20 + robot_id), 0.3, 1.5)
            for robot_id in range(robot_count)
        ]
        for color in Color:
            simulator.command(color, commands)
        simulator.advance(1 / FRAME_RATE_HZ)
        messages: list[Observation] = [*simulator.vision(), *simulator.feedback(Color.BLUE)]
        start_time = time.thread_time()
        for message in messages:
            perception.receive(message)
        perception.world(simulator.time)
        perception.commanded(simulator.time, commands)
        cpu_time += time.thread_time() - start_time
    return 1000 * cpu_time / frame_count
