"""Selects each camera's position when geometry packets disagree about it.

Every vision computer publishes a calibration for each camera in its configuration, including stale ones of
cameras that another computer runs. The calibration in use is the one that maps detections to their pixels.
"""

import math
from dataclasses import dataclass

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.frames import CameraFrame, CameraProjection, Geometry
from golazo.model.rules import ROBOT_HEIGHT_M

_UNKNOWN_POSITION = np.zeros(3)
_MIN_CAMERA_HEIGHT_M = 1.0  # a lower camera is a placeholder
_MAX_CALIBRATIONS = 4  # for one camera; the least recently published one is dropped
_MAX_CAMERA_COUNT = 64
_SAMPLE_INTERVAL_FRAMES = 10
_ERROR_GAIN = 0.05  # of the moving average of the reprojection error


@dataclass(slots=True)
class _Calibration:
    position: FloatArray
    projection: CameraProjection | None
    error_px: float = math.inf
    sample_count: int = 0


class CalibrationSelector:
    def __init__(self) -> None:
        # By camera id, then by position. The most recently published calibration is last.
        self._calibrations: dict[int, dict[tuple[float, float, float], _Calibration]] = {}
        self._selected: dict[int, _Calibration] = {}

    def add_geometry(self, geometry: Geometry) -> None:
        for camera_id, position in geometry.cameras.items():
            has_capacity = camera_id in self._calibrations or len(self._calibrations) < _MAX_CAMERA_COUNT
            if position[2] > _MIN_CAMERA_HEIGHT_M and has_capacity:
                calibrations = self._calibrations.setdefault(camera_id, {})
                new = _Calibration(np.array(position, dtype=float), geometry.projections.get(camera_id))
                calibrations[position] = calibrations.pop(position, new)
                if len(calibrations) > _MAX_CALIBRATIONS:
                    del calibrations[next(iter(calibrations))]
                self._select_calibration(camera_id)

    def get_camera_position(self, frame: CameraFrame) -> FloatArray:
        """Return x, y and z in metres of the camera that took `frame`, or zeros if they are unknown."""
        calibrations = self._calibrations.get(frame.camera)
        if calibrations is None:
            return _UNKNOWN_POSITION
        if len(calibrations) > 1 and frame.pixel_sample:
            is_unscored = next(reversed(calibrations.values())).sample_count == 0
            if is_unscored or frame.number % _SAMPLE_INTERVAL_FRAMES == 0:
                for calibration in calibrations.values():
                    _update_error(calibration, *frame.pixel_sample)
                self._select_calibration(frame.camera)
        return self._selected[frame.camera].position

    def _select_calibration(self, camera_id: int) -> None:
        """Select the calibration with the least error, or without pixel positions the most recent one."""
        newest_first = reversed(self._calibrations[camera_id].values())
        self._selected[camera_id] = min(newest_first, key=lambda calibration: calibration.error_px)


def _update_error(calibration: _Calibration, x: float, y: float, pixel_x: float, pixel_y: float) -> None:
    calibration.sample_count += 1
    if calibration.projection:
        error_px = calibration.projection.compute_pixel_error(x, y, ROBOT_HEIGHT_M, pixel_x, pixel_y)
        if math.isfinite(error_px):
            previous = calibration.error_px if math.isfinite(calibration.error_px) else error_px
            calibration.error_px = previous + _ERROR_GAIN * (error_px - previous)
