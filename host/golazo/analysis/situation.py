"""The input of the plays for one frame: the world state, and lazily computed, cached analysis of it."""

import math
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from golazo.analysis.adaptation import PassAdaptation
from golazo.analysis.interception import (
    ALL_ROBOTS,
    Interception,
    compute_interceptions,
    sample_ball_trajectory,
)
from golazo.analysis.obstacles import compute_min_segment_distance
from golazo.analysis.shots import ShotParameters
from golazo.model.arrays import Table
from golazo.model.geometry import Vec
from golazo.model.jit import get_entry_point
from golazo.model.rules import BALL_RADIUS_M, ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.model.world import Robot, World
from golazo.motion.trajectory import limits_from, travel_time

BALL_PLAYER_HYSTERESIS_S = 0.3  # a teammate must be faster by this time to become the ball player
MAX_RECEIVE_OFFSET_M = 0.45  # a receiver this close to the ball's line always attempts the reception
NO_KICKER_PENALTY_S = 3.0  # added to the interception time of a robot that cannot kick
MIN_PASS_SPEED_M_S = 1.0  # a slower ball gives its receiver no priority as the ball player
MAX_HELD_BALL_SPEED_M_S = 1.5  # relative to the robot whose dribbler it is on
PLANNED_PASS_TIMEOUT_S = 0.5  # a planned pass expires this long after its last update
# A planned pass is in progress while the ball is this fast, and its line is this close to the target.
MIN_PLANNED_PASS_SPEED_M_S, MAX_PLANNED_PASS_OFFSET_M = 0.5, 1.0

_compute_interceptions = get_entry_point(compute_interceptions)
_travel_time = get_entry_point(travel_time)


@dataclass(slots=True)
class PlannedPass:
    """A pass that a passer has published for its receiver."""

    passer_id: int
    receiver_id: int
    target: Vec
    updated_at: float  # s


@dataclass(slots=True)
class Blackboard:
    """State that persists across plays. For example, a pass from a free kick is received in open play."""

    ball_player_id: int | None = None
    planned_pass: PlannedPass | None = None
    last_passer_id: int | None = None
    kick_target: Vec | None = None  # of the kick that is being prepared
    carry_duration: float = 0.0  # s for which the attacker has been in contact with the ball
    last_kickoff_time: float = -math.inf  # s, of our last kick-off
    adaptation: PassAdaptation = field(default_factory=PassAdaptation)


# Our interceptions by robot id, and the first opponent with its interception.
type _Race = tuple[dict[int, Interception], tuple[Robot | None, Interception]]


def _create_id_mask(robot_id: int | None) -> int:
    """Return the bit of `robot_id`, or 0 for None or an id that no robot can have."""
    return 1 << robot_id if robot_id is not None and 0 <= robot_id < ROBOT_ID_COUNT else 0


class Contenders(NamedTuple):
    """The ids of the robot of each team that plays the ball. None if a team has no eligible robot."""

    our_id: int | None
    their_id: int | None


