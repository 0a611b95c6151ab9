"""The current source line of another process, from its `faulthandler`.

`faulthandler` writes from a C signal handler, so it also works while a C call holds the GIL, and on a crash.
"""

import faulthandler
import os
import re
import signal
import socket
import sys
from contextlib import suppress

from golazo.plays.fault import SourceLocation, select_location

_FRAME_PATTERN = re.compile(rb'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_DUMP_START = b"Stack (most recent call first):"
_DUMP_END_PATTERN = re.compile(rb" in _bootstrap\n|^  \.\.\.\n", re.MULTILINE)  # last frame, or truncation
_READ_SIZE = 2**16  # bytes; a dump has at most 100 frames


def enable_stack_dumps(connection: socket.socket) -> None:
    """In the sampled process: write the stack to `connection` on request and on a fatal signal."""
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, connection.fileno(), all_threads=False)
        faulthandler.enable(connection.fileno(), all_threads=False, c_stack=False)


class StackSampler:
    """The sampling side. Windows has no signal for a request, so it yields no locations."""

    def __init__(self, connection: socket.socket, process_id: int) -> None:
        connection.setblocking(False)
        self._socket, self._process_id = connection, process_id
        self._dump = b""

    def request_sample(self) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.kill(self._process_id, signal.SIGUSR1)

    def read_location(self) -> SourceLocation | None:
        """Return the location in the newest stack dump, once, when that dump is complete."""
        with suppress(OSError):
            self._dump = (self._dump + self._socket.recv(_READ_SIZE)).rpartition(_DUMP_START)[2]
        if not (end := _DUMP_END_PATTERN.search(self._dump)):
            return None
        frames, self._dump = _FRAME_PATTERN.findall(self._dump[: end.end()]), b""
        return select_location(
            [SourceLocation(name.decode("unicode_escape"), int(line)) for name, line in frames]
        )

    def close(self) -> None:
        self._socket.close()
