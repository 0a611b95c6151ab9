"""Derives the `GameState` from referee commands, and from the ball whether it is in play."""

from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from golazo.model.color import Color
from golazo.model.command_phase import PHASE_AFTER_NORMAL_START, get_command_phase
from golazo.model.field import Field
from golazo.model.game import GameState, Phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.rules import IN_PLAY_DISTANCE_M, KICKOFF_TIME_S, PENALTY_TIME_S
from golazo.model.world import Ball, Robot, World
from golazo.perception.keeper_debounce import KeeperDebouncer
from golazo.perception.referee_filter import GOAL_COMMANDS, has_newer_counter

_RESTART_PHASES = (Phase.KICKOFF, Phase.FREE_KICK, Phase.PENALTY)

_OPPONENT_KICK_MARGIN_M = 0.01  # added to the in-play distance, since starting early is a foul
_PENALTY_MARK_TOLERANCE_M = 0.2  # the controller accepts a ball 0.15 m from a penalty mark
_MAX_REST_SPEED_M_S = 0.2  # the controller's limit
_MAX_KICKER_DISTANCE_M = 0.3  # from the restart position, for a robot that can have moved the ball
# A command that is replaced by its exact predecessor within this time came from spurious packets.
_SPURIOUS_COMMAND_DURATION_S = 1.0

_get_state_values = attrgetter(*(field.name for field in fields(GameState)))


class _Checkpoint(NamedTuple):
    """The tracker's state under `message`, saved when the next command arrived at `replaced_at`."""

    message: RefereeMessage
    replaced_at: float  # on the sender's clock
    phase: Phase | None
    team: Color | None
    has_new_command: bool
    since: float
    restart_position: Vec | None
    barred_id: int | None