class Situation:
    """The world state of one frame, and the analysis that all roles share. We attack +x.

    Reading a property never modifies the blackboard; `update_blackboard` does.

    Attributes:
        time: The time of the frame, in seconds.
        ball: The ball, predicted to when the commands take effect.
        field: The field geometry, in metres.
        game: The game state.
        settings: The team's settings.
        contact_distance: Metres between the centres of a robot and of a ball at its dribbler.
        excluded_ids: Our robots that are not `field_players` although they can drive, such as spares.
        contenders: Between a playbook's decisions, the robots that the last decision found first at the
            ball. If it is None, all robots are compared.
        is_budget_spent: Whether costly analysis has run in this frame. Periodic analysis then waits a frame.
    """

    # The interpreter reads these faster as slots, since `cached_property` needs a full `__dict__`.
    __slots__ = (
        "__dict__",
        "__weakref__",
        "ball",
        "blackboard",
        "contact_distance",
        "contenders",
        "excluded_ids",
        "field",
        "game",
        "is_budget_spent",
        "limits",
        "settings",
        "time",
        "world",
    )

    def __init__(self, world: World, settings: Settings, blackboard: Blackboard | None = None) -> None:
        self.world, self.settings, self.blackboard = world, settings, blackboard or Blackboard()
        self.time, self.field, self.game, self.ball = world.time, world.field, world.game, world.ball
        self.excluded_ids: Set[int] = frozenset()
        self.contenders: Contenders | None = None
        self.is_budget_spent = False
        self.limits = limits_from(settings)
        self.contact_distance = settings.robot.center_to_dribbler + BALL_RADIUS_M

    @cached_property
    def ours(self) -> dict[int, Robot]:
        """Our robots by ID, predicted to when the commands take effect."""
        return self.world.ours

    @cached_property
    def theirs(self) -> dict[int, Robot]:
        """The opponents by ID, predicted to when the commands take effect."""
        return self.world.theirs

    @cached_property
    def field_players(self) -> list[Robot]:
        """Our robots that can drive, except the keeper and `excluded_ids`."""
        keeper_id, excluded_ids = self.game.our_keeper, self.excluded_ids
        return [
            robot
            for robot in self.ours.values()
            if robot.id != keeper_id and robot.can_drive and robot.id not in excluded_ids
        ]

    @cached_property
    def shot_parameters(self) -> ShotParameters:
        """The geometry of their goal and our shot speed, for the kernels."""
        return ShotParameters(
            float(self.field.half_length), float(self.field.goal_width), self.settings.robot.max_kick_speed
        )

    @cached_property
    def ball_trajectory(self) -> Table:
        """Rows of x, y and the height of the current hop, until the ball stops or leaves the field."""
        ball, field = self.ball, self.field
        return sample_ball_trajectory(ball.state, ball.model, field.half_length, field.half_width)

    @cached_property
    def interceptions(self) -> dict[int, Interception]:
        """The earliest interception of the ball by each of our robots, by robot ID."""
        return (self._race if self.contenders is None else self._compute_race(ALL_ROBOTS, 0))[0]

    def get_interception(self, robot: Robot) -> Interception:
        """Return `interceptions[robot.id]`, without evaluating the other robots if `robot` is a contender.

        Args:
            robot: One of our robots.

        Returns:
            Its earliest interception of the ball.
        """
        return self._race[0].get(robot.id) or self.interceptions[robot.id]

    @property
    def their_interception(self) -> tuple[Robot | None, Interception]:
        """The opponent that reaches the ball first, or None, and its interception.

        Their keeper counts only while the ball is in their defense area.
        """
        return self._race[1]

    @cached_property
    def planned_pass(self) -> PlannedPass | None:
        """The pass that is being prepared or is in progress, or None."""
        planned = self.blackboard.planned_pass
        if planned is None or planned.receiver_id not in self.world.our_ids:
            return None
        is_expired = self.time - planned.updated_at > PLANNED_PASS_TIMEOUT_S
        return None if is_expired and not self._is_pass_in_progress(planned) else planned

    @cached_property
    def ball_player(self) -> Robot | None:
        """The field player that is assigned to the ball, or None if no robot is eligible."""
        if self.contenders is not None:
            return (
                None if self.contenders.our_id is None else self.world.get_our_robot(self.contenders.our_id)
            )
        ball, interceptions, previous_id = self.ball, self.interceptions, self.blackboard.ball_player_id
        is_pass = ball.speed > MIN_PASS_SPEED_M_S
        receiver_id = self.planned_pass.receiver_id if self.planned_pass and is_pass else None

        def compute_cost(robot: Robot) -> float:
            """Return the interception time of `robot` in seconds, with hysteresis and penalties."""
            if not robot.is_kicker_functional:
                return interceptions[robot.id].time + NO_KICKER_PENALTY_S
            if robot.has_ball and (robot.velocity - ball.velocity).length < MAX_HELD_BALL_SPEED_M_S:
                return -math.inf  # interceptions assume a free ball, which would roll on to a teammate
            priority = (robot.id == previous_id) + (robot.id == receiver_id)
            if priority and is_pass and self.is_ball_moving_toward(robot.position, MAX_RECEIVE_OFFSET_M):
                return robot.position.distance_to(ball.position) / ball.speed - 2 * BALL_PLAYER_HYSTERESIS_S
            bonus = BALL_PLAYER_HYSTERESIS_S * (priority + robot.has_ball - robot.is_hot)
            return interceptions[robot.id].time - bonus

        eligible_robots = [robot for robot in self.field_players if robot.id != self.game.barred_robot]
        return min(eligible_robots, key=compute_cost, default=None)

    @cached_property
    def lead(self) -> float:
        """Seconds by which we reach the ball before the opponents; negative if they reach it first."""
        player = self.ball_player
        if player is None:
            return -math.inf
        return self.their_interception[1].time - self.get_interception(player).time

    def update_blackboard(self) -> None:
        """Store the ball player and the last pass's outcome, and refresh or expire the planned pass.

        Call it once per decision: after `field_players` is final, and before roles write to the blackboard.
        """
        self.blackboard.adaptation.observe_world(self.world)
        self.blackboard.ball_player_id = self.ball_player.id if self.ball_player else None
        planned = self.blackboard.planned_pass
        if planned is None or planned.receiver_id not in self.world.our_ids:
            return
        if self._is_pass_in_progress(planned):
            planned.updated_at = self.time
        elif self.planned_pass is None:
            self.blackboard.planned_pass = None

    def is_ball_moving_toward(self, point: Vec, max_offset: float) -> bool:
        """Return whether `point` is ahead of the ball and within `max_offset` metres of its line."""
        offset, velocity = point - self.ball.position, self.ball.velocity
        return offset.dot(velocity) > 0 and abs(offset.cross(velocity)) < max_offset * velocity.length

    def travel_time(self, robot: Robot, point: Vec) -> float:
        """Estimate the travel time of a robot under our motion limits, ignoring obstacles.

        Args:
            robot: The robot, which starts from its current position and velocity.
            point: The destination, in metres.

        Returns:
            The time in seconds.
        """
        position, velocity = robot.position, robot.velocity
        return _travel_time(position.x, position.y, velocity.x, velocity.y, point.x, point.y, self.limits)

    def opponent_distance(self, point: Vec) -> float:
        """Compute the distance from a point to the nearest opponent.

        Args:
            point: A position, in metres.

        Returns:
            The distance to that opponent's centre in metres, or infinity if there are no opponents.
        """
        return min((point.distance_to(robot.position) for robot in self.theirs.values()), default=math.inf)

    def compute_opponent_clearance(self, start: Vec, end: Vec) -> float:
        """Return the metres from the segment between `start` and `end` to the nearest opponent's centre."""
        return compute_min_segment_distance(self.world.their_table, complex(*start), complex(*end))

    @cached_property
    def _race(self) -> _Race:
        """The interceptions by the `contenders`, or by all robots if there are none."""
        if self.contenders is None:
            is_outside_area = self.field.get_distance_to_their_area(self.ball.position) > 0
            excluded_mask = _create_id_mask(self.game.their_keeper) if is_outside_area else 0
            return self._compute_race(ALL_ROBOTS, ~excluded_mask)
        our_id, their_id = self.contenders
        return self._compute_race(_create_id_mask(our_id), _create_id_mask(their_id))

    def _compute_race(self, our_mask: int, their_mask: int) -> _Race:
        ball, field, world = self.ball, self.field, self.world
        our_rows, (their_id, x, y, time, is_in_time) = _compute_interceptions(
            ball.state,
            ball.model,
            field.half_length,
            field.half_width,
            field.area_corner,
            self.limits,
            world.our_table,
            our_mask,
            world.their_table,
            their_mask,
        )
        theirs = world.get_their_robot(their_id), Interception(Vec(x, y), time, is_in_time)
        return {
            robot_id: Interception(Vec(x, y), time, is_in_time)
            for robot_id, x, y, time, is_in_time in our_rows
        }, theirs

    def _is_pass_in_progress(self, planned: PlannedPass) -> bool:
        is_fast = self.ball.speed > MIN_PLANNED_PASS_SPEED_M_S
        return is_fast and self.is_ball_moving_toward(planned.target, MAX_PLANNED_PASS_OFFSET_M)
