"""The edge of their defense area. No defender fits between it and a robot that stands on it.

A cross to such a robot passes through the area, where only their keeper may touch the ball.
"""

from golazo.analysis.situation import MAX_RECEIVE_OFFSET_M, Situation
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_RADIUS_M

EDGE_GAP_M = ROBOT_RADIUS_M + 0.07  # from the area to a robot's centre; allows for camera errors and pushes
MAX_EDGE_GAP_M = ROBOT_RADIUS_M + 0.15  # a robot this near the area counts as on its edge
MAX_RECEIVER_GAP_M = 0.4  # from the area, within which a receiver returns to the edge
MAX_CROSS_OFFSET_M = 0.8  # from the path of a cross, within which a robot on the edge meets it
CROSS_CHECK_DISTANCE_M = 0.7  # before its receiver, where a cross is in the area
CUSHION_ALLOWANCE_M = 0.06  # in front of the edge, from which a receiver retreats with the ball
MIN_ENTRY_SINE = 0.2  # of the angle between a pass and the edge; a flatter pass is met anywhere
MIN_SLOPE = 0.4  # bounds the steps along a path that is nearly parallel to the edge
GOAL_HEADING_WEIGHT = 0.75  # in the receiver's expected heading; the remainder is toward the ball
_SLOPE_STEP_M = 0.01
_PROJECTION_STEP_COUNT = 4


def is_on_area_edge(field: Field, position: Vec, margin: float = 0.0) -> bool:
    """Return whether a robot at `position` is within `margin` metres of standing on the edge."""
    return field.get_distance_to_their_area(position) < MAX_EDGE_GAP_M + margin


def move_outside_area_edge(field: Field, position: Vec) -> Vec:
    """Return `position`, moved away from their goal onto the edge if it is nearer to their area."""
    for _ in range(_PROJECTION_STEP_COUNT):
        if (gap := field.get_distance_to_their_area(position)) >= EDGE_GAP_M:
            break
        position = position.toward(field.their_goal, gap - EDGE_GAP_M)
    return position


def find_edge_reception(situation: Situation, position: Vec, point: Vec) -> Vec | None:
    """Return where a robot at `position` meets the ball without leaving the edge, or None if it cannot.

    `point` is the point of the ball's path that is nearest to its dribbler.
    """
    get_gap = situation.field.get_distance_to_their_area
    if get_gap(position) > MAX_RECEIVER_GAP_M:
        return None
    direction = situation.ball.velocity.with_length(1.0)
    if get_gap(point - direction * CROSS_CHECK_DISTANCE_M) < 0:
        if not situation.is_ball_moving_toward(position, MAX_CROSS_OFFSET_M):
            return None
        to_goal = (situation.field.their_goal - point).with_length(GOAL_HEADING_WEIGHT)
        reach = (to_goal - direction * (1 - GOAL_HEADING_WEIGHT)).with_length(situation.contact_distance)
        return _slide_to_edge(situation.field, point - reach, direction) + reach
    reach = direction * -situation.contact_distance
    if (
        is_on_area_edge(situation.field, position + direction * CUSHION_ALLOWANCE_M)
        and situation.is_ball_moving_toward(position, MAX_RECEIVE_OFFSET_M)
        and _compute_gap_slope(situation.field, point - reach, direction) < -MIN_ENTRY_SINE
    ):
        edge = _slide_to_edge(situation.field, point - reach, -direction)
        return edge + reach - direction * CUSHION_ALLOWANCE_M
    return None


def _compute_gap_slope(field: Field, position: Vec, direction: Vec) -> float:
    """Return the rate at which the distance to their area grows along the unit vector `direction`."""
    get_gap = field.get_distance_to_their_area
    return (get_gap(position + direction * _SLOPE_STEP_M) - get_gap(position)) / _SLOPE_STEP_M


def _slide_to_edge(field: Field, position: Vec, outward: Vec) -> Vec:
    """Return the position on the edge that is on the line through `position` along `outward`."""
    for _ in range(2):  # Newton's method; the second step is for the area's corners
        slope = max(_compute_gap_slope(field, position, outward), MIN_SLOPE)
        position += outward * ((EDGE_GAP_M - field.get_distance_to_their_area(position)) / slope)
    return position
