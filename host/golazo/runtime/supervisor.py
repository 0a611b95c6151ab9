"""Supervision of a team: colour selection, stop commands after a fault, and recording."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence

from golazo.league import clock, records
from golazo.league.log import Sink
from golazo.league.network.links import RobotLink
from golazo.league.network.receivers import STREAM_TIMEOUT_S
from golazo.model.calibration import NO_CALIBRATION, Calibration
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.messages import Message
from golazo.model.packed_lists import CommandList, FeedbackList
from golazo.model.referee import Command, RefereeMessage
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.model.settings.practice import PracticeSettings
from golazo.model.world import World
from golazo.plays.fault import StrategyFault
from golazo.runtime.backlog import drop_stale_messages
from golazo.runtime.command_override import CommandOverride
from golazo.runtime.duration_statistics import DurationStatistics
from golazo.runtime.team_color import find_team_color
from golazo.runtime.team_executor import TRACEBACK_PERIOD_S, InProcessExecutor, TeamExecutor
from golazo.runtime.team_factory import TeamFactory

# The control loop's process does not need the team's kernels.
lazy from golazo.plays.strategies import load_strategy
lazy from golazo.team import Team

_STOP_COMMAND_DURATION_S = 1.0  # for a robot that is no longer tracked
_NAME_TIMEOUT_S = 0.5  # a controller that named the team has priority for this long
_FAULT_DISPLAY_DURATION_S = 2.0  # so that the fault of a single frame can be read in the status line
_HALTING_COMMANDS = (Command.HALT, Command.TIMEOUT_BLUE, Command.TIMEOUT_YELLOW)  # people handle the robots
_COLOR_COLUMN, _ID_COLUMN = 0, 1  # of `CameraFrame.robots`

_log = logging.getLogger(__name__)


def create_team_factory(
    settings: Settings, strategy: str, calibration: Calibration = NO_CALIBRATION
) -> Callable[[Color], Team]:
    """Return a factory of teams. `strategy` is loaded once, since its file may be edited during the match."""
    return TeamFactory(settings, strategy, load_strategy(strategy, settings), calibration)


class TeamSupervisor:
    """If `color` is None, uses the colour that the referee assigns to `name`, and ignores other matches."""

    def __init__(
        self,
        team_source: Callable[[Color], Team] | TeamExecutor,
        name: str,
        color: Color | None,
        sinks: Sequence[Sink] = (),
        *,
        epoch: float = 0.0,
    ) -> None:
        """`team_source` is an executor, or a factory of teams that are then stepped in the calling thread.

        `epoch` is added to the timestamps of the command and feedback records, in seconds.
        """
        self._epoch = epoch
        self.executor: TeamExecutor = InProcessExecutor(team_source) if callable(team_source) else team_source
        self.name = name
        self.color = color
        self.selects_color_by_name = color is None
        self.sinks = sinks
        self.robot_ids = set(range(ROBOT_ID_COUNT))  # a robot with another id receives no stop command
        self.referee: RefereeMessage | None = None  # the latest message of our match
        self.foreign_referee: RefereeMessage | None = None  # the latest of another match
        self.frame_times = DurationStatistics()  # CPU time
        self.sent_at = -math.inf  # when commands were last sent
        self.geometry: Geometry | None = None
        self.override: CommandOverride | None = None
        self._override_commands: list[RobotCommand] | None = None  # of the last step
        self._pending_messages: list[Message] = []
        self._commanded_at: dict[int, float] = {}
        self._last_fault: StrategyFault | None = None
        self._last_fault_at = self._traceback_logged_at = -math.inf
        self._named_at = self._last_frame_at = -math.inf
        self._last_step_at = 0.0  # of the last step
        self.restart_team()

    @property
    def team(self) -> Team | None:
        """The team, if it runs in this process."""
        return self.executor.team if isinstance(self.executor, InProcessExecutor) else None

    @property
    def world(self) -> World | None:
        return self.executor.world

    @property
    def fault_count(self) -> int:
        return self.executor.fault_count

    @property
    def recent_fault(self) -> StrategyFault | None:
        return (
            self._last_fault if self._last_step_at - self._last_fault_at < _FAULT_DISPLAY_DURATION_S else None
        )

    @property
    def is_name_missing(self) -> bool:
        """Whether the colour depends on the name, and no recent referee message contains that name."""
        return self.selects_color_by_name and self._last_step_at - self._named_at > _NAME_TIMEOUT_S

    def handle_messages(self, items: Iterable[records.Item | Message]) -> None:
        for item in items:
            if type(item) is FeedbackList or isinstance(item, RobotFeedback):  # the most frequent
                pass
            elif isinstance(item, RefereeMessage):
                if not self._is_our_match(item):
                    self.foreign_referee = item
                    continue
                self.referee = item
            elif isinstance(item, Geometry):
                self.geometry = item
            elif isinstance(item, CameraFrame):
                self._last_frame_at = item.received
            elif not isinstance(item, PracticeSettings):
                continue
            self._pending_messages.append(item)

    def step(self, now: float, link: RobotLink | None = None) -> Sequence[RobotCommand]:
        """Return the commands, after sending them over `link`. A fault or timeout yields stop commands."""
        messages, self._pending_messages, self._last_step_at = self._pending_messages, [], now
        if self.color is None:
            return []
        commands: Sequence[RobotCommand] | None = None
        if self.executor.poll_ready():
            commands = self.executor.step(now, messages, draws=bool(self.sinks))
            if self.executor.cpu_time_s is not None:
                self.frame_times.add(self.executor.cpu_time_s)
        else:
            messages = self._pending_messages = drop_stale_messages(messages, now)
        if commands is None:
            robot_ids = self._commanded_at.keys() | (_find_robot_ids(messages, self.color) & self.robot_ids)
            is_halted = self.referee is None or self.referee.command in _HALTING_COMMANDS
            commands = [RobotCommand(robot_id, discharge=is_halted) for robot_id in sorted(robot_ids)]
        if self.executor.fault:
            self._last_fault, self._last_fault_at = self.executor.fault, now
        if self.get_vision_age(now) > STREAM_TIMEOUT_S:  # vision timeout: stop without a ramp
            commands = [RobotCommand(command.id, discharge=True) for command in commands]
        if self.override:
            self._override_commands = self.override.override_commands(now, commands)
            commands = commands if self._override_commands is None else self._override_commands
        commands = self._append_stop_commands(now, commands)
        if link:
            link.send(now, self.color, commands)
            self.sent_at = clock.get_time()
        return commands

    def get_vision_age(self, now: float) -> float:
        """Return the seconds since the last camera frame, or infinity before the first."""
        return now - self._last_frame_at

    def get_override_timeout(self) -> float:
        """Return the seconds until `stop_if_override_expired` has to be called."""
        return self.override.get_timeout() if self.override and self.color is not None else math.inf

    def stop_if_override_expired(self, now: float, link: RobotLink) -> None:
        """Send stop commands if the last commands have expired. It does not wait for a step of the team."""
        if self.override and self.color is not None and self.override.get_timeout() <= 0:
            commands = self.create_stop_commands()
            link.send(now, self.color, self.override.override_commands(now, commands) or commands)

    def write_records(
        self, now: float, commands: Sequence[RobotCommand], feedback: Sequence[RobotFeedback] = ()
    ) -> None:
        """Finish the last step and write its records. Call it after the commands have been sent."""
        team_records = self.executor.finish_step(now, self._override_commands)
        if self.color is None or not self.sinks:
            return
        items: list[records.Item] = [records.Feedback(self.color, feedback)] if feedback else []
        items.append(records.Commands(self.color, commands))
        try:
            for record in [*(records.encode_item(item, now, self._epoch) for item in items), *team_records]:
                for sink in self.sinks:
                    sink.write(record)
        except Exception:
            if now - self._traceback_logged_at > TRACEBACK_PERIOD_S:
                self._traceback_logged_at = now
                _log.exception("this frame could not be recorded")

    def create_stop_commands(self) -> list[RobotCommand]:
        """Return a stop command for every robot that was ever commanded."""
        return [RobotCommand(robot_id, discharge=True) for robot_id in self._commanded_at]

    def restart_team(self) -> None:
        """Replace the team with a new one that has only the geometry."""
        if self.color is not None:
            self._start_team(self.color)

    def _append_stop_commands(self, now: float, commands: Sequence[RobotCommand]) -> Sequence[RobotCommand]:
        """Return `commands`, followed by a stop command for each recently lost robot."""
        robot_ids = commands.list_ids() if type(commands) is CommandList else [item.id for item in commands]
        commanded_at = dict.fromkeys(robot_ids, now)
        self._commanded_at |= commanded_at
        if len(self._commanded_at) == len(commanded_at):
            return commands
        stop_commands = [
            RobotCommand(robot_id, discharge=True)
            for robot_id, sent_at in self._commanded_at.items()
            if now > sent_at > now - _STOP_COMMAND_DURATION_S
        ]
        return [*commands, *stop_commands] if stop_commands else commands

    def _is_our_match(self, message: RefereeMessage) -> bool:
        """A controller that recently named the team excludes all others. With a fixed colour, any matches."""
        if (
            self.referee
            and message.source != self.referee.source
            and self._last_step_at - self._named_at < _NAME_TIMEOUT_S
        ):
            return False
        color = find_team_color(self.name, message)
        if color is None:
            return not self.selects_color_by_name
        self._named_at = self._last_step_at
        if self.selects_color_by_name and color is not self.color:
            _log.info("playing as %s", color.label)
            self._start_team(color)
        return True

    def _start_team(self, color: Color) -> None:
        self.color = color
        self.executor.start_team(color)
        self._pending_messages = (
            [self.geometry] if self.geometry else []
        )  # vision repeats it only every few seconds


def _find_robot_ids(messages: Iterable[Message], color: Color) -> set[int]:
    """Return the ids of the robots of `color` in the camera frames among `messages`."""
    frames = (message for message in messages if isinstance(message, CameraFrame))
    rows = (row for frame in frames for row in frame.robots.tolist())
    return {int(row[_ID_COLUMN]) for row in rows if row[_COLOR_COLUMN] == color}
