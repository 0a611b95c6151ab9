"""The emulated time, in processor cycles, and the events that are scheduled on it."""

from collections.abc import Callable

from golazo_tools.testbench.emulator.block_hook import INSTRUCTION_COUNT, INSTRUCTION_LIMIT
from golazo_tools.testbench.emulator.memory import Memory
from golazo_tools.testbench.fakes.costs import CLOCK_MHZ

CYCLES_PER_US = CLOCK_MHZ
CYCLES_PER_MS = CYCLES_PER_US * 1000
_NEVER = 1 << 62

type Event = Callable[[], None]


class InstructionClock:
    """The time is the executed instructions times their cycles, plus the cycles spent asleep or stalled."""

    def __init__(self, memory: Memory, cycles_per_1000_instructions: int) -> None:
        self.next_event_cycle = _NEVER  # may be too early after a cancellation
        self._counters = memory.counters
        self._cycles_per_1000_instructions = cycles_per_1000_instructions
        self._skipped_cycles = 0
        self._events: dict[Event, int] = {}

    def get_instruction_count(self) -> int:
        return self._counters[INSTRUCTION_COUNT]

    def get_cycle(self) -> int:
        return (
            self._counters[INSTRUCTION_COUNT] * self._cycles_per_1000_instructions // 1000
            + self._skipped_cycles
        )

    def get_time_us(self) -> int:
        return self.get_cycle() // CYCLES_PER_US

    def schedule_event(self, event: Event, cycle: int) -> None:
        """Call `event` at `cycle`, replacing its previous schedule."""
        self._events[event] = cycle
        if cycle < self.next_event_cycle:
            self.next_event_cycle = cycle
            self._counters[INSTRUCTION_LIMIT] = min(self._counters[INSTRUCTION_LIMIT], self._compute_limit())

    def cancel_event(self, event: Event) -> None:
        self._events.pop(event, None)

    def run_due_events(self) -> None:
        events = self._events
        while self.next_event_cycle <= self.get_cycle():
            event = min(events, key=events.__getitem__, default=None)
            self.next_event_cycle = _NEVER if event is None else events[event]
            if event is not None and self.next_event_cycle <= self.get_cycle():
                del events[event]
                event()

    def allow_execution(self) -> None:
        """Let the processor run until the next event."""
        self._counters[INSTRUCTION_LIMIT] = self._compute_limit()

    def stop_execution(self) -> None:
        """Stop the processor at the end of the running block."""
        self._counters[INSTRUCTION_LIMIT] = 0

    def skip_cycles(self, cycle_count: int) -> None:
        """Advance the time without executing instructions."""
        self._skipped_cycles += cycle_count
        if self.next_event_cycle <= self.get_cycle():
            self.stop_execution()

    def skip_to_next_event(self) -> None:
        self.skip_cycles(max(self.next_event_cycle - self.get_cycle(), 0))

    def _compute_limit(self) -> int:
        """Return the first instruction count at which the next event is due."""
        cycle_count = min(self.next_event_cycle - self._skipped_cycles, self.get_cycle() + (1 << 32))
        return -(-cycle_count * 1000 // self._cycles_per_1000_instructions)
