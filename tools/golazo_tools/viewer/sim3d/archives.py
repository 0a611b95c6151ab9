"""Opens a plain, compressed or archived 3D-league log, with a limit on its decompressed size."""

import bz2
import gzip
import io
import tarfile
import zipfile
import zlib
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, Any

from golazo.model.errors import UserError

MAX_EXPANSION_RATIO = 500  # real logs compress 10 to 25 times, and those of a static scene more
_EXPANSION_ALLOWANCE_BYTES = 32 << 20
_MAX_TAR_MEMBERS = 1_000  # searched for the log
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2")
_DECOMPRESSORS: frozendict[bytes, Any] = frozendict({b"\x1f\x8b": gzip.open, b"BZ": bz2.open})

READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    UnicodeError,
    zlib.error,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def open_log_stream(path: Path, stack: ExitStack) -> IO[bytes] | None:
    """Return the decompressed content of `path`, or None if it is an archive without a log.

    Opened files are registered on `stack`. Opening and reading may raise any of `READ_ERRORS`.
    """
    name, file = path.name.lower(), stack.enter_context(path.open("rb"))
    if name.endswith(".zip"):
        member = _open_single_member(stack.enter_context(zipfile.ZipFile(file)), path)
        return member and io.BufferedReader(_SizeLimitedReader(member, file, path))
    open_compressed = _DECOMPRESSORS.get(file.peek(2)[:2])
    content = (
        io.BufferedReader(_SizeLimitedReader(stack.enter_context(open_compressed(file)), file, path))
        if open_compressed
        else file
    )
    if not name.endswith(_TAR_SUFFIXES):
        return content
    archive = stack.enter_context(tarfile.open(fileobj=content, mode="r|"))  # noqa: SIM115
    for entry in islice(archive, _MAX_TAR_MEMBERS):
        if entry.isfile() and not entry.issparse() and entry.name.endswith("sparkmonitor.log"):
            return archive.extractfile(entry)
    return None


def _open_single_member(archive: zipfile.ZipFile, path: Path) -> IO[bytes] | None:
    files = [
        member
        for member in archive.infolist()
        if not member.filename.endswith("/") and not member.filename.startswith("__MACOSX")
    ]
    if len(files) != 1:
        return None
    if files[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # With other methods, a single `zipfile` read can decompress gigabytes.
        raise UserError(f"{path} uses a zip compression method other than Deflate: unpack it first")
    return archive.open(files[0])


class _SizeLimitedReader(io.RawIOBase):
    def __init__(self, content: Any, compressed: IO[bytes], path: Path) -> None:
        self._content, self._compressed, self._path = content, compressed, path
        self._decompressed_bytes = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._content.read1(len(buffer))  # `read` would discard the end of a truncated file
        buffer[: len(chunk)] = chunk
        self._decompressed_bytes += len(chunk)
        if (
            self._decompressed_bytes
            > _EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION_RATIO * self._compressed.tell()
        ):
            raise UserError(
                f"{self._path} unpacks to over {MAX_EXPANSION_RATIO} times its size, the limit for a log: "
                "if you trust it, unpack it first"
            )
        return len(chunk)
