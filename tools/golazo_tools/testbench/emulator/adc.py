"""ADC1, for single conversions that software starts and polls."""

from collections.abc import Callable

from golazo_tools.testbench.emulator.clock import InstructionClock
from golazo_tools.testbench.emulator.peripheral import Peripheral

BASE = 0x4001_2000
SR, CR2, SMPR1, SMPR2, SQR3, DR, CCR = 0x00, 0x08, 0x0C, 0x10, 0x34, 0x4C, 0x304
END_OF_CONVERSION, SOFTWARE_START = 2, 1 << 30
_SAMPLE_CLOCKS = (3, 15, 28, 56, 84, 112, 144, 480)  # by SMPx
_CONVERSION_CLOCKS = 12
_CYCLES_PER_APB2_CLOCK = 2


class Adc(Peripheral):
    def __init__(self, clock: InstructionClock, read_channel: Callable[[int], int]) -> None:
        super().__init__()
        self._clock, self._read_channel = clock, read_channel
        self._end_cycle: int | None = None

    def read_register(self, offset: int) -> int:
        registers = self.registers
        if self._end_cycle is not None and self._clock.get_cycle() >= self._end_cycle:
            self._end_cycle = None
            registers[SR] |= END_OF_CONVERSION
            registers[DR] = self._read_channel(registers[SQR3] & 0x1F)
        if offset == DR:
            registers[SR] &= ~END_OF_CONVERSION
        return registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        registers = self.registers
        if offset == SR:
            value &= registers[SR]
        elif offset == CR2 and value & SOFTWARE_START:
            value &= ~SOFTWARE_START
            channel = registers[SQR3] & 0x1F
            sample_clocks = _SAMPLE_CLOCKS[
                registers[SMPR2 if channel < 10 else SMPR1] >> channel % 10 * 3 & 7
            ]
            cycles_per_clock = _CYCLES_PER_APB2_CLOCK * 2 * (1 + (registers[CCR] >> 16 & 3))
            self._end_cycle = (
                self._clock.get_cycle() + (sample_clocks + _CONVERSION_CLOCKS) * cycles_per_clock
            )
        registers[offset] = value
