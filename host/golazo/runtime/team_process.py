"""A team in a worker process, so that no strategy can block the control loop.

A thread would not suffice: a C call or a kernel that holds the GIL blocks every thread of its process.
"""

import logging
import math
import socket
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from golazo.league.log import Record
from golazo.model.calibration import NO_CALIBRATION, Calibration, LearntKicks
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.frames import Geometry
from golazo.model.messages import Message
from golazo.model.settings import Settings
from golazo.plays.fault import SourceLocation, StrategyFault, is_user_file
from golazo.runtime.duration_statistics import DurationStatistics
from golazo.runtime.team_worker import serve_team
from golazo.runtime.worker_process import describe_exit, start_worker
from golazo.runtime.worker_protocol import (
    FinishReply,
    LoadReply,
    ReloadReply,
    ReloadRequest,
    Row,
    StepReply,
    StepRequest,
    pack_messages,
)
lazy from golazo.runtime.world_packing import unpack_world

if TYPE_CHECKING:
    from golazo.model.world import World

STEP_TIMEOUT_S = 0.05  # plus one period of a 25 Hz camera, the stop follows the last command within 100 ms
_TIMEOUT_CAUSE = f"step timeout (over {STEP_TIMEOUT_S * 1000:.0f} ms)"
_SAMPLE_PERIOD_S = 1.0  # between stack samples of one overdue step
_SAMPLE_TIMEOUT_S = 0.25  # after which a timeout is reported without a location
_RESTART_PERIOD_S = 1.0  # minimum between starts of a worker that keeps exiting
_EXIT_TIMEOUT_S = 1.0  # for an idle worker to run the strategy's exit handlers
_RECENT_STEP_COUNT = 30  # the most steps in the mean of `get_recent_step_time`: one status line period
_RECENT_WINDOW_S = 0.5

_log = logging.getLogger(__name__)


