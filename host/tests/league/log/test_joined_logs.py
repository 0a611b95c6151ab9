import gzip
import random
from functools import partial

import pytest

from golazo.league.log import HEADER, NS_PER_S, LogReader, Record, stream
from golazo_tools.logs.summary import summarize_log

ENCODERS = {"plain": bytes, "gzip": gzip.compress, "stored": partial(gzip.compress, compresslevel=0)}


def create_records(start_s):
    rng = random.Random(start_s)
    return [
        Record(start_s * NS_PER_S + index * 10**7, 100, rng.randbytes(40) + b"\x1f\x8b\x08" + bytes(200))
        for index in range(301)
    ]


def encode_log(records):
    return HEADER + b"".join(record.to_bytes() for record in records)


FIRST, SECOND = create_records(1_782_864_000), create_records(1_529_363_722)


@pytest.mark.parametrize("block_size", [1001, 2**14])
@pytest.mark.parametrize("first_encoding", ENCODERS)
@pytest.mark.parametrize("second_encoding", ENCODERS)
def test_joined_logs_are_read_completely(tmp_path, monkeypatch, block_size, first_encoding, second_encoding):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", block_size)
    path = tmp_path / "joined.log"
    path.write_bytes(
        ENCODERS[first_encoding](encode_log(FIRST)) + ENCODERS[second_encoding](encode_log(SECOND))
    )
    reader = LogReader(path)
    assert [list(part) for part in reader.iterate_parts()] == [FIRST, SECOND]
    assert (reader.damaged, reader.truncated) == (0, False)
    summary = summarize_log(path)
    assert (summary["records"], summary["duration_s"]) == (602, 6.0)


@pytest.mark.parametrize("removed_bytes", [3, 20, 250, 4001])
@pytest.mark.parametrize("first_encoding", ["plain", "gzip"])
@pytest.mark.parametrize("second_encoding", ["plain", "gzip"])
def test_log_after_a_truncated_log_is_read_completely(
    tmp_path, removed_bytes, first_encoding, second_encoding
):
    path = tmp_path / "joined.log"
    truncated_log = ENCODERS[first_encoding](encode_log(FIRST))[:-removed_bytes]
    path.write_bytes(truncated_log)
    expected_records = [*LogReader(path), *SECOND]
    path.write_bytes(truncated_log + ENCODERS[second_encoding](encode_log(SECOND)))
    reader = LogReader(path)
    assert list(reader) == expected_records
    assert reader.truncated
