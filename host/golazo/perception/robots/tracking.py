"""Creates, updates and deletes robot tracks, and hands them over between cameras."""

import math

from golazo.model.arrays import FloatArray, Table
from golazo.model.command_array import unpack_command
from golazo.model.jit import subkernel
from golazo.model.packed_lists import COMMAND_VALUE_COUNT
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.structs import allocate_records
from golazo.model.vector_math import clamp, limit_norm, norm
from golazo.perception.cameras.offset_filter import (
    HANDOVER_TIMEOUT_S,
    SECONDARY_CAMERA_VARIANCE_FACTOR,
    OffsetFilter,
    get_camera_offset,
    get_offset_variance,
    update_offsets,
)
from golazo.perception.robots.association import (
    GATE_M,
    MAX_ID_EVIDENCE,
    RELOCATION_DETECTION_COUNT,
    SAME_ROBOT_DISTANCE_M,
    find_misread_robot,
    get_detection_position,
    get_track_index,
    match_detections,
)
from golazo.perception.robots.command_log import CommandLog, append_command_entry, update_delay_estimate
from golazo.perception.robots.kalman_filter import (
    RobotTrack,
    RobotTracks,
    extrapolate_pose,
    get_robot_velocity,
    initialize_robot_state,
    is_present,
    predict_robot_state,
    update_heading,
    update_position,
)
from golazo.perception.sentinels import NEVER, NO_DETECTION, NO_ROBOT

_CONFIRMATION_EVIDENCE = 4.0  # detections of a new id
_MISSED_FRAME_PENALTY = 0.25  # a new id must be detected in more than a fifth of the frames
_RETURN_TIMEOUT_S = 10.0
_MIN_CONVERGED_DETECTION_COUNT = 10  # before a track updates the camera offsets and the delay


def create_robot_tracks() -> RobotTracks:
    """Return one track for each colour and id, blue first."""
    tracks = allocate_records(RobotTrack, 2 * ROBOT_ID_COUNT)
    tracks["color"], tracks["robot_id"] = zip(
        *(divmod(index, ROBOT_ID_COUNT) for index in range(len(tracks))), strict=True
    )
    result: RobotTracks = tracks
    return result


@subkernel
def _apply_offset_change(track: RobotTrack, offset_filter: OffsetFilter) -> None:
    """Shift `track` by the change in its camera's offset, so that the change is not estimated as motion."""
    offset = get_camera_offset(offset_filter, track.camera)
    track.position += track.applied_offset - offset
    track.applied_offset = offset


@subkernel
def _update_track(
    track: RobotTrack,
    offset_filter: OffsetFilter,
    command_log: CommandLog,
    time: float,
    camera: int,
    detected_position: complex,
) -> None:
    """Predict `track` to `time`, and update it with a position from `camera` without offset correction."""
    predict_robot_state(track, command_log, time)
    # not zero if another camera's later frame came first
    time_correction = extrapolate_pose(track, time)[0] - track.position
    extra_variance = 0.0
    if camera != track.camera:
        is_in_overlap = time - track.primary_detection_time < HANDOVER_TIMEOUT_S
        if is_in_overlap and track.detection_count >= _MIN_CONVERGED_DETECTION_COUNT:
            camera_difference = (
                detected_position
                - get_camera_offset(offset_filter, camera)
                - track.position
                - time_correction
            )
            update_offsets(
                offset_filter,
                camera,
                track.camera,
                limit_norm(camera_difference, GATE_M),
                get_robot_velocity(track),
            )
            _apply_offset_change(track, offset_filter)
        if is_in_overlap:
            extra_variance = SECONDARY_CAMERA_VARIANCE_FACTOR * get_offset_variance(
                offset_filter, camera, track.camera
            )
        else:
            # Attribute the step at a handover to the position, not to the velocity.
            track.covariance[0, 0] += get_offset_variance(offset_filter, camera, track.camera)
            track.camera, track.applied_offset = camera, get_camera_offset(offset_filter, camera)
    update_position(
        track,
        detected_position - get_camera_offset(offset_filter, camera) - track.position - time_correction,
        extra_variance,
    )
    if camera == track.camera:
        track.primary_detection_time = time
        if track.color == command_log.color and track.detection_count >= _MIN_CONVERGED_DETECTION_COUNT:
            update_delay_estimate(command_log, track.commanded_acceleration, track.residual_velocity)
    track.detection_count += 1


@subkernel
def _add_id_evidence(track: RobotTrack, amount: float) -> None:
    """Change `track.id_evidence` by `amount`, and confirm or delete the track when it reaches a threshold."""
    track.id_evidence = clamp(track.id_evidence + amount, 0.0, MAX_ID_EVIDENCE)
    if track.id_evidence >= _CONFIRMATION_EVIDENCE:
        track.is_confirmed = True
    elif track.id_evidence == 0:
        track.is_confirmed, track.detection_time = False, NEVER


