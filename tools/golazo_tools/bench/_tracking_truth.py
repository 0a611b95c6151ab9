"""Scores the tracker against the ground truth of a recording from ER-Force's simulator."""

import gzip
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from golazo.league.log import LogReader
from golazo.league.records import Decoder
from golazo.model.color import Color
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.snapshot import COLOR, ID, VX, VY, Snapshot
from golazo.perception.tracker import Tracker

BALL_POSITION_TOLERANCE_M = 0.04
BALL_VELOCITY_TOLERANCE_M_S = 0.3

_TIMESTAMP_DELAY_S = 0.025  # from a simulated state to the capture timestamp of its frame
_SETTLING_TIME_S = 1.0  # excluded after the start and after each teleport
_MIN_TELEPORT_DISTANCE_M = 0.5  # in one frame


class RecordingScore(NamedTuple):
    robot_velocity_rms_m_s: float  # of the velocity error
    accurate_ball_fraction: float  # of frames within both tolerances


def score_recording(log_path: Path, truth_path: Path) -> RecordingScore:
    """Track the log at `log_path`, and score it against the gzipped JSON lines at `truth_path`."""
    with gzip.open(truth_path) as lines:
        states = [json.loads(line) for line in lines]
    estimates = _track_recording(log_path, np.array([state["t"] for state in states]))
    squared_errors, is_ball_accurate, last_teleport_time = [], [], states[0]["t"]
    for index, state in enumerate(states):
        if index and _has_teleport(states[index - 1], state):
            last_teleport_time = state["t"]
        if state["t"] - last_teleport_time >= _SETTLING_TIME_S and index in estimates:
            squared_errors += _compute_squared_velocity_errors(estimates[index], state)
            is_ball_accurate.append(_is_ball_within_tolerance(estimates[index], state["ball"]))
    return RecordingScore(math.sqrt(np.mean(squared_errors)), float(np.mean(is_ball_accurate)))


def _track_recording(log_path: Path, times: np.ndarray) -> dict[int, Snapshot]:
    """Return the snapshot after the last frame of each of `times`, by index."""
    tracker, estimates = Tracker(), {}
    for _, item in Decoder().items(LogReader(log_path)):
        if isinstance(item, CameraFrame | Geometry):
            tracker.see(item)
        if isinstance(item, CameraFrame):
            estimates[int(np.abs(times + _TIMESTAMP_DELAY_S - item.captured).argmin())] = tracker.snapshot()
    return estimates


def _has_teleport(before: dict[str, Any], after: dict[str, Any]) -> bool:
    bodies = ([state["ball"], *state["blue"], *state["yellow"]] for state in (before, after))
    return any(
        math.hypot(a["x"] - b["x"], a["y"] - b["y"]) > _MIN_TELEPORT_DISTANCE_M
        for a, b in zip(*bodies, strict=True)
    )


def _compute_squared_velocity_errors(estimate: Snapshot, state: dict[str, Any]) -> list[float]:
    """Return each robot's squared velocity error in m²/s². An untracked robot has zero estimated velocity."""
    velocities = {(row[COLOR], row[ID]): (row[VX], row[VY]) for row in estimate.robots.tolist()}
    return [
        math.dist(velocities.get((color, robot["id"]), (0.0, 0.0)), (robot["vx"], robot["vy"])) ** 2
        for color in Color
        for robot in state[color.label]
    ]


def _is_ball_within_tolerance(estimate: Snapshot, true_ball: dict[str, float]) -> bool:
    ball = estimate.ball
    return (
        ball is not None
        and math.hypot(ball.x - true_ball["x"], ball.y - true_ball["y"]) <= BALL_POSITION_TOLERANCE_M
        and math.hypot(ball.vx - true_ball["vx"], ball.vy - true_ball["vy"]) <= BALL_VELOCITY_TOLERANCE_M_S
    )
