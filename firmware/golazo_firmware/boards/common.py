"""The parts of a board that need only pin objects, and are the same on every chip."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from machine import SPI

    from golazo_firmware.boards.interface import RobotBoard


class SpiRadio:
    """The wires of an nRF24L01+. `interrupt` is an input with a pull-up; the other pins are outputs."""

    def __init__(self, spi: "SPI", select: "Any", enable: "Any", interrupt: "Any") -> None:
        self._spi, self._select, self._enable, self._interrupt = spi, select, enable, interrupt
        interrupt.irq(handler=lambda _: None, trigger=interrupt.IRQ_FALLING, hard=True)  # wakes `doze`

    def exchange(self, sent: bytearray, received: bytearray) -> None:
        self._select.value(0)
        self._spi.write_readinto(sent, received)
        self._select.value(1)

    def enable(self, level: int) -> None:
        self._enable.value(level)

    def interrupting(self) -> bool:
        return not self._interrupt.value()


def disable_outputs(board: "RobotBoard") -> None:
    """Drain the capacitor, brake and stop the dribbler."""
    board.set_capacitor(False, False)
    for wheel in range(4):
        board.set_motor(wheel, 0, 1)
    board.set_dribbler(0)
