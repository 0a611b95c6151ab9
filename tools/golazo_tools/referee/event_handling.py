"""Applies game events to the match state: foul counts, the score and the next restart."""

from dataclasses import replace

from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.events import EventType, GameEvent
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.rules import GRACE_TIME_S
from golazo_tools.referee import cards, restart_positions
from golazo_tools.referee.rule_context import RUNNING_PHASES
from golazo_tools.referee.state import MatchState, Restart

MAX_GOAL_BALL_HEIGHT_M = 0.15  # since the scoring team's last touch
INTERFERENCE_EXTRA_TIME_S = 10.0  # added to the placement deadline per interference

_BALL_OUT_EVENTS = (
    EventType.BALL_LEFT_FIELD_TOUCH_LINE,
    EventType.BALL_LEFT_FIELD_GOAL_LINE,
    EventType.AIMLESS_KICK,
)


def handle_event(state: MatchState, event: GameEvent, ball_position: Vec) -> None:
    """Record `event` in `state`, apply its sanctions, and stop play if it requires a restart."""
    state.record_event(event)
    _apply_sanctions(state, event)
    if state.phase is Phase.PENALTY:
        _handle_penalty_event(state, event, ball_position)
    elif state.phase is Phase.PLACEMENT:
        _handle_placement_event(state, event)
    elif event.type is EventType.ATTACKER_TOO_CLOSE_TO_DEFENSE_AREA and event.by_team is not None:
        _handle_attacker_too_close(state, event.by_team, ball_position)
    elif event.type is EventType.DEFENDER_TOO_CLOSE_TO_KICK_POINT:
        state.reset_deadline()
    elif state.phase in RUNNING_PHASES and (restart := _select_restart(state, event, ball_position)):
        state.stop_play(restart)


def create_free_kick(
    state: MatchState, color: Color | None, point: Vec, is_after_ball_out: bool = False
) -> Restart:
    """Return a free kick for `color` at the legal position nearest `point`; a force start if it is None."""
    position = restart_positions.get_free_kick_position(state.field, point)
    if color is None:
        return Restart(Command.FORCE_START, position)
    if (
        is_after_ball_out
        and state.teams[color].has_reached_failure_limit
        and state.teams[color.opponent].can_place_ball
    ):
        color = color.opponent
    return Restart(Command.DIRECT_FREE_BLUE.with_color(color), position, is_after_ball_out)


def create_kickoff(color: Color) -> Restart:
    return Restart(Command.PREPARE_KICKOFF_BLUE.with_color(color))


def create_penalty(state: MatchState, color: Color) -> Restart:
    mark = restart_positions.get_penalty_mark(state.field, state.get_goal_side(color.opponent))
    return Restart(Command.PREPARE_PENALTY_BLUE.with_color(color), mark)


def _apply_sanctions(state: MatchState, event: GameEvent) -> None:
    """Update the foul counts and cards of the teams that caused `event`."""
    is_repeated_interference = (
        event.type is EventType.BOT_INTERFERED_PLACEMENT and state.restart.has_interference
    )
    for color in cards.get_offending_teams(event):
        if event.type in cards.COUNTED_FOULS and not is_repeated_interference:
            cards.count_foul(state, color)
        if event.type in cards.NON_STOPPING_FOULS:
            state.teams[color].last_non_stopping_foul_time = state.time
    if event.type is EventType.UNSPORTING_BEHAVIOR_MINOR and event.by_team is not None:
        cards.issue_yellow_card(state, event.by_team)
    if event.type is EventType.UNSPORTING_BEHAVIOR_MAJOR and event.by_team is not None:
        state.teams[event.by_team].red_cards += 1


def _select_restart(state: MatchState, event: GameEvent, ball_position: Vec) -> Restart | None:
    """Return the restart that follows `event` in running play, or None if play continues."""
    location = event.location or ball_position
    awarded_team = None if event.by_team is None else event.by_team.opponent
    match event.type:
        case EventType.POSSIBLE_GOAL if event.by_team is not None:
            return _resolve_possible_goal(state, event, event.by_team, location)
        case EventType.BALL_LEFT_FIELD_TOUCH_LINE:
            return create_free_kick(state, awarded_team, location, is_after_ball_out=True)
        case EventType.BALL_LEFT_FIELD_GOAL_LINE:
            return _create_goal_line_restart(state, awarded_team, location)
        case EventType.AIMLESS_KICK:
            return create_free_kick(
                state,
                awarded_team,
                _get_point_detail(event, "kick_location", ball_position),
                is_after_ball_out=True,
            )
        case EventType.DEFENDER_IN_DEFENSE_AREA if awarded_team is not None:
            return create_penalty(state, awarded_team)
        case EventType.ATTACKER_DOUBLE_TOUCHED_BALL | EventType.BOT_DRIBBLED_BALL_TOO_FAR:
            return create_free_kick(state, awarded_team, location)
        case EventType.NO_PROGRESS_IN_GAME | EventType.TOO_MANY_ROBOTS:
            return create_free_kick(state, None, ball_position)
    return (
        create_free_kick(state, awarded_team, ball_position) if event.type in cards.STOPPING_FOULS else None
    )


def _create_goal_line_restart(state: MatchState, kicking_team: Color | None, location: Vec) -> Restart:
    """Return a goal kick if `location` is in the half of `kicking_team`, and otherwise a corner kick."""
    is_own_goal_line = kicking_team is not None and state.get_goal_side(kicking_team) * location.x > 0
    get_position = (
        restart_positions.get_goal_kick_position
        if is_own_goal_line
        else restart_positions.get_corner_kick_position
    )
    position = get_position(state.field, location)
    return create_free_kick(state, kicking_team, position, is_after_ball_out=True)


