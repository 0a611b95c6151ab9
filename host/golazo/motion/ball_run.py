"""Selects and times the raw detections of a kicked ball."""

import math
from collections.abc import Iterable, Iterator

from golazo.model.frames import CameraFrame
from golazo.model.geometry import Vec

_MIN_DISTANCE_M = 0.04  # from the origin; a nearer detection may precede the kick
_CORRIDOR_HALF_WIDTH_M = 0.06  # at the origin: the dribbler's half width plus the offset between cameras


def iterate_corridor_detections(
    frames: Iterable[CameraFrame], origin: Vec, direction: Vec, slope: float
) -> Iterator[tuple[CameraFrame, float, float]]:
    """Yield each frame with its first ball ahead of `origin`: the offsets along and left of `direction`.

    The corridor's half width grows by `slope` metres per metre.
    """
    for frame in frames:
        for x, y, _ in frame.balls.tolist():
            offset = Vec(x, y) - origin
            distance, lateral = offset.dot(direction), direction.cross(offset)
            if distance > _MIN_DISTANCE_M and abs(lateral) < _CORRIDOR_HALF_WIDTH_M + slope * distance:
                yield frame, distance, lateral
                break


def compute_clock_offsets(frames: Iterable[CameraFrame]) -> dict[tuple[str, int], float]:
    """Return, by source and camera, the seconds to add to a capture time for its arrival without jitter."""
    offsets: dict[tuple[str, int], float] = {}
    for frame in frames:
        camera = frame.source, frame.camera
        offsets[camera] = min(offsets.get(camera, math.inf), frame.received - frame.captured)
    return offsets
