"""The interface through which the supervisor steps a team, and its in-process implementation."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from golazo.draw import Canvas
from golazo.league import records
from golazo.league.codecs.tracker import round_for_recording
from golazo.league.log import Record
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.frames import Geometry
from golazo.model.messages import Message
from golazo.model.packed_lists import CommandList
from golazo.plays.fault import StrategyFault, describe_exception

if TYPE_CHECKING:
    from golazo.model.world import World
    from golazo.team import Team

TRACEBACK_PERIOD_S = 10.0  # between logged tracebacks, which could otherwise occur at the frame rate
_MAX_CONSECUTIVE_FAULTS = 30  # outside the strategy; by then the team's state is the probable cause

_log = logging.getLogger(__name__)


class TeamExecutor(Protocol):
    fault: StrategyFault | None  # of the last step, or of the step that is overdue
    fault_count: int
    cpu_time_s: float | None  # of the last step; None if it had no world or did not finish

    @property
    def world(self) -> World | None: ...

    @property
    def latency_s(self) -> float: ...

    def start_team(self, color: Color) -> None:
        """Replace the team with a new one that plays as `color`."""

    def poll_ready(self) -> bool:
        """Return whether `step` may be called."""

    def step(self, now: float, messages: Sequence[Message], *, draws: bool) -> Sequence[RobotCommand] | None:
        """Return the team's commands, or None if the step failed or timed out."""

    def finish_step(self, now: float, sent_commands: Sequence[RobotCommand] | None = None) -> list[Record]:
        """Return the step's tracks and drawings, if it drew. Call it after the commands have been sent.

        `sent_commands` is set if they were sent instead of the team's.
        """


class InProcessExecutor:
    """Steps the team in the calling thread, without a timeout."""

    def __init__(
        self,
        make_team: Callable[[Color], Team],
        caught: type[BaseException] = Exception,
        *,
        epoch: float = 0.0,
        records_tracks: bool = True,
    ) -> None:
        """Exceptions of type `caught` become faults; all others propagate.

        `epoch` is added to the records' timestamps, in seconds. If two teams share a log, only one of them
        may have `records_tracks`.
        """
        self._epoch, self._records_tracks = epoch, records_tracks
        self.team: Team | None = None
        self.fault: StrategyFault | None = None
        self.fault_count = 0
        self.cpu_time_s: float | None = None
        self.make_team, self._caught = make_team, caught
        self._color = Color.BLUE
        self._canvas: Canvas | None = None
        self._geometry: Geometry | None = None
        self._frame_count = self._consecutive_faults = 0
        self._traceback_logged_at = -math.inf

    @property
    def world(self) -> World | None:
        return self.team.world if self.team else None

    @property
    def latency_s(self) -> float:
        return self.team.perception.latency if self.team else 0.0

    def start_team(self, color: Color) -> None:
        self._color, self.team = color, self.make_team(color)

    def poll_ready(self) -> bool:
        return self.team is not None

    def step(self, now: float, messages: Sequence[Message], *, draws: bool) -> Sequence[RobotCommand] | None:
        assert self.team is not None
        self._canvas = Canvas(self._color) if draws else None
        for message in messages:
            if type(message) is Geometry:
                self._geometry = message
        started_cpu_s = time.thread_time()
        commands: Sequence[RobotCommand] | None
        try:
            commands = self.team.step(now, messages, self._canvas)
            _validate_commands(commands)
            self.fault, self._consecutive_faults = self.team.fault, 0
        except self._caught as error:
            commands, self.fault = None, describe_exception(error)
            self.team.discard_commands()
            self._log_exception(now, "the team's step failed, so its robots stop")
            self._restart_if_failing()
        self.fault_count += self.fault is not None
        has_world = self.team.world is not None
        self._frame_count += has_world
        self.cpu_time_s = time.thread_time() - started_cpu_s if has_world else None
        return commands

    def finish_step(self, now: float, sent_commands: Sequence[RobotCommand] | None = None) -> list[Record]:
        if self.team and sent_commands is not None:
            self.team.replace_commands(sent_commands)
        canvas, self._canvas = self._canvas, None
        if canvas is None or self.team is None or self.team.world is None:
            return []
        try:
            items: list[records.Item] = []
            if self._records_tracks:
                snapshot = round_for_recording(self.team.perception.tracker.snapshot())
                items.append(records.Tracked(snapshot, self._frame_count))
            items.append(records.Drawings(self._color, canvas.payload()))
            return [records.encode_item(item, now, self._epoch) for item in items]
        except Exception:
            self._log_exception(now, "the tracks and drawings of this frame could not be recorded")
            return []

    def _restart_if_failing(self) -> None:
        self._consecutive_faults += 1
        if self._consecutive_faults >= _MAX_CONSECUTIVE_FAULTS:
            self._consecutive_faults = 0
            self.team = self.make_team(self._color)
            if self._geometry:  # vision repeats it only every few seconds
                self.team.perception.receive(self._geometry)

    def _log_exception(self, now: float, message: str) -> None:
        if now - self._traceback_logged_at > TRACEBACK_PERIOD_S:
            self._traceback_logged_at = now
            _log.exception(message)


def _validate_commands(commands: Sequence[RobotCommand]) -> None:
    if type(commands) is CommandList and commands.is_known_finite():
        return
    for command in commands:
        total = command.forward + command.left + command.spin + command.kick_speed + command.dribble
        if not math.isfinite(total):
            raise ValueError(f"a number is not finite in {command}")
