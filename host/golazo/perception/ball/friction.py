"""Estimates the carpet's friction from undisturbed runs of the ball."""

import statistics
from collections import deque

import numpy as np

from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel

_MAX_SAMPLE_COUNT = 15  # runs; their median rejects an occasional spinning or deflected ball
_PRIOR_WEIGHT = 2  # runs
_MIN_DETECTION_COUNT = 15
_MIN_SLIDE_DURATION_S = 0.15
_MIN_ROLL_DURATION_S = 0.5
_MIN_SPEED_M_S = 0.15  # a stationary ball gives no information on friction
_MAX_RESIDUAL_M = 0.008  # RMS
_TRANSITION_TIMES_S = np.linspace(0.0, 1.0, 41)[:, None]  # s after a touch, at which rolling may begin
_VALID_RANGES = frozendict(
    slide_deceleration=(1.5, 15.0), roll_deceleration=(0.05, 1.2), rolling_speed_fraction=(0.4, 0.9)
)
_REGULARIZATION = 1e-9  # the normal equations are singular if the transition precedes the run


class FrictionEstimator:
    def __init__(self, prior: BallModel) -> None:
        self.prior = self.model = prior
        self._samples = {
            name: deque([getattr(prior, name)] * _PRIOR_WEIGHT, _MAX_SAMPLE_COUNT) for name in _VALID_RANGES
        }

    def add_run(self, run: Table) -> None:
        """Update `model` from `run`, whose rows are the time since the last touch (s), x and y (m)."""
        for name, value in _fit_friction(run).items():
            low, high = _VALID_RANGES[name]
            if low < value < high:
                self._samples[name].append(value)
                self.model = self.model._replace(**{name: statistics.median(self._samples[name])})


def _fit_friction(run: Table) -> dict[str, float]:
    """Return the observable `BallModel` fields, from a least-squares fit for each transition time."""
    if len(run) < _MIN_DETECTION_COUNT:
        return {}
    distance = np.hypot(run[:, 1] - run[0, 1], run[:, 2] - run[0, 2])
    is_moving = distance < distance[-1] - _MIN_SPEED_M_S**2 / 2
    time, distance = run[is_moving, 0], distance[is_moving]
    if len(time) < _MIN_DETECTION_COUNT:
        return {}
    start_time, end_time = float(time[0]), float(time[-1])
    design = np.empty((len(_TRANSITION_TIMES_S), 4, len(time)))
    design[:, 0], design[:, 1], design[:, 2] = 1.0, time - start_time, -((time - start_time) ** 2) / 2
    design[:, 3] = -(np.maximum(_TRANSITION_TIMES_S - time, 0.0) ** 2) / 2
    moments = design @ distance
    normal = design @ design.transpose(0, 2, 1) + _REGULARIZATION * np.eye(4)
    solutions = np.linalg.solve(normal, moments[:, :, None])[:, :, 0]
    residuals = distance @ distance - (solutions * moments).sum(axis=1)
    best_index = int(residuals.argmin())
    if residuals[best_index] > len(time) * _MAX_RESIDUAL_M**2:
        return {}
    transition_time, (_, speed, roll_deceleration, extra_deceleration) = (
        float(_TRANSITION_TIMES_S[best_index, 0]),
        solutions[best_index].tolist(),
    )
    speed += roll_deceleration * start_time  # at the touch, had it rolled from there
    estimates = {}
    if end_time - max(transition_time, start_time) > _MIN_ROLL_DURATION_S:
        estimates["roll_deceleration"] = roll_deceleration
    if (
        min(transition_time, end_time) - start_time > _MIN_SLIDE_DURATION_S
        and start_time < _MIN_SLIDE_DURATION_S
    ):
        estimates["slide_deceleration"] = roll_deceleration + extra_deceleration
        if (
            end_time - transition_time > _MIN_SLIDE_DURATION_S
            and extra_deceleration > roll_deceleration > 0
            and speed > 0
        ):
            estimates["rolling_speed_fraction"] = (speed - roll_deceleration * transition_time) / (
                speed + extra_deceleration * transition_time
            )
    return estimates
