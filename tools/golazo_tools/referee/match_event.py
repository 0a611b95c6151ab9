"""The events of a match, as the viewer, the statistics, `log export` and `log report` share them."""

from dataclasses import dataclass
from enum import StrEnum, auto

from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.referee import RefereeMessage


class EventKind(StrEnum):
    """The values of the `event` column. docs/logs.md defines each."""

    SHOT = auto()
    PASS = auto()
    CLEARANCE = auto()
    POSSESSION = auto()
    GOAL = auto()
    GOAL_REVOKED = auto()
    FOUL = auto()
    YELLOW_CARD = auto()
    RED_CARD = auto()
    BALL_OUT = auto()
    NO_PROGRESS = auto()
    KICKOFF = auto()
    FREE_KICK = auto()
    PENALTY = auto()
    FORCE_START = auto()
    TIMEOUT = auto()
    PLACEMENT = auto()
    PLACEMENT_SUCCEEDED = auto()
    PLACEMENT_FAILED = auto()


class Outcome(StrEnum):
    """The result of a kick."""

    GOAL = auto()
    DISALLOWED = auto()  # the ball entered the goal, but play resumed with an unchanged score
    SAVED = auto()
    BLOCKED = auto()
    MISSED = auto()
    COMPLETED = auto()
    INTERCEPTED = auto()
    OUT = auto()
    INTERRUPTED = auto()  # by the referee, a gap or the end of the log


KICK_KINDS = frozenset({EventKind.SHOT, EventKind.PASS, EventKind.CLEARANCE})
BALL_KINDS = KICK_KINDS | {EventKind.POSSESSION}  # from positions; the others are from referee messages
RESTART_KINDS = frozenset({EventKind.KICKOFF, EventKind.FREE_KICK, EventKind.PENALTY, EventKind.FORCE_START})


@dataclass(frozen=True, slots=True)
class MatchEvent:
    """One event. Positions are in metres, in the field frame."""

    time: float  # s, on the clock that was passed to the extractor
    kind: EventKind
    team: Color | None = None
    robot: int | None = None
    position: Vec | None = None
    end_position: Vec | None = None  # of a kick: where it was touched next, or left the field
    speed: float | None = None  # m/s, of a kicked ball, including the vertical component
    outcome: Outcome | None = None
    receiver: int | None = None  # the robot that touched a kicked ball next; an opponent unless completed
    duration_s: float | None = None  # of a kick or a successful placement
    detail: str = ""  # the league's name of a game event, the score after a goal, or "chip"


def get_team_name(message: RefereeMessage, color: Color) -> str:
    """Return the name of team `color`, without the colour suffix that simulated matches append."""
    return message.get_team(color).name.removesuffix(f" ({color.label})")
