"""Defending against an opponent that has the ball or is about to receive it."""

import math

from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec, clamp, wrap_angle
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.approach import fetch

BLOCKING_DISTANCE_M = 0.25  # from the ball toward our goal: near enough to cover the whole goal
MAX_TACKLE_ANGLE_RAD = 1.8  # off the shot line, to reach the ball from its holder's front
DANGER_ZONE_FRACTION = 0.7  # of the half length from our goal, within which the shot line stays blocked
TACKLE_ANGLE_MARGIN_RAD = 0.5  # beyond the permitted angle, from which the robot returns to blocking
MIN_TACKLE_ANGLE_FRACTION = 0.1  # of `MAX_TACKLE_ANGLE_RAD`, permitted inside the danger zone
TACKLE_RANGE_FACTOR = 1.5  # times `BLOCKING_DISTANCE_M`; farther from the ball the robot only blocks
LINE_ERROR_GAIN = 2  # metres of advance withheld per metre of distance from the shot line


def block(now: Situation, robot: Robot, shooter: Vec) -> Order:
    """Move onto the line from a shooter to our goal by the shortest path, and then toward the shooter.

    Args:
        now: The current situation.
        robot: The robot that executes the order.
        shooter: The position from which the shot is expected, in metres.

    Returns:
        The order for this frame.
    """
    goal = now.field.our_goal
    blocking_point = shooter.toward(goal, BLOCKING_DISTANCE_M)
    line_point = robot.position.project_onto_segment(blocking_point, goal)
    advance_distance = max(
        0.0, line_point.distance_to(blocking_point) - LINE_ERROR_GAIN * robot.position.distance_to(line_point)
    )
    target = line_point.toward(blocking_point, advance_distance)
    return Order(target, target.angle_to(shooter), ball_clearance=None)


def tackle(now: Situation, robot: Robot, holder: Robot) -> Order:
    """Move between the ball and our goal, and then take the ball from an opponent.

    The robot drives around the opponent only when far from our goal.

    Args:
        now: The current situation.
        robot: The robot that executes the order.
        holder: The opponent that has the ball.

    Returns:
        The order for this frame.
    """
    ball, goal = now.ball.position, now.field.our_goal
    shot_line_angle = goal.angle_to(ball)
    angle_fraction = ball.distance_to(goal) / now.field.half_length - DANGER_ZONE_FRACTION
    max_angle = MAX_TACKLE_ANGLE_RAD * clamp(angle_fraction, MIN_TACKLE_ANGLE_FRACTION, 1.0)
    is_off_line = (
        abs(wrap_angle(robot.position.angle_to(ball) - shot_line_angle)) > max_angle + TACKLE_ANGLE_MARGIN_RAD
    )
    if is_off_line or robot.position.distance_to(ball) > TACKLE_RANGE_FACTOR * BLOCKING_DISTANCE_M:
        return block(now, robot, ball)
    frontal_angle = wrap_angle(holder.heading + math.pi - shot_line_angle)
    return fetch(now, robot, shot_line_angle + clamp(frontal_angle, -max_angle, max_angle))
