"""Spare robots in Division A's goal substitution area, where they do not count toward the robot limit."""

import math
from collections.abc import Set

from golazo.analysis.situation import Situation
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.rules import DIVISION_A, ROBOT_RADIUS_M, STOP_BALL_DISTANCE_M
from golazo.model.world import Robot, World
from golazo.tactics.role import Role, stand

AREA_DISTANCE_M = 0.3 + ROBOT_RADIUS_M  # from the goal line to the centre of a robot that does not count
PARKING_DISTANCE_M = AREA_DISTANCE_M + 0.06  # midway between the area's edge and contact with the wall
CAPTURE_DISTANCE_M = 0.2  # behind the goal line, from which a surplus robot is parked as a spare
BALL_DISTANCE_M = (
    STOP_BALL_DISTANCE_M + ROBOT_RADIUS_M + 0.1
)  # from a spare's centre, with a margin for noise
SEARCH_STEP_M = 0.1  # between candidate parking positions


def is_in_goal_substitution_area(field: Field, position: Vec) -> bool:
    return field.division is DIVISION_A and position.x <= -field.half_length - AREA_DISTANCE_M


def get_robot_limit(world: World) -> int:
    return world.field.division.robots if world.game.max_robots is None else world.game.max_robots


def select_spares(world: World, previous_ids: Set[int]) -> set[int]:
    """Return the ids of the robots that stay out of play. Any others in the area may enter the field.

    `previous_ids` is the last frame's result: a spare that has been displaced returns to the area.
    """
    field = world.field
    if field.division is not DIVISION_A:
        return set()
    max_x = -field.half_length - CAPTURE_DISTANCE_M
    candidates = [
        robot for robot in world.ours.values() if robot.position.x <= max_x or robot.id in previous_ids
    ]
    if not candidates:
        return set()
    parked_ids = {robot.id for robot in candidates if is_in_goal_substitution_area(field, robot.position)}
    disabled_ids = {robot.id for robot in candidates if robot.id in parked_ids and not robot.can_drive}
    surplus = max(0, len(world.ours) - len(disabled_ids) - get_robot_limit(world))
    ranked = sorted(
        (robot for robot in candidates if robot.can_drive),
        key=lambda robot: (
            robot.id not in parked_ids,
            robot.id == world.game.our_keeper,
            robot.id not in previous_ids,
        ),
    )
    return disabled_ids | {robot.id for robot in ranked[:surplus]}


def create_parking_roles(situation: Situation, spare_ids: Set[int]) -> list[Role]:
    """Return a role for each spare that is outside the area or too near the ball. The others stand still."""
    roles = []
    for robot in (situation.ours[robot_id] for robot_id in sorted(spare_ids)):
        is_parked = is_in_goal_substitution_area(situation.field, robot.position)
        if robot.can_drive and not (
            is_parked and _is_clear_of_ball(situation, robot.position, BALL_DISTANCE_M)
        ):
            role = stand("spare", _find_parking_position(situation, robot))
            role.robot = robot.id
            roles.append(role)
    return roles


def _is_clear_of_ball(situation: Situation, position: Vec, distance: float) -> bool:
    """Return whether `position` keeps `distance` from the ball and its placement corridor, if it must."""
    ball = situation.ball.position
    target = situation.game.placement_target or ball
    return situation.game.phase is Phase.PLAY or position.distance_to_segment(ball, target) >= distance


def _find_parking_position(situation: Situation, robot: Robot) -> Vec:
    """Return the nearest position in the area that is clear of the ball, on the robot's side of the goal."""
    field = situation.field
    # Motion closes the extension of the defense area behind the goal line to field players.
    min_y = field.defense_width / 2 + 2 * ROBOT_RADIUS_M
    positions = [
        Vec(
            -field.half_length - PARKING_DISTANCE_M,
            math.copysign(min_y + index * SEARCH_STEP_M, robot.position.y),
        )
        for index in range(max(0, int((field.half_width - min_y) / SEARCH_STEP_M)) + 1)
    ]
    return min(
        positions,
        key=lambda position: (
            not _is_clear_of_ball(situation, position, BALL_DISTANCE_M + SEARCH_STEP_M),
            position.distance_to(robot.position),
        ),
    )
