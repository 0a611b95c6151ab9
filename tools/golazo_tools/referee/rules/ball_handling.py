"""Ball handling rules: kick speed, double touch, dribble distance and holding."""

import math
from itertools import pairwise

from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.rules import (
    GRACE_TIME_S,
    IN_PLAY_DISTANCE_M,
    MAX_BALL_SPEED_M_S,
    MAX_DRIBBLE_DISTANCE_M,
    ROBOT_RADIUS_M,
)
from golazo_tools.referee.robots import RobotKey
from golazo_tools.referee.rule_context import RUNNING_PHASES, RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_robot_event

MAX_DRIBBLE_GAP_M = 0.02  # a larger gap between hull and ball ends a dribble
SLIDE_DECELERATION_M_S2 = 3.4  # for extrapolating the ball speed back to the kick
KICK_ATTRIBUTION_TIME_S = 0.3  # the ball speed is attributed to a touch for this long
HOLDING_RADIUS_M = 0.35  # teammates farther from the ball leave space for an opponent


class KickSpeedRule(Rule):
    """Reports a touch that accelerates the ball above `MAX_BALL_SPEED_M_S`."""

    phases = RUNNING_PHASES

    def __init__(self) -> None:
        self._last_report_time = -math.inf

    def check(self, context: RuleContext) -> GameEvents:
        ball, last_touch = context.ball_state, context.touches.last
        if ball is None or last_touch is None or context.time - last_touch.time > KICK_ATTRIBUTION_TIME_S:
            return
        speed = math.hypot(ball.vx, ball.vy, ball.vz)
        if context.touches.current:
            # The time of the kick within the frame is unknown, so assume the middle.
            speed += SLIDE_DECELERATION_M_S2 * context.dt / 2
        if (
            last_touch.arrival_speed <= MAX_BALL_SPEED_M_S < speed
            and context.time - self._last_report_time > KICK_ATTRIBUTION_TIME_S
        ):
            self._last_report_time = context.time  # suppresses an event for a robot that this ball hits
            yield create_robot_event(
                EventType.BOT_KICKED_BALL_TOO_FAST,
                last_touch.robot,
                last_touch.location,
                initial_ball_speed=speed,
                chipped=ball.vz > 0,
            )


class DoubleTouchRule(Rule):
    """Reports a restart's kicker that touches the moved ball before any other robot does."""

    phases = (Phase.KICKOFF, Phase.FREE_KICK, Phase.PLAY)

    def __init__(self) -> None:
        self._kicker_key: RobotKey | None = None
        self._is_finished = False

    def check(self, context: RuleContext) -> GameEvents:
        if self._is_finished:
            return
        for touch in context.touches.current:
            has_ball_moved = touch.location.distance_to(context.restart_position) > IN_PLAY_DISTANCE_M
            if self._kicker_key is None and touch.robot.color is context.restart_team and not has_ball_moved:
                self._kicker_key = touch.robot.key
            elif touch.robot.key != self._kicker_key:
                self._is_finished = True
            elif has_ball_moved and not self._is_finished:
                self._is_finished = True
                yield create_robot_event(
                    EventType.ATTACKER_DOUBLE_TOUCHED_BALL, touch.robot, context.restart_position
                )
        # The rule does not apply if the ball came into play by the restart's timeout.
        if (
            context.ball_in_play
            and context.ball_position.distance_to(context.restart_position) < IN_PLAY_DISTANCE_M
        ):
            self._is_finished = True


class DribbleDistanceRule(Rule):
    """Reports a robot that dribbles more than `MAX_DRIBBLE_DISTANCE_M` from its first contact."""

    phases = RUNNING_PHASES

    def __init__(self) -> None:
        self._start_positions: dict[RobotKey, Vec] = {}

    def check(self, context: RuleContext) -> GameEvents:
        for touch in context.touches.current:
            self._start_positions.setdefault(touch.robot.key, touch.location)
        if not self._start_positions or context.ball_state is None:
            return
        previous_starts, self._start_positions = self._start_positions, {}
        for robot in context.touches.nearby_robots:
            start = previous_starts.get(robot.key)
            if (
                start is None
                or robot.compute_ball_gap(context.ball_position - robot.position) > MAX_DRIBBLE_GAP_M
            ):
                continue
            self._start_positions[robot.key] = start
            if start.distance_to(context.ball_position) > MAX_DRIBBLE_DISTANCE_M:
                yield create_robot_event(
                    EventType.BOT_DRIBBLED_BALL_TOO_FAR, robot, start, start=start, end=context.ball_position
                )


class BallHoldingRule(Rule):
    """Reports teammates that surround the ball with no gap wide enough for an opponent."""

    phases = (Phase.PLAY,)

    def __init__(self) -> None:
        self._last_free_time = math.inf

    def check(self, context: RuleContext) -> GameEvents:
        surrounding_robots = (
            context.robots.select_near_point(context.ball_position, HOLDING_RADIUS_M)
            if context.is_ball_at_rest
            else []
        )
        is_enclosed = len(surrounding_robots) > 2 and len({robot.color for robot in surrounding_robots}) == 1
        if is_enclosed:
            offsets = sorted(
                (robot.position - context.ball_position for robot in surrounding_robots),
                key=lambda offset: offset.angle,
            )
            neighbours = pairwise([*offsets, offsets[0]])
            is_enclosed = all(a.cross(b) > 0 and a.distance_to(b) < 4 * ROBOT_RADIUS_M for a, b in neighbours)
        self._last_free_time = min(self._last_free_time, context.time) if is_enclosed else context.time
        if (duration := context.time - self._last_free_time) > GRACE_TIME_S:
            yield create_robot_event(
                EventType.BOT_HELD_BALL_DELIBERATELY,
                surrounding_robots[0],
                context.ball_position,
                duration=duration,
            )
