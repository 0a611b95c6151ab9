"""The hardware abstraction: implement these protocols to support another board. Never flashed."""

from collections.abc import Callable
from typing import Protocol


class RadioWires(Protocol):
    """The SPI bus and the CE and IRQ pins of an nRF24L01+."""

    def exchange(self, sent: bytearray, received: bytearray) -> None:
        """Run one SPI transaction that writes `sent` and reads into `received`."""

    def enable(self, level: int) -> None:
        """Set the CE pin to `level`."""

    def interrupting(self) -> bool:
        """Return True if the IRQ pin is active."""


class Board(Protocol):
    """The hardware of a base station. Methods that its main loop calls must not allocate."""

    @property
    def radio(self) -> RadioWires: ...

    def usb_read_into(self, buffer: bytearray) -> int:
        """Copy the received bytes to `buffer`, without blocking. Return the byte count."""

    def usb_write(self, data: bytearray) -> None:
        """Write `data` without blocking. Bytes that do not fit the transmit buffer are dropped."""

    def microseconds(self) -> int:
        """Return a wrapping timestamp in µs, for `since`."""

    def since(self, microseconds: int) -> int:
        """Return the µs elapsed since the timestamp `microseconds`."""

    def sleep_us(self, microseconds: int) -> None: ...

    def doze(self) -> None:
        """Sleep until the next interrupt, for at most 1 ms."""

    def show(self, linked: bool, faulty: bool) -> None:
        """Set the green LED to `linked` and the red LED to `faulty`."""

    def start_watchdog(self, milliseconds: int) -> None:
        """Start the watchdog, or change its timeout, in `milliseconds`. It cannot be stopped.

        Blocks for up to 40 ms, until the timeout applies.
        """

    def feed_watchdog(self) -> None: ...

    def reset_by_watchdog(self) -> bool: ...

    def stand_by(self) -> None:
        """Prepare for the REPL: stop the tick, and feed the watchdog from a timer."""


class RobotBoard(Board, Protocol):
    """The hardware of a robot. Its methods must not allocate, since the tick calls them."""

    @property
    def encoders(self) -> tuple[Callable[[], int], ...]:
        """One function per wheel that returns its 16-bit encoder count."""

    def set_motor(self, wheel: int, duty: int, brake: int) -> None:
        """Set the signed `duty` of `wheel` (10,000 is full scale). A nonzero `brake` shorts its winding."""

    def set_dribbler(self, duty: int) -> None: ...

    def set_capacitor(self, charge: bool, hold: bool) -> None:
        """Enable the charger if `charge`. Unless `hold`, the capacitor drains through its resistor."""

    def fire(self, chip: bool, microseconds: int) -> None:
        """Pulse the chip coil if `chip`, else the kick coil, for `microseconds`. Hardware ends the pulse."""

    def outputs_off(self) -> None:
        """Brake, stop the dribbler and drain the capacitor."""

    def get_unique_id(self) -> bytes:
        """Return an identifier that no other board has. The tick does not call this."""

    def battery_mv(self) -> int: ...

    def capacitor_v(self) -> int: ...

    @property
    def beam_broken(self) -> Callable[[], int]: ...

    def start_tick(self, tick: Callable[[object], None]) -> None:
        """Call `tick` each millisecond, in a hard interrupt."""
