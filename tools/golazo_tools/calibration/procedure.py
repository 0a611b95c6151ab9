"""Calibrates the robots one after another, while the others are parked beside the lane."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, MutableSequence, Sequence
from typing import Any, NamedTuple, Protocol

from golazo import draw
from golazo.analysis.situation import Situation
from golazo.model.area import UNBOUNDED_AREA, Area
from golazo.model.calibration import NO_CALIBRATION, Calibration, LatencyCalibration
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.game import Phase
from golazo.model.messages import Message
from golazo.model.settings import Settings
from golazo.model.world import Robot, World
from golazo.motion.order import Order
from golazo.perception.cameras.calibration_selector import CalibrationSelector
from golazo.team import Team
from golazo_tools.calibration.lane import Lane, find_lane
from golazo_tools.practice.session import PracticeSession

_RETENTION_S = 10.0  # of frames and commands; the longest measurement
_MAX_STEP_S = 0.1  # a longer interval between two steps is a pause, and does not count toward a timeout
_MISSING_ROBOT_TIMEOUT_S = 10.0
_MAX_SPEED_M_S = 2.0  # of every robot, since people are nearby

_log = logging.getLogger(__name__)


class CalibrationError(UserError):
    """One robot cannot be calibrated. The message names the cause and the remedy."""


class Recording:
    """The recent input and output of the team. `frames` are in the cameras' frame."""

    def __init__(self) -> None:
        self.frames: deque[CameraFrame] = deque()
        self.commands: deque[tuple[float, Sequence[RobotCommand]]] = deque()  # with their timestamps
        self.cameras = CalibrationSelector()


class StepContext(NamedTuple):
    """The input of a `Measurement` for one step. `lane` is in the frame of `situation`."""

    situation: Situation
    robot: Robot
    lane: Lane
    color: Color
    recording: Recording
    dt: float  # s since the last step, without pauses


class Measurement(Protocol):
    """The calibration of one robot."""

    prompt: str  # what a person has to do, or an empty string
    sent_speed: float  # m/s; if positive, it replaces the kick speed of its order

    @property
    def is_finished(self) -> bool: ...

    @property
    def progress(self) -> str: ...

    def compute_order(self, context: StepContext) -> Order:
        """Return the robot's order for this step. Raise `CalibrationError` to give up on the robot."""


