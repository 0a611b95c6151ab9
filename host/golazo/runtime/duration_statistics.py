"""Statistics of durations, in memory that does not grow with the match."""

import math
from collections import Counter

_MIN_DURATION_S = 1e-6  # the lower edge of the histogram
_BIN_RATIO = 1.01  # so that a percentile is accurate to 1 %


class DurationStatistics:
    def __init__(self) -> None:
        self.count = 0
        self._total_s = self._max_s = 0.0
        self._bins: Counter[int] = Counter()

    def add(self, duration_s: float) -> None:
        self.count += 1
        self._total_s += duration_s
        self._max_s = max(self._max_s, duration_s)
        self._bins[math.ceil(math.log(max(duration_s, _MIN_DURATION_S), _BIN_RATIO))] += 1

    def summarize_ms(self) -> dict[str, float]:
        """Return the mean, 99th percentile and maximum in milliseconds, or zeros without samples."""
        count_above, p99 = 0, 0.0
        for bin_index in sorted(self._bins, reverse=True):
            count_above, p99 = count_above + self._bins[bin_index], min(_BIN_RATIO**bin_index, self._max_s)
            if count_above > self.count / 100:
                break
        summary_s = {"mean": self._total_s / max(1, self.count), "p99": p99, "max": self._max_s}
        return {name: round(value * 1000, 3) for name, value in summary_s.items()}
