"""A prompt that only input typed after it can confirm."""

import os
import sys
from contextlib import suppress

_READ_SIZE = 4096  # bytes
_MAX_DISCARDED_READS = 256  # 1 MiB, more than a pipe holds

if sys.platform == "win32":
    import msvcrt

    def _discard_terminal_input(_descriptor: int) -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

else:
    import termios

    def _discard_terminal_input(descriptor: int) -> None:
        termios.tcflush(descriptor, termios.TCIFLUSH)


def wait_for_enter(prompt: str) -> bool:
    """Discard pending input, show `prompt` and wait for a new line. Return False at the end of the input.

    It reads the file descriptor, since the buffer of `sys.stdin` would keep lines for the next prompt.
    """
    try:
        descriptor = sys.stdin.fileno()
    except AttributeError, OSError, ValueError:  # closed, or an in-memory stream that predates the prompt
        return False
    if os.isatty(descriptor):
        _discard_terminal_input(descriptor)
    elif not _discard_stream_input(descriptor):
        return False
    print(prompt, file=sys.stderr, flush=True)
    while data := os.read(descriptor, _READ_SIZE):
        if b"\n" in data:
            return True
    return False


def _discard_stream_input(descriptor: int) -> bool:
    """Empty a pipe or file. Return False at its end, or if it has no end."""
    with suppress(OSError):  # Windows cannot make a regular file non-blocking, and reading one never blocks
        os.set_blocking(descriptor, False)
    try:
        for _ in range(_MAX_DISCARDED_READS):
            if not os.read(descriptor, _READ_SIZE):
                break
    except BlockingIOError:
        return True
    finally:
        with suppress(OSError):
            os.set_blocking(descriptor, True)
    return False
