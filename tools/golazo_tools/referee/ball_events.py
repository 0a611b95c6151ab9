"""Extracts shots, passes, clearances and changes of possession from the ball's and the robots' motion."""

import math
from collections import deque
from dataclasses import dataclass, replace

from golazo.model.ball_model import GRAVITY_M_S2
from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import RefereeMessage
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M
from golazo_tools.referee.kicks import MIN_KICK_SPEED_M_S, classify_kick, find_attack_side, is_kick
from golazo_tools.referee.match_event import EventKind, MatchEvent, Outcome
from golazo_tools.referee.message_events import GOAL_EVENT_TYPES
from golazo_tools.referee.obstruction import Obstruction, find_obstruction
from golazo_tools.referee.rule_context import RUNNING_PHASES, RuleContext
from golazo_tools.referee.touches import Touch

VELOCITY_WINDOW_S = 0.12  # after a contact; a tracker's velocity estimate converges within it
MIN_CHIP_SPEED_M_S = 0.7  # vertical; such a ball rises 25 mm
MIN_CHIP_SLOPE = 0.35  # of the launch; chippers exceed 0.5, and a flatter flight is a tracker's error
MAX_DEFLECTION_S = 1.0  # a shot that enters the goal this soon after an opponent's touch is a goal
MIN_PASS_DISTANCE_M = 2 * ROBOT_RADIUS_M  # a shorter pass or clearance is a contact in a duel
MAX_POST_DISTANCE_M = 0.2  # from the goal line, of a shot that reverses without a touch
REFEREE_DELAY_S = 3.0  # after a goal, in which the ball may rebound from the net before play is stopped
MIN_POSSESSION_S = 1.0  # a shorter possession is a deflection or a duel
VISION_LATENCY_S = 0.1  # a referee can stop play this long before the tracks show the ball out of the field


@dataclass(slots=True)
class _Release:
    """The ball's latest contact, until its velocity afterwards is known."""

    touch: Touch
    time: float  # s, on the events' clock
    speed: float = 0.0  # m/s; the horizontal maximum since the contact
    vertical_speed: float = 0.0  # m/s, at the contact
    direction: Vec = ZERO  # the latest velocity
    obstruction: Obstruction | None = None


@dataclass(slots=True)
class _Kick:
    """A kick whose outcome is open."""

    event: MatchEvent
    team: Color
    attack_side: float
    deflection_time: float = math.inf  # s; when an opponent or a post deflected the shot


