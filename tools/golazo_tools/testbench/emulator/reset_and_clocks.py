"""The reset and clock controller (RCC), the watchdog (IWDG) and the random number generator (RNG)."""

import random

from golazo_tools.testbench.emulator.clock import InstructionClock
from golazo_tools.testbench.emulator.peripheral import Peripheral
from golazo_tools.testbench.fakes import ipc_protocol
from golazo_tools.testbench.fakes.watchdog import Watchdog

RCC_BASE, IWDG_BASE, RNG_BASE = 0x4002_3800, 0x4000_3000, 0x5006_0800
RCC_CR, RCC_PLLCFGR, RCC_CFGR, RCC_BDCR, RCC_CSR = 0x00, 0x04, 0x08, 0x70, 0x74
IWDG_KR, IWDG_PR, IWDG_RLR, IWDG_SR = 0x00, 0x04, 0x08, 0x0C
KEY_START, KEY_RELOAD = 0xCCCC, 0xAAAA

# The enable bits of the oscillators and PLLs, by offset. Each ready flag is the next bit.
_OSCILLATOR_ENABLES = {RCC_CR: 0x1501_0001, RCC_BDCR: 1, RCC_CSR: 1}
_RESET_FLAGS = {
    ipc_protocol.POWER_ON: 0x0E00_0000,
    ipc_protocol.HARD_RESET: 0x1400_0000,
    ipc_protocol.WATCHDOG_RESET: 0x2400_0000,
}
_REMOVE_RESET_FLAGS = 1 << 24
_WATCHDOG_CLOCK_KHZ = 32
_WATCHDOG_UPDATING = 3
_RNG_SR, _RNG_DATA_READY, _RNG_DR = 0x04, 1, 0x08


class ResetAndClockControl(Peripheral):
    """Every clock is ready at once. The processor always runs at 216 MHz."""

    def __init__(self, reset_cause: int) -> None:
        super().__init__({RCC_CR: 0x83, RCC_PLLCFGR: 0x2400_3010, RCC_CSR: _RESET_FLAGS[reset_cause]})

    def write_register(self, offset: int, value: int) -> None:
        if enables := _OSCILLATOR_ENABLES.get(offset):
            value = value & ~(enables << 1) | (value & enables) << 1
        if offset == RCC_CFGR:
            value = value & ~0b1100 | (value & 0b11) << 2  # SWS follows SW
        elif offset == RCC_CSR and value & _REMOVE_RESET_FLAGS:
            value &= _REMOVE_RESET_FLAGS - 1
        self.registers[offset] = value


class IndependentWatchdog(Peripheral):
    """The registers of the virtual boards' watchdog model. The start key applies a new timeout."""

    def __init__(self, clock: InstructionClock) -> None:
        super().__init__({IWDG_RLR: 0xFFF})
        self.state = Watchdog()
        self._clock = clock

    def read_register(self, offset: int) -> int:
        if offset == IWDG_SR:
            return _WATCHDOG_UPDATING * (self._clock.get_time_us() < self.state.update_end_us)
        return self.registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        if offset != IWDG_KR:
            self.registers[offset] = value
        elif value == KEY_RELOAD:
            self.state.feed(self._clock.get_time_us())
        elif value == KEY_START:
            period_count = (4 << self.registers[IWDG_PR]) * (self.registers[IWDG_RLR] + 1)
            self.state.set_timeout(self._clock.get_time_us(), period_count * 1000 // _WATCHDOG_CLOCK_KHZ)


class RandomNumberGenerator(Peripheral):
    """Returns the same sequence after each reset, so that runs are reproducible."""

    def __init__(self) -> None:
        super().__init__({_RNG_SR: _RNG_DATA_READY})
        self._rng = random.Random(0)

    def read_register(self, offset: int) -> int:
        return self._rng.getrandbits(32) if offset == _RNG_DR else self.registers[offset]
