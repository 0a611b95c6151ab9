"""Progress lines for a whole search."""

import logging
import time

from golazo_tools.arena.tournament.match_job import MatchJob, MatchOutcome

_LOG_INTERVAL_S = 10.0

_log = logging.getLogger(__name__)


class ProgressLog:
    """Estimates the remaining time of `job_count` jobs from those that this process has played."""

    def __init__(self, job_count: int) -> None:
        self._job_count, self._label = job_count, ""
        self._batch_end = self._played_count = 0
        self._start_time = self._last_log_time = time.monotonic()

    def start_batch(self, label: str, job_count: int) -> None:
        self._label = label
        self._batch_end += job_count

    def log_outcome(
        self, job: MatchJob, outcome: MatchOutcome, finished_count: int, pending_count: int
    ) -> None:
        """Count one played job. `finished_count` of the batch's `pending_count` uncached jobs are done."""
        self._played_count += 1
        if (current_time := time.monotonic()) - self._last_log_time >= _LOG_INTERVAL_S:
            self._last_log_time = current_time
            done_count = self._batch_end - pending_count + finished_count
            seconds_per_job = (current_time - self._start_time) / self._played_count
            minutes_left = seconds_per_job * (self._job_count - done_count) / 60
            _log.info(
                "%s: %d of %d runs, %.0f min left", self._label, done_count, self._job_count, minutes_left
            )
