"""Taking a free kick or kick-off with a single touch."""

from golazo.analysis.blocked_pass import chip_if_blocked
from golazo.analysis.options import ActionType, BallAction
from golazo.analysis.situation import Situation
from golazo.model.geometry import wrap_angle
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.approach import STANDOFF_GAP_M, wait_behind_ball
from golazo.skills.kick import arm_kicker, kick
from golazo.tactics.attacker import Attacker
from golazo.tactics.kick_plan import publish_kick_plan

SUPPORT_POSITIONING_TIME_S = 1.0  # for the supports to reach their positions
DEADLINE_MARGIN_S = 2.3  # before the time limit, from which any kick is accepted
KICK_TIMEOUT_S = 4.0  # a longer wait benefits their defence more than our attack
IMMEDIATE_KICK_SCORE = 0.25  # an option with a higher score is kicked without waiting for the supports
MAX_ALIGNMENT_ERROR_RAD = 0.3  # off the kick's line, within which the robot is behind the ball
FORCED_KICK_GAP_M = 0.02  # from dribbler to ball, below which the kicker is armed at any heading
MAX_RECEIVER_TRAVEL_TIME_S = 1.0  # to the pass target, for the receiver to count as ready


class RestartKicker:
    """The tactic that waits behind the ball, commits to one option of `attacker` and kicks it."""

    def __init__(self, attacker: Attacker) -> None:
        self.is_on_hold = False  # set by a play whose runners are not ready
        self._attacker = attacker
        self._committed_option: BallAction | None = None  # switching in the run-up would push the ball

    def __call__(self, situation: Situation, robot: Robot) -> Order:
        option = self._committed_option or self._attacker.plan_kick(situation, robot)
        ball = situation.ball.position
        if self._committed_option:
            option = self._committed_option = chip_if_blocked(situation, ball, option)
            publish_kick_plan(situation, robot, ball, option)
        direction = ball.angle_to(option.target)
        is_behind_ball = abs(wrap_angle(robot.position.angle_to(ball) - direction)) < MAX_ALIGNMENT_ERROR_RAD
        if (
            is_behind_ball
            and robot.position.distance_to(ball) < situation.contact_distance + 2 * STANDOFF_GAP_M
            and _is_kick_due(situation, option, self.is_on_hold)
        ):
            self._committed_option = option
        if self._committed_option is None:
            order = wait_behind_ball(situation, direction)
        else:
            order = kick(situation, robot, option, may_dribble=False)
            if robot.position.distance_to(ball) < situation.contact_distance + FORCED_KICK_GAP_M:
                # an inaccurate kick is better than a double touch
                arm_kicker(situation, order, robot, option)
        order.takes_restart = True
        return order


def _is_kick_due(situation: Situation, option: BallAction, is_on_hold: bool) -> bool:
    """Return whether to commit to `option`: when it is ready and not `is_on_hold`, or on timeout."""
    elapsed_time = situation.time - situation.game.since
    if elapsed_time > min(KICK_TIMEOUT_S, situation.field.division.free_kick_time - DEADLINE_MARGIN_S):
        return True
    receiver = None if option.receiver is None else situation.ours.get(option.receiver)
    is_ready = option.action_type is ActionType.SHOT or (
        receiver is not None and situation.travel_time(receiver, option.target) < MAX_RECEIVER_TRAVEL_TIME_S
    )
    return (
        not is_on_hold
        and is_ready
        and (option.score > IMMEDIATE_KICK_SCORE or elapsed_time > SUPPORT_POSITIONING_TIME_S)
    )
