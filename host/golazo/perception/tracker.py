"""Tracks the ball and the robots in the field frame."""

import math
from typing import Any

import numpy as np

from golazo.model.ball_model import BallModel, BallState
from golazo.model.field import Field
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.rules import BALL_RADIUS_M, ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.model.snapshot import ROBOT_COLUMNS, Snapshot
from golazo.model.structs import allocate_records
from golazo.model.world import WorldRobotRecord
from golazo.perception.ball.friction import FrictionEstimator
from golazo.perception.cameras.calibration_selector import CalibrationSelector
from golazo.perception.cameras.frame_synchronizer import FrameSynchronizer
from golazo.perception.sentinels import NEVER
from golazo.perception.state_prediction import predict_tracks
from golazo.perception.tracker_state import apply_frame, create_tracker_state

_DEFAULT_SETTINGS = Settings()
_CLOCK_RESET_THRESHOLD_S = 1.0  # an older frame means that the local clock was set back, as in a spliced log
_MAX_SKEW_CORRECTION_S = 0.1  # a larger step back means that the first camera's clock was set back
_STARTUP_DURATION_S = 0.1  # after the first frame, in which one detection confirms a robot


class Tracker:
    """Tracks from camera frames alone. `Perception` adds our commands and feedback to its records.

    Args:
        settings: Supplies the dribbler's dimensions.
    """

    def __init__(self, settings: Settings = _DEFAULT_SETTINGS) -> None:
        self.field: Field | None = None
        self.cameras = FrameSynchronizer()
        self.time = -math.inf  # of the newest frame's capture, on the local clock
        self.captured = -math.inf  # that instant on the first camera's clock; it never decreases

        self.state = create_tracker_state()
        self._robot_records = allocate_records(WorldRobotRecord, 2 * ROBOT_ID_COUNT)  # a scratch buffer
        self._has_ball_detection = False
        robot = settings.robot
        self.ball["dribbler_extent"] = complex(
            robot.center_to_dribbler + BALL_RADIUS_M, robot.dribbler_width / 2
        )
        self.ball["field_extent"] = self.ball["wall_extent"] = complex(math.inf, math.inf)

        self._friction = FrictionEstimator(BallModel())
        self._geometry: Geometry | None = None
        self._calibrations = CalibrationSelector()
        self._captured_shift = 0.0  # s by which the first camera's clock has been set back
        self._first_frame_time = math.inf

    @property
    def robots(self) -> Any:
        """A view of the `RobotTrack` records in `state`."""
        return self.state["robots"][0]

    @property
    def ball(self) -> Any:
        """A view of the `BallTrack` record in `state`."""
        return self.state["ball"][0]

    @property
    def commands(self) -> Any:
        """A view of the `CommandLog` record in `state`."""
        return self.state["commands"][0]

    @property
    def ball_model(self) -> BallModel:
        """The geometry's ball model or the default one, with the estimated friction."""
        return self._friction.model

    def see(self, message: CameraFrame | Geometry) -> None:
        """Update the tracks with one vision message.

        Args:
            message: A camera frame or the field geometry. `cameras.dropped` counts rejected frames.
        """
        if isinstance(message, Geometry):
            if message != self._geometry:
                self._process_geometry(message)
        elif timing := self.cameras.synchronize_frame(message):
            self._process_frame(message, *timing)

    def snapshot(self, ahead: float = 0.0) -> Snapshot:
        """Return the estimated state of the ball and the robots, in the field frame.

        Args:
            ahead: Prediction horizon in seconds after the newest frame's capture.

        Returns:
            The state in metres, seconds and radians, with its time on the first camera's clock. Its ball is
            None until one has been detected.
        """
        table = np.empty((2 * ROBOT_ID_COUNT, ROBOT_COLUMNS))
        _, count, ball_fields, _ = predict_tracks(
            self.state, self.time, self.time + ahead, 0, False, table, self._robot_records
        )
        self._has_ball_detection = self._has_ball_detection or bool(self.ball["detection_count"])
        ball = BallState._make(ball_fields) if self._has_ball_detection else None
        return Snapshot(self.captured + ahead, ball, table[:count])

    def _process_frame(self, frame: CameraFrame, camera: int, time: float, captured: float) -> None:
        if time < self.time - _CLOCK_RESET_THRESHOLD_S:
            self._reset_tracks()
        if time >= self.time:
            if captured + self._captured_shift < self.captured - _MAX_SKEW_CORRECTION_S:
                self._captured_shift = self.captured + (time - self.time) - captured
            if captured + self._captured_shift > self.captured:
                self.captured = captured + self._captured_shift
            if time < self._first_frame_time:
                self._first_frame_time = time
            self.time = time
        is_startup = time - self._first_frame_time < _STARTUP_DURATION_S
        position = self._calibrations.get_camera_position(frame)
        if apply_frame(self.state, time, camera, position, frame.robots, frame.balls, is_startup):
            ball = self.ball
            self._friction.add_run(ball["run"][: ball["run_length"]])
            self.state["ball_model"] = self._friction.model

    def _reset_tracks(self) -> None:
        self.time, self.captured, self._first_frame_time = -math.inf, -math.inf, math.inf
        self.state["tentative_tracks"]["time"] = NEVER
        for field in ("detection_time", "primary_detection_time", "armed_time"):
            self.robots[field] = NEVER
        for field in ("detection_time", "primary_detection_time", "touch_time", "pending_kick_time"):
            self.ball[field] = NEVER
        self.ball["detection_count"] = self.commands["count"] = 0
        self._has_ball_detection = False

    def _process_geometry(self, geometry: Geometry) -> None:
        self._geometry = geometry
        field = self.field = geometry.field
        self.ball["field_extent"] = complex(field.half_length, field.half_width)
        self.ball["wall_extent"] = complex(
            field.half_length + field.goal_line_margin, field.half_width + field.touch_line_margin
        )
        self._calibrations.add_geometry(geometry)
        if geometry.ball_model and geometry.ball_model != self._friction.prior:
            self._friction = FrictionEstimator(geometry.ball_model)
            self.state["ball_model"] = self._friction.model
