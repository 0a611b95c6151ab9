"""The viewer as a record sink. It runs in a separate process, so that no browser can delay the team."""

import logging
import os
import subprocess
import time
from collections.abc import Callable
from typing import Protocol

from golazo.league.log import Record
from golazo.league.log.process_sink import ProcessSink
from golazo.model.errors import UserError
from golazo_tools.viewer import controls
from golazo_tools.viewer.options import ViewerAddresses, ViewerOptions

STARTUP_ERROR_PREFIX = b"error: "
# Used only on this pipe. The payload is the error message of a control that the simulation rejected.
CONTROL_ERROR_RECORD_TYPE = 7499
TEAM_STATUS_RECORD_TYPE = 7498  # also only on this pipe; the payload is a JSON object for the page
_READ_SIZE_BYTES = 1 << 16
_POLL_PERIOD_S = 0.005

_logger = logging.getLogger(__name__)


class ViewerConnection(Protocol):
    """A simulation's or a team's end of the pipes to a viewer."""

    is_open: bool

    def write(self, record: Record) -> None: ...

    def receive_controls(self, timeout_s: float) -> list[controls.SimulationMessage]: ...


class ViewerProcess(ProcessSink):
    """A viewer subprocess. The constructor returns once it listens at `addresses`.

    Close it, or use it as a context manager. With `simulation=True` the page shows controls, which the caller
    must poll with `receive_controls`, as `SimulationController` does. `on_ready` receives a line with the
    addresses.
    """

    def __init__(
        self,
        options: ViewerOptions | None = None,
        *,
        simulation: bool = False,
        on_ready: Callable[[str], None] = _logger.info,
    ) -> None:
        arguments = [(options or ViewerOptions()).model_dump_json(), "simulation" if simulation else "real"]
        super().__init__("golazo_tools.viewer.subprocess_main", arguments, stdout=subprocess.PIPE)
        assert self.process.stdout is not None
        self._stdout, self._read_buffer = self.process.stdout, b""
        try:
            while b"\n" not in self._read_buffer and self._read_stdout():
                pass
        except KeyboardInterrupt:
            self.process.terminate()
            raise
        line, _, self._read_buffer = self._read_buffer.partition(b"\n")
        if not line or line.startswith(STARTUP_ERROR_PREFIX):
            self.close()
            raise UserError(
                line.removeprefix(STARTUP_ERROR_PREFIX).decode()
                or "the viewer process exited during start-up: see its error output above"
            )
        self.addresses = ViewerAddresses.model_validate_json(line)
        os.set_blocking(self._stdout.fileno(), False)
        on_ready(str(self.addresses))

    def receive_controls(self, timeout_s: float) -> list[controls.SimulationMessage]:
        """Return the pending controls as soon as one arrives, or an empty list after `timeout_s` seconds."""
        deadline = time.monotonic() + timeout_s
        while True:
            self._flush_backlog()
            if self.is_open and not self._read_stdout():
                self._close_pipe()
                self.handle_process_loss()
            if b"\n" in self._read_buffer or (remaining_s := deadline - time.monotonic()) <= 0:
                break
            time.sleep(min(remaining_s, _POLL_PERIOD_S))
        *lines, self._read_buffer = self._read_buffer.split(b"\n")
        return [controls.SIMULATION_MESSAGE_ADAPTER.validate_json(line) for line in lines]

    def close(self, *, wait: bool = True) -> None:
        super().close(wait=wait)
        if self.process.returncode is not None and not self._stdout.closed:
            self._read_stdout()
        self._stdout.close()

    def raise_exit_error(self) -> None:
        """After `close`, raise the `UserError` that the viewer ended with, such as a failed recording."""
        for line in self._read_buffer.splitlines():
            if line.startswith(STARTUP_ERROR_PREFIX):
                raise UserError(line.removeprefix(STARTUP_ERROR_PREFIX).decode())

    def handle_process_loss(self) -> None:
        _logger.warning("the viewer process has exited; the match continues")

    def _read_stdout(self) -> bool:
        """Append the subprocess's available output to the read buffer. Return False at end of file."""
        try:
            chunk = os.read(self._stdout.fileno(), _READ_SIZE_BYTES)
        except BlockingIOError:
            return True
        self._read_buffer += chunk
        return bool(chunk)
