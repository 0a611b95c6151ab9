"""A fake of the subset of `pyb` that the firmware uses."""

import sys

from golazo_tools.testbench.fakes import costs, injected_faults, ipc_protocol, pin, timers
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.heap import heap

Pin = pin.Pin
Timer = timers.TimerFactory()
micros = chip.get_ticks_us
udelay = chip.advance_time

_LED_PINS = ("PB0", "PB7", "PB14")
_inputs = chip.inputs


def usb_mode(mode: str) -> None:
    """Ignore `mode`: the virtual USB port is always a serial port."""


class USB_VCP:  # noqa: N801
    """The USB serial port."""

    def any(self) -> bool:
        injected_faults.run_main_loop_pass()
        return chip.usb_buffer != b""

    def read(self) -> "bytes | None":
        buffer = bytearray(len(chip.usb_buffer))
        return bytes(buffer) if self.recv(buffer, timeout=0) else None

    def recv(self, buffer: bytearray, *, timeout: int) -> int:
        if timeout:
            raise NotImplementedError(f"USB_VCP.recv timeout={timeout} is not modelled: expected 0")
        heap.enter_model()
        byte_count = min(len(buffer), len(chip.usb_buffer))
        buffer[:byte_count] = chip.usb_buffer[:byte_count]
        chip.usb_buffer = chip.usb_buffer[byte_count:]
        heap.leave_model()
        if _inputs[ipc_protocol.FAULT] != ipc_protocol.USB_COSTS_NO_TIME:
            chip.execute_instructions(costs.USB_FRAME_INSTRUCTIONS * byte_count // costs.USB_FRAME_BYTES)
        return byte_count

    def send(self, data: bytes, *, timeout: int = 5000) -> None:
        heap.enter_model()
        if _inputs[ipc_protocol.FAULT] != ipc_protocol.HOST_NOT_READING:
            sys.stdout.write(str(data, "ascii"))
        heap.leave_model()
        chip.execute_instructions(costs.USB_FRAME_INSTRUCTIONS)


class LED:
    def __init__(self, number: int) -> None:
        self._cell = chip.pin_cells[_LED_PINS[number - 1]]

    def intensity(self, level: int) -> None:
        chip.outputs[self._cell] = ipc_protocol.HIGH if level else 0
