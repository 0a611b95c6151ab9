"""The team's colour, derived from its name in a referee message."""

from golazo.model.color import Color
from golazo.model.referee import RefereeMessage


def find_team_color(name: str, message: RefereeMessage) -> Color | None:
    """Return the colour of the team called `name`, ignoring case, or None if neither or both match."""
    normalized_name = name.strip().casefold()
    matches = [color for color in Color if message.get_team(color).name.strip().casefold() == normalized_name]
    return matches[0] if len(matches) == 1 else None
