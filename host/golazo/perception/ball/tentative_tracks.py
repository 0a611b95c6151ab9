"""Tentative tracks of detections outside the ball's gate: false detections, spare balls or a touched ball."""

from collections.abc import Sequence

from golazo.model.jit import subkernel
from golazo.model.vector_math import norm
from golazo.perception.sentinels import NEVER

MAX_TENTATIVE_TRACK_COUNT = 24  # ssl-vision reports at most 20 balls per frame
MAX_APPARENT_SPEED_M_S = 10.0  # of a kick over the limit, or of a chip with parallax

_TIMEOUT_S = 0.25  # without a detection, after which a tentative track expires
_GATE_M = 0.04  # around the extrapolation of the last two detections
_MAX_VELOCITY_CHANGE_M_S = 1.0  # between detections


class TentativeTrack:
    """A sequence of detections by one camera, so that camera offsets do not affect its velocity."""

    camera: int
    time: float = NEVER
    position: complex
    previous_time: float
    previous_position: complex
    velocity: complex
    detection_count: int
    exclusive_count: int  # latest consecutive detections while the tracked ball was undetected
    exclusive_since: float  # time of the first of those
    concurrent_count: int  # detections while the tracked ball was detected elsewhere


type TentativeTracks = Sequence[TentativeTrack]


@subkernel
def extend_tentative_track(
    tentative_tracks: TentativeTracks, time: float, camera: int, position: complex
) -> TentativeTrack:
    """Add a detection to the nearest track that gates it, or restart the oldest. Return that track."""
    best_index, min_distance, oldest_index = -1, 1.0, 0
    for index in range(len(tentative_tracks)):
        tentative = tentative_tracks[index]
        dt = time - tentative.time
        if tentative.time < tentative_tracks[oldest_index].time:
            oldest_index = index
        if tentative.camera == camera and 0 < dt < _TIMEOUT_S:
            gate = (
                _GATE_M
                + (_MAX_VELOCITY_CHANGE_M_S if tentative.detection_count > 1 else MAX_APPARENT_SPEED_M_S) * dt
            )
            normalized_distance = norm(position - tentative.position - tentative.velocity * dt) / gate
            if normalized_distance < min_distance:
                best_index, min_distance = index, normalized_distance
    tentative = tentative_tracks[oldest_index if best_index < 0 else best_index]
    if best_index < 0:
        tentative.camera, tentative.velocity = camera, 0j
        tentative.detection_count = tentative.exclusive_count = tentative.concurrent_count = 0
    else:
        tentative.velocity = (position - tentative.position) * (1 / (time - tentative.time))
    tentative.previous_time, tentative.previous_position = tentative.time, tentative.position
    tentative.time, tentative.position = time, position
    tentative.detection_count += 1
    return tentative
