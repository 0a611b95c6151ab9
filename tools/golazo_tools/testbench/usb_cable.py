"""A board's USB cable: a pseudo-terminal behind a symlink, which any serial program can open."""

import contextlib
import os
import tty
from pathlib import Path

from golazo.model.errors import UserError


class UsbCable:
    def __init__(self, link: Path) -> None:
        self._link = link
        self._descriptors: tuple[int, int] | None = None
        if link.is_symlink() and not link.exists():  # a stale symlink from a killed process
            link.unlink()
        self.plug()

    def plug(self) -> None:
        """Create the pseudo-terminal and its symlink."""
        # Keep the slave open too, or I/O on the master fails while no program has the port open.
        master_fd, slave_fd = os.openpty()
        try:
            self._link.symlink_to(os.ttyname(slave_fd))
        except OSError as error:
            os.close(master_fd)
            os.close(slave_fd)
            raise UserError(
                f"cannot create the serial port {self._link} ({error.strerror}): choose another path"
            ) from error
        tty.setraw(slave_fd)
        os.set_blocking(master_fd, False)
        self._descriptors = master_fd, slave_fd

    def unplug(self) -> None:
        """Close the pseudo-terminal and remove its symlink."""
        if self._descriptors:
            self._link.unlink(missing_ok=True)
            for descriptor in self._descriptors:
                os.close(descriptor)
        self._descriptors = None

    def read(self, max_bytes: int) -> bytes:
        """Return all that the host has written, up to `max_bytes`.

        The kernel forwards each write asynchronously, and waits for that only when a read finds no data.
        """
        data = b""
        with contextlib.suppress(BlockingIOError):
            while self._descriptors and (chunk := os.read(self._descriptors[0], max_bytes - len(data))):
                data += chunk
        return data

    def write(self, data: bytes) -> None:
        """Write `data` to the port. Data that does not fit the terminal's buffer is dropped."""
        if self._descriptors:
            with contextlib.suppress(BlockingIOError):
                os.write(self._descriptors[0], data)
