"""Mounts a board's file system. The Nucleo's is 96 kB of FAT, on sectors that are rewritten whole."""

import json
import os
from binascii import a2b_base64

import vfs  # type: ignore[import-not-found]

from golazo_tools.testbench.fakes import ipc_protocol
from golazo_tools.testbench.fakes.chip import chip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_tools.testbench.fakes.mimxrt.flash_memory import QspiFlash

_BLOCK_BYTES = 512
_SECTOR_BYTES = 32 * 1024
_HOST_CODE_MARGIN_BYTES = 16 * 1024  # native code for x86-64 makes the robot's image this much larger
_CAPACITY_BYTES = 3 * _SECTOR_BYTES + _HOST_CODE_MARGIN_BYTES
_ERASE_MS, _WRITE_MS = 400, 140
_IOCTL_SYNC, _IOCTL_BLOCK_COUNT, _IOCTL_BLOCK_SIZE = 3, 4, 5
_DEFAULT_FILES = {"boot.py": b"# boot.py\n", "main.py": b"# main.py\n"}


class FlashMemory:
    """A block device. As on the board, a sector is blank from its first change until its write-back."""

    def __init__(self, path: str) -> None:
        self._file = open(path, "r+b")  # noqa: SIM115
        self._cache = bytearray(self._file.read() or b"\xff" * _CAPACITY_BYTES)
        self._write_image(0, self._cache)
        self._erased_sector = -1
        self.simulates_latency = False

    def mount(self, path: str) -> "dict[str, bytes]":
        """Mount the file system, or format it if it is corrupt. Return the files that a format creates."""
        try:
            vfs.mount(vfs.VfsFat(self), path)
        except OSError:
            vfs.VfsFat.mkfs(self)
            vfs.mount(vfs.VfsFat(self), path)
            return _DEFAULT_FILES
        return {}

    def readblocks(self, block: int, buffer: bytearray) -> None:
        buffer[:] = self._cache[block * _BLOCK_BYTES : block * _BLOCK_BYTES + len(buffer)]

    def writeblocks(self, block: int, buffer: bytearray) -> None:
        for offset in range(0, len(buffer), _BLOCK_BYTES):
            address = block * _BLOCK_BYTES + offset
            if address // _SECTOR_BYTES != self._erased_sector:
                self._flush_sector()
                self._erased_sector = address // _SECTOR_BYTES
                self._write_image(self._erased_sector * _SECTOR_BYTES, b"\xff" * _SECTOR_BYTES)
                chip.outputs[ipc_protocol.ERASING] = 1
                self._stall_chip(_ERASE_MS, preempts_tick=True)
            self._cache[address : address + _BLOCK_BYTES] = buffer[offset : offset + _BLOCK_BYTES]

    def ioctl(self, request: int, _: int) -> int:
        if request == _IOCTL_SYNC:
            self._flush_sector()
        return {_IOCTL_BLOCK_COUNT: len(self._cache) // _BLOCK_BYTES, _IOCTL_BLOCK_SIZE: _BLOCK_BYTES}.get(
            request, 0
        )

    def _flush_sector(self) -> None:
        if self._erased_sector >= 0:
            self._stall_chip(_WRITE_MS, preempts_tick=False)
            start = self._erased_sector * _SECTOR_BYTES
            self._write_image(start, memoryview(self._cache)[start : start + _SECTOR_BYTES])
            self._erased_sector = -1
            chip.outputs[ipc_protocol.ERASING] = 0

    def _write_image(self, address: int, data: "bytes | bytearray | memoryview") -> None:
        self._file.seek(address)
        self._file.write(data)

    def _stall_chip(self, milliseconds: int, preempts_tick: bool) -> None:
        if self.simulates_latency:
            chip.stall_for_flash(milliseconds, preempts_tick)


def mount_file_system(memory: "FlashMemory | QspiFlash", manifest_path: str) -> None:
    """Mount `memory` in place of the host's file system, and install the manifest's files."""
    with open(manifest_path) as manifest:
        files = {path: a2b_base64(text) for path, text in json.load(manifest).items()}
    vfs.umount("/")
    files = memory.mount("/flash") | files
    os.chdir("/flash")
    for path, content in files.items():
        _install_file(path, content)
    memory.simulates_latency = True


def _install_file(path: str, content: bytes) -> None:
    parts = path.split("/")
    for depth in range(1, len(parts)):
        try:
            os.mkdir("/".join(parts[:depth]))
        except OSError:
            continue
    with open(path, "wb") as file:
        file.write(content)
