"""Executes jobs in local processes or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, contextmanager
from typing import Any, Self, cast

from golazo.model.errors import UserError
from golazo_tools.arena.process_pool import open_process_pool
from golazo_tools.arena.tournament.match_job import MatchJob, MatchOutcome, execute_job

_CONNECT_TIMEOUT_S = 10


class Workers:
    """Local processes or the cluster at `scheduler`. They run from the first job to the block's end."""

    def __init__(self, worker_count: int | None, scheduler: str | None) -> None:
        self._worker_count, self._scheduler = worker_count, scheduler
        self._executor: Executor | None = None
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._exit_stack.__exit__(*exception)

    def execute_jobs(self, jobs: Sequence[MatchJob]) -> Iterator[tuple[MatchJob, MatchOutcome]]:
        """Yield each job with its outcome, in order of completion."""
        if not jobs:
            return
        self._executor = self._executor or self._exit_stack.enter_context(
            _open_cluster_executor(self._scheduler)
            if self._scheduler
            else open_process_pool(self._worker_count)
        )
        futures = {self._executor.submit(execute_job, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], future.result()


@contextmanager
def _open_cluster_executor(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError("--scheduler needs Dask: pip install 'golazo[dask]'") from error
    try:
        client = cast(Any, Client)(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: start one, or check the address") from error
    with client:
        yield client.get_executor(pure=False)
