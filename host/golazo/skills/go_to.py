"""Positioning without the ball."""

from golazo.analysis.situation import Situation
from golazo.model.geometry import ZERO, Vec, clamp
from golazo.model.world import Robot
from golazo.motion.order import Order

ARRIVAL_TOLERANCE_M = 0.02  # from a position, within which a robot has arrived
MIN_TIME_LEFT_S = 0.02  # prevents a division by zero


def go_to(now: Situation, spot: Vec, facing: Vec | None = None, velocity: Vec = ZERO) -> Order:
    """Drive to a position, and face a point from there.

    Args:
        now: The current situation.
        spot: The target position, in metres.
        facing: The point to face, in metres. None faces the ball.
        velocity: The velocity of a moving `spot`, in m/s.

    Returns:
        The order for this frame.
    """
    return Order(spot, spot.angle_to(now.ball.position if facing is None else facing), velocity)


def stay(robot: Robot) -> Order:
    """Hold the current position and heading.

    Args:
        robot: The robot that executes the order.

    Returns:
        The order for this frame. It permits contact with the ball.
    """
    return Order(robot.position, robot.heading, ball_clearance=None)


def compute_overshoot_target(situation: Situation, robot: Robot, position: Vec, time_left: float) -> Vec:
    """Return the target that brings `robot` to `position` in `time_left` seconds.

    It lies beyond `position` if there is no time to stop there.
    """
    displacement = position - robot.position
    if displacement.length < ARRIVAL_TOLERANCE_M or situation.travel_time(robot, position) <= time_left:
        return position
    speed = robot.velocity.dot(displacement) / displacement.length
    passing_speed = clamp(
        2 * (displacement.length - ARRIVAL_TOLERANCE_M) / max(time_left, MIN_TIME_LEFT_S) - speed,
        0.0,
        situation.limits.max_speed,
    )
    return position + displacement.with_length(passing_speed**2 / (2 * situation.limits.braking))
