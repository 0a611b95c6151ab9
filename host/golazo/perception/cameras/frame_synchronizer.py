"""Rejects duplicate and reordered camera frames, and converts capture times to the local clock."""

import math
from collections import Counter
from dataclasses import dataclass, field

from golazo.model.frames import CameraFrame
from golazo.model.geometry import clamp
from golazo.perception.cameras.exposure_clock import ExposureClock

MAX_CAMERAS = 16  # twice the maximum that a league field has had
_SOURCE_TIMEOUT_S = 0.3  # without a frame, after which another sender may use a camera id
_REORDER_TIMEOUT_S = 0.1  # if only older frames arrive for longer, the sender's clock was set back
_MAX_TRANSIT_TIME_S = 0.3  # a longer apparent transit means that the sender's clock paused
_MAX_PROCESSING_TIME_S = 0.1  # above it, the capture and send timestamps use different clocks
_SHARED_CLOCK_TOLERANCE_S = 0.05  # cameras of one sender whose offsets agree within it share a clock
_WINDOW_DURATION_S = 1.0  # over which the minimum transit time is taken
_MAX_SLEW_RATE = 0.002  # s/s; a faster offset correction would bias every velocity
_STEP_THRESHOLD_S = 0.02  # a larger offset correction is applied in one step


class _SenderClock:
    """Estimates the offset of a sender's clock as the minimum of its recent transit times."""

    def __init__(self, transit: float, timestamp: float) -> None:
        self.offset = self._min_transit = self._previous_min_transit = transit
        self._start_time = self._window_start = self._update_time = timestamp

    def update_offset(self, transit: float, timestamp: float) -> None:
        if timestamp - self._window_start > _WINDOW_DURATION_S:
            self._previous_min_transit, self._min_transit, self._window_start = (
                self._min_transit,
                transit,
                timestamp,
            )
        elif transit < self._min_transit:
            self._min_transit = transit
        error = min(self._min_transit, self._previous_min_transit) - self.offset
        if 0 < abs(error) < _STEP_THRESHOLD_S and timestamp - self._start_time > _WINDOW_DURATION_S / 2:
            max_correction = _MAX_SLEW_RATE * abs(timestamp - self._update_time)
            error = clamp(error, -max_correction, max_correction)
        self.offset, self._update_time = self.offset + error, timestamp


@dataclass(slots=True)
class _CameraState:
    slot: int
    clock: _SenderClock | None = None
    source: str = ""
    captured: float = -math.inf
    received: float = -math.inf
    exposure_clock: ExposureClock = field(default_factory=ExposureClock)
    skew: float = 0.0  # s to add to its timestamps to get the reference camera's clock


class FrameSynchronizer:
    """Tracks each camera's sender and clock. `dropped` counts the rejected frames by reason."""

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()  # frames, by reason
        self.processing_time = 0.0  # s from capture to sending, of the newest frame
        self._cameras: dict[int, _CameraState] = {}
        self._reference: _CameraState | None = None  # the first camera

    def synchronize_frame(self, frame: CameraFrame) -> tuple[int, float, float] | None:
        """Return the camera's slot and the exposure time on the local and the reference camera's clock.

        Return None if `frame` is dropped.
        """
        camera = self._cameras.get(frame.camera) or self._add_camera(frame)
        drop_reason = "from too many cameras" if camera is None else _get_drop_reason(camera, frame)
        if camera is None or drop_reason:
            self.dropped[drop_reason] += 1
            return None
        processing_time = frame.sent - frame.captured
        self.processing_time = processing_time if 0 <= processing_time <= _MAX_PROCESSING_TIME_S else 0.0
        transit = frame.received - frame.captured - self.processing_time
        clock = camera.clock
        if (
            clock is None
            or frame.captured < camera.captured
            or frame.source != camera.source
            or not -_SHARED_CLOCK_TOLERANCE_S < transit - clock.offset < _MAX_TRANSIT_TIME_S
        ):
            clock = camera.clock = self._find_shared_clock(frame, transit, clock) or _SenderClock(
                transit, frame.received
            )
        clock.update_offset(transit, frame.received)
        camera.source, camera.captured, camera.received = frame.source, frame.captured, frame.received
        reference = self._reference = self._reference or camera
        if reference.clock and abs(frame.received - reference.received) < _SOURCE_TIMEOUT_S:
            camera.skew = clock.offset - reference.clock.offset
        exposure_time = camera.exposure_clock.estimate_exposure_time(frame.captured)
        return camera.slot, exposure_time + clock.offset, exposure_time + camera.skew

    def _find_shared_clock(
        self, frame: CameraFrame, transit: float, invalid_clock: _SenderClock | None
    ) -> _SenderClock | None:
        for other in self._cameras.values():
            is_usable = other.source == frame.source and other.clock is not invalid_clock
            if is_usable and other.clock and abs(transit - other.clock.offset) < _SHARED_CLOCK_TOLERANCE_S:
                return other.clock
        return None

    def _add_camera(self, frame: CameraFrame) -> _CameraState | None:
        """Allocate a slot for the camera of `frame`. Return None if all slots have active cameras."""
        slot = len(self._cameras)
        if slot == MAX_CAMERAS:
            oldest_id = min(self._cameras, key=lambda camera_id: self._cameras[camera_id].received)
            if frame.received - self._cameras[oldest_id].received < _SOURCE_TIMEOUT_S:
                return None
            slot = self._cameras.pop(oldest_id).slot
        self._cameras[frame.camera] = _CameraState(slot)
        return self._cameras[frame.camera]


def _get_drop_reason(camera: _CameraState, frame: CameraFrame) -> str:
    """Return the reason to drop `frame`, or an empty string to accept it."""
    if frame.captured > camera.captured and frame.source == camera.source:
        return ""
    elapsed = abs(frame.received - camera.received)
    if frame.source != camera.source and elapsed < _SOURCE_TIMEOUT_S:
        return "from a second sender"
    if frame.captured == camera.captured:
        return "repeated"
    if frame.captured < camera.captured and elapsed < _REORDER_TIMEOUT_S:
        return "out of order"
    return ""
