"""The game controller's state: the command, the clocks, and each team's record."""

import math
from dataclasses import dataclass, field

from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.events import GameEvent
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command, RefereeMessage, Stage, TeamInfo
from golazo_tools.referee.rule_context import get_phase_time_limit

MESSAGE_SOURCE = "golazo-referee"
PLACEMENT_FAILURE_LIMIT = 5


@dataclass(slots=True)
class TeamRecord:
    """The score, sanctions and timeouts of one team."""

    name: str
    roster_size: int
    keeper: int = 0
    score: int = 0
    fouls: int = 0
    yellow_cards: int = 0
    yellow_card_times: list[float] = field(default_factory=list)  # s of playing time left on each active card
    red_cards: int = 0
    timeouts: int = 4
    timeout_time: float = 300.0
    is_placement_enabled: bool = True  # a Division B team may opt out of ball placement
    placement_failures: int = 0
    last_non_stopping_foul_time: float = -math.inf

    @property
    def max_robots(self) -> int:
        return max(0, self.roster_size - len(self.yellow_card_times) - self.red_cards)

    @property
    def has_reached_failure_limit(self) -> bool:
        return self.placement_failures >= PLACEMENT_FAILURE_LIMIT

    @property
    def can_place_ball(self) -> bool:
        return self.is_placement_enabled and not self.has_reached_failure_limit

    def build_team_info(self) -> TeamInfo:
        return TeamInfo(
            name=self.name,
            score=self.score,
            keeper=self.keeper,
            max_robots=self.max_robots,
            fouls=self.fouls,
            yellow_cards=self.yellow_cards,
            yellow_card_times=tuple(self.yellow_card_times),
            red_cards=self.red_cards,
            timeouts=self.timeouts,
            timeout_time=self.timeout_time,
            can_place_ball=self.can_place_ball,
            placement_failures=self.placement_failures,
        )


@dataclass(slots=True)
class Restart:
    """The command and ball position with which play resumes after a stoppage."""

    command: Command
    position: Vec = ZERO
    is_after_ball_out: bool = False
    placing_teams: list[Color] = field(default_factory=list)  # the teams that have attempted the placement
    is_kick_transferred: bool = False  # to the opponent, after a failed placement
    too_close_offenders: list[Color] = field(default_factory=list)
    has_interference: bool = False  # in the current placement
    follows_ball: bool = False  # the ball was moved manually, so `position` is updated from it


@dataclass(slots=True)
class MatchState:
    """The mutable state from which referee messages are built. Times are in seconds."""

    field: Field
    teams: tuple[TeamRecord, TeamRecord]
    restart: Restart
    blue_defends_positive_x: bool = False
    time: float = 0.0
    stage: Stage = Stage.NORMAL_FIRST_HALF_PRE
    stage_time_left: float | None = None
    command: Command = Command.STOP
    command_counter: int = 0
    command_time: float = 0.0
    phase: Phase = Phase.STOP  # the phase that `command` started
    deadline: float | None = None  # of the restart or placement
    is_paused: bool = False  # by a manual command: automatic restarts are disabled
    events: tuple[GameEvent, ...] = ()  # all events of the match
    first_published_event_index: int = 0  # the first event since the ball last came into play
    has_changed: bool = True  # since the last message

    def get_goal_side(self, color: Color) -> float:
        """Return the sign of x, 1.0 or -1.0, of the goal that team `color` defends."""
        return 1.0 if (color is Color.BLUE) == self.blue_defends_positive_x else -1.0

    def issue_command(self, command: Command) -> None:
        self.command, self.phase = command, get_command_phase(command, self.phase)
        self.command_counter += 1
        self.command_time = self.time
        self.has_changed = True
        self.reset_deadline()

    def reset_deadline(self) -> None:
        time_limit = get_phase_time_limit(self.phase, self.field)
        self.deadline = None if time_limit is None else self.time + time_limit

    def stop_play(self, restart: Restart) -> None:
        self.restart = restart
        if self.command is not Command.STOP:
            self.issue_command(Command.STOP)

    def record_event(self, event: GameEvent) -> None:
        event.id, event.time = f"{len(self.events) + 1}", self.time
        self.events += (event,)
        self.has_changed = True

    def build_message(self) -> RefereeMessage:
        """Return a referee message for the current state, and clear `has_changed`."""
        self.has_changed = False
        is_stopped = (
            self.phase in (Phase.HALT, Phase.STOP, Phase.PLACEMENT) and self.stage is not Stage.POST_GAME
        )
        is_preparing = self.phase in (Phase.PREPARE_KICKOFF, Phase.PREPARE_PENALTY)
        return RefereeMessage(
            sent=self.time,
            stage=self.stage,
            command=self.command,
            command_counter=self.command_counter,
            command_time=self.command_time,
            blue=self.teams[Color.BLUE].build_team_info(),
            yellow=self.teams[Color.YELLOW].build_team_info(),
            blue_defends_positive_x=self.blue_defends_positive_x,
            stage_time_left=self.stage_time_left,
            action_time_left=None if self.deadline is None else self.deadline - self.time,
            next_command=self.restart.command
            if is_stopped
            else Command.NORMAL_START
            if is_preparing
            else None,
            designated_position=self.restart.position if is_stopped else None,
            events=self.events[self.first_published_event_index :],
            source=MESSAGE_SOURCE,
        )
