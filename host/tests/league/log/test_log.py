import gzip
import struct
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo.league.log import HEADER, LogReader, Record, RecordParser
from golazo.model.errors import UserError

RECORDS = [Record(1_782_864_000 * 10**9 + index, 100 + index, bytes([index]) * index) for index in range(20)]
BODY = b"".join(record.to_bytes() for record in RECORDS)
LONG_GZIP_LOG = gzip.compress(
    HEADER + b"".join(Record(1, 4, b"%d" % index**9 * 3).to_bytes() for index in range(3000))
)


@pytest.fixture
def open_log(tmp_path):
    def write_and_open_log(content):
        (tmp_path / "match.log").write_bytes(content)
        return LogReader(tmp_path / "match.log")

    return write_and_open_log


@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, lambda raw: gzip.compress(raw[:9]) + gzip.compress(raw[9:])]
)
def test_compression_is_detected_by_content(open_log, compress):
    reader = open_log(compress(HEADER + BODY))
    assert list(reader) == list(reader) == RECORDS
    assert (reader.truncated, reader.damaged) == (False, 0)


def test_truncation_at_any_offset_yields_all_complete_records(open_log):
    end_offsets = [
        sum(len(record.to_bytes()) for record in RECORDS[:count]) for count in range(len(RECORDS) + 1)
    ]
    for size in range(len(BODY)):
        reader = open_log(HEADER + BODY[:size])
        assert list(reader) == RECORDS[: sum(end <= size for end in end_offsets) - 1]
        assert reader.truncated == (size not in end_offsets)


def test_truncated_gzip_yields_all_complete_records(open_log):
    stored = gzip.compress(HEADER + BODY, compresslevel=0)
    for removed_bytes, count in (4, 20), (9, 19):
        reader = open_log(stored[:-removed_bytes])
        assert (list(reader), reader.truncated) == (RECORDS[:count], True)


@given(st.integers(400, 60_000))
def test_truncated_gzip_yields_the_same_records_as_zlib(tmp_path_factory, size):
    path = tmp_path_factory.getbasetemp() / "cut.log.gz"
    path.write_bytes(LONG_GZIP_LOG[:size])
    assert list(LogReader(path)) == RecordParser().parse_chunk(
        zlib.decompressobj(31).decompress(LONG_GZIP_LOG[:size])[len(HEADER) :]
    )


@pytest.mark.parametrize("length", [-1, 2**31 - 1])
def test_invalid_length_skips_one_record(open_log, length):
    invalid_record = struct.pack(">qii", RECORDS[5].time_ns, 4, length) + b"remains"
    reader = open_log(HEADER + BODY + invalid_record + BODY)
    assert list(reader) == RECORDS * 2
    assert (reader.damaged, reader.truncated) == (1, False)


def test_trailing_zeros_are_not_parsed_as_records(open_log):
    reader = open_log(HEADER + BODY + bytes(1_000_000))
    assert (list(reader), reader.truncated) == (RECORDS, True)


def test_index_record_is_skipped(shared_data):
    reader = LogReader(shared_data / "league/indexed.log")
    assert [record.time_ns > 0 for record in reader] == [True] * 50
    assert not reader.truncated


@given(st.integers(1, 100))
def test_parsing_is_independent_of_chunk_size(size):
    stream, parser = BODY + Record(0, 6, bytes(200)).to_bytes() + BODY, RecordParser()
    parsed_records = [
        record
        for offset in range(0, len(stream), size)
        for record in parser.parse_chunk(stream[offset : offset + size])
    ]
    assert (parsed_records, parser.has_partial_record) == (RECORDS * 2, False)


@given(st.binary(max_size=40), st.integers(0, len(BODY)))
def test_inserted_bytes_do_not_affect_preceding_records(noise, offset):
    preceding_records = RecordParser().parse_chunk(BODY[:offset])
    assert (
        RecordParser().parse_chunk(BODY[:offset] + noise + BODY[offset:])[: len(preceding_records)]
        == preceding_records
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "league log"),
        (b"t,x,y\n" * 9, "league log"),
        (b"\x1f\x8bno", "league log"),
        (HEADER[:-1] + b"\x02", "version 2"),
    ],
)
def test_invalid_header_error_names_file_and_cause(open_log, content, cause):
    with pytest.raises(UserError, match=rf"match\.log.*{cause}"):
        open_log(content)


def test_missing_file_and_directory_are_rejected(tmp_path):
    for path in tmp_path / "absent.log", tmp_path:
        with pytest.raises(UserError, match=path.name):
            LogReader(path)


def test_excessive_compression_ratio_is_rejected(open_log):
    with pytest.raises(UserError, match="gunzip"):
        list(open_log(gzip.compress(HEADER + bytes(20_000_000))))


def test_memory_does_not_grow_with_the_log(open_log):
    reader = open_log(HEADER + Record(1, 4, bytes(1000)).to_bytes() * 10_000)
    tracemalloc.start()
    count = sum(1 for _ in reader)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 10_000
    assert peak_bytes < 1_000_000
