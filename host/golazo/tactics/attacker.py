"""The attacker: the robot that takes the ball, and shoots or passes."""

import math
from collections.abc import Callable

from golazo.analysis.blocked_pass import chip_if_blocked
from golazo.analysis.foresight import choose_ahead
from golazo.analysis.one_touch import predict_arrival, revise_aim
from golazo.analysis.options import ActionType, BallAction
from golazo.analysis.situation import Situation
from golazo.analysis.threats import predict_shot_origin
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.approach import fetch
from golazo.skills.carry import DribbleDistanceTracker, release_ball
from golazo.skills.go_to import go_to
from golazo.skills.kick import KICK_SPEED_LIMIT_M_S, arm_kicker, kick
from golazo.skills.receive import (
    can_redirect,
    find_reception_point,
    is_ball_incoming,
    receive_at,
    redirect_at,
)
from golazo.skills.running_shot import shoot_running
from golazo.skills.tackle import block, tackle
from golazo.tactics import loose_ball
from golazo.tactics.drag_shot import DragShot
from golazo.tactics.kick_plan import publish_kick_plan
from golazo.tactics.loose_ball import AREA_MARGIN_M, CLOSE_RANGE_M, MAX_CHASE_SPEED_M_S

# (situation, robot, kick origin, current option) -> selected option
type OptionSelector = Callable[[Situation, Robot, Vec, BallAction | None], BallAction]

DECISION_PERIOD_S = 0.1  # a robot cannot act on more frequent decisions
# Until the kick is this near, decisions only position the receiver, and a longer period suffices.
PREPARATION_TIME_S, EARLY_DECISION_PERIOD_S = 0.6, 0.25
MAX_POSTPONEMENT_S = 0.025  # of a decision, in frames with other costly analysis
RECEPTION_HOLD_TIME_S = 0.1  # the world is a prediction, and shows the ball's arrival early
COMMITMENT_TIME_S = 0.35  # before the ball arrives, from which only small turns are possible
LATE_TURN_RATE_RAD_S = 2.5  # bounds those turns
FINAL_AIM_TIME_S = 0.25  # before a one-touch shot: enough to turn, and too little for their keeper to follow
LANE_CHECK_TIME_S = 0.12  # before a one-touch pass, from which a blocker turns it into a chip
MAX_DRIBBLE_SPEED_M_S = 1.6  # a ball that is tapped ahead at full speed cannot be recovered
RECEPTION_HOLD_RANGE_M = 0.3  # from the reception target, within which its order is held
AREA_LOOKAHEAD_S = 0.1  # for which a robot with the ball is extrapolated toward their defense area
AREA_RELEASE_SPEED_M_S = 1.5  # of its kick if it faces away from their goal
KEEPER_BLOCK_DISTANCE_M = 0.4  # in front of their defense area, while their keeper has the ball
OUTLET_DEPTH_DIVISOR = 3  # we wait for our keeper's kick a third of the half length into our half
OUTLET_WIDTH_FRACTION = 0.6  # of the half width: the y of that position


