"""The keeper drill and the two penalty drills."""

import math
from typing import ClassVar

from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.rules import BALL_RADIUS_M, PENALTY_TIME_S
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.plays.play import Strategy
from golazo.plays.strategies import load_strategy
from golazo_tools.arena.drills.goals import has_scored
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.sampling import is_in_open_field, limit_attempts
from golazo_tools.arena.drills.trial import DrillConfig, Pose, Trial
from golazo_tools.arena.rehearsal import OUR_COLOR, THEIR_COLOR
from golazo_tools.referee.cards import get_offending_teams
from golazo_tools.referee.kicks import MIN_KICK_SPEED_M_S
from golazo_tools.referee.restart_positions import get_penalty_mark
from golazo_tools.referee.stoppages import POSITIONING_TIMEOUT_S

_KEEPER_DEPTH_M = 0.3  # of its initial position, from the goal line
_SHOOTER_OFFSET_M = 0.115  # from the ball to the shooter's centre
_SETTLING_DURATION_S = 1.5  # in which the keeper positions itself before the shot
_SHOT_TIMEOUT_S = 3.0  # long enough for a deflected ball to roll into the goal


class KeeperTrial(Trial):
    """A flat shot at a uniformly distributed point of the goal, wherever the keeper is."""

    defends_goal = True

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng, field, setup, goal = self.rng, self.field, self.setup, self.field.our_goal
        for _ in limit_attempts(field):
            ball = goal + Vec.polar(rng.uniform(-1.1, 1.1), rng.uniform(1.5, 6.0))
            if is_in_open_field(field, ball, 0.2):
                break
        max_target_y = field.goal_width / 2 - 2 * BALL_RADIUS_M
        target, speed = goal + Vec(0.0, rng.uniform(-max_target_y, max_target_y)), rng.uniform(4.0, 6.4)
        setup.ball, setup.kick_target, setup.kick_speed = ball, target, speed
        setup.our_keeper_id, setup.kick_delay_s = config.our_ids[0], _SETTLING_DURATION_S
        setup.ours[config.our_ids[0]] = Pose(goal + Vec(_KEEPER_DEPTH_M, 0.0))
        # The shooter faces the goal's centre, so its heading does not reveal the target.
        shooter = Pose(ball.toward(goal, -_SHOOTER_OFFSET_M), ball.angle_to(goal))
        setup.theirs[config.their_ids[0]] = shooter
        self.description = f"{speed:.1f} m/s from {ball.distance_to(target):.1f} m at y = {target.y:+.2f} m"
        self._add_teammates()

    def create_strategy(self) -> Strategy:
        strategy, has_shot = super().create_strategy(), False

        def compute_orders(world: World, settings: Settings) -> dict[int, Order]:
            """Only the keeper moves before the shot, since a field player would take the ball."""
            nonlocal has_shot
            has_shot = has_shot or world.ball.speed > MIN_KICK_SPEED_M_S
            orders = strategy(world, settings)
            return {id: order for id, order in orders.items() if has_shot or id == self.setup.our_keeper_id}

        return strategy if len(self.setup.ours) == 1 else compute_orders

    def is_kick_valid(self, position: Vec, velocity: Vec) -> bool:
        if not super().is_kick_valid(position, velocity):
            return False
        goal_line_y = position.y + velocity.y * (self.field.our_goal.x - position.x) / velocity.x
        return abs(goal_line_y) < self.field.goal_width / 2 - BALL_RADIUS_M

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        def is_cleared() -> bool:
            is_outside = self.field.get_distance_to_our_area(observer.ball) > 0
            return bool(observer.touches) and is_outside and observer.ball_velocity.x > 0

        yield from observer.wait_until(is_cleared, _SHOT_TIMEOUT_S)
        if has_scored(observer, THEIR_COLOR):
            return "goal after a touch" if observer.touches else "goal"
        return ""


class PenaltyTrial(Trial):
    """Take a penalty against the keeper of the default strategy."""

    _attacker: ClassVar[Color] = OUR_COLOR

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng, setup, is_ours = self.rng, self.setup, self._attacker is OUR_COLOR
        side = 1.0 if is_ours else -1.0
        attackers, defenders = (setup.ours, setup.theirs) if is_ours else (setup.theirs, setup.ours)
        our_id, their_id = config.our_ids[0], config.their_ids[0]
        shooter_id, keeper_id = (our_id, their_id) if is_ours else (their_id, our_id)
        setup.ball = get_penalty_mark(self.field, side)
        distance = min(0.8, self.field.length / 8)
        shooter = setup.ball - Vec.polar(rng.uniform(-1.0, 1.0), distance) * side
        attackers[shooter_id] = Pose(shooter, 0.0 if is_ours else math.pi)
        max_y = min(0.3, self.field.goal_width / 3)
        keeper = Vec(side * (self.field.half_length - _KEEPER_DEPTH_M), rng.uniform(-max_y, max_y))
        defenders[keeper_id] = Pose(keeper, math.pi if is_ours else 0.0)
        setup.our_keeper_id, setup.their_keeper_id = (None, keeper_id) if is_ours else (keeper_id, None)
        setup.command = Command.PREPARE_PENALTY_BLUE.with_color(self._attacker)
        self._add_teammates()

    def create_opponent(self) -> Strategy:
        return load_strategy()

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        def has_foul() -> bool:
            return any(map(get_offending_teams, observer.events))

        yield from observer.wait_until(has_foul, 2 * (POSITIONING_TIMEOUT_S + PENALTY_TIME_S))
        has_defender_fouled = any(
            get_offending_teams(event) == (self._attacker.opponent,) for event in observer.events
        )
        is_goal = has_defender_fouled or has_scored(observer, self._attacker, allows_chip=True)
        if is_goal == (self._attacker is OUR_COLOR):
            return ""
        return "goal" if is_goal else "no goal"


class PenaltySaveTrial(PenaltyTrial):
    """Defend a penalty that the default strategy takes."""

    _attacker, defends_goal = THEIR_COLOR, True
