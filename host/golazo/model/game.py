"""The game state derived from referee messages, in the team's frame."""

from dataclasses import dataclass
from enum import Enum, auto

from golazo.model.geometry import Vec
from golazo.model.referee import Stage


class Phase(Enum):
    """The phase of the game, which selects the rules that apply."""

    HALT = auto()  # also timeouts, when people may be on the field
    STOP = auto()
    PLACEMENT = auto()
    PREPARE_KICKOFF = auto()
    KICKOFF = auto()  # released, but the ball is not in play yet
    FREE_KICK = auto()  # also until the ball is in play
    PREPARE_PENALTY = auto()
    PENALTY = auto()  # from its release to its end: it never turns into open play
    PLAY = auto()


@dataclass(slots=True)
class GameState:
    """The referee's state from our team's perspective. Times are in seconds."""

    phase: Phase = Phase.HALT
    ours: bool = False  # whether the restart or placement is ours
    since: float = 0.0  # when the phase began, on the clock of `World.time`
    ball_in_play: bool = False
    next_phase: Phase | None = None  # the restart that the referee has announced
    next_is_ours: bool = False
    placement_target: Vec | None = None  # only during a placement
    barred_robot: int | None = None  # took our restart, and may not touch the ball before another robot
    stage: Stage = Stage.NORMAL_FIRST_HALF_PRE
    stage_time_left: float | None = None
    our_keeper: int = 0
    their_keeper: int = 0
    our_score: int = 0
    their_score: int = 0
    max_robots: int | None = None
    keeper_change_pending: bool = False  # the referee names a keeper id that `our_keeper` does not follow yet
