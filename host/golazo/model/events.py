"""The referee's game events. Enum values are the league's type numbers."""

from dataclasses import dataclass, field
from enum import IntEnum

from golazo.model.color import Color
from golazo.model.geometry import Vec


class EventType(IntEnum):
    """The type of a game event."""

    UNKNOWN = 0  # also the obsolete types
    NO_PROGRESS_IN_GAME = 2
    PLACEMENT_FAILED = 3
    PLACEMENT_SUCCEEDED = 5
    BALL_LEFT_FIELD_TOUCH_LINE = 6
    BALL_LEFT_FIELD_GOAL_LINE = 7
    GOAL = 8
    AIMLESS_KICK = 11
    KEEPER_HELD_BALL = 13
    ATTACKER_DOUBLE_TOUCHED_BALL = 14
    ATTACKER_TOUCHED_BALL_IN_DEFENSE_AREA = 15
    BOT_DRIBBLED_BALL_TOO_FAR = 17
    BOT_KICKED_BALL_TOO_FAST = 18
    ATTACKER_TOO_CLOSE_TO_DEFENSE_AREA = 19
    BOT_INTERFERED_PLACEMENT = 20
    BOT_CRASH_DRAWN = 21
    BOT_CRASH_UNIQUE = 22
    BOT_PUSHED_BOT = 24
    BOT_HELD_BALL_DELIBERATELY = 26
    BOT_TIPPED_OVER = 27
    BOT_TOO_FAST_IN_STOP = 28
    DEFENDER_TOO_CLOSE_TO_KICK_POINT = 29
    DEFENDER_IN_DEFENSE_AREA = 31
    MULTIPLE_CARDS = 32
    MULTIPLE_FOULS = 34
    UNSPORTING_BEHAVIOR_MINOR = 35
    UNSPORTING_BEHAVIOR_MAJOR = 36
    BOT_SUBSTITUTION = 37
    TOO_MANY_ROBOTS = 38
    POSSIBLE_GOAL = 39
    BOUNDARY_CROSSING = 41
    INVALID_GOAL = 42
    PENALTY_KICK_FAILED = 43
    CHALLENGE_FLAG = 44
    EMERGENCY_STOP = 45
    CHALLENGE_FLAG_HANDLED = 46
    BOT_DROPPED_PARTS = 47
    EXCESSIVE_BOT_SUBSTITUTION = 48


@dataclass(slots=True)
class GameEvent:
    """A foul, a goal or another event that the referee reports."""

    type: EventType
    id: str = ""
    time: float = 0.0
    by_team: Color | None = None  # the offender, the last to touch, the scorer or the placer
    by_robot: int | None = None
    location: Vec | None = None
    # The body's other fields, under the league's names: {"crash_speed": 1.8, "victim": 3}.
    details: dict[str, float | int | bool | str | Vec | Color] = field(default_factory=dict)