class GameStateTracker:
    """Call `handle_message` with every accepted referee message, and `update_state` once per frame."""

    def __init__(self) -> None:
        self._message: RefereeMessage | None = None
        self._phase: Phase | None = Phase.HALT  # None: a NORMAL_START whose PREPARE command was not received
        self._team: Color | None = None
        self._has_new_command = False  # a command has arrived since the last frame
        self._is_first_command = False
        self._since = 0.0
        self._restart_position: Vec | None = None  # of the ball at a restart, until it has moved
        self._is_position_detected = False
        self._restart_kick_time = 0.0
        self._barred_id: int | None = None
        self._checkpoint: _Checkpoint | None = None
        self._keeper_debouncers = {color: KeeperDebouncer() for color in Color}
        # The fields of the last `GameState`, and the inputs that they were computed from.
        self._state_values: tuple[Any, ...] = ()
        self._state_message: RefereeMessage | None = None
        self._state_key: tuple[object, ...] = ()

    def handle_message(self, message: RefereeMessage) -> None:
        last, self._message = self._message, message
        if last and _is_same_command(last, message):
            return
        if self._restore_checkpoint(message):
            return
        phase: Phase | None
        if message.command is not Command.NORMAL_START:
            phase, team = get_command_phase(message.command), message.command.color
        elif self._phase in PHASE_AFTER_NORMAL_START.values():
            return  # a repeated NORMAL_START releases nothing new
        else:
            phase, team = self._get_released_restart(message, last)
        if last:
            self._checkpoint = _Checkpoint(
                last,
                message.sent,
                self._phase,
                self._team,
                self._has_new_command,
                self._since,
                self._restart_position,
                self._barred_id,
            )
        self._phase, self._team = phase, team
        self._has_new_command, self._is_first_command = True, last is None
        self._restart_position = self._barred_id = None

    def _restore_checkpoint(self, message: RefereeMessage) -> bool:
        """Undo the last command if `message` continues the one before it. Return whether it was undone."""
        saved = self._checkpoint
        if (
            saved is None
            or abs(message.sent - saved.replaced_at) > _SPURIOUS_COMMAND_DURATION_S
            or _get_command_key(saved.message) != _get_command_key(message)
        ):
            return False
        self._phase, self._team, self._has_new_command = saved.phase, saved.team, saved.has_new_command
        self._since, self._restart_position, self._barred_id = (
            saved.since,
            saved.restart_position,
            saved.barred_id,
        )
        self._checkpoint = None
        return True

    def _get_released_restart(
        self, message: RefereeMessage, last: RefereeMessage | None
    ) -> tuple[Phase | None, Color | None]:
        """Return the phase and team that the NORMAL_START in `message` releases, or None for both."""
        if last is None:
            return None, None
        commands = [last.command, last.next_command]
        earlier = self._checkpoint.message if self._checkpoint else None
        if earlier and earlier.source == last.source and has_newer_counter(message, earlier):
            is_last_in_sequence = has_newer_counter(last, earlier) and has_newer_counter(message, last)
            if not is_last_in_sequence:  # `message` continues from `earlier`, so `last` was spurious
                commands = [earlier.command, *commands]
        for command in commands:
            if command is not None and (prepared := get_command_phase(command)) in PHASE_AFTER_NORMAL_START:
                return PHASE_AFTER_NORMAL_START[prepared], command.color
        return None, None

    def handle_ball_relocation(self, position: Vec) -> None:
        if self._restart_position is not None:
            self._restart_position, self._is_position_detected = position, False

    def handle_touch(self, time: float, our_robot: int | None) -> None:
        """Process the latest touch, at `time`. `our_robot` is our robot's id, or None for an opponent."""
        if time >= self._restart_kick_time and our_robot != self._barred_id:
            self._barred_id = None

    def update_state(
        self, world: World, color: Color, flipped: bool, detected_position: Vec | None
    ) -> GameState:
        """Return the game state of team `color` for `world`, whose `game` is not read.

        `detected_position` is the ball's detection in the latest frames, if any: a prediction never puts the
        ball in play.
        """
        message = self._message
        if message is None:
            return GameState()
        timestamp, field, ball = world.time, world.field, world.ball
        if self._has_new_command:
            self._begin_phase(message, timestamp, color, field, ball)
        if self._restart_position is not None and detected_position is not None:
            self._check_ball_moved(
                timestamp, self._team is color, self._restart_position, detected_position, ball, world
            )
        if self._phase in (Phase.KICKOFF, Phase.FREE_KICK) and self._is_in_play(message, timestamp, field):
            self._phase, self._since = Phase.PLAY, timestamp
        phase = self._phase or Phase.HALT
        if phase is Phase.PLACEMENT and message.designated_position is None:
            phase = Phase.STOP
        our_team = message.get_team(color)
        our_keeper = self._keeper_debouncers[color].select_keeper(timestamp, our_team.keeper, phase)
        key = (
            phase,
            self._team,
            color,
            flipped,
            self._since,
            self._barred_id,
            our_keeper,
            self._restart_position,
        )
        if message is not self._state_message or key != self._state_key:
            self._state_message, self._state_key = message, key
            self._state_values = _get_state_values(
                self._build_state(message, phase, color, flipped, our_keeper)
            )
        return GameState(*self._state_values)  # a new object, since a caller may modify it

    def _build_state(
        self, message: RefereeMessage, phase: Phase, color: Color, flipped: bool, our_keeper: int
    ) -> GameState:
        next_phase, next_team = self._get_next_phase(message)
        our_team, their_team = message.get_team(color), message.get_team(color.opponent)
        target = message.designated_position if phase is Phase.PLACEMENT else None
        return GameState(
            phase=phase,
            ours=self._team is color and phase not in (Phase.PLAY, Phase.HALT),
            since=self._since,
            ball_in_play=phase is Phase.PLAY or (phase is Phase.PENALTY and self._restart_position is None),
            next_phase=next_phase,
            next_is_ours=next_team is color,
            placement_target=-target if target is not None and flipped else target,
            barred_robot=self._barred_id,
            stage=message.stage,
            stage_time_left=message.stage_time_left,
            our_keeper=our_keeper,
            their_keeper=their_team.keeper,
            our_score=our_team.score,
            their_score=their_team.score,
            max_robots=our_team.max_robots,
            keeper_change_pending=our_keeper != our_team.keeper,
        )

    def _get_next_phase(self, message: RefereeMessage) -> tuple[Phase | None, Color | None]:
        if self._phase in PHASE_AFTER_NORMAL_START:
            return PHASE_AFTER_NORMAL_START[self._phase], self._team
        if message.next_command is None or message.next_command is Command.NORMAL_START:
            return None, None
        # A goal is not a restart, so it announces no phase in which robots move.
        phase = (
            Phase.HALT if message.next_command in GOAL_COMMANDS else get_command_phase(message.next_command)
        )
        return phase, message.next_command.color

    def _begin_phase(
        self, message: RefereeMessage, timestamp: float, color: Color, field: Field, ball: Ball
    ) -> None:
        age = max(0.0, message.sent - message.command_time) if self._is_first_command else 0.0
        self._has_new_command, self._since = False, timestamp - age
        if self._phase is None:
            self._phase, self._team = _infer_started_phase(message, age, color, field, ball)
        if (
            self._phase is Phase.FREE_KICK
            and self._is_first_command
            and _has_free_kick_expired(message, age, field)
        ):
            self._phase = Phase.PLAY
        self._restart_position, self._is_position_detected = (
            ball.position if self._phase in _RESTART_PHASES else None,
            False,
        )

    def _check_ball_moved(
        self,
        timestamp: float,
        is_our_restart: bool,
        restart_position: Vec,
        detected_position: Vec,
        ball: Ball,
        world: World,
    ) -> None:
        if not self._is_position_detected and ball.kick is None:
            self._restart_position, self._is_position_detected = detected_position, True
        elif detected_position.distance_to(restart_position) >= IN_PLAY_DISTANCE_M + (
            0.0 if is_our_restart else _OPPONENT_KICK_MARGIN_M
        ):
            self._restart_position, self._restart_kick_time = None, ball.kick.time if ball.kick else timestamp
            if is_our_restart and self._phase is not Phase.PENALTY:
                self._barred_id = _find_kicker(restart_position, world.ours)

    def _is_in_play(self, message: RefereeMessage, timestamp: float, field: Field) -> bool:
        limit = KICKOFF_TIME_S if self._phase is Phase.KICKOFF else field.division.free_kick_time
        # The controller restarts the kicker's time when a defender comes too close.
        return self._restart_position is None or (
            timestamp - self._since >= limit and (message.action_time_left or 0.0) <= 0
        )


