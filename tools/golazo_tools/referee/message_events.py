"""Extracts goals, fouls, cards, restarts and placements from consecutive referee messages."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.events import EventType, GameEvent
from golazo.model.game import Phase
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo_tools.referee.cards import get_offending_teams
from golazo_tools.referee.match_event import EventKind, MatchEvent

MIN_MESSAGE_GAP_S = 2.0  # a longer interval between referee messages is a gap in the log
# Applies throughout a log that has no referee messages.
OPEN_PLAY_MESSAGE = RefereeMessage(0.0, Stage.NORMAL_FIRST_HALF, Command.FORCE_START, 0, 0.0)
GOAL_EVENT_TYPES = frozenset({EventType.GOAL, EventType.POSSIBLE_GOAL})

_KIND_BY_PHASE = frozendict(
    {
        Phase.PREPARE_KICKOFF: EventKind.KICKOFF,
        Phase.PREPARE_PENALTY: EventKind.PENALTY,
        Phase.FREE_KICK: EventKind.FREE_KICK,
        Phase.PLACEMENT: EventKind.PLACEMENT,
    }
)
_KIND_BY_COMMAND = frozendict(
    {
        Command.FORCE_START: EventKind.FORCE_START,
        Command.TIMEOUT_BLUE: EventKind.TIMEOUT,
        Command.TIMEOUT_YELLOW: EventKind.TIMEOUT,
    }
)
_KIND_BY_EVENT_TYPE = frozendict(
    {
        EventType.BALL_LEFT_FIELD_TOUCH_LINE: EventKind.BALL_OUT,
        EventType.BALL_LEFT_FIELD_GOAL_LINE: EventKind.BALL_OUT,
        EventType.AIMLESS_KICK: EventKind.BALL_OUT,
        EventType.NO_PROGRESS_IN_GAME: EventKind.NO_PROGRESS,
        EventType.PLACEMENT_SUCCEEDED: EventKind.PLACEMENT_SUCCEEDED,
        EventType.PLACEMENT_FAILED: EventKind.PLACEMENT_FAILED,
    }
)


class _TeamCounters(NamedTuple):
    score: int
    fouls: int
    yellow_cards: int
    red_cards: int


class MessageEventExtractor:
    """Returns each event once, although the controller repeats it in every message until play resumes.

    Attributes:
        game_event_counts: The number of the league's game events by type and team, including the types that
            yield no `MatchEvent`.
    """

    def __init__(self) -> None:
        self.game_event_counts: Counter[tuple[EventType, Color | None]] = Counter()
        self._command_key: tuple[int, Command] | None = None
        self._game_events: tuple[GameEvent, ...] = ()
        self._counters: list[_TeamCounters] | None = None

    def mark_gap(self) -> None:
        """Take the next message's scores and cards as the baseline: their changes have no known time."""
        self._counters = None

    def process_message(self, time: float, message: RefereeMessage) -> list[MatchEvent]:
        """Return the events that are new in `message`, stamped with `time` in seconds."""
        events: list[MatchEvent] = []
        if message.events != self._game_events:
            known_keys = set(map(_get_event_key, self._game_events))
            self._game_events = message.events
            for game_event in message.events:
                if (key := _get_event_key(game_event)) not in known_keys:
                    known_keys.add(key)
                    self.game_event_counts[game_event.type, game_event.by_team] += 1
                    events += _convert_game_event(time, game_event)
        previous_counters, self._counters = self._counters, _read_counters(message)
        if previous_counters and previous_counters != self._counters:
            for color, old, new in zip(Color, previous_counters, self._counters, strict=True):
                events += _compare_counters(time, message, color, old, new)
        if (command_key := (message.command_counter, message.command)) != self._command_key:
            self._command_key = command_key
            command = message.command
            if kind := _KIND_BY_COMMAND.get(command) or _KIND_BY_PHASE.get(get_command_phase(command)):
                target = message.designated_position if kind is EventKind.PLACEMENT else None
                events.append(MatchEvent(time, kind, command.color, position=target))
        return events


def compute_change_key(message: RefereeMessage) -> Hashable:
    """Return a key of `message` that changes with its command, scores, fouls, cards or game events."""
    event_keys = map(_get_event_key, message.events)
    return message.command_counter, message.command, *_read_counters(message), *event_keys


def _get_event_key(event: GameEvent) -> Hashable:
    """Older controllers give events no id, so their content identifies them."""
    return event.id or repr(event), event.type, event.time


def _read_counters(message: RefereeMessage) -> list[_TeamCounters]:
    return [
        _TeamCounters(team.score, team.fouls, team.yellow_cards, team.red_cards)
        for team in (message.blue, message.yellow)
    ]


def _convert_game_event(time: float, event: GameEvent) -> Iterator[MatchEvent]:
    detail = event.type.name.lower()
    for color in get_offending_teams(event):
        robot = event.details.get(f"bot_{color.label}", event.by_robot)  # a drawn crash names both robots
        robot_id = robot if isinstance(robot, int) else None
        yield MatchEvent(time, EventKind.FOUL, color, robot_id, event.location, detail=detail)
    if kind := _KIND_BY_EVENT_TYPE.get(event.type):
        time_taken = event.details.get("time_taken")
        duration_s = time_taken if isinstance(time_taken, float) else None
        yield MatchEvent(
            time, kind, event.by_team, event.by_robot, event.location, duration_s=duration_s, detail=detail
        )


def _compare_counters(
    time: float, message: RefereeMessage, color: Color, old: _TeamCounters, new: _TeamCounters
) -> Iterator[MatchEvent]:
    score = f"{message.blue.score}:{message.yellow.score}"
    if new.score > old.score:
        goals = [event for event in message.events if event.type in GOAL_EVENT_TYPES]
        goal = goals[-1] if goals and goals[-1].by_team is color else GameEvent(EventType.GOAL)
        is_own_goal = goal.details.get("kicking_team", color) is not color
        yield MatchEvent(
            time, EventKind.GOAL, color, None if is_own_goal else goal.by_robot, goal.location, detail=score
        )
    elif new.score < old.score:
        yield MatchEvent(time, EventKind.GOAL_REVOKED, color, detail=score)
    if new.yellow_cards > old.yellow_cards:
        yield MatchEvent(time, EventKind.YELLOW_CARD, color)
    if new.red_cards > old.red_cards:
        yield MatchEvent(time, EventKind.RED_CARD, color)
