"""Reconstructs a kick that a robot in front of the kicker deflects within about two camera frames.

The two robots hide the ball, so tracks show little or nothing of its first direction. A kicker launches a
slow ball along its heading, which the tracks do show.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from golazo.model.geometry import Vec, wrap_angle
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.touches import MAX_CONTACT_GAP_M, Touch

MAX_OBSTRUCTION_DISTANCE_M = 0.2  # of the ball's travel; two frames of a shot
PATH_MARGIN_M = 0.02  # for errors in the heading and the positions
MAX_ARRIVAL_SPEED_M_S = 1.5  # a faster ball does not leave along the heading
MAX_DRIBBLER_ANGLE_RAD = 0.5  # between the heading and a ball on the kicker
MAX_LAUNCH_ERROR_RAD = 0.2  # between the heading and an undeflected ball


@dataclass(slots=True)
class Obstruction:
    """A robot in the path of a kick."""

    launch_angle: float  # rad
    contact: Touch  # predicted, until `is_observed`
    is_observed: bool = False

    def has_deflected_ball(self, velocity: Vec) -> bool:
        return abs(wrap_angle(velocity.angle - self.launch_angle)) > MAX_LAUNCH_ERROR_RAD


def find_obstruction(
    context: RuleContext, touch: Touch, recent_touches: Iterable[Touch]
) -> Obstruction | None:
    """Return the robot in the path of the kick `touch`, in the first frame with the ball's new speed."""
    kicker, velocity = touch.robot, context.ball_velocity
    if touch.arrival_speed > MAX_ARRIVAL_SPEED_M_S:
        return None
    # A tracker keeps a hidden ball on the dribbler of a kicker that turns on, so the last touch can be late.
    kick_time = context.time - touch.location.distance_to(context.ball_position) / velocity.length
    own_touches = (recent for recent in recent_touches if recent.robot.key == kicker.key)
    launch = min(own_touches, key=lambda recent: abs(recent.time - kick_time), default=touch)
    origin, angle = launch.location, launch.robot.heading
    if abs(wrap_angle(launch.robot.position.angle_to(origin) - angle)) > MAX_DRIBBLER_ANGLE_RAD:
        return None
    contact_distance = ROBOT_RADIUS_M + BALL_RADIUS_M
    end = origin + Vec.polar(angle, MAX_OBSTRUCTION_DISTANCE_M)
    obstacles = [
        robot
        for robot in context.robots.select_near_segment(origin, end, contact_distance + PATH_MARGIN_M)
        if robot.key != kicker.key
    ]
    obstacle = min(obstacles, key=lambda robot: robot.position.distance_to(origin), default=None)
    # A robot that was already at the ball may itself be the kicker.
    if (
        obstacle is None
        or (gap := obstacle.compute_ball_gap(origin - obstacle.position)) < 2 * MAX_CONTACT_GAP_M
    ):
        return None
    is_before_contact = origin.distance_to(context.ball_position) < gap - PATH_MARGIN_M
    if is_before_contact and abs(wrap_angle(velocity.angle - angle)) < MAX_LAUNCH_ERROR_RAD:
        angle = velocity.angle
    time = touch.time + gap / velocity.length
    return Obstruction(angle, Touch(time, obstacle, origin + Vec.polar(angle, gap), velocity.length, 0.0))
