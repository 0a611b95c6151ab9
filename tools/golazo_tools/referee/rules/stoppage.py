"""Robot speed and ball distance rules that apply while the ball is out of play."""

import math

import numpy as np

from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.rules import GRACE_TIME_S, ROBOT_RADIUS_M, STOP_BALL_DISTANCE_M, STOP_SPEED_M_S
from golazo.model.snapshot import VX, VY
from golazo_tools.referee.robots import RobotKey
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_robot_event

MIN_SPEEDING_DURATION_S = 0.3  # excludes collisions and tracker outliers


class StopSpeedRule(Rule):
    """Reports a robot that exceeds `STOP_SPEED_M_S`, once per STOP command."""

    phases = (Phase.STOP,)

    def __init__(self) -> None:
        self._speeding_start_times: dict[RobotKey, float] = {}
        self._reported_robots: set[RobotKey] = set()

    def check(self, context: RuleContext) -> GameEvents:
        if context.time - context.command_time <= GRACE_TIME_S:
            return
        table, previous_start_times, self._speeding_start_times = (
            context.robots.table,
            self._speeding_start_times,
            {},
        )
        for robot in context.robots.select_by_mask(np.hypot(table[:, VX], table[:, VY]) > STOP_SPEED_M_S):
            start_time = self._speeding_start_times[robot.key] = previous_start_times.get(
                robot.key, context.time
            )
            if (
                context.time - start_time >= MIN_SPEEDING_DURATION_S
                and robot.key not in self._reported_robots
            ):
                self._reported_robots.add(robot.key)
                speed = robot.velocity.length
                yield create_robot_event(EventType.BOT_TOO_FAST_IN_STOP, robot, robot.position, speed=speed)


class DefenderDistanceRule(Rule):
    """Reports a defender within `STOP_BALL_DISTANCE_M` of a kick-off or free kick."""

    phases = (Phase.KICKOFF, Phase.FREE_KICK)

    def __init__(self) -> None:
        self._last_report_time = -math.inf

    def check(self, context: RuleContext) -> GameEvents:
        for robot in context.robots.select_near_point(
            context.restart_position, STOP_BALL_DISTANCE_M + ROBOT_RADIUS_M
        ):
            if (
                robot.color is not context.restart_team
                and context.time - self._last_report_time > GRACE_TIME_S
            ):
                self._last_report_time = context.time
                distance = robot.position.distance_to(context.restart_position) - ROBOT_RADIUS_M
                event_type = EventType.DEFENDER_TOO_CLOSE_TO_KICK_POINT
                yield create_robot_event(event_type, robot, robot.position, distance=distance)
