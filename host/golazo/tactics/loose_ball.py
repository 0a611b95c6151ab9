"""Predicates for a ball that no robot holds: whether to approach it, and how."""

from golazo.analysis.options import ActionType, BallAction
from golazo.analysis.situation import Situation
from golazo.analysis.threats import predict_reception_point
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.world import Robot
from golazo.skills.receive import MIN_RECEIVE_SPEED_M_S
from golazo.skills.tackle import DANGER_ZONE_FRACTION

MAX_INTERCEPTION_LAG_S = 0.3  # behind the first opponent; with more lag, blocking is better than chasing
MIN_DETOUR_LEAD_S = 0.7  # with less lead there is no time to drive around the ball
NEGLIGIBLE_DETOUR_RAD = 0.3  # around the ball, which costs no significant time
# A ball that rolls at a larger angle to the kick direction is stopped first.
MAX_DIRECTION_ERROR_RAD = 0.8
MAX_CHASE_SPEED_M_S = 1.0  # a faster ball is intercepted, not followed, unless it is within `CLOSE_RANGE_M`
CLOSE_RANGE_M = 0.7  # from the ball; within it, contact with opponents is also permitted
RECAPTURE_RANGE_M = 0.22  # a ball that has rebounded from the dribbler is taken again without a detour
OUT_OF_FIELD_MARGIN_M = 0.06  # beyond a line, where the ball is certainly out
MAX_STOPPABLE_SPEED_M_S = 4.5  # a faster ball rebounds from the dribbler
AREA_MARGIN_M = 0.02  # outside a defense area, from which the ball may be played
SHOT_DETOUR_FACTOR = 2  # a shot justifies a detour this many times longer
SHOT_PREPARATION_TIME_S = 0.25  # that a robot at the ball needs to shoot


def is_opponent_first(situation: Situation, robot: Robot) -> bool:
    """Return whether an opponent reaches the ball so early that we should block instead.

    A pass is contested whenever `robot` can reach its path before the opponent's current position. Otherwise
    no lag is tolerated near our goal: a missed interception leaves the receiver an open shot.
    """
    ball, lead = situation.ball, situation.lead
    if lead >= 0 or (ball.speed > MAX_CHASE_SPEED_M_S and _can_intercept_in_front(situation, robot)):
        return False
    if lead < -MAX_INTERCEPTION_LAG_S:
        return True
    is_their_pass = ball.speed > MAX_CHASE_SPEED_M_S and not (ball.kick and ball.kick.by_us)
    goal_distance = situation.their_interception[1].point.distance_to(situation.field.our_goal)
    return is_their_pass and goal_distance < DANGER_ZONE_FRACTION * situation.field.half_length


def _can_intercept_in_front(situation: Situation, robot: Robot) -> bool:
    """Return whether `robot` can intercept the ball before the point where the opponent awaits it."""
    interception, ball = situation.get_interception(robot), situation.ball.position
    reception_distance = ball.distance_to(predict_reception_point(situation))
    return (
        interception.is_in_time and ball.distance_to(interception.point) < reception_distance - ROBOT_RADIUS_M
    )


def is_toward_their_goal(situation: Situation, direction: float) -> bool:
    """Return whether `direction` (rad) from the ball is within `MAX_DIRECTION_ERROR_RAD` of their goal."""
    goal_direction = situation.ball.position.angle_to(situation.field.their_goal)
    return abs(wrap_angle(direction - goal_direction)) < MAX_DIRECTION_ERROR_RAD


def is_overtaking_required(situation: Situation, robot: Robot) -> bool:
    """Return whether `robot` must get ahead of a fast ball.

    From behind it cannot stop the ball within a legal carry, and only pushes it on.
    """
    return not robot.has_ball and not is_toward_their_goal(situation, situation.ball.velocity.angle)


def is_ball_leaving_field(situation: Situation, robot: Robot) -> bool:
    """Return whether the ball is out, or will leave the field from their kick.

    A late touch by `robot` would give them the free kick.
    """
    ball, field = situation.ball, situation.field
    if not field.contains(ball.position, OUT_OF_FIELD_MARGIN_M):
        return True
    if robot.has_ball or not ball.kick or ball.kick.by_us is not False or ball.speed < MAX_CHASE_SPEED_M_S:
        return False
    is_stoppable = ball.speed <= MAX_STOPPABLE_SPEED_M_S and situation.get_interception(robot).is_in_time
    if is_stoppable or situation.their_interception[1].is_in_time:
        return False
    end_position = Vec(*situation.ball_trajectory[-1, :2].tolist())
    return not field.contains(end_position) and field.get_distance_to_our_area(end_position) > 0


def is_capture_required(situation: Situation, robot: Robot, option: BallAction) -> bool:
    """Return whether `robot` should take the ball from any side and turn, instead of driving around it."""
    ball = situation.ball
    direction = ball.position.angle_to(option.target)
    detour_angle = abs(wrap_angle(robot.position.angle_to(ball.position) - direction))
    is_urgent = (
        situation.lead < MIN_DETOUR_LEAD_S or robot.position.distance_to(ball.position) < RECAPTURE_RANGE_M
    )
    detour_factor = SHOT_DETOUR_FACTOR if option.action_type is ActionType.SHOT else 1
    is_detour_too_slow = is_urgent and detour_angle > NEGLIGIBLE_DETOUR_RAD * detour_factor
    is_off_course = abs(wrap_angle(ball.velocity.angle - direction)) > MAX_DIRECTION_ERROR_RAD
    return is_detour_too_slow or (ball.speed > MIN_RECEIVE_SPEED_M_S and is_off_course)


def is_keeper_ball(situation: Situation, interception_point: Vec, is_close: bool) -> bool:
    """Return whether `interception_point` is in a defense area, where only a keeper may play the ball.

    A robot that `is_close` to the ball need not intercept it, if it can shoot before the ball enters their
    area.
    """
    field, ball = situation.field, situation.ball
    can_shoot_first = (
        is_close
        and field.get_distance_to_their_area(ball.position)
        > CLOSE_RANGE_M + ball.speed * SHOT_PREPARATION_TIME_S
    )
    is_in_their_area = (
        field.get_distance_to_their_area(interception_point) < AREA_MARGIN_M and not can_shoot_first
    )
    return is_in_their_area or field.get_distance_to_our_area(interception_point) < AREA_MARGIN_M
