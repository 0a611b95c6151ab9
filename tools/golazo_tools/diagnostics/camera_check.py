"""Compares a robot's odometry with the cameras, and names the keys of its description that disagree."""

import cmath
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame
from golazo.model.settings.robot import RobotDescription
from golazo.radio.remote_robot import RemoteRobot
from golazo_tools.diagnostics import manual_control
from golazo_tools.diagnostics.self_test import PartResult
from golazo_tools.simulator.derivation import compute_speed_per_count

type FrameSource = Callable[[], Iterable[CameraFrame]]  # returns the frames since its previous call

_ROTATION = 2  # the index after forward and left
_EXTENTS = np.array([0.5, 0.5, 1.5])  # m and rad: a move ends when odometry or cameras reach this
_SPEEDS = np.array([0.3, 0.3, 1.0])  # m/s and rad/s
_RAMP_TIME_S = 0.4  # gentle enough that no wheel slips
_STEP_S = 0.02
_MOVE_TIMEOUT_S = 5.0
_SETTLE_TIME_S = 0.4
_POSE_TIME_S = 0.5
_DETECTION_TIMEOUT_S = 0.5
_MIN_DETECTION_COUNT = 5  # whose median rejects misread ids
_MAX_SCALE_ERROR = 0.02
_MAX_SPIN_SCALE_ERROR = 0.03
_MAX_AXIS_DIFFERENCE = 0.05
_MAX_DIRECTION_ERROR_RAD = 0.1
_MAX_HEADING_DRIFT_RAD = 0.2
_MAX_RADIUS_ERROR = 0.15  # a larger error would be visible with a ruler


def check_against_cameras(robot: RemoteRobot, receive_frames: FrameSource) -> Iterator[PartResult]:
    """Drive `robot` 0.5 m forward, 0.5 m left and a quarter turn, each out and back. Yield the results."""
    description, cameras = robot.description, _RobotDetections(robot.id, receive_frames)
    scales = []
    with manual_control.take_control(robot):
        for axis in range(len(_EXTENTS)):
            moves = [_measure_move(robot, cameras, axis, 1)]
            if problem := _describe_path_error(axis, *moves[0]):
                yield PartResult("direction", False, problem)
                return
            moves.append(_measure_move(robot, cameras, axis, -1))
            scales.append(fmean(seen[axis] / odometry[axis] for odometry, seen in moves))
    yield from _diagnose_scales(description, *scales)


class _RobotDetections:
    """The detections of one robot id since `clear`. They are kept by camera, since each has an offset."""

    def __init__(self, robot_id: int, receive_frames: FrameSource) -> None:
        self._robot_id, self._receive_frames = robot_id, receive_frames
        self._poses: dict[tuple[int, int], list[FloatArray]] = defaultdict(list)  # by colour and camera

    def clear(self) -> None:
        self.receive_detections()
        self._poses.clear()

    def receive_detections(self) -> bool:
        """Return True if a new frame shows the robot."""
        rows = [
            (frame.camera, row)
            for frame in self._receive_frames()
            for row in frame.robots
            if row[1] == self._robot_id and not math.isnan(row[4])
        ]
        for camera, row in rows:
            self._poses[int(row[0]), camera].append(row[2:5])
        return bool(rows)

    def compute_poses(self, last_count: int = 0) -> dict[tuple[int, int], FloatArray]:
        """Return the median pose by colour and camera, of all detections or of the last `last_count`."""
        return {
            source: _compute_median_pose(np.array(poses[-last_count:]))
            for source, poses in self._poses.items()
            if len(poses) >= _MIN_DETECTION_COUNT
        }


def _compute_median_pose(poses: Table) -> FloatArray:
    x, y, cos, sin = np.median([poses[:, 0], poses[:, 1], np.cos(poses[:, 2]), np.sin(poses[:, 2])], axis=1)
    return np.array([x, y, math.atan2(sin, cos)])


def _compute_displacement(start: FloatArray, end: FloatArray) -> FloatArray:
    """Return forward, left and rotation from the pose `start` to `end`, in the frame of `start`."""
    offset = complex(*(end - start)[:2]) * cmath.rect(1, -start[2])
    return np.array([offset.real, offset.imag, math.remainder(end[2] - start[2], math.tau)])


def _measure_rest_poses(robot: RemoteRobot, cameras: _RobotDetections) -> dict[tuple[int, int], FloatArray]:
    cameras.clear()
    for _ in range(round(_POSE_TIME_S / _STEP_S)):
        robot.wait(_STEP_S)
        cameras.receive_detections()
    poses = cameras.compute_poses()
    if not poses:
        raise UserError(f"the cameras do not see robot {robot.id}: check its pattern, and --vision")
    if len({color for color, _ in poses}) > 1:
        raise UserError(f"the cameras see a blue and a yellow robot {robot.id}: take the other off the field")
    return poses


