"""Ball placement rules: success, failure and interference."""

import math

from golazo.model import rules
from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.referee import Command
from golazo_tools.referee.robots import RobotKey
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_robot_event, create_team_event

# from the placement line to a robot's center
_CORRIDOR_RADIUS_M = rules.STOP_BALL_DISTANCE_M + rules.ROBOT_RADIUS_M


class PlacementOutcomeRule(Rule):
    """Reports the success of a ball placement, or its failure at the deadline."""

    phases = (Phase.PLACEMENT,)

    def __init__(self) -> None:
        self._is_decided = False

    def check(self, context: RuleContext) -> GameEvents:
        target, placing_team = context.message.designated_position, context.restart_team
        if self._is_decided or target is None or placing_team is None:
            return
        elapsed_s, target_distance = (
            context.time - context.command_time,
            context.ball_position.distance_to(target),
        )
        has_next_free_kick = context.message.next_command is Command.DIRECT_FREE_BLUE.with_color(placing_team)
        min_clearance = (
            rules.PLACEMENT_FREE_KICK_DISTANCE_M if has_next_free_kick else rules.STOP_BALL_DISTANCE_M
        )
        if (
            elapsed_s >= rules.GRACE_TIME_S
            and target_distance <= rules.PLACEMENT_TOLERANCE_M
            and context.is_ball_at_rest
        ):
            nearby_robots = context.robots.select_near_point(
                context.ball_position, min_clearance + rules.ROBOT_RADIUS_M + rules.BALL_RADIUS_M
            )
            self._is_decided = all(robot.color is not placing_team for robot in nearby_robots)
        if self._is_decided:
            distance = context.restart_position.distance_to(target)
            event_type = EventType.PLACEMENT_SUCCEEDED
            yield create_team_event(
                event_type,
                placing_team,
                None,
                time_taken=elapsed_s,
                precision=target_distance,
                distance=distance,
            )
        elif context.time > context.deadline:
            self._is_decided = True
            yield create_team_event(
                EventType.PLACEMENT_FAILED, placing_team, None, remaining_distance=target_distance
            )


class PlacementInterferenceRule(Rule):
    """Reports an opponent that stays in the placement corridor for longer than `GRACE_TIME_S`."""

    phases = (Phase.PLACEMENT,)

    def __init__(self) -> None:
        self._entry_times: dict[RobotKey, float] = {}
        self._last_report_time = -math.inf

    def check(self, context: RuleContext) -> GameEvents:
        target = context.message.designated_position
        if target is None:
            return
        previous_entry_times, self._entry_times = self._entry_times, {}
        for robot in context.robots.select_near_segment(context.ball_position, target, _CORRIDOR_RADIUS_M):
            if robot.color is not context.restart_team:
                entry_time = self._entry_times[robot.key] = previous_entry_times.get(robot.key, context.time)
                if context.time - max(entry_time, self._last_report_time) > rules.GRACE_TIME_S:
                    self._last_report_time = context.time
                    yield create_robot_event(EventType.BOT_INTERFERED_PLACEMENT, robot, robot.position)
