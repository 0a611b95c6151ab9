"""The pass over a log that feeds its frames and referee messages to the event extractor."""

import math
from collections import deque
from collections.abc import Collection, Iterable, Sequence

from golazo.league.log import VISION_TYPES, LogReader, Record, RecordType
from golazo.league.records import Decoder, Item, Tracked, Truth
from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.game import Phase
from golazo.model.referee import RefereeMessage
from golazo.model.settings import Settings
from golazo.model.snapshot import Snapshot
from golazo.perception.tracker import Tracker
from golazo_tools.logs.log_clock import LogClock
from golazo_tools.logs.referee_summary import ControllerFilter
from golazo_tools.logs.survey import LogPart, survey_log
from golazo_tools.referee.match_event import MatchEvent
from golazo_tools.referee.message_events import MIN_MESSAGE_GAP_S, OPEN_PLAY_MESSAGE
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.statistics import Statistics

_PLAY_STATISTIC_NAMES = "shots", "passes", "passes_completed", "possession_s"
_STOPPED_PHASES = frozenset({Phase.HALT, Phase.STOP, Phase.PLACEMENT})
_WARM_UP_S = 0.4  # of vision before a restart, for the tracker's velocity estimates to converge
_MAX_WARM_UP_RECORDS = 1_000  # bounds the buffer if the timestamps do not advance
_DEFAULT_SETTINGS = Settings()


class LogObserver:
    """Receives a log's contents during `LogAnalysis.run`. Each `time` is in seconds since the log's start."""

    record_types: Collection[int] = ()  # the records whose items `process_item` needs
    needs_tracks = False  # whether to run the tracker also in stoppages and on logs with ground truth

    def process_item(self, time: float, record: Record, item: Item) -> None:
        """Handle an item of a `record` in `record_types`."""

    def process_tracks(self, time: float, snapshot: Snapshot) -> None:
        """Handle the tracker's estimate for one frame."""

    def process_frame(self, time: float, context: RuleContext) -> None:
        """Handle a frame from which events are extracted. Frames in stoppages may be omitted."""


