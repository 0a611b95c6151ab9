"""The directions from which the keeper can reach a ball near the goal's walls."""

import math
from collections.abc import Iterable

from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M
from golazo.skills.approach import STANDOFF_GAP_M

WALL_CLEARANCE_M = (
    ROBOT_RADIUS_M + 0.03
)  # from the keeper's centre to a wall; motion keeps 0.02 from the hull
POST_CLEARANCE_M = BALL_RADIUS_M + 0.04  # from a kicked ball's path to a post, for the error in its direction
MAX_KICK_ANGLE_RAD = math.radians(80)  # from +x; a wider kick could cross the goal line
_ANGLE_STEP_RAD = math.radians(5)  # between candidate directions
_DIRECTIONS = tuple(index * _ANGLE_STEP_RAD for index in range(-35, 37))


def has_run_up(situation: Situation, direction: float) -> bool:
    """Return whether the keeper fits behind the ball, facing `direction`."""
    return _get_run_up_clearance(situation, direction) >= WALL_CLEARANCE_M


def find_kick_direction(situation: Situation, preferred: float) -> float | None:
    """Return the direction nearest to `preferred` in which the keeper can kick the ball into the field."""
    directions = (direction for direction in _DIRECTIONS if abs(direction) <= MAX_KICK_ANGLE_RAD)
    return _find_nearest_kick(situation, directions, preferred)


def find_last_resort_direction(situation: Situation) -> float:
    """Return a kick direction for a keeper without a dribbler: along the goal line, or out beside the goal.

    A corner kick costs less than the foul for holding the ball.
    """
    ball = situation.ball.position
    outward = math.copysign(math.pi / 2, ball.y)
    if abs(ball.y) > situation.field.goal_width / 2:
        directions = (direction for direction in _DIRECTIONS if math.sin(direction) * ball.y > 0)
        if (direction := _find_nearest_kick(situation, directions, outward)) is not None:
            return direction
    return max(
        (direction for direction in _DIRECTIONS if abs(direction) <= math.pi / 2),
        key=lambda direction: (
            min(WALL_CLEARANCE_M, _get_run_up_clearance(situation, direction)),
            math.cos(direction),
        ),
    )


def find_fetch_direction(situation: Situation) -> float:
    """Return the heading for taking the ball onto the dribbler that pushes it least toward the goal line."""
    return max(
        _DIRECTIONS,
        key=lambda direction: (
            min(WALL_CLEARANCE_M, _get_run_up_clearance(situation, direction)),
            math.cos(direction),
        ),
    )


def _find_nearest_kick(situation: Situation, directions: Iterable[float], preferred: float) -> float | None:
    ranked = sorted(directions, key=lambda direction: abs(wrap_angle(direction - preferred)))
    return next(
        (
            direction
            for direction in ranked
            if has_run_up(situation, direction) and _is_clear_of_posts(situation, direction)
        ),
        None,
    )


def _get_run_up_clearance(situation: Situation, direction: float) -> float:
    """Return the minimum distance from a wall to the keeper's centre during its run-up in `direction`."""
    ball, field = situation.ball.position, situation.field
    if ball.x > field.our_goal.x + situation.contact_distance + STANDOFF_GAP_M + WALL_CLEARANCE_M:
        return math.inf
    positions = [
        ball - Vec.polar(direction, situation.contact_distance + gap)
        for gap in (0.0, STANDOFF_GAP_M / 2, STANDOFF_GAP_M)
    ]
    return min(position.distance_to_segment(*wall) for position in positions for wall in field.walls)


def _is_clear_of_posts(situation: Situation, direction: float) -> bool:
    ball, field = situation.ball.position, situation.field
    forward = Vec.polar(direction)
    offsets = (Vec(field.our_goal.x, side * field.goal_width / 2) - ball for side in (-1, 1))
    return all(
        offset.dot(forward) <= 0 or abs(forward.cross(offset)) > POST_CLEARANCE_M for offset in offsets
    )
