"""A team's own robot link, in a process of its own so that it cannot stall the control loop."""

import logging
import math
import re
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.plays.fault import SourceLocation
from golazo.runtime.plugin_worker import MAX_COMMAND_AGE_S, LinkStatus, SendRequest, serve_link
from golazo.runtime.worker_process import describe_exit, start_worker

_PLUGIN_NAME = re.compile(r".+\.py(:[^/\\]*)?", re.IGNORECASE)
_LOAD_TIMEOUT_S = 30.0
_CLOSE_TIMEOUT_S = 1.0
_RESTART_PERIOD_S = 1.0
_SAMPLE_PERIOD_S = 1.0  # between stack samples of a link that blocks
_ERROR_DISPLAY_DURATION_S = 2.0  # so that a single exception can be read in the status line
_BLOCKED_CAUSE = f"a call blocks for over {MAX_COMMAND_AGE_S * 1000:.0f} ms, so no commands are sent"
_MAX_PENDING_REQUEST_COUNT = 64  # a second of frames; beyond it, only the newest request is kept
_MAX_STATUS_COUNT = 64  # read in one frame
_MAX_OUTPUT_BYTES = 2**16  # read in one frame

_log = logging.getLogger(__name__)


def is_plugin_name(url: str) -> bool:
    return "://" not in url and _PLUGIN_NAME.fullmatch(url) is not None


class PluginLink:
    """A `RobotLink` that forwards to the class `FILE.py:Class`. Only the constructor blocks or raises."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.problem: str | None = None
        self._name, self._settings = name, settings
        self._output, self._worker_output = socket.socketpair()
        self._output.setblocking(False)
        self._link_problem: str | None = None
        self._error, self._error_at = "", -math.inf
        self._deferred_request: SendRequest | None = None
        self._start_worker()
        try:
            status = self._channel.receive(_LOAD_TIMEOUT_S)
            error = status.error if status else f"--robots {name} did not start within {_LOAD_TIMEOUT_S:g} s"
        except ConnectionError:
            self._process.join(_CLOSE_TIMEOUT_S)
            error = (
                f"--robots {name} could not be started: its process ended ({describe_exit(self._process)})"
            )
        if error:
            self.close()
            raise UserError(error)
        self._is_starting = False

    def send(self, now: float, color: Color, commands: Sequence[RobotCommand]) -> None:
        self._deferred_request = SendRequest(time.monotonic(), now, color, list(commands))
        if self._pending_count < _MAX_PENDING_REQUEST_COUNT:
            self._send_deferred_request()

    def receive(self, now: float) -> list[RobotFeedback]:
        feedback: list[RobotFeedback] = []
        is_alive = self._process.is_alive()
        with suppress(ConnectionError):
            for _ in range(_MAX_STATUS_COUNT):
                if (status := self._channel.receive(0.0)) is None:
                    break
                self._apply_status(status)
                feedback += status.feedback
        self._log_output()
        if not is_alive:
            self._restart_worker()
        self.problem = self._find_problem()
        for item in feedback:  # a link may stamp its feedback with another clock
            item.received = item.received if 0 <= now - item.received < MAX_COMMAND_AGE_S else now
        return feedback

    def close(self) -> None:
        """Let the link send the last commands and close. One that blocks is killed."""
        self._send_deferred_request()
        deadline = time.monotonic() + _CLOSE_TIMEOUT_S
        with suppress(ConnectionError):
            while self._pending_count and (status := self._channel.receive(deadline - time.monotonic())):
                self._pending_count -= status.handled_count
        self._channel.close()
        self._process.join(_CLOSE_TIMEOUT_S if time.monotonic() < deadline else 0.0)
        self._process.kill()
        self._process.join()
        self._log_output()
        for resource in self._sampler, self._output, self._worker_output:
            resource.close()

    def _start_worker(self) -> None:
        self._process, self._channel, self._sampler = start_worker(serve_link, self._worker_output)
        self._started_at = self._progress_at = time.monotonic()
        self._is_starting, self._pending_count = True, 0
        self._deferred_request = None
        self._sample_requested_at = -math.inf
        self._blocked_at: SourceLocation | None = None
        with suppress(ConnectionError):
            self._channel.send((self._name, self._settings))

    def _restart_worker(self) -> None:
        if not (self._is_starting and self._error):  # otherwise the constructor's error is the cause
            self._blocked_at = self._sampler.read_location() or self._blocked_at
            location = f"{self._blocked_at}: " if self._blocked_at else ""
            self._error = f"{location}its process ended ({describe_exit(self._process)})"
        self._error_at = time.monotonic()
        if time.monotonic() - self._started_at > _RESTART_PERIOD_S:
            self._channel.close()
            self._sampler.close()
            self._start_worker()

    def _send_deferred_request(self) -> None:
        request, self._deferred_request = self._deferred_request, None
        if request:
            if not self._pending_count:
                self._progress_at = request.created_at
            self._pending_count += 1
            with suppress(ConnectionError):
                self._channel.send(request)

    def _apply_status(self, status: LinkStatus) -> None:
        self._pending_count -= status.handled_count
        self._progress_at, self._blocked_at, self._link_problem = time.monotonic(), None, status.problem
        if status.error:
            self._error, self._error_at = status.error, time.monotonic()
        else:
            self._is_starting = False

    def _find_problem(self) -> str | None:
        timestamp = time.monotonic()
        is_stalled = self._pending_count > 0 and timestamp - self._progress_at > MAX_COMMAND_AGE_S
        if is_stalled and not self._is_starting and self._process.is_alive():
            if timestamp - self._sample_requested_at > _SAMPLE_PERIOD_S:
                self._sample_requested_at = timestamp
                self._sampler.request_sample()
            self._blocked_at = self._sampler.read_location() or self._blocked_at
            if self._blocked_at or not self._error.endswith(_BLOCKED_CAUSE):
                location = f"{self._blocked_at}: " if self._blocked_at else ""
                self._error = f"{location}{_BLOCKED_CAUSE}"
            self._error_at = timestamp
        if self._is_starting or timestamp - self._error_at < _ERROR_DISPLAY_DURATION_S:
            return f"the robot link failed: {self._error}"
        return self._link_problem

    def _log_output(self) -> None:
        with suppress(BlockingIOError):
            _log.warning("%s", self._output.recv(_MAX_OUTPUT_BYTES).decode(errors="replace").rstrip())
