"""Dribbling, within the speed and acceleration limits at which the dribbler retains the ball."""

import math

from golazo.analysis.area_edge import EDGE_GAP_M, is_on_area_edge
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec, clamp, wrap_angle
from golazo.model.world import Robot
from golazo.motion.order import MIN_KICKER_SPEED_M_S, Order

CARRY_SPEED_M_S = 1.2  # the default speed limit with the ball
# The limits with the ball, for the reference dribbler. They scale with `robot.dribbler_acceleration`.
CARRY_ACCELERATION_M_S2 = 1.6  # the league's simulated dribbler loses the ball at 2
CARRY_ANGULAR_SPEED_RAD_S = 4.2
MAX_CARRY_DISTANCE_M = 0.8  # the rules allow 1
CONTACT_DETECTION_DELAY_S = 0.2  # for which contact with an occluded ball may go undetected
RELEASE_GAP_M = 0.07  # from dribbler to ball; a larger gap ends a carry
RELEASE_CONFIRMATION_S = 0.1  # for which that gap must last: the world predicts a tap before it is observed
RELEASE_DELAY_S = 0.1  # from the order to tap until the ball has left the dribbler
TAP_BASE_SPEED_M_S = 0.7  # of a forward tap by a robot at rest
TAP_SPEED_GAIN = 0.5  # fraction of the robot's speed added: a sliding ball slows as fast as a robot brakes
# Between centres: an opponent at the first cannot reach the ball's arc, and one at the second blocks it.
SHIELDING_RANGE_M, BLOCKING_RANGE_M = 0.4, 0.25
SHIELDING_LOOKAHEAD_S = 0.15  # for which an opponent's motion is extrapolated
BLOCKED_ARC_COST_RAD = 6.0  # nearly a full turn
TURN_HYSTERESIS_S = 0.25  # times the angular velocity: the angle by which the current direction is preferred
EDGE_RECOVERY_M = 0.06  # a robot this far off the edge of their area returns to it while it turns
IN_PLACE_ANGULAR_SPEED_RAD_S = 3.5  # lower, since turning in place moves the ball on an arc
SHIELDING_OFFSET_M = 0.08  # away from the opponent, as clearance for the ball's arc
MAX_UNSHIELDED_TURN_RAD = 0.35  # a smaller turn always takes the short arc
MAX_PIVOT_SPEED_M_S = 0.7  # a faster robot brakes before it turns
PIVOT_LOOKAHEAD_RAD = 0.6  # from the robot to its target, on the circle around the ball
BRAKING_LOOKAHEAD_S = 0.2  # of the robot's motion, which sets the target for braking with the ball
RELEASE_BACKOFF_M = 0.1  # that the robot reverses after a tap


class DribbleDistanceTracker:
    """Tracks the ball's displacement from `start_position` during uninterrupted contact."""

    def __init__(self) -> None:
        self.start_position: Vec | None = None
        self._start_time = self._last_contact_time = 0.0
        self._robot_id = -1
        self._is_too_long = False

    def get_duration(self, timestamp: float) -> float:
        """Return the seconds from the start of the contact to `timestamp`, or 0 without contact."""
        return 0.0 if self.start_position is None else timestamp - self._start_time

    def is_limit_reached(self, situation: Situation, robot: Robot) -> bool:
        """Return whether a tap now ends the carry beyond `MAX_CARRY_DISTANCE_M`. Call it every frame."""
        ball = situation.ball.position
        gap = robot.position.distance_to(ball) - situation.contact_distance
        is_continuous = 0 <= situation.time - self._last_contact_time <= RELEASE_CONFIRMATION_S
        if robot.id != self._robot_id or not is_continuous:
            self.start_position, self._robot_id, self._is_too_long = None, robot.id, False
        if gap > RELEASE_GAP_M:  # a kicked ball does not extend the carry
            return self._is_too_long
        self._last_contact_time = situation.time
        if self.start_position is None and gap < RELEASE_GAP_M / 2:
            self.start_position = ball - robot.velocity * CONTACT_DETECTION_DELAY_S
            self._start_time = situation.time
        if self.start_position is not None:
            release_position = ball + robot.velocity * RELEASE_DELAY_S
            self._is_too_long = release_position.distance_to(self.start_position) > MAX_CARRY_DISTANCE_M
        return self._is_too_long


def carry(now: Situation, to: Vec, heading: float, speed: float = CARRY_SPEED_M_S) -> Order:
    """Dribble the ball, which must be on the dribbler, to a position.

    Args:
        now: The current situation.
        to: The ball's target position, in metres.
        heading: The robot's target heading, in radians.
        speed: The speed limit, in m/s.

    Returns:
        The order for this frame.
    """
    target = to - Vec.polar(heading, now.contact_distance)
    order = Order(target, heading, max_speed=speed, ball_clearance=None, dribble=1.0)
    return _limit_to_dribbler(now, order, CARRY_ANGULAR_SPEED_RAD_S)


