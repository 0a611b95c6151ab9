"""Recovers one camera's exposure times from capture timestamps that a busy vision computer wrote late.

A camera exposes at a fixed period, but ssl-vision stamps a frame when it takes it from the driver's queue.
Under load that is up to a whole period later, in which a shot moves 0.1 m. A phase-locked loop follows the
punctual frames, and every frame is assigned to the last exposure before its timestamp.
"""

import math
import statistics
from collections import deque

_INTERVAL_COUNT = 25  # frame intervals whose median is the first estimate of the period
_PUNCTUAL_TOLERANCE_S = 0.002  # a frame within this of an exposure time corrects the loop
_PHASE_GAIN = 0.1
_PERIOD_GAIN = 0.003
_STATISTICS_GAIN = 0.02  # of the moving averages of punctuality and lateness
# Fractions of punctual frames. Timestamps at random phases would score 0.25.
_LOCK_FRACTION = 0.68
_UNLOCK_FRACTION = 0.5
_RESTART_FRACTION = 0.35
_MIN_JITTER_S = 0.0006  # timestamps with less mean lateness are more accurate than the loop
_MAX_INTERVAL_S = 0.5  # a longer gap loses the phase
_MIN_PERIOD_S = 3 * _PUNCTUAL_TOLERANCE_S


class ExposureClock:
    def __init__(self) -> None:
        self._intervals: deque[float] = deque(maxlen=_INTERVAL_COUNT)
        self._last_timestamp = -math.inf
        self._last_exposure = -math.inf
        self._period: float | None = None
        self._punctual_fraction = 0.0
        self._mean_lateness = 0.0
        self._is_locked = False

    def estimate_exposure_time(self, timestamp: float) -> float:
        """Return the exposure time of the camera's next frame, whose capture timestamp is `timestamp`.

        Both are in seconds on the camera's clock. The result is `timestamp` itself unless the loop is locked
        and the timestamps jitter.
        """
        interval, self._last_timestamp = timestamp - self._last_timestamp, timestamp
        if not 0 < interval < _MAX_INTERVAL_S:
            self._period = None
            return timestamp
        self._intervals.append(interval)
        if self._period is None or self._punctual_fraction < _RESTART_FRACTION:
            self._restart_loop(timestamp)
            return timestamp

        period_count = (timestamp + _PUNCTUAL_TOLERANCE_S - self._last_exposure) // self._period
        self._last_exposure += period_count * self._period
        lateness = timestamp - self._last_exposure
        is_punctual = lateness < _PUNCTUAL_TOLERANCE_S
        if is_punctual:
            self._last_exposure += _PHASE_GAIN * lateness
            self._period = max(_MIN_PERIOD_S, self._period + _PERIOD_GAIN * lateness)
        self._punctual_fraction += _STATISTICS_GAIN * (is_punctual - self._punctual_fraction)
        self._mean_lateness += _STATISTICS_GAIN * (abs(lateness) - self._mean_lateness)
        self._is_locked = self._punctual_fraction > (_UNLOCK_FRACTION if self._is_locked else _LOCK_FRACTION)
        return self._last_exposure if self._is_locked and self._mean_lateness > _MIN_JITTER_S else timestamp

    def _restart_loop(self, timestamp: float) -> None:
        if len(self._intervals) == _INTERVAL_COUNT:
            self._period = max(_MIN_PERIOD_S, statistics.median(self._intervals))
            self._last_exposure = timestamp
            self._punctual_fraction, self._is_locked = _UNLOCK_FRACTION, False
