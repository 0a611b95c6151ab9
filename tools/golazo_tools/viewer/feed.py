"""The base class of live inputs, which fill a `MatchSource` and may accept controls."""

import asyncio
from typing import NamedTuple

from golazo_tools.viewer.controls import SetSpeed, SimulationCommand, StepFrame
from golazo_tools.viewer.source import MatchSource
from golazo_tools.viewer.team_controls import TeamControl


class AvailableCommand(NamedTuple):
    """A referee command that the page can issue, with the `label` of its button."""

    command: str
    label: str
    team: int | None = None
    needs_position: bool = False


class LiveFeed:
    """A read-only feed without input. Subclasses receive data, and those of simulations accept controls."""

    is_simulation = False
    controls_team = False  # whether team controls reach a running `golazo play`
    has_speed_control = False  # whether the feed supports pause, single step and speed changes

    def __init__(self, source: MatchSource) -> None:
        self.source = source
        self.team_status: dict[str, object] = {}  # from `TeamChannel.publish_status`
        self.last_error = (0, "")  # the number of rejected commands, and the last error message

    async def run(self) -> None:
        """Write received data to `source`. The viewer exits when this coroutine returns."""
        await asyncio.Future()

    def get_available_commands(self) -> list[AvailableCommand]:
        return []

    def send_control(self, control: SimulationCommand | StepFrame | SetSpeed) -> None:
        """Forward `control` to the simulation. The default implementation discards it."""

    def send_team_control(self, control: TeamControl) -> None:
        """Forward `control` to `golazo play`. The default implementation discards it."""

    def record_datagrams(self, datagrams: list[bytes]) -> None:
        """Record other programs' drawing `datagrams`. The default implementation discards them."""

    def close(self) -> None:
        self.source.timeline.close()
