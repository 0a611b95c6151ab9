"""A sink that records a match to a log file."""

import itertools
import logging
import math
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from golazo.league.log import Record
from golazo.league.log.process_sink import ProcessSink
from golazo.league.output import OutputFile
from golazo.model.errors import UserError

# Delay between the writer closing its input and its exit status being available. Blocks the match once.
_EXIT_TIMEOUT_S = 0.01
_FLUSH_PERIOD_S = 0.5  # bounds the data lost if the writer is killed

_log = logging.getLogger(__name__)


class Recorder(ProcessSink):
    """A sink that writes a log to `path`, with gzip if the suffix is .gz. Call `close`, or use `with`.

    `write` never blocks or raises: a full disk ends the recording and sets `failure` to the cause.
    With `lossless`, for loops that run faster than real time, `write` blocks on a slow disk instead.
    An existing file is replaced only when the recording is closed without a failure or an exception.
    """

    def __init__(self, path: Path | str, overwrite: bool = False, *, lossless: bool = False) -> None:
        self.path = Path(path)
        self.failure: str | None = None
        compression = "gzip" if self.path.suffix.lower() == ".gz" else "plain"
        self._output = OutputFile(self.path, overwrite, incremental=True)
        self._has_records = self._is_aborted = False
        # Without a period, batches depend only on the records, so equal records give an identical file.
        arguments = compression, str(math.inf if lossless else _FLUSH_PERIOD_S)
        try:
            super().__init__(
                "golazo.league.log.writer", arguments, stdout=self._output.file, lossless=lossless
            )
        except BaseException:
            self._output.discard()
            raise

    def write(self, record: Record) -> None:
        self._has_records = True
        super().write(record)

    def close(self, *, wait: bool = True) -> None:
        if self._output.file.closed:
            return
        super().close(wait=wait or self._output.is_staged)
        if self.process.returncode and not self.failure:
            self.handle_process_loss()
        if self.dropped_count:
            _log.warning(
                "%s: dropped %d records because disk writes were too slow", self.path, self.dropped_count
            )
        is_finished = self.process.returncode is not None
        if is_finished and not self.failure and not self._is_aborted:
            try:
                self._output.commit()
                return
            except UserError as error:
                self.failure = str(error)
                _log.warning("%s", error)
        self._close_incomplete_output(is_finished)

    def __exit__(self, *exception: object) -> None:
        self._is_aborted = any(exception)
        self.close()

    def require_complete_file(self) -> None:
        """Raise `UserError` if the recording failed. Call it after `close` if the file is the result."""
        if self.failure:
            state = "was not written" if self._output.is_staged or self._output.is_empty else "is incomplete"
            raise UserError(f"{self.path} {state}: {self.failure}. Free disk space, or choose another path")

    def _close_incomplete_output(self, is_finished: bool) -> None:
        """Keep the recording, unless it is empty, or a failed replacement that can be computed again."""
        is_reproducible = self._lossless and self._output.is_staged
        is_empty = not self._has_records or self._output.is_empty
        if is_finished and (is_empty or is_reproducible):
            self._output.discard()
            return
        self._output.close()
        if self._output.is_staged:
            _log.warning("%s is unchanged, and the recording is in %s", self.path, self._output.staging_path)

    def handle_process_loss(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_EXIT_TIMEOUT_S)
        status = self.process.returncode or 0
        self.failure = os.strerror(status) if status > 1 else "the writer process stopped"
        if not self._lossless:  # a lossless recorder's caller reports it through `require_complete_file`
            _log.warning("recording to %s stopped: %s", self.path, self.failure)


def create_timestamped_recorder(label: str | None, directory: Path = Path("recordings")) -> Recorder | None:
    """Return a recorder on a new file in `directory`, named after the current time and `label`.

    If no file can be created, log a warning and return None, so that the match still runs.
    """
    stem = "-".join(filter(None, [time.strftime("%Y-%m-%d-%H%M%S"), label]))
    for attempt in itertools.count(1):
        path = directory / f"{stem}{f'-{attempt}' if attempt > 1 else ''}.log.gz"
        try:
            return Recorder(path)
        except UserError as error:
            if not os.path.lexists(path):
                _log.warning("playing without a recording: %s with --record", error)
                break
    return None
