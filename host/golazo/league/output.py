"""Atomic file output: every command writes through `OutputFile`, so a failure keeps the existing file."""

import errno
import itertools
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from golazo.model.errors import UserError

DISK_FULL_ERRORS = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EFBIG})


class OutputFile:
    """A binary `file` that becomes `path` on `commit`. Missing parent directories are created.

    Data goes to a temporary file beside `path`. With `incremental`, it must be readable after a crash, so it
    goes to `path` itself or, if that exists, to `find_partial_path(path)`. Devices and pipes are written
    directly. An existing `path` raises `UserError` unless `overwrite` is set.
    """

    file: IO[bytes]

    def __init__(self, path: Path, overwrite: bool, *, incremental: bool = False) -> None:
        self.path = self.staging_path = self._target = path
        self._overwrite = overwrite
        self._is_committed = False
        with translate_write_errors(path):
            if path.is_dir():
                raise UserError(f"{path} is a directory: give the path of a file")
            self._check_overwrite_allowed()
            self._is_device = path.exists() and not path.is_file()
            if self._is_device:
                self.file = path.open("wb")
                return
            if path.exists() and not os.access(path, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            if path.is_symlink():
                self._target = path.resolve()
            if not self._target.parent.exists():
                self._target.parent.mkdir(parents=True, exist_ok=True)
            self.staging_path = (
                find_partial_path(self._target)
                if incremental
                else self._target.with_name(f".golazo-{secrets.token_hex(6)}.tmp")
            )
            self.file = self.staging_path.open("xb")
        if self.is_staged:
            with suppress(OSError):  # the target may not exist, and FAT has no permissions
                shutil.copymode(self._target, self.staging_path)

    @property
    def is_staged(self) -> bool:
        """Whether the data is written under another name, which `commit` renames to `path`."""
        return self.staging_path != self._target

    @property
    def is_empty(self) -> bool:
        """Whether no byte has reached the disk, or the file has been discarded."""
        return not (self.staging_path.exists() and self.staging_path.stat().st_size)

    def sync(self) -> None:
        """Flush and fsync the file. A full disk raises `UserError` here at the latest."""
        with translate_write_errors(self.path):
            self.file.flush()
            if not self._is_device:
                os.fsync(self.file.fileno())

    def commit(self, *, sync: bool = True) -> None:
        """Close the file and rename it to `path`. `sync=False` skips the wait for the disk."""
        if sync:
            self.sync()
        with translate_write_errors(self.path):
            self.file.close()
            if self.is_staged:
                self._check_overwrite_allowed()
                self.staging_path.replace(self._target)
        self._is_committed = True

    def close(self) -> None:
        """Close the file and leave its data in `staging_path`."""
        with suppress(OSError):  # the write that failed has been reported already
            self.file.close()

    def discard(self) -> None:
        """Close and delete the file, unless it has been committed."""
        self.close()
        if not self._is_committed and not self._is_device:
            with suppress(OSError):
                self.staging_path.unlink()

    def _check_overwrite_allowed(self) -> None:
        if not self._overwrite and os.path.lexists(self.path):
            raise UserError(f"{self.path} exists already: choose another name, or add --overwrite")


@contextmanager
def open_atomically(path: Path, overwrite: bool, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """Yield a binary file that replaces `path` only if the block ends without an exception."""
    output = OutputFile(path, overwrite)
    try:
        with translate_write_errors(path):
            yield output.file
        output.commit(sync=sync)
    finally:
        output.discard()


def write_text_files(texts: Mapping[Path, str], overwrite: bool) -> None:
    """Write each text as UTF-8. No file is replaced until all of them are on the disk."""
    with ExitStack() as stack:
        outputs = []
        for path, text in texts.items():
            outputs.append(output := OutputFile(path, overwrite))
            stack.callback(output.discard)
            with translate_write_errors(path):
                output.file.write(text.encode(errors="replace"))
            output.sync()
        for output in outputs:
            output.commit(sync=False)


def find_partial_path(path: Path) -> Path:
    """Return `path` if it is unused, and otherwise an unused name such as `match.partial.log.gz`."""
    stem, dot, extensions = path.name.partition(".")
    labels = itertools.chain([".partial"], (f".partial-{number}" for number in itertools.count(2)))
    candidates = (path.with_name(f"{stem}{label}{dot}{extensions}") for label in labels)
    return (
        next(filter(lambda candidate: not os.path.lexists(candidate), candidates)) if path.is_file() else path
    )


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Turn an `OSError` into a `UserError` that names `path` and the remedy."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        is_disk_full = error.errno in DISK_FULL_ERRORS
        remedy = "Free disk space, or choose another path" if is_disk_full else "Choose another path"
        raise UserError(f"cannot write {path}: {error.strerror or error}. {remedy}") from error


def require_distinct_files(source: Path | None, target: Path) -> None:
    """Raise `UserError` if `target` is the input file `source`, which even --overwrite must not replace."""
    if source and source.exists() and target.exists() and target.samefile(source):
        raise UserError(f"{target} is also the input file: choose another output path")
