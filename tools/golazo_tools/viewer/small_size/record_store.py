"""Indexes log records in one timeline channel per record type, and decodes them on demand."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from golazo.league import records
from golazo.league.codecs.private import NewerFormatError
from golazo.league.log import NS_PER_S, Record, RecordType
from golazo.model.arrays import FloatArray, IntArray
from golazo_tools.viewer.timeline_store import TimelineStore

MAX_RECORD_AGE_S = 0.5  # older records are not displayed
_MAX_GAP_NS = 10 * NS_PER_S  # a longer gap, or a backward clock step, is replaced by `_GAP_REPLACEMENT_NS`
_GAP_REPLACEMENT_NS = NS_PER_S
_INDEXED_TYPES = (
    *(RecordType.VISION, RecordType.REFEREE, RecordType.TRACKER, RecordType.TRUTH),
    *(RecordType.COMMANDS, RecordType.FEEDBACK, RecordType.DRAWINGS),
)


class RecordStore:
    def __init__(self, timeline: TimelineStore, problems: Counter[str]) -> None:
        self.channels = {
            int(record_type): timeline.get_channel(record_type) for record_type in _INDEXED_TYPES
        }
        self.read_items = lru_cache(maxsize=256)(self._decode_entry)
        self._timeline, self._problems = timeline, problems
        self._last_timestamp_ns: int | None = None  # on the records' clock
        self._elapsed_ns = 0

    def write_records(self, batch: Sequence[Record]) -> list[tuple[float, Record]]:
        """Store `batch`. Return the records whose type has no channel, each with its timeline time."""
        timestamps_ns, types, payloads = zip(*batch, strict=True)
        times = self._convert_timestamps(np.array(timestamps_ns, np.int64))
        record_types = np.array(types, np.int64)
        sizes = np.fromiter(map(len, payloads), np.int64, len(payloads))
        addresses = self._timeline.write_payloads(float(times[-1]), payloads) + sizes.cumsum() - sizes
        is_unindexed = np.ones(len(batch), np.bool_)
        for record_type, channel in self.channels.items():
            indices = np.flatnonzero(record_types == record_type)
            channel.index_entries(times[indices], addresses[indices], sizes[indices])
            is_unindexed[indices] = False
        return [(float(times[index]), batch[index]) for index in np.flatnonzero(is_unindexed).tolist()]

    def decode_record(self, record: Record) -> Sequence[records.Item]:
        try:
            return records.decode_record(record)
        except NewerFormatError:
            self._problems["records with a newer format version"] += 1
        except ValueError:
            self._problems["malformed records"] += 1
        return ()

    def iterate_newest_first[Item](
        self, record_type: RecordType, item_type: type[Item], time: float, max_records: int
    ) -> Iterator[Item]:
        """Yield the `item_type` items of the newest `max_records` within `MAX_RECORD_AGE_S` before `time`."""
        for index in reversed(
            self.channels[record_type].find_range(time - MAX_RECORD_AGE_S, time)[-max_records:]
        ):
            yield from (item for item in self.read_items(record_type, index) if isinstance(item, item_type))

    def get_latest_per_sender[Item](
        self,
        record_type: RecordType,
        item_type: type[Item],
        time: float,
        max_records: int,
        get_sender: Callable[[Item], Hashable],
    ) -> list[Item]:
        """Return the newest item for each `get_sender(item)` key, sorted by key for a stable order."""
        newest: dict[Hashable, Item] = {}
        for item in self.iterate_newest_first(record_type, item_type, time, max_records):
            newest.setdefault(get_sender(item), item)
        return [newest[key] for key in sorted(newest, key=str)]

    def _convert_timestamps(self, timestamps_ns: IntArray) -> FloatArray:
        """Return `timestamps_ns` as non-decreasing timeline times in seconds, with long gaps shortened."""
        intervals_ns = np.diff(
            timestamps_ns,
            prepend=timestamps_ns[0] if self._last_timestamp_ns is None else self._last_timestamp_ns,
        )
        intervals_ns[(intervals_ns < -_GAP_REPLACEMENT_NS) | (intervals_ns > _MAX_GAP_NS)] = (
            _GAP_REPLACEMENT_NS
        )
        elapsed_ns = self._elapsed_ns + intervals_ns.cumsum()
        self._last_timestamp_ns, self._elapsed_ns = int(timestamps_ns[-1]), int(elapsed_ns[-1])
        return np.maximum.accumulate(np.maximum(elapsed_ns / NS_PER_S, self._timeline.end))

    def _decode_entry(self, record_type: RecordType, index: int) -> Sequence[records.Item]:
        channel = self.channels[record_type]
        return self.decode_record(
            Record(round(channel.get_time(index) * NS_PER_S), record_type, channel.read_payload(index))
        )
