"""The USB serial port as the mimxrt port offers it: blocking standard streams, and `select`."""

import sys

from golazo_tools.testbench.fakes import costs, ipc_protocol
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.heap import heap
from golazo_tools.testbench.fakes.injected_faults import run_main_loop_pass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

POLLIN, POLLOUT = 1, 4

_TRANSMIT_FIFO_BYTES = 512
_WRITE_TIMEOUT_US = 500_000
_BYTE_INSTRUCTIONS = (
    costs.USB_FRAME_INSTRUCTIONS // costs.USB_FRAME_BYTES + costs.USB_STREAM_CALL_INSTRUCTIONS
)


class _Stream:
    def __init__(self) -> None:
        self.buffer = self
        self._unsent_byte_count = 0

    def readinto(self, buffer: bytearray) -> int:
        """Block until `buffer` is full."""
        for index in range(len(buffer)):
            while not chip.usb_buffer:
                chip.wait_for_interrupt()
            heap.enter_model()
            buffer[index], chip.usb_buffer = chip.usb_buffer[0], chip.usb_buffer[1:]
            heap.leave_model()
        if chip.inputs[ipc_protocol.FAULT] != ipc_protocol.USB_COSTS_NO_TIME:
            chip.execute_instructions(_BYTE_INSTRUCTIONS * len(buffer))
        return len(buffer)

    def write(self, data: "bytes | str") -> int:
        """Block for 500 ms if the host does not read and `data` does not fit the FIFO."""
        if chip.inputs[ipc_protocol.FAULT] == ipc_protocol.HOST_NOT_READING:
            self._unsent_byte_count += len(data)
            if self._unsent_byte_count > _TRANSMIT_FIFO_BYTES:
                chip.advance_time(_WRITE_TIMEOUT_US)
        else:
            self._unsent_byte_count = 0
            heap.enter_model()
            sys.stdout.write(data)  # type: ignore[arg-type]
            heap.leave_model()
        chip.execute_instructions(_BYTE_INSTRUCTIONS * len(data))
        return len(data)

    def is_writable(self) -> bool:
        is_host_reading = chip.inputs[ipc_protocol.FAULT] != ipc_protocol.HOST_NOT_READING
        return is_host_reading or self._unsent_byte_count < _TRANSMIT_FIFO_BYTES


stream = _Stream()


class poll:  # noqa: N801
    """A poller for one event of the standard streams. `ipoll` is the only call that does not allocate."""

    def register(self, source: object, event: int) -> None:
        if source is not stream:
            raise OSError("stream operation not supported")
        self._event = event
        self._results = ((source, event),)
        self._is_draining = True  # the first call precedes the main loop

    def ipoll(self, timeout: int) -> "Iterable[tuple[object, int]]":
        if timeout:
            raise NotImplementedError(f"ipoll timeout={timeout} is not modelled: expected 0")
        if self._event == POLLOUT:
            return self._results if stream.is_writable() else ()
        if not self._is_draining:
            run_main_loop_pass()
        self._is_draining = chip.usb_buffer != b""
        return self._results if self._is_draining else ()
