"""The time axis of `log info`, `log export` and `log report`: seconds since a log's first record."""

from collections.abc import Iterable

from golazo.league.log import NS_PER_S, Record

_MIN_GAP_NS = 2 * NS_PER_S  # minimum interval between records that counts as a gap


class LogClock:
    """Converts record timestamps to a time that never decreases, also across concatenated logs."""

    def __init__(self) -> None:
        self.start_ns = 0  # Unix time of the first record
        self.elapsed_ns = 0
        self.gaps_ns = 0  # the part of `elapsed_ns` without records
        self._latest_ns = 0

    def start_part(self) -> None:
        """Continue at the current time with the next concatenated log."""
        self._latest_ns = 0

    def skip_part(self, records: Iterable[Record]) -> None:
        """Advance over a concatenated log that is not analysed."""
        self.start_part()
        for record in records:
            self.advance(record.time_ns)

    def advance(self, time_ns: int) -> float:
        """Advance to the record timestamp `time_ns`, and return the elapsed time in seconds."""
        if time_ns > self._latest_ns > 0:
            self.elapsed_ns += (step_ns := time_ns - self._latest_ns)
            if step_ns > _MIN_GAP_NS:
                self.gaps_ns += step_ns
            self._latest_ns = time_ns
        elif time_ns and not 0 <= self._latest_ns - time_ns <= _MIN_GAP_NS:  # first record, or clock set back
            self.start_ns, self._latest_ns = self.start_ns or time_ns, time_ns
        return self.elapsed_ns / NS_PER_S
