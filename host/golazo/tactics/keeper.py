"""The keeper: guarding the goal, saving shots and clearing the ball from the defense area."""

import math

from golazo import draw
from golazo.analysis.foresight import choose_ahead
from golazo.analysis.one_touch import predict_arrival
from golazo.analysis.options import ActionType, BallAction, pass_to, select_best_pass
from golazo.analysis.shot_prediction import predict_shot_direction
from golazo.analysis.situation import Situation
from golazo.analysis.threats import predict_shot_origin
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec, clamp
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.approach import SLOW_APPROACH_SPEED_M_S, STANDOFF_GAP_M, fetch
from golazo.skills.carry import carry
from golazo.skills.go_to import compute_overshoot_target
from golazo.skills.kick import kick
from golazo.tactics.keeper_approach import (
    find_fetch_direction,
    find_kick_direction,
    find_last_resort_direction,
    has_run_up,
)
from golazo.tactics.kick_plan import publish_kick_plan

MIN_SHOT_SPEED_M_S = 0.8  # a slower ball is collected, not saved
ON_TARGET_MARGIN_M = 0.3  # outside a post, since a shot's direction is inaccurate in its first frames
GOAL_LINE_GAP_M = ROBOT_RADIUS_M + 0.03  # the minimum distance from the goal line to the keeper's centre
MIN_PASS_LANE_FACTOR = 0.9  # high, since an intercepted pass from here concedes a goal
MIN_PASS_SPACE_FACTOR = 0.7  # high, since a ball lost by the receiver also concedes one
MIN_CHIP_PROGRESS_M = 3.5  # along x, so that an intercepted chip is far from our goal
PASS_LANE_CLEARANCE_M = 0.5  # an opponent nearer to the pass line cancels the pass
# A ball this far beyond a line may still touch it, since the camera error is 0.04 m.
LINE_TOLERANCE_M = BALL_RADIUS_M + 0.05
REPLAN_DISTANCE_M = 0.08  # of ball displacement; more than the offset between cameras
PULL_DEPTH_M = 0.25  # from the goal line, where the keeper has clearance to turn with the ball
PULL_SPEED_M_S = 0.5  # in reverse, at which a dribbler retains the ball
SHORT_CLEARANCE_DISTANCE_M = 3.0  # an angled kick leaves the defense area but not the field
COLLECTION_HORIZON_S = 1.0  # the keeper collects a ball that is in the defense area after this time
CLEARANCE_HYSTERESIS_M = 0.3  # outside the defense area, within which a started clearance continues
GUARD_ADVANCE_FRACTION = 0.6  # of half the goal's width: the default advance against a frontal shooter
MAX_GUARD_HEADING_RAD = 1.2  # from +x, so that the keeper faces the field
MIN_GOALWARD_SPEED_M_S = 0.1  # along -x; a slower ball is not a shot
SHOT_HORIZON_S = 5.0  # of the ball's path that is checked for a shot
SHORT_SHOT_MARGIN_M = 0.3  # a ball predicted to stop this near the goal line is still a shot
AIRBORNE_HEIGHT_M = 0.05  # a higher ball is blocked at the goal line
AIRBORNE_VERTICAL_SPEED_M_S = 1.0  # a ball that rises faster is blocked at the goal line
MIN_TURN_TIME_S = 0.5  # with less time before the ball arrives, the keeper keeps its heading
WING_WIDTH_FRACTION = 0.6  # of the half width: the y of a clearance's target
CLEARANCE_TOLERANCE_RAD = 0.15  # wide, since a clearance has no receiver


