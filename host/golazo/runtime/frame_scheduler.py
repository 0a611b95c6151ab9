"""Scheduling of steps: one per frame, as soon as its last camera packet has arrived."""

import math
from collections.abc import Iterable

from golazo.model.geometry import clamp

_MIN_PERIOD_S, _MAX_PERIOD_S = 1 / 125, 1 / 25  # venues run at 30 to 100 Hz
_PERIOD_SMOOTHING = 0.05  # weight of each measured period in the estimate
_CAMERA_TIMEOUT_S = 0.2  # after which a step no longer waits for that camera
# In periods. A gap of over half a period can only lie between two frames, so a step after it both skips
# a lost packet and resynchronizes a loop that started in mid-frame.
_FRAME_GAP_PERIODS = 0.6
_IDLE_STEP_PERIODS = 1.5  # the step interval without vision, since the robots still need commands
_MIN_STEP_PERIODS = 0.4  # limits the step rate during a packet flood

Camera = tuple[str, int]  # source address and camera id


class FrameScheduler:
    """Uses arrival times instead of packet counts, because cameras appear, disappear and lose packets."""

    def __init__(self) -> None:
        self.period_s = 1 / 60
        self._received_at: dict[Camera, float] = {}
        self._pending_cameras: set[Camera] = set()  # received since the last step
        self._has_repeated_camera = False
        self._last_arrival_at = self._last_step_at = -math.inf

    @property
    def cameras(self) -> Iterable[Camera]:
        """The cameras that sent a packet within `_CAMERA_TIMEOUT_S`."""
        return self._received_at.keys()

    @property
    def has_pending_frame(self) -> bool:
        """Whether a frame has arrived since the last step."""
        return bool(self._pending_cameras)

    def record_arrival(self, camera: Camera, now: float) -> None:
        gap = now - self._received_at.get(camera, -math.inf)
        if gap < _CAMERA_TIMEOUT_S:
            self.period_s += _PERIOD_SMOOTHING * (clamp(gap, _MIN_PERIOD_S, _MAX_PERIOD_S) - self.period_s)
        self._has_repeated_camera |= camera in self._pending_cameras
        self._pending_cameras.add(camera)
        self._received_at[camera] = self._last_arrival_at = now

    @property
    def next_step_at(self) -> float:
        """The timestamp of the next step, unless another packet arrives."""
        if not self._pending_cameras:
            return self._last_step_at + _IDLE_STEP_PERIODS * self.period_s
        is_complete = self._has_repeated_camera or len(self._pending_cameras) == len(self._received_at)
        ready_at = (
            self._last_arrival_at
            if is_complete
            else self._last_arrival_at + _FRAME_GAP_PERIODS * self.period_s
        )
        return max(ready_at, self._last_step_at + _MIN_STEP_PERIODS * self.period_s)

    def record_step(self, now: float) -> None:
        self._last_step_at, self._has_repeated_camera = now, False
        self._pending_cameras.clear()
        self._received_at = {
            camera: timestamp
            for camera, timestamp in self._received_at.items()
            if now - timestamp < _CAMERA_TIMEOUT_S
        }
