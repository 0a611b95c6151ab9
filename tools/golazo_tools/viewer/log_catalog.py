"""Lists the logs that were named on the command line or uploaded, and opens a log of either league."""

import math
import tempfile
from collections.abc import Container, Generator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path

from golazo.league.log import LogReader
from golazo.model.errors import UserError
from golazo_tools.viewer.sim3d import logs
from golazo_tools.viewer.sim3d.match import Match3D
from golazo_tools.viewer.small_size.match import SmallSizeMatch
from golazo_tools.viewer.source import LOG_CAPACITY_BYTES, MatchSource

_MAX_LOGS_PER_DIRECTORY = 500
_LOG_SUFFIXES = (".log", ".log.gz", ".log.bz2", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2")
_RECORDS_PER_BATCH = 500
_MAX_UPLOAD_COUNT, _MAX_TOTAL_UPLOAD_BYTES = 100, 8 << 30


@dataclass
class LogLoader:
    """Loads a log into `source` in batches. `source` can be displayed during loading."""

    source: MatchSource
    batches: Generator[None]
    is_loading: bool = True

    def load_batch(self) -> bool:
        """Load the next batch, and return True if more remain. A read error is stored in `source.status`."""
        try:
            next(self.batches)
        except StopIteration:
            self.is_loading = False
            if not self.source.frame_channel and self.source.history.get_version_at(math.inf) is None:
                self.source.status = f"{self.source.name} contains no frames, referee messages or drawings"
        except (UserError, OSError) as error:
            self.is_loading, self.source.status = False, f"The log is only partially loaded: {error}"
        return self.is_loading

    def close(self) -> None:
        self.batches.close()
        self.source.timeline.close()


def open_log(path: Path, name: str) -> LogLoader:
    """Detect the format of the log at `path`, and return its loader. `name` is displayed in the page."""
    if logs.is_monitor_log(path):
        match_3d = Match3D(name, LOG_CAPACITY_BYTES)
        return LogLoader(match_3d, logs.load_log(path, match_3d))
    reader, match = LogReader(path), SmallSizeMatch(name, LOG_CAPACITY_BYTES)
    return LogLoader(match, _load_records(reader, match))


def _load_records(reader: LogReader, match: SmallSizeMatch) -> Generator[None]:
    records = iter(reader)
    while batch := list(islice(records, _RECORDS_PER_BATCH)):
        match.write_records(batch)
        yield
    if reader.truncated or reader.damaged:
        match.problems["corrupt or truncated byte ranges in the log"] += max(reader.damaged, 1)


class LogCatalog:
    """The logs that a page may open. A page identifies one by its key in `list_logs`, never by a path."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._uploads: dict[str, Path] = {}  # oldest first
        self._upload_directory: tempfile.TemporaryDirectory[str] | None = None
        for path in paths:
            if not path.exists():
                raise UserError(f"{path} does not exist: expected a log file or a directory of logs")

    def list_logs(self) -> dict[str, Path]:
        """Return the log paths by display name. Each call rescans the directories for new recordings."""
        paths_by_name = dict(self._uploads)
        for configured_path in self._paths:
            for path in _find_logs(configured_path) if configured_path.is_dir() else [configured_path]:
                name = path.name.encode(errors="replace").decode()
                paths_by_name[_make_unique_name(name, paths_by_name)] = path
        return paths_by_name

    @property
    def has_directory(self) -> bool:
        return any(path.is_dir() for path in self._paths)

    def create_upload_file(self, name: str) -> Path:
        """Return a new empty file with the suffixes of `name`. `close` deletes it."""
        self._upload_directory = self._upload_directory or tempfile.TemporaryDirectory(prefix="golazo-")
        suffix = "".join(part for part in Path(name).suffixes[-2:] if part[1:].isalnum())
        with tempfile.NamedTemporaryFile(
            suffix=suffix, dir=self._upload_directory.name, delete=False
        ) as file:
            return Path(file.name)

    def get_unused_name(self, name: str) -> str:
        return _make_unique_name(name, self.list_logs())

    def add_upload(self, name: str, path: Path) -> None:
        """List the uploaded file at `path` as `name`, and delete the oldest uploads beyond the limits."""
        self._uploads[name] = path
        while len(self._uploads) > _MAX_UPLOAD_COUNT or (
            sum(upload.stat().st_size for upload in self._uploads.values()) > _MAX_TOTAL_UPLOAD_BYTES
        ):
            self._uploads.pop(next(iter(self._uploads))).unlink()

    def close(self) -> None:
        if self._upload_directory:
            self._upload_directory.cleanup()


def _make_unique_name(name: str, used_names: Container[str]) -> str:
    candidates = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in used_names)


def _find_logs(directory: Path) -> list[Path]:
    """Return the last `_MAX_LOGS_PER_DIRECTORY` log files in `directory` by name, without symbolic links."""
    try:
        paths = [path for path in directory.iterdir() if path.name.lower().endswith(_LOG_SUFFIXES)]
    except OSError:
        return []
    return [
        path for path in sorted(paths)[-_MAX_LOGS_PER_DIRECTORY:] if path.is_file() and not path.is_symlink()
    ]
