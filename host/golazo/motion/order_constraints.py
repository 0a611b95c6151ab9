"""Applies the rules and the settings' limits to an order."""

import cmath
import math

from golazo.model.jit import subkernel
from golazo.model.rules import BALL_RADIUS_M, MAX_BALL_SPEED_M_S, ROBOT_RADIUS_M
from golazo.model.vector_math import limit_norm, wrap_angle
from golazo.motion.control import ControllerParameters
from golazo.motion.records import CommandRecord, ConstrainedRequest, OrderRecord
from golazo.motion.rule_constraints import ActiveRules, project_to_goal_line

_DETECTION_TIMEOUT_S = 0.6  # an undetected robot is then stopped; a poor camera may detect it every 0.5 s
_MIN_BALL_CLEARANCE_M = 0.03  # from the hull, for a robot that must not touch the ball
_MAX_BALL_CLEARANCE_M = 2.0  # a larger clearance could close the whole field
_BALL_SPEED_LIMIT_M_S = MAX_BALL_SPEED_M_S - 0.4  # leaves a margin for the kicker's variance
_MAX_TARGET_MAGNITUDE = 20.0  # m and m/s; beyond any wall, and faster than any ball


@subkernel
def _set_target(request: ConstrainedRequest, order: OrderRecord, active_rules: ActiveRules) -> None:
    """Set the bounded target of `request`, or make it idle if that is not finite, so no NaN propagates."""
    target, velocity = order.target, order.target_velocity
    if order.id == active_rules.keeper_id and active_rules.is_keeper_confined_to_line:
        target, velocity = project_to_goal_line(active_rules, target), 0j
    request.is_idle = not cmath.isfinite(target + velocity + order.heading)
    request.target = limit_norm(target, _MAX_TARGET_MAGNITUDE)
    request.target_velocity = limit_norm(velocity, _MAX_TARGET_MAGNITUDE)
    request.heading = wrap_angle(order.heading)


@subkernel
def constrain_order(
    order: OrderRecord,
    unseen: float,
    active_rules: ActiveRules,
    parameters: ControllerParameters,
    max_kick_speed: float,
    is_our_kick: bool,
    request: ConstrainedRequest,
    command: CommandRecord,
) -> None:
    """Fill `request` from `order`, and set the id, kicker and dribbler fields of `command`.

    `unseen` is the time in seconds since the robot's last detection. `is_our_kick` is True if one of our
    robots caused the ball's current motion.
    """
    request.id = command.id = order.id
    command.kick_speed, command.chip, command.dribble = 0.0, False, 0.0
    command.discharge = active_rules.is_halted or unseen > _DETECTION_TIMEOUT_S
    if order.is_absent or command.discharge:
        request.is_idle, request.min_ball_distance = True, 0.0
        return
    is_keeper = order.id == active_rules.keeper_id
    constraints = active_rules.constraints[int(is_keeper)][int(order.takes_restart)]
    can_touch_ball = constraints.can_touch_ball and order.id != active_rules.barred_id
    if can_touch_ball and order.kick_speed > 0:
        command.kick_speed, command.chip = min(order.kick_speed, max_kick_speed), order.chip
    if can_touch_ball and order.dribble > 0:
        command.dribble = min(order.dribble, 1.0)

    _set_target(request, order, active_rules)
    request.max_speed = min(min(parameters.max_speed, order.max_speed), constraints.max_speed)
    request.max_acceleration = order.max_acceleration
    request.max_spin = min(parameters.max_spin, order.max_spin)
    if can_touch_ball and order.allows_ball_contact:
        request.min_ball_distance = 0.0
    else:
        clearance = (
            order.ball_clearance if can_touch_ball else max(_MIN_BALL_CLEARANCE_M, order.ball_clearance)
        )
        request.min_ball_distance = ROBOT_RADIUS_M + BALL_RADIUS_M + min(_MAX_BALL_CLEARANCE_M, clearance)
    request.closed_zone_mask = constraints.closed_zone_mask
    request.transit_zone_mask = constraints.transit_zone_mask
    request.is_contesting, request.is_dribbling = order.contests, command.dribble > 0
    request.has_thermal_reserve = (
        is_keeper or order.contests or order.takes_restart or order.allows_ball_contact
    )
    request.must_avoid_ball = is_our_kick or not can_touch_ball


@subkernel
def limit_kick_speed(command: CommandRecord) -> None:
    """Limit `command.kick_speed` to the legal speed, given that the robot's velocity adds to the ball's."""
    max_forward_speed = math.sqrt(max(0.0, _BALL_SPEED_LIMIT_M_S**2 - command.left**2))
    command.kick_speed = min(command.kick_speed, max(0.0, max_forward_speed - max(0.0, command.forward)))
