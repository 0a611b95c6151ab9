"""The part of `log info` that needs only referee messages."""

import math
from collections import Counter, defaultdict
from typing import Any

from golazo.model.color import Color
from golazo.model.events import EventType
from golazo.model.referee import Command, RefereeMessage
from golazo_tools.referee.match_event import EventKind
from golazo_tools.referee.message_events import MessageEventExtractor

# After a gap this long, messages of another controller are accepted. Only shorter gaps count as match time.
_SOURCE_TIMEOUT_S = 1.0


class ControllerFilter:
    """Follows one game controller, since a log may also hold the messages of a neighbouring field."""

    def __init__(self) -> None:
        self.message: RefereeMessage | None = None  # the last accepted one
        self.received_at = -math.inf

    def accept_message(self, time: float, message: RefereeMessage) -> bool:
        """Return False if `message` is out of order or from another controller, and otherwise store it."""
        if (
            self.message
            and 0 <= time - self.received_at < _SOURCE_TIMEOUT_S
            and (message.source != self.message.source or message.sent < self.message.sent)
        ):
            return False
        self.message, self.received_at = message, time
        return True


class RefereeSummary:
    """Accumulates the time per command and the event counts from one controller's messages."""

    def __init__(self) -> None:
        self._controller = ControllerFilter()
        self._extractor = MessageEventExtractor()
        self._command_durations_s: defaultdict[Command, float] = defaultdict(float)
        self._event_counts: Counter[tuple[EventKind, Color | None]] = Counter()

    def mark_gap(self) -> None:
        """Accept the next message whatever its source and time, and count no time up to it."""
        self._controller.received_at = -math.inf

    def handle_message(self, timestamp: float, message: RefereeMessage) -> None:
        last_message, interval_s = self._controller.message, timestamp - self._controller.received_at
        if not self._controller.accept_message(timestamp, message):
            return
        if last_message and 0 <= interval_s < _SOURCE_TIMEOUT_S:
            self._command_durations_s[last_message.command] += interval_s
        for event in self._extractor.process_message(timestamp, message):
            self._event_counts[event.kind, event.team] += 1

    def build_report(self) -> dict[str, Any]:
        """Return the statistics. Score, cards and fouls are from the last message; the rest is counted."""
        if (message := self._controller.message) is None:
            return {}
        return {
            "stage": message.stage.name.lower(),
            "score": {color.label: message.get_team(color).score for color in Color},
            **{color.label: self._build_team_report(message, color) for color in Color},
            "events": self._count_game_events(None, *Color),
            "seconds_under": {
                command.name.lower(): round(duration_s, 1)
                for command, duration_s in self._command_durations_s.items()
            },
        }

    def _build_team_report(self, last_message: RefereeMessage, color: Color) -> dict[str, Any]:
        info = last_message.get_team(color)
        return {
            "name": info.name,
            "goals": info.score,
            "fouls": info.fouls,
            "yellow_cards": info.yellow_cards,
            "red_cards": info.red_cards,
            "free_kicks": self._event_counts[EventKind.FREE_KICK, color],
            "penalties": self._event_counts[EventKind.PENALTY, color],
            "placements": self._event_counts[EventKind.PLACEMENT, color],
            "placements_succeeded": self._event_counts[EventKind.PLACEMENT_SUCCEEDED, color],
            "events": self._count_game_events(color),
        }

    def _count_game_events(self, *teams: Color | None) -> dict[str, int]:
        counts: Counter[EventType] = Counter()
        for (event_type, team), count in self._extractor.game_event_counts.items():
            if team in teams:
                counts[event_type] += count
        return {event_type.name.lower(): count for event_type, count in counts.most_common()}