class TeamProcess:
    """A `TeamExecutor` whose methods return within `STEP_TIMEOUT_S`. A worker that exits is restarted.

    The caller must keep reading `output`, which carries the worker's standard output and error.
    """

    def __init__(
        self, settings: Settings, strategy_name: str, calibration: Calibration = NO_CALIBRATION
    ) -> None:
        self.fault: StrategyFault | None = None
        self.fault_count = self.timeout_count = 0
        self.cpu_time_s: float | None = None
        self._world: World | None = None
        self._world_values: Row | None = None  # of a newer world than `_world`
        self.latency_s = 0.0
        self.learnt_kicks: LearntKicks = {}  # the caller removes what it has stored
        self.step_times = DurationStatistics()  # wall time, including the steps that timed out
        self.output, self._worker_output = socket.socketpair()
        self._load_request = settings, strategy_name, calibration
        self._sources: list[Path] = []
        self._reload_reply: ReloadReply | None = None
        self._color: Color | None = None
        self._geometry: Geometry | None = None
        self._recent_steps: deque[tuple[float, float]] = deque(maxlen=_RECENT_STEP_COUNT)  # end, duration
        self._step_started_at = 0.0
        self._was_late = False  # this and the next are the outcome of the last step
        self._sent_commands: Sequence[RobotCommand] | None = None
        self._sample_requested_at = -math.inf
        self._sampled_location: SourceLocation | None = None  # in the current step
        self._expected_reply: type | None = None
        self._is_step_counted = self._is_disconnected = self._is_exit_reported = self._is_finish_due = False
        self._start_worker()

    @property
    def world(self) -> World | None:
        """The world of the last finished step."""
        if self._world_values:
            self._world, self._world_values = unpack_world(self._world_values), None
        return self._world

    @property
    def is_overdue(self) -> bool:
        """Whether a step has exceeded its timeout and is still running."""
        return self._expected_reply is StepReply

    def wait_until_loaded(self) -> None:
        """Block until the strategy is loaded. Raise `UserError` if it cannot be."""
        try:
            error, self._sources = self._channel.receive(None)
        except ConnectionError:
            self._process.join()
            error = f"{self._load_request[1]} could not be loaded: {self._describe_exit()}"
        if error:
            raise UserError(error)
        self._expected_reply = None

    def list_sources(self) -> list[Path]:
        return list(self._sources)

    def start_reload(self, request: ReloadRequest) -> bool:
        """Send `request` if the worker is idle. Until its reply, `poll_ready` is False and robots stop."""
        if self._is_finish_due or not self.poll_ready():
            return False
        self._send_request(request, ReloadReply)
        return True

    def pop_reload_reply(self) -> ReloadReply | None:
        self.poll_ready()
        if self._reload_reply is None and self._expected_reply is not ReloadReply:
            return ReloadReply("the team process ended while it loaded the files", self.list_sources(), None)
        reply, self._reload_reply = self._reload_reply, None
        return reply

    def get_recent_step_time(self) -> float:
        """Return the mean wall time in seconds of the recent steps, or of the overdue step if longer."""
        now = time.monotonic()
        last_end = self._recent_steps[-1][0] if self._recent_steps else now
        durations = [duration for end, duration in self._recent_steps if last_end - end < _RECENT_WINDOW_S]
        mean = sum(durations) / max(1, len(durations))
        return max(mean, now - self._step_started_at) if self.is_overdue else mean

    def start_team(self, color: Color) -> None:
        self._color, self._needs_new_team = color, True
        self._world = self._world_values = None

    def poll_ready(self) -> bool:
        if self._is_disconnected:
            self._restart_worker()
        elif self._expected_reply is not None and not self._process.is_alive():
            self._handle_late_reply()  # it may have sent a load error before it exited
            # A child process of the strategy can keep the channel open after the worker has exited.
            self._is_disconnected, self._expected_reply = True, None
        elif self._expected_reply is not None:
            if self._expected_reply not in (LoadReply, ReloadReply):
                self._update_timeout_fault()
            self._handle_late_reply()
        return self._expected_reply is None and not self._is_disconnected

    def step(self, now: float, messages: Sequence[Message], *, draws: bool) -> list[RobotCommand] | None:
        self._step_started_at = time.monotonic()
        self._is_step_counted, self.cpu_time_s, self._sampled_location = False, None, None
        if self._needs_new_team and self._geometry:  # vision repeats it only every few seconds
            messages = [self._geometry, *messages]
        new_team_color = self._color if self._needs_new_team else None
        self._needs_new_team = False
        outcome = self._was_late, self._sent_commands
        self._send_request(
            StepRequest(now, pack_messages(messages), draws, new_team_color, *outcome), StepReply
        )
        self._was_late, self._sent_commands = True, None
        self._geometry = next((item for item in messages[::-1] if type(item) is Geometry), self._geometry)
        reply = self._receive_reply(self._step_started_at + STEP_TIMEOUT_S - time.monotonic())
        if not isinstance(reply, StepReply):
            self.timeout_count += not self._is_disconnected
            self._request_sample()
            return None
        self.fault = None
        if self._record_step(reply) > STEP_TIMEOUT_S:  # this process was suspended or preempted
            self.timeout_count += 1
            return None
        self._is_finish_due, self._was_late, self.cpu_time_s = True, False, reply.cpu_time_s
        return None if reply.command_rows is None else [RobotCommand(*row) for row in reply.command_rows]

    def finish_step(self, now: float, sent_commands: Sequence[RobotCommand] | None = None) -> list[Record]:
        if not self._is_finish_due:
            return []
        self._is_finish_due, self._sent_commands = False, sent_commands
        reply = self._receive_reply(self._step_started_at + STEP_TIMEOUT_S - time.monotonic())
        if not isinstance(reply, FinishReply):
            return []
        self._apply_finish_reply(reply)
        return [Record(*row) for row in reply.record_rows]

    def close(self) -> None:
        """End the worker. An overdue step is killed, and its duration so far is added to `step_times`."""
        if self.is_overdue:
            self.step_times.add(time.monotonic() - self._step_started_at)
        self._channel.close()
        self._process.join(_EXIT_TIMEOUT_S if self._expected_reply in (None, FinishReply) else 0.0)
        self._process.kill()
        self._process.join()
        self._sampler.close()
        self._worker_output.close()

    def _start_worker(self) -> None:
        self._process, self._channel, self._sampler = start_worker(serve_team, self._worker_output)
        self._worker_started_at = time.monotonic()
        self._needs_new_team = True
        self._is_disconnected = self._is_exit_reported = False
        self._send_request(self._load_request, LoadReply)

    def _restart_worker(self) -> None:
        if self._process.is_alive():
            self._process.kill()
            return
        if not self._is_exit_reported:
            self._is_exit_reported = True
            location = self._sampler.read_location() or self._sampled_location
            self._report_fault(StrategyFault(self._describe_exit(), location))
            _log.warning("%s. Restarting it", self.fault)
        if time.monotonic() - self._worker_started_at > _RESTART_PERIOD_S:
            self._channel.close()
            self._sampler.close()
            self._start_worker()

    def _describe_exit(self) -> str:
        return f"team process ended ({describe_exit(self._process)})"

    def _send_request(self, request: object, reply_type: type) -> None:
        self._expected_reply = reply_type
        try:
            self._channel.send(request)
        except ConnectionError:
            self._is_disconnected, self._expected_reply = True, None

    def _receive_reply(self, timeout_s: float) -> object:
        try:
            reply = self._channel.receive(timeout_s)
        except ConnectionError:
            self._is_disconnected, self._expected_reply = True, None
            return None
        if reply is not None:
            self._expected_reply = FinishReply if isinstance(reply, StepReply) else None
        return reply

    def _handle_late_reply(self) -> None:
        """Discard the commands and drawings of a late step: they are based on stale frames."""
        match self._receive_reply(0.0):
            case StepReply() as reply:
                self._record_step(reply)
            case FinishReply() as reply:
                self._apply_finish_reply(reply)
            case ReloadReply(_, sources, settings) as reply:
                self._reload_reply, self._sources = reply, sources
                if settings:  # for a worker that is restarted later
                    self._load_request = settings, *self._load_request[1:]
            case LoadReply(str(error)):
                self.fault, self._is_disconnected, self._is_exit_reported = StrategyFault(error), True, True

    def _apply_finish_reply(self, reply: FinishReply) -> None:
        self._world, self._world_values, self.latency_s = None, reply.world_values, reply.latency_s
        self.learnt_kicks |= reply.learnt_kicks

    def _record_step(self, reply: StepReply) -> float:
        """Update the statistics and `fault` from `reply`, and return the step's wall time in seconds."""
        now = time.monotonic()
        duration_s = now - self._step_started_at
        if reply.cpu_time_s is not None:
            self.step_times.add(duration_s)
            self._recent_steps.append((now, duration_s))
        if reply.fault:
            self._report_fault(reply.fault)
        return duration_s

    def _request_sample(self) -> None:
        self._sample_requested_at = time.monotonic()
        if not self._is_disconnected:
            self._sampler.request_sample()

    def _update_timeout_fault(self) -> None:
        now = time.monotonic()
        if location := self._sampler.read_location():
            self.fault, self._sampled_location = StrategyFault(_TIMEOUT_CAUSE, location), location
            if is_user_file(location.filename):  # elsewhere, the usual cause is an overloaded computer
                self._report_fault(self.fault)
        elif self.fault is None and now - self._step_started_at > _SAMPLE_TIMEOUT_S:
            self.fault = StrategyFault(_TIMEOUT_CAUSE)
        is_stalled = now - self._step_started_at > STEP_TIMEOUT_S
        if is_stalled and now - self._sample_requested_at > _SAMPLE_PERIOD_S:
            self._request_sample()

    def _report_fault(self, fault: StrategyFault) -> None:
        """Set `fault`, and increment `fault_count` at most once for each step."""
        self.fault = fault
        self.fault_count += not self._is_step_counted
        self._is_step_counted = True
