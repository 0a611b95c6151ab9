"""The timers: update interrupts, PWM, one-pulse mode and encoder mode. Preload registers apply at once."""

from collections.abc import Callable
from typing import NamedTuple

from golazo_tools.testbench.emulator.clock import InstructionClock
from golazo_tools.testbench.emulator.peripheral import Peripheral
from golazo_tools.testbench.emulator.system_control import SystemControl

CR1, SMCR, DIER, SR, EGR, CCMR1, CCER, CNT, PSC, ARR, CCR1 = 0, 8, 12, 16, 20, 24, 32, 36, 40, 44, 52
COUNTER_ENABLE, ONE_PULSE, UPDATE = 1, 8, 1
PWM_MODE_1, PWM_MODE_2 = 6, 7  # active below the compare value, and from it
_ENCODER_MODES = (1, 2, 3)


class TimerInstance(NamedTuple):
    base: int
    irq: int  # of the update event
    cycles_per_count: int  # before the prescaler: 1 on APB2, 2 on APB1


INSTANCES = {
    1: TimerInstance(0x4001_0000, 25, 1),
    2: TimerInstance(0x4000_0000, 28, 2),
    3: TimerInstance(0x4000_0400, 29, 2),
    4: TimerInstance(0x4000_0800, 30, 2),
    5: TimerInstance(0x4000_0C00, 50, 2),
    6: TimerInstance(0x4000_1000, 54, 2),
    7: TimerInstance(0x4000_1400, 55, 2),
    8: TimerInstance(0x4001_0400, 44, 1),
    9: TimerInstance(0x4001_4000, 24, 1),
    10: TimerInstance(0x4001_4400, 25, 1),
    11: TimerInstance(0x4001_4800, 26, 1),
    12: TimerInstance(0x4000_1800, 43, 2),
    13: TimerInstance(0x4000_1C00, 44, 2),
    14: TimerInstance(0x4000_2000, 45, 2),
}


class Timer(Peripheral):
    """Channels are indexed from 0."""

    def __init__(
        self, instance: TimerInstance, clock: InstructionClock, system_control: SystemControl
    ) -> None:
        super().__init__({ARR: 0xFFFF})
        self.read_encoder: Callable[[], int] = lambda: 0
        self.pulse_cycles: dict[int, int] = {}  # each new pulse's width, by channel, until it is popped
        self._instance, self._clock, self._system_control = instance, clock, system_control
        self._start_cycle = 0  # at which the counter was 0

    def get_period_cycles(self) -> int:
        return (self.registers[ARR] + 1) * self._get_count_cycles()

    def get_duty_cycle(self, channel: int) -> float:
        """Return the mean level of an output, from 0 to 1. In one-pulse mode, return its idle level."""
        mode, compare = self._get_output_mode(channel), self.registers[CCR1 + 4 * channel]
        is_periodic = self.registers[CR1] & (COUNTER_ENABLE | ONE_PULSE) == COUNTER_ENABLE
        fraction = min(compare / (self.registers[ARR] + 1) if is_periodic else compare, 1)
        return fraction if mode == PWM_MODE_1 else 1 - fraction if mode == PWM_MODE_2 else 0

    def read_register(self, offset: int) -> int:
        registers = self.registers
        if offset != CNT or not registers[CR1] & COUNTER_ENABLE:
            return registers[offset]
        if registers[SMCR] & 7 in _ENCODER_MODES:
            return self.read_encoder() % (registers[ARR] + 1)
        return (
            (self._clock.get_cycle() - self._start_cycle) // self._get_count_cycles() % (registers[ARR] + 1)
        )

    def write_register(self, offset: int, value: int) -> None:
        registers = self.registers
        if offset == SR:
            registers[SR] &= value
        elif offset == CR1:
            self._write_control(value)
        elif offset == EGR:
            if value & UPDATE:
                registers[SR] |= UPDATE
                self._set_counter(0)
        elif offset == CNT:
            self._set_counter(value)
        else:
            registers[offset] = value
        if offset in (CR1, DIER, EGR, CNT, PSC, ARR):
            self._schedule_update()
        if offset in (DIER, SR, EGR):
            self._update_irq()

    def _write_control(self, value: int) -> None:
        is_starting = value & ~self.registers[CR1] & COUNTER_ENABLE
        counter = self.read_register(CNT)
        self.registers[CR1] = value
        if is_starting or not value & COUNTER_ENABLE:
            self._set_counter(counter)
        if is_starting and value & ONE_PULSE:
            for channel in range(4):
                count = self.registers[ARR] + 1 - self.registers[CCR1 + 4 * channel]
                if self._get_output_mode(channel) == PWM_MODE_2 and count > 0:
                    self.pulse_cycles[channel] = count * self._get_count_cycles()

    def _get_output_mode(self, channel: int) -> int:
        """Return OCxM, or 0 if the channel is disabled or an input."""
        settings = self.registers[CCMR1 + channel // 2 * 4] >> channel % 2 * 8
        return settings >> 4 & 7 if self.registers[CCER] >> 4 * channel & 1 and not settings & 3 else 0

    def _get_count_cycles(self) -> int:
        return (self.registers[PSC] + 1) * self._instance.cycles_per_count

    def _set_counter(self, count: int) -> None:
        self.registers[CNT] = count
        self._start_cycle = self._clock.get_cycle() - count * self._get_count_cycles()

    def _schedule_update(self) -> None:
        control = self.registers[CR1]
        if control & COUNTER_ENABLE and (self.registers[DIER] & UPDATE or control & ONE_PULSE):
            cycle, period = self._clock.get_cycle(), self.get_period_cycles()
            self._clock.schedule_event(
                self._raise_update, cycle + period - (cycle - self._start_cycle) % period
            )
        else:
            self._clock.cancel_event(self._raise_update)

    def _raise_update(self) -> None:
        self.registers[SR] |= UPDATE
        if self.registers[CR1] & ONE_PULSE:
            self.registers[CR1] &= ~COUNTER_ENABLE
            self.registers[CNT] = 0
        self._schedule_update()
        self._update_irq()

    def _update_irq(self) -> None:
        is_asserted = self.registers[SR] & self.registers[DIER] & UPDATE != 0
        self._system_control.set_irq_level(self, self._instance.irq, is_asserted)
