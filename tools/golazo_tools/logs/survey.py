"""A fast first pass over a log, which finds what the analysis must know in advance."""

from dataclasses import dataclass, field

from golazo.league.log import VISION_TYPES, LogReader, RecordType
from golazo.league.records import Commands, Decoder, Feedback
from golazo.model.color import Color
from golazo.model.field import FIELD_A, FIELD_B, Field
from golazo.model.frames import Geometry
from golazo.model.referee import RefereeMessage
from golazo.radio.telemetry import READING_NAMES
from golazo_tools.logs.referee_summary import ControllerFilter

_REFEREE_SAMPLE_PERIOD_S = 0.25  # enough to find the teams' names


@dataclass
class LogPart:
    """One of the concatenated logs in a file."""

    start_time: float = 0.0  # Unix time in seconds
    record_types: set[int] = field(default_factory=set)
    geometry: Geometry | None = None  # the first one
    message: RefereeMessage | None = None  # one of the last
    recording_color: Color | None = None  # of the first team whose commands are recorded
    reading_names: set[str] = field(default_factory=set)  # of the feedback records

    def get_field(self) -> Field:
        """Return the recorded field, or else the standard field for the number of robots allowed."""
        if self.geometry:
            return self.geometry.field
        max_robots = self.message.blue.max_robots if self.message else None
        return FIELD_B if max_robots and max_robots <= FIELD_B.division.robots else FIELD_A


def survey_log(reader: LogReader, *, find_readings: bool = False) -> list[LogPart]:
    """Return a description of each part of `reader`. `find_readings` decodes all feedback records."""
    parts = []
    for records in reader.iterate_parts():
        parts.append(part := LogPart())
        decoder, controller = Decoder(), ControllerFilter()
        for record in records:
            part.record_types.add(record.type)
            part.start_time = part.start_time or record.time
            if record.type == RecordType.REFEREE:
                is_needed = abs(record.time - controller.received_at) > _REFEREE_SAMPLE_PERIOD_S
            elif record.type in VISION_TYPES:
                is_needed = part.geometry is None or record.type == RecordType.UNKNOWN
            elif record.type == RecordType.COMMANDS:
                is_needed = part.recording_color is None
            else:
                is_needed = find_readings and record.type == RecordType.FEEDBACK
            for item in decoder.decode_record(record) if is_needed else ():
                if isinstance(item, Geometry):
                    part.geometry = part.geometry or item
                elif isinstance(item, RefereeMessage):
                    controller.accept_message(record.time, item)
                elif isinstance(item, Commands):
                    part.recording_color = item.color
                elif isinstance(item, Feedback):
                    part.reading_names.update(*(robot.readings for robot in item.feedback))
                    if any(robot.packet for robot in item.feedback):
                        part.reading_names.update(READING_NAMES)
        part.message = controller.message
    return parts
