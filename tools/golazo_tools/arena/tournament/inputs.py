"""The data files that a strategy reads. A stored result is valid only while they are unchanged."""

import ast
import hashlib
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

type Digests = dict[str, str | None]  # by absolute path; None for a path that does not exist

DIRECTORY_PREFIX = "directory:"
_MAX_NAMED_FILES = 1_000  # per directory
_GENERATED_SUFFIXES = (".pyc", ".nbi", ".nbc")  # Python's and Numba's caches
_VIRTUAL_DIRECTORIES = ("/proc/", "/sys/", "/dev/")


class _InputTracker:
    def __init__(self, source_paths: Collection[Path]) -> None:
        self.digests: Digests = {}
        self._source_paths = source_paths
        self._written_paths: set[str] = set()

    def record_access(self, path: str, is_write: bool) -> None:
        if path in self._written_paths or (path in self.digests and not is_write):
            return
        if is_write:  # the strategy's own output
            self._written_paths.add(path)
            self.digests.pop(path, None)
        elif not path.endswith(_GENERATED_SUFFIXES) and not path.startswith(_VIRTUAL_DIRECTORIES):
            token = _active_trackers.set(())  # computing the digest opens the file again
            try:
                if self._is_called_by_strategy():
                    self.digests[path] = compute_digest(path)
            finally:
                _active_trackers.reset(token)

    def _is_called_by_strategy(self) -> bool:
        """False for the files that importing a library reads."""
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
            if Path(frame.f_code.co_filename).absolute() in self._source_paths:
                return True
            frame = frame.f_back
        return False


_active_trackers: ContextVar[tuple[_InputTracker, ...]] = ContextVar("active_trackers", default=())


@contextmanager
def track_inputs(source_paths: Collection[Path]) -> Iterator[Digests]:
    """Yield the digests of the files and directories that code in `source_paths` reads within the block."""
    _install_audit_hook()
    tracker = _InputTracker(source_paths)
    token = _active_trackers.set((*_active_trackers.get(), tracker))
    try:
        yield tracker.digests
    finally:
        _active_trackers.reset(token)


def compute_digest(path: str) -> str | None:
    """Hash the content of a file, or the names in a directory. Return None for anything else."""
    with suppress(OSError, ValueError):
        if Path(path).is_dir():
            names = sorted(entry.name for entry in Path(path).iterdir() if entry.name != "__pycache__")
            return DIRECTORY_PREFIX + hashlib.sha256(repr(names).encode()).hexdigest()
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def find_named_files(source_paths: Iterable[Path], directory: Path) -> Iterator[Path]:
    """Yield the files below `directory` whose path or parent is a string literal in `source_paths`.

    These are known before a match starts, and include files that only compiled libraries open.
    """
    for source_path in source_paths:
        if source_path.suffix != ".py":
            continue
        for node in ast.walk(ast.parse(source_path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                for base in dict.fromkeys((directory, source_path.parent)):
                    path = Path(os.path.normpath(base / node.value))
                    if directory in path.parents:
                        with suppress(OSError, ValueError):
                            paths = sorted(islice(path.rglob("*"), _MAX_NAMED_FILES))
                            yield from (candidate for candidate in (path, *paths) if _is_data_file(candidate))


def _is_data_file(path: Path) -> bool:
    return path.is_file() and not path.name.endswith(_GENERATED_SUFFIXES)


@cache
def _install_audit_hook() -> None:
    sys.addaudithook(_handle_audit_event)


def _handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("open", "os.listdir", "os.scandir"):
        path = arguments[0] or "."
        if not isinstance(path, int):
            is_write = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT))
            for tracker in _active_trackers.get():
                tracker.record_access(os.path.normpath(Path(os.fsdecode(path)).absolute()), is_write)