class Keeper:
    """The tactic that saves a shot, clears a slow ball from our defense area, or else guards the goal."""

    def __init__(self) -> None:
        self._option: BallAction | None = None
        self._fetch_direction: float | None = None  # set while the ball must be pulled off the goal line
        self._planned_ball_position = ZERO  # the ball's position when the clearance was planned
        # Of the last frame. It is kept between a playbook's decisions while the ball is in their half.
        self._guard_order: Order | None = None

    def __call__(self, situation: Situation, robot: Robot) -> Order:
        guard_order, self._guard_order = self._guard_order, None
        if (
            situation.game.ball_in_play
            and not robot.has_ball
            and (crossing := _predict_goal_line_crossing(situation))
        ):
            return _save_shot(situation, robot, crossing)
        if situation.game.phase is Phase.PLAY and self._is_ball_collectable(situation, robot):
            return self._clear_ball(situation, robot)
        self._option = self._fetch_direction = None
        is_interim = situation.contenders is not None
        if not (guard_order and is_interim and situation.ball.position.x > 0):
            guard_order = guard_goal(situation, predict_shot_origin(situation))
        self._guard_order = guard_order
        return guard_order

    def _is_ball_collectable(self, situation: Situation, robot: Robot) -> bool:
        """Return whether the ball is slow or held, and in our defense area or about to roll into it."""
        ball, field = situation.ball, situation.field
        area_margin = LINE_TOLERANCE_M if self._option is None else CLEARANCE_HYSTERESIS_M
        speed = ball.speed
        if (
            (speed >= MIN_SHOT_SPEED_M_S and not robot.has_ball)
            or field.get_distance_to_our_area(ball.position) > area_margin + speed * COLLECTION_HORIZON_S
            or not field.contains(ball.position, LINE_TOLERANCE_M)
        ):
            return False
        is_pushing = robot.position.distance_to(ball.position) < situation.contact_distance + STANDOFF_GAP_M
        predicted_position = ball.position if is_pushing else ball.predict_position(COLLECTION_HORIZON_S)
        return field.get_distance_to_our_area(predicted_position) < area_margin

    def _clear_ball(self, situation: Situation, robot: Robot) -> Order:
        """Kick the ball out of the defense area, after pulling it off the goal line if necessary."""
        ball = situation.ball.position
        if self._fetch_direction is not None and ball.x < situation.field.our_goal.x + PULL_DEPTH_M:
            if robot.has_ball:
                return carry(situation, ball + Vec(PULL_DEPTH_M, 0.0), robot.heading, speed=PULL_SPEED_M_S)
            if ball.distance_to(self._planned_ball_position) < REPLAN_DISTANCE_M:
                return _fetch_from_goal_line(situation, robot, self._fetch_direction)
        was_displaced = (
            not robot.has_ball and ball.distance_to(self._planned_ball_position) > REPLAN_DISTANCE_M
        )
        if self._option is None or self._fetch_direction is not None or was_displaced:
            self._plan_clearance(situation, self._option or _select_clearance(situation, robot))
        elif _is_flat_pass_blocked(situation, self._option):
            self._plan_clearance(situation, _create_wing_clearance(situation))
        if self._option is None or self._fetch_direction is not None:
            return _fetch_from_goal_line(situation, robot, self._fetch_direction)
        publish_kick_plan(situation, robot, ball, self._option)
        return kick(situation, robot, self._option)

    def _plan_clearance(self, situation: Situation, preferred: BallAction) -> None:
        """Select `preferred` if the goal's walls allow its run-up, or else another kick or a pull."""
        ball = situation.ball.position
        self._option, self._fetch_direction, self._planned_ball_position = preferred, None, ball
        preferred_direction = ball.angle_to(preferred.target)
        if has_run_up(situation, preferred_direction):
            return
        direction = find_kick_direction(situation, preferred_direction)
        if direction is None and not situation.settings.robot.has_dribbler:
            direction = find_last_resort_direction(situation)
        if direction is None:
            self._fetch_direction = find_fetch_direction(situation)
        elif (
            situation.settings.robot.has_dribbler
            and abs(ball.y) < situation.field.goal_width / 2 - PULL_DEPTH_M
        ):
            self._fetch_direction = direction  # a kick from here would cross the front of our goal
        else:
            self._option = _create_clearance(
                situation, ball + Vec.polar(direction, SHORT_CLEARANCE_DISTANCE_M)
            )


def _fetch_from_goal_line(situation: Situation, robot: Robot, direction: float | None) -> Order:
    """Fetch the ball facing `direction`. Only the final approach is slow, to meet the holding limit."""
    order = fetch(situation, robot, direction)
    is_closing = (
        robot.position.distance_to(situation.ball.position) < situation.contact_distance + STANDOFF_GAP_M
    )
    if is_closing and order.ball_clearance is None:
        order.max_speed = SLOW_APPROACH_SPEED_M_S
    return order