@subkernel
def _process_unmatched_detection(
    tracks: RobotTracks,
    offset_filter: OffsetFilter,
    command_log: CommandLog,
    time: float,
    camera: int,
    detections: Table,
    row: int,
    is_startup: bool,
) -> None:
    """Treat detection `row` as a misread id, a false detection, a relocated robot or a new one."""
    index, offset = get_track_index(detections, row), get_camera_offset(offset_filter, camera)
    track, position = tracks[index], get_detection_position(detections, row, offset)
    if track.matched_row == NO_DETECTION:
        track.outlier_count = (
            track.outlier_count + 1 if norm(position - track.outlier_position) < GATE_M else 1
        )
        track.outlier_position = position

    misread_index = find_misread_robot(tracks, time, position, index)
    if misread_index != NO_ROBOT:
        misread = tracks[misread_index]
        if misread.matched_row != NO_DETECTION:
            return
        _add_id_evidence(misread, -1.0)
        if misread.is_confirmed:
            # The position of a misread pattern is accurate, but its heading is not.
            if (
                camera == misread.camera
                and norm(position - extrapolate_pose(misread, time)[0]) < SAME_ROBOT_DISTANCE_M
            ):
                _update_track(misread, offset_filter, command_log, time, camera, position + offset)
            return

    if track.matched_row != NO_DETECTION:
        return
    if is_present(track, time):
        if track.outlier_count < RELOCATION_DETECTION_COUNT:
            return
    else:
        # An id that was tracked until recently is confirmed by its second detection.
        is_returning = track.is_confirmed and time - track.detection_time < _RETURN_TIMEOUT_S
        track.id_evidence = _CONFIRMATION_EVIDENCE - 1 if is_returning else 1.0
        track.is_confirmed = is_startup or misread_index != NO_ROBOT
    initialize_robot_state(track, time, position, detections[row, 4])
    track.detection_count, track.matched_row = 1, row
    track.camera, track.primary_detection_time, track.applied_offset = camera, time, offset


@subkernel
def update_robot_tracks(
    tracks: RobotTracks,
    offset_filter: OffsetFilter,
    command_log: CommandLog,
    time: float,
    camera: int,
    detections: Table,
    is_startup: bool,
) -> None:
    """Update `tracks` with one frame. If `is_startup`, one detection confirms a new robot."""
    offset_filter.camera_count = max(offset_filter.camera_count, camera + 1)
    match_detections(tracks, time, detections, get_camera_offset(offset_filter, camera))
    for index in range(len(tracks)):
        track, row = tracks[index], tracks[index].matched_row
        if row != NO_DETECTION:
            _apply_offset_change(track, offset_filter)
            is_older, predicted_heading = time < track.detection_time, extrapolate_pose(track, time)[1]
            _update_track(
                track, offset_filter, command_log, time, camera, get_detection_position(detections, row, 0j)
            )
            heading = detections[row, 4]
            if not math.isnan(heading):
                update_heading(track, heading + (track.heading - predicted_heading if is_older else 0.0))
            track.outlier_count = 0
            _add_id_evidence(track, 1.0)
    for row in range(len(detections)):
        index = get_track_index(detections, row)
        if index != NO_ROBOT and tracks[index].matched_row != row:
            _process_unmatched_detection(
                tracks, offset_filter, command_log, time, camera, detections, row, is_startup
            )
    for index in range(len(tracks)):
        track = tracks[index]
        _apply_offset_change(track, offset_filter)
        is_missed = track.matched_row == NO_DETECTION and track.camera == camera
        if is_missed and not track.is_confirmed and track.id_evidence > 0:
            _add_id_evidence(track, -_MISSED_FRAME_PENALTY)


@subkernel
def record_commands(
    tracks: RobotTracks, command_log: CommandLog, color: int, timestamp: float, values: FloatArray
) -> int:
    """Store the commands sent to team `color` at `timestamp`. `values` comes from `flatten_commands`.

    Return a mask with bit `id` set for each robot that is commanded to kick.
    """
    armed_mask = 0
    command_log.color, entry = color, append_command_entry(command_log, timestamp)
    for offset in range(0, len(values), COMMAND_VALUE_COUNT):
        robot_id, forward, left, spin, kick_speed, chip, dribble = unpack_command(values, offset)
        if 0 <= robot_id < ROBOT_ID_COUNT and math.isfinite(forward + left + spin + kick_speed):
            for axis, velocity in enumerate((forward, left, spin)):
                command_log.velocities[entry, int(robot_id), axis] = velocity
            track = tracks[color * ROBOT_ID_COUNT + int(robot_id)]
            track.may_dribble = dribble > 0
            if kick_speed > 0:
                track.armed_time = timestamp + command_log.delay
                track.kick_speed, track.is_chip_armed = kick_speed, chip > 0
                armed_mask |= 1 << int(robot_id)
    return armed_mask
