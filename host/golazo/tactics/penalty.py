"""The kicker and the keeper of a penalty, which is played one against one from a distance."""

import math

from golazo.analysis.options import ActionType, BallAction, shot
from golazo.analysis.situation import Situation
from golazo.model.ball_motion import compute_chip_speed, compute_kick_speed
from golazo.model.game import Phase
from golazo.model.geometry import Vec, clamp
from golazo.model.rules import PENALTY_TIME_S
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.approach import wait_behind_ball
from golazo.skills.kick import kick
from golazo.tactics.keeper import Keeper, guard_goal

MIN_SHOT_SCORE = 0.7  # a shot with a higher score is taken immediately
TAP_DISTANCE_M = 2.2  # that the ball is tapped ahead: carrying it beyond 1 m is a foul
TAP_SPEED_MARGIN_M_S = 1.3  # above the robot's speed, so that the ball visibly separates from it
MAX_DRIBBLE_SPEED_M_S = 1.2  # a ball that is tapped at full speed rolls to the keeper
DEADLINE_MARGIN_S = 2.5  # before the time limit, from which the kicker shoots
MAX_TAP_SPEED_M_S = 3.0  # a faster ball is a shot
KEEPER_ADVANCE_RANGE_M = 7.0  # from the goal; within it the keeper advances as fast as the ball approaches
KEEPER_BALL_GAP_M = 0.4  # from the ball, where the keeper covers the whole goal
CHIP_RANGE_M = 1.8  # from the ball to the predicted position of a keeper outside its defense area
CHIP_RUN_UP_TIME_S = 0.4  # the horizon of that prediction
CHIP_HOP_FRACTION = 0.6  # of the distance to the goal, so that the ball is low when it enters
MIN_KEEPER_DISTANCE_M = 1.8  # from the ball; a nearer keeper forces the shot
TAP_AREA_MARGIN_M = 0.5  # in front of their defense area, where a tapped ball must stop
MIN_TAP_DISTANCE_M = 0.3  # with less distance remaining for a ball at rest, the kicker shoots
TAP_DELAY_S = 0.5  # for which the ball rolls on before the next tap
CHIP_TOLERANCE_RAD = 0.05  # the heading tolerance of a chip over the keeper
TAP_TOLERANCE_RAD = 0.1  # the heading tolerance of a tap
GOAL_LINE_OFFSET_M = 0.04  # the keeper must touch the goal line until the ball moves
MIN_KEEPER_ADVANCE_M = 0.2  # from the goal line, however near the ball is


class PenaltyKicker:
    """The tactic that taps the ball toward their goal, and then shoots or chips."""

    def __init__(self) -> None:
        self._is_shooting = self._is_chipping = False

    def __call__(self, situation: Situation, robot: Robot) -> Order:
        if situation.game.phase is Phase.PENALTY:
            order = kick(situation, robot, self._select_option(situation, robot), may_dribble=False)
            order.max_speed = math.inf if self._is_shooting else MAX_DRIBBLE_SPEED_M_S
        else:
            order = wait_behind_ball(situation, 0.0)
        order.takes_restart = True
        return order

    def _select_option(self, situation: Situation, robot: Robot) -> BallAction:
        """Return the next kick: a chip over an advanced keeper, a shot, or a tap ahead."""
        ball, field = situation.ball.position, situation.field
        option = shot(situation, ball, robot.heading)
        remaining_distance = field.half_length - field.defense_depth - TAP_AREA_MARGIN_M - ball.x
        keeper = situation.theirs.get(situation.game.their_keeper)
        if (
            keeper
            and situation.settings.robot.has_chipper
            and field.get_distance_to_their_area(keeper.position) > 0
        ):
            keeper_distance = ball.distance_to(keeper.position + keeper.velocity * CHIP_RUN_UP_TIME_S)
            self._is_chipping |= keeper_distance < CHIP_RANGE_M
        if self._is_chipping:  # a penalty may be scored with a chip
            self._is_shooting = True
            speed = compute_chip_speed(CHIP_HOP_FRACTION * ball.distance_to(field.their_goal))
            return BallAction(
                ActionType.SHOT, 0.0, field.their_goal, speed, tolerance=CHIP_TOLERANCE_RAD, chip=True
            )
        is_late = situation.time - situation.game.since > PENALTY_TIME_S - DEADLINE_MARGIN_S
        is_out_of_space = (
            remaining_distance < MIN_TAP_DISTANCE_M + situation.ball.speed * TAP_DELAY_S
            or situation.opponent_distance(ball) < MIN_KEEPER_DISTANCE_M
        )
        self._is_shooting |= is_late or is_out_of_space or option.score > MIN_SHOT_SCORE
        if self._is_shooting:
            return option
        speed = compute_kick_speed(min(remaining_distance, TAP_DISTANCE_M), 0.0, situation.ball.model)
        speed = max(speed, robot.velocity.length + TAP_SPEED_MARGIN_M_S)
        return BallAction(ActionType.CLEARANCE, 0.0, field.their_goal, speed, tolerance=TAP_TOLERANCE_RAD)


class PenaltyKeeper:
    """The tactic that stays on the goal line until the ball moves, and then advances to narrow the angle."""

    def __init__(self) -> None:
        self._keeper = Keeper()

    def __call__(self, situation: Situation, robot: Robot) -> Order:
        field, ball = situation.field, situation.ball
        if not situation.game.ball_in_play:
            return Order(field.our_goal + Vec(GOAL_LINE_OFFSET_M, 0.0), 0.0)
        if ball.speed > MAX_TAP_SPEED_M_S or field.get_distance_to_our_area(ball.position) < 0:
            return self._keeper(situation, robot)
        distance = ball.position.distance_to(field.our_goal)
        # A keeper that advances too early leaves the goal open on both sides.
        advance_distance = clamp(
            KEEPER_ADVANCE_RANGE_M - distance,
            field.defense_depth / 2,
            max(MIN_KEEPER_ADVANCE_M, distance - KEEPER_BALL_GAP_M),
        )
        order = guard_goal(situation, ball.position, advance_distance)
        order.contests = True
        return order
