"""Foul categories, foul counting, and yellow and red cards."""

from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo_tools.referee.state import MatchState

FOULS_PER_CARD = 3
YELLOW_CARD_DURATION_S = 120.0  # of playing time
MAX_ACTIVE_YELLOW_CARDS = 2

STOPPING_FOULS = frozenset(
    {
        EventType.ATTACKER_TOO_CLOSE_TO_DEFENSE_AREA,
        EventType.BOT_PUSHED_BOT,
        EventType.BOT_HELD_BALL_DELIBERATELY,
        EventType.BOT_TIPPED_OVER,
        EventType.BOT_DROPPED_PARTS,
        EventType.BOUNDARY_CROSSING,
        EventType.KEEPER_HELD_BALL,
        EventType.BOT_DRIBBLED_BALL_TOO_FAR,
    }
)
NON_STOPPING_FOULS = frozenset(
    {
        EventType.ATTACKER_TOUCHED_BALL_IN_DEFENSE_AREA,
        EventType.BOT_KICKED_BALL_TOO_FAST,
        EventType.BOT_CRASH_UNIQUE,
        EventType.BOT_CRASH_DRAWN,
    }
)
COUNTED_FOULS = (
    STOPPING_FOULS
    | NON_STOPPING_FOULS
    | {
        EventType.DEFENDER_TOO_CLOSE_TO_KICK_POINT,
        EventType.BOT_TOO_FAST_IN_STOP,
        EventType.BOT_INTERFERED_PLACEMENT,
        EventType.EXCESSIVE_BOT_SUBSTITUTION,
    }
)
# The fouls of statistics and scenario tests. Includes two offences that do not count toward cards.
FOULS = COUNTED_FOULS | {EventType.ATTACKER_DOUBLE_TOUCHED_BALL, EventType.DEFENDER_IN_DEFENSE_AREA}


def get_offending_teams(event: GameEvent) -> tuple[Color, ...]:
    """Return the teams that committed the foul `event`, or an empty tuple if it is not a foul."""
    if event.type is EventType.BOT_CRASH_DRAWN:
        return tuple(Color)
    return (event.by_team,) if event.type in FOULS and event.by_team is not None else ()


def count_foul(state: MatchState, color: Color) -> None:
    """Increment the foul count of team `color`, and issue a yellow card every `FOULS_PER_CARD` fouls."""
    team = state.teams[color]
    team.fouls += 1
    if team.fouls % FOULS_PER_CARD == 0:
        state.record_event(GameEvent(EventType.MULTIPLE_FOULS, by_team=color))
        issue_yellow_card(state, color)


def issue_yellow_card(state: MatchState, color: Color) -> None:
    """Give team `color` a yellow card, or a red card if `MAX_ACTIVE_YELLOW_CARDS` are already active."""
    team = state.teams[color]
    if len(team.yellow_card_times) >= MAX_ACTIVE_YELLOW_CARDS:
        state.record_event(GameEvent(EventType.MULTIPLE_CARDS, by_team=color))
        team.red_cards += 1
    else:
        team.yellow_cards += 1
        team.yellow_card_times.append(YELLOW_CARD_DURATION_S)


def advance_card_timers(state: MatchState, dt: float) -> None:
    """Subtract `dt` seconds from each active yellow card, and remove the expired ones."""
    for team in state.teams:
        if team.yellow_card_times:
            team.yellow_card_times = [
                remaining_s - dt for remaining_s in team.yellow_card_times if remaining_s > dt
            ]
