"""Stores a match in temporary files with a time index, so that a seek costs the same at any time."""

import errno
import os
import tempfile
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from typing import IO

from golazo.model.arrays import FloatArray, IntArray

_SEGMENT_COUNT = 16
_ADDRESSES_PER_SEGMENT = 1 << 40
# Added to each entry's size, so that small entries cannot grow the index without bound.
_INDEX_COST_BYTES = 256


class TimelineStore:
    """A segmented payload store. Beyond `capacity_bytes`, the oldest of its 16 segments is dropped.

    Times are in seconds from zero.
    """

    def __init__(self, capacity_bytes: int) -> None:
        self.start = self.end = 0.0
        self._segment_bytes = capacity_bytes // _SEGMENT_COUNT
        self._channels: dict[Hashable, TimelineChannel] = {}
        self._segments: dict[int, IO[bytes]] = {}
        self._segment_start_times: dict[int, float] = {}
        self._segment_index = -1
        self._start_segment()

    @property
    def version(self) -> int:
        """A value that changes with every written entry."""
        return self._next_address - self._remaining_bytes

    def get_channel(self, key: Hashable) -> TimelineChannel:
        """Return the channel for `key`, and create it if it does not exist."""
        if key not in self._channels:
            self._channels[key] = TimelineChannel(self)
        return self._channels[key]

    def remove_channel(self, key: Hashable) -> None:
        self._channels.pop(key, None)

    def close(self) -> None:
        for segment in self._segments.values():
            segment.close()

    def write_payloads(self, time: float, payloads: Sequence[bytes]) -> int:
        """Write `payloads` contiguously at `time`, and return the first one's address. Addresses increase."""
        if self._remaining_bytes <= 0:
            self._start_segment()
        address, size = self._next_address, sum(map(len, payloads))
        self._file.seek(address % _ADDRESSES_PER_SEGMENT)
        if self._file.write(b"".join(payloads)) < size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._next_address += size
        self._remaining_bytes -= size + _INDEX_COST_BYTES * len(payloads)
        self.end = max(self.end, time)
        return address

    def read_bytes(self, address: int, size: int) -> bytes:
        segment_index, offset = divmod(address, _ADDRESSES_PER_SEGMENT)
        self._segments[segment_index].seek(offset)
        return self._segments[segment_index].read(size)

    def _start_segment(self) -> None:
        self._segment_index += 1
        self._file: IO[bytes] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by `close`)
        self._segments[self._segment_index] = self._file
        self._segment_start_times[self._segment_index] = self.end
        self._next_address = self._segment_index * _ADDRESSES_PER_SEGMENT
        self._remaining_bytes = self._segment_bytes
        if (oldest_index := self._segment_index - _SEGMENT_COUNT) >= 0:
            self._segments.pop(oldest_index).close()
            del self._segment_start_times[oldest_index]
            self.start = self._segment_start_times[oldest_index + 1]
            for channel in self._channels.values():
                channel.drop_entries_before((oldest_index + 1) * _ADDRESSES_PER_SEGMENT)


class TimelineChannel:
    """The time index of one entry type. An entry keeps its index in range(`start_index`, `stop_index`)."""

    def __init__(self, timeline: TimelineStore) -> None:
        self.start_index = 0
        self._timeline = timeline
        self._times, self._addresses, self._sizes = array("d"), array("q"), array("q")

    def __len__(self) -> int:
        return len(self._times)

    @property
    def stop_index(self) -> int:
        return self.start_index + len(self._times)

    def append(self, time: float, payload: bytes) -> None:
        """Write `payload` as an entry at `time`, which must not precede this channel's last entry."""
        address = self._timeline.write_payloads(time, [payload])
        self._addresses.append(address)
        self._times.append(time)
        self._sizes.append(len(payload))

    def index_entries(self, times: FloatArray, addresses: IntArray, sizes: IntArray) -> None:
        """Append index entries for payloads that `TimelineStore.write_payloads` has already written."""
        for column, values in ((self._times, times), (self._addresses, addresses), (self._sizes, sizes)):
            column.frombytes(values.tobytes())

    def read_payload(self, index: int) -> bytes:
        return self._timeline.read_bytes(
            self._addresses[index - self.start_index], self._sizes[index - self.start_index]
        )

    def get_time(self, index: int) -> float:
        return self._times[index - self.start_index]

    def find_index(self, time: float) -> int | None:
        """Return the index of the last entry at or before `time`, or None if there is none."""
        count = bisect_right(self._times, time)
        return self.start_index + count - 1 if count else None

    def read_payload_at(self, time: float) -> bytes | None:
        """Return the payload of the last entry at or before `time`, or None if there is none."""
        index = self.find_index(time)
        return None if index is None else self.read_payload(index)

    def find_range(self, start_time: float, end_time: float) -> range:
        """Return the indices of the entries whose times are in (`start_time`, `end_time`]."""
        return range(*(self.start_index + bisect_right(self._times, time) for time in (start_time, end_time)))

    def find_adjacent_time(self, time: float, direction: int) -> float | None:
        """Return the time of the frame after (`direction` 1) or before (-1) the one at `time`, or None."""
        count = bisect_right(self._times, time)
        if direction < 0:
            count = bisect_left(self._times, self._times[count - 1]) - 1 if count else -1
        return self._times[count] if 0 <= count < len(self._times) else None

    def drop_entries_before(self, address: int) -> None:
        count = bisect_left(self._addresses, address)
        for column in (self._times, self._addresses, self._sizes):
            del column[:count]
        self.start_index += count
