"""The Cortex-M7's system control space: the interrupt controller (NVIC), SysTick and the reset request."""

from golazo_tools.testbench.emulator.clock import InstructionClock
from golazo_tools.testbench.emulator.memory import FLASH_BASE
from golazo_tools.testbench.emulator.peripheral import Peripheral

BASE = 0xE000_E000
PENDSV, SYSTICK, FIRST_IRQ = 14, 15, 16  # exception numbers
THREAD_PRIORITY = 0x100  # below every exception; a lower value preempts

SYST_CSR, SYST_RVR, SYST_CVR = 0x10, 0x14, 0x18
ISER, ICER, ISPR, ICPR, IABR, IPR = 0x100, 0x180, 0x200, 0x280, 0x300, 0x400
ICSR, VTOR, AIRCR, SHPR1, STIR = 0xD04, 0xD08, 0xD0C, 0xD18, 0xF00
_ENABLE, _TICKINT, _COUNTFLAG = 1, 2, 1 << 16
_PENDSVSET, _SYSRESETREQ = 1 << 28, 4
_BANK_BYTES = 0x80


class SystemControl(Peripheral):
    """Sets of exceptions are bit masks, by exception number."""

    byte_count = 0x1000

    def __init__(self, clock: InstructionClock) -> None:
        super().__init__({VTOR: FLASH_BASE})
        self.is_reset_requested = False
        self._clock = clock
        self._enabled = 1 << PENDSV | 1 << SYSTICK
        self._pending = 0
        self._asserted_lines: dict[object, int] = {}  # the exception number of each asserting source
        self._active: list[int] = []
        self._systick_start_cycle = self._acknowledged_wrap_count = 0

    def set_irq_level(self, source: object, irq: int, is_asserted: bool) -> None:
        """Drive the level-sensitive line `irq` from `source`. Several sources may share a line."""
        if not is_asserted:
            self._asserted_lines.pop(source, None)
            return
        number = self._asserted_lines[source] = FIRST_IRQ + irq
        if number not in self._active:
            self._set_pending(1 << number)

    def get_priority(self, number: int) -> int:
        offset = IPR + number - FIRST_IRQ if number >= FIRST_IRQ else SHPR1 + number - 4
        return self.registers[offset & ~3] >> 8 * (offset & 3) & 0xF0

    def find_preempting_exception(self) -> int:
        """Return the most urgent pending exception if it preempts the active one, else 0. Ignores masks."""
        candidates = self._pending & self._enabled
        best_number = 0
        if candidates:
            best_priority = self.get_priority(self._active[-1]) if self._active else THREAD_PRIORITY
            while candidates:
                number = (candidates & -candidates).bit_length() - 1
                candidates &= candidates - 1
                if (priority := self.get_priority(number)) < best_priority:
                    best_number, best_priority = number, priority
        return best_number

    def activate_exception(self, number: int) -> None:
        self._pending &= ~(1 << number)
        self._active.append(number)

    def complete_exception(self) -> int:
        """End the innermost exception and return its number. A line that is still asserted pends again."""
        number = self._active.pop()
        if number in self._asserted_lines.values():
            self._pending |= 1 << number
        return number

    def read_register(self, offset: int) -> int:
        if offset == SYST_CVR:
            period = self.registers[SYST_RVR] + 1
            return period - 1 - (self._clock.get_cycle() - self._systick_start_cycle) % period
        if offset == SYST_CSR:
            previous_count, self._acknowledged_wrap_count = self._acknowledged_wrap_count, self._count_wraps()
            return self.registers[offset] | _COUNTFLAG * (self._acknowledged_wrap_count > previous_count)
        if ISER <= offset < IABR:
            exceptions = self._enabled if offset < ISPR else self._pending
            return exceptions >> FIRST_IRQ + 8 * (offset % _BANK_BYTES) & 0xFFFF_FFFF
        return self.registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        if ISER <= offset < IABR:
            self._write_bank(offset - offset % _BANK_BYTES, value << FIRST_IRQ + 8 * (offset % _BANK_BYTES))
        elif offset == STIR:
            self._set_pending(1 << FIRST_IRQ + value)
        elif offset == ICSR:
            self._set_pending(bool(value & _PENDSVSET) << PENDSV)
        elif offset == AIRCR and value & _SYSRESETREQ:
            self.is_reset_requested = True
            self._clock.stop_execution()
        else:
            self.registers[offset] = value & ~_COUNTFLAG if offset == SYST_CSR else value
            if offset in (SYST_RVR, SYST_CVR):
                self._systick_start_cycle, self._acknowledged_wrap_count = self._clock.get_cycle(), 0
            if offset in (SYST_CSR, SYST_RVR, SYST_CVR):
                self._schedule_systick()

    def _write_bank(self, bank: int, exceptions: int) -> None:
        if bank == ISER:
            self._enabled |= exceptions
        elif bank == ICER:
            self._enabled &= ~exceptions
        elif bank == ISPR:
            self._pending |= exceptions
        else:
            self._pending &= ~exceptions
        self._clock.stop_execution()

    def _set_pending(self, exceptions: int) -> None:
        if exceptions & ~self._pending:
            self._pending |= exceptions
            self._clock.stop_execution()

    def _count_wraps(self) -> int:
        return (self._clock.get_cycle() - self._systick_start_cycle) // (self.registers[SYST_RVR] + 1)

    def _schedule_systick(self) -> None:
        if self.registers[SYST_CSR] & (_ENABLE | _TICKINT) == _ENABLE | _TICKINT:
            cycle = self._systick_start_cycle + (self._count_wraps() + 1) * (self.registers[SYST_RVR] + 1)
            self._clock.schedule_event(self._raise_systick, cycle)
        else:
            self._clock.cancel_event(self._raise_systick)

    def _raise_systick(self) -> None:
        self._set_pending(1 << SYSTICK)
        self._schedule_systick()
