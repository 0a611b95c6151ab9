"""Rules for a ball that crosses a field line, enters a goal or flies over the wall."""

import math

from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.rules import BALL_RADIUS_M, GRACE_TIME_S, IN_PLAY_DISTANCE_M
from golazo_tools.referee.restart_positions import is_outside_walls
from golazo_tools.referee.rule_context import RUNNING_PHASES, RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_robot_event, create_team_event
from golazo_tools.referee.rules.team_size import count_robots_in_play

OUT_MARGIN_M = BALL_RADIUS_M + 0.005  # the whole ball must cross the whole 10 mm line
WALL_HEIGHT_M = 0.1


class BallOutRule(Rule):
    """Reports a ball that leaves the field as a ball out, an aimless kick or a possible goal."""

    phases = RUNNING_PHASES

    def __init__(self) -> None:
        self._max_ball_heights = [0.0, 0.0]  # m, since each team's last touch
        self._is_reported = False

    def check(self, context: RuleContext) -> GameEvents:
        if context.ball_state is None:
            return
        for touch in context.touches.current:
            self._max_ball_heights[touch.robot.color] = 0.0
        if context.ball_state.z > 0:
            self._max_ball_heights = [
                max(max_height, context.ball_state.z) for max_height in self._max_ball_heights
            ]
        if context.field.contains(context.ball_position, OUT_MARGIN_M):
            self._is_reported = False
        elif not self._is_reported:
            self._is_reported = True
            yield self._create_ball_out_event(context, context.ball_state.z)

    def _create_ball_out_event(self, context: RuleContext, height: float) -> GameEvent:
        field, last_touch = context.field, context.touches.last
        crossing, is_over_goal_line = _compute_line_crossing(context)
        attacker = context.get_defending_team(crossing).opponent
        # The goal walls are solid, so the current position is more reliable than the crossing point.
        if (
            is_over_goal_line
            and abs(context.ball_position.y) < field.goal_width / 2
            and height < field.goal_height
        ):
            return self._create_possible_goal_event(context, attacker, crossing)
        event_type = (
            EventType.BALL_LEFT_FIELD_GOAL_LINE if is_over_goal_line else EventType.BALL_LEFT_FIELD_TOUCH_LINE
        )
        if last_touch is None:
            return create_team_event(event_type, context.restart_team, crossing)
        is_from_own_half = (
            last_touch.robot.color is attacker and context.get_defending_team(last_touch.location) is attacker
        )
        is_kickoff = (
            context.initial_phase is Phase.KICKOFF
            and last_touch.location.distance_to(context.restart_position) < IN_PLAY_DISTANCE_M
        )
        if field.division.has_aimless_kick and is_over_goal_line and is_from_own_half and not is_kickoff:
            return create_robot_event(
                EventType.AIMLESS_KICK, last_touch.robot, crossing, kick_location=last_touch.location
            )
        return create_robot_event(event_type, last_touch.robot, crossing)

    def _create_possible_goal_event(self, context: RuleContext, scorer: Color, crossing: Vec) -> GameEvent:
        event = create_team_event(
            EventType.POSSIBLE_GOAL,
            scorer,
            crossing,
            max_ball_height=self._max_ball_heights[scorer],
            num_robots_by_team=count_robots_in_play(context, scorer),
        )
        if last_touch := context.touches.last:
            event.by_robot = last_touch.robot.id
            event.details |= {"kicking_team": last_touch.robot.color, "kick_location": last_touch.location}
        return event


class BoundaryCrossingRule(Rule):
    """Reports a ball that flies over the wall. Runs in STOP, which is issued before the ball gets there."""

    phases = (Phase.STOP,)

    def check(self, context: RuleContext) -> GameEvents:
        ball, last_touch = context.ball_state, context.touches.last
        if (
            ball is None
            or last_touch is None
            or ball.z < WALL_HEIGHT_M
            or context.time - context.command_time > GRACE_TIME_S
        ):
            return
        # Extrapolate by one frame, because a net above the wall can reflect the ball.
        lookahead_offset = context.ball_velocity.with_length(
            context.ball_velocity.length * context.dt + BALL_RADIUS_M
        )
        if is_outside_walls(context.field, context.ball_position + lookahead_offset):
            yield create_team_event(
                EventType.BOUNDARY_CROSSING, last_touch.robot.color, context.ball_position
            )


def _compute_line_crossing(context: RuleContext) -> tuple[Vec, bool]:
    """Return the point where the ball left the field in this frame, and whether it is on a goal line."""
    start, displacement = (
        context.previous_ball_position,
        context.ball_position - context.previous_ball_position,
    )
    goal_line_fraction = _compute_crossing_fraction(
        start.x, context.ball_position.x, context.field.half_length + OUT_MARGIN_M
    )
    touch_line_fraction = _compute_crossing_fraction(
        start.y, context.ball_position.y, context.field.half_width + OUT_MARGIN_M
    )
    return start + displacement * min(
        goal_line_fraction, touch_line_fraction
    ), goal_line_fraction <= touch_line_fraction


def _compute_crossing_fraction(start: float, end: float, limit: float) -> float:
    """Return the fraction of the step from `start` to `end` at which it crosses ±`limit`; inf if inside."""
    if abs(end) <= limit:
        return math.inf
    return (math.copysign(limit, end) - start) / (end - start) if abs(start) <= limit else 1.0
