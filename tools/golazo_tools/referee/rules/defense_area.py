"""Defense area rules: ball touches, keeper holding time and attacker distance."""

import numpy as np

from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.rules import GRACE_TIME_S, ROBOT_RADIUS_M, STOP_DEFENSE_AREA_DISTANCE_M
from golazo.model.snapshot import COLOR, X
from golazo_tools.referee.robots import COLORS, RobotSnapshot
from golazo_tools.referee.rule_context import RUNNING_PHASES, RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_robot_event, create_team_event


class DefenseAreaTouchRule(Rule):
    """Reports a touch by an attacker partly, or a field defender fully, inside a defense area."""

    phases = RUNNING_PHASES

    def check(self, context: RuleContext) -> GameEvents:
        for touch in context.touches.current:
            robot, defender = touch.robot, context.get_defending_team(touch.robot.position)
            # m of the hull inside the area
            depth = ROBOT_RADIUS_M - context.compute_defense_area_distance(defender, robot.position)
            if robot.color is not defender and depth > 0:
                event_type = EventType.ATTACKER_TOUCHED_BALL_IN_DEFENSE_AREA
                yield create_robot_event(event_type, robot, touch.location, distance=depth)
            elif depth >= 2 * ROBOT_RADIUS_M and robot.id != context.message.get_team(defender).keeper:
                yield create_robot_event(
                    EventType.DEFENDER_IN_DEFENSE_AREA, robot, touch.location, distance=depth
                )


class KeeperHoldingRule(Rule):
    """Reports a ball that stays in a defense area for longer than `keeper_hold_time`."""

    phases = (Phase.PLAY,)

    def __init__(self) -> None:
        self._duration = 0.0

    def check(self, context: RuleContext) -> GameEvents:
        defender = context.get_defending_team(context.ball_position)
        is_inside = context.compute_defense_area_distance(defender, context.ball_position) <= 0
        self._duration = self._duration + context.dt if is_inside else 0.0
        if self._duration > context.field.division.keeper_hold_time:
            yield create_team_event(
                EventType.KEEPER_HELD_BALL, defender, context.ball_position, duration=self._duration
            )


class DefenseAreaDistanceRule(Rule):
    """Reports a robot too near the opponent's defense area during a stop or free kick."""

    phases = (Phase.STOP, Phase.FREE_KICK)

    def __init__(self) -> None:
        self._last_report_times = [-np.inf, -np.inf]

    def check(self, context: RuleContext) -> GameEvents:
        if context.time - context.command_time <= GRACE_TIME_S:
            return
        for robot, distance in find_robots_near_opponent_area(context):
            if context.time - self._last_report_times[robot.color] > GRACE_TIME_S:
                self._last_report_times[robot.color] = context.time
                event_type = EventType.ATTACKER_TOO_CLOSE_TO_DEFENSE_AREA
                yield create_robot_event(
                    event_type, robot, robot.position, distance=distance, ball_location=context.ball_position
                )


def find_robots_near_opponent_area(context: RuleContext) -> list[tuple[RobotSnapshot, float]]:
    """Return (robot, hull distance in metres) for each robot too near the opponent's defense area."""
    field, table = context.field, context.robots.table
    forward_x = table[:, X] * (2 * table[:, COLOR] - 1) * context.get_goal_side(COLORS[0])
    min_x = field.half_length - field.defense_depth - STOP_DEFENSE_AREA_DISTANCE_M - ROBOT_RADIUS_M
    distances = (
        (robot, context.compute_defense_area_distance(robot.color.opponent, robot.position) - ROBOT_RADIUS_M)
        for robot in context.robots.select_by_mask(forward_x > min_x)
    )
    return [(robot, distance) for robot, distance in distances if distance < STOP_DEFENSE_AREA_DISTANCE_M]
