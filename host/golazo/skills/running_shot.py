"""A one-touch shot on the move: the receiver accelerates toward the ball along its path.

A marker reacts to the run with a delay, and so is off the shot line at the kick. Since the robot stays on the
ball's path, the run needs no timing.
"""

import math

from golazo.analysis.one_touch import predict_arrival
from golazo.analysis.options import BallAction
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec, clamp, wrap_angle
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.kick import arm_kicker, compute_kick_heading
from golazo.skills.receive import BEAM_OFFSET_M, REDIRECT_TOLERANCE_FACTOR

START_TIME_S = 0.55  # before the ball would reach a robot at rest
MAX_START_OFFSET_M = 0.06  # from the ball's path; a robot that is farther off must still move onto it
MIN_RUNNING_SPEED_M_S = 0.3  # toward the ball, from which a run continues at any offset
RUN_SPEED_M_S = 1.3
TARGET_LEAD_M = 0.35  # along the path, far enough to request `RUN_SPEED_M_S`
LATERAL_GAIN = 2.5  # multiplies the offset from the path, which the distant target would barely correct
MAX_CORRECTED_OFFSET_M = 0.06


def shoot_running(situation: Situation, robot: Robot, option: BallAction) -> Order | None:
    """Return the order that runs at the incoming ball and kicks `option`, or None if it is too early."""
    ball = situation.ball
    to_source = ball.velocity.with_length(-1.0)
    reach = situation.contact_distance + BEAM_OFFSET_M
    from_beam = ball.position - robot.position - Vec.polar(robot.heading, reach)
    gap, speed = max(0.0, from_beam.dot(to_source)), robot.velocity.dot(to_source)
    is_ready = gap < START_TIME_S * ball.speed and abs(to_source.cross(from_beam)) < MAX_START_OFFSET_M
    if not is_ready and (speed < MIN_RUNNING_SPEED_M_S or gap > START_TIME_S * (ball.speed + speed)):
        return None
    acceleration = situation.limits.acceleration * situation.settings.motion.sprint_factor
    closing_speed = ball.speed + speed
    time_left = (math.sqrt(closing_speed**2 + 2 * acceleration * gap) - closing_speed) / acceleration
    contact_speed = min(max(speed, RUN_SPEED_M_S), speed + acceleration * time_left)
    contact_point = ball.predict_position(time_left)
    retention = situation.settings.robot.sideways_kept
    carried_speed = (1 - retention) * contact_speed - retention * predict_arrival(ball, contact_point).speed
    heading = compute_kick_heading(
        contact_point.angle_to(option.target), option.speed, to_source * carried_speed
    )
    offset = to_source.cross(ball.position - robot.position - Vec.polar(heading, reach))
    offset += (LATERAL_GAIN - 1) * clamp(offset, -MAX_CORRECTED_OFFSET_M, MAX_CORRECTED_OFFSET_M)
    target = robot.position + to_source * TARGET_LEAD_M + Vec(-to_source.y, to_source.x) * offset
    order = Order(target, heading, max_speed=RUN_SPEED_M_S, ball_clearance=None, contests=True)
    if abs(wrap_angle(robot.heading - heading)) < REDIRECT_TOLERANCE_FACTOR * option.tolerance:
        arm_kicker(situation, order, robot, option)
    return order
