"""File access to a board at its MicroPython REPL, through mpremote."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import PurePosixPath

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from golazo.model.errors import UserError
from golazo.radio.transport import open_port
from golazo_protocol.serial_number import compute_serial_number
from golazo_tools.flash import image
from golazo_tools.flash.boards import BoardDefinition

_PROMPT_TIMEOUT_S = 5.0
_INTERRUPT_INTERVAL_S = 0.25
_READ_TIMEOUT_S = 20.0  # closing a file erases several sectors
_CHUNK_BYTES = 2048  # per round trip
_INTERRUPT_SEQUENCE = b"\r\x03\r\x02"  # Ctrl-C, and Ctrl-B in case an interrupted flash left the raw REPL

_HASH_FUNCTION_SOURCE = """
import binascii, hashlib, os, sys
def _collect_hashes(path, found):
    try:
        mode = os.stat(path)[0]
    except OSError:
        return found
    if mode & 0x4000:
        for name in os.listdir(path):
            _collect_hashes(path + '/' + name, found)
    else:
        with open(path, 'rb') as file:
            found[path] = binascii.hexlify(hashlib.sha256(file.read()).digest()).decode()
    return found
"""


class TargetBoard:
    def __init__(self, transport: SerialTransport) -> None:
        self._transport = transport
        transport.exec(_HASH_FUNCTION_SOURCE)
        self.platform, self.machine, self.version, self.mpy = transport.eval(
            "(sys.platform, getattr(sys.implementation, '_machine', ''), sys.implementation.version[:3],"
            " getattr(sys.implementation, '_mpy', 0))"
        )

    def start_watchdog_feeder(self, board: BoardDefinition) -> None:
        """Execute boot.py's watchdog set-up, in case the installed boot.py is damaged or third-party."""
        self._transport.exec(image.get_source_path(board.boot_module).read_bytes())

    def read_serial_number(self) -> int:
        self._transport.exec("import machine")
        return compute_serial_number(self._transport.eval("machine.unique_id()"))

    def compute_hashes(self, *paths: str) -> dict[str, str]:
        """Return the SHA-256 of each file in or below `paths`, by path."""
        return {
            path: digest
            for hashes in self._transport.eval(f"[_collect_hashes(p, {{}}) for p in {paths!r}]")
            for path, digest in hashes.items()
        }

    def read_file(self, path: str) -> bytes:
        return bytes(self._transport.fs_readfile(path, _CHUNK_BYTES))

    def write_file(self, path: str, content: bytes) -> None:
        self._transport.fs_writefile(path, content, _CHUNK_BYTES)

    def create_parent_directories(self, files: list[str]) -> None:
        for directory in sorted(
            {str(parent) for file in files for parent in PurePosixPath(file).parents[:-1]}
        ):
            with contextlib.suppress(FileExistsError):
                self._transport.fs_mkdir(directory)

    def rename_file(self, path: str, new_path: str) -> None:
        self._transport.exec(f"os.rename({path!r}, {new_path!r})")

    def remove_file(self, path: str) -> None:
        self._transport.fs_rmfile(path)

    def start_firmware(self) -> None:
        """Soft-reset from the normal REPL, which runs main.py and keeps the USB port open."""
        self._transport.exit_raw_repl()
        self._transport.serial.write(b"\x04")
        self._transport.read_until(1, b"soft reboot\r\n")


@contextlib.contextmanager
def open_target(port: str, board: BoardDefinition) -> Iterator[TargetBoard]:
    """Interrupt the firmware on `port`, which disables its outputs, and enter the raw REPL."""
    try:
        _wait_for_prompt(port, board)
        transport = SerialTransport(port, timeout=_READ_TIMEOUT_S)
        with transport.serial:
            transport.enter_raw_repl()
            yield TargetBoard(transport)
    except (TransportError, OSError) as error:
        reason = str(error).strip().splitlines()[-1]
        if "ENOSPC" in reason or "[Errno 28]" in reason:
            raise UserError(f"the board on {port} is full: remove other files with `mpremote rm`") from error
        raise UserError(
            f"flashing {port} was interrupted ({reason}): check the cable, and flash again"
        ) from error


def _wait_for_prompt(port: str, board: BoardDefinition) -> None:
    with open_port(port) as serial:
        received, deadline = b"", time.monotonic() + _PROMPT_TIMEOUT_S
        while b">>> " not in received:
            if time.monotonic() > deadline:
                raise UserError(f"no MicroPython REPL responds on {port}: {board.install_instructions}")
            serial.write_timeout = _PROMPT_TIMEOUT_S
            serial.write(_INTERRUPT_SEQUENCE)
            serial.timeout = _INTERRUPT_INTERVAL_S
            received = serial.read_until(b">>> ")
