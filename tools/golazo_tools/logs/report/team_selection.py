"""Finds the team that a report is about, and its colour in each log."""

from collections import Counter
from collections.abc import Sequence

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo_tools.logs.survey import LogPart
from golazo_tools.referee.match_event import get_team_name


def get_part_names(part: LogPart) -> list[str]:
    """Return the teams' names, indexed by `Color`. A team without a name is named after its colour."""
    return [
        (part.message and get_team_name(part.message, color).strip()) or color.label.title()
        for color in Color
    ]


def select_team(parts: Sequence[LogPart], team: str | None, own_name: str) -> tuple[str, list[Color | None]]:
    """Return the team's name, and its colour in each of `parts`, or None where it does not play.

    Args:
        parts: The logs.
        team: A name or a colour. The default is the team that plays in the most logs, preferably `own_name`.
        own_name: The team name in the settings.
    """
    names_by_part = [get_part_names(part) for part in parts]
    if team and (color := Color.__members__.get(team.upper())) is not None:
        return " / ".join(dict.fromkeys(names[color] for names in names_by_part)), [color] * len(parts)
    counts = Counter(name for names in names_by_part for name in dict.fromkeys(names))
    if team is None:
        # Among unnamed teams, prefer the one that recorded the log.
        own_names = [
            own_name,
            *(part.recording_color.label for part in parts if part.recording_color is not None),
        ]
        preferred_names = {name.casefold() for name in own_names}
        team = max(counts, key=lambda name: (counts[name], name.casefold() in preferred_names))
    name = next((name for name in counts if name.casefold() == team.casefold()), None)
    if name is None:
        raise UserError(
            f"no team is named {team!r} in the logs: give --team blue, yellow or one of "
            f"{', '.join(map(repr, counts))}"
        )
    return name, [_find_color(part, name) for part in parts]


def _find_color(part: LogPart, name: str) -> Color | None:
    """If both teams have the name, prefer blue. A log without names belongs to the team that recorded it."""
    names = [candidate.casefold() for candidate in get_part_names(part)]
    if name.casefold() in names:
        return Color(names.index(name.casefold()))
    is_unnamed = names == [color.label for color in Color]
    return part.recording_color if is_unnamed else None
