"""The Teensy's littlefs on QSPI flash. It models the first 512 kB of the 7 MB."""

import vfs  # type: ignore[import-not-found]

from golazo_tools.testbench.fakes import ipc_protocol
from golazo_tools.testbench.fakes.chip import chip

_BLOCK_BYTES = 4096
_BLOCK_COUNT = 128
_PAGE_BYTES = 256
_ERASE_MS = 45  # typical of a 4 kB NOR sector
_IOCTL_BLOCK_COUNT, _IOCTL_BLOCK_SIZE, _IOCTL_ERASE = 4, 5, 6
_ERASED_BLOCK = b"\xff" * _BLOCK_BYTES


class QspiFlash:
    """A block device. An erase masks all interrupts."""

    def __init__(self, path: str) -> None:
        self._file = open(path, "r+b")  # noqa: SIM115
        self.simulates_latency = False
        if not self._file.read(1):
            for _ in range(_BLOCK_COUNT):
                self._file.write(_ERASED_BLOCK)

    def mount(self, path: str) -> "dict[str, bytes]":
        """Mount the file system, or format it if it is corrupt. Return the files that a format creates."""
        try:
            file_system = vfs.VfsLfs2(self, progsize=_PAGE_BYTES)
        except OSError:
            vfs.VfsLfs2.mkfs(self, progsize=_PAGE_BYTES)
            file_system = vfs.VfsLfs2(self, progsize=_PAGE_BYTES)
        vfs.mount(file_system, path)
        return {}

    def readblocks(self, block: int, buffer: bytearray, offset: int) -> None:
        self._file.seek(block * _BLOCK_BYTES + offset)
        self._file.readinto(buffer)

    def writeblocks(self, block: int, buffer: "bytes | bytearray", offset: int) -> None:
        self._file.seek(block * _BLOCK_BYTES + offset)
        self._file.write(buffer)

    def ioctl(self, request: int, argument: int) -> int:
        if request == _IOCTL_ERASE:
            self.writeblocks(argument, _ERASED_BLOCK, 0)
            if self.simulates_latency:
                chip.outputs[ipc_protocol.ERASING] = 1
                chip.stall_for_flash(_ERASE_MS, preempts_tick=False)
                chip.outputs[ipc_protocol.ERASING] = 0
        return {_IOCTL_BLOCK_COUNT: _BLOCK_COUNT, _IOCTL_BLOCK_SIZE: _BLOCK_BYTES}.get(request, 0)