def _limit_to_dribbler(situation: Situation, order: Order, max_spin: float) -> Order:
    """Return `order` with the limits of our dribbler. `max_spin` (rad/s) is that of the reference one."""
    robot_settings = situation.settings.robot
    order.max_acceleration = CARRY_ACCELERATION_M_S2 * robot_settings.dribbler_scale
    order.max_spin = robot_settings.scale_turn_rate(max_spin)
    return order


def turn_with_ball(situation: Situation, robot: Robot, direction: float) -> Order:
    """Turn until `robot` faces `direction` (rad).

    The robot pivots around the ball, which barely moves, unless it must or can quickly turn in place.
    """
    is_grip_strong = situation.settings.robot.has_strong_dribbler
    if robot.velocity.length > MAX_PIVOT_SPEED_M_S and not is_grip_strong:  # a turn would lose the ball
        return carry(situation, situation.ball.position + robot.velocity * BRAKING_LOOKAHEAD_S, robot.heading)
    is_on_edge = is_on_area_edge(situation.field, robot.position, EDGE_RECOVERY_M)
    opponents = [
        position
        for opponent in situation.theirs.values()
        if robot.position.distance_to(
            position := opponent.position + opponent.velocity * SHIELDING_LOOKAHEAD_S
        )
        < SHIELDING_RANGE_M
    ]
    if opponents or is_on_edge or is_grip_strong:
        return _turn_in_place(situation, robot, direction, opponents, is_on_edge)
    angle_step = clamp(wrap_angle(direction - robot.heading), -PIVOT_LOOKAHEAD_RAD, PIVOT_LOOKAHEAD_RAD)
    ball = robot.position + Vec.polar(robot.heading, situation.contact_distance)
    target = ball - Vec.polar(robot.heading + angle_step, situation.contact_distance)
    max_spin = situation.settings.robot.scale_turn_rate(CARRY_ANGULAR_SPEED_RAD_S)
    return Order(target, direction, max_spin=max_spin, ball_clearance=None, dribble=1.0)


def _turn_in_place(
    situation: Situation, robot: Robot, direction: float, opponents: list[Vec], is_on_edge: bool
) -> Order:
    """Turn to `direction` (rad) by the arc that keeps the ball farthest from `opponents`."""

    def compute_cost(arc: float) -> float:
        cost = abs(arc) - TURN_HYSTERESIS_S * robot.spin * math.copysign(1, arc)
        for position in opponents:
            bearing = (robot.position.angle_to(position) - robot.heading) * math.copysign(1, arc) % math.tau
            if bearing < abs(arc):
                intrusion = SHIELDING_RANGE_M - max(BLOCKING_RANGE_M, robot.position.distance_to(position))
                cost += BLOCKED_ARC_COST_RAD * intrusion / (SHIELDING_RANGE_M - BLOCKING_RANGE_M)
        return cost

    short_arc = wrap_angle(direction - robot.heading)
    arc = short_arc
    if abs(short_arc) >= MAX_UNSHIELDED_TURN_RAD:
        arc = min(short_arc, short_arc - math.copysign(math.tau, short_arc), key=compute_cost)
    if is_on_edge:
        gap = situation.field.get_distance_to_their_area(robot.position) - EDGE_GAP_M
        target = robot.position.toward(situation.field.their_goal, gap)
    elif not opponents:
        target = robot.predict_stop(situation.limits.braking)
    else:
        nearest = min(opponents, key=robot.position.distance_to)
        target = robot.position.toward(nearest, -SHIELDING_OFFSET_M * min(1.0, abs(arc)))
    heading = robot.heading + clamp(arc, -math.pi / 2, math.pi / 2)
    order = Order(target, heading, ball_clearance=None, dribble=1.0)
    return _limit_to_dribbler(situation, order, IN_PLACE_ANGULAR_SPEED_RAD_S)


def release_ball(robot: Robot, is_forward_tap: bool) -> Order:
    """End a carry before it is a foul: tap the ball and reverse.

    Unless `is_forward_tap`, the ball gets the minimum kick speed relative to the field.
    """
    forward = Vec.polar(robot.heading)
    target = robot.position - forward * RELEASE_BACKOFF_M
    reverse_speed = max(0.0, -robot.velocity.dot(forward))  # or the ball would roll after the robot
    speed = (
        TAP_BASE_SPEED_M_S + TAP_SPEED_GAIN * robot.velocity.length
        if is_forward_tap
        else MIN_KICKER_SPEED_M_S
    )
    return Order(target, robot.heading, ball_clearance=None, kick_speed=speed + reverse_speed)
