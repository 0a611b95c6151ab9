"""Associates robot detections with tracks, given that cameras misread ids and report robots twice."""

import math

from golazo.model.arrays import Table
from golazo.model.jit import subkernel
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.vector_math import norm
from golazo.perception.robots.kalman_filter import TRACK_TIMEOUT_S, RobotTracks, extrapolate_pose, is_present
from golazo.perception.sentinels import NO_DETECTION, NO_ROBOT

GATE_M = 0.12  # from the predicted position; more than cameras disagree by
MAX_ID_EVIDENCE = 60.0  # detections: a robot whose cover is changed in view takes its new id after a second
RELOCATION_DETECTION_COUNT = 3  # consecutive detections elsewhere, after which a robot was moved by hand
SAME_ROBOT_DISTANCE_M = 0.08  # the centres of two robots are never this close

_GATE_GROWTH_M_S = 3.0  # while the robot is undetected
_MAX_GAP_S = 1.1 * TRACK_TIMEOUT_S  # a robot that is detected twice a second keeps its track
_MISREAD_DISTANCE_M = 0.15  # at the edge of its view, a camera misplaces a misread robot by this much


@subkernel
def get_track_index(detections: Table, row: int) -> int:
    """Return the index of the track with the colour and id of detection `row`, or `NO_ROBOT` if invalid."""
    color, robot_id = detections[row, 0], detections[row, 1]
    is_valid = 0 <= color < 2 and 0 <= robot_id < ROBOT_ID_COUNT
    return int(color) * ROBOT_ID_COUNT + int(robot_id) if is_valid else NO_ROBOT


@subkernel
def get_detection_position(detections: Table, row: int, camera_offset: complex) -> complex:
    return complex(detections[row, 2], detections[row, 3]) - camera_offset


@subkernel
def find_misread_robot(tracks: RobotTracks, time: float, position: complex, reported_index: int) -> int:
    """Return the index of another track than `reported_index` that is at `position`, or `NO_ROBOT`."""
    nearest_index, min_distance = NO_ROBOT, math.inf
    for index in range(len(tracks)):
        track = tracks[index]
        if (
            index != reported_index
            and is_present(track, time)
            and track.outlier_count < RELOCATION_DETECTION_COUNT
        ):
            distance = norm(extrapolate_pose(track, time)[0] - position)
            max_distance = _MISREAD_DISTANCE_M if track.matched_row == NO_DETECTION else SAME_ROBOT_DISTANCE_M
            if distance < min(max_distance, min_distance):
                nearest_index, min_distance = index, distance
    return nearest_index


@subkernel
def match_detections(tracks: RobotTracks, time: float, detections: Table, camera_offset: complex) -> None:
    """Set each track's `matched_row` to the nearest detection in its gate that has its colour and id."""
    for index in range(len(tracks)):
        tracks[index].matched_row, tracks[index].matched_distance = NO_DETECTION, math.inf
    for row in range(len(detections)):
        index = get_track_index(detections, row)
        if index != NO_ROBOT:
            track = tracks[index]
            gap = abs(time - track.detection_time)
            distance = norm(
                get_detection_position(detections, row, camera_offset) - extrapolate_pose(track, time)[0]
            )
            if gap < _MAX_GAP_S and distance < min(GATE_M + _GATE_GROWTH_M_S * gap, track.matched_distance):
                track.matched_row, track.matched_distance = row, distance
    for index in range(len(tracks)):
        if _is_match_misread(tracks, index, time, detections, camera_offset):
            tracks[index].matched_row = NO_DETECTION


@subkernel
def _is_match_misread(
    tracks: RobotTracks, index: int, time: float, detections: Table, camera_offset: complex
) -> bool:
    """Return whether another track explains the detection that was matched with track `index` better."""
    track = tracks[index]
    is_far = track.matched_distance > SAME_ROBOT_DISTANCE_M
    if track.matched_row == NO_DETECTION or (track.id_evidence == MAX_ID_EVIDENCE and not is_far):
        return False
    position = get_detection_position(detections, track.matched_row, camera_offset)
    other_index = find_misread_robot(tracks, time, position, index)
    if other_index == NO_ROBOT:
        return False
    other = tracks[other_index]
    other_distance = norm(extrapolate_pose(other, time)[0] - position)
    if is_far:
        return other_distance < track.matched_distance / 2 and 2 * other.id_evidence >= track.id_evidence
    return other_distance < SAME_ROBOT_DISTANCE_M and other.id_evidence > track.id_evidence
