"""The tracker on raw logs of real matches, which have no ground truth."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from golazo.analysis.situation import Blackboard, Situation
from golazo.league.log import VISION_TYPES, LogReader
from golazo.league.records import Decoder
from golazo.model.arrays import FloatArray
from golazo.model.color import Color
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.settings import Settings
from golazo.model.snapshot import COLOR, ID, VX, VY
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.perception.tracker import Tracker
from golazo.plays.strategies import load_strategy
from golazo.plays.substitution import create_exit_roles
from golazo.replay.rerun import Rerun
from golazo.runtime.supervisor import TeamSupervisor
from golazo.team import Team

# A prediction is compared with the same camera's first detection in this interval after it.
_MIN_HORIZON_S, _MAX_HORIZON_S = 0.09, 0.12
_MIN_SPEED_M_S = 0.3  # slower objects do not count as moving
_MAX_ROBOT_SPEED_M_S, _MAX_BALL_SPEED_M_S = 5.0, 9.0  # a faster displacement is a false detection
_BALL = None  # in place of a robot's colour and id

type _Sample = tuple[float, float, float, float, float]  # capture time, detected x and y, tracked vx and vy


class RealLog(NamedTuple):
    name: str
    blue_ids: tuple[int, ...]
    yellow_ids: tuple[int, ...]
    # The lowest 90th percentile of Golazo 0.1.0, a constant-velocity Kalman filter and the league's tracker.
    best_other_ball_error_mm: float
    best_other_robot_error_mm: float
    hop_interval_s: tuple[float, float] = (0.0, 0.0)  # in which two cameras show the ball off the carpet


REAL_LOGS = (
    RealLog("real_fast_shot_and_placement", (1, 3, 6, 8, 10), (0, 1, 2, 3, 4, 8, 9, 10), 65, 34),
    RealLog("real_foul_placement_card", (1, 2, 4, 7, 8, 9, 11), (1, 2, *range(4, 11)), 31, 19, (3.3, 4.4)),
    RealLog("sample_match_without_tracker", (1, 2, 3, *range(5, 12)), (1, 2, *range(4, 11)), 28, 20),
)


class RealLogScore(NamedTuple):
    phantom_time_s: float  # summed over the tracked ids that do not exist
    missing_time_s: float  # summed over the robots that are not tracked
    max_flat_ball_height_m: float
    ball_errors_mm: FloatArray
    robot_errors_mm: FloatArray


def score_real_log(real_log: RealLog, directory: Path) -> RealLogScore:
    real_keys = {(Color.BLUE, robot_id) for robot_id in real_log.blue_ids}
    real_keys |= {(Color.YELLOW, robot_id) for robot_id in real_log.yellow_ids}
    tracker, phantom_time, missing_time, max_height = Tracker(), 0.0, 0.0, 0.0
    samples: dict[tuple[int, tuple[float, float] | None], list[_Sample]] = defaultdict(list)
    start_time = previous_time = None
    for _, item in Decoder().items(LogReader(directory / f"{real_log.name}.log.gz"), VISION_TYPES):
        if isinstance(item, CameraFrame | Geometry):
            tracker.see(item)
        if not isinstance(item, CameraFrame):
            continue
        snapshot = tracker.snapshot()
        start_time, interval = start_time or snapshot.time, snapshot.time - (previous_time or snapshot.time)
        previous_time = snapshot.time
        velocities = {(row[COLOR], row[ID]): (row[VX], row[VY]) for row in snapshot.robots.tolist()}
        phantom_time += interval * len(velocities.keys() - real_keys)
        missing_time += interval * len(real_keys - velocities.keys())
        for color, robot_id, x, y, *_ in item.robots.tolist():
            if (color, robot_id) in real_keys and (velocity := velocities.get((color, robot_id))):
                samples[item.camera, (color, robot_id)].append((item.captured, x, y, *velocity))
        if ball := snapshot.ball:
            if not real_log.hop_interval_s[0] < snapshot.time - start_time < real_log.hop_interval_s[1]:
                max_height = max(max_height, ball.z)
            if len(item.balls) == 1:
                x, y, _ = item.balls[0].tolist()
                samples[item.camera, _BALL].append((item.captured, x, y, ball.vx, ball.vy))
    ball_errors, robot_errors = [], []
    for (_, key), rows in samples.items():
        if key is _BALL:
            ball_errors.append(_compute_prediction_errors(rows, _MAX_BALL_SPEED_M_S))
        else:
            robot_errors.append(_compute_prediction_errors(rows, _MAX_ROBOT_SPEED_M_S))
    return RealLogScore(
        phantom_time, missing_time, max_height, np.concatenate(ball_errors), np.concatenate(robot_errors)
    )


def _compute_prediction_errors(samples: list[_Sample], max_speed: float) -> FloatArray:
    """Return the distances in mm between velocity times interval and the displacement that was detected."""
    times, x, y, vx, vy = np.array(samples).T
    later = np.searchsorted(times, times + _MIN_HORIZON_S).clip(max=len(times) - 1)
    intervals, displacements = times[later] - times, (x[later] - x) + 1j * (y[later] - y)
    is_valid = (intervals >= _MIN_HORIZON_S) & (intervals < _MAX_HORIZON_S)
    is_valid &= (abs(displacements) > _MIN_SPEED_M_S * intervals) & (
        abs(displacements) < max_speed * intervals
    )
    errors: FloatArray = 1000 * abs((vx + 1j * vy) * intervals - displacements)[is_valid]
    return errors


def count_leaving_roles(path: Path, color: Color = Color.BLUE) -> int:
    """Rerun the log at `path`, and return how many robots are sent off the field, summed over its frames."""
    strategy, leaving_count = load_strategy(), 0

    def decide_and_count(world: World, settings: Settings) -> dict[int, Order]:
        nonlocal leaving_count
        leaving_count += len(
            create_exit_roles(Situation(world, settings, Blackboard()), spare_ids=frozenset())
        )
        return strategy(world, settings)

    supervisor = TeamSupervisor(lambda color: Team(color, strategy=decide_and_count), "Golazo", color)
    Rerun(supervisor).process_log(LogReader(path))
    if supervisor.fault_count:
        raise RuntimeError(f"the rerun of {path} had {supervisor.fault_count} faults")
    return leaving_count
