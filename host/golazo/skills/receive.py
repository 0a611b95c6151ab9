"""Receiving a ball that rolls toward the robot: stopping it, or redirecting it with one touch."""

import math

from golazo.analysis.area_edge import find_edge_reception, is_on_area_edge
from golazo.analysis.interception import MAX_PLAYABLE_HOP_HEIGHT_M
from golazo.analysis.one_touch import is_one_touch_possible, predict_arrival
from golazo.analysis.options import ActionType, BallAction
from golazo.analysis.passes import MAX_ONE_TOUCH_PASS_ANGLE_RAD, MAX_ONE_TOUCH_SHOT_ANGLE_RAD
from golazo.analysis.situation import MAX_RECEIVE_OFFSET_M, Situation
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.go_to import compute_overshoot_target
from golazo.skills.kick import arm_kicker, compute_kick_heading

MIN_RECEIVE_SPEED_M_S = 0.6  # a slower ball is fetched instead
BEAM_OFFSET_M = 0.007  # in front of the dribbler, where an oblique ball must be centred at the kick
FINAL_POSITIONING_TIME_S = 0.17  # for the last 2 cm; a later robot is still moving, and kicks inaccurately
LATE_SHOT_RANGE_M = 1.0  # from the edge of their area; stopping the ball there would let the defence close
LATERAL_ONLY_TIME_S = 0.6  # before the ball arrives, from which the robot moves only laterally
CONTESTED_LATERAL_TIME_S = 0.3  # the same, if an opponent can intercept the ball in front of the robot
MIN_WAITING_LEAD_S = 0.4  # by which an awaited ball must arrive before an opponent can intercept it
MIN_SHIELDED_DEPTH_M = 0.1  # behind the reception point, where the receiver's body shields the ball
MAX_SHIELDING_TIME_S = 0.6  # in which a marker cannot drive around the receiver
MARKER_LOOKAHEAD_S = 0.2  # for which an opponent's motion is extrapolated for that test
MIN_BOUNCE_SPEED_M_S = 1.6  # a faster ball rebounds too fast for the dribbler to retain it
CUSHION_SPEED_FRACTION = 1 / 6  # of the ball's; a dribbler with a restitution of 0.2 then stops it
CUSHION_LEAD_TIME_S = 0.045  # added to the time in which the robot reaches that speed
CUSHION_END_TIME_S = 0.03  # before the ball arrives
CUSHION_RETREAT_M = 0.2  # far enough to request full acceleration
CUSHION_ADVANCE_M = 0.1  # after the rebounding ball, also at full acceleration
RECEPTION_HORIZON_S = 4.0  # of the ball's path that is searched for a reception point
INTERCEPTION_TOLERANCE_M = 0.15  # by which a reception point may precede the earliest interception
MIN_WAITING_BALL_SPEED_M_S = 1.5  # moving toward a slower ball saves time
FULL_ROLL_HORIZON_S = 9.0  # long enough to cover the ball's whole path
REDIRECT_TOLERANCE_FACTOR = 2  # times the option's tolerance: the heading error that arms a redirect


def is_ball_incoming(situation: Situation, robot: Robot) -> bool:
    """Return whether the ball rolls toward `robot`, and `robot` can reach its path."""
    ball = situation.ball
    if ball.speed <= MIN_RECEIVE_SPEED_M_S or (robot.position - ball.position).dot(ball.velocity) <= 0:
        return False
    return situation.get_interception(robot).is_in_time or situation.is_ball_moving_toward(
        robot.position, MAX_RECEIVE_OFFSET_M
    )


def find_reception_point(situation: Situation, robot: Robot) -> Vec:
    """Return the point on the ball's path at which `robot` receives it.

    The robot moves only laterally, unless moving along the path wins the ball, saves time or avoids a hop.
    """
    ball, interception = situation.ball, situation.get_interception(robot)
    dribbler = robot.predict_stop(situation.limits.braking) + Vec.polar(
        robot.heading, situation.contact_distance
    )
    path_end = ball.predict_position(RECEPTION_HORIZON_S)
    nearest_point = dribbler.project_onto_segment(ball.position, path_end)
    if edge_point := find_edge_reception(situation, robot.position, nearest_point):
        return edge_point
    distance = ball.position.distance_to(nearest_point)
    arrival_time, _, hop_height = predict_arrival(ball, nearest_point)
    if hop_height > MAX_PLAYABLE_HOP_HEIGHT_M and interception.is_in_time:
        return interception.point
    waiting_lead = _compute_waiting_lead(situation, nearest_point, arrival_time)
    is_imminent = arrival_time < (CONTESTED_LATERAL_TIME_S if waiting_lead < 0 else LATERAL_ONLY_TIME_S)
    is_near_path = situation.is_ball_moving_toward(robot.position, MAX_RECEIVE_OFFSET_M)
    if (is_imminent or not interception.is_in_time) and is_near_path:
        return nearest_point
    min_distance = ball.position.distance_to(interception.point) - INTERCEPTION_TOLERANCE_M
    is_reachable_in_time = distance > min_distance and situation.field.contains(nearest_point)
    can_wait = ball.speed > MIN_WAITING_BALL_SPEED_M_S and waiting_lead > MIN_WAITING_LEAD_S
    return nearest_point if is_reachable_in_time and can_wait else interception.point


