"""A sink that forwards records to a subprocess through a bounded queue.

The queue is a backlog buffer followed by a non-blocking pipe. `multiprocessing.Queue` would start a thread,
and each switch to that thread may delay the real-time loop by 5 ms. Both ends poll, because Windows cannot
`select` on a pipe.
"""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import IO, Self

from golazo.league.log import Record

if sys.platform == "win32":
    import _winapi
    import msvcrt

MAX_BACKLOG_BYTES = 32 * 2**20  # 30 s of a match with drawings
_PROCESS_TIMEOUT_S = 30.0  # a subprocess that reads no bytes for this long counts as lost
PIPE_SIZE_BYTES = 2**16  # Linux's default
_POLL_PERIOD_S = 0.001

_log = logging.getLogger(__name__)


class ProcessSink:
    """Runs `python -m module` and writes serialized records, without a log header, to its standard input.

    The subprocess parses them with `RecordParser` and exits at end of file, which also occurs if the parent
    is killed. It runs in its own session, so Ctrl-C does not interrupt it. If the backlog is full, `write`
    blocks with `lossless`, and otherwise drops whole records and counts them in `dropped_count`.
    """

    def __init__(
        self,
        module: str,
        arguments: Sequence[str] = (),
        *,
        stdout: IO[bytes] | int | None = None,
        lossless: bool = False,
    ) -> None:
        self.process, self._pipe = _start_process([sys.executable, "-P", "-m", module, *arguments], stdout)
        os.set_blocking(self._pipe, False)
        self.dropped_count = 0
        self.is_open = True  # False after `close` or the subprocess's exit
        self._lossless = lossless
        self._backlog = bytearray()

    def write(self, record: Record) -> None:
        if not self.is_open:
            return
        if self._lossless:
            self._wait_for_backlog(MAX_BACKLOG_BYTES // 4)
        if len(self._backlog) < MAX_BACKLOG_BYTES:
            self._backlog += record.to_bytes()
        else:
            self.dropped_count += 1
        self._flush_backlog()

    def close(self, *, wait: bool = True) -> None:
        """Flush the backlog and close the pipe. With `wait`, also wait for the subprocess to exit."""
        self._wait_for_backlog(0)
        self._close_pipe()
        if wait:
            try:
                self.process.wait(_PROCESS_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                _log.warning(
                    "process %d has not exited after %g s: leaving it running",
                    self.process.pid,
                    _PROCESS_TIMEOUT_S,
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def handle_process_loss(self) -> None:
        """Handle a subprocess that has stopped reading. Called at most once; subclasses override it."""

    def _flush_backlog(self) -> None:
        try:
            if self.is_open:
                del self._backlog[: os.write(self._pipe, self._backlog)]
        except BlockingIOError:
            pass
        except OSError:  # a broken pipe, which Windows reports as EINVAL
            self._close_pipe()
            self.handle_process_loss()

    def _wait_for_backlog(self, max_size: int) -> None:
        last_progress_at = time.monotonic()
        while self.is_open and (previous_size := len(self._backlog)) > max_size:
            self._flush_backlog()
            if len(self._backlog) < previous_size:
                last_progress_at = time.monotonic()
            elif time.monotonic() - last_progress_at < _PROCESS_TIMEOUT_S:
                time.sleep(_POLL_PERIOD_S)
            else:
                self._close_pipe()
                self.handle_process_loss()

    def _close_pipe(self) -> None:
        if self.is_open:
            self.is_open = False
            self._backlog.clear()
            os.close(self._pipe)


def _start_process(command: list[str], stdout: IO[bytes] | int | None) -> tuple[subprocess.Popen[bytes], int]:
    """Start `command` out of reach of Ctrl-C. Return the process and the write end of its standard input."""
    if sys.platform == "win32":
        # `os.pipe` buffers 4 kB on Windows, less than one frame.
        read_fd, write_fd = (
            msvcrt.open_osfhandle(handle, 0) for handle in _winapi.CreatePipe(None, PIPE_SIZE_BYTES)
        )
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        (read_fd, write_fd), flags = os.pipe(), 0
    process = subprocess.Popen(
        command, stdin=read_fd, stdout=stdout, start_new_session=True, creationflags=flags
    )
    os.close(read_fd)
    return process, write_fd