class Attacker:
    """The tactic that intercepts, tackles or fetches the ball, and then kicks it.

    Args:
        select_option: Selects the kick, such as `choose_ahead` or `choose`.
    """

    def __init__(self, select_option: OptionSelector = choose_ahead) -> None:
        self._select_option = select_option
        self._option: BallAction | None = None
        self._selected_at, self._selected_robot_id = -math.inf, -1
        self._reception_order: Order | None = None
        self._reception_timestamp = -math.inf
        self._is_running = False  # whether `_reception_order` is that of a running shot
        self._dribble_tracker = DribbleDistanceTracker()
        self._drag_shot: DragShot | None = None  # set if the last frame executed one

    def __call__(self, now: Situation, robot: Robot) -> Order:
        """Compute the attacker's order.

        Args:
            now: The current situation.
            robot: The robot that executes the order.

        Returns:
            The order for this frame.
        """
        drag_shot, self._drag_shot = self._drag_shot, None
        is_carry_too_long = self._dribble_tracker.is_limit_reached(now, robot)
        now.blackboard.carry_duration = self._dribble_tracker.get_duration(now.time)
        if is_carry_too_long:
            return release_ball(robot, loose_ball.is_toward_their_goal(now, robot.heading))
        if order := _leave_their_area(now, robot):
            return order
        if loose_ball.is_ball_leaving_field(now, robot):
            return go_to(now, now.field.clamp(robot.position))
        is_opponent_first = not robot.has_ball and loose_ball.is_opponent_first(now, robot)
        was_receiving = now.time - self._reception_timestamp < RECEPTION_HOLD_TIME_S
        # Interceptions assume that a robot stops on the ball's path, so they do not apply to a running shot.
        is_committed = was_receiving and self._is_running
        if not robot.has_ball and (is_committed or not is_opponent_first) and is_ball_incoming(now, robot):
            self._reception_order, self._reception_timestamp = self._receive_ball(now, robot), now.time
            return self._reception_order
        if was_receiving and self._reception_order and self._is_reception_held(robot, self._reception_order):
            return self._reception_order
        interception = now.get_interception(robot)
        is_close = robot.position.distance_to(now.ball.position) < CLOSE_RANGE_M
        if not robot.has_ball and loose_ball.is_keeper_ball(now, interception.point, is_close):
            return _wait_for_keeper(now, interception.point)
        opponent = now.their_interception[0]
        if opponent and opponent.has_ball and not robot.has_ball:
            order = tackle(now, robot, opponent)
        elif is_opponent_first:
            order = block(now, robot, predict_shot_origin(now))
        elif now.ball.speed > MAX_CHASE_SPEED_M_S and (
            not is_close or loose_ball.is_overtaking_required(now, robot)
        ):
            order = go_to(now, now.field.clamp(interception.point))
        else:
            order = self._play_ball(now, robot, drag_shot)
        order.contests = is_close
        return order

    def plan_kick(self, situation: Situation, robot: Robot) -> BallAction:
        """Return the kick for the ball's current position, and publish it to the other robots."""
        time_left = situation.get_interception(robot).time
        if self._start_decision_if_due(situation, robot, time_left) or self._option is None:
            self._selected_at = situation.time
            self._option = self._select_option(situation, robot, situation.ball.position, self._option)
        publish_kick_plan(situation, robot, situation.ball.position, self._option)
        return self._option

    def _is_reception_held(self, robot: Robot, order: Order) -> bool:
        """Return whether `order`, the last one for a reception, stays in effect for `robot`."""
        return robot.id == self._selected_robot_id and (
            self._is_running or robot.position.distance_to(order.target) < RECEPTION_HOLD_RANGE_M
        )

    def _start_decision_if_due(self, situation: Situation, robot: Robot, time_left: float) -> bool:
        """Return whether a decision is due, and if so restart the period. A new `robot` resets the option.

        `time_left` is the time in seconds until `robot` reaches the ball.
        """
        period = EARLY_DECISION_PERIOD_S if time_left > PREPARATION_TIME_S else DECISION_PERIOD_S
        if robot.id != self._selected_robot_id:
            self._option, self._selected_robot_id = None, robot.id
            self._selected_at = situation.time - period - MAX_POSTPONEMENT_S / 2  # due, but not overdue
        if 0 <= situation.time - self._selected_at < period + MAX_POSTPONEMENT_S * situation.is_budget_spent:
            return False
        self._selected_at, situation.is_budget_spent = situation.time, True
        return True

    def _receive_ball(self, situation: Situation, robot: Robot) -> Order:
        """Receive or redirect the ball.

        The next kick is selected before the ball arrives, so that its receiver can start to move.
        """
        option = self._option if robot.id == self._selected_robot_id else None
        if option and option.running_origin and (order := shoot_running(situation, robot, option)):
            publish_kick_plan(situation, robot, option.running_origin, option)
            self._is_running = True
            return order
        self._is_running = False
        reception_point = find_reception_point(situation, robot)
        time_left = predict_arrival(situation.ball, reception_point).time
        if (
            option
            and time_left < FINAL_AIM_TIME_S
            and robot.can_kick
            and (option.is_aim_final or can_redirect(situation, robot, reception_point, time_left, option))
            and (final_shot := revise_aim(situation, option, reception_point, time_left))
        ):
            self._option = final_shot
            publish_kick_plan(situation, robot, reception_point, final_shot)
            return redirect_at(situation, robot, reception_point, time_left, final_shot)
        if self._start_decision_if_due(situation, robot, time_left):
            current = self._option
            candidate = self._select_option(situation, robot, reception_point, self._option)
            if (
                current is None
                or time_left > COMMITMENT_TIME_S
                or _can_switch(reception_point, current, candidate, time_left)
            ):
                self._option = candidate
        option = self._option
        if option is None:
            return receive_at(situation, robot, reception_point, time_left)
        is_one_touch = (
            option.action_type in (ActionType.SHOT, ActionType.PASS) and not option.chip and robot.can_kick
        )
        publish_kick_plan(situation, robot, reception_point, option)
        if is_one_touch and can_redirect(situation, robot, reception_point, time_left, option):
            order = redirect_at(situation, robot, reception_point, time_left, option)
            if time_left < LANE_CHECK_TIME_S:
                _chip_over_blocker(situation, robot, order, reception_point, option)
            return order
        return receive_at(situation, robot, reception_point, time_left)

    def _play_ball(self, situation: Situation, robot: Robot, drag_shot: DragShot | None) -> Order:
        """Kick the ball, or first take it onto the dribbler if there is no time to drive around it.

        `drag_shot` is the one in progress, if any.
        """
        option = self.plan_kick(situation, robot)
        if option.action_type is ActionType.DRAG_SHOT:
            if not robot.has_ball:
                return fetch(situation, robot)
            start = self._dribble_tracker.start_position or situation.ball.position
            self._drag_shot = drag_shot or DragShot(situation, robot, start)
            return self._drag_shot.compute_order(situation, robot, option)
        can_hold = situation.settings.robot.has_dribbler and not robot.has_ball
        if can_hold and loose_ball.is_capture_required(situation, robot, option):
            return fetch(situation, robot)
        order = kick(situation, robot, option)
        _chip_over_blocker(situation, robot, order, situation.ball.position, option)
        if (
            option.action_type is ActionType.DRIBBLE
            and robot.position.distance_to(situation.ball.position) < CLOSE_RANGE_M
        ):
            order.max_speed = min(order.max_speed, MAX_DRIBBLE_SPEED_M_S)
        return order