def _compute_waiting_lead(situation: Situation, point: Vec, arrival_time: float) -> float:
    """Return the seconds by which the ball reaches `point` before an opponent can intercept it.

    An opponent behind `point` is ignored if it has no time to drive around the receiver.
    """
    opponent, interception = situation.their_interception
    if opponent is None:
        return math.inf
    offset = opponent.position + opponent.velocity * MARKER_LOOKAHEAD_S - point
    is_shielded = offset.dot(situation.ball.velocity.with_length(1.0)) > MIN_SHIELDED_DEPTH_M
    return (
        math.inf if is_shielded and arrival_time < MAX_SHIELDING_TIME_S else interception.time - arrival_time
    )


def receive(now: Situation, robot: Robot, at: Vec | None = None) -> Order:
    """Move into the ball's path, face the ball and stop it with the dribbler.

    Args:
        now: The current situation.
        robot: The robot that executes the order.
        at: The preferred reception position in metres, which is projected onto the ball's path. None selects
            a point from the robot's position.

    Returns:
        The order for this frame.
    """
    ball = now.ball
    point = (
        at.project_onto_segment(ball.position, ball.predict_position(FULL_ROLL_HORIZON_S))
        if at
        else find_reception_point(now, robot)
    )
    return receive_at(now, robot, point, predict_arrival(ball, point).time)


def receive_at(situation: Situation, robot: Robot, point: Vec, time_left: float) -> Order:
    """Return the order of `receive` for `point` on the ball's path, which it reaches in `time_left` s."""
    heading = situation.ball.velocity.angle + math.pi
    order = _position_dribbler(situation, robot, point, time_left, heading)
    order.dribble = 1.0
    if situation.settings.robot.has_dribbler and (offset := _compute_cushion_offset(situation, robot)):
        order.target += Vec.polar(heading, offset)
    return order


def _compute_cushion_offset(situation: Situation, robot: Robot) -> float:
    """Return the target's offset toward the ball, in metres: negative before contact, positive after."""
    ball = situation.ball
    gap = (robot.position - ball.position).dot(ball.velocity.with_length(1.0)) - situation.contact_distance
    motion = situation.settings.motion
    retreat_time = CUSHION_SPEED_FRACTION * ball.speed / (motion.acceleration * motion.sprint_factor)
    if ball.speed < MIN_BOUNCE_SPEED_M_S or gap > (retreat_time + CUSHION_LEAD_TIME_S) * ball.speed:
        return 0.0
    return -CUSHION_RETREAT_M if gap > CUSHION_END_TIME_S * ball.speed else CUSHION_ADVANCE_M


def can_redirect(
    situation: Situation, robot: Robot, reception_point: Vec, time_left: float, option: BallAction
) -> bool:
    """Return whether `robot` can kick `option` with one touch at `reception_point` in `time_left` s."""
    max_deflection = (
        MAX_ONE_TOUCH_SHOT_ANGLE_RAD
        if option.action_type is ActionType.SHOT
        else MAX_ONE_TOUCH_PASS_ANGLE_RAD
    )
    if not is_one_touch_possible(situation.ball, reception_point, option.target, max_deflection):
        return False
    if option.action_type is ActionType.SHOT and is_on_area_edge(
        situation.field, robot.position, LATE_SHOT_RANGE_M
    ):
        return True
    target = reception_point - Vec.polar(robot.heading, situation.contact_distance)
    return situation.travel_time(robot, target) < time_left + FINAL_POSITIONING_TIME_S


def redirect(now: Situation, robot: Robot, option: BallAction) -> Order:
    """Move into the ball's path, and kick it to a target with one touch.

    Args:
        now: The current situation.
        robot: The robot that executes the order.
        option: The flat kick's target, speed and heading tolerance.

    Returns:
        The order for this frame.
    """
    point = find_reception_point(now, robot)
    return redirect_at(now, robot, point, predict_arrival(now.ball, point).time, option)


def redirect_at(
    situation: Situation, robot: Robot, reception_point: Vec, time_left: float, option: BallAction
) -> Order:
    """Return the order of `redirect` for `reception_point`, which the ball reaches in `time_left` s."""
    ball = situation.ball
    retained_speed = predict_arrival(ball, reception_point).speed * situation.settings.robot.sideways_kept
    heading = compute_kick_heading(
        reception_point.angle_to(option.target), option.speed, ball.velocity.with_length(retained_speed)
    )
    order = _position_dribbler(
        situation, robot, reception_point - Vec.polar(heading, BEAM_OFFSET_M), time_left, heading
    )
    if abs(wrap_angle(robot.heading - heading)) < REDIRECT_TOLERANCE_FACTOR * option.tolerance:
        arm_kicker(situation, order, robot, option)
    return order


def _position_dribbler(
    situation: Situation, robot: Robot, point: Vec, time_left: float, heading: float
) -> Order:
    """Return an order that puts the dribbler on `point` within `time_left` seconds.

    It overshoots only across the ball's path: along the path, the robot would stay ahead of the ball
    indefinitely.
    """
    target = point - Vec.polar(heading, situation.contact_distance)
    lateral_axis = Vec.polar(situation.ball.velocity.angle + math.pi / 2)
    overshoot = compute_overshoot_target(situation, robot, target, time_left) - target
    return Order(
        target + lateral_axis * overshoot.dot(lateral_axis), heading, ball_clearance=None, contests=True
    )
