"""Conversion between log records and the types of `golazo.model`."""

import logging
from collections.abc import Container, Iterable, Iterator, Sequence

from golazo.league.codecs import private, referee, tracker, vision
from golazo.league.codecs.common import PacketDecodeError
from golazo.league.codecs.private import (
    Commands,
    Drawings,
    Feedback,
    NewerFormatError,
    Truth,
    decode_team_color,
    strip_version,
)
from golazo.league.codecs.tracker import Tracked
from golazo.league.log import NS_PER_S, Record, RecordType
from golazo.league.proto import private_pb2
from golazo.model.calibration import Calibration
from golazo.model.color import Color
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.referee import RefereeMessage

__all__ = [
    "SIMULATED_EPOCH",
    "Commands",
    "Decoder",
    "Drawings",
    "Feedback",
    "Item",
    "Tracked",
    "Truth",
    "decode_record",
    "encode_item",
]

type Item = (
    CameraFrame | Geometry | RefereeMessage | Tracked | Commands | Feedback | Truth | Drawings | Calibration
)

# 1 July 2026 in Unix time. Other tools expect real dates, and a constant keeps recordings deterministic.
SIMULATED_EPOCH = 1_782_864_000.0
OTHER_LOG_INTERVAL_NS = 86_400 * NS_PER_S  # records one day apart belong to different concatenated logs

_log = logging.getLogger(__name__)


def encode_item(item: Item, timestamp: float, epoch: float = 0.0) -> Record:
    """Return the record of `item`, received at `timestamp` seconds.

    `epoch` is added to `timestamp` and all times in `item`: pass `SIMULATED_EPOCH` if the clock starts at 0.
    """
    match item:
        case CameraFrame() | Geometry():
            record_type, payload = RecordType.VISION, vision.encode_packet(item, epoch)
        case RefereeMessage():
            record_type, payload = RecordType.REFEREE, referee.encode_message(item, epoch)
        case Tracked():
            record_type, payload = RecordType.TRACKER, tracker.encode_packet(item, epoch)
        case Commands():
            record_type, payload = RecordType.COMMANDS, item.encode_payload()
        case Feedback():
            record_type, payload = RecordType.FEEDBACK, item.encode_payload(timestamp)
        case Truth():
            record_type, payload = RecordType.TRUTH, item.encode_payload(epoch)
        case Drawings():
            record_type, payload = RecordType.DRAWINGS, item.encode_payload()
        case Calibration():
            record_type, payload = RecordType.CALIBRATION, private.encode_calibration(item)
    return Record(round(timestamp * NS_PER_S) + round(epoch * NS_PER_S), record_type, payload)


def decode_record(record: Record) -> Sequence[Item]:
    """Return the items in `record` (none for a foreign type). Raise `PacketDecodeError` if malformed."""
    match record.type:
        case RecordType.VISION:
            return vision.decode_packet(record.payload, record.time)
        case RecordType.REFEREE:
            return [referee.decode_message(record.payload)]
        case RecordType.TRACKER:
            return [tracked] if (tracked := tracker.decode_packet(record.payload)) else []
        case RecordType.COMMANDS:
            return [Commands.decode_payload(record.payload)]
        case RecordType.FEEDBACK:
            return [Feedback.decode_payload(record.payload, record.time)]
        case RecordType.TRUTH:
            return [Truth.decode_payload(record.payload)]
        case RecordType.DRAWINGS:
            return [Drawings.decode_payload(record.payload)]
        case RecordType.CALIBRATION:
            return [private.decode_calibration(record.payload)]
        case RecordType.PACKED:
            strip_version(record.payload)  # `LogReader` passes on those of a newer format
        case RecordType.LEGACY_VISION:
            return vision.decode_legacy_packet(record.payload, record.time)
        case RecordType.UNKNOWN:
            return _decode_untyped_record(record)
    return []


def decode_team(record: Record) -> Color:
    """Return only the team of a commands or feedback `record`. Raise `PacketDecodeError` if malformed."""
    packet_type = (
        private_pb2.SentCommands if record.type == RecordType.COMMANDS else private_pb2.HeardFeedback
    )
    return decode_team_color(packet_type, record.payload)


def _decode_untyped_record(record: Record) -> Sequence[Item]:
    """Decode `record` as a referee packet, or else as a vision packet. Return no items if both fail."""
    for record_type in RecordType.REFEREE, RecordType.VISION:
        try:
            return decode_record(record._replace(type=record_type))
        except PacketDecodeError:
            continue
    return []


class Decoder:
    """Decodes a log's records in order, skipping malformed records and legacy duplicates of vision packets.

    Attributes:
        malformed_count: Number of records that failed to decode.
        newer_format_count: Number of records skipped because a later release wrote them.
    """

    def __init__(self) -> None:
        self.malformed_count = 0
        self.newer_format_count = 0
        self._current_format_types: set[type] = set()  # item types received in the current vision format
        self._current_format_time_ns = 0

    def reset_vision_format(self) -> None:
        """Accept legacy frames again, as at the start of a log."""
        self._current_format_types.clear()

    def decode_record(self, record: Record) -> Sequence[Item]:
        try:
            items = decode_record(record)
        except NewerFormatError:
            if not self.newer_format_count:
                _log.warning(
                    "skipping type %d records of a newer format: update Golazo to read them", record.type
                )
            self.newer_format_count += 1
            return []
        except PacketDecodeError:
            self.malformed_count += 1
            return []
        if record.type == RecordType.VISION:
            self._current_format_types.update(map(type, items))
            self._current_format_time_ns = record.time_ns
        elif record.type == RecordType.LEGACY_VISION:
            if abs(record.time_ns - self._current_format_time_ns) > OTHER_LOG_INTERVAL_NS:
                self.reset_vision_format()
            return [item for item in items if type(item) not in self._current_format_types]
        return items

    def items(
        self, records: Iterable[Record], types: Container[int] | None = None
    ) -> Iterator[tuple[float, Item]]:
        """Decode `records` lazily.

        Args:
            records: Records in log order, such as a `LogReader`.
            types: The `RecordType` values to decode, or None for all. Other records cost no decoding time.

        Returns:
            An iterator of (the record's Unix time in seconds, decoded item).
        """
        for record in records:
            if types is None or record.type in types:
                for item in self.decode_record(record):
                    yield record.time, item
