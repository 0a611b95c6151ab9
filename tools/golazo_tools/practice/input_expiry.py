"""Computes when an input expires, from the time at which its page sent it."""

import math

# With a step of the team that runs until its 50 ms timeout, the stop is sent within 150 ms.
INPUT_TIMEOUT_S = 0.09
_MAX_CLOCK_DRIFT = 2e-4  # s/s, between two computers


class PageClock:
    """Maps a page's clock to the host's by the least delayed message, so that queueing adds no lifetime."""

    def __init__(self) -> None:
        self._offset_s, self._last_sent_at = math.inf, 0.0

    def compute_expiry(self, sent_at: float, received_at: float) -> float:
        """Return the host time at which a message expires. `sent_at` is on the page's clock."""
        drift_s = _MAX_CLOCK_DRIFT * max(0.0, sent_at - self._last_sent_at)
        self._offset_s, self._last_sent_at = min(self._offset_s + drift_s, received_at - sent_at), sent_at
        return sent_at + self._offset_s + INPUT_TIMEOUT_S
