"""The interface through which a person's controls replace the team's commands."""

from collections.abc import Sequence
from typing import Protocol

from golazo.model.commands import RobotCommand


class CommandOverride(Protocol):
    """No method blocks or raises."""

    def override_commands(self, now: float, commands: Sequence[RobotCommand]) -> list[RobotCommand] | None:
        """Return the commands to send instead of `commands`, or None to send those."""

    def get_timeout(self) -> float:
        """Return the seconds until the last result of `override_commands` expires, or infinity."""
