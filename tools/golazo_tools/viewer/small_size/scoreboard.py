"""Derives the scoreboard from a referee message."""

import math

from golazo.model import rules
from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.game import Phase
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo_tools.referee.match_event import get_team_name
from golazo_tools.viewer import view_model
from golazo_tools.viewer.view_model import Scoreboard, TeamScore

_DISPLAY_PHASES: frozendict[Phase, view_model.DisplayPhase] = frozendict(
    {
        Phase.HALT: "halt",
        Phase.STOP: "stop",
        Phase.PLACEMENT: "stop",
        Phase.PREPARE_KICKOFF: "restart",
        Phase.PREPARE_PENALTY: "restart",
    }
)
_COMMAND_LABELS = frozendict(
    PREPARE_KICKOFF="Kick-off",
    PREPARE_PENALTY="Penalty",
    DIRECT_FREE="Free kick",
    INDIRECT_FREE="Indirect free kick",
)
_STAGE_LABELS = frozendict(
    {
        Stage.NORMAL_FIRST_HALF_PRE: "Before kick-off",
        Stage.NORMAL_SECOND_HALF_PRE: "Second half",
        Stage.EXTRA_FIRST_HALF_PRE: "Extra first half",
        Stage.EXTRA_SECOND_HALF_PRE: "Extra second half",
        Stage.POST_GAME: "Full time",
    }
)


def build_scoreboard(message: RefereeMessage, is_ball_in_play: bool) -> Scoreboard:
    """Return the scoreboard of `message`. If `is_ball_in_play`, it omits the completed restart command."""
    blue, yellow = (
        TeamScore(
            *(get_display_name(message, color), team.score, team.fouls, team.yellow_cards),
            *(tuple(map(math.ceil, team.yellow_card_times)), team.red_cards),
        )
        for color, team in zip(Color, (message.blue, message.yellow), strict=True)
    )
    phase = get_command_phase(message.command)
    time_left_s, target = message.stage_time_left, message.designated_position
    display_phase = _DISPLAY_PHASES.get(phase, "play")
    return Scoreboard(
        teams=(blue, yellow),
        clock=None if time_left_s is None else math.ceil(time_left_s),
        stage=_STAGE_LABELS.get(message.stage)
        or format_enum_name(message.stage.name.removeprefix("NORMAL_")),
        command="In play" if is_ball_in_play else format_command(message.command),
        phase=display_phase,
        command_team=None if is_ball_in_play else message.command.color,
        keep_out_radius=rules.STOP_BALL_DISTANCE_M if display_phase == "stop" else 0.0,
        placement_target=(target.x, target.y) if target and phase is Phase.PLACEMENT else None,
    )


def format_command(command: Command) -> str:
    if command.color is None:
        return format_enum_name(command.name)
    kind = command.name.rpartition("_")[0]
    return f"{_COMMAND_LABELS.get(kind) or format_enum_name(kind)} {command.color.label}"


def get_display_name(message: RefereeMessage, color: Color) -> str:
    """Return the name of team `color`, or the colour's name if it is empty or equals the opponent's."""
    name = get_team_name(message, color)
    return name if name and name != get_team_name(message, color.opponent) else color.label.title()


def format_enum_name(name: str) -> str:
    return name.replace("_", " ").capitalize()
