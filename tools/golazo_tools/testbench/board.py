"""One virtual board: a MicroPython process, its flash memory and its USB cable."""

import json
import os
import socket
import struct
import subprocess
import sys
from array import array
from base64 import b64encode
from collections.abc import Mapping, Sequence
from enum import IntEnum
from pathlib import Path

from golazo.model.errors import UserError
from golazo_tools.flash.boards import NUCLEO
from golazo_tools.testbench import micropython, wiring
from golazo_tools.testbench.fakes import costs, ipc_protocol, registers
from golazo_tools.testbench.usb_cable import UsbCable

# The board's 300 kB for 64-bit objects, 96 kB of flash memory, and 400 kB for the fakes
# and the fragmentation that loading them causes.
_HEAP_SIZE = "1100K"
_USB_BYTES_PER_STEP = 1000  # full-speed USB
_HANG_TIMEOUT_S = 20  # wall time in which the firmware neither waits nor uses a peripheral
# The settings are in the environment, since MicroPython fails on an argument of more than 255 bytes.
_START_SCRIPT = (
    "import os; from golazo_tools.testbench.fakes.start import boot_board; boot_board(os.getenv('SETTINGS'))"
)
_EMULATOR_MODULE = "golazo_tools.testbench.emulator.process"
_RADIO_SIGNALS = {"select": "RADIO_SELECT", "enable": "RADIO_ENABLE", "interrupt": "RADIO_INTERRUPT"}
_ALL_LOW = array("i", [0] * ipc_protocol.CELL_COUNT)


class Fault(IntEnum):
    """A fault that `VirtualBoard.inject` can inject. A reset clears it."""

    NONE = 0
    TICK_RAISES = ipc_protocol.TICK_RAISES
    TICK_HANGS = ipc_protocol.TICK_HANGS
    TICK_INTERRUPTED = ipc_protocol.TICK_INTERRUPTED  # Ctrl-C is raised inside the tick
    MAIN_RAISES = ipc_protocol.MAIN_RAISES
    MAIN_HANGS = ipc_protocol.MAIN_HANGS
    RADIO_UNPOWERED = ipc_protocol.RADIO_UNPOWERED
    USB_COSTS_NO_TIME = ipc_protocol.USB_COSTS_NO_TIME  # not a fault: allows input at the full USB rate
    HEAP_LOCKED = ipc_protocol.HEAP_LOCKED  # any allocation by the firmware raises MemoryError
    HOST_NOT_READING = ipc_protocol.HOST_NOT_READING  # the port is open, and USB output is never read


class UnsupportedByEmulatorError(UserError):
    """A feature of the virtual boards was requested from a board that runs MicroPython's own image."""


