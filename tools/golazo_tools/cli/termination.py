"""SIGTERM and SIGHUP as `KeyboardInterrupt`, so that every command stops motors and closes its files."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# A closing terminal sends SIGHUP twice, and a service manager sends both signals.
_CLEANUP_TIMEOUT_S = 5.0


@contextmanager
def interrupt_on_termination() -> Iterator[list[int]]:
    """Yield the list of signals that have raised `KeyboardInterrupt`.

    Further signals are ignored for `_CLEANUP_TIMEOUT_S`, so that they do not abort the cleanup. A signal that
    the parent process ignores, as `nohup` does, stays ignored.
    """
    received_signals: list[int] = []
    cleanup_deadline = 0.0

    def raise_interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal cleanup_deadline
        if time.monotonic() >= cleanup_deadline:
            cleanup_deadline = time.monotonic() + _CLEANUP_TIMEOUT_S
            received_signals.append(number)
            raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    previous_handlers = {
        number: signal.signal(number, raise_interrupt)
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received_signals
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
