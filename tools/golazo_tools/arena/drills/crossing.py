"""The crossing drill: a team drives to the opposite half through as many moving opponents."""

import math
import random

from golazo.model.field import FIELD_A
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.plays.play import Strategy
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.sampling import create_fit_error, sample_heading
from golazo_tools.arena.drills.trial import DrillConfig, Pose, Trial

NOT_ARRIVED = "not all arrived"
_TIMEOUT_S = 15.0  # distinguishes a deadlock from a delay; an unobstructed robot needs about 3 s
_ARRIVAL_TOLERANCE_M = 0.05  # the vision error alone is 0.02 m
# These two scale with the field, from their values in Division A.
_ROW_X_M = 3.5  # from the halfway line to each team's row
_OPPONENT_AREA_HALF_SIZE_M = 2.5  # of the central square that contains the opponents' waypoints
_MAX_ROW_SPACING_M, _MIN_ROW_SPACING_M = 0.5, 0.25
_BALL_MARGIN_M = 0.2  # from a touch line to the ball, which is out of the way there
_OPPONENT_SPEED_RANGE_M_S = (1.0, 3.0)
_RETARGET_DISTANCE_M = 0.3  # from its waypoint, at which an opponent samples the next


class _RandomWaypointStrategy:
    """Drives each opponent to its entry of `targets` at its own speed, and then between random waypoints."""

    def __init__(
        self, rng: random.Random, targets: dict[int, Vec], half_size_m: float, ignores_opponents: bool
    ) -> None:
        self._rng, self._half_size_m, self._ignores_opponents = rng, half_size_m, ignores_opponents
        self._targets = targets
        self._speeds = {id: rng.uniform(*_OPPONENT_SPEED_RANGE_M_S) for id in targets}

    def __call__(self, world: World, settings: Settings) -> dict[int, Order]:
        if self._ignores_opponents:  # motion control reads this object, and so avoids only team-mates
            world.theirs, world.their_ids, world.their_table = {}, (), world.their_table[:0]
        robots = {id: robot for id, robot in world.ours.items() if id in self._targets}  # not misread
        for id, robot in robots.items():
            if robot.position.distance_to(self._targets[id]) < _RETARGET_DISTANCE_M:
                self._targets[id] = Vec(
                    *(self._rng.uniform(-self._half_size_m, self._half_size_m) for _ in "xy")
                )
        return {id: Order(self._targets[id], 0.0, max_speed=self._speeds[id]) for id in robots}


class CrossingTrial(Trial):
    """It tests motion control, so the orders are fixed. On even seeds simulated opponents do not avoid us."""

    ignores_stoppages = uses_whole_team = True

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng, field, setup = self.rng, self.field, self.setup
        self._robot_count = config.robot_count or field.division.robots
        self._spacing_m = min(_MAX_ROW_SPACING_M, (field.width - 2 * _BALL_MARGIN_M) / self._robot_count)
        if self._spacing_m < _MIN_ROW_SPACING_M:
            raise create_fit_error(field)
        row_x = _ROW_X_M * field.length / FIELD_A.length
        setup.ball = Vec(0.0, field.half_width - _BALL_MARGIN_M)
        rows = zip(self._sample_row(-row_x), self._sample_row(row_x), strict=True)
        for index, (ours, theirs) in enumerate(rows):
            setup.ours[config.our_ids[index]] = Pose(ours, sample_heading(rng))
            setup.theirs[config.their_ids[index]] = Pose(theirs, math.pi)
        targets = zip(setup.ours, self._sample_row(row_x), strict=True)
        self._orders = {robot_id: Order(target, sample_heading(rng)) for robot_id, target in targets}
        scale = min(field.length / FIELD_A.length, field.width / FIELD_A.width)
        half_size_m = _OPPONENT_AREA_HALF_SIZE_M * scale
        waypoints = dict(zip(setup.theirs, self._sample_row(half_size_m), strict=True))
        self._opponent = _RandomWaypointStrategy(
            rng, waypoints, half_size_m, ignores_opponents=seed % 2 == 0 and not config.is_live
        )

    def create_strategy(self) -> Strategy:
        return lambda world, settings: self._orders

    def create_opponent(self) -> Strategy:
        return self._opponent

    def _sample_row(self, x: float) -> list[Vec]:
        """Return one position per robot, in random order, so that the paths of team-mates also cross."""
        count = self._robot_count
        positions = [Vec(x, (index - (count - 1) / 2) * self._spacing_m) for index in range(count)]
        return self.rng.sample(positions, count)

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        def has_arrived(robot_id: int) -> bool:
            robot, target = observer.find_robot(robot_id), self._orders[robot_id].target
            return robot is not None and robot.position.distance_to(target) <= _ARRIVAL_TOLERANCE_M

        moving_ids, deadline = list(self._orders), observer.time + _TIMEOUT_S
        while moving_ids := [robot_id for robot_id in moving_ids if not has_arrived(robot_id)]:
            if observer.time >= deadline:
                return NOT_ARRIVED
            yield
        return ""
