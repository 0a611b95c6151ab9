"""The decompressed bytes of a file that holds one log, or several plain and gzip logs concatenated."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO

from isal import isal_zlib

from golazo.model.errors import UserError

GZIP_WBITS = 16 + isal_zlib.MAX_WBITS
MAX_COMPRESSION_RATIO = (
    200  # real logs have gzip ratios of 2 to 20; a higher ratio indicates a decompression bomb
)
_EXPANSION_ALLOWANCE_BYTES = 4 * 2**20  # so that a short log of a static scene is never rejected
_GZIP_MAGIC = b"\x1f\x8b\x08"
_BLOCK_SIZE = 2**14  # bytes; decompresses to 16 MiB at worst


class LogStream:
    """Decompresses block by block: isal's own file object loses the end of a truncated file.

    `header` is the byte string that starts every log. After a pass, `truncated` says whether a gzip stream
    ended early, and `error_count` how many were corrupt. Reading resumes at the next log in both cases.
    """

    def __init__(self, path: Path, header: bytes) -> None:
        self.truncated = False
        self.error_count = 0
        self._path, self._header = path, header

    def read_chunks(self) -> Generator[bytes]:
        self.truncated, self.error_count = False, 0
        with self._path.open("rb") as file:
            size = 0
            for chunk in self._decompress_blocks(file):
                size += len(chunk)
                if size > _EXPANSION_ALLOWANCE_BYTES + MAX_COMPRESSION_RATIO * file.tell():
                    raise UserError(
                        f"{self._path} exceeds the maximum compression ratio of {MAX_COMPRESSION_RATIO}: "
                        "if the file is trusted, decompress it with gunzip first"
                    )
                yield chunk

    def _decompress_blocks(self, file: IO[bytes]) -> Iterator[bytes]:
        inflater = None  # None outside a gzip stream
        is_between_streams, is_corrupt = True, False
        for block, starts_gzip_log in self._read_blocks(file):
            if starts_gzip_log or (is_between_streams and block.startswith(_GZIP_MAGIC)):
                self.truncated |= inflater is not None
                inflater, is_corrupt = isal_zlib.decompressobj(GZIP_WBITS), False
            is_between_streams = False
            if inflater is None:
                is_corrupt &= block != self._header
                if not is_corrupt:
                    yield block
                continue
            try:
                chunk = inflater.decompress(block)
            except isal_zlib.error:  # type: ignore[misc]
                chunk = None
            if block == self._header and not (chunk or b"").endswith(block):
                # A stored deflate block would reproduce the header, so a plain log follows a truncated one.
                inflater, self.truncated = None, True
                yield block
            elif chunk is None:
                inflater, is_corrupt, self.truncated = None, True, True
                self.error_count += 1
            elif inflater.eof:
                yield chunk + inflater.unused_data
                inflater, is_between_streams = None, True
            else:
                yield chunk
        self.truncated |= inflater is not None

    def _read_blocks(self, file: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
        """Yield blocks, each with whether it starts a gzip log.

        Every gzip magic number starts a block, and every plain header is a block of its own.
        """
        offset = 0
        while window := file.read(_BLOCK_SIZE + len(self._header)):
            if window.startswith(self._header):
                size = len(self._header)
            else:
                starts = (window.find(marker, 1) for marker in (self._header, _GZIP_MAGIC))
                size = min(len(window), _BLOCK_SIZE, *(start for start in starts if start > 0))
            offset += size
            file.seek(offset)
            yield window[:size], window.startswith(_GZIP_MAGIC) and self._is_gzip_log_start(window)

    def _is_gzip_log_start(self, block: bytes) -> bool:
        """Whether the magic number at the start of `block` begins a log, and is not part of other data."""
        try:
            return isal_zlib.decompressobj(GZIP_WBITS).decompress(block, len(self._header)) == self._header
        except isal_zlib.error:  # type: ignore[misc]
            return False
