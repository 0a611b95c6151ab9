"""The default selection of a ball action. A score is the expected goals for us minus those against us."""

import math
from typing import NamedTuple

from golazo.analysis.adaptation import PassKind
from golazo.analysis.aim import NO_MARGIN_M, Aim, AimLimits, find_aim
from golazo.analysis.area_edge import is_on_area_edge
from golazo.analysis.one_touch import create_running_shot, is_one_touch_possible, predict_arrival
from golazo.analysis.options import (
    MAX_AIM_TOLERANCE_RAD,
    ActionType,
    BallAction,
    clearance,
    generate_pass_candidates,
    select_best_action,
    shot,
)
from golazo.analysis.outcome_model import apply_pass_offsets, get_weight_table
from golazo.analysis.pass_value import (
    INFEASIBLE_SCORE,
    BallControl,
    compute_pass_features,
    reject_blocked_passes,
    rescore_passes,
)
from golazo.analysis.passes import (
    MAX_ONE_TOUCH_SHOT_ANGLE_RAD,
    OPPONENT_CLOSING_SPEED_M_S,
    SCORE,
    TURN_RATE_RAD_S,
)
from golazo.analysis.position_value import FieldLayout, create_field_layout
from golazo.analysis.shot_value import (
    ShotPlan,
    compute_dribble_value,
    compute_turnover_value,
    evaluate_drag_shot,
    evaluate_shot,
)
from golazo.analysis.situation import Situation
from golazo.model.arrays import Table
from golazo.model.geometry import Vec, clamp, wrap_angle
from golazo.model.world import Robot

MAX_ARRIVAL_DELAY_S = 1.0  # the opponents' positions are unpredictable beyond this
MAX_TURN_RATE_RAD_S = 5.0  # with any dribbler: the wheels limit the angular acceleration
MIN_GOAL_PROBABILITY = 0.04  # a worse shot only gives the ball away, which the value of a miss does not show

DRIBBLE_KICK_LENGTH_M = 1.2
DRIBBLE_CHECK_DISTANCE_M = DRIBBLE_KICK_LENGTH_M * 2 / 3  # the point at which the free space is measured
DRIBBLE_EXTRA_SPEED_M_S = 1.0  # above the robot's speed, so that the contact visibly ends
MIN_DRIBBLE_SPEED_M_S, MAX_DRIBBLE_SPEED_M_S = 1.3, 2.0
DRIBBLE_TOLERANCE_RAD = 0.15  # wide, because the robot follows the ball
DRIBBLE_RECOVERY_TIME_S = 0.5  # until the robot has the ball again and is aligned for a shot
MIN_DRIBBLE_SPACE_M, SAFE_DRIBBLE_SPACE_M = 1.3, 2.1  # distance to the nearest opponent
MIN_DRIBBLE_RETENTION, MAX_DRIBBLE_RETENTION = 0.7, 0.9  # probability of keeping the ball at those distances


class _Kick(NamedTuple):
    """The inputs that the evaluations of all actions share."""

    robot: Robot
    origin: Vec
    control: BallControl
    layout: FieldLayout
    poachers: Table  # our other robots on the edge of their defense area
    weights: Table


def choose_ahead(
    situation: Situation, robot: Robot, origin: Vec, current_action: BallAction | None
) -> BallAction:
    """Select the shot, pass, clearance or dribble with the highest expected value, by the fitted models.

    Args:
        situation: The current frame.
        robot: Our robot that will kick.
        origin: The position of the ball, or the point where `robot` will intercept it, in metres.
        current_action: The previous selection, which gets a hysteresis bonus, or None.

    Returns:
        The best action. Its `score` is the expected goal difference.
    """
    field, strategy = situation.field, situation.settings.strategy
    control = _predict_ball_control(situation, robot, origin)
    is_poacher = [
        teammate is not robot and is_on_area_edge(field, teammate.position)
        for teammate in situation.ours.values()
    ]
    poachers = situation.world.our_table.compress(is_poacher, axis=0)
    weights = apply_pass_offsets(get_weight_table(strategy), situation.blackboard.adaptation.offsets)
    kick = _Kick(robot, origin, control, create_field_layout(field), poachers, weights)
    actions = [_evaluate_clearance(situation, kick)]
    is_dragging = (
        robot.has_ball and current_action is not None and current_action.action_type is ActionType.DRAG_SHOT
    )
    if not is_dragging:  # a drag shot finds its own gap, and any other would first brake
        actions.insert(0, _evaluate_shot(situation, kick))
    if control.can_drag and situation.game.ball_in_play:
        actions.append(_evaluate_drag_shot(situation, kick))
    if situation.game.ball_in_play and (dribble := _evaluate_dribble(situation, kick)):
        actions.append(dribble)
    for action in actions:
        if current_action and current_action.action_type is action.action_type:
            action.score += strategy.kick_hysteresis
    if best_pass := _evaluate_passes(situation, kick, current_action):
        actions.append(best_pass)
    return select_best_action(actions)


