"""3D-league logs: each line has the drawing datagrams received since the previous line, then one message."""

import gzip
import math
import re
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from golazo.league.output import OutputFile
from golazo.model.errors import UserError
from golazo_tools.viewer.sim3d.archives import READ_ERRORS, open_log_stream
from golazo_tools.viewer.sim3d.decoder import MAX_MESSAGE_BYTES, MONITOR_PERIOD_S, is_valid_frame_period
from golazo_tools.viewer.sim3d.match import Match3D

MAX_LOG_MESSAGES = 1_000_000  # eleven hours of monitor messages
_MAX_DATAGRAMS_PER_MESSAGE = 100_000
_SERVER_LOG_PERIOD_S = 0.2
_MAX_DRAWING_BYTES = 1 << 20  # recorded between two messages
_MAX_LINE_BYTES = MAX_MESSAGE_BYTES + 6 * _MAX_DRAWING_BYTES
_MAX_PADDING_BYTES = 1 << 16  # of consecutive blank lines; limits the time spent on a file without content
_DATAGRAM_PATTERN = re.compile(rb"\[([-\d, ]*)\]")
_FIRST_LINE_PATTERN = re.compile(rb"(?:\[[-\d, ]*\])*+\s*\(\s*[()]")
_CLOCK_PATTERN = re.compile(rb"\(\s*(?:time\s|gt\s+1\s+\d+\s*\))\s*(\d+(?:\.\d*)?)")
_MAX_CLOCK_SEARCH_MESSAGES = 30_000  # 20 minutes of monitor messages
# A swap before any shape has no effect. On the first line it distinguishes a recording from a server's log.
_RECORDING_MARKER = b"\0\0\0"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_SIGNED_BYTE_TEXTS = [b"%d" % (byte - 256 * (byte > 127)) for byte in range(256)]


def is_monitor_log(path: Path) -> bool:
    try:
        with closing(_read_lines(path)) as lines:
            return path.is_file() and _FIRST_LINE_PATTERN.match(next(lines, b"")) is not None
    except READ_ERRORS:
        return False


def load_log(path: Path, match: Match3D) -> Generator[None]:
    """Load the log at `path` into `match`, and yield after each line."""
    measured_period_s = yield from _measure_frame_period(path)
    try:
        for line_index, line in enumerate(_read_lines(path)):
            if line_index >= MAX_LOG_MESSAGES:
                raise UserError(f"{path} has over {MAX_LOG_MESSAGES:,} messages: split it into smaller files")
            datagrams: list[bytes] = []
            offset = 0
            while len(datagrams) < _MAX_DATAGRAMS_PER_MESSAGE and (
                group := _DATAGRAM_PATTERN.match(line, offset)
            ):
                datagrams.append(_parse_datagram(group[1]))
                offset = group.end()
            if line_index == 0:
                default_period_s = MONITOR_PERIOD_S if datagrams else _SERVER_LOG_PERIOD_S
                match.decoder.frame_period_s = measured_period_s or default_period_s
            if datagrams:
                match.history.store.receive_datagrams(datagrams)
            match.receive_message(line[offset:])
            yield
    except READ_ERRORS:
        match.problems["truncated or corrupt logs"] += 1


class MonitorLogWriter:
    """Writes monitor messages and drawing datagrams in RoboViz's log format."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self._output = OutputFile(path, overwrite, incremental=True)
        self._raw_file = self._output.file
        self._message_count = self._written_count = 0
        is_compressed = path.suffix.lower() == ".gz"
        self._file = (
            gzip.GzipFile(fileobj=self._raw_file, mode="wb", compresslevel=1)
            if is_compressed
            else self._raw_file
        )
        self._datagrams = [_RECORDING_MARKER]
        self._pending_bytes = 0

    def record_datagrams(self, datagrams: list[bytes]) -> bool:
        """Queue `datagrams` for the next line. Drop them and return False beyond `_MAX_DRAWING_BYTES`."""
        size = sum(len(datagram) + 1 for datagram in datagrams)
        if has_capacity := self._pending_bytes + size <= _MAX_DRAWING_BYTES:
            self._datagrams += datagrams
            self._pending_bytes += size
        return has_capacity

    def write_message(self, message: bytes) -> None:
        groups = [
            b"[%s]" % b", ".join(map(_SIGNED_BYTE_TEXTS.__getitem__, datagram))
            for datagram in self._datagrams
        ]
        self._datagrams, self._pending_bytes = [], 0
        self._message_count += 1
        self._file.write(b"".join((*groups, message.replace(b"\n", b" "), b"\n")))
        self._file.flush()
        self._written_count += 1

    def close(self) -> None:
        """Close the log. It replaces an existing file only if it has messages and no write failed."""
        with closing(self._output):
            if self._file is not self._raw_file:
                self._file.close()
            if self._output.is_staged and not self._written_count:
                self._output.discard()
            elif self._written_count == self._message_count:
                self._output.commit()


def _measure_frame_period(path: Path) -> Generator[None, None, float | None]:
    """Return the first step of the game clock in seconds, or None. Yield after each line that has none.

    A log has no timestamps, and the game clock is stopped before kick-off, so that part needs a later step.
    """
    previous_time = math.nan
    with suppress(UserError, *READ_ERRORS), closing(_read_lines(path)) as lines:
        for line in islice(lines, _MAX_CLOCK_SEARCH_MESSAGES):
            clock_match = _CLOCK_PATTERN.search(line)
            time = float(clock_match[1]) if clock_match else math.nan
            if is_valid_frame_period(time - previous_time):
                return time - previous_time
            previous_time = time
            yield
    return None


def _parse_datagram(decimals: bytes) -> bytes:
    """Return the bytes that `decimals` lists as comma-separated signed integers."""
    try:
        return np.fromstring(decimals, np.int64, sep=",").astype(np.uint8).tobytes()
    except ValueError:
        return b"\xff\xff"  # an unknown command, so that the parser counts a malformed datagram


def _read_lines(path: Path) -> Generator[bytes]:
    """Yield the non-blank lines of the log at `path`. Raise EOFError after `_MAX_PADDING_BYTES` of blanks."""
    with ExitStack() as stack:
        file = open_log_stream(path, stack) if path.is_file() else None
        padding_bytes = 0
        while file and padding_bytes < _MAX_PADDING_BYTES and (line := file.readline(_MAX_LINE_BYTES)):
            padding_bytes += len(line)
            if line := line.removeprefix(_BYTE_ORDER_MARK).strip():
                padding_bytes = 0
                yield line
        if padding_bytes >= _MAX_PADDING_BYTES:
            raise EOFError(f"{path} has at least {_MAX_PADDING_BYTES} bytes of consecutive blank lines")
