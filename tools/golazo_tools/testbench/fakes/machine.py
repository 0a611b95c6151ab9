"""A fake of the subset of the stm32 port's `machine` that the firmware and mpremote use."""

from golazo_tools.flash.pin_functions import NUCLEO_ADC_PINS
from golazo_tools.testbench.fakes import costs, injected_faults, ipc_protocol, pin, registers
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.heap import heap

PWRON_RESET, HARD_RESET, WDT_RESET, SOFT_RESET = (
    ipc_protocol.POWER_ON,
    ipc_protocol.HARD_RESET,
    ipc_protocol.WATCHDOG_RESET,
    ipc_protocol.SOFT_RESET,
)
idle = chip.wait_for_interrupt

_READ_PAYLOAD, _WRITE_PAYLOAD = 0x61, 0xA0
_TELEMETRY_KIND = 11  # the board's own copy of the protocol is not imported: it may be absent or damaged
_ADC_PRESCALER_BITS = 3 << 16
_MAX_WATCHDOG_TIMEOUT_MS = 32_767


def reset() -> None:
    chip.reset(HARD_RESET)


def soft_reset() -> None:
    print("MPY: sync filesystems\r\nMPY: soft reboot\r")
    chip.reset(SOFT_RESET)


def unique_id() -> bytes:
    return chip.unique_id


def reset_cause() -> int:
    return chip.reset_cause


def disable_irq() -> bool:
    was_masked, chip.masked = chip.masked, True
    return was_masked


def enable_irq(was_masked: bool) -> None:
    chip.masked = was_masked
    chip.advance_time(0)


class ADC:
    """An analog input."""

    def __init__(self, source: pin.Pin) -> None:
        if source.pin_name not in NUCLEO_ADC_PINS.split():
            raise ValueError(f"Pin({source.pin_name}) doesn't have ADC capabilities")
        self._cell = source.cell
        registers.write_register(chip.outputs, registers.ADC_CCR, 0, _ADC_PRESCALER_BITS)  # PCLK2 / 2

    def read_u16(self) -> int:
        reading = injected_faults.read_adc(self._cell)
        return reading << 4 | reading >> 8


class WDT:
    def __init__(self, *, timeout: int = 5000) -> None:
        if not 0 < timeout <= _MAX_WATCHDOG_TIMEOUT_MS:
            raise ValueError(
                f"WDT timeout={timeout} is out of range: expected 1 to {_MAX_WATCHDOG_TIMEOUT_MS} ms"
            )
        while chip.time_us < chip.watchdog.update_end_us:  # MicroPython waits for the previous update only
            chip.wait_for_interrupt()
        chip.watchdog.set_timeout(chip.time_us, timeout * 1000)

    def feed(self) -> None:
        chip.watchdog.feed(chip.time_us)


class SPI:
    """The SPI bus of the radio."""

    BUSES: "tuple[int, ...]" = (3,)

    def __init__(self, bus: int, *, baudrate: int, polarity: int, phase: int) -> None:
        if bus not in self.BUSES:
            raise ValueError(f"SPI({bus}) doesn't exist")
        if baudrate > 10_000_000 or polarity or phase:
            raise ValueError(
                f"SPI baudrate={baudrate}, polarity={polarity}, phase={phase}: expected mode 0, <= 10 MHz"
            )
        self._baudrate = baudrate
        self._select_cell = chip.pin_cells[chip.radio_pins["select"]]

    def write_readinto(self, write_buffer: bytearray, read_buffer: bytearray) -> None:
        if write_buffer[0] == _WRITE_PAYLOAD:
            chip.execute_instructions(
                costs.TELEMETRY_PACKET_INSTRUCTIONS
                if write_buffer[1] & 15 == _TELEMETRY_KIND
                else costs.SENT_PACKET_INSTRUCTIONS
            )
        chip.execute_instructions(costs.SPI_TRANSACTION_INSTRUCTIONS)
        chip.advance_time(len(write_buffer) * 8_000_000 // self._baudrate)
        heap.enter_model()
        selected = chip.outputs[self._select_cell] == 0
        read_buffer[:] = (
            chip.radio.transfer_spi(chip.time_us, bytes(write_buffer))
            if selected
            else bytes(len(write_buffer))
        )
        heap.leave_model()
        if write_buffer[0] == _READ_PAYLOAD:
            chip.execute_instructions(costs.RECEIVED_PACKET_INSTRUCTIONS)
