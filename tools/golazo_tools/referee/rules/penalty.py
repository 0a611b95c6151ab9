"""Penalty kick outcomes other than a ball out or an ordinary foul."""

from golazo.model.color import Color
from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.rules import PENALTY_BYSTANDER_DISTANCE_M, ROBOT_RADIUS_M
from golazo_tools.referee.robots import RobotSnapshot
from golazo_tools.referee.rule_context import MAX_REST_SPEED_M_S, RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_team_event

MAX_BACKWARD_DISTANCE_M = 0.05  # a ball that settles on a dribbler moves back by less
POSITION_TOLERANCE_M = 0.05  # for robot positions after NORMAL_START


class PenaltyKickRule(Rule):
    """Reports a failed penalty, or a possible goal if a defender is out of position."""

    phases = (Phase.PENALTY,)

    def __init__(self) -> None:
        self._max_progress = 0.0  # m that the ball has moved toward the goal
        self._shot_velocity = ZERO  # before the keeper's touch
        self._is_decided = False

    def check(self, context: RuleContext) -> GameEvents:
        attacker = context.restart_team
        if self._is_decided or attacker is None:
            return
        violating_teams = {
            robot.color for robot in find_penalty_violators(context, attacker, POSITION_TOLERANCE_M)
        }
        if (
            reason := "an attacker left its place"
            if attacker in violating_teams
            else self._detect_failure(context, attacker)
        ):
            self._is_decided = True
            yield create_team_event(
                EventType.PENALTY_KICK_FAILED, attacker, context.ball_position, reason=reason
            )
        elif violating_teams:
            self._is_decided = True
            yield create_team_event(
                EventType.POSSIBLE_GOAL, attacker, context.ball_position, message="a defender left its place"
            )

    def _detect_failure(self, context: RuleContext, attacker: Color) -> str | None:
        """Update the ball's progress, and return the reason why the penalty failed, or None."""
        progress = (context.ball_position.x - context.restart_position.x) * context.get_goal_side(
            attacker.opponent
        )
        self._max_progress = max(self._max_progress, progress)
        last_touch = context.touches.last
        if last_touch is None or last_touch.robot.color is attacker:
            self._shot_velocity = context.ball_velocity
            if progress < self._max_progress - MAX_BACKWARD_DISTANCE_M:
                return "the ball moved backward"
        elif self._is_shot_saved(context.ball_velocity):
            return "the keeper saved it"
        return "time ran out" if context.time > context.deadline else None

    def _is_shot_saved(self, velocity: Vec) -> bool:
        return velocity.length < MAX_REST_SPEED_M_S or velocity.dot(self._shot_velocity) <= 0


def find_penalty_violators(
    context: RuleContext, attacker: Color, tolerance_m: float = 0.0
) -> list[RobotSnapshot]:
    """Return the robots more than `tolerance_m` from a legal position for a penalty of team `attacker`."""
    defender, field = attacker.opponent, context.field
    side, keeper_key = context.get_goal_side(defender), (defender, context.message.get_team(defender).keeper)
    mark = context.restart_position if context.phase is Phase.PENALTY else context.ball_position
    max_bystander_x = (
        max(mark.x * side, context.ball_position.x * side) - PENALTY_BYSTANDER_DISTANCE_M + tolerance_m
    )
    robots_ahead = context.robots.select_by_mask(context.robots.positions.real * side > max_bystander_x)
    last_touch = context.touches.last if context.phase is Phase.PENALTY else None
    attackers = [robot for robot in robots_ahead if robot.color is attacker]
    shooter = min(
        attackers, key=lambda robot: robot.position.distance_to(context.ball_position), default=None
    )
    if last_touch and last_touch.robot.color is attacker:
        shooter = last_touch.robot
    violators = [robot for robot in robots_ahead if robot.key not in (keeper_key, shooter and shooter.key)]
    if not context.ball_in_play and (keeper := context.robots.find_robot(*keeper_key)):
        x, y = keeper.position
        if abs(x * side - field.half_length) > ROBOT_RADIUS_M + tolerance_m or abs(y) > field.goal_width / 2:
            violators.append(keeper)
    return violators
