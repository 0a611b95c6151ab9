"""Requests a reload when a strategy or settings file is saved, and reports the result."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from golazo.runtime.file_monitor import FileMonitor
from golazo.runtime.worker_protocol import ReloadReply, ReloadRequest

_log = logging.getLogger(__name__)


class ReloadTarget(Protocol):
    def list_sources(self) -> list[Path]:
        """Return the source files of the strategies."""

    def start_reload(self, request: ReloadRequest) -> bool:
        """Start a reload, or return False if the target is busy."""

    def pop_reload_reply(self) -> ReloadReply | None:
        """Return the result of the reload once, after it has finished."""


class ReloadScheduler:
    """Call `process_changes` between frames. `publish_status` receives the page's `ReloadStatus`."""

    def __init__(
        self,
        target: ReloadTarget,
        settings_path: Path | None,
        publish_status: Callable[[str, object], None] | None = None,
    ) -> None:
        self.error: str | None = None  # why the saved files are not in effect
        self.reload_count = 0  # successful reloads
        self.refusal: str | None = None  # if set, the reason for which no save is applied
        self._target, self._publish_status = target, publish_status
        self._settings_path = settings_path.absolute() if settings_path else None
        self._unapplied_paths: set[Path] = set()  # changed since the last successful reload
        self._is_due = self._is_running = False
        paths = self._list_paths(target.list_sources())
        self._monitor = FileMonitor(paths) if paths else None

    def process_changes(self) -> None:
        if self._monitor is None:
            return
        if not self._is_running:
            if changed_paths := self._monitor.pop_changes():
                self._unapplied_paths |= changed_paths
                self._is_due = True
            if self._is_due and self.refusal:
                self._is_due = False
                self._report_result(self.refusal)
            elif self._is_due:
                has_source_changed = bool(self._unapplied_paths - {self._settings_path})
                request = ReloadRequest(self._settings_path, has_source_changed)
                self._is_running = self._target.start_reload(request)
                self._is_due = not self._is_running
        if self._is_running and (reply := self._target.pop_reload_reply()):
            self._is_running = False
            self._monitor.set_paths(self._list_paths(reply.sources))
            self._report_result(reply.error)

    def close(self) -> None:
        if self._monitor:
            self._monitor.close()

    def _list_paths(self, sources: Iterable[Path]) -> list[Path]:
        return [*sources, *filter(None, [self._settings_path])]

    def _report_result(self, error: str | None) -> None:
        self.error = error
        if error:
            message = f"not reloaded: {error}"
        else:
            message = f"reloaded {', '.join(sorted(path.name for path in self._unapplied_paths))}"
            self._unapplied_paths.clear()
            self.reload_count += 1
        _log.log(logging.ERROR if error else logging.INFO, "%s", message)
        if self._publish_status:
            self._publish_status(
                "reload", {"message": message, "isError": bool(error), "count": self.reload_count}
            )
