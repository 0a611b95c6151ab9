"""Non-blocking standard input for a real-time loop."""

import os
import select
import sys

if sys.platform == "win32":
    import msvcrt

    def read_available_input(max_bytes: int) -> bytes | None:
        return msvcrt.getche().replace(b"\r", b"\n") if msvcrt.kbhit() else None

else:

    def read_available_input(max_bytes: int) -> bytes | None:
        """Return up to `max_bytes` of input, None if none is available, or b"" at end of file."""
        if not select.select([0], (), (), 0)[0]:
            return None
        if os.isatty(0) and os.tcgetpgrp(0) != os.getpgrp():
            return None  # a read from the background would suspend the process
        return os.read(0, max_bytes)
