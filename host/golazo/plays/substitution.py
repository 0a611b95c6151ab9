"""Selecting robots to leave the field or replace the keeper, after a card, a fault or an empty battery."""

import math
from collections.abc import Set

from golazo.analysis.situation import Situation
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.world import Robot, World
from golazo.plays.spares import get_robot_limit, is_in_goal_substitution_area
from golazo.skills.go_to import go_to
from golazo.tactics.role import Role, given_to

EXIT_OFFSET_M = 0.1  # beyond the touch line; the rules require only part of the robot to be outside
CENTER_AREA_HALF_LENGTH_M = 1.0  # from the halfway line, by the rules
EXIT_SPACING_M = 0.25  # between waiting robots
MIN_BALL_DISTANCE_M = 1.0  # a robot may be removed only while the ball is far from it
DISABLED_ROBOT_SPEED_M_S = 0.5  # for an unresponsive robot; if it does move, it returns to play


def create_exit_roles(situation: Situation, spare_ids: Set[int]) -> list[Role]:
    """Return roles that drive to the substitution area.

    They go to disabled robots and, after a card, to the surplus robots with the lowest retention priority.
    """
    robot_count = len(situation.ours) - len(spare_ids)
    surplus = 0 if situation.game.max_robots is None else robot_count - situation.game.max_robots

    def get_retention_priority(robot: Robot) -> tuple[bool, bool, bool, float]:
        return (
            robot.is_kicker_functional,
            not robot.is_hot,
            robot.id == situation.blackboard.ball_player_id,
            robot.position.distance_to(_compute_exit_position(situation, robot, 0)),
        )

    leaving_robots = (
        sorted(situation.field_players, key=get_retention_priority)[:surplus] if surplus > 0 else []
    )
    leaving_robots += [robot for robot in find_disabled_robots(situation.world) if robot.id not in spare_ids]
    return [_create_exit_role(situation, robot, index) for index, robot in enumerate(leaving_robots)]


def find_disabled_robots(world: World) -> list[Robot]:
    """Return the robots in play that cannot drive, for which the team requests a substitution."""
    return [
        robot
        for robot in world.ours.values()
        if not robot.can_drive and not is_in_goal_substitution_area(world.field, robot.position)
    ]


def is_in_center_substitution_area(field: Field, position: Vec) -> bool:
    """Return whether the robot handler may lift a robot at `position` out without a stoppage."""
    return (
        abs(position.x) <= CENTER_AREA_HALF_LENGTH_M and abs(position.y) > field.half_width - ROBOT_RADIUS_M
    )


def select_replacement_keeper(world: World) -> int | None:
    """Return the id of the robot to request as keeper if ours is absent or disabled, or else None."""
    candidates = [robot for robot in _get_robots_in_play(world) if robot.can_drive]
    keeper = world.ours.get(world.game.our_keeper)
    can_enter = len(_get_robots_in_play(world)) < get_robot_limit(world)
    if world.game.keeper_change_pending or (
        keeper and keeper.can_drive and (keeper in candidates or can_enter)
    ):
        return None
    if not candidates:
        return None
    return min(candidates, key=lambda robot: robot.position.distance_to(world.field.our_goal)).id


def _get_robots_in_play(world: World) -> list[Robot]:
    return [
        robot
        for robot in world.ours.values()
        if not is_in_goal_substitution_area(world.field, robot.position)
    ]


def _create_exit_role(situation: Situation, robot: Robot, index: int) -> Role:
    order = go_to(situation, _compute_exit_position(situation, robot, index))
    if not robot.can_drive:
        order.max_speed = DISABLED_ROBOT_SPEED_M_S
    return given_to(robot, "leaving", lambda *_: order)


def _compute_exit_position(situation: Situation, robot: Robot, index: int) -> Vec:
    """Return waiting position `index` at the nearer touch line, or at the other if the ball is near."""
    x = -EXIT_SPACING_M * index
    y = math.copysign(situation.field.half_width + EXIT_OFFSET_M, robot.position.y)
    is_clear_of_ball = Vec(x, y).distance_to(situation.ball.position) > MIN_BALL_DISTANCE_M
    return Vec(x, y if is_clear_of_ball else -y)
