"""Classifies a ball contact as a shot, a pass, a clearance or no kick."""

import math

from golazo.model.ball_model import GRAVITY_M_S2
from golazo.model.color import Color
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.snapshot import COLOR, X
from golazo_tools.referee.match_event import EventKind
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.touches import Touch

MIN_KICK_SPEED_M_S = 1.0  # of the ball, both absolute and relative to the robot
MAX_REBOUND_SPEED_RATIO = 0.7  # outgoing over incoming ball speed; a lower ratio is a rebound
MAX_KICK_ANGLE_RAD = math.radians(60)  # from the heading; wide enough for one-touch kicks
MIN_SHOT_SPEED_M_S = 3.0
SHOT_MARGIN_M = 0.3  # a kick this far outside a post still counts as a shot
MAX_PASS_ANGLE_RAD = math.radians(30)  # from the direction of a teammate; otherwise the kick is a clearance


def is_kick(touch: Touch, velocity: Vec) -> bool:
    """Return True if `touch` is a kick, given the ball's `velocity` in m/s after it."""
    is_forward = abs(wrap_angle(velocity.angle - touch.robot.heading)) < MAX_KICK_ANGLE_RAD
    is_separating = velocity.distance_to(touch.robot.velocity) > MIN_KICK_SPEED_M_S
    return (
        is_forward
        and is_separating
        and velocity.length > max(MIN_KICK_SPEED_M_S, MAX_REBOUND_SPEED_RATIO * touch.arrival_speed)
    )


def classify_kick(context: RuleContext, touch: Touch, velocity: Vec, chip_speed: float) -> EventKind:
    """Return the kind of the kick `touch`, before its outcome is known.

    `chip_speed` is the vertical speed in m/s, or 0 for a flat kick. A chip that first lands short of the
    opponent's defense area is not a shot.
    """
    kicker, origin = touch.robot, touch.location
    side = find_attack_side(context, kicker.color)
    landing_x = origin.x + velocity.x * 2 * chip_speed / GRAVITY_M_S2
    lands_short = (
        chip_speed > 0 and landing_x * side < context.field.half_length - context.field.defense_depth
    )
    if velocity.length >= MIN_SHOT_SPEED_M_S and velocity.x * side > 0 and not lands_short:
        goal_line_y = origin.y + velocity.y * (side * context.field.half_length - origin.x) / velocity.x
        if abs(goal_line_y) < context.field.goal_width / 2 + SHOT_MARGIN_M:
            return EventKind.SHOT
    is_toward_teammate = any(
        abs(wrap_angle(origin.angle_to(teammate.position) - velocity.angle)) < MAX_PASS_ANGLE_RAD
        for teammate in context.robots.select_team(kicker.color)
        if teammate.id != kicker.id
    )
    return EventKind.PASS if is_toward_teammate else EventKind.CLEARANCE


def find_attack_side(context: RuleContext, color: Color) -> float:
    """Return the sign of x of the goal that team `color` attacks.

    If the referee message does not name the sides, each team defends the goal toward which its extreme robots
    are displaced, since a keeper stays in its goal.
    """
    if context.message.blue_defends_positive_x is not None:
        return context.get_goal_side(color.opponent)
    table = context.robots.table
    own_x, opposing_x = (table[table[:, COLOR] == team.value, X] for team in (color, color.opponent))
    own_center, opposing_center = (x.min() + x.max() if len(x) else 0.0 for x in (own_x, opposing_x))
    return 1.0 if own_center <= opposing_center else -1.0