def _leave_their_area(situation: Situation, robot: Robot) -> Order | None:
    """Return a retreat if `robot` is in their defense area, where a touch is a foul, and otherwise None.

    A robot that is pushed toward the area with the ball kicks it before it gets there.
    """
    field = situation.field
    position = robot.position + robot.velocity * (AREA_LOOKAHEAD_S * robot.has_ball)
    if field.get_distance_to_their_area(position) >= ROBOT_RADIUS_M + AREA_MARGIN_M * robot.has_ball:
        return None
    order = go_to(situation, robot.position.toward(field.their_goal, -CLOSE_RANGE_M))
    if robot.has_ball:
        is_shot = loose_ball.is_toward_their_goal(situation, robot.heading)
        order.heading, order.ball_clearance = robot.heading, None
        order.kick_speed = KICK_SPEED_LIMIT_M_S if is_shot else AREA_RELEASE_SPEED_M_S
    return order


def _chip_over_blocker(
    situation: Situation, robot: Robot, order: Order, origin: Vec, option: BallAction
) -> None:
    """Change the armed flat pass of `order` to a chip, if an opponent now blocks its line from `origin`."""
    if order.kick_speed and (chip := chip_if_blocked(situation, origin, option)) is not option:
        arm_kicker(situation, order, robot, chip)


def _can_switch(reception_point: Vec, current: BallAction, candidate: BallAction, time_left: float) -> bool:
    """Return whether the turn from `current` to `candidate` fits in `time_left` seconds."""
    turn_angle = abs(
        wrap_angle(reception_point.angle_to(candidate.target) - reception_point.angle_to(current.target))
    )
    return turn_angle < LATE_TURN_RATE_RAD_S * (time_left - RECEPTION_HOLD_TIME_S)


def _wait_for_keeper(situation: Situation, ball: Vec) -> Order:
    """Return an order that leaves the ball to our keeper, or blocks the kick of theirs."""
    field = situation.field
    if ball.x > 0:
        x = field.half_length - field.defense_depth - KEEPER_BLOCK_DISTANCE_M
        return go_to(situation, Vec(x, ball.y))
    y = math.copysign(field.half_width * OUTLET_WIDTH_FRACTION, ball.y)
    return go_to(situation, Vec(-field.half_length / OUTLET_DEPTH_DIVISOR, y))
