"""Flat kicks and chips at a target."""

import math

from golazo.analysis.options import BallAction
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec, clamp, wrap_angle
from golazo.model.rules import MAX_BALL_SPEED_M_S
from golazo.model.world import Robot
from golazo.motion.order import MIN_KICKER_SPEED_M_S, Order
from golazo.skills.approach import approach_ball
from golazo.skills.carry import turn_with_ball

KICK_SPEED_LIMIT_M_S = 6.0  # the rules' 6.5, less three times the kicker's scatter
RUN_UP_SPEED_GAIN_M_S = 0.25  # that a robot gains between its last command and ball contact
# A slower robot that meets a faster ball waits for it, and makes no run-up.
MAX_WAITING_SPEED_M_S, MIN_INCOMING_SPEED_M_S = 0.2, 1.5
REBOUND_FRACTION = 0.15  # of an arriving ball's speed adds to the kick: 0.1 to 0.2, depending on the dribbler
# A robot that is still turning toward the kick direction waits for this fraction of the tolerance.
CONVERGING_TOLERANCE_FRACTION, MIN_CONVERGING_SPIN_RAD_S = 0.4, 0.15
# Without it, the end of a turn is slow. With more, the kick occurs at a spin at which unknown delays matter.
TURN_OVERSHOOT_RAD = 0.025
KICK_LEAD_TIME_S = 0.016  # by which the kick precedes the predicted heading
MAX_CORRECTION_SINE = 0.7  # limits the heading correction for lateral ball motion to 44°


def kick(now: Situation, robot: Robot, option: BallAction, may_dribble: bool = True) -> Order:
    """Get behind the ball or turn with it, and kick once the heading is within the option's tolerance.

    Args:
        now: The current situation.
        robot: The robot that executes the order.
        option: The kick's target, speed and type: from `shot`, `pass_to`, `clearance`, `choose` or
            `choose_ahead`.
        may_dribble: If False, the dribbler stays off and the robot does not turn with the ball, as in a
            restart.

    Returns:
        The order for this frame.
    """
    direction = now.ball.position.angle_to(option.target)
    if may_dribble and robot.has_ball and now.settings.robot.has_dribbler:
        overshoot = math.copysign(TURN_OVERSHOOT_RAD, wrap_angle(direction - robot.heading))
        order = turn_with_ball(now, robot, direction + overshoot)
        tangential_velocity = Vec.polar(robot.heading + math.pi / 2, robot.spin * now.contact_distance)
        heading = compute_kick_heading(direction, option.speed, robot.velocity + tangential_velocity)
        heading += robot.spin * KICK_LEAD_TIME_S
    else:
        heading = compute_kick_heading(direction, option.speed, now.ball.velocity)
        order = approach_ball(now, robot, heading, heading_tolerance=option.tolerance)
        order.dribble = float(may_dribble and order.ball_clearance is None)
    error = wrap_angle(heading - robot.heading)
    is_converging = robot.has_ball and robot.spin * math.copysign(1, error) > MIN_CONVERGING_SPIN_RAD_S
    if abs(error) < option.tolerance * (CONVERGING_TOLERANCE_FRACTION if is_converging else 1):
        arm_kicker(now, order, robot, option)
    return order


def compute_kick_heading(direction: float, speed: float, ball_velocity: Vec) -> float:
    """Return the heading (rad) that sends the ball in `direction` at `speed` (m/s).

    It compensates for the lateral component of `ball_velocity`, which the ball keeps.
    """
    sine = Vec.polar(direction).cross(ball_velocity) / speed
    return direction - math.asin(clamp(sine, -MAX_CORRECTION_SINE, MAX_CORRECTION_SINE))


def arm_kicker(situation: Situation, order: Order, robot: Robot, option: BallAction) -> None:
    """Set `order` to kick when the ball breaks the beam.

    The kick speed is that of `option`, less the speed that the motion of robot and ball adds.
    """
    forward = Vec.polar(robot.heading)
    closing_speed = max(0.0, (robot.velocity - situation.ball.velocity).dot(forward))
    added_speed = robot.velocity.dot(forward) + REBOUND_FRACTION * closing_speed
    is_waiting = (
        closing_speed > MIN_INCOMING_SPEED_M_S and robot.velocity.dot(forward) < MAX_WAITING_SPEED_M_S
    )
    if not robot.has_ball and not is_waiting:
        added_speed += RUN_UP_SPEED_GAIN_M_S
    lateral_speed = forward.cross(situation.ball.velocity)
    expected_limit_squared = (
        KICK_SPEED_LIMIT_M_S**2 - (situation.settings.robot.sideways_kept * lateral_speed) ** 2
    )
    # In the worst case the ball keeps all its lateral speed, as in grSim.
    worst_case_limit_squared = MAX_BALL_SPEED_M_S**2 - lateral_speed**2
    max_legal_speed = math.sqrt(max(0.0, min(expected_limit_squared, worst_case_limit_squared)))
    order.kick_speed = max(MIN_KICKER_SPEED_M_S, min(option.speed, max_legal_speed) - max(0.0, added_speed))
    order.chip = option.chip
