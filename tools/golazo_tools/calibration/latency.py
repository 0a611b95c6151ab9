"""Measures the latency as the time shift between a robot's commands and its motion in the cameras."""

import math
from typing import NamedTuple

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.geometry import wrap_angle
from golazo.model.settings.perception import MAX_LATENCY_S
from golazo.motion.ball_run import compute_clock_offsets
from golazo.motion.order import Order
from golazo.perception.robots.command_log import MAX_ACCELERATION_M_S2
from golazo_tools.calibration.procedure import CalibrationError, StepContext

_DURATION_S = 8.0
_STROKE_M, _STROKE_DURATION_S = 0.4, 1.0  # the robot hardly rests between two strokes
_ACCELERATION_M_S2 = 1.8  # at which the tracker also estimates the latency, and no wheel slips
_START_TOLERANCE_M, _START_TOLERANCE_RAD, _START_TIMEOUT_S = 0.1, 0.1, 15.0
_OBSTACLE_CLEARANCE_M = 0.6  # from the middle of the strokes to a ball
_LATENCIES_S = np.arange(0.0, MAX_LATENCY_S, 0.0005)
_MIN_DETECTION_COUNT = 100
_MAX_RESIDUAL_M = 0.015  # RMS
_MIN_GAIN, _MAX_GAIN = 0.7, 1.4  # of the detected over the commanded motion
_MAX_DETECTION_OFFSET_M = 0.5  # from the median position; a farther detection has a misread id


class LatencyFit(NamedTuple):
    latency_s: float
    times: FloatArray  # s, of each detection's arrival
    detected: FloatArray  # m along the strokes
    commanded: FloatArray  # m at `times`, without the latency


class LatencyMeasurement:
    """A `Measurement` that drives the robot back and forth along the lane."""

    prompt, sent_speed = "", 0.0

    def __init__(self) -> None:
        self._elapsed_s = self._approach_duration_s = 0.0
        self._offset_m: float | None = None  # of the strokes along the lane
        self._detections: FloatArray | None = None
        self._commands: FloatArray

    @property
    def is_finished(self) -> bool:
        return self._detections is not None

    @property
    def progress(self) -> str:
        return f"driving for {self._elapsed_s:.0f} of {_DURATION_S:.0f} s"

    def compute_order(self, context: StepContext) -> Order:
        robot, lane, ball = context.robot, context.lane, context.situation.ball
        if self._offset_m is None:
            is_blocked = ball.unseen < 1 and ball.position.distance_to(lane.center) < _OBSTACLE_CLEARANCE_M
            offset_m = -math.copysign(_OBSTACLE_CLEARANCE_M, (ball.position - lane.center).dot(lane.axis))
            self._offset_m = offset_m * is_blocked
        side = (-1) ** math.ceil(self._elapsed_s / _STROKE_DURATION_S)
        target = lane.center + lane.axis * (self._offset_m + side * _STROKE_M / 2)
        is_at_start = (
            robot.position.distance_to(target) < _START_TOLERANCE_M
            and abs(wrap_angle(robot.heading - lane.axis.angle)) < _START_TOLERANCE_RAD
        )
        if self._elapsed_s or is_at_start:
            self._elapsed_s += context.dt
        else:
            self._approach_duration_s += context.dt
        if self._approach_duration_s > _START_TIMEOUT_S:
            raise CalibrationError("it did not reach the middle of the area: remove any obstacle there")
        if self._elapsed_s > _DURATION_S:
            self._extract_tables(context)
        return Order(target, lane.axis.angle, max_acceleration=_ACCELERATION_M_S2)

    def fit_latency(self) -> LatencyFit:
        """Raise `CalibrationError` if the detections do not follow the commands."""
        assert self._detections is not None
        if len(self._detections) < _MIN_DETECTION_COUNT:
            raise CalibrationError(
                f"only {len(self._detections)} detections: check the cameras with `golazo doctor`"
            )
        times, x, y, headings = self._detections.T
        heading = np.angle(np.nansum(np.exp(1j * headings)))
        detected = (x - np.median(x)) * np.cos(heading) + (y - np.median(y)) * np.sin(heading)
        is_valid = np.hypot(x - np.median(x), y - np.median(y)) < _MAX_DETECTION_OFFSET_M
        times, detected = times[is_valid], detected[is_valid]

        # As in the tracker's model, a command holds until the next, and is followed at limited acceleration.
        command_times, speeds = self._commands.T
        command_times = command_times + abs(np.diff(speeds, prepend=speeds[0])) / (2 * MAX_ACCELERATION_M_S2)
        command_times = np.maximum.accumulate(command_times)
        positions = np.concatenate(([0.0], np.cumsum(speeds[:-1] * np.diff(command_times))))

        def build_design(latency_s: float) -> FloatArray:
            commanded = np.interp(times - latency_s, command_times, positions)
            return np.column_stack((commanded, np.ones(len(times)), times - times[0]))

        fits = [np.linalg.lstsq(build_design(latency_s), detected)[:2] for latency_s in _LATENCIES_S]
        errors = [error.sum() if len(error) else math.inf for _, error in fits]
        best = int(np.argmin(errors))
        solution, residual_m = fits[best][0], math.sqrt(errors[best] / len(times))
        if residual_m > _MAX_RESIDUAL_M or not _MIN_GAIN < solution[0] < _MAX_GAIN:
            raise CalibrationError(
                f"its motion differs from its commands (gain {solution[0]:.2f},"
                f" residual {residual_m * 1000:.0f} mm): run `golazo robot check --cameras`"
            )
        return LatencyFit(float(_LATENCIES_S[best]), times - times[0], detected, build_design(0.0) @ solution)

    def _extract_tables(self, context: StepContext) -> None:
        """Keep the robot's commands, and its detections by the camera that has the most."""
        recording, robot_id = context.recording, context.robot.id
        frames = [
            frame for frame in recording.frames if context.situation.time - frame.received < _DURATION_S
        ]
        offsets = compute_clock_offsets(frames)
        rows_by_camera: dict[tuple[str, int], list[tuple[float, ...]]] = {}
        for frame in frames:
            camera = frame.source, frame.camera
            rows_by_camera.setdefault(camera, []).extend(
                (frame.captured + offsets[camera], x, y, heading)
                for color, id, x, y, heading, _ in frame.robots.tolist()
                if (color, id) == (context.color, robot_id)
            )
        self._detections = np.array(max(rows_by_camera.values(), key=len, default=[]))
        self._commands = np.array(
            [
                (now, command.forward)
                for now, commands in recording.commands
                for command in commands
                if command.id == robot_id
            ]
        )
