"""The game controller: converts snapshots into standard referee messages."""

import math
import random
from collections import Counter
from collections.abc import Sequence

from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.errors import UserError
from golazo.model.events import EventType, GameEvent
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.snapshot import Snapshot
from golazo_tools.referee.event_handling import create_free_kick, create_kickoff, create_penalty, handle_event
from golazo_tools.referee.field_operator import FieldOperator
from golazo_tools.referee.judge import Judge
from golazo_tools.referee.rule_context import RUNNING_PHASES
from golazo_tools.referee.stages import HALF_DURATION_S, StageController
from golazo_tools.referee.state import MatchState, Restart, TeamRecord
from golazo_tools.referee.steward import Hands
from golazo_tools.referee.stoppages import StoppageController

MESSAGE_PERIOD_S = 0.1  # between unchanged messages, and between stoppage updates


class Referee:
    """Runs a match. Starts in STOP before the first kick-off; blue defends -x and both keepers have id 0.

    Args:
        field: The field geometry and division.
        hands: Teleports the ball and robots; usually the `Simulator`.
        seed: Seeds the random draws, such as the team of the first kick-off.
        names: The names of the blue and the yellow team.
        knockout: If True, a tied match continues with overtime and a shoot-out.
        half_time: The duration of a half, in seconds of playing time.
        robot_ids: Each team's robots, keeper first, if they differ from those of the division.
    """

    def __init__(
        self,
        field: Field,
        hands: Hands,
        *,
        seed: int = 0,
        names: tuple[str, str] = ("Blue", "Yellow"),
        knockout: bool = False,
        half_time: float = HALF_DURATION_S,
        robot_ids: Sequence[int] = (),
    ) -> None:
        rng, roster_size = random.Random(seed), max(field.division.robots, len(robot_ids))
        teams = TeamRecord(names[0], roster_size), TeamRecord(names[1], roster_size)
        for team in teams:
            team.keeper = robot_ids[0] if robot_ids else 0
        self.state = MatchState(field, teams, Restart(Command.FORCE_START))
        self._judge = Judge(field)
        self.context = self._judge.context
        self._operator = FieldOperator(hands, self.context, self.state)
        self._stoppages = StoppageController(self.state, self.context, self._operator, rng)
        self._stages = StageController(self.state, self._operator, rng, knockout, half_time)
        self._message = self.state.build_message()
        self._next_update_time = -math.inf

    @property
    def message(self) -> RefereeMessage:
        """The current message. A new object is created whenever one is due, and is never mutated."""
        if self.state.has_changed or self.state.time - self._message.sent >= MESSAGE_PERIOD_S:
            self._message = self.state.build_message()
        return self._message

    @property
    def is_finished(self) -> bool:
        return self.state.stage is Stage.POST_GAME

    @property
    def winner(self) -> Color | None:
        return self._stages.winner

    @property
    def events(self) -> tuple[GameEvent, ...]:
        """All game events of the match, in chronological order."""
        return self.state.events

    @property
    def interventions(self) -> Counter[str]:
        """The number of times the field operator did a task of the robots, by cause."""
        return self._operator.interventions

    def watch(self, snapshot: Snapshot) -> RefereeMessage:
        """Check one frame and advance the match. Call it at about 60 Hz.

        Args:
            snapshot: The ball and robots in the field frame, in metres, seconds and radians.

        Returns:
            The current referee message.
        """
        state, context = self.state, self.context
        state.time, was_in_play = snapshot.time, context.ball_in_play
        if self.is_finished:
            return self.message
        events = self._judge.watch(snapshot, self.message)
        if context.ball_in_play and not was_in_play:
            state.first_published_event_index = len(state.events)
        for event in events:
            self.call(event)
        self._stages.update_stage(context.dt)
        # A state change can make the snapshot stale, so the update is deferred to the next frame.
        if state.time >= self._next_update_time and not state.has_changed:
            self._next_update_time = state.time + MESSAGE_PERIOD_S
            self._operator.enforce_robot_limit()
            self._stoppages.update_stoppage()
        return self.message

    def call(self, event: GameEvent) -> None:
        """Apply a game event to the match: its sanctions, and the restart that follows.

        Args:
            event: A detected event, or one that positions cannot show, such as unsporting behaviour.
        """
        handle_event(self.state, event, self.context.ball_position)
        if event.type is EventType.TOO_MANY_ROBOTS and event.by_team is not None:
            self._operator.interventions["robot taken off"] += 1
            self._operator.remove_excess_robots(event.by_team)

    def give(self, command: Command, position: Vec | None = None, then: Command | None = None) -> None:
        """Issue a manual command. The match continues from it; HALT, STOP and timeouts last until `resume`.

        Args:
            command: The command to issue.
            position: The target of a ball placement or the position of `then`; field frame, in metres.
            then: The restart after a placement, HALT or STOP. A placement defaults to its team's free kick.

        Raises:
            UserError: The match is finished, a placement target is invalid, or the team has no timeout left.
        """
        state, phase, color = self.state, get_command_phase(command), command.color
        if self.is_finished:
            raise UserError(f"cannot issue {command.name}: the match is finished; start a new match")
        if command in (Command.GOAL_BLUE, Command.GOAL_YELLOW) and color is not None:
            state.teams[color].score += 1
            state.record_event(GameEvent(EventType.GOAL, by_team=color))
            state.is_paused = False
            state.stop_play(create_kickoff(color.opponent))
            return
        if phase is Phase.HALT and color is not None:
            self._consume_timeout(color)
        state.restart = self._select_manual_restart(command, position, then)
        if phase in (Phase.PREPARE_KICKOFF, Phase.PREPARE_PENALTY):
            self._operator.place_ball(state.restart.position)
        if state.command_counter != self.context.message.command_counter:
            self.context.apply_command(state.command)
        state.is_paused = phase in (Phase.HALT, Phase.STOP)
        state.issue_command(command)

    def resume(self) -> None:
        """Resume automatic game control after a manual HALT, STOP or timeout."""
        if self.state.is_paused and self.state.phase is Phase.HALT and not self.is_finished:
            self.state.issue_command(Command.STOP)
        self.state.is_paused = False

    def restart_at_ball(self) -> None:
        """Take the pending free kick or force start where the ball comes to rest, after a manual move.

        It applies only during HALT and STOP. A kick-off or a penalty remains on its mark.
        """
        if self.state.phase in (Phase.HALT, Phase.STOP):
            self.state.restart.follows_ball = True
            self.state.restart.placing_teams.clear()

    def revoke_goal(self, color: Color) -> None:
        """Subtract one goal from the score of team `color`.

        Raises:
            UserError: The match is finished, or the team's score is 0.
        """
        if self.is_finished:
            raise UserError("cannot revoke a goal: the match is finished; start a new match")
        if not self.state.teams[color].score:
            raise UserError(f"cannot revoke a goal of team {color.label}: its score is 0")
        self.state.teams[color].score -= 1
        self.state.record_event(GameEvent(EventType.INVALID_GOAL, by_team=color))

    def set_keeper(self, color: Color, id: int) -> None:
        """Change a team's keeper.

        Args:
            color: The team.
            id: The robot id of the new keeper.

        Raises:
            UserError: `id` is out of range, or the ball is in play in the team's own half.
        """
        if not 0 <= id < ROBOT_ID_COUNT:
            raise UserError(f"keeper id {id} is out of range: expected 0 to {ROBOT_ID_COUNT - 1}")
        context = self.context
        if (
            self.state.phase in RUNNING_PHASES
            and context.ball_in_play
            and context.get_defending_team(context.ball_position) is color
        ):
            raise UserError(
                f"cannot set the {color.label} keeper to id {id} while the ball is in play in its half: "
                "retry at a stoppage"
            )
        self.state.teams[color].keeper = id
        self.state.has_changed = True

    def substitute_robot(self, color: Color, id: int) -> None:
        """Remove robot `id` of team `color`. A replacement with that id enters at the substitution area."""
        if robot := self.context.robots.find_robot(color, id):
            self._operator.remove_robot(robot)

    def _select_manual_restart(self, command: Command, position: Vec | None, then: Command | None) -> Restart:
        """Return the restart that follows the manual `command`. See `give` for the parameters."""
        state, phase, color = self.state, get_command_phase(command), command.color
        if phase is Phase.PLACEMENT and color is not None:
            if position is None or not state.field.contains(position):
                raise UserError(f"{command.name} needs a target position inside the field, got {position}")
            return Restart(
                then or Command.DIRECT_FREE_BLUE.with_color(color), position, placing_teams=[color]
            )
        if phase is Phase.PREPARE_KICKOFF and color is not None:
            return create_kickoff(color)
        if phase is Phase.PREPARE_PENALTY and color is not None:
            return create_penalty(state, color)
        if phase is Phase.FREE_KICK:
            return create_free_kick(state, color, self.context.ball_position)
        interrupts_play = phase in (Phase.HALT, Phase.STOP) and state.phase in RUNNING_PHASES
        restart = (
            create_free_kick(state, None, self.context.ball_position) if interrupts_play else state.restart
        )
        return restart if then is None else Restart(then, position or restart.position)

    def _consume_timeout(self, color: Color) -> None:
        team = self.state.teams[color]
        if not team.timeouts or not team.timeout_time:
            raise UserError(
                f"team {color.label} has no timeout left ({team.timeouts} timeouts, "
                f"{team.timeout_time:.0f} s remaining): issue HALT instead"
            )
        team.timeouts -= 1
