"""The league's log format (a header, then timestamped records) and its reader."""

import struct
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from enum import IntEnum
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Protocol

from golazo.league.log.stream import LogStream
from golazo.model.errors import UserError
lazy from golazo.league.log.packing import RecordUnpacker

HEADER = b"SSL_LOG_FILE" + (1).to_bytes(4, "big")
NS_PER_S = 1_000_000_000
MAX_RECORD_BYTES = 16 * 2**20  # a datagram has at most 64 KiB, a frame of drawings a few hundred KiB

RECORD_HEADER = struct.Struct(">qii")
_RECORD_HEADER_BYTES = RECORD_HEADER.size
_TIMESTAMP_PREFIX_BYTES = 2  # leading bytes of a timestamp, which are constant for three days


class RecordType(IntEnum):
    BLANK = 0
    UNKNOWN = 1
    LEGACY_VISION = 2
    REFEREE = 3
    VISION = 4
    TRACKER = 5
    INDEX = 6
    # Golazo's own types, far from the numbers that other teams are known to use.
    COMMANDS = 7401
    FEEDBACK = 7402
    TRUTH = 7403
    DRAWINGS = 7404
    ROBOVIZ = 7405  # another program's drawing datagram, which only the viewer reads
    PACKED = 7406  # a batch of Golazo's own records, which `LogReader` unpacks
    CALIBRATION = 7410  # with which the team started


VISION_TYPES = frozenset({RecordType.VISION, RecordType.LEGACY_VISION, RecordType.UNKNOWN})


class Record(NamedTuple):
    time_ns: int  # reception time, in Unix nanoseconds
    type: int
    payload: bytes

    @property
    def time(self) -> float:
        return self.time_ns / NS_PER_S

    def to_bytes(self) -> bytes:
        return RECORD_HEADER.pack(self.time_ns, self.type, len(self.payload)) + self.payload


class Sink(Protocol):
    """A consumer of a match's records, such as a recorder or a viewer."""

    def write(self, record: Record, /) -> None: ...


class RecordParser:
    """Parses the bytes after a log's header into records, for any chunk size. Skips index records."""

    def __init__(self) -> None:
        self.damaged = 0  # byte ranges that were not valid records
        self._pending = bytearray()
        self._bytes_to_skip = 0
        self._last_time_ns = 0
        self._is_desynchronized = False

    @property
    def has_partial_record(self) -> bool:
        return bool(self._pending or self._bytes_to_skip or self._is_desynchronized)

    def discard_pending(self) -> None:
        """Drop an incomplete record, so that the next byte starts a new one."""
        self._pending.clear()
        self._bytes_to_skip, self._is_desynchronized = 0, False

    def parse_chunk(self, chunk: bytes) -> list[Record]:
        pending, records = self._pending, []
        pending += chunk
        offset, end, pending_bytes = self._bytes_to_skip, len(pending), None
        while (start := offset + _RECORD_HEADER_BYTES) <= end:
            time_ns, record_type, length = RECORD_HEADER.unpack_from(pending, offset)
            stop = start + length
            if (
                time_ns == 0
                and record_type == RecordType.INDEX
                and length > 0
                and not self._is_desynchronized
            ):
                offset = stop  # the index grows with the log, so it is skipped without buffering
            elif not (
                0 <= length <= MAX_RECORD_BYTES
                and 0 <= record_type < 2**16
                and time_ns >= 0
                and (time_ns or record_type)
            ):
                offset = self._find_resync_offset(offset)
            elif stop <= end:
                pending_bytes = pending_bytes or bytes(pending)  # bytearray slices would be copied twice
                records.append(Record(time_ns, record_type, pending_bytes[start:stop]))
                offset, self._last_time_ns, self._is_desynchronized = stop, time_ns, False
            else:
                break
        self._bytes_to_skip = max(0, offset - end)
        del pending[:offset]
        return records

    def _find_resync_offset(self, offset: int) -> int:
        """Return the next offset after `offset` that matches the prefix of the last valid timestamp."""
        self.damaged += not self._is_desynchronized
        self._is_desynchronized = True
        prefix = self._last_time_ns.to_bytes(8, "big")[:_TIMESTAMP_PREFIX_BYTES]
        match_offset = self._pending.find(prefix, offset + 1) if any(prefix) else -1
        return match_offset if match_offset >= 0 else len(self._pending) - 1


