"""Drops the cameras and detections that the `[practice]` settings exclude."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from golazo.model.area import Area
from golazo.model.arrays import Table
from golazo.model.color import Color
from golazo.model.frames import CameraFrame
from golazo.model.geometry import Vec
from golazo.model.settings.practice import PracticeSettings

_ASSOCIATION_RADIUS_M = 0.4  # between consecutive detections of a robot that is outside the area
_RETENTION_TIMEOUT_S = 1.0  # without a detection outside the area; also covers braking after a change


class DetectionFilter:
    """Filters camera frames. All positions are in the cameras' frame."""

    def __init__(self, settings: PracticeSettings) -> None:
        self.area = Area(*settings.area) if settings.area else None
        self._ignored_cameras = settings.ignored_cameras
        self._retained: dict[tuple[int, int], tuple[Vec, float]] = {}  # position and time, by colour and id

    def change_area(self, area: Area | None, now: float, color: Color, positions: dict[int, Vec]) -> None:
        """Replace the area. The robots at `positions` stay visible outside it, so that they can enter it."""
        self.area = area
        self._retained = {(color, robot_id): (position, now) for robot_id, position in positions.items()}

    def filter_frame(self, frame: CameraFrame) -> CameraFrame | None:
        """Return `frame` without the detections outside the area, or None if its camera is ignored."""
        if frame.camera in self._ignored_cameras:
            return None
        if self.area is None:
            return frame
        robot_mask = _get_inside_mask(frame.robots[:, 2:4], self.area)
        if self._retained:
            self._retain_robots(frame, robot_mask)
        ball_mask = _get_inside_mask(frame.balls[:, :2], self.area)
        return replace(frame, balls=frame.balls[ball_mask], robots=frame.robots[robot_mask])

    def _retain_robots(self, frame: CameraFrame, robot_mask: NDArray[np.bool_]) -> None:
        for index, (color, robot_id, x, y, *_) in enumerate(frame.robots.tolist()):
            key = int(color), int(robot_id)
            position, timestamp = self._retained.get(key, (None, -math.inf))
            if position is not None and position.distance_to(Vec(x, y)) < _ASSOCIATION_RADIUS_M:
                self._retained[key] = Vec(x, y), timestamp if robot_mask[index] else frame.received
                robot_mask[index] = True
        self._retained = {
            key: entry
            for key, entry in self._retained.items()
            if frame.received - entry[1] < _RETENTION_TIMEOUT_S
        }


def _get_inside_mask(positions: Table, area: Area) -> NDArray[np.bool_]:
    x, y = positions.T
    mask: NDArray[np.bool_] = (x >= area.x_min) & (x <= area.x_max) & (y >= area.y_min) & (y <= area.y_max)
    return mask
