"""The dribbling drill. A ball placement is the command that asks any strategy to take the ball somewhere."""

import math

from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.rules import PLACEMENT_TOLERANCE_M
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.perception.world_transform import select_own_robots
from golazo.plays.play import Strategy
from golazo_tools.arena.conditions import is_ball_at_dribbler
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.reception import MAX_REBOUND_GAP_M
from golazo_tools.arena.drills.sampling import (
    is_in_open_field,
    limit_attempts,
    sample_heading,
    sample_position,
)
from golazo_tools.arena.drills.trial import DrillConfig, Pose, Trial

_TIMEOUT_S = 10.0
_MAX_OBSTACLE_OFFSET_M = 0.15  # from the straight line, so that it always forces a detour
_MAX_ARRIVAL_SPEED_M_S = 0.3


class DribbleTrial(Trial):
    """Take the ball around a stationary opponent to a target 1.5 to 3 m away, without losing it."""

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng, field, setup = self.rng, self.field, self.setup
        for _ in limit_attempts(field):
            ball, path = sample_position(rng, field), Vec.polar(sample_heading(rng), rng.uniform(1.5, 3.0))
            robot = ball + Vec.polar(sample_heading(rng), rng.uniform(0.25, 0.45))
            if all(is_in_open_field(field, ball + path * (step / 4)) for step in range(5)):
                break
        offset = Vec.polar(path.angle + math.pi / 2, rng.uniform(-1.0, 1.0) * _MAX_OBSTACLE_OFFSET_M)
        setup.ball, self._target, self._robot_id = ball, ball + path, config.our_ids[0]
        setup.ours[self._robot_id] = Pose(robot, sample_heading(rng))
        setup.theirs[config.their_ids[0]] = Pose(ball + path / 2 + offset, (-path).angle)
        setup.command, setup.placement_target = Command.BALL_PLACEMENT_BLUE, self._target
        self.description = f"{path.length:.1f} m"
        self._add_teammates()

    def create_strategy(self) -> Strategy:
        strategy = super().create_strategy()

        def compute_orders(world: World, settings: Settings) -> dict[int, Order]:
            """The team-mates are obstacles, since the strategy would pass to one."""
            return strategy(select_own_robots(world, (self._robot_id,)), settings)

        return strategy if len(self.setup.ours) == 1 else compute_orders

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        def has_ball() -> bool:
            robot = observer.find_robot(self._robot_id)
            return robot is not None and is_ball_at_dribbler(robot, observer.ball, observer.ball_velocity)

        def is_lost() -> bool:
            return observer.compute_ball_gap(self._robot_id) > MAX_REBOUND_GAP_M

        def has_arrived() -> bool:
            is_at_target = observer.ball.distance_to(self._target) < PLACEMENT_TOLERANCE_M
            return is_at_target and observer.ball_velocity.length < _MAX_ARRIVAL_SPEED_M_S

        deadline = observer.time + _TIMEOUT_S
        if not (yield from observer.wait_until(has_ball, _TIMEOUT_S)):
            return "never had the ball"
        yield from observer.wait_until(lambda: is_lost() or has_arrived(), deadline - observer.time)
        return "lost the ball" if is_lost() else "" if has_arrived() else "timeout"