class LogReader:
    """An iterable over the complete records of a plain or gzip log. Buffers one chunk at a time.

    The file may be several logs concatenated with `cat`.

    Args:
        path: The log file.
        unpack: False yields `PACKED` records unchanged, which is faster if only league types are needed.
        drawings: False omits the drawings in `PACKED` records, which take most of the time to unpack.

    Attributes:
        part_index: Index of the concatenated log that is being read.
        truncated: After iteration, whether a log ended inside a record or a gzip stream.
        damaged: After iteration, the number of invalid byte ranges that were skipped.

    Raises:
        UserError: `path` is unreadable, or is not a league log of version 1.
    """

    def __init__(self, path: Path | str, *, unpack: bool = True, drawings: bool = True) -> None:
        self.path = Path(path)
        self._unpack, self._drawings = unpack, drawings
        self.truncated = False
        self.damaged = 0
        self.part_index = 0
        with closing(self._read_body(LogStream(self.path, HEADER))) as body:
            next(body)  # validates the header before the caller creates its output

    def __iter__(self) -> Iterator[Record]:
        self.truncated, self.damaged, self.part_index = False, 0, 0
        stream, parser = LogStream(self.path, HEADER), RecordParser()
        unpacker = RecordUnpacker(drawings=self._drawings)

        def parse_chunk(data: bytes) -> Iterable[Record]:
            records = parser.parse_chunk(data)
            return unpacker.unpack_records(records) if self._unpack else records

        tail = b""  # held back, because a header may span two chunks
        for chunk in self._read_body(stream):
            *part_endings, remainder = (tail + chunk).split(HEADER)
            for ending in part_endings:
                yield from parse_chunk(ending)
                yield from unpacker.flush_pending()
                self.truncated |= parser.has_partial_record
                parser.discard_pending()
                self.part_index += 1
            tail = remainder[1 - len(HEADER) :]
            yield from parse_chunk(remainder[: 1 - len(HEADER)])
        yield from parse_chunk(tail)
        yield from unpacker.flush_pending()
        self.truncated |= parser.has_partial_record or stream.truncated
        self.damaged = parser.damaged + unpacker.damaged + stream.error_count

    def iterate_parts(self) -> Iterator[Iterator[Record]]:
        """Yield the records of each joined log in turn. Each has its own clock, field and teams."""
        return (records for _, records in groupby(self, lambda _: self.part_index))

    def _read_body(self, stream: LogStream) -> Generator[bytes]:
        """Yield the bytes after the first header."""
        if self.path.exists() and not self.path.is_file():
            raise UserError(f"{self.path} is not a regular file: expected a .log or .log.gz file")
        try:
            with closing(stream.read_chunks()) as chunks:
                start = b""
                while len(start) < len(HEADER) and (chunk := next(chunks, None)) is not None:
                    start += chunk
                self._validate_header(start[: len(HEADER)])
                yield start[len(HEADER) :]
                yield from chunks
        except OSError as error:
            raise UserError(f"cannot read {self.path}: {error.strerror}. Check the path") from error

    def _validate_header(self, header: bytes) -> None:
        if len(header) < len(HEADER) or header[:-4] != HEADER[:-4]:
            raise UserError(f"{self.path} has no league log header: expected a .log or .log.gz file")
        if header != HEADER:
            version = int.from_bytes(header[-4:], "big")
            raise UserError(f"{self.path} has log format version {version}: expected version 1")
