"""Measures the first hop of a chip from raw ball detections.

A camera reports an airborne ball where its line of sight meets the floor. Each candidate flight time gives
the ball's heights, and thus its true positions. Only the right candidate turns them into a constant velocity
that drops once, at the bounce.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.ball_model import GRAVITY_M_S2, BallModel
from golazo.model.frames import CameraFrame
from golazo.model.geometry import Vec
from golazo.model.rules import BALL_RADIUS_M
from golazo.motion.ball_run import compute_clock_offsets, iterate_corridor_detections

_FLIGHT_TIMES_S = np.arange(0.22, 1.0, 0.008)  # hops of 0.25 to 5 m
_REBOUND_DURATION_S = 0.12  # of detections after the bounce; no longer than the second hop
MEASUREMENT_DURATION_S = float(_FLIGHT_TIMES_S[-1]) + _REBOUND_DURATION_S
_CORRIDOR_SLOPE = 3.0  # m of half width per m: far from a camera, a rising ball appears to move sideways
_LAUNCH_DETECTION_COUNT = 4  # from which the launch time is extrapolated
_MAX_FIRST_DISTANCE_M = 0.35  # from the origin to the first detection
_MIN_PHASE_DETECTION_COUNT = 4  # shortly before the bounce, and after it
_PARAMETER_COUNT = 8  # of a fit to one camera
_MAX_RESIDUAL_M = 0.005  # RMS; more indicates a deflection or a false detection
_VARIANCE_TOLERANCE = 2.0  # times the lowest variance of any candidate
_MIN_DAMPING, _MAX_DAMPING = 0.3, 0.85  # fraction of the horizontal speed that a bounce keeps
_MIN_SLOPE, _MAX_SLOPE = 0.5, 2.0  # vertical over horizontal launch speed: 27° to 63°
# The weights of priors that a term is zero: the noise of a detection over the term's typical size.
_OFFSET_WEIGHT, _PARALLAX_WEIGHT = 0.002 / 0.05, 0.002 / 0.1


class Hop(NamedTuple):
    distance: float  # m
    flight_time: float  # s


def measure_first_hop(
    frames: Sequence[CameraFrame],
    origin: Vec,
    direction: Vec,
    get_camera_position: Callable[[CameraFrame], FloatArray],
    model: BallModel,
) -> Hop | None:
    """Return the first hop of a chip from `origin` along the unit vector `direction` (field frame).

    Return None unless `frames` show its launch and an undisturbed bounce, from cameras of known position.
    """
    offsets, rows = compute_clock_offsets(frames), []
    for frame, distance, lateral in iterate_corridor_detections(frames, origin, direction, _CORRIDOR_SLOPE):
        x, y, height = get_camera_position(frame).tolist()
        if height > 0:
            camera = Vec(x, y) - origin
            timestamp = frame.captured + offsets[frame.source, frame.camera]
            camera_pose = camera.dot(direction), direction.cross(camera), height
            rows.append((timestamp, distance, lateral, frame.camera, *camera_pose))
    if len(rows) < _LAUNCH_DETECTION_COUNT:
        return None
    table = np.array(sorted(rows))
    table[:, 0] -= table[0, 0]
    launch = table[table[:, 3] == table[0, 3]][:_LAUNCH_DETECTION_COUNT]
    if len(launch) < _LAUNCH_DETECTION_COUNT:
        return None
    velocity, position = np.polyfit(launch[:, 0], launch[:, 1:3], 1)
    if velocity[0] <= 0 or np.hypot(*position) > _MAX_FIRST_DISTANCE_M:
        return None
    table[:, 0] += position @ velocity / (velocity @ velocity)
    return _fit_hop(table[table[:, 0] < MEASUREMENT_DURATION_S], model)


def _fit_hop(table: FloatArray, model: BallModel) -> Hop | None:
    """Fit each of `_FLIGHT_TIMES_S` to the rows that `measure_first_hop` builds, and return the best."""
    times, distances, laterals, camera_ids, camera_distances, camera_laterals, camera_heights = table.T
    flight_times = _FLIGHT_TIMES_S[:, None]  # the arrays below have a row for each candidate
    before, after = np.minimum(times, flight_times), np.maximum(times - flight_times, 0.0)
    rebound_heights = np.maximum(after * (model.vertical_damping * flight_times - after), 0.0)
    heights = GRAVITY_M_S2 / 2 * (before * (flight_times - before) + rebound_heights)
    parallax = heights / (camera_heights - BALL_RADIUS_M)
    is_used = after < _REBOUND_DURATION_S
    positions = np.stack(
        (
            distances + (camera_distances - distances) * parallax,
            laterals + (camera_laterals - laterals) * parallax,
        ),
        axis=-1,
    )
    # The terms: the velocities before and after the bounce, and each camera's offset and position error.
    cameras = (camera_ids[:, None] == np.unique(camera_ids)) * np.ones_like(parallax)[..., None]
    design = np.dstack((before, after, cameras, cameras * parallax[..., None])) * is_used[..., None]
    weights = np.repeat((1e-6, _OFFSET_WEIGHT, _PARALLAX_WEIGHT), (2, cameras.shape[-1], cameras.shape[-1]))
    positions *= is_used[..., None]
    solution = np.linalg.solve(design.mT @ design + np.diag(weights**2), design.mT @ positions)
    squared_errors = ((design @ solution - positions) ** 2).sum(axis=(1, 2))
    squared_errors += ((solution * weights[:, None]) ** 2).sum(axis=(1, 2))
    degrees_of_freedom = np.maximum(2 * is_used.sum(axis=1) - _PARAMETER_COUNT, 1)
    variances = squared_errors / degrees_of_freedom

    speeds, rebound_speeds = solution[:, 0, 0], solution[:, 1, 0]
    vertical_speeds = GRAVITY_M_S2 / 2 * _FLIGHT_TIMES_S
    is_near_bounce = abs(times - flight_times) < _REBOUND_DURATION_S
    is_plausible = (
        (variances < _MAX_RESIDUAL_M**2)
        & ((is_near_bounce & (after > 0)).sum(axis=1) >= _MIN_PHASE_DETECTION_COUNT)
        & ((is_near_bounce & (after == 0)).sum(axis=1) >= _MIN_PHASE_DETECTION_COUNT)
        & (rebound_speeds > _MIN_DAMPING * speeds)
        & (rebound_speeds < _MAX_DAMPING * speeds)
        & (vertical_speeds > _MIN_SLOPE * speeds)
        & (vertical_speeds < _MAX_SLOPE * speeds)
    )
    if not is_plausible.any():
        return None
    # Of the candidates that fit about equally well, the one that explains more detections is better.
    costs = squared_errors - _VARIANCE_TOLERANCE * variances[is_plausible].min() * degrees_of_freedom
    best = np.where(is_plausible, costs, math.inf).argmin()
    flight_time = float(_FLIGHT_TIMES_S[best])
    return Hop(math.hypot(*solution[best, 0]) * flight_time, flight_time)
