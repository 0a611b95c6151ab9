"""The on-disk cache of compiled kernels, keyed on the source that they were compiled from."""

import hashlib
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numba
from numba.core.caching import UserProvidedCacheLocator
from platformdirs import user_cache_path

from golazo.model.errors import UserError

_MAX_UNUSED_AGE_S = 14 * 24 * 3600  # a branch that is used every week stays compiled
_PROJECT_IMPORT = re.compile(
    r"^(?:lazy )?(?:from|import) (golazo[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE
)

_log = logging.getLogger(__name__)


class SourceHashLocator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Points Numba at `get_cache_directory`, so that checkouts with the same source share their kernels."""

    def __init__(self, function: Callable[..., Any], source_path: str) -> None:
        super().__init__(function, source_path)
        self._directory = get_cache_directory(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._directory)

    @classmethod
    def from_function(cls, function: Callable[..., Any], source_path: str) -> Self:
        return cls(function, source_path)


@cache
def compute_cache_directory(module_name: str) -> Path:
    """Return the directory for the kernels of `module_name`, which may not exist.

    Its name is a hash of the module and of every project module that it imports, directly or not. Numba's own
    check covers only the module that defines a kernel, and would miss a changed constant or subkernel.
    """
    toolchain = sys.version, numba.__version__, bool(numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr(toolchain).encode())
    for name in list_dependencies(module_name):
        digest.update(read_source(name))
    return user_cache_path("golazo") / "kernels" / f"{module_name}-{digest.hexdigest()[:16]}"


@cache
def get_cache_directory(module_name: str) -> Path:
    """Return the directory for the kernels of `module_name`, and create it if it is missing."""
    directory = compute_cache_directory(module_name)
    if not directory.exists():
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"cannot create {directory}: {error.strerror}. Set XDG_CACHE_HOME") from error
        _log.info("compiling %s (once)", module_name)
        _prune_unused(directory.parent, directory.stat().st_mtime)
    with suppress(OSError):  # a read-only cache can still be loaded
        os.utime(directory)
    return directory


def list_dependencies(module_name: str) -> list[str]:
    """Return `module_name` and the project modules that it imports, directly or not, without importing."""
    visited, pending = {module_name}, [module_name]
    while pending:
        imports = _find_imports(pending.pop())
        pending += imports - visited
        visited |= imports
    return sorted(visited)


@cache
def read_source(module_name: str) -> bytes:
    return (_find_source(module_name) or Path(sys.modules[module_name].__file__ or "")).read_bytes()


def _prune_unused(cache_root: Path, timestamp: float) -> None:
    """Delete the directories in `cache_root` that were last used `_MAX_UNUSED_AGE_S` before `timestamp`."""
    for directory in cache_root.iterdir():
        with suppress(OSError):  # another process may prune concurrently
            if timestamp - directory.stat().st_mtime > _MAX_UNUSED_AGE_S:
                shutil.rmtree(directory)


@cache
def _find_imports(module_name: str) -> frozenset[str]:
    """Return the project modules that `module_name` imports directly, eagerly or lazily."""
    imports = set()
    for package, names in _PROJECT_IMPORT.findall(read_source(module_name).decode()):
        members = [f"{package}.{name}" for name in re.findall(r"\w+", names)]
        # `from golazo import draw` depends on that submodule, and not on all that `golazo` exports.
        imports |= {member if _find_source(member) else package for member in members or [package]}
    return frozenset(filter(_find_source, imports))


@cache
def _find_source(module_name: str) -> Path | None:
    """Return the source file of the project module `module_name` without importing it, or None."""
    root_name, *parts = module_name.split(".")
    if not parts:
        spec = find_spec(root_name) if root_name.startswith("golazo") else None
        return Path(spec.origin) if spec and spec.origin else None
    package_source = _find_source(module_name.rpartition(".")[0])
    if package_source is None or package_source.name != "__init__.py":
        return None
    base = package_source.with_name(parts[-1])
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)