def guard_goal(situation: Situation, shooter: Vec, advance_distance: float | None = None) -> Order:
    """Return an order that centres the keeper in the goal angle that our defenders leave open to `shooter`.

    `advance_distance` is the distance from the goal line in metres; None derives it from the shot's angle.
    """
    goal, half_goal_width = situation.field.our_goal, situation.field.goal_width / 2
    shooter = Vec(max(shooter.x, goal.x + GOAL_LINE_GAP_M), shooter.y)
    direction = predict_shot_direction(situation, shooter)
    goal_line_point = Vec(goal.x, shooter.y + (goal.x - shooter.x) * math.tan(direction))
    if advance_distance is None:
        advance_distance = (
            GUARD_ADVANCE_FRACTION
            * half_goal_width
            * (shooter.x - goal.x)
            / shooter.distance_to(goal_line_point)
        )
    target = goal_line_point.toward(shooter, advance_distance)
    target = Vec(max(target.x, goal.x + GOAL_LINE_GAP_M), target.y)
    heading = clamp(goal_line_point.angle_to(shooter), -MAX_GUARD_HEADING_RAD, MAX_GUARD_HEADING_RAD)
    return Order(target, heading, ball_clearance=None)


def _predict_goal_line_crossing(situation: Situation) -> Vec | None:
    """Return the point at which the ball will enter our goal, or None if it is not on target."""
    ball, goal = situation.ball, situation.field.our_goal
    if ball.velocity.x > -MIN_GOALWARD_SPEED_M_S or ball.position.x < goal.x:
        return None
    y = ball.position.y + ball.velocity.y * (goal.x - ball.position.x) / ball.velocity.x
    is_on_target = abs(y) < situation.field.goal_width / 2 + ON_TARGET_MARGIN_M
    if is_on_target and ball.predict_position(SHOT_HORIZON_S).x <= goal.x + SHORT_SHOT_MARGIN_M:
        return Vec(goal.x, y)
    return None


def _save_shot(situation: Situation, robot: Robot, crossing: Vec) -> Order:
    """Return an order that blocks the ball's path to `crossing` on the goal line."""
    ball = situation.ball
    deepest_point = crossing.toward(ball.position, GOAL_LINE_GAP_M * ball.speed / -ball.velocity.x)
    is_airborne = ball.state.z > AIRBORNE_HEIGHT_M or ball.state.vz > AIRBORNE_VERTICAL_SPEED_M_S
    blocking_point = (
        deepest_point if is_airborne else robot.position.project_onto_segment(deepest_point, ball.position)
    )
    draw.line("keeper.shot", ball.position, crossing, draw.RED)
    time_left = predict_arrival(ball, blocking_point).time
    # Turning uses wheel traction, and any side of the robot stops a ball.
    heading = robot.heading if time_left < MIN_TURN_TIME_S else ball.velocity.angle + math.pi
    target = compute_overshoot_target(situation, robot, blocking_point, time_left)
    return Order(target, heading, ball_clearance=None, contests=True, dribble=1.0)


def _select_clearance(situation: Situation, robot: Robot) -> BallAction:
    """Return the best pass if it is flat and safe, or else a long chip to a teammate or the wing."""
    option = select_best_pass(situation, robot, situation.ball.position, None)
    is_safe = (
        option
        and option.factors["lane"] >= MIN_PASS_LANE_FACTOR
        and option.factors["space"] > MIN_PASS_SPACE_FACTOR
    )
    if option and is_safe and not option.chip:
        return option
    ball = situation.ball.position
    option = choose_ahead(situation, robot, ball, None)
    is_long_chip = option.chip and option.target.x - ball.x > MIN_CHIP_PROGRESS_M
    return option if is_long_chip else _create_wing_clearance(situation)


def _is_flat_pass_blocked(situation: Situation, option: BallAction) -> bool:
    if option.receiver is None or option.chip:
        return False
    return (
        situation.compute_opponent_clearance(situation.ball.position, option.target) < PASS_LANE_CLEARANCE_M
    )


def _create_wing_clearance(situation: Situation) -> BallAction:
    """Return a clearance to the wing at the halfway line: a chip, if the robot has a chipper."""
    ball, field = situation.ball.position, situation.field
    return _create_clearance(
        situation, Vec(0.0, math.copysign(field.half_width * WING_WIDTH_FRACTION, ball.y))
    )


def _create_clearance(situation: Situation, target: Vec) -> BallAction:
    option = pass_to(
        situation, situation.ball.position, target, None, chip=situation.settings.robot.has_chipper
    )
    option.action_type, option.tolerance = ActionType.CLEARANCE, CLEARANCE_TOLERANCE_RAD
    return option
