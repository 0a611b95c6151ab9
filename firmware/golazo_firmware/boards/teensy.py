"""A Teensy 4.1 with a radio: the base station's board, and the base class of the robot's."""

import select
import sys
from time import sleep_us, ticks_us  # type: ignore[attr-defined]

import machine
from machine import Pin

from golazo_firmware.boards import teensy_pins as pins
from golazo_firmware.boards.common import SpiRadio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SPI_HZ = 8_000_000  # the nRF24L01+ allows at most 10 MHz
_STAND_BY_WATCHDOG_MS = 30_000
_STAND_BY_FEED_PERIOD_MS = 100


def create_output_pin(name: str, level: int = 0) -> Pin:
    return Pin(name, Pin.OUT, value=level)


def _create_poller(stream: object, event: int) -> "Any":
    poller: Any = select.poll()
    poller.register(stream, event)
    poller.ipoll(0)  # the first call allocates the result tuple
    return poller


def _is_ready(poller: "Any") -> bool:
    for _ in poller.ipoll(0):  # `any` would allocate a generator
        return True
    return False


class Teensy:
    def __init__(self) -> None:
        self.radio = SpiRadio(
            machine.SPI(pins.RADIO_SPI, baudrate=_SPI_HZ, polarity=0, phase=0),
            create_output_pin(pins.RADIO_SELECT, 1),
            create_output_pin(pins.RADIO_ENABLE),
            Pin(pins.RADIO_INTERRUPT, Pin.IN, Pin.PULL_UP),
        )
        self._green_led, self._red_led = create_output_pin(pins.GREEN_LED), create_output_pin(pins.RED_LED)
        # The port's standard streams block, and a poll guarantees one byte only: transfer single bytes.
        self._usb_input: Any = sys.stdin.buffer
        self._usb_output: Any = sys.stdout.buffer
        self._input_poller = _create_poller(self._usb_input, select.POLLIN)
        self._output_poller = _create_poller(self._usb_output, select.POLLOUT)
        self._usb_byte = bytearray(1)
        self._timer = machine.Timer(-1)  # the port has only this software timer, which SysTick drives

    def usb_read_into(self, buffer: bytearray) -> int:
        byte_count = 0
        while byte_count < len(buffer) and _is_ready(self._input_poller):
            self._usb_input.readinto(self._usb_byte)
            buffer[byte_count] = self._usb_byte[0]
            byte_count += 1
        return byte_count

    def usb_write(self, data: bytearray) -> None:
        for byte in data:
            if not _is_ready(self._output_poller):
                return
            self._usb_byte[0] = byte
            self._usb_output.write(self._usb_byte)

    def microseconds(self) -> int:
        timestamp_us: int = ticks_us()
        return timestamp_us

    def since(self, microseconds: int) -> int:
        return (self.microseconds() - microseconds) & 0x3FFF_FFFF

    def sleep_us(self, microseconds: int) -> None:
        sleep_us(microseconds)

    def doze(self) -> None:
        # `idle` executes WFE, which returns at once after an interrupt that followed the check.
        if not self.radio.interrupting():
            machine.idle()

    def show(self, linked: bool, faulty: bool) -> None:
        self._green_led.value(linked)
        self._red_led.value(faulty)

    def start_watchdog(self, milliseconds: int) -> None:
        """The port rounds `milliseconds` down to a multiple of 500, and up to at least 500."""
        self._watchdog = machine.WDT(timeout=milliseconds)
        self._watchdog.feed()  # a new timeout applies from the next feed

    def feed_watchdog(self) -> None:
        self._watchdog.feed()

    def reset_by_watchdog(self) -> bool:
        return machine.reset_cause() == machine.WDT_RESET

    def stand_by(self) -> None:
        self.start_watchdog(_STAND_BY_WATCHDOG_MS)
        self._timer.init(period=_STAND_BY_FEED_PERIOD_MS, callback=lambda _: self.feed_watchdog(), hard=True)
        self.show(False, False)
