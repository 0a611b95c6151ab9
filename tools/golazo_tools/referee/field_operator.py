"""Teleports the ball and robots where a person would move them in a real match."""

import math
from collections import Counter
from collections.abc import Callable, Iterator

from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_RADIUS_M, STOP_BALL_DISTANCE_M
from golazo_tools.referee import restart_positions
from golazo_tools.referee.robots import COLORS, RobotSnapshot
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.team_size import count_robots_in_play
from golazo_tools.referee.state import MatchState
from golazo_tools.referee.steward import Hands

MIN_ROBOT_SPACING_M = 3 * ROBOT_RADIUS_M  # between the centers of a teleported robot and any other
# from the ball to the center of a teleported robot
MIN_BALL_DISTANCE_M = STOP_BALL_DISTANCE_M + 2 * ROBOT_RADIUS_M
_SEARCH_STEP_M = 0.3  # between the rings of candidate positions
_SEARCH_DIRECTION_COUNT = 12


class FieldOperator:
    """Moves the ball and robots through `teleporter`, and enforces each team's robot limit."""

    def __init__(self, teleporter: Hands, context: RuleContext, state: MatchState) -> None:
        self._teleporter, self._context, self._state = teleporter, context, state
        self._removed_ids: tuple[list[int], list[int]] = ([], [])
        self.interventions: Counter[str] = Counter()  # tasks that the robots failed to do, by cause

    def place_ball(self, position: Vec) -> None:
        self._teleporter.place_ball(position)

    def relocate_robots(
        self, robots: list[RobotSnapshot], is_allowed: Callable[[RobotSnapshot, Vec], bool]
    ) -> None:
        """Teleport each of `robots` to the nearest free position for which `is_allowed` returns True."""
        occupied = {robot.key: robot.position for robot in self._context.robots.get_all()}
        for robot in robots:
            del occupied[robot.key]
            for position in self._generate_candidate_positions(robot.position):
                is_free = all(
                    position.distance_to(other) >= MIN_ROBOT_SPACING_M for other in occupied.values()
                )
                if is_free and is_allowed(robot, position):
                    occupied[robot.key] = position
                    self.teleport_robot(robot, position)
                    break

    def teleport_robot(self, robot: RobotSnapshot, position: Vec) -> None:
        self._teleporter.place_robot(robot.color, robot.id, position, robot.heading)

    def swap_sides(self) -> None:
        self._state.blue_defends_positive_x = not self._state.blue_defends_positive_x
        for robot in self._context.robots.get_all():
            self._teleporter.place_robot(robot.color, robot.id, -robot.position, robot.heading + math.pi)

    def count_excess_robots(self, color: Color) -> int:
        """Return the robot count of team `color` minus its limit; negative if it is below the limit."""
        return count_robots_in_play(self._context, color) - self._state.teams[color].max_robots

    def remove_excess_robots(self, color: Color) -> None:
        """Remove the excess robots of team `color`: nearest to the substitution area first, keeper last."""
        keeper_id, half_width = self._state.teams[color].keeper, self._context.field.half_width

        def get_removal_order(robot: RobotSnapshot) -> tuple[bool, float]:
            return robot.id == keeper_id, math.hypot(robot.position.x, abs(robot.position.y) - half_width)

        for robot in sorted(self._context.robots.select_team(color), key=get_removal_order)[
            : max(0, self.count_excess_robots(color))
        ]:
            self.remove_robot(robot)

    def enforce_robot_limit(self) -> None:
        """Remove an excess robot that is in the substitution area, or return one if the limit has risen."""
        context = self._context
        for color in COLORS:
            excess_count = self.count_excess_robots(color)
            if excess_count > 0:
                for robot in context.robots.select_team(color):
                    is_clear_of_ball = (
                        robot.position.distance_to(context.ball_position)
                        >= STOP_BALL_DISTANCE_M + ROBOT_RADIUS_M
                    )
                    if is_clear_of_ball and restart_positions.is_in_center_substitution_area(
                        context.field, robot.position
                    ):
                        self.remove_robot(robot)
                        break
            elif excess_count < 0 and self._removed_ids[color]:
                self._return_robot(color)

    def remove_robot(self, robot: RobotSnapshot) -> None:
        self._teleporter.remove_robot(robot.color, robot.id)
        self._removed_ids[robot.color].append(robot.id)

    def _return_robot(self, color: Color) -> None:
        context = self._context
        x = self._state.get_goal_side(color) * restart_positions.SUBSTITUTION_HALF_LENGTH_M / 2
        y = context.field.half_width + context.field.touch_line_margin / 2
        for position in sorted(
            (Vec(x, y), Vec(x, -y)), key=lambda position: -position.distance_to(context.ball_position)
        ):
            if position.distance_to(
                context.ball_position
            ) > MIN_BALL_DISTANCE_M and not context.robots.select_near_point(position, MIN_ROBOT_SPACING_M):
                self._teleporter.place_robot(color, self._removed_ids[color].pop(), position, -position.angle)
                return

    def _generate_candidate_positions(self, center: Vec) -> Iterator[Vec]:
        """Yield positions inside the field on concentric rings around `center`, innermost first."""
        field = self._context.field
        for ring_index in range(round(field.length / _SEARCH_STEP_M)):
            for direction_index in range(_SEARCH_DIRECTION_COUNT):
                offset = Vec.polar(
                    direction_index * math.tau / _SEARCH_DIRECTION_COUNT, ring_index * _SEARCH_STEP_M
                )
                yield field.clamp(center + offset, -ROBOT_RADIUS_M)
