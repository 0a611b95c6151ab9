"""The interface through which the referee moves the ball and robots."""

from typing import Protocol

from golazo.model.color import Color
from golazo.model.geometry import Vec


class Hands(Protocol):
    """Teleports the ball and robots. `Simulator` implements it."""

    def place_ball(self, position: Vec) -> None:
        """Teleport the ball and stop it.

        Args:
            position: The new position in the field frame, in metres.
        """

    def place_robot(self, color: Color, id: int, position: Vec, heading: float) -> None:
        """Teleport a robot, adding it if it is not on the field.

        Args:
            color: The robot's team.
            id: The robot's id.
            position: The new position in the field frame, in metres.
            heading: The new heading, in radians.
        """

    def remove_robot(self, color: Color, id: int) -> None:
        """Remove a robot from the field.

        Args:
            color: The robot's team.
            id: The robot's id.
        """