def _measure_move(
    robot: RemoteRobot, cameras: _RobotDetections, axis: int, sign: int
) -> tuple[FloatArray, FloatArray]:
    """Move along `axis`, and return the displacement according to the odometry and to the cameras."""
    description, start_poses = robot.description, _measure_rest_poses(robot, cameras)
    to_body = description.geometry.to_body * compute_speed_per_count(description) / 1000
    start_pose, odometry, seen = next(iter(start_poses.values())), np.zeros(3), np.zeros(3)
    velocity = sign * _SPEEDS * np.eye(3)[axis]
    robot.start_sampling()
    started_at = detected_at = robot.get_time()
    while max(abs(odometry / _EXTENTS).max(), abs(seen / _EXTENTS).max()) < 1:
        if (elapsed_s := robot.get_time() - started_at) > _MOVE_TIMEOUT_S:
            break
        if robot.get_time() - detected_at > _DETECTION_TIMEOUT_S:
            raise UserError(f"the cameras lost robot {robot.id}: start it 1 m inside their view")
        robot.set_velocity(*(velocity * min(1.0, elapsed_s / _RAMP_TIME_S)).tolist())
        robot.wait(_STEP_S)
        odometry += to_body @ robot.take_samples().counts.sum(axis=0)
        if cameras.receive_detections():
            detected_at = robot.get_time()
        displacements = [
            _compute_displacement(start_pose, pose)
            for pose in cameras.compute_poses(_MIN_DETECTION_COUNT).values()
        ]
        seen = np.abs([seen, *displacements]).max(axis=0)
    for fraction in np.linspace(1, 0, round(_RAMP_TIME_S / _STEP_S)):
        robot.set_velocity(*(velocity * fraction).tolist())
        robot.wait(_STEP_S)
    robot.wait(_SETTLE_TIME_S)
    odometry += to_body @ robot.stop_sampling().counts.sum(axis=0)
    manual_control.require_drivable(robot, robot.telemetry())
    end_poses = _measure_rest_poses(robot, cameras)
    if not (sources := sorted(start_poses.keys() & end_poses.keys())):
        raise UserError(f"robot {robot.id} moved to another camera: start it nearer the centre of one view")
    return odometry, _compute_displacement(start_poses[sources[0]], end_poses[sources[0]])


def _describe_path_error(axis: int, odometry: FloatArray, seen: FloatArray) -> str | None:
    if abs(seen / _EXTENTS).max() < _MAX_SCALE_ERROR:
        return "the cameras saw no movement: put the robot on the floor, and check that its pattern is its id"
    if axis == _ROTATION:
        is_as_expected = seen[axis] * odometry[axis] > 0
    else:
        direction_error = cmath.phase(complex(*seen[:2]) * complex(*odometry[:2]).conjugate())
        is_as_expected = (
            abs(direction_error) < _MAX_DIRECTION_ERROR_RAD and abs(seen[_ROTATION]) < _MAX_HEADING_DRIFT_RAD
        )
    if is_as_expected:
        return None
    return (
        f"the encoders measured {_format_displacement(odometry)}, but the cameras "
        f"{_format_displacement(seen)}: run `golazo robot check --stand`, then check robot.wheel_angles_deg"
    )


def _format_displacement(displacement: FloatArray) -> str:
    forward, left, rotation = displacement
    return f"{forward:.2f} m forward, {left:.2f} m left and {math.degrees(rotation):.0f}°"


def _diagnose_scales(
    description: RobotDescription, forward_scale: float, left_scale: float, spin_scale: float
) -> Iterator[PartResult]:
    """Each scale is a true displacement over the measured one."""
    scale = fmean((forward_scale, left_scale))
    if abs(forward_scale - left_scale) > _MAX_AXIS_DIFFERENCE * scale:
        detail = f"it drives {forward_scale:.1%} of the distance forward, but {left_scale:.1%} sideways"
        yield PartResult("direction", False, f"{detail}: check robot.wheel_angles_deg")
        return
    yield PartResult("direction", True, "it drives forward, left and counter-clockwise as commanded")
    detail, is_accurate = (
        f"it drives {scale:.1%} of the commanded distance",
        abs(scale - 1) <= _MAX_SCALE_ERROR,
    )
    # The cameras measure only the quotient of these three keys.
    corrections = [
        f"gear_ratio = {description.gear_ratio / scale:.3g}, not {description.gear_ratio:g}",
        f"encoder_counts = {description.encoder_counts / scale:.0f}, not {description.encoder_counts:g}",
    ]
    corrections.insert(
        0 if abs(scale - 1) < _MAX_RADIUS_ERROR else 2,
        f"wheel_radius = {description.wheel_radius * scale:.3g}, not {description.wheel_radius:g}",
    )
    remedy = f": one key in [robot] is wrong; expected {'; or '.join(corrections)}"
    yield PartResult("distance", is_accurate, detail + ("" if is_accurate else remedy))
    is_accurate = abs(spin_scale / scale - 1) <= _MAX_SPIN_SCALE_ERROR
    wheel_distance = description.wheel_distance * scale / spin_scale
    yield PartResult(
        "rotation",
        is_accurate,
        f"it turns as if wheel_distance = {wheel_distance:.3g}"
        + ("" if is_accurate else f", not {description.wheel_distance:g}: correct that key in [robot]"),
    )
