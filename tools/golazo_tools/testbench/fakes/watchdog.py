"""The independent watchdog (IWDG), whose new prescaler and reload value apply after a delay."""

_CLOCK_PERIODS_PER_MS = 32
_UPDATE_PERIODS = 5  # of the prescaled clock, according to ST's HAL
_MIN_DIVIDER, _MAX_DIVIDER = 4, 256
_MAX_COUNT = 4096


class Watchdog:
    """The watchdog's state. All times are on the chip's clock, in microseconds."""

    def __init__(self) -> None:
        self.timeout_us = 0  # 0 until it is started
        self.deadline_us = 0
        self.update_end_us = 0  # IWDG_SR shows an update in progress until then
        self._pending_timeout_us = 0

    def set_timeout(self, time_us: int, timeout_us: int) -> None:
        if not self.timeout_us:
            self.timeout_us, self.deadline_us = timeout_us, time_us + timeout_us
            return
        self._pending_timeout_us = timeout_us
        self.update_end_us = (
            time_us + _UPDATE_PERIODS * _get_divider(self.timeout_us) * 1000 // _CLOCK_PERIODS_PER_MS
        )

    def feed(self, time_us: int) -> None:
        self._apply_update(time_us)
        self.deadline_us = time_us + self.timeout_us

    def advance(self, time_us: int, duration_us: int) -> None:
        """Count `duration_us` that the chip's clock skips."""
        self._apply_update(time_us)
        self.deadline_us -= duration_us

    def get_remaining_us(self, time_us: int) -> int:
        """Return the time until it expires, at least 1, or 0 if it has not been started."""
        return max(self.deadline_us - time_us, 1) if self.timeout_us else 0

    def has_expired(self, time_us: int) -> bool:
        self._apply_update(time_us)
        return self.timeout_us != 0 and time_us >= self.deadline_us

    def _apply_update(self, time_us: int) -> None:
        """Apply a pending timeout if due. The counter keeps its value, at the new prescaler's rate."""
        if self._pending_timeout_us and time_us >= self.update_end_us:
            remaining_us = (self.deadline_us - self.update_end_us) * _get_divider(self._pending_timeout_us)
            self.deadline_us = self.update_end_us + remaining_us // _get_divider(self.timeout_us)
            self.timeout_us, self._pending_timeout_us = self._pending_timeout_us, 0


def _get_divider(timeout_us: int) -> int:
    """Return the smallest prescaler at which the counter holds `timeout_us`, as `machine.WDT` does."""
    divider = _MIN_DIVIDER
    while divider < _MAX_DIVIDER and timeout_us * _CLOCK_PERIODS_PER_MS >= _MAX_COUNT * divider * 1000:
        divider *= 2
    return divider
