"""The clock of all real-time loops."""

import time

_UNIX_OFFSET_S = time.time() - time.monotonic()


def get_time() -> float:
    """Return monotonic Unix time in seconds: system clock changes after process start do not affect it."""
    return time.monotonic() + _UNIX_OFFSET_S
