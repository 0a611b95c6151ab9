"""Restart positions, ball reachability and substitution areas. Positions are in the field frame."""

import math

from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M

FREE_KICK_LINE_DISTANCE_M = 0.2  # minimum, to every field line
FREE_KICK_AREA_DISTANCE_M = 1.0  # minimum, to a defense area
GOAL_KICK_DISTANCE_M = 1.0  # from the goal line
MAX_RESTART_OFFSET_M = 1.0  # a ball farther from the restart position requires a placement
MIN_RESTART_AREA_DISTANCE_M = 0.7  # a ball nearer to a defense area requires a placement
SUBSTITUTION_HALF_LENGTH_M = 1.0  # on each side of the halfway line
GOAL_SUBSTITUTION_DISTANCE_M = 0.3  # behind the goal line
_CORNER_DISTANCE_M = ROBOT_RADIUS_M + BALL_RADIUS_M  # no robot fits behind a ball this near to two walls


def get_free_kick_position(field: Field, point: Vec) -> Vec:
    """Return the legal free kick position nearest to `point`."""
    x, y = field.clamp(point, -FREE_KICK_LINE_DISTANCE_M)
    max_x = max(0.0, field.half_length - field.defense_depth - FREE_KICK_AREA_DISTANCE_M)
    min_y = field.defense_width / 2 + FREE_KICK_AREA_DISTANCE_M
    if abs(x) > max_x and abs(y) < min_y:
        if abs(x) - max_x < min_y - abs(y) or min_y > field.half_width - FREE_KICK_LINE_DISTANCE_M:
            x = math.copysign(max_x, x)
        else:
            y = math.copysign(min_y, y)
    return field.clamp(Vec(x, y), -FREE_KICK_LINE_DISTANCE_M)


def get_corner_kick_position(field: Field, reference_point: Vec) -> Vec:
    return _mirror_to_quadrant(
        reference_point,
        field.half_length - FREE_KICK_LINE_DISTANCE_M,
        field.half_width - FREE_KICK_LINE_DISTANCE_M,
    )


def get_goal_kick_position(field: Field, reference_point: Vec) -> Vec:
    return _mirror_to_quadrant(
        reference_point,
        field.half_length - GOAL_KICK_DISTANCE_M,
        field.half_width - FREE_KICK_LINE_DISTANCE_M,
    )


def get_penalty_mark(field: Field, goal_side: float) -> Vec:
    return Vec(goal_side * (field.half_length - field.penalty_distance), 0.0)


def is_ball_in_position(field: Field, ball_position: Vec, restart_position: Vec) -> bool:
    """Return True if a restart at `restart_position` can be taken at `ball_position` without a placement."""
    area_distance = min(
        field.get_distance_to_our_area(ball_position), field.get_distance_to_their_area(ball_position)
    )
    return (
        field.contains(ball_position)
        and ball_position.distance_to(restart_position) <= MAX_RESTART_OFFSET_M
        and area_distance >= MIN_RESTART_AREA_DISTANCE_M
    )


def is_outside_walls(field: Field, ball_position: Vec) -> bool:
    return (
        abs(ball_position.x) > field.half_length + field.goal_line_margin
        or abs(ball_position.y) > field.half_width + field.touch_line_margin
    )


def is_ball_unreachable(field: Field, ball_position: Vec) -> bool:
    """Return True if `ball_position` is outside the walls, in a field or goal corner, or behind a goal."""
    goal_line_offset, post_offset = (
        abs(ball_position.x) - field.half_length,
        abs(ball_position.y) - field.goal_width / 2,
    )
    if is_outside_walls(field, ball_position):
        return True
    if post_offset < 0:
        back_wall_distance = field.goal_depth - goal_line_offset
        return back_wall_distance < 0 or (
            back_wall_distance < _CORNER_DISTANCE_M and post_offset > -_CORNER_DISTANCE_M
        )
    side_wall_distance = field.half_width + field.touch_line_margin - abs(ball_position.y)
    return (
        field.goal_line_margin - goal_line_offset < _CORNER_DISTANCE_M
        and min(post_offset, side_wall_distance) < _CORNER_DISTANCE_M
    )


def is_in_center_substitution_area(field: Field, robot_position: Vec) -> bool:
    return (
        abs(robot_position.x) <= SUBSTITUTION_HALF_LENGTH_M
        and abs(robot_position.y) > field.half_width - ROBOT_RADIUS_M
    )


def get_goal_substitution_line(field: Field) -> float:
    """Return the |x| in metres beyond which a robot behind its goal is not counted; inf in Division B."""
    line_x = field.half_length + GOAL_SUBSTITUTION_DISTANCE_M + ROBOT_RADIUS_M
    return line_x if field.division.name == "A" else math.inf


def _mirror_to_quadrant(reference_point: Vec, x: float, y: float) -> Vec:
    return Vec(math.copysign(x, reference_point.x), math.copysign(y, reference_point.y))
