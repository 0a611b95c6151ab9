"""The background pass over a match, which extracts the geometry, runs our tracker and finds the kicks."""

import pickle
from bisect import bisect_right
from collections.abc import Callable, Sequence

from golazo.league.log import RecordType
from golazo.league.records import Item, Truth
from golazo.model.field import FIELD_A
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.referee import RefereeMessage
from golazo.model.snapshot import Snapshot
from golazo.perception.tracker import Tracker
from golazo_tools.referee.match_event import BALL_KINDS, MatchEvent
from golazo_tools.referee.message_events import MIN_MESSAGE_GAP_S, OPEN_PLAY_MESSAGE
from golazo_tools.referee.statistics import Statistics
from golazo_tools.viewer.small_size.record_store import MAX_RECORD_AGE_S, RecordStore
from golazo_tools.viewer.timeline_store import TimelineStore
from golazo_tools.viewer.view_model import compute_percentages

_BATCH_SIZE = 20  # vision records, which take a few milliseconds
_TRUTH_SEARCH_S = 0.5
_MIN_FRAME_PERIOD_S = 0.012  # so that several cameras yield one snapshot per frame
_POSSESSION_PERIOD_S = 0.25
_WARM_UP_S = 0.4  # for the tracker's velocity estimates to converge
_MAX_GEOMETRIES = 1_000