class VirtualBoard:
    """A virtual board. It starts powered on, with MicroPython and no firmware."""

    def __init__(self, directory: Path, link: Path | None = None) -> None:
        directory.mkdir()
        self.port = str(link or directory / "port")
        self.cable = UsbCable(Path(self.port))
        self.inputs = array("i", _ALL_LOW)
        self.outputs = array("i", _ALL_LOW)
        self.watchdog_reset_count = 0
        self.cycles_per_instruction = costs.DEFAULT_CYCLES_PER_INSTRUCTION  # used from the next start
        self.definition = NUCLEO  # the chip and its wiring; used from the next start
        self.unique_id = str(directory)  # used from the next start
        self.image: Path | None = None  # MicroPython's image to emulate; used from the next start
        self.tick_phase_us = 0  # used from the next start
        self._flash_image_path, self._install_manifest_path = directory / "flash", directory / "install.json"
        self._flash_image_path.touch()
        self._pending_files: dict[str, bytes] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._reset_cause: int | None = ipc_protocol.POWER_ON  # None while it is switched off
        self._watchdog_us = self._raw_repl = 0
        self._usb_read_pending = False
        self._stdout_read_fd, self._stdout_write_fd = os.pipe()
        for descriptor in (self._stdout_read_fd, self._stdout_write_fd):
            os.set_blocking(descriptor, False)

    @property
    def tick_count(self) -> int:
        """The number of ticks since the last reset. Each ran with the heap locked."""
        return self.outputs[ipc_protocol.TICK_COUNT]

    @property
    def tick_instruction_count(self) -> int:
        """With an image, the instructions of the tick that ended in the last step, or 0 if none did."""
        return self.outputs[ipc_protocol.TICK_INSTRUCTIONS]

    @property
    def is_erasing(self) -> bool:
        return bool(self.outputs[ipc_protocol.ERASING])

    @property
    def usb_bytes_lost(self) -> int:
        self._reject_image("usb_bytes_lost")
        return self.outputs[ipc_protocol.USB_LOST]

    @property
    def allocated_bytes(self) -> int:
        """Bytes that the firmware has allocated since its main loop began, in the host's object sizes."""
        self._reject_image("allocated_bytes")
        return self.outputs[ipc_protocol.ALLOCATED_BYTES]

    @property
    def garbage_collection_count(self) -> int:
        self._reject_image("garbage_collection_count")
        return self.outputs[ipc_protocol.GARBAGE_COLLECTION_COUNT]

    @property
    def watchdog_remaining_us(self) -> int:
        return self.outputs[ipc_protocol.WATCHDOG_US]

    @property
    def radio_power_dbm(self) -> int:
        return self.outputs[ipc_protocol.RADIO_POWER_DBM]

    def read_register(self, address: int) -> int:
        """Return the Nucleo's ADC_CCR, a GPIO port's PUPDR or an encoder timer's CCMR1."""
        return registers.read_register(self.outputs, address)

    def get_pin_level(self, pin: str) -> float:
        """Return the duty cycle of the output `pin`, from 0 to 1."""
        return self.outputs[wiring.assign_pin_cells(self.definition)[pin]] / ipc_protocol.HIGH

    def get_signal_level(self, signal: str) -> float:
        """Return the duty cycle, from 0 to 1, of an output such as "CHARGE", "MOTOR_PWM[0]" or "RED_LED"."""
        return self.get_pin_level(wiring.get_signal_pins(self.definition)[signal])

    def inject(self, fault: Fault) -> None:
        """Activate a fault until the next reset or injection.

        Args:
            fault: The fault, or `Fault.NONE` to clear the active one.
        """
        if fault not in (Fault.NONE, Fault.RADIO_UNPOWERED):
            self._reject_image(f"Fault.{fault.name}")
        self.inputs[ipc_protocol.FAULT] = fault

    def install(self, files: Mapping[str, bytes]) -> None:
        """Write files directly to the board's file system, and power-cycle the board.

        Args:
            files: The content of each file, by path.
        """
        self._pending_files.update(files)
        self.switch_off()
        self.switch_on()

    def switch_off(self) -> None:
        """Cut the board's power."""
        self._reset_board(None)

    def switch_on(self) -> None:
        """Restore the board's power. It boots in the next step."""
        self._reset_cause = self._reset_cause or ipc_protocol.POWER_ON

    def close(self) -> None:
        self.switch_off()
        self.cable.unplug()
        os.close(self._stdout_read_fd)
        os.close(self._stdout_write_fd)

    def schedule_usb_read(self) -> None:
        """Read the USB port in the next step, since the host may have written to it."""
        self._usb_read_pending = True

    def flush_usb_output(self) -> None:
        """Forward the process's standard output to the USB port."""
        try:
            self.cable.write(os.read(self._stdout_read_fd, 65536))
        except BlockingIOError:
            return

    def begin_step(self, now_us: int, packets: Sequence[bytes]) -> None:
        """Send the inputs and received `packets` to the process. Boards run in parallel until `end_step`."""
        usb_data = b""
        if self._usb_read_pending and not self.outputs[ipc_protocol.USB_FULL]:
            usb_data = self.cable.read(_USB_BYTES_PER_STEP)
            self._usb_read_pending = len(usb_data) > 0
        if self._process is None:
            if self._reset_cause is None:
                return
            self._start_process(now_us)
        self.inputs[ipc_protocol.PACKET_COUNT], self.inputs[ipc_protocol.USB_BYTE_COUNT] = (
            len(packets),
            len(usb_data),
        )
        self._socket.sendmsg((self.inputs, *packets, usb_data))

    def end_step(self) -> Sequence[bytes]:
        """Wait for the outputs of this step, and return the packets whose transmission has started."""
        if self._process is None:
            return ()
        try:
            if not self._socket.recv_into(self.outputs, 0, socket.MSG_WAITALL):
                raise ConnectionResetError
        except BlockingIOError:
            self.outputs[ipc_protocol.RESET] = ipc_protocol.WATCHDOG_RESET
        except ConnectionResetError:
            raise RuntimeError(f"the MicroPython process exited with status {self._process.wait()}") from None
        if cause := self.outputs[ipc_protocol.RESET]:
            self.watchdog_reset_count += cause == ipc_protocol.WATCHDOG_RESET
            self._reset_board(cause)
        packet_count = self.outputs[ipc_protocol.PACKET_COUNT]
        return (
            [
                self._socket.recv(ipc_protocol.AIR_PACKET_BYTES, socket.MSG_WAITALL)
                for _ in range(packet_count)
            ]
            if packet_count
            else ()
        )

    def _reject_image(self, feature: str) -> None:
        if self.image:
            raise UnsupportedByEmulatorError(f"{feature} needs a virtual board: omit the image")

    def _reset_board(self, cause: int | None) -> None:
        is_soft_reset = cause == ipc_protocol.SOFT_RESET
        self._watchdog_us = self.outputs[ipc_protocol.WATCHDOG_US] if is_soft_reset else 0
        self._raw_repl = self.outputs[ipc_protocol.RAW_REPL] if is_soft_reset else 0
        self._reset_cause = cause
        self.outputs[:] = _ALL_LOW
        self.inject(Fault.NONE)
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._socket.close()
        self._process = None

    def _start_process(self, now_us: int) -> None:
        self._install_manifest_path.write_text(
            json.dumps({path: b64encode(data).decode() for path, data in self._pending_files.items()})
        )
        self._pending_files = {}
        settings = {
            "flash_image_path": str(self._flash_image_path),
            "install_manifest_path": str(self._install_manifest_path),
            "board": self.definition.base,
            "unique_id": self.unique_id,
            "pin_cells": wiring.assign_pin_cells(self.definition),
            "radio_pins": {key: self.definition.pins[signal] for key, signal in _RADIO_SIGNALS.items()},
            "breakbeam_pin": self.definition.pins["BREAKBEAM"],
            "image_path": str(self.image),
            "now_us": now_us,
            "tick_phase_us": self.tick_phase_us,
            "cycles_per_1000_instructions": round(self.cycles_per_instruction * 1000),
            "reset_cause": self._reset_cause,
            "watchdog_us": self._watchdog_us,
            "raw_repl": self._raw_repl,
        }
        self._socket, child_socket = socket.socketpair()
        if self.image:  # its time advances even if the firmware hangs, so it needs no timeout
            command, environment = [sys.executable, "-P", "-m", _EMULATOR_MODULE], dict(os.environ)
        else:
            command = [
                str(micropython.get_executable_path()),
                "-X",
                f"heapsize={_HEAP_SIZE}",
                "-c",
                _START_SCRIPT,
            ]
            environment = micropython.build_environment()
            self._socket.setsockopt(
                socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", _HANG_TIMEOUT_S, 0)
            )
        with child_socket:
            self._process = subprocess.Popen(
                command,
                stdin=child_socket.fileno(),
                stdout=self._stdout_write_fd,
                env=environment | {"SETTINGS": json.dumps(settings)},
                process_group=0,  # Ctrl-C at the terminal is for the program that runs the bench
            )
