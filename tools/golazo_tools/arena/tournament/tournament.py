"""Executes a list of jobs, except those with a cached outcome."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from golazo.model.errors import UserError
from golazo_tools.arena.tournament.inputs import Digests
from golazo_tools.arena.tournament.match_job import MatchJob, MatchOutcome
from golazo_tools.arena.tournament.result_cache import ResultCache
from golazo_tools.arena.tournament.workers import Workers

_log = logging.getLogger(__name__)


type OutcomeHandler = Callable[[MatchJob, MatchOutcome, int, int], None]
"""Receives a played job, its outcome, and the numbers of played and of uncached jobs in its batch."""


class Tournament:
    """Plays batches of jobs on the same workers."""

    def __init__(self, cache: ResultCache, workers: Workers) -> None:
        self._cache, self._workers = cache, workers
        self._input_digests: Digests = {}
        self._played_keys: set[str] = set()

    def play_jobs(self, jobs: Sequence[MatchJob], on_outcome: OutcomeHandler) -> list[MatchOutcome]:
        """Return the outcomes in job order."""
        cache = self._cache
        pending_jobs = list({job.key: job for job in jobs if job not in cache}.values())
        if cached_count := sum(job in cache and job.key not in self._played_keys for job in jobs):
            _log.info("resuming: %d of %d outcomes are cached", cached_count, len(jobs))
        for finished_count, (job, outcome) in enumerate(self._workers.execute_jobs(pending_jobs), 1):
            cache.add_outcome(job, outcome)
            self._played_keys.add(job.key)
            on_outcome(job, outcome, finished_count, len(pending_jobs))
        outcomes = [cache[job] for job in jobs]
        _check_same_inputs(jobs, outcomes, self._input_digests)
        return outcomes


@contextmanager
def open_tournament(
    identity: str, results_path: Path | None, worker_count: int | None, scheduler: str | None
) -> Iterator[Tournament]:
    """Without `results_path`, outcomes are cached by `identity` until the block ends without an exception."""
    name = hashlib.sha256(identity.encode()).hexdigest()[:20]
    path = results_path or user_cache_path("golazo") / "arena" / f"{name}.jsonl"
    with ResultCache(path) as cache, Workers(worker_count, scheduler) as workers:
        yield Tournament(cache, workers)
    if results_path is None:
        path.unlink(missing_ok=True)


def run_tournament(
    jobs: Sequence[MatchJob],
    results_path: Path | None = None,
    worker_count: int | None = None,
    scheduler: str | None = None,
) -> list[MatchOutcome]:
    """Return the outcomes in job order, and log each. See `open_tournament` for `results_path`."""
    start_time = time.monotonic()

    def log_outcome(job: MatchJob, outcome: MatchOutcome, finished_count: int, pending_count: int) -> None:
        minutes_left = (
            (time.monotonic() - start_time) / finished_count * (pending_count - finished_count) / 60
        )
        text = _format_outcome(job, outcome)
        _log.info("%d of %d, %.0f min left: %s", finished_count, pending_count, minutes_left, text)

    with open_tournament(
        "".join(job.key for job in jobs), results_path, worker_count, scheduler
    ) as tournament:
        return tournament.play_jobs(jobs, log_outcome)


def _check_same_inputs(
    jobs: Sequence[MatchJob], outcomes: Sequence[MatchOutcome], first_digests: Digests
) -> None:
    """Raise `UserError` if the jobs read different versions of a file, or a worker lacked one."""
    for job, outcome in zip(jobs, outcomes, strict=True):
        directories = [bundle.directory for bundle in (job.candidate, job.opponent) if bundle.directory]
        for path, digest in outcome.get("inputs", {}).items():
            if Path(path).is_dir():
                continue
            if first_digests.setdefault(path, digest) != digest:
                raise UserError(f"{path} changed during the tournament: run the same command again")
            if digest is None and Path(path).is_file() and any(map(Path(path).is_relative_to, directories)):
                raise UserError(
                    f"a worker could not read {path}: open it when the strategy loads, or share its directory"
                )


def _format_outcome(job: MatchJob, outcome: MatchOutcome) -> str:
    score = (
        f"{job.candidate.name} {outcome['for']['goals']}:{outcome['against']['goals']} {job.opponent.name}"
    )
    return f"{score} (seed {job.seed}, Division {job.division}, as {job.color.label})"
