"""Control of garbage collection pauses in the real-time loop."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def freeze_heap() -> Iterator[None]:
    """Exclude all existing objects from garbage collection: traversing Numba's takes 100 ms."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
