"""Converts between the cameras' frame and that of a reduced field, whose centre is at `origin`."""

from dataclasses import replace

from golazo.model.color import Color
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import RefereeMessage
from golazo.model.snapshot import Snapshot, X, Y
from golazo_tools.referee.steward import Hands


def localize_snapshot(snapshot: Snapshot, origin: Vec) -> Snapshot:
    if origin == ZERO:
        return snapshot
    ball, robots = snapshot.ball, snapshot.robots.copy()
    robots[:, X] -= origin.x
    robots[:, Y] -= origin.y
    return Snapshot(snapshot.time, ball and ball._replace(x=ball.x - origin.x, y=ball.y - origin.y), robots)


def globalize_message(message: RefereeMessage, origin: Vec) -> RefereeMessage:
    """Return `message` with its placement target in the cameras' frame. Event locations are unchanged."""
    if origin == ZERO or message.designated_position is None:
        return message
    return replace(message, designated_position=message.designated_position + origin)


class TranslatedTeleporter:
    """Passes teleports in the reduced field's frame to `teleporter`."""

    def __init__(self, teleporter: Hands, origin: Vec) -> None:
        self._teleporter, self._origin = teleporter, origin

    def place_ball(self, position: Vec) -> None:
        self._teleporter.place_ball(position + self._origin)

    def place_robot(self, color: Color, id: int, position: Vec, heading: float) -> None:
        self._teleporter.place_robot(color, id, position + self._origin, heading)

    def remove_robot(self, color: Color, id: int) -> None:
        self._teleporter.remove_robot(color, id)
