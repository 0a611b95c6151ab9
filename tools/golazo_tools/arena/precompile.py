"""Compiles kernel modules on all cores. Importing them would compile one after the other."""

import logging
import os
import re
from concurrent.futures import FIRST_COMPLETED, Future, wait
from graphlib import TopologicalSorter
from importlib import import_module

from golazo.model.kernel_cache import compute_cache_directory, list_dependencies, read_source
from golazo_tools.arena.process_pool import open_process_pool

_MATCH_MODULE = "golazo_tools.arena.match"
_MIN_MODULE_COUNT = 4  # with fewer, starting the workers takes longer than it saves
_MAX_WORKER_COUNT = 4  # the longest chain of dependencies limits the gain of more
_KERNEL_DECORATOR = re.compile(rb"^@kernel\b", re.MULTILINE)

_log = logging.getLogger(__name__)


def precompile_kernels(root_module: str = _MATCH_MODULE) -> None:
    """Compile the kernels that `root_module` imports and the cache lacks, if several processes are faster."""
    worker_count = min(os.process_cpu_count() or 1, _MAX_WORKER_COUNT)
    modules = [
        name
        for name in list_dependencies(root_module)
        if _KERNEL_DECORATOR.search(read_source(name)) and not compute_cache_directory(name).exists()
    ]
    if worker_count > 1 and len(modules) >= _MIN_MODULE_COUNT:
        _log.info("compiling %d modules in %d processes (once)", len(modules), worker_count)
        _compile_modules(modules, worker_count)


def _compile_modules(modules: list[str], worker_count: int) -> None:
    """Import each of `modules` in a worker, after those that it depends on, and the slowest first."""
    imports = {name: set(list_dependencies(name)) for name in modules}
    # Lazy imports may form cycles, whose modules are compiled in any order.
    sorter = TopologicalSorter(
        {name: [other for other in modules if imports[other] < imports[name]] for name in modules}
    )
    costs = {
        name: sum(read_source(other).count(b"@subkernel") for other in imports[name]) for name in modules
    }
    priorities = {name: max(costs[other] for other in modules if name in imports[other]) for name in modules}
    sorter.prepare()
    ready: list[str] = []
    running: dict[Future[None], str] = {}
    with open_process_pool(worker_count) as pool:
        while sorter.is_active():
            ready = sorted([*ready, *sorter.get_ready()], key=priorities.__getitem__)
            while ready and len(running) < worker_count:
                name = ready.pop()
                running[pool.submit(_import_module, name)] = name
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                if future.exception():
                    return  # the caller's own import raises it again, with a direct traceback
                sorter.done(running.pop(future))


def _import_module(name: str) -> None:
    """Import without returning the module, which cannot be pickled."""
    import_module(name)
