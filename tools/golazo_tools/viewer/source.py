"""The interface through which the page reads a match of either league, live or recorded."""

from abc import ABC, abstractmethod
from bisect import bisect_right, insort
from collections import Counter

from golazo.draw.drawing import Drawing
from golazo.model.errors import UserError
from golazo_tools.moments.moment import Moment
from golazo_tools.viewer.drawings.history import DrawingHistory
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.timeline_store import TimelineChannel, TimelineStore
from golazo_tools.viewer.view_model import Point, SceneView, TableView, TimelineEvent

LIVE_CAPACITY_BYTES = 1 << 30  # replayable history of a live match
LOG_CAPACITY_BYTES = 16 << 30
MAX_EVENTS = 5_000


class MatchSource(ABC):
    has_moments = False  # whether `get_moment` is implemented

    def __init__(self, name: str, capacity_bytes: int, store: DrawingStore | None = None) -> None:
        """Create an empty match. `store` holds live clients' drawings; a log passes None for a new one."""
        self.name = name
        self.status = ""  # why no data arrives, or empty
        self.problems: Counter[str] = Counter()
        self.timeline = TimelineStore(capacity_bytes)
        self.history = DrawingHistory(store or DrawingStore(self.problems), self.timeline)
        self.events: list[TimelineEvent] = []
        self._transition_times: list[float] = []  # alternating start and stop times of play

    @property
    @abstractmethod
    def frame_channel(self) -> TimelineChannel:
        """The channel whose entries a single step moves between."""

    def find_frame_channel(self, time: float) -> TimelineChannel:
        """Return the channel for a single step from `time`, in seconds."""
        return self.frame_channel

    @abstractmethod
    def get_scene(self, time: float) -> SceneView:
        """Return the scene at `time`, in seconds."""

    @abstractmethod
    def get_statistics(self, time: float) -> TableView:
        """Return the match statistics up to `time`, in seconds."""

    @abstractmethod
    def get_robot_table(self, time: float) -> TableView:
        """Return one row of pose and telemetry for each robot at `time`, in seconds."""

    @abstractmethod
    def get_series_names(self, time: float) -> list[str]:
        """Return the names of the time series that can be plotted at `time`, in seconds."""

    @abstractmethod
    def get_series(self, name: str, start_time: float, end_time: float) -> list[Point]:
        """Return the (time, value) samples of series `name` in (`start_time`, `end_time`] seconds."""

    def get_moment(self, time: float) -> Moment:
        """Return the state at `time`, in seconds. Raise `UserError` if it cannot be simulated."""
        raise UserError(f"{self.name} cannot be simulated: it is not a Small Size match")

    def format_moment_name(self, time: float) -> str:
        minutes, tenths = divmod(int(time * 10 + 1e-6), 600)  # truncated, as in the page
        return f"{self.name} at {minutes}:{tenths / 10:04.1f}"

    def get_team_drawings(self, time: float) -> list[Drawing]:
        return []

    def run_background_step(self) -> bool:
        """Run a few milliseconds of deferred work. Return True if work remains."""
        return False

    def find_next_play_time(self, time: float) -> float:
        """Return `time` if the ball is in play then, else the next start of play, else the timeline's end."""
        transition_count = bisect_right(self._transition_times, time)
        if transition_count % 2 or not self._transition_times:
            return time
        return (
            self._transition_times[transition_count]
            if transition_count < len(self._transition_times)
            else self.timeline.end
        )

    def add_event(self, event: TimelineEvent) -> None:
        insort(self.events, event, key=lambda entry: entry.time)
        del self.events[:-MAX_EVENTS]

    def record_running_state(self, time: float, is_running: bool) -> None:
        if is_running != len(self._transition_times) % 2:
            self._transition_times.append(time)
            if len(self._transition_times) > MAX_EVENTS:
                del self._transition_times[:2]
