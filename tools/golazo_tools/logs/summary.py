"""Summary of a log's contents, for `golazo log info`."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from golazo.league.codecs import private
from golazo.league.codecs.common import PacketDecodeError, parse_packet
from golazo.league.log import NS_PER_S, LogReader, Record, RecordType
from golazo.league.proto import private_pb2, tracker_pb2, vision_pb2
from golazo.league.records import Decoder
from golazo.model.field import Field
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.referee import RefereeMessage
from golazo_tools.logs.log_clock import LogClock
from golazo_tools.logs.referee_summary import RefereeSummary

_TYPE_NAMES = {record_type.value: record_type.name.lower() for record_type in RecordType}
_MAX_CAMERA_COUNT = 64  # further camera ids are not counted


def summarize_log(path: Path | str) -> dict[str, Any]:
    """Summarize the log at `path` in one pass. `damaged` counts malformed records and invalid byte ranges."""
    reader, contents = LogReader(path), _ContentStatistics()
    type_counts: Counter[int] = Counter()
    clock = LogClock()
    for records in reader.iterate_parts():
        contents.start_part()
        clock.start_part()
        for record in records:
            type_counts[record.type] += 1
            contents.process_record(record)
            clock.advance(record.time_ns)
    field = contents.field
    return {
        "start": clock.start_ns / NS_PER_S,
        "duration_s": clock.elapsed_ns / NS_PER_S,
        **({"gaps_s": clock.gaps_ns / NS_PER_S} if clock.gaps_ns else {}),
        "records": type_counts.total(),
        "damaged": reader.damaged + contents.decoder.malformed_count,
        "truncated": reader.truncated,
        "types": {
            _TYPE_NAMES.get(record_type, f"type {record_type}"): count
            for record_type, count in type_counts.most_common()
        },
        "cameras": {
            str(camera_id): frame_count for camera_id, frame_count in sorted(contents.cameras.items())
        },
        "field": field and {"length": field.length, "width": field.width, "division": field.division.name},
        "match": contents.referee_summary.build_report() or None,
    }


class _ContentStatistics:
    """Most records are only validated, which is five times as fast as decoding them to model objects."""

    def __init__(self) -> None:
        self.decoder = Decoder()
        self.referee_summary = RefereeSummary()
        self.cameras: Counter[int] = Counter()
        self.field: Field | None = None
        self._geometry = vision_pb2.Geometry()
        # Each validator raises on a malformed payload, and returns None if full decoding is needed.
        self._validators: dict[int, Callable[[bytes], object]] = {
            RecordType.TRACKER: partial(parse_packet, tracker_pb2.TrackerPacket),
            RecordType.COMMANDS: partial(private.decode_team_color, private_pb2.SentCommands),
            RecordType.FEEDBACK: partial(private.decode_team_color, private_pb2.HeardFeedback),
            RecordType.TRUTH: lambda payload: parse_packet(
                private_pb2.TrueState, private.strip_version(payload)
            ),
            RecordType.DRAWINGS: private.Drawings.decode_payload,
        }

    def start_part(self) -> None:
        """Reset for the next concatenated log, which may have another vision format and controller."""
        self.decoder.reset_vision_format()
        self._validators.pop(RecordType.VISION, None)
        self._geometry = vision_pb2.Geometry()
        self.referee_summary.mark_gap()

    def process_record(self, record: Record) -> None:
        try:
            if (validator := self._validators.get(record.type)) and validator(record.payload) is not None:
                return
        except PacketDecodeError:
            pass  # the decoder counts it
        for item in self.decoder.decode_record(record):
            if isinstance(item, RefereeMessage):
                self.referee_summary.handle_message(record.time, item)
            elif isinstance(item, Geometry):
                self.field = item.field
            elif isinstance(item, CameraFrame):
                self._count_frame(item.camera)
                if record.type == RecordType.VISION:  # from here on the decoder drops legacy duplicates
                    self._validators[RecordType.VISION] = self._validate_vision

    def _count_frame(self, camera_id: int) -> None:
        if camera_id in self.cameras or len(self.cameras) < _MAX_CAMERA_COUNT:
            self.cameras[camera_id] += 1

    def _validate_vision(self, payload: bytes) -> vision_pb2.VisionPacket | None:
        packet = parse_packet(vision_pb2.VisionPacket, payload)
        if packet.HasField("geometry") and packet.geometry != self._geometry:
            self._geometry = packet.geometry
            return None
        if packet.HasField("detection"):
            self._count_frame(packet.detection.camera_id)
        return packet
