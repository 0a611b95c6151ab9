"""An emulated board's process. It exchanges the same messages with the bench as a virtual board's."""

import contextlib
import json
import os
import socket
import sys
import zlib
from array import array
from pathlib import Path
from typing import Any

from golazo_protocol.serial_number import VIRTUAL_ID_PREFIX
from golazo_tools.testbench import micropython
from golazo_tools.testbench.emulator import timer
from golazo_tools.testbench.emulator.circuit import PinWiring, RadioWiring
from golazo_tools.testbench.emulator.clock import CYCLES_PER_MS, CYCLES_PER_US
from golazo_tools.testbench.emulator.flash_controller import FILE_SYSTEM_BYTES
from golazo_tools.testbench.emulator.image_file import load_image
from golazo_tools.testbench.emulator.microcontroller import Microcontroller
from golazo_tools.testbench.emulator.processor import ProcessorFaultError
from golazo_tools.testbench.emulator.system_control import FIRST_IRQ
from golazo_tools.testbench.fakes import ipc_protocol, registers

_TICK_TIMER = 7
_TICK_EXCEPTION = FIRST_IRQ + timer.INSTANCES[_TICK_TIMER].irq
_BOOT_TIMEOUT_MS = 5000
_BOOT_IDLE_MS = 20  # longer than the waits during the firmware's start
_FLASH_STALL_DIVISOR = 20  # as on a virtual board
_INSTALL_SCRIPT = """
import json, sys
from golazo_tools.testbench.fakes.flash_memory import FlashMemory, mount_file_system
flash_image_path, manifest_path = json.loads(sys.stdin.read())
mount_file_system(FlashMemory(flash_image_path), manifest_path)
"""


class EmulatedBoard:
    def __init__(self, settings: dict[str, Any], flash_content: bytes) -> None:
        self.inputs = array("i", [0] * ipc_protocol.CELL_COUNT)
        self.outputs = array("i", self.inputs)
        self.chip = Microcontroller(
            flash_content,
            Path(settings["flash_image_path"]),
            VIRTUAL_ID_PREFIX + zlib.crc32(settings["unique_id"].encode()).to_bytes(4),
            settings["reset_cause"],
            settings["cycles_per_1000_instructions"],
        )
        self.chip.clock.skip_cycles(settings["tick_phase_us"] * CYCLES_PER_US)
        self.chip.processor.on_exception_end = self._record_exception
        self._pins = PinWiring(self.chip, self.inputs, settings["pin_cells"], settings["breakbeam_pin"])
        self._radio = RadioWiring(self.chip, self.inputs, settings["radio_pins"])
        self._step_count = 0
        self._time_offset_us: int = settings["now_us"]

    def boot(self) -> None:
        """Run until the USB port is open and the processor idles. As on a virtual board, no time passes."""
        idle_ms = 0
        while idle_ms < _BOOT_IDLE_MS and self._step_count < _BOOT_TIMEOUT_MS:
            sleep_count = self.chip.processor.sleep_count
            self._run_hidden_step()
            if self.outputs[ipc_protocol.RESET]:
                return
            has_slept = self.chip.processor.sleep_count > sleep_count
            idle_ms += self.chip.usb.is_port_open and has_slept

    def shorten_flash_stall(self) -> None:
        """Run ahead of the bench while a sector is rewritten, so that mpremote's timeouts have a margin."""
        for _ in range(_FLASH_STALL_DIVISOR - 1):
            if not self.chip.flash.is_sector_blank or self.outputs[ipc_protocol.RESET]:
                return
            self._run_hidden_step()

    def run_step(self, packets: list[bytes]) -> list[bytes]:
        """Run 1 ms with the received `packets`, update `outputs`, and return the transmitted packets."""
        chip = self.chip
        self.outputs[ipc_protocol.TICK_INSTRUCTIONS] = 0
        self._pins.begin_step(self._step_count * CYCLES_PER_MS)
        self._radio.receive_packets(packets, self._time_offset_us)
        chip.usb.start_frame()
        self._step_count += 1
        chip.run_until(self._step_count * CYCLES_PER_MS)
        self._pins.end_step(self.outputs)
        self._publish_state()
        return self._radio.take_transmitted_packets(self._time_offset_us)

    def _run_hidden_step(self) -> None:
        """Run 1 ms in which no time passes on the bench."""
        self.run_step([])
        self._time_offset_us -= 1000

    def _publish_state(self) -> None:
        chip, outputs = self.chip, self.outputs
        watchdog, time_us = chip.watchdog.state, chip.clock.get_time_us()
        if watchdog.has_expired(time_us):
            outputs[ipc_protocol.RESET] = ipc_protocol.WATCHDOG_RESET
        elif chip.system_control.is_reset_requested:
            outputs[ipc_protocol.RESET] = ipc_protocol.HARD_RESET
        outputs[ipc_protocol.WATCHDOG_US] = watchdog.get_remaining_us(time_us)
        outputs[ipc_protocol.ERASING] = chip.flash.is_sector_blank
        outputs[ipc_protocol.USB_FULL] = bool(chip.usb.to_device)
        outputs[ipc_protocol.RADIO_POWER_DBM] = self._radio.radio.get_power_dbm()
        for address in registers.ADDRESSES:
            registers.write_register(outputs, address, chip.peek_register(address))

    def _record_exception(self, number: int, instruction_count: int) -> None:
        if number == _TICK_EXCEPTION and self.chip.timers[_TICK_TIMER].get_period_cycles() == CYCLES_PER_MS:
            self.outputs[ipc_protocol.TICK_COUNT] += 1
            self.outputs[ipc_protocol.TICK_INSTRUCTIONS] = max(
                self.outputs[ipc_protocol.TICK_INSTRUCTIONS], instruction_count
            )