def _predict_ball_control(situation: Situation, robot: Robot, origin: Vec) -> BallControl:
    ball, robot_settings = situation.ball, situation.settings.robot
    turn_rate = min(MAX_TURN_RATE_RAD_S, robot_settings.scale_turn_rate(TURN_RATE_RAD_S))
    delay, source_direction = 0.0, math.nan
    if origin != ball.position and not robot.has_ball:
        delay = min(MAX_ARRIVAL_DELAY_S, predict_arrival(ball, origin).time)
        source_direction = ball.velocity.angle + math.pi
    return BallControl(delay, source_direction, turn_rate, robot_settings.has_strong_dribbler)


def _evaluate_passes(
    situation: Situation, kick: _Kick, current_action: BallAction | None
) -> BallAction | None:
    """Return the pass with the highest expected value, or None if no pass can arrive."""
    candidates = generate_pass_candidates(situation, kick.robot, kick.origin, current_action)
    if candidates is None:
        return None
    passer, targets, ratings = candidates.passer, candidates.targets, candidates.ratings
    strategy = situation.settings.strategy
    surroundings = kick.poachers, situation.world.their_table, kick.layout, situation.ball.model
    completions = rescore_passes(
        passer, kick.control, targets, ratings, *surroundings, kick.weights, strategy.turnover_penalty
    )
    if candidates.has_current_pass and completions[-1]:
        ratings[-1, SCORE] += strategy.kick_hysteresis
    reject_blocked_passes(
        passer, kick.control.delay, kick.robot.id, situation.world.our_table, targets, ratings
    )
    action, row = candidates.select_best(situation), ratings[:, SCORE].argmax()
    if action.score == INFEASIBLE_SCORE:
        return None
    speed, features, reception, loss = compute_pass_features(
        passer, kick.control, targets[row], ratings[row], action.chip, *surroundings
    )
    action.factors["probability"] = float(completions[row])
    action.features = [features, reception, loss]
    action.pass_kind = (
        PassKind.CHIP if action.chip else PassKind.CROSS if features.is_cross else PassKind.FLAT
    )
    if not action.chip:
        action.speed = speed
    return action


def _evaluate_shot(situation: Situation, kick: _Kick) -> BallAction:
    """Return the shot: on the move if that is possible, and otherwise from the kick's origin."""
    robot, delay = kick.robot, kick.control.delay
    action = create_running_shot(situation, robot, kick.origin, delay) if delay else None
    action = action or shot(situation, kick.origin, robot.heading, delay)
    origin = action.running_origin or kick.origin
    limits = AimLimits(robot.heading, math.pi)
    if delay and is_one_touch_possible(situation.ball, origin, action.target, MAX_ONE_TOUCH_SHOT_ANGLE_RAD):
        limits = AimLimits(
            robot.heading, math.pi, kick.control.source_direction, MAX_ONE_TOUCH_SHOT_ANGLE_RAD
        )
    turn_time = abs(wrap_angle(origin.angle_to(action.target) - robot.heading)) / kick.control.turn_rate
    aim = find_aim(situation, origin, delay or turn_time, limits) or Aim(action.target, NO_MARGIN_M)
    if not action.running_origin:
        action.target = aim.target
    action.factors["margin"] = aim.margin
    plan = ShotPlan(
        float(origin.x),
        float(origin.y),
        float(robot.heading),
        float(action.target.y),
        action.factors["chance"],
        action.factors["pressure"],
        action.running_origin is not None,
        aim.margin,
    )
    action.score, action.factors["probability"], *action.features = evaluate_shot(
        plan,
        kick.control,
        situation.world.their_table,
        kick.layout,
        situation.shot_parameters,
        situation.ball.model,
        kick.weights,
    )
    return _apply_shot_bonus(situation, action)