def _get_command_key(message: RefereeMessage) -> tuple[Command, int, float]:
    return message.command, message.command_counter, message.command_time


def _is_same_command(last: RefereeMessage, message: RefereeMessage) -> bool:
    """Return whether `message` repeats the command of `last`, also after a controller restart."""
    if message.command is not last.command:
        return False
    if message.source == last.source and message.command_counter == last.command_counter:
        return True
    counter_was_reset = message.source != last.source or not has_newer_counter(message, last)
    return counter_was_reset and message.command_time == last.command_time


def _has_free_kick_expired(message: RefereeMessage, age: float, field: Field) -> bool:
    time_left = message.action_time_left
    return age >= field.division.free_kick_time if time_left is None else time_left < 0


def _infer_started_phase(
    message: RefereeMessage, age: float, color: Color, field: Field, ball: Ball
) -> tuple[Phase, Color | None]:
    """Return the phase and team of a NORMAL_START, inferred from the ball's position and velocity."""
    time_left = message.action_time_left
    is_waiting = ball.speed < _MAX_REST_SPEED_M_S and (
        age < max(KICKOFF_TIME_S, PENALTY_TIME_S) if time_left is None else time_left > 0
    )
    our_mark = Vec(field.half_length - field.penalty_distance, 0.0)
    if is_waiting and ball.position.distance_to(our_mark) < _PENALTY_MARK_TOLERANCE_M:
        return Phase.PENALTY, color
    if is_waiting and ball.position.distance_to(-our_mark) < _PENALTY_MARK_TOLERANCE_M:
        return Phase.PENALTY, color.opponent
    if message.stage is Stage.PENALTY_SHOOTOUT:
        return Phase.PENALTY, color if ball.velocity.x > _MAX_REST_SPEED_M_S else color.opponent
    if is_waiting and ball.position.distance_to(ZERO) < field.center_radius:
        return Phase.KICKOFF, color.opponent  # to wait for theirs is never a foul
    return Phase.PLAY, None


def _find_kicker(restart_position: Vec, ours: dict[int, Robot]) -> int | None:
    nearest = min(ours.values(), key=lambda robot: robot.position.distance_to(restart_position), default=None)
    return (
        nearest.id
        if nearest and nearest.position.distance_to(restart_position) < _MAX_KICKER_DISTANCE_M
        else None
    )