def _resolve_possible_goal(state: MatchState, event: GameEvent, scorer: Color, location: Vec) -> Restart:
    """Award or invalidate the possible goal `event`, and return the restart that follows."""
    reason = _get_invalid_goal_reason(state, event, scorer)
    if reason is None:
        return _award_goal(state, event, scorer)
    state.record_event(
        replace(event, type=EventType.INVALID_GOAL, details=event.details | {"message": reason})
    )
    is_own_goal = event.details.get("kicking_team") is scorer.opponent and state.phase is not Phase.PENALTY
    return _create_goal_line_restart(state, scorer if is_own_goal else scorer.opponent, location)


def _get_invalid_goal_reason(state: MatchState, event: GameEvent, scorer: Color) -> str | None:
    """Return the reason why the goal `event` is invalid, or None if it is valid."""
    team = state.teams[scorer]
    if _get_number_detail(event, "num_robots_by_team") > team.max_robots:
        return "too many robots"
    if (
        _get_number_detail(event, "max_ball_height") > MAX_GOAL_BALL_HEIGHT_M
        and state.phase is not Phase.PENALTY
    ):
        return "the ball was chipped"
    return (
        "a foul came just before" if state.time - team.last_non_stopping_foul_time <= GRACE_TIME_S else None
    )


def _award_goal(state: MatchState, event: GameEvent, scorer: Color) -> Restart:
    state.record_event(replace(event, type=EventType.GOAL))
    state.teams[scorer].score += 1
    return create_kickoff(scorer.opponent)


def _handle_penalty_event(state: MatchState, event: GameEvent, ball_position: Vec) -> None:
    """End the penalty kick if `event` is a goal, a foul, a ball out or a failure."""
    attacker = state.restart.command.color
    assert attacker is not None
    goal_side_point = Vec(state.get_goal_side(attacker.opponent), ball_position.y)
    offending_teams = cards.get_offending_teams(event)
    if event.type is EventType.POSSIBLE_GOAL and event.by_team is attacker:
        state.stop_play(_resolve_possible_goal(state, event, attacker, goal_side_point))
    elif offending_teams == (attacker.opponent,):
        goal_event = GameEvent(EventType.GOAL, by_team=attacker, location=ball_position)
        goal_event.details["message"] = "the defenders fouled in a penalty"
        state.stop_play(_award_goal(state, goal_event, attacker))
    elif offending_teams or event.type in (
        *_BALL_OUT_EVENTS,
        EventType.POSSIBLE_GOAL,
        EventType.PENALTY_KICK_FAILED,
    ):
        if event.type is not EventType.PENALTY_KICK_FAILED:
            failure_event = GameEvent(EventType.PENALTY_KICK_FAILED, by_team=attacker, location=ball_position)
            failure_event.details["reason"] = (
                "the attackers fouled" if offending_teams else "the ball left the field"
            )
            state.record_event(failure_event)
        state.stop_play(_create_goal_line_restart(state, attacker.opponent, goal_side_point))


def _handle_placement_event(state: MatchState, event: GameEvent) -> None:
    """Apply a placement's interference, success or failure `event` to `state`."""
    restart, placing_team = state.restart, state.command.color
    assert placing_team is not None
    assert state.deadline is not None
    team = state.teams[placing_team]
    if event.type is EventType.BOT_INTERFERED_PLACEMENT:
        restart.has_interference = True
        state.deadline += INTERFERENCE_EXTRA_TIME_S
    elif event.type is EventType.PLACEMENT_SUCCEEDED:
        team.placement_failures = max(0, team.placement_failures - 1)
        is_own_free_kick = restart.command is Command.DIRECT_FREE_BLUE.with_color(placing_team)
        state.issue_command(restart.command if is_own_free_kick else Command.STOP)
    elif event.type is EventType.PLACEMENT_FAILED:
        team.placement_failures += 1
        # The free kick transfers to the opponent, and transfers back if its placement also fails.
        is_transfer_due = (
            restart.is_after_ball_out and state.field.division.name == "A" and len(restart.placing_teams) == 1
        )
        if restart.command.color is placing_team and (is_transfer_due or restart.is_kick_transferred):
            restart.command, restart.is_kick_transferred = (
                restart.command.with_color(placing_team.opponent),
                True,
            )
        state.issue_command(Command.STOP)


def _handle_attacker_too_close(state: MatchState, offender: Color, ball_position: Vec) -> None:
    """Award a free kick against `offender`; halt on its second such foul in one stoppage."""
    restart = state.restart
    is_repeated = offender in restart.too_close_offenders
    restart.too_close_offenders.append(offender)
    # A pending kick-off or penalty is kept, because it is more valuable than the free kick.
    if get_command_phase(restart.command) not in (Phase.PREPARE_KICKOFF, Phase.PREPARE_PENALTY):
        restart.command = Command.DIRECT_FREE_BLUE.with_color(offender.opponent)
        if state.phase in RUNNING_PHASES:
            restart.position = restart_positions.get_free_kick_position(state.field, ball_position)
    if is_repeated and not state.is_paused:
        state.issue_command(Command.HALT)
    else:
        state.stop_play(restart)


def _get_point_detail(event: GameEvent, name: str, default: Vec) -> Vec:
    value = event.details.get(name)
    return value if isinstance(value, Vec) else default


def _get_number_detail(event: GameEvent, name: str) -> float:
    value = event.details.get(name)
    return value if isinstance(value, int | float) else 0.0