def _evaluate_drag_shot(situation: Situation, kick: _Kick) -> BallAction:
    goal, speed = situation.field.their_goal, situation.shot_parameters.speed
    action = BallAction(ActionType.DRAG_SHOT, 0.0, goal, speed, MAX_AIM_TOLERANCE_RAD)
    action.score, action.factors["probability"], *action.features = evaluate_drag_shot(
        complex(*kick.origin),
        0.0 if kick.robot.has_ball else min(MAX_ARRIVAL_DELAY_S, situation.get_interception(kick.robot).time),
        situation.blackboard.carry_duration,
        situation.world.their_table,
        kick.layout,
        kick.weights,
    )
    return _apply_shot_bonus(situation, action)


def _apply_shot_bonus(situation: Situation, action: BallAction) -> BallAction:
    """Return the shot `action` with `strategy.shot_bonus`, or as infeasible if it will hardly score."""
    if action.factors["probability"] < MIN_GOAL_PROBABILITY:
        action.score = INFEASIBLE_SCORE
    action.score += situation.settings.strategy.shot_bonus
    return action


def _compute_loss_value(situation: Situation, kick: _Kick, loss_x: float) -> float:
    """Return the value of losing the ball at `loss_x`, as that of a failed pass."""
    value = compute_turnover_value(
        kick.origin.x, kick.origin.y, loss_x, kick.control.can_drag, kick.layout, kick.weights
    )
    return value - situation.settings.strategy.turnover_penalty


def _evaluate_clearance(situation: Situation, kick: _Kick) -> BallAction:
    """Return the clearance, scored as a turnover at its target, or nearer if the robot is under pressure."""
    origin = kick.origin
    action = clearance(situation, origin, kick.robot.heading)
    kick_probability = action.factors["pressure"]
    loss_x = origin.x + (action.target.x - origin.x) * kick_probability
    action.score = _compute_loss_value(situation, kick, loss_x)
    return action


def _evaluate_dribble(situation: Situation, kick: _Kick) -> BallAction | None:
    """Return a short kick toward their goal for the robot to follow, or None if the space is insufficient.

    The ball is kicked because dribbling it for more than 1 m is a foul.
    """
    origin, robot_speed = kick.origin, kick.robot.velocity.length
    target = origin.toward(situation.field.their_goal, DRIBBLE_KICK_LENGTH_M)
    space = situation.opponent_distance(origin.toward(target, DRIBBLE_CHECK_DISTANCE_M))
    space -= OPPONENT_CLOSING_SPEED_M_S * kick.control.delay
    overrun_distance = DRIBBLE_KICK_LENGTH_M / 2 + robot_speed * DRIBBLE_RECOVERY_TIME_S
    if space < MIN_DRIBBLE_SPACE_M or situation.field.get_distance_to_their_area(target) < overrun_distance:
        return None
    space_factor = min(1.0, (space - MIN_DRIBBLE_SPACE_M) / (SAFE_DRIBBLE_SPACE_M - MIN_DRIBBLE_SPACE_M))
    retention = MIN_DRIBBLE_RETENTION + (MAX_DRIBBLE_RETENTION - MIN_DRIBBLE_RETENTION) * space_factor
    opponents, shot_parameters = situation.world.their_table, situation.shot_parameters
    score = retention * compute_dribble_value(
        target.x,
        target.y,
        kick.control.can_drag,
        kick.poachers,
        opponents,
        kick.layout,
        shot_parameters,
        situation.ball.model,
        kick.weights,
    )
    score += (1 - retention) * _compute_loss_value(situation, kick, target.x)
    speed = clamp(robot_speed + DRIBBLE_EXTRA_SPEED_M_S, MIN_DRIBBLE_SPEED_M_S, MAX_DRIBBLE_SPEED_M_S)
    return BallAction(ActionType.DRIBBLE, score, target, speed, DRIBBLE_TOLERANCE_RAD)