class CalibrationProcedure[M: Measurement]:
    """A `Procedure` that runs a measurement for each of `robot_ids`, or else for each visible robot.

    It runs during our ball placement, the one phase in which a robot may fetch the ball from anywhere.
    """

    def __init__(
        self,
        create_measurement: Callable[[], M],
        settings: Settings,
        robot_ids: Sequence[int],
        latency: LatencyCalibration = NO_CALIBRATION.latency,
    ) -> None:
        self.measurements: dict[int, M] = {}  # the finished ones, by robot id
        self.failures: dict[int, str] = {}
        self.durations_s: dict[int, float] = {}
        self.pending_ids = deque(dict.fromkeys(robot_ids))
        self.recording = Recording()
        self.measurement = create_measurement()
        self._create_measurement, self._settings = create_measurement, settings
        self._calibration = Calibration(latency=latency)
        self._team: Team
        self._area = UNBOUNDED_AREA  # in the team's frame
        self._has_started = False
        self._last_step_at = -math.inf
        self._missing_duration_s = 0.0

    @property
    def is_finished(self) -> bool:
        return self._has_started and not self.pending_ids

    @property
    def progress(self) -> str:
        if not self._has_started or not self.pending_ids:
            return "waiting for the robots"
        return f"robot {self.pending_ids[0]}: {self.measurement.progress}"

    @property
    def prompt(self) -> str:
        return self.measurement.prompt

    def create_team(self, color: Color) -> Team:
        self._team = _RecordingTeam(color, self._settings, self._calibration, self)
        return self._team

    def advance(self, now: float, session: PracticeSession) -> None:
        world = self._team.world
        if world is None or session.referee is None or not (world.ours or self.pending_ids):
            return
        if not self._has_started:
            self._has_started = True
            self.pending_ids = self.pending_ids or deque(sorted(world.ours))
        area = Area(*session.settings.area) if session.settings.area else UNBOUNDED_AREA
        self._area = area.flip(session.is_flipped)
        if session.referee.state.phase is not Phase.PLACEMENT:
            x, y = find_lane(world.field, area).center
            session.execute_command(f"ball_placement {x} {y}")

    def compute_orders(self, world: World, settings: Settings) -> dict[int, Order]:
        """The strategy. `world` is that of the reduced field, whose origin differs from the team's."""
        dt, self._last_step_at = min(world.time - self._last_step_at, _MAX_STEP_S), world.time
        team_world = self._team.world
        if not self._has_started or not self.pending_ids or world.game.phase is not Phase.PLACEMENT:
            return {}
        assert team_world is not None
        lane = find_lane(team_world.field, self._area).translate(
            world.ball.position - team_world.ball.position
        )
        robot_id = self.pending_ids[0]
        orders = {
            id: Order(lane.get_parking_position(index), world.ours[id].heading)
            for index, id in enumerate(sorted(world.ours))
        }
        self.durations_s[robot_id] = self.durations_s.get(robot_id, 0.0) + dt
        try:
            if robot := self._find_robot(world, robot_id, dt):
                color = self._team.perception.color
                context = StepContext(Situation(world, settings), robot, lane, color, self.recording, dt)
                orders[robot_id] = self.measurement.compute_order(context)
        except CalibrationError as error:
            self.failures[robot_id] = str(error)
            _log.warning("robot %d is skipped: %s", robot_id, error)
        if self.measurement.is_finished:
            self.measurements[robot_id] = self.measurement
        if self.measurement.is_finished or robot_id in self.failures:
            self.pending_ids.popleft()
            self.measurement, self._missing_duration_s = self._create_measurement(), 0.0
            return {}
        for order in orders.values():
            order.takes_restart, order.max_speed = True, min(order.max_speed, _MAX_SPEED_M_S)
        return orders

    def _find_robot(self, world: World, robot_id: int, dt: float) -> Robot | None:
        robot = world.ours.get(robot_id)
        self._missing_duration_s = 0.0 if robot and robot.can_drive else self._missing_duration_s + dt
        if self._missing_duration_s > _MISSING_ROBOT_TIMEOUT_S:
            raise CalibrationError(
                "it does not drive: switch it on, and run `golazo robot check`"
                if robot
                else "no camera sees it inside the practice area: put it there"
            )
        return robot


class _RecordingTeam(Team):
    """Fills the procedure's recording, and sends the measurement's kick speed without any correction."""

    def __init__(
        self, color: Color, settings: Settings, calibration: Calibration, procedure: CalibrationProcedure[Any]
    ) -> None:
        super().__init__(color, settings, procedure.compute_orders, calibration)
        self._procedure = procedure

    def step(
        self, now: float, messages: Iterable[Message], canvas: draw.Canvas | None = None
    ) -> MutableSequence[RobotCommand]:
        messages, recording = list(messages), self._procedure.recording
        for message in messages:
            if isinstance(message, Geometry):
                recording.cameras.add_geometry(message)
            elif (
                isinstance(message, CameraFrame)
                and message.camera not in self.settings.practice.ignored_cameras
            ):
                recording.frames.append(message)
        commands = super().step(now, messages, canvas)
        for command in commands:
            if command.kick_speed > 0 and self._procedure.measurement.sent_speed:
                command.kick_speed = self._procedure.measurement.sent_speed
        recording.commands.append((now, commands))
        while recording.frames and now - recording.frames[0].received > _RETENTION_S:
            recording.frames.popleft()
        while now - recording.commands[0][0] > _RETENTION_S:
            recording.commands.popleft()
        return commands
