"""A pool of worker processes that leave signals to their parent, and exit with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from golazo.model.errors import UserError


@contextmanager
def open_process_pool(worker_count: int | None) -> Iterator[Executor]:
    """Yield a pool of `worker_count` processes, or one per core. Leaving the block terminates them."""
    existing_children = set(multiprocessing.active_children())
    with _block_hangup():
        executor = ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), _initialize_worker)
    try:
        yield executor
    except BrokenProcessPool as error:
        raise UserError(
            "a worker was killed, possibly for lack of memory: retry with fewer --jobs"
        ) from error
    finally:
        # `shutdown` would wait for the running matches, which takes minutes.
        for worker in set(multiprocessing.active_children()) - existing_children:
            worker.terminate()
        executor.shutdown()


@contextmanager
def _block_hangup() -> Iterator[None]:
    """Multiprocessing's resource tracker inherits the mask. Killed by SIGHUP, it would print tracebacks."""
    if not hasattr(signal, "SIGHUP"):
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
