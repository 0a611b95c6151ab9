"""A Nucleo-F767ZI with a radio: the base station's board, and the base class of the robot's."""

import machine
import pyb
import stm
from pyb import Pin, micros

from golazo_firmware.boards import pins
from golazo_firmware.boards.common import SpiRadio
from golazo_protocol.hints import machine_code

TICK_TIMER = 7  # also used by nucleo_boot.py
_SPI_HZ = 6_750_000  # 54 MHz / 8; the nRF24L01+ allows at most 10 MHz
_MAX_WATCHDOG_TIMEOUT_MS = 30_000
_WATCHDOG_STATUS = stm.IWDG + stm.IWDG_SR
_WATCHDOG_UPDATING = 3  # IWDG_SR: PVU and RVU, set until a new prescaler and reload value apply
_WATCHDOG_UPDATE_TIMEOUT_US = 100_000  # six periods of the slowest clock, 17 kHz / 256, take 90 ms
_GREEN_LED, _RED_LED = 1, 3


def get_cpu_pin(name: str) -> Pin:
    """Return the CPU pin `name`. `Pin(name)` rejects "PD12", and maps "D12" to the header pin, PA6."""
    pin: Pin = getattr(Pin.cpu, name[1:])
    return pin


def create_output_pin(name: str, level: int = 0) -> Pin:
    return Pin(get_cpu_pin(name), Pin.OUT, value=level)


class Nucleo:
    def __init__(self) -> None:
        self.radio = SpiRadio(
            machine.SPI(pins.RADIO_SPI, baudrate=_SPI_HZ, polarity=0, phase=0),
            create_output_pin(pins.RADIO_SELECT, 1),
            create_output_pin(pins.RADIO_ENABLE),
            Pin(get_cpu_pin(pins.RADIO_INTERRUPT), Pin.IN, Pin.PULL_UP),
        )
        self._usb = pyb.USB_VCP()
        self._green_led, self._red_led = pyb.LED(_GREEN_LED), pyb.LED(_RED_LED)
        self._timer = pyb.Timer(TICK_TIMER)

    def usb_read_into(self, buffer: bytearray) -> int:
        return self._usb.recv(buffer, timeout=0) if self._usb.any() else 0

    def usb_write(self, data: bytearray) -> None:
        self._usb.send(
            data, timeout=0
        )  # `write` would block for up to 500 ms per byte if the host does not read

    microseconds = staticmethod(micros)

    @machine_code
    def since(self, microseconds: int) -> int:
        return (micros() - microseconds) & 0x3FFF_FFFF

    def sleep_us(self, microseconds: int) -> None:
        pyb.udelay(microseconds)

    def doze(self) -> None:
        # A masked interrupt still wakes the CPU, so there is no race between the check and the sleep.
        irq_state = machine.disable_irq()
        try:
            if not self.radio.interrupting():
                machine.idle()
        finally:
            machine.enable_irq(irq_state)

    def show(self, linked: bool, faulty: bool) -> None:
        self._green_led.intensity(255 * linked)
        self._red_led.intensity(255 * faulty)

    def start_watchdog(self, milliseconds: int) -> None:
        self._watchdog = machine.WDT(timeout=milliseconds)
        start = self.microseconds()
        # A feed before the update has ended would load the previous reload value.
        while (
            stm.mem32[_WATCHDOG_STATUS] & _WATCHDOG_UPDATING
            and self.since(start) < _WATCHDOG_UPDATE_TIMEOUT_US
        ):
            machine.idle()
        self._watchdog.feed()

    def feed_watchdog(self) -> None:
        self._watchdog.feed()

    def reset_by_watchdog(self) -> bool:
        return machine.reset_cause() == machine.WDT_RESET

    def stand_by(self) -> None:
        self.start_watchdog(_MAX_WATCHDOG_TIMEOUT_MS)
        self._timer.init(freq=10, callback=lambda _: self._watchdog.feed())
        self.show(False, False)
