"""Moving the dribbler onto a ball that is at rest or rolls away."""

from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.world import Robot
from golazo.motion.order import Order

STANDOFF_GAP_M = 0.12  # from dribbler to ball until the robot is aligned
CONTACT_OVERSHOOT_M = 0.05  # beyond first contact, so that the robot arrives still moving
MAX_APPROACH_ANGLE_RAD = 1.0  # off the approach line; within it the robot aligns without touching the ball
LATERAL_TOLERANCE_M = 0.008  # the lateral error that the mouth's width absorbs
LATERAL_ERROR_GAIN = 6  # metres of extra gap per metre of lateral error beyond it
# The same without a dribbler: such a robot kicks the ball off a wall, where it cannot align exactly.
PUSH_LATERAL_TOLERANCE_M, PUSH_LATERAL_ERROR_GAIN = 0.012, 3
CAPTURE_RANGE_M = 0.3  # from the ball, within which the speed is limited
MAX_CLOSING_SPEED_M_S = 0.5  # relative to a rolling ball
SLOW_APPROACH_SPEED_M_S = 0.3  # for a ball that must not be displaced
DRIBBLER_START_RANGE_M = 0.5  # from the ball, within which the dribbler runs
STANDOFF_BALL_CLEARANCE_M = 0.03  # from hull to ball while driving around it
DEFAULT_HEADING_TOLERANCE_RAD = 0.3  # heading error that does not delay the approach
HEADING_ERROR_GAIN_M_RAD = 0.6  # extra gap per radian of heading error


def wait_behind_ball(situation: Situation, direction: float, gap: float = STANDOFF_GAP_M) -> Order:
    """Drive around the ball without contact, and face `direction` (rad) with the dribbler `gap` m from it."""
    target = situation.ball.position - Vec.polar(direction, situation.contact_distance + gap)
    return Order(target, direction, situation.ball.velocity, ball_clearance=STANDOFF_BALL_CLEARANCE_M)


def approach_ball(
    situation: Situation,
    robot: Robot,
    direction: float,
    heading_tolerance: float = DEFAULT_HEADING_TOLERANCE_RAD,
) -> Order:
    """Drive onto the ball facing `direction` (rad).

    The gap closes as the lateral error falls and the heading error comes within `heading_tolerance` (rad).
    """
    to_ball = situation.ball.position - robot.position
    if abs(wrap_angle(to_ball.angle - direction)) > MAX_APPROACH_ANGLE_RAD:
        return wait_behind_ball(situation, direction)
    forward = Vec.polar(direction)
    has_dribbler = situation.settings.robot.has_dribbler
    lateral_tolerance = LATERAL_TOLERANCE_M if has_dribbler else PUSH_LATERAL_TOLERANCE_M
    lateral_gain = LATERAL_ERROR_GAIN if has_dribbler else PUSH_LATERAL_ERROR_GAIN
    lateral_error = max(0.0, abs(forward.cross(to_ball)) - lateral_tolerance)
    heading_error = max(0.0, abs(wrap_angle(robot.heading - direction)) - heading_tolerance)
    gap = min(
        STANDOFF_GAP_M,
        lateral_gain * lateral_error + HEADING_ERROR_GAIN_M_RAD * heading_error - CONTACT_OVERSHOOT_M,
    )
    target = situation.ball.position - forward * (situation.contact_distance + gap)
    return Order(target, direction, situation.ball.velocity, ball_clearance=None)


def fetch(now: Situation, robot: Robot, direction: float | None = None) -> Order:
    """Take the ball onto the dribbler.

    Args:
        now: The current situation.
        robot: The robot that executes the order.
        direction: The heading at contact, in radians. None approaches from the nearest side.

    Returns:
        The order for this frame.
    """
    if direction is None:
        direction = robot.position.angle_to(now.ball.position)
    order = approach_ball(now, robot, direction)
    distance = robot.position.distance_to(now.ball.position)
    if distance < CAPTURE_RANGE_M and now.ball.speed > MAX_CLOSING_SPEED_M_S:
        order.max_speed = now.ball.speed + MAX_CLOSING_SPEED_M_S  # it must brake again with the ball
    order.dribble = float(distance < DRIBBLER_START_RANGE_M)
    return order


def fetch_slowly(situation: Situation, robot: Robot, direction: float | None = None) -> Order:
    """Fetch a ball that must not be displaced, at a wall or on our goal line, with a speed limit."""
    order = fetch(situation, robot, direction)
    if robot.position.distance_to(situation.ball.position) < CAPTURE_RANGE_M:
        order.max_speed = SLOW_APPROACH_SPEED_M_S
    return order
