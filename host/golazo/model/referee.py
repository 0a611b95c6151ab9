"""Referee messages, in the field's frame. Enum values are the league's."""

from dataclasses import dataclass, field
from enum import IntEnum

from golazo.model.color import Color
from golazo.model.events import GameEvent
from golazo.model.geometry import Vec


class Stage(IntEnum):
    NORMAL_FIRST_HALF_PRE = 0
    NORMAL_FIRST_HALF = 1
    NORMAL_HALF_TIME = 2
    NORMAL_SECOND_HALF_PRE = 3
    NORMAL_SECOND_HALF = 4
    EXTRA_TIME_BREAK = 5
    EXTRA_FIRST_HALF_PRE = 6
    EXTRA_FIRST_HALF = 7
    EXTRA_HALF_TIME = 8
    EXTRA_SECOND_HALF_PRE = 9
    EXTRA_SECOND_HALF = 10
    PENALTY_SHOOTOUT_BREAK = 11
    PENALTY_SHOOTOUT = 12
    POST_GAME = 13


class Command(IntEnum):
    """A referee command."""

    HALT = 0
    STOP = 1
    NORMAL_START = 2
    FORCE_START = 3
    PREPARE_KICKOFF_YELLOW = 4
    PREPARE_KICKOFF_BLUE = 5
    PREPARE_PENALTY_YELLOW = 6
    PREPARE_PENALTY_BLUE = 7
    DIRECT_FREE_YELLOW = 8
    DIRECT_FREE_BLUE = 9
    INDIRECT_FREE_YELLOW = 10
    INDIRECT_FREE_BLUE = 11
    TIMEOUT_YELLOW = 12
    TIMEOUT_BLUE = 13
    GOAL_YELLOW = 14
    GOAL_BLUE = 15
    BALL_PLACEMENT_YELLOW = 16
    BALL_PLACEMENT_BLUE = 17

    @property
    def color(self) -> Color | None:
        """The team that the command applies to, or None."""
        return Color.__members__.get(self.name.rpartition("_")[2])

    def with_color(self, color: Color) -> Command:
        """Return the same kind of command for the team `color`."""
        return Command[f"{self.name.rpartition('_')[0]}_{color.name}"]


@dataclass(slots=True)
class TeamInfo:
    name: str = ""
    score: int = 0
    keeper: int = 0
    max_robots: int | None = None  # with cards deducted
    fouls: int = 0
    yellow_cards: int = 0
    yellow_card_times: tuple[float, ...] = ()  # left on each running card
    red_cards: int = 0
    timeouts: int = 4
    timeout_time: float = 300.0
    can_place_ball: bool = True
    placement_failures: int = 0
    substitutions_left: int | None = None  # free substitutions in this half; None if the packet omits it
    substitution_requested: bool = False  # by the team's software, its remote control or the operator


@dataclass(slots=True)
class RefereeMessage:
    """The complete state of the match. Times are on the sender's clock."""

    sent: float
    stage: Stage
    command: Command
    command_counter: int
    command_time: float
    blue: TeamInfo = field(default_factory=TeamInfo)
    yellow: TeamInfo = field(default_factory=TeamInfo)
    blue_defends_positive_x: bool | None = None
    stage_time_left: float | None = None
    action_time_left: float | None = None
    next_command: Command | None = None
    designated_position: Vec | None = None
    events: tuple[GameEvent, ...] = ()  # all since the game was last running
    source: str = ""

    def get_team(self, color: Color) -> TeamInfo:
        return self.blue if color is Color.BLUE else self.yellow
