"""Measures the initial speed of a flat kick from raw ball detections.

The tracker's estimate is no substitute: it depends on the friction model, and after a short slide it is the
rolling speed, which is 30 % lower.
"""

import math
from collections.abc import Iterable

import numpy as np

from golazo.model.ball_model import BallModel
from golazo.model.frames import CameraFrame
from golazo.model.geometry import Vec
from golazo.motion.ball_run import iterate_corridor_detections

_MAX_FIRST_DISTANCE_M = 0.35  # the speed is not extrapolated back from farther away
_CORRIDOR_SLOPE = 0.15  # m of additional half width per m, for the error in the kick's direction
_FIT_DURATION_S = 0.125  # before most kicks reach another robot
_MIN_DETECTION_COUNT = 5  # two more than the fit has parameters
_MAX_RESIDUAL_M = 0.006  # m RMS; more indicates a deflection or a false detection
_MAX_DECELERATION_M_S2 = 25.0  # more than friction can cause
_SLIDE_DURATIONS_S = (0.03, 0.045, 0.06, 0.08, 0.1, 0.125, 0.15, 0.18, 0.21)  # s after the first detection
# A slide that is far steeper than the ball model's must fit better by this many m². Otherwise noise in the
# first detection is taken for such a slide, and a slow kick is measured up to 30 % too fast.
_STEEP_SLIDE_FACTOR, _STEEP_SLIDE_PENALTY_M2 = 2.0, 0.005**2
_MIN_ROLL_RATIO, _MAX_ROLL_RATIO = 0.5, 0.8  # of its initial speed, at which a sliding ball starts to roll


def measure_kick_speed(
    frames: Iterable[CameraFrame],
    origin: Vec,
    direction: Vec,
    model: BallModel | None = None,
    duration_s: float = _FIT_DURATION_S,
) -> float | None:
    """Return the ball's speed in m/s at `origin` along the unit vector `direction` (field frame).

    Return None unless one camera in `frames` shows a run that starts near `origin`, and that is undisturbed
    for `duration_s`. A longer run gives a more precise result. `model` only decides between equal fits.
    """
    runs: dict[tuple[str, int], dict[float, float]] = {}  # per camera: capture time to distance
    for frame, distance, _ in iterate_corridor_detections(frames, origin, direction, _CORRIDOR_SLOPE):
        runs.setdefault((frame.source, frame.camera), {}).setdefault(frame.captured, distance)
    speeds = (_fit_initial_speed(run, model, duration_s) for run in runs.values())
    return max((speed for speed in speeds if speed is not None), default=None)


def _fit_initial_speed(run: dict[float, float], model: BallModel | None, duration_s: float) -> float | None:
    """Fit a slide and a roll to the start of `run`, and return the speed at distance 0."""
    times, distances = np.array(sorted(run.items())).T
    times = times - times[0]
    times, distances = times[times <= duration_s], distances[times <= duration_s]
    if len(times) < _MIN_DETECTION_COUNT or distances[0] > _MAX_FIRST_DISTANCE_M:
        return None
    best_speed, best_error = None, len(times) * _MAX_RESIDUAL_M**2
    for slide_duration in *(slide_s for slide_s in _SLIDE_DURATIONS_S if slide_s < duration_s), duration_s:
        slide_times = np.minimum(times, slide_duration)
        design = np.column_stack((np.ones(len(times)), times, slide_times * (slide_times / 2 - times)))
        solution = np.linalg.lstsq(design, distances)[0]
        first_distance, speed, deceleration = solution.tolist()
        if speed <= 0 or deceleration > _MAX_DECELERATION_M_S2:
            continue
        initial_speed = math.sqrt(speed**2 + 2 * max(0.0, deceleration) * max(0.0, first_distance))
        roll_ratio = (speed - deceleration * slide_duration) / initial_speed
        is_physical = roll_ratio > _MIN_ROLL_RATIO and (
            slide_duration == duration_s or roll_ratio < _MAX_ROLL_RATIO
        )
        error = float(np.sum((design @ solution - distances) ** 2))
        if model and deceleration > _STEEP_SLIDE_FACTOR * model.slide_deceleration:
            error += _STEEP_SLIDE_PENALTY_M2
        if is_physical and error < best_error:
            best_speed, best_error = initial_speed, error
    return best_speed