class BallEventExtractor:
    """Follows each kick to its outcome. Events are appended to `events` when final, stamped with their start.

    Args:
        events: The output list.
    """

    def __init__(self, events: list[MatchEvent]) -> None:
        self._events = events
        self._context: RuleContext | None = None
        self._time = 0.0
        self._recent_touches: deque[Touch] = deque(maxlen=16)
        self._release: _Release | None = None
        self._kick: _Kick | None = None
        self._scores = 0, 0
        self._command_counter: int | None = None
        self._unconfirmed_goal: MatchEvent | None = None
        self._possessing_team: Color | None = None
        self._possession_change: MatchEvent | None = None

    def get_pending_events(self) -> list[MatchEvent]:
        """Return the kicks whose outcome is open, as they would be reported if the match ended now."""
        return [event for event in (self._unconfirmed_goal, self._kick and self._kick.event) if event]

    def process_message(self, message: RefereeMessage) -> None:
        """End the current kick if `message` stops play, and apply the referee's decision on a goal."""
        previous_scores, self._scores = self._scores, (message.blue.score, message.yellow.score)
        is_restart = False
        if message.command_counter != self._command_counter:
            self._command_counter = message.command_counter
            is_restart = get_command_phase(message.command) in RUNNING_PHASES
            if not is_restart:
                self._stop_play(message)
        if (goal := self._unconfirmed_goal) and goal.team is not None:
            if self._scores[goal.team] > previous_scores[goal.team]:
                self._resolve_goal(Outcome.GOAL)
            elif is_restart:
                self._resolve_goal(Outcome.DISALLOWED)

    def process_context(self, context: RuleContext, time: float) -> None:
        """Process the current frame of `context`, which is at `time` seconds on the events' clock."""
        goal = self._unconfirmed_goal
        if context.phase not in RUNNING_PHASES or (
            goal and time - goal.time - (goal.duration_s or 0.0) < REFEREE_DELAY_S
        ):
            return
        self._context, self._time = context, time
        for touch in context.touches.current:
            self._process_touch(context, touch, time + touch.time - context.time)
        if (release := self._release) and (ball := context.ball_state):
            self._detect_obstruction(context, release)
            release.speed = max(release.speed, context.ball_velocity.length)
            if not (release.obstruction and release.obstruction.is_observed):
                release.vertical_speed = ball.vz + GRAVITY_M_S2 * (time - release.time) if ball.z > 0 else 0.0
            release.direction = context.ball_velocity
            if time - release.time >= VELOCITY_WINDOW_S:
                self._classify_release(context)
        if kick := self._kick:
            if not context.field.contains(context.ball_position, BALL_RADIUS_M):
                self._end_kick_at_boundary(context, context.ball_position)
            elif time - kick.deflection_time > MAX_DEFLECTION_S:
                self._end_kick()
            elif kick.event.kind is EventKind.SHOT and math.isinf(kick.deflection_time):
                self._detect_post_rebound(context, kick)
        if (change := self._possession_change) and time - change.time >= MIN_POSSESSION_S:
            self._events.append(change)
            self._possessing_team, self._possession_change = change.team, None

    def interrupt(self) -> None:
        """End the current kick and possession, as at a gap in the log."""
        self._end_kick()
        self._recent_touches.clear()
        self._release = self._possessing_team = self._possession_change = None

    def finish(self) -> None:
        """Append all pending events, at the end of a log."""
        self.interrupt()
        self._resolve_goal(Outcome.GOAL)

    def _process_touch(self, context: RuleContext, touch: Touch, time: float) -> None:
        robot = touch.robot
        self._update_possession(touch, time)
        if release := self._release:
            is_same_robot = release.touch.robot.key == robot.key
            if not is_same_robot:
                self._detect_obstruction(context, release)
            obstruction = release.obstruction
            if obstruction and obstruction.contact.robot.key == robot.key:
                # The release stays open: the speed after the deflection is a lower bound of the kick's.
                if not obstruction.is_observed:
                    obstruction.contact, obstruction.is_observed = touch, True
                return
            if not is_same_robot or (obstruction and obstruction.is_observed):
                self._classify_release(context)
        if kick := self._kick:
            self._apply_touch_to_kick(context, kick, touch, time)
        # A tracker spreads one impact over several frames, so the arrival speed is that of the whole contact.
        self._recent_touches.append(touch)
        arrival_speed = max(
            recent.arrival_speed
            for recent in self._recent_touches
            if recent.robot.key == robot.key and touch.time - recent.time < VELOCITY_WINDOW_S
        )
        self._release = _Release(Touch(touch.time, robot, touch.location, arrival_speed, touch.gap), time)

    def _detect_obstruction(self, context: RuleContext, release: _Release) -> None:
        is_first_fast_frame = release.speed <= MIN_KICK_SPEED_M_S < context.ball_velocity.length
        if is_first_fast_frame and release.obstruction is None:
            release.obstruction = find_obstruction(context, release.touch, self._recent_touches)

    def _update_possession(self, touch: Touch, time: float) -> None:
        robot = touch.robot
        if self._possessing_team in (None, robot.color):
            self._possessing_team, self._possession_change = robot.color, None
        elif self._possession_change is None:
            self._possession_change = MatchEvent(
                time, EventKind.POSSESSION, robot.color, robot.id, touch.location
            )

    def _classify_release(self, context: RuleContext) -> None:
        """Start a kick if the latest contact was one."""
        release, self._release = self._release, None
        if release is None:
            return
        is_chip = release.vertical_speed >= max(MIN_CHIP_SPEED_M_S, MIN_CHIP_SLOPE * release.speed)
        touch, obstruction = release.touch, release.obstruction
        if obstruction and not (
            obstruction.is_observed or (not is_chip and obstruction.has_deflected_ball(release.direction))
        ):
            obstruction = None
        velocity = Vec.polar(
            obstruction.launch_angle if obstruction else release.direction.angle, release.speed
        )
        if not is_kick(touch, velocity) or not context.field.contains(touch.location, BALL_RADIUS_M):
            return
        self._end_kick()
        color = touch.robot.color
        event = MatchEvent(
            release.time,
            classify_kick(context, touch, velocity, release.vertical_speed if is_chip else 0.0),
            color,
            touch.robot.id,
            touch.location,
            speed=math.hypot(release.speed, release.vertical_speed),
            outcome=Outcome.INTERRUPTED,
            detail="chip" if is_chip else "",
        )
        self._kick = _Kick(event, color, find_attack_side(context, color))
        if obstruction:
            contact = obstruction.contact
            self._apply_touch_to_kick(context, self._kick, contact, release.time + contact.time - touch.time)

    def _apply_touch_to_kick(self, context: RuleContext, kick: _Kick, touch: Touch, time: float) -> None:
        event, robot = kick.event, touch.robot
        if math.isfinite(kick.deflection_time):
            if robot.color is kick.team:
                self._end_kick()
            return
        event = replace(event, end_position=touch.location, duration_s=max(0.0, time - event.time))
        is_recovered = robot.key == (kick.team, event.robot)
        is_duel = touch.location.distance_to(event.position or ZERO) < MIN_PASS_DISTANCE_M
        if event.kind is not EventKind.SHOT and (is_recovered or is_duel):
            self._kick = None
        elif is_recovered:
            kick.event = replace(event, outcome=Outcome.MISSED)
        elif robot.color is kick.team:
            kind = EventKind.PASS if event.kind is EventKind.SHOT else event.kind
            kick.event = replace(event, kind=kind, outcome=Outcome.COMPLETED, receiver=robot.id)
        elif event.kind is EventKind.SHOT:
            is_keeper = robot.id == context.message.get_team(robot.color).keeper
            outcome = Outcome.SAVED if is_keeper else Outcome.BLOCKED
            kick.event, kick.deflection_time = replace(event, outcome=outcome, receiver=robot.id), time
            return
        else:
            kick.event = replace(event, outcome=Outcome.INTERCEPTED, receiver=robot.id)
        self._end_kick()

    def _detect_post_rebound(self, context: RuleContext, kick: _Kick) -> None:
        position, side = context.ball_position, kick.attack_side
        if (
            context.ball_velocity.x * side < 0
            and context.field.half_length - position.x * side < MAX_POST_DISTANCE_M
        ):
            kick.deflection_time, duration_s = self._time, self._time - kick.event.time
            kick.event = replace(
                kick.event, outcome=Outcome.MISSED, end_position=position, duration_s=duration_s
            )

    def _stop_play(self, message: RefereeMessage) -> None:
        if context := self._context:
            self._classify_release(context)
            position = context.ball_position + context.ball_velocity * VISION_LATENCY_S
            has_goal_event = any(event.type in GOAL_EVENT_TYPES for event in message.events)
            if has_goal_event or not context.field.contains(position):
                self._end_kick_at_boundary(context, context.ball_position, has_goal_event)
        self.interrupt()

    def _end_kick_at_boundary(
        self, context: RuleContext, position: Vec, has_goal_event: bool = False
    ) -> None:
        if not (kick := self._kick):
            return
        field, event = context.field, kick.event
        height = context.ball_state.z if context.ball_state else 0.0
        is_between_posts = abs(position.y) < field.goal_width / 2 and height < field.goal_height
        is_goal = position.x * kick.attack_side > 0 and (has_goal_event or is_between_posts)
        if is_goal or math.isinf(kick.deflection_time):
            outcome = Outcome.MISSED if event.kind is EventKind.SHOT else Outcome.OUT
            kick.event = replace(
                event, outcome=outcome, end_position=position, duration_s=self._time - event.time
            )
        if is_goal:  # any kick that scores is a shot
            self._resolve_goal(Outcome.GOAL)
            self._unconfirmed_goal = replace(kick.event, kind=EventKind.SHOT, outcome=Outcome.GOAL)
            self._kick = None
        self._end_kick()

    def _end_kick(self) -> None:
        if self._kick:
            self._events.append(self._kick.event)
            self._kick = None

    def _resolve_goal(self, outcome: Outcome) -> None:
        if self._unconfirmed_goal:
            self._events.append(replace(self._unconfirmed_goal, outcome=outcome))
            self._unconfirmed_goal = None
