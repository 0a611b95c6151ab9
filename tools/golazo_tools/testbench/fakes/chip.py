"""The microcontroller's clock, interrupts and watchdog.

Time advances only when the firmware waits or uses a peripheral. At each millisecond boundary the chip
exchanges its pin states with the bench. At its own phase of each millisecond it runs the timer callbacks
with the heap locked, as in a hard interrupt.
"""

import sys
from array import array

import micropython  # type: ignore[import-not-found]

from golazo_tools.testbench.fakes import costs, ipc_protocol
from golazo_tools.testbench.fakes.heap import heap
from golazo_tools.testbench.fakes.nrf24 import Nrf24
from golazo_tools.testbench.fakes.watchdog import Watchdog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_USB_BUFFER_BYTES = 1023
_TICKS_PERIOD = 1 << 30
_WRAP_AFTER_US = 1_500_000  # so that every run crosses the wrap
_CTRL_C = b"\x03"


class Chip:
    def __init__(self) -> None:
        self.inputs = array("i", [0] * ipc_protocol.CELL_COUNT)
        self.outputs = array("i", [0] * ipc_protocol.CELL_COUNT)
        self.radio = Nrf24(self.inputs)
        self.radio_pins: dict[str, str] = {}
        self.pin_cells: dict[str, int] = {}
        self.clock_mhz = costs.CLOCK_MHZ
        self.has_usb_flow_control = False
        self.unique_id = b""
        self.usb_buffer = b""
        self.timers: list[Any] = []  # the timers that have a callback, each with `on_update` and `period_ms`
        self.on_pin_interrupt: Any = None  # a periodic interrupt that preempts the timer callbacks
        self.pin_interrupt_period_ms = 0
        self.pulse_started = False
        self.time_us = self.ticks_origin = self.reset_cause = 0
        self.watchdog = Watchdog()
        self.cycles_per_1000_instructions = self.tick_phase_us = self._tick_time_us = 0
        self.tick_elapsed_us = 0  # of the running tick; `time_us` advances only after its callback
        self._tick_us = self._preemption_us = self._stall_phase_us = 0
        self._initial_bytes = self._collected_bytes = -1
        self.masked = self.in_interrupt = self.interruptible = False
        self._socket = open(0, "r+b")  # noqa: SIM115
        self._step_end_us = 0
        self._timers_due = self._ctrl_c_pending = False

    def start(self, time_us: int, reset_cause: int, watchdog_us: int) -> None:
        self.time_us, self._step_end_us = time_us, time_us + 1000
        self.ticks_origin = time_us + _WRAP_AFTER_US
        self.reset_cause = reset_cause
        self.watchdog.set_timeout(time_us, watchdog_us)
        self._receive_inputs()

    def get_ticks_us(self) -> int:
        return (self.time_us + self.tick_elapsed_us - self.ticks_origin) % _TICKS_PERIOD

    def execute_instructions(self, instruction_count: int) -> None:
        self.advance_time(self._get_duration_us(instruction_count))

    def remove_timer(self, timer: object) -> None:
        self.timers = [other for other in self.timers if other is not timer]

    def begin_tick_work(self) -> None:
        """Inside a tick, add the tick's whole duration to subsequent clock readings."""
        if self.in_interrupt:
            self.tick_elapsed_us = self._tick_us + self._preemption_us

    def collect_garbage_if_due(self) -> None:
        """Call once for each pass of the main loop. Timer callbacks interrupt a collection."""
        allocated_bytes = heap.get_allocated_bytes()
        if self._initial_bytes < 0:
            self._initial_bytes = self._collected_bytes = allocated_bytes
        self.outputs[ipc_protocol.ALLOCATED_BYTES] = (allocated_bytes - self._initial_bytes) & 0x7FFF_FFFF
        if allocated_bytes - self._collected_bytes >= costs.FREE_HEAP_BYTES:
            self._collected_bytes = allocated_bytes
            self.outputs[ipc_protocol.GARBAGE_COLLECTION_COUNT] += 1
            self.execute_instructions(costs.GARBAGE_COLLECTION_INSTRUCTIONS)

    def advance_time(self, duration_us: int) -> None:
        """Advance the clock by `duration_us` plus the duration of any interrupts in that interval."""
        while True:
            if self._timers_due and not (self.masked or self.in_interrupt):
                delay_us = max(self._tick_time_us - self.time_us, 0)
                if delay_us <= duration_us:
                    self.time_us += delay_us
                    duration_us += self._run_timers() - delay_us
            if self.time_us + duration_us < self._step_end_us:
                break
            duration_us -= self._step_end_us - self.time_us
            self._advance_step()
            if self.on_pin_interrupt and self.time_us // 1000 % self.pin_interrupt_period_ms == 0:
                self._run_pin_interrupt()
        self.time_us += duration_us
        if self._ctrl_c_pending and not (self.masked or self.in_interrupt):
            self._ctrl_c_pending = False
            raise KeyboardInterrupt

    def wait_for_interrupt(self) -> None:
        """Advance to the next millisecond, tick or radio event, whichever is first."""
        wake_time_us = self._tick_time_us if self._timers_due and self.timers else self._step_end_us
        self.advance_time(max(self.radio.get_next_event_us(wake_time_us) - self.time_us, 1))

    def stall_for_flash(self, milliseconds: int, preempts_tick: bool) -> None:
        """Access the flash memory with the tick masked; the pending tick then runs at an arbitrary phase.

        The watchdog counts all of `milliseconds`; the simulated time advances by a twentieth. With
        `preempts_tick` the pending tick's clocks include the stall, as when the flash interrupt arrives
        during a tick.
        """
        for _ in range(milliseconds // 20):
            self._advance_step()
            self.watchdog.advance(self.time_us, 19_000)
        self._stall_phase_us = (self._stall_phase_us + costs.PHASE_STEP_US) % 1000
        self.time_us += self._stall_phase_us
        if not self.masked:
            self._preemption_us = milliseconds * 1000 if preempts_tick else 0
            duration_us = self._run_timers()
            self._preemption_us = 0
            self.masked = True  # Ctrl-C is not raised inside the file system
            self.advance_time(duration_us)
            self.masked = False

    def reset(self, cause: int) -> None:
        """Report the reset `cause` to the bench, which terminates this process and starts another."""
        self.outputs[ipc_protocol.RESET] = cause
        self.outputs[ipc_protocol.PACKET_COUNT] = 0
        self._publish_watchdog()
        self._socket.write(self.outputs)
        while self._socket.read(1):
            pass
        _exit_process()

    def _get_duration_us(self, instruction_count: int) -> int:
        return instruction_count * self.cycles_per_1000_instructions // (self.clock_mhz * 1000)

    def _publish_watchdog(self) -> None:
        self.outputs[ipc_protocol.WATCHDOG_US] = self.watchdog.get_remaining_us(self.time_us)

    def _advance_step(self) -> None:
        """Advance to the millisecond boundary, send the outputs and receive the next inputs."""
        heap.enter_model()
        self.time_us = self._step_end_us
        if self.watchdog.has_expired(self.time_us):
            self.reset(ipc_protocol.WATCHDOG_RESET)
        self._publish_watchdog()
        self._tick_time_us = self.time_us + self.tick_phase_us
        self._step_end_us += 1000
        self.outputs[ipc_protocol.RADIO_POWER_DBM] = self.radio.get_power_dbm()
        self.outputs[ipc_protocol.USB_FULL] = (
            self.has_usb_flow_control and len(self.usb_buffer) >= _USB_BUFFER_BYTES
        )
        packets = self.radio.transmitted_packets
        self.outputs[ipc_protocol.PACKET_COUNT] = len(packets)
        self._socket.write(self.outputs)
        while packets:
            self._socket.write(packets.pop(0))
        if self.pulse_started:
            self.pulse_started = False
            for cell in range(ipc_protocol.PIN_COUNT):
                self.outputs[cell] = max(self.outputs[cell], 0)
        self._receive_inputs()
        self._timers_due = True
        heap.locked = self.interruptible and self.inputs[ipc_protocol.FAULT] == ipc_protocol.HEAP_LOCKED
        heap.leave_model()

    def _receive_inputs(self) -> None:
        inputs = self.inputs
        if not self._socket.readinto(inputs):
            _exit_process()
        for _ in range(inputs[ipc_protocol.PACKET_COUNT]):
            self.radio.enqueue_air_packet(self._socket.read(ipc_protocol.AIR_PACKET_BYTES))
        if inputs[ipc_protocol.USB_BYTE_COUNT]:
            data = self._socket.read(inputs[ipc_protocol.USB_BYTE_COUNT])
            if self.interruptible and _CTRL_C in data:
                self._ctrl_c_pending = True
                data = data.replace(_CTRL_C, b"")
            self.usb_buffer += data
            if not self.has_usb_flow_control:
                self.outputs[ipc_protocol.USB_LOST] += max(len(self.usb_buffer) - _USB_BUFFER_BYTES, 0)
                self.usb_buffer = self.usb_buffer[:_USB_BUFFER_BYTES]

    def _run_pin_interrupt(self) -> None:
        if not self.masked:
            self.masked = True  # no other interrupt has a higher priority
            self.on_pin_interrupt()
            self.masked = False

    def _run_timers(self) -> int:
        """Run the due timer callbacks, and return the ticks' duration in µs."""
        self._timers_due = False
        total_us = 0
        for timer in self.timers:
            if self._step_end_us // 1000 % timer.period_ms:
                continue
            is_longest = self.outputs[ipc_protocol.TICK_COUNT] % costs.TICKS_PER_COMMAND == 0
            self._tick_us = self._get_duration_us(
                costs.MAX_TICK_INSTRUCTIONS if is_longest else costs.SHORT_TICK_INSTRUCTIONS
            )
            self.in_interrupt = True
            heap.enter_model()  # a callback cannot allocate, so nothing in it counts
            micropython.heap_lock()
            try:
                timer.on_update(timer)
                micropython.heap_unlock()
            except BaseException as error:  # this disables the callback, as on the board
                micropython.heap_unlock()
                print("Uncaught exception in IRQ callback handler")
                print_exception(error)
                self.remove_timer(timer)
            heap.leave_model()
            self.in_interrupt = False
            self.tick_elapsed_us = 0
            if timer.period_ms == 1:
                self.outputs[ipc_protocol.TICK_COUNT] += 1
                total_us += self._tick_us
        return total_us


def print_exception(error: BaseException) -> None:
    sys.print_exception(error, sys.stdout)  # type: ignore[attr-defined]


def _exit_process() -> None:
    """Exit through `_exit` once the bench has disconnected; the firmware would catch SystemExit."""
    __import__("ffi").open(None).func("v", "_exit", "i")(0)


chip = Chip()
