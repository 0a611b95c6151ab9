"""The recorder's subprocess: copies records from standard input to standard output in the log format.

Its arguments are `gzip` or `plain`, and the flush period in seconds. On a write error it exits with the
errno as its status.
"""

import os
import sys
import time
import zlib
from collections.abc import Iterator

from golazo.league.log import HEADER, RECORD_HEADER, Record, RecordParser
from golazo.league.log.process_sink import PIPE_SIZE_BYTES
from golazo.league.log.stream import GZIP_WBITS
lazy from golazo.league.log.packing import MAX_BATCH_BYTES, pack_batch

_IDLE_SLEEP_S = 0.02  # batches reads, so that the parent does not wake this process for every record
_COMPRESSION_LEVEL = 5  # level 6 saves 2 % for 70 % more CPU time


def write_plain_log(input_fd: int, output_fd: int) -> None:
    _write_bytes(output_fd, HEADER)
    for chunk in _read_chunks(input_fd):
        _write_bytes(output_fd, chunk)


def write_gzip_log(input_fd: int, output_fd: int, flush_period_s: float) -> None:
    """Write the records in batches, with those of Golazo's own types packed."""
    compressor = zlib.compressobj(_COMPRESSION_LEVEL, wbits=GZIP_WBITS)

    def write_block(data: bytes) -> None:
        _write_bytes(output_fd, compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH))

    write_block(HEADER)
    for batch in _read_batches(input_fd, flush_period_s):
        packed_record, plain_records = pack_batch(batch)
        if packed_record:
            write_block(packed_record.to_bytes())
        write_block(b"".join(map(Record.to_bytes, plain_records)))
    _write_bytes(output_fd, compressor.flush())


def _read_batches(input_fd: int, flush_period_s: float) -> Iterator[list[Record]]:
    """Yield the pending records when they reach `MAX_BATCH_BYTES`, and every `flush_period_s`."""
    parser, batch_bytes, flushed_at = RecordParser(), 0, time.monotonic()
    batch: list[Record] = []
    for chunk in _read_chunks(input_fd):
        for record in parser.parse_chunk(chunk):
            batch.append(record)
            batch_bytes += RECORD_HEADER.size + len(record.payload)
            if batch_bytes >= MAX_BATCH_BYTES:
                yield batch
                batch, batch_bytes = [], 0
        if batch and time.monotonic() - flushed_at >= flush_period_s:
            yield batch
            batch, batch_bytes, flushed_at = [], 0, time.monotonic()
    if batch:
        yield batch


def _read_chunks(input_fd: int) -> Iterator[bytes]:
    """Yield the input until end of file, and an empty chunk whenever none is available."""
    os.set_blocking(input_fd, False)
    while True:
        try:
            if not (chunk := os.read(input_fd, PIPE_SIZE_BYTES)):
                return
        except BlockingIOError:
            chunk = b""
        yield chunk
        if len(chunk) < PIPE_SIZE_BYTES // 2:
            time.sleep(_IDLE_SLEEP_S)


def _write_bytes(output_fd: int, data: bytes) -> None:
    while data:
        data = data[os.write(output_fd, data) :]


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads would busy-wait after NumPy's import
    try:
        if sys.argv[1] == "gzip":
            write_gzip_log(sys.stdin.fileno(), sys.stdout.fileno(), float(sys.argv[2]))
        else:
            write_plain_log(sys.stdin.fileno(), sys.stdout.fileno())
    except OSError as error:
        os._exit(error.errno or 1)  # exit immediately, so that the status is set when the pipe breaks
