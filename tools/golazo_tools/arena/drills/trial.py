"""The definition of a trial, which is the same in the simulator and on real robots."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from golazo.league.log import Sink
from golazo.model.ball_model import BallModel
from golazo.model.ball_motion import compute_ball_travel_time, predict_ground_motion
from golazo.model.errors import UserError
from golazo.model.field import FIELD_A, Field
from golazo.model.geometry import ZERO, Vec, wrap_angle
from golazo.model.referee import Command
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.plays.play import Strategy
from golazo.plays.strategies import load_strategy
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.sampling import sample_free_position, sample_heading
from golazo_tools.arena.match import DEFAULT_SETTINGS
from golazo_tools.referee.event_format import format_event
from golazo_tools.simulator.spec import REFERENCE_ROBOT, RobotSpec

_FOUL_DELAY_S = 0.25  # after the outcome, in which the referee may still report the last kick's speed
_MAX_KICK_ANGLE_ERROR_RAD = 0.1
_MAX_KICK_SPEED_ERROR = 0.25  # relative


@dataclass(frozen=True)
class DrillConfig:
    field: Field = FIELD_A
    strategy: str = "golazo"
    settings: Settings = DEFAULT_SETTINGS  # its `robot` section also applies to the simulated robots
    robot: RobotSpec = REFERENCE_ROBOT
    sinks: Sequence[Sink] = ()
    robot_count: int | None = None  # of our team; None for the drill's default
    is_varied: bool = False  # whether each simulated trial samples its latency, friction, grip and kick error
    # The ids that a trial assigns, in this order.
    our_ids: Sequence[int] = range(ROBOT_ID_COUNT)
    their_ids: Sequence[int] = range(ROBOT_ID_COUNT)
    is_live: bool = False  # whether the robots may be real


@dataclass(frozen=True)
class TrialResult:
    is_success: bool
    duration_s: float
    foul_count: int  # of our team
    note: str = ""  # the trial's parameters, and the cause of a failure
    failure: str = ""  # the cause alone, which is equal for equal kinds of failure


class Pose(NamedTuple):
    position: Vec
    heading: float = 0.0


@dataclass
class TrialSetup:
    """The initial state, in the frame in which we attack +x. Robots are keyed by their id."""

    ball: Vec = ZERO
    ours: dict[int, Pose] = field(default_factory=dict)
    theirs: dict[int, Pose] = field(default_factory=dict)
    our_keeper_id: int | None = None
    their_keeper_id: int | None = None
    kick_speed: float = 0.0  # m/s, of a flat kick with which the trial starts; 0 for none
    kick_target: Vec = ZERO
    kick_delay_s: float = 0.0  # of play before that kick
    rolling_velocity: Vec = ZERO  # of a ball that already rolls; on real robots it is at rest
    command: Command = Command.FORCE_START
    placement_target: Vec | None = None
    next_command: Command | None = None

    @property
    def kick_velocity(self) -> Vec:
        return (self.kick_target - self.ball).with_length(self.kick_speed)


class Trial(ABC):
    """One seeded trial. A subclass fills `setup` and `description` in its constructor."""

    ignores_stoppages: ClassVar[bool] = False  # if True, play continues after any event
    uses_whole_team: ClassVar[bool] = False  # by default
    defends_goal: ClassVar[bool] = False  # if True, a practice area's real goal is ours

    def __init__(self, seed: int, config: DrillConfig) -> None:
        self.config, self.field, self.rng = config, config.field, random.Random(seed)
        self.setup, self.description = TrialSetup(), ""

    def create_strategy(self) -> Strategy:
        return load_strategy(self.config.strategy, self.config.settings)

    def create_opponent(self) -> Strategy | None:
        """Return the strategy of `setup.theirs`, or None if those robots are stationary."""
        return None

    def is_kick_valid(self, position: Vec, velocity: Vec) -> bool:
        """Return whether a ball at `position`, early after a robot's kick, matches the kick of `setup`."""
        angle_error = wrap_angle(velocity.angle - position.angle_to(self.setup.kick_target))
        model, kick_speed = BallModel(), self.setup.kick_speed
        motion = kick_speed, kick_speed * model.rolling_speed_fraction, model
        travel_time_s = compute_ball_travel_time(*motion, position.distance_to(self.setup.ball))
        _, expected_speed = predict_ground_motion(*motion, travel_time_s)
        is_speed_valid = abs(velocity.length - expected_speed) < _MAX_KICK_SPEED_ERROR * expected_speed
        return is_speed_valid and abs(angle_error) < _MAX_KICK_ANGLE_ERROR_RAD

    def evaluate(self, observer: TrialObserver) -> Steps[TrialResult]:
        """Follow the trial from its start, or from its initial kick. Any foul of ours is a failure."""
        start_time = observer.time
        failure = yield from self._find_failure(observer)
        duration_s = observer.time - start_time
        yield from observer.wait_for(0.0 if failure else _FOUL_DELAY_S)
        details = [self.description, failure, *map(format_event, observer.fouls)]
        failure = "foul" if observer.fouls else failure
        note = "; ".join(filter(None, details))
        return TrialResult(not failure, duration_s, len(observer.fouls), note, failure)

    @abstractmethod
    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        """Wait for the outcome. Return the cause of a failure, or an empty string for a success."""

    def _add_teammates(self, default_count: int = 0) -> None:
        """Add robots at random positions until we have `config.robot_count`, or else `default_count`."""
        setup, count = self.setup, self.config.robot_count
        if count is not None and count < len(setup.ours):
            raise UserError(f"this drill needs at least {len(setup.ours)} robots, got --robot-count {count}")
        occupied = [setup.ball, *(pose.position for pose in (*setup.ours.values(), *setup.theirs.values()))]
        while len(setup.ours) < (count or default_count):
            position = sample_free_position(self.rng, self.field, occupied)
            robot_id = self.config.our_ids[len(setup.ours)]
            setup.ours[robot_id] = Pose(position, sample_heading(self.rng))
