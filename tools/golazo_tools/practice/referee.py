"""A game controller for one team in a lab. It has no clock, and cannot teleport: it prompts a person."""

from golazo.model.area import ReducedField
from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.errors import UserError
from golazo.model.events import EventType, GameEvent
from golazo.model.field import FIELD_B
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.rules import ROBOT_ID_COUNT, STOP_DEFENSE_AREA_DISTANCE_M
from golazo.model.snapshot import Snapshot
from golazo_tools.referee import restart_positions
from golazo_tools.referee.event_handling import create_free_kick, create_kickoff, create_penalty, handle_event
from golazo_tools.referee.judge import Judge
from golazo_tools.referee.rule_context import RUNNING_PHASES
from golazo_tools.referee.state import MatchState, Restart, TeamRecord
from golazo_tools.referee.stoppages import MARK_TOLERANCE_M, MIN_COMMAND_DURATION_S, POSITIONING_TIMEOUT_S
from golazo_tools.referee.translation import globalize_message, localize_snapshot

MESSAGE_SOURCE = "golazo-practice"
BALL_PROMPT = "put the ball on the practice field, outside the defense areas"
PREPARATION_DURATION_S = 4.0  # from the preparation of a kick-off or penalty to its start
WITHDRAWAL_DURATION_S = 3.0  # for which a ball that a person has placed must rest before play resumes
_MAX_PUBLISHED_EVENTS = 10
_PREPARATION_PHASES = (Phase.PREPARE_KICKOFF, Phase.PREPARE_PENALTY)
_IGNORED_EVENTS = (EventType.TOO_MANY_ROBOTS, EventType.ATTACKER_TOO_CLOSE_TO_DEFENSE_AREA)