def serve_bench(board: EmulatedBoard, connection: socket.socket, usb_output_fd: int) -> None:
    """Run one step of `board` for each message on `connection`, until it closes."""
    inputs, outputs, usb = board.inputs, board.outputs, board.chip.usb
    has_booted = False
    while connection.recv_into(inputs, 0, socket.MSG_WAITALL):
        packets = [
            connection.recv(ipc_protocol.AIR_PACKET_BYTES, socket.MSG_WAITALL)
            for _ in range(inputs[ipc_protocol.PACKET_COUNT])
        ]
        byte_count = inputs[ipc_protocol.USB_BYTE_COUNT]
        usb_data = connection.recv(byte_count, socket.MSG_WAITALL) if byte_count else b""
        if not has_booted:
            board.boot()
            has_booted = True
        board.shorten_flash_stall()
        usb.to_device += usb_data
        packets = board.run_step(packets)
        if usb.to_host:
            with contextlib.suppress(BlockingIOError):
                del usb.to_host[: os.write(usb_output_fd, usb.to_host)]
        if outputs[ipc_protocol.RESET]:
            packets = []
        outputs[ipc_protocol.PACKET_COUNT] = len(packets)
        connection.sendmsg((outputs, *packets))


def _install_files(flash_image_path: str, manifest_path: str) -> None:
    """Write the manifest's files to the FAT volume, with the virtual boards' MicroPython."""
    if not Path(flash_image_path).stat().st_size:
        Path(flash_image_path).write_bytes(b"\xff" * FILE_SYSTEM_BYTES)
    if json.loads(Path(manifest_path).read_text()):
        micropython.run_script(_INSTALL_SCRIPT, {}, json.dumps([flash_image_path, manifest_path]).encode())


def main() -> None:
    settings = json.loads(os.environ["SETTINGS"])
    _install_files(settings["flash_image_path"], settings["install_manifest_path"])
    board = EmulatedBoard(settings, load_image(Path(settings["image_path"])))
    try:
        with contextlib.suppress(ConnectionError):
            serve_bench(board, socket.socket(fileno=sys.stdin.fileno()), sys.stdout.fileno())
    except (ProcessorFaultError, NotImplementedError) as error:
        sys.exit(f"the emulated board stopped: {error}")


if __name__ == "__main__":
    main()
