"""Firmware in the loop: blue plays through pyserial, a base station, a lossy radio and MicroPython."""

from collections.abc import MutableSequence, Sequence
from pathlib import Path
from typing import Self

from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.snapshot import COLOR, HEADING, ID, X, Y
from golazo.radio.link import SerialLink
from golazo_tools.flash.boards import NUCLEO, BoardDefinition
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.testbench.bench import Bench


class WiredSimulator(Simulator):
    """A simulator for a `Match` whose blue robots run on virtual boards.

    Place the robots, and then call `wire`.
    """

    def __init__(
        self, field: Field, *, seed: int, loss: float, board: str | Path | BoardDefinition = NUCLEO.name
    ) -> None:
        """Create the simulator and its bench.

        Args:
            field: The field geometry.
            seed: The seed of the simulator and of the packet loss.
            loss: The probability that a receiver drops a radio packet, from 0 to 1.
            board: A supported board's name, or the path of a board file.
        """
        super().__init__(field, seed=seed)
        self.bench = Bench(self, board=board, seed=seed, loss=loss)
        self.faults: set[tuple[int, str]] = set()  # every reported (robot id, fault name)
        self._link: SerialLink

    def wire(self) -> None:
        """Add a virtual board for each blue robot, and open a link to a virtual base station."""
        for row in self.truth().robots:
            if row[COLOR] == Color.BLUE:
                self.bench.add_robot(int(row[ID]), Vec(row[X], row[Y]), row[HEADING])
        self._link = SerialLink(self.bench.add_base_station().port, self.bench)

    def advance(self, seconds: float) -> None:
        self.bench.wait(seconds)

    def command(self, color: Color, commands: Sequence[RobotCommand]) -> None:
        if color is Color.BLUE:
            self._link.send(self.time, color, commands)
        else:
            super().command(color, commands)

    def feedback(self, color: Color) -> MutableSequence[RobotFeedback]:
        if color is not Color.BLUE:
            return super().feedback(color)
        reports = self._link.receive(self.time)
        self.faults.update((report.id, fault) for report in reports for fault in report.faults)
        return reports

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "_link"):
            self._link.close()
        self.bench.close()
