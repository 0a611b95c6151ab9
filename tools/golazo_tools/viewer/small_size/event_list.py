"""Converts match events to the entries of the page's event list, and counts them up to any time."""

from bisect import bisect_right, insort
from collections import defaultdict

from golazo.model.color import Color
from golazo.model.referee import RefereeMessage
from golazo_tools.referee.match_event import RESTART_KINDS, EventKind, MatchEvent, Outcome
from golazo_tools.viewer.small_size.scoreboard import format_enum_name, get_display_name
from golazo_tools.viewer.view_model import TimelineEvent, TimelineEventKind

type StatisticsRows = list[list[str | float | None]]

_TIMELINE_KINDS: frozendict[EventKind, TimelineEventKind] = frozendict(
    {
        **dict.fromkeys((EventKind.GOAL, EventKind.GOAL_REVOKED), "goal"),
        **dict.fromkeys((EventKind.FOUL, EventKind.YELLOW_CARD, EventKind.RED_CARD), "foul"),
        **dict.fromkeys(RESTART_KINDS, "restart"),
        **dict.fromkeys((EventKind.PASS, EventKind.CLEARANCE), "pass"),
        EventKind.SHOT: "shot",
        EventKind.POSSESSION: "possession change",
    }
)
_COUNTED_ROWS: frozendict[str, tuple[EventKind, Outcome | None]] = frozendict(
    {
        "Shots": (EventKind.SHOT, None),
        "Passes": (EventKind.PASS, None),
        "Passes completed": (EventKind.PASS, Outcome.COMPLETED),
        "Ball placements": (EventKind.PLACEMENT, None),
        "Placements succeeded": (EventKind.PLACEMENT_SUCCEEDED, None),
    }
)


class EventCounter:
    """Stores the times of the counted events, so that the statistics are exact for every frame."""

    def __init__(self) -> None:
        self._times: defaultdict[tuple[str, Color | None], list[float]] = defaultdict(list)

    def add_event(self, event: MatchEvent) -> None:
        for name, (kind, outcome) in _COUNTED_ROWS.items():
            if event.kind is kind and outcome in (None, event.outcome):
                insort(self._times[name, event.team], event.time)

    def build_rows(
        self, time: float, message: RefereeMessage | None, possession_percent: list[float | None]
    ) -> StatisticsRows:
        """Return the statistics up to `time`. Goals, fouls and cards are the scoreboard's, from `message`."""
        rows: StatisticsRows = [["Possession, %", *possession_percent]]
        rows += (
            [name, *(bisect_right(self._times[name, color], time) for color in Color)]
            for name in _COUNTED_ROWS
        )
        if message is None:
            return rows
        blue, yellow = message.blue, message.yellow
        return [
            ["Goals", blue.score, yellow.score],
            *rows,
            ["Fouls", blue.fouls, yellow.fouls],
            ["Yellow cards", blue.yellow_cards, yellow.yellow_cards],
            ["Red cards", blue.red_cards, yellow.red_cards],
        ]


def build_timeline_event(event: MatchEvent, message: RefereeMessage) -> TimelineEvent:
    """Return the list entry of `event`, with the teams' names from `message`."""
    kind = _TIMELINE_KINDS.get(event.kind, "stoppage")
    return TimelineEvent(event.time, kind, event.team, _format_event(event, message))


def _format_event(event: MatchEvent, message: RefereeMessage) -> str:
    label = "Kick-off" if event.kind is EventKind.KICKOFF else format_enum_name(event.kind)
    if event.team is None:
        return label
    team = get_display_name(message, event.team)
    robot = team if event.robot is None else f"{team} {event.robot}"
    match event.kind:
        case EventKind.GOAL:
            return f"Goal for {team}, {event.detail}"
        case EventKind.GOAL_REVOKED:
            return f"Goal of {team} revoked, {event.detail}"
        case EventKind.YELLOW_CARD | EventKind.RED_CARD:
            return f"{label} for {team}"
        case EventKind.FOUL:
            return f"{format_enum_name(event.detail.removeprefix('bot_').removesuffix('_unique'))}: {robot}"
        case EventKind.PASS if event.outcome is Outcome.COMPLETED:
            return f"Pass: {robot} to {event.receiver}, {event.speed:.1f} m/s"
        case EventKind.SHOT | EventKind.PASS | EventKind.CLEARANCE:
            return f"{label}: {robot}, {event.speed:.1f} m/s, {event.outcome}"
        case kind if kind in RESTART_KINDS:
            return f"{label} {event.team.label}"
    return f"{label}: {robot}"