class LogAnalysis:
    """Extracts the events of one part of a log.

    Positions come from the ground truth if `part` has it, else from our tracker, else from a recorded
    tracker. A part without referee messages is analysed as open play.

    Attributes:
        events: After `run`, all events in the order of their times.
    """

    def __init__(
        self,
        part: LogPart,
        observers: Sequence[LogObserver] = (),
        settings: Settings = _DEFAULT_SETTINGS,
        *,
        use_truth: bool = True,
    ) -> None:
        self.events: list[MatchEvent] = []
        self.statistics = Statistics(part.get_field(), self.events.append)
        self.decoder = Decoder()
        self.controller = ControllerFilter()
        self._observers = observers
        self._has_truth = use_truth and RecordType.TRUTH in part.record_types
        self._needs_tracks = any(observer.needs_tracks for observer in observers)
        self._open_play_message = None if part.message else OPEN_PLAY_MESSAGE
        if self._open_play_message:
            self.statistics.process_message(self._open_play_message)
            self.events.clear()  # its command was never issued
        self._decoded_types: set[int] = {RecordType.REFEREE, RecordType.UNKNOWN}
        if self._has_truth:
            self._decoded_types.add(RecordType.TRUTH)
        if self._needs_tracks or not self._has_truth:
            self._decoded_types |= (part.record_types & VISION_TYPES) or {RecordType.TRACKER}
        self._uses_recorded_tracks = RecordType.TRACKER in self._decoded_types
        self._decoded_types.update(*(observer.record_types for observer in observers))
        self._tracker = Tracker(settings)
        if part.geometry:
            self._tracker.see(part.geometry)
        self._tracker_source: str | None = None
        self._updated_cameras: set[int] = set()  # since the last snapshot
        self._frame_time, self._message_time = 0.0, -math.inf
        self._is_stopped = False
        self._warm_up_records: deque[Record] = deque(maxlen=_MAX_WARM_UP_RECORDS)

    @property
    def position_source(self) -> str:
        """The origin of the positions, in words."""
        if self._has_truth:
            return "ground truth"
        return "the recorded tracker" if self._uses_recorded_tracks else "the cameras"

    def run(self, records: Iterable[Record], clock: LogClock) -> None:
        """Process `records`, which are the part's. `clock` continues from the preceding part."""
        clock.start_part()
        for record in records:
            time = clock.advance(record.time_ns)
            if record.type not in self._decoded_types:
                continue
            if self._is_stopped and record.type == RecordType.VISION:
                self._warm_up_records.append(record)
                continue
            for item in self.decoder.decode_record(record):
                self._process_item(time, record, item)
        self._emit_tracks()
        self.statistics.finish()
        self.events.sort(key=lambda event: event.time)

    def _process_item(self, time: float, record: Record, item: Item) -> None:
        match item:
            case CameraFrame():
                if item.camera in self._updated_cameras:
                    self._emit_tracks()
                self._tracker.see(item)
                self._updated_cameras.add(item.camera)
                self._frame_time = time
            case Geometry():
                self._tracker.see(item)
            case Truth() if self._has_truth:
                self._process_frame(time, item.snapshot)
            case Tracked() if self._uses_recorded_tracks and self._tracker_source in (None, item.source):
                self._tracker_source = item.source
                self._process_tracks(time, item.snapshot)
            case RefereeMessage() if not self._process_message(time, record, item):
                return
        for observer in self._observers:
            if record.type in observer.record_types:
                observer.process_item(time, record, item)

    def _process_message(self, time: float, record: Record, message: RefereeMessage) -> bool:
        """Return False if `message` is ignored."""
        interval_s = abs(record.time - self.controller.received_at)
        if not self.controller.accept_message(record.time, message):
            return False
        if interval_s > MIN_MESSAGE_GAP_S:
            self.statistics.mark_message_gap()
        self.statistics.process_message(message, time)
        self._is_stopped = not self._needs_tracks and get_command_phase(message.command) in _STOPPED_PHASES
        if self._warm_up_records and not self._is_stopped:
            self._warm_up_tracker(record.time)
        self._message_time = time
        return True

    def _warm_up_tracker(self, unix_time: float) -> None:
        recent_records = (record for record in self._warm_up_records if unix_time - record.time < _WARM_UP_S)
        for _, item in self.decoder.items(recent_records):
            if isinstance(item, CameraFrame | Geometry):
                self._tracker.see(item)
        self._warm_up_records.clear()
        self._updated_cameras.clear()

    def _emit_tracks(self) -> None:
        """Pass on the tracker's state, which includes one new frame of each camera."""
        if self._updated_cameras and math.isfinite(self._tracker.captured):
            self._process_tracks(self._frame_time, self._tracker.snapshot())
        self._updated_cameras.clear()

    def _process_tracks(self, time: float, snapshot: Snapshot) -> None:
        for observer in self._observers:
            observer.process_tracks(time, snapshot)
        if not self._has_truth:
            self._process_frame(time, snapshot)

    def _process_frame(self, time: float, snapshot: Snapshot) -> None:
        is_message_recent = time - self._message_time < MIN_MESSAGE_GAP_S
        if message := self.controller.message if is_message_recent else self._open_play_message:
            self.statistics.watch(snapshot, message, time)
            for observer in self._observers:
                observer.process_frame(time, self.statistics.context)


def compute_play_statistics(reader: LogReader) -> dict[str, dict[str, float]]:
    """Return the shots, passes and possession by colour, summed over the refereed parts of `reader`."""
    totals = {color.label: dict.fromkeys(_PLAY_STATISTIC_NAMES, 0) for color in Color}
    for part, records in zip(survey_log(reader), reader.iterate_parts(), strict=False):
        if part.message:
            (analysis := LogAnalysis(part)).run(records, LogClock())
            for color in Color:
                for name in _PLAY_STATISTIC_NAMES:
                    totals[color.label][name] += getattr(analysis.statistics.teams[color], name)
    return {label: {name: round(value, 2) for name, value in team.items()} for label, team in totals.items()}