class PracticeReferee:
    """Starts in HALT. A command lasts until the next one, unless `start_automatic_game` has been called.

    An automatic game has no end and no cards. Every restart is awarded to `color`, since no opponent receives
    the messages. Positions in arguments and messages are in the cameras' frame.
    """

    def __init__(self, color: Color, name: str) -> None:
        self.color = color
        teams = [TeamRecord(name if team is color else "", ROBOT_ID_COUNT) for team in Color]
        self.state = MatchState(FIELD_B, (teams[0], teams[1]), Restart(Command.FORCE_START))
        self.state.stage = Stage.NORMAL_FIRST_HALF
        self.state.issue_command(Command.HALT)
        self.is_automatic = False
        self.needs_person = False  # whether `BALL_PROMPT` applies
        self.origin, self._judge = ZERO, Judge(FIELD_B)
        self._ball_moved_at = 0.0

    def set_field(self, reduced: ReducedField) -> None:
        state = self.state
        if reduced != (state.field, self.origin):
            (state.field, self.origin), self._judge = reduced, Judge(reduced.field)
            state.restart = Restart(Command.FORCE_START)
            if state.phase not in (Phase.HALT, Phase.STOP, Phase.PLAY):  # its positions no longer apply
                state.issue_command(Command.STOP)

    def start_automatic_game(self) -> None:
        self.is_automatic = True
        if self.state.phase is Phase.HALT:
            self.state.stop_play(create_free_kick(self.state, None, self._judge.context.ball_position))

    def issue_command(self, command: Command, position: Vec | None = None) -> None:
        """Issue a manual `command`. HALT, STOP and timeouts end an automatic game.

        Raises:
            UserError: NORMAL_START has no preparation, or a placement has no `position` on the field.
        """
        state, color, phase = self.state, command.color, get_command_phase(command)
        if command is Command.NORMAL_START and state.phase not in _PREPARATION_PHASES:
            raise UserError(
                "normal_start follows prepare_kickoff or prepare_penalty: use force_start instead"
            )
        if command in (Command.GOAL_BLUE, Command.GOAL_YELLOW) and color is not None:
            state.teams[color].score += 1
            state.restart = create_kickoff(self.color)
            if state.phase is not Phase.HALT:
                state.issue_command(Command.STOP)
            return
        if phase is Phase.PLACEMENT and color is not None:
            if position is None or not state.field.contains(position - self.origin):
                raise UserError(f"{command.name.lower()} needs a target X Y in metres on the practice field")
            state.restart = Restart(Command.DIRECT_FREE_BLUE.with_color(color), position - self.origin)
            state.restart.placing_teams.append(color)
        elif phase is Phase.PREPARE_PENALTY and color is not None:
            state.restart = create_penalty(state, color)
        elif phase is Phase.PREPARE_KICKOFF and color is not None:
            state.restart = create_kickoff(color)
        elif command in (Command.HALT, Command.STOP, Command.TIMEOUT_BLUE, Command.TIMEOUT_YELLOW):
            self.is_automatic = False
            state.restart = create_free_kick(state, None, self._judge.context.ball_position)
        self._judge.context.apply_command(state.command)  # it may be replaced before the next frame
        state.issue_command(command)

    def process_snapshot(self, snapshot: Snapshot) -> None:
        """Check one frame, and advance an automatic game. `snapshot.ball` is None if the ball is missing."""
        state, context = self.state, self._judge.context
        state.time = snapshot.time
        events = self._judge.watch(localize_snapshot(snapshot, self.origin), state.build_message())
        if not context.is_ball_at_rest:
            self._ball_moved_at = state.time
        if not self.is_automatic:
            self.needs_person = state.phase in RUNNING_PHASES and self._is_ball_out_of_reach()
            return
        for event in events:
            if event.type not in _IGNORED_EVENTS:
                self._apply_event(event)
        elapsed_s = state.time - state.command_time
        if state.phase is Phase.STOP:
            if elapsed_s >= MIN_COMMAND_DURATION_S:
                self._update_stop(has_timed_out=elapsed_s > POSITIONING_TIMEOUT_S)
            return
        self.needs_person = False
        if state.phase is Phase.PLACEMENT and self._is_ball_out_of_reach():
            state.issue_command(Command.STOP)
        elif self._is_ball_out_of_reach():
            state.stop_play(create_free_kick(state, self.color, context.ball_position))
        elif state.phase in _PREPARATION_PHASES and elapsed_s >= PREPARATION_DURATION_S:
            state.issue_command(Command.NORMAL_START)

    def build_message(self, now: float) -> RefereeMessage:
        self.state.time = now
        message = self.state.build_message()
        message.source = MESSAGE_SOURCE
        return globalize_message(message, self.origin)

    def _apply_event(self, event: GameEvent) -> None:
        state = self.state
        handle_event(state, event, self._judge.context.ball_position)
        state.first_published_event_index = max(0, len(state.events) - _MAX_PUBLISHED_EVENTS)
        for team in state.teams:
            team.yellow_cards, team.yellow_card_times, team.placement_failures = 0, [], 0
        if state.phase is Phase.STOP and state.restart.command.color is not None:
            state.restart.command = state.restart.command.with_color(self.color)

    def _update_stop(self, has_timed_out: bool) -> None:
        """Restart if the ball is in position. Otherwise let the robots place it once, and then a person."""
        state, context, restart = self.state, self._judge.context, self.state.restart
        ball, is_on_mark = context.ball_position, get_command_phase(restart.command) in _PREPARATION_PHASES
        if not is_on_mark and not self._is_playable(restart.position):
            restart.position = ZERO
        tolerance = MARK_TOLERANCE_M if is_on_mark else restart_positions.MAX_RESTART_OFFSET_M
        is_in_position = ball.distance_to(restart.position) <= tolerance
        if self._is_ball_out_of_reach():
            self.needs_person = True
        elif self.needs_person or restart.placing_teams:
            if not self._is_playable(ball):
                self.needs_person = True
            elif state.time - self._ball_moved_at >= WITHDRAWAL_DURATION_S * self.needs_person:
                self.needs_person = False
                state.issue_command(restart.command if is_in_position else Command.FORCE_START)
        elif context.is_ball_at_rest or has_timed_out:
            if is_in_position and self._is_playable(ball):
                state.issue_command(restart.command)
            else:
                restart.placing_teams.append(self.color)
                state.issue_command(Command.BALL_PLACEMENT_BLUE.with_color(self.color))

    def _is_ball_out_of_reach(self) -> bool:
        context = self._judge.context
        return context.ball_state is None or (
            context.is_ball_at_rest
            and restart_positions.is_ball_unreachable(context.field, context.ball_position)
        )

    def _is_playable(self, position: Vec) -> bool:
        field = self.state.field
        distance = min(field.get_distance_to_our_area(position), field.get_distance_to_their_area(position))
        return field.contains(position) and distance > STOP_DEFENSE_AREA_DISTANCE_M