class LogAnalyzer:
    def __init__(
        self,
        record_store: RecordStore,
        timeline: TimelineStore,
        on_event: Callable[[MatchEvent, RefereeMessage], None],
    ) -> None:
        """`on_event` receives each kick and change of possession, with the current referee message."""
        self.time = -1.0  # seconds; the match is analysed up to this time
        # Our tracker's snapshots, for matches without ground truth.
        self.estimate_channel = timeline.get_channel("estimates")
        self._record_store = record_store
        self._vision_channel = record_store.channels[RecordType.VISION]
        self._truth_channel = record_store.channels[RecordType.TRUTH]
        self._possession_channel = timeline.get_channel("possession")
        self._geometries: list[tuple[float, Geometry]] = []
        self._tracker = Tracker()
        self._on_event = on_event
        self._new_events: list[MatchEvent] = []
        self._statistics = Statistics(FIELD_A, self._new_events.append)
        self._next_vision_index = 0
        self._last_estimate_time = self._last_truth_time = self._last_possession_time = -1.0
        self._seek_tracker: tuple[Tracker, float] | None = None

    @property
    def has_geometry(self) -> bool:
        return bool(self._geometries)

    def get_geometry(self, time: float) -> Geometry:
        """Return the geometry valid at `time`, else the first one received, else division A's."""
        count = bisect_right(self._geometries, time, key=lambda entry: entry[0])
        return self._geometries[max(count - 1, 0)][1] if self._geometries else Geometry(FIELD_A)

    def record_geometry(self, time: float, items: Sequence[Item]) -> None:
        for item in items:
            if isinstance(item, Geometry) and (
                not self._geometries or (time >= self._geometries[-1][0] and item != self._geometries[-1][1])
            ):
                self._geometries.append((time, item))
                del self._geometries[:-_MAX_GEOMETRIES]

    def get_possession_percent(self, time: float) -> list[float | None]:
        payload = self._possession_channel.read_payload_at(time)
        return [*compute_percentages(pickle.loads(payload) if payload else [0.0, 0.0])]

    def get_estimate(self, time: float) -> Snapshot | None:
        """Return our tracker's snapshot at `time`, or None without recent vision.

        If none is stored for `time`, a second tracker computes it from the preceding `_WARM_UP_S`.
        """
        if not self._vision_channel.find_range(time - MAX_RECORD_AGE_S, time):
            return None
        if time <= self.time + _MIN_FRAME_PERIOD_S and self.estimate_channel.find_range(
            time - MAX_RECORD_AGE_S, time
        ):
            return self.read_estimate(self.estimate_channel.find_range(time - MAX_RECORD_AGE_S, time)[-1])
        if self._seek_tracker is None or not 0 <= time - self._seek_tracker[1] < _WARM_UP_S:
            self._seek_tracker = Tracker(), time - _WARM_UP_S
            self._seek_tracker[0].see(self.get_geometry(time))
        tracker, start_time = self._seek_tracker
        for index in self._vision_channel.find_range(start_time, time):
            _update_tracker(tracker, self._record_store.read_items(RecordType.VISION, index))
        self._seek_tracker = tracker, time
        return tracker.snapshot()

    def read_estimate(self, index: int) -> Snapshot:
        snapshot: Snapshot = pickle.loads(self.estimate_channel.read_payload(index))
        return snapshot

    def analyze_batch(self) -> bool:
        """Analyse up to `_BATCH_SIZE` vision records. Return True if more remain."""
        start = max(self._next_vision_index, self._vision_channel.start_index)
        self._next_vision_index = min(start + _BATCH_SIZE, self._vision_channel.stop_index)
        for index in range(start, self._next_vision_index):
            # Writing results may have dropped the oldest segment.
            if index >= self._vision_channel.start_index:
                self._analyze_items(
                    self._vision_channel.get_time(index),
                    self._record_store.read_items(RecordType.VISION, index),
                )
        return self._next_vision_index < self._vision_channel.stop_index

    def _analyze_items(self, time: float, items: Sequence[Item]) -> None:
        self.record_geometry(time, items)
        self.time = time
        # Only one of several joined logs may have ground truth.
        if self._truth_channel.find_range(time - _TRUTH_SEARCH_S, time + _TRUTH_SEARCH_S):
            indices = self._truth_channel.find_range(self._last_truth_time, time)
            for truth in [
                item for index in indices for item in self._record_store.read_items(RecordType.TRUTH, index)
            ]:
                if isinstance(truth, Truth):
                    self._update_statistics(time, truth.snapshot)
            self._last_truth_time = (
                self._truth_channel.get_time(indices[-1]) if indices else self._last_truth_time
            )
        elif _update_tracker(self._tracker, items) and time - self._last_estimate_time >= _MIN_FRAME_PERIOD_S:
            self._last_estimate_time, snapshot = time, self._tracker.snapshot()
            self.estimate_channel.append(time, pickle.dumps(snapshot))
            self._update_statistics(time, snapshot)

    def _update_statistics(self, time: float, snapshot: Snapshot) -> None:
        if (message := self._find_referee_message(time)) is None:
            return
        self._statistics.context.field = self.get_geometry(time).field
        self._statistics.watch(snapshot, message, time)
        for event in self._new_events:
            if event.kind in BALL_KINDS:  # the match adds the referee's events without waiting for this pass
                self._on_event(event, message)
        self._new_events.clear()
        if time - self._last_possession_time >= _POSSESSION_PERIOD_S:
            self._last_possession_time = time
            durations_s = [team.possession_s for team in self._statistics.teams]
            self._possession_channel.append(time, pickle.dumps(durations_s))

    def _find_referee_message(self, time: float) -> RefereeMessage | None:
        """Return the message that applies at `time`, or None in a gap between messages."""
        channel = self._record_store.channels[RecordType.REFEREE]
        if not channel:
            return OPEN_PLAY_MESSAGE
        indices = channel.find_range(time - MIN_MESSAGE_GAP_S, time)
        items = self._record_store.read_items(RecordType.REFEREE, indices[-1]) if indices else ()
        return next((item for item in items if isinstance(item, RefereeMessage)), None)


def _update_tracker(tracker: Tracker, items: Sequence[Item]) -> bool:
    """Pass the camera frames and geometry in `items` to `tracker`. Return True if there was a frame."""
    for item in items:
        if isinstance(item, CameraFrame | Geometry):
            tracker.see(item)
    return any(isinstance(item, CameraFrame) for item in items)
