"""Match events and statistics from snapshots and referee messages. docs/matches.md defines each metric."""

import math
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from golazo.model.field import Field
from golazo.model.referee import RefereeMessage
from golazo.model.snapshot import Snapshot
from golazo_tools.referee.ball_events import BallEventExtractor
from golazo_tools.referee.match_event import EventKind, MatchEvent, Outcome
from golazo_tools.referee.message_events import MessageEventExtractor
from golazo_tools.referee.robots import COLORS
from golazo_tools.referee.rule_context import RUNNING_PHASES, RuleContext
from golazo_tools.referee.touches import TouchDetector

MIN_GAP_S = 0.5  # between snapshots; such an interval is a gap in the log


@dataclass
class TeamStatistics:
    """The counters of one team."""

    shots: int = 0
    passes: int = 0
    passes_completed: int = 0
    possession_s: float = 0.0  # live play during which this team had the last touch
    fouls_by_type: Counter[str] = field(default_factory=Counter)
    placements: int = 0
    placement_times_s: list[float] = field(default_factory=list)  # of the successful placements
    yellow_cards: int = 0
    red_cards: int = 0

    @property
    def fouls(self) -> int:
        return self.fouls_by_type.total()

    @property
    def placements_succeeded(self) -> int:
        return len(self.placement_times_s)

    def count_event(self, event: MatchEvent) -> None:
        """Add `event`, which belongs to this team, to the counters."""
        match event.kind:
            case EventKind.SHOT:
                self.shots += 1
            case EventKind.PASS:
                self.passes += 1
                self.passes_completed += event.outcome is Outcome.COMPLETED
            case EventKind.FOUL:
                self.fouls_by_type[event.detail] += 1
            case EventKind.PLACEMENT:
                self.placements += 1
            case EventKind.PLACEMENT_SUCCEEDED:
                self.placement_times_s.append(event.duration_s or 0.0)

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "possession_s": round(self.possession_s, 2),
            "fouls": self.fouls,
            "fouls_by_type": dict(self.fouls_by_type),
            "placements_succeeded": self.placements_succeeded,
            "placement_times_s": [round(time, 2) for time in self.placement_times_s],
        }


class Statistics:
    """Extracts a match's events, and accumulates them and the possession in `teams`, indexed by `Color`.

    Args:
        field: The field geometry and division.
        on_event: Called with each event once it is final. A kick is final when its outcome is known, so
            events do not arrive in the order of their times.
    """

    def __init__(self, field: Field, on_event: Callable[[MatchEvent], None] | None = None) -> None:
        self.teams = TeamStatistics(), TeamStatistics()  # indexed by `Color`
        self.live_s = 0.0
        self.no_progress = 0
        self.context = RuleContext(field)  # of the latest frame passed to `watch`
        self._on_event = on_event
        self._message: RefereeMessage | None = None
        self._new_events: list[MatchEvent] = []
        self._message_events = MessageEventExtractor()
        self._ball_events = BallEventExtractor(self._new_events)

    def watch(self, snapshot: Snapshot, message: RefereeMessage, time: float | None = None) -> None:
        """Update the statistics with one frame.

        Args:
            snapshot: The ball and robots in the field frame, in metres, seconds and radians.
            message: The latest referee message.
            time: The frame's time in seconds on the clock for events. The default is `snapshot.time`.
        """
        context, time = self.context, snapshot.time if time is None else time
        interval = snapshot.time - context.time
        if abs(interval) >= MIN_GAP_S:  # no time, touch or kick carries over a gap
            context.time, context.ball_state, context.touches = -math.inf, None, TouchDetector()
            self._ball_events.interrupt()
        self.process_message(message, time)
        if not -MIN_GAP_S < interval < 0:  # otherwise out of order, so its time has been counted
            context.process_frame(snapshot, message)
            self.process_context(context, time)

    def process_message(self, message: RefereeMessage, time: float | None = None) -> None:
        """Count the new events in `message`. Their `time` in seconds defaults to `message.sent`."""
        if message is self._message:
            return
        self._message = message
        for team, info in zip(self.teams, (message.blue, message.yellow), strict=True):
            team.yellow_cards, team.red_cards = info.yellow_cards, info.red_cards
        self._ball_events.process_message(message)
        self._new_events += self._message_events.process_message(
            message.sent if time is None else time, message
        )
        self._count_new_events()

    def process_context(self, context: RuleContext, time: float | None = None) -> None:
        """Count the live time, possession and kicks of the current frame of `context`."""
        if context.phase in RUNNING_PHASES and context.ball_in_play:
            self.live_s += context.dt
            if last_touch := context.touches.last:
                self.teams[last_touch.robot.color].possession_s += context.dt
        self._ball_events.process_context(context, context.time if time is None else time)
        self._count_new_events()

    def mark_message_gap(self) -> None:
        """Declare that referee messages are missing before the next one."""
        self._message_events.mark_gap()
        self.finish()

    def finish(self) -> None:
        """Count the kicks whose outcome is still open, at the end of a log."""
        self._ball_events.finish()
        self._count_new_events()

    def compute_totals(self) -> tuple[TeamStatistics, TeamStatistics]:
        """Return a copy of `teams` that includes the kicks whose outcome is still open."""
        teams = deepcopy(self.teams)
        for color in COLORS:
            for event in self._ball_events.get_pending_events():
                if event.team is color:
                    teams[color].count_event(event)
        return teams

    def _count_new_events(self) -> None:
        for event in self._new_events:
            self.no_progress += event.kind is EventKind.NO_PROGRESS
            if event.team is not None:
                self.teams[event.team].count_event(event)
            if self._on_event:
                self._on_event(event)
        self._new_events.clear()
