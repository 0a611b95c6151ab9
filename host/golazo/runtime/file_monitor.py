"""Detects changes to a set of files, in a background thread."""

import logging
import threading
from collections.abc import Iterable
from pathlib import Path

import watchfiles

_SETTLE_MS = 50  # without events, after which a save of several steps is taken as complete
_MAX_DELAY_MS = 250  # between comparisons, both without events and with continuous events

type _FileVersion = tuple[int, int, int] | None  # inode, size and modification time; None if missing

_log = logging.getLogger(__name__)


class FileMonitor:
    """Watches the files' directories, since an editor that saves by rename replaces the file's inode."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._lock, self._stop_event = threading.Lock(), threading.Event()
        self._versions: dict[Path, _FileVersion] = {}
        self._changed_paths: set[Path] = set()
        self.set_paths(paths)
        self._thread = threading.Thread(target=self._watch_files, name="file monitor", daemon=True)
        self._thread.start()

    def set_paths(self, paths: Iterable[Path]) -> None:
        """Replace the monitored files. Those that were already monitored keep their undetected changes."""
        versions = {path: _read_version(path) for path in paths}
        with self._lock:
            self._versions = {path: self._versions.get(path, version) for path, version in versions.items()}

    def pop_changes(self) -> set[Path]:
        """Return the files that were written, replaced, created or deleted since the last call."""
        with self._lock:
            changed_paths, self._changed_paths = self._changed_paths, set()
        return changed_paths

    def close(self) -> None:
        self._stop_event.set()
        self._thread.join()

    def _watch_files(self) -> None:
        while not self._stop_event.is_set():
            try:
                self._watch_directories(self._list_directories())
            except (OSError, RuntimeError) as error:  # such as the system's limit on watches
                _log.debug("file events are unavailable, so the files are polled: %s", error)
                self._stop_event.wait(_MAX_DELAY_MS / 1000)
                self._compare_versions()

    def _watch_directories(self, directories: set[Path]) -> None:
        """Compare versions after each batch of events, until the set of directories changes."""
        for _ in watchfiles.watch(
            *directories,
            watch_filter=None,
            debounce=_MAX_DELAY_MS,
            step=_SETTLE_MS,
            stop_event=self._stop_event,
            rust_timeout=_MAX_DELAY_MS,
            yield_on_timeout=True,  # a save before the watch began has no event
            recursive=False,
        ):
            self._compare_versions()
            if self._list_directories() != directories:
                return

    def _list_directories(self) -> set[Path]:
        return {path.resolve().parent for path in list(self._versions)}

    def _compare_versions(self) -> None:
        versions = {path: _read_version(path) for path in list(self._versions)}
        with self._lock:
            for path, version in versions.items():
                if self._versions.get(path, version) != version:
                    self._versions[path] = version
                    self._changed_paths.add(path)


def _read_version(path: Path) -> _FileVersion:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
