"""Text output that never blocks its caller, even on a paused terminal or a full pipe."""

import io
import logging
import os
import select
import socket
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr, suppress
from typing import TextIO

BUFFER_CAPACITY = 2**20  # bytes: about 15,000 lines
_DRAIN_TIMEOUT_S = 1.0  # at exit, for a reader that is slow but not stopped
_PARTIAL_LINE_TIMEOUT_S = 0.5  # after which text without a newline, such as a prompt, is shown
_READ_SIZE = 2**16  # bytes; also the longest line
_DEFAULT_COLUMN_COUNT = 80  # for a terminal that reports no size
_ERASE_LINE = b"\r\x1b[K"


class BackgroundWriter(io.TextIOBase):
    """Writes whole lines to `stream` from a thread, followed by a status line if one is set.

    When the buffer is full, the oldest lines are dropped and counted, and a notice replaces them.
    """

    def __init__(self, stream: TextIO, capacity: int = BUFFER_CAPACITY) -> None:
        self.dropped_line_count = 0
        self.error: OSError | None = None  # of the last write that failed
        self._descriptor, self._is_terminal = stream.fileno(), stream.isatty()
        self._encoding, self._capacity = stream.encoding, capacity
        self._condition = threading.Condition()
        self._chunks: deque[bytes] = deque()
        self._buffered_size = self._reported_drop_count = 0
        self._partial_line = self._status = self._shown_status = ""
        self._is_writing = self._is_closing = self._has_drain_timed_out = False
        self._readers: list[threading.Thread] = []
        threading.Thread(target=self._write_continuously, daemon=True).start()

    def write(self, text: str) -> int:
        with self._condition:
            lines, newline, self._partial_line = (self._partial_line + text).rpartition("\n")
            if newline:
                self._enqueue(lines + newline)
        return len(text)

    def set_status(self, line: str) -> None:
        """Show `line` below all other output of a terminal. An empty `line` removes it."""
        with self._condition:
            self._status = line
            self._condition.notify_all()

    def forward_lines(self, source: socket.socket) -> None:
        """Copy UTF-8 text from `source` in a thread, and close `source` at its end."""
        self._readers.append(threading.Thread(target=self._read_continuously, args=(source,), daemon=True))
        self._readers[-1].start()

    def isatty(self) -> bool:
        return self._is_terminal

    def fileno(self) -> int:
        return self._descriptor

    def drain(self) -> None:
        """Wait up to `_DRAIN_TIMEOUT_S` until all text is written. After a timeout, do not wait again."""
        while self._readers:
            self._readers.pop().join(_DRAIN_TIMEOUT_S)
        with self._condition:
            self._has_drain_timed_out = self._has_drain_timed_out or not self._condition.wait_for(
                lambda: not self._is_writing and not self._has_output(), _DRAIN_TIMEOUT_S
            )

    def close(self) -> None:
        if self._partial_line:
            self.write("\n")
        self.drain()
        with self._condition:
            self._is_closing = True
            self._condition.notify_all()
        super().close()

    def _enqueue(self, lines: str) -> None:
        chunk = lines.encode(self._encoding, "backslashreplace")
        with self._condition:
            self._chunks.append(chunk)
            self._buffered_size += len(chunk)
            while self._buffered_size > self._capacity:
                dropped = self._chunks.popleft()
                self._buffered_size -= len(dropped)
                self.dropped_line_count += dropped.count(b"\n")
            self._condition.notify_all()

    def _has_output(self) -> bool:
        has_new_drops = self.dropped_line_count > self._reported_drop_count
        return bool(self._chunks) or has_new_drops or self._status != self._shown_status

    def _write_continuously(self) -> None:
        while True:
            with self._condition:
                self._is_writing = False
                self._condition.notify_all()
                self._condition.wait_for(lambda: self._is_closing or self._has_output())
                if self._is_closing:
                    return
                self._is_writing = True
                data, status = self._take_lines(), self._status
                if self._shown_status:
                    data = _ERASE_LINE + data
                self._shown_status = status
            try:
                self._write_blocking(data + self._truncate_status(status))
            except OSError as error:
                self.error = error

    def _take_lines(self) -> bytes:
        """Empty the buffer, and return its lines after a notice of any that were dropped."""
        if drop_count := self.dropped_line_count - self._reported_drop_count:
            self._chunks.appendleft(f"[{drop_count} lines dropped: the output was blocked]\n".encode())
        lines = b"".join(self._chunks)
        self._chunks.clear()
        self._buffered_size, self._reported_drop_count = 0, self.dropped_line_count
        return lines

    def _truncate_status(self, status: str) -> bytes:
        if not status:
            return b""
        column_count = os.get_terminal_size(self._descriptor).columns or _DEFAULT_COLUMN_COUNT
        return status[: column_count - 1].encode(self._encoding, "replace")

    def _write_blocking(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:  # another program set O_NONBLOCK on the shared descriptor
                select.select((), [self._descriptor], ())

    def _read_continuously(self, source: socket.socket) -> None:
        source.settimeout(_PARTIAL_LINE_TIMEOUT_S)
        pending = b""
        with source, suppress(ConnectionError):
            while True:
                try:
                    if not (chunk := source.recv(_READ_SIZE)):
                        break
                except TimeoutError:
                    chunk = b"\n" if pending else b""
                if len(pending) > _READ_SIZE:
                    pending += b"\n"
                lines, newline, pending = (pending + chunk).rpartition(b"\n")
                if newline:
                    self._enqueue((lines + newline).decode(errors="replace"))
        if pending:
            self._enqueue(pending.decode(errors="replace") + "\n")


@contextmanager
def buffer_standard_error() -> Iterator[BackgroundWriter]:
    """Route `sys.stderr`, warnings and the log through a `BackgroundWriter`. Nested uses share one writer."""
    if isinstance(sys.stderr, BackgroundWriter):
        yield sys.stderr
        return
    with closing(BackgroundWriter(sys.stderr)) as writer, redirect_stderr(writer):
        previous_handlers, logging.root.handlers = logging.root.handlers, [logging.StreamHandler(writer)]
        try:
            yield writer
        finally:
            logging.root.handlers = previous_handlers
