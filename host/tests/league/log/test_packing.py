import gzip
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo import draw
from golazo.league import records
from golazo.league.log import HEADER, LogReader, Record, RecordType
from golazo.league.log.packing import RecordUnpacker, pack_batch
from golazo.league.log.recorder import Recorder
from golazo.model.color import Color
from golazo.model.commands import RobotCommand


def create_records(frame_count):
    result = []
    for frame in range(frame_count):
        now = 1 + frame / 60
        result.append(Record(round(now * 1e9), RecordType.VISION, b"frame %d" % frame))
        for color in Color:
            with draw.onto(canvas := draw.Canvas(color)):
                draw.path(
                    "path", [(math.sin(now + step / 9), step * now) for step in range(40 + frame // 50)]
                )
                draw.points("grid", [(0, 1), (-40, 40)], [0.2, now % 1])
            commands = records.Commands(color, [RobotCommand(id, math.sin(now * id)) for id in range(6)])
            result += [
                records.encode_item(item, now)
                for item in (commands, records.Drawings(color, canvas.payload()))
            ]
    return result


def write_log(path, log_records):
    path.write_bytes(HEADER + b"".join(record.to_bytes() for record in log_records))
    return LogReader(path)


def test_recording_is_lossless_reproducible_and_smaller_than_gzip(tmp_path):
    expected, paths = create_records(1000), [tmp_path / "a.log.gz", tmp_path / "b.log.gz"]
    for path in paths:
        with Recorder(path, lossless=True) as recorder:
            for record in expected:
                recorder.write(record)
    assert list(LogReader(paths[0])) == expected
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert paths[0].stat().st_size < len(gzip.compress(b"".join(map(Record.to_bytes, expected)))) / 2
    stored = [record for record in LogReader(paths[0], unpack=False) if record.type != RecordType.PACKED]
    assert stored == [record for record in expected if record.type == RecordType.VISION]


@given(
    st.lists(st.builds(Record, st.integers(1, 2**62), st.sampled_from([3, *range(7401, 7406)]), st.binary()))
)
def test_arbitrary_payloads_are_restored_in_order(batch):
    packed, plain = pack_batch(batch)
    assert list(RecordUnpacker().unpack_records([packed, *plain] if packed else plain)) == batch


def test_packed_records_are_kept_if_the_following_records_are_lost(tmp_path):
    batch = create_records(3)
    packed, plain = pack_batch(batch)
    assert list(write_log(tmp_path / "a.log", [packed, plain[0]])) == [
        record for record in batch if record not in plain[1:]
    ]


@pytest.mark.parametrize("size", [0, 1, 60, -1])
def test_corrupt_packed_record_is_counted_and_skipped(tmp_path, size):
    packed, plain = pack_batch(create_records(3))
    reader = write_log(tmp_path / "a.log", [packed._replace(payload=packed.payload[:size]), *plain])
    assert (list(reader), reader.damaged) == (plain, 1)


def test_newer_packed_format_is_skipped_with_a_warning(tmp_path, caplog):
    reader = write_log(tmp_path / "a.log", [Record(1, RecordType.PACKED, b"\x02")])
    assert not list(records.Decoder().items(reader))
    assert "update Golazo" in caplog.text


def test_drawings_can_be_omitted():
    batch = create_records(60)
    packed, plain = pack_batch(batch)
    expected = [record for record in batch if record.type != RecordType.DRAWINGS]
    assert list(RecordUnpacker(drawings=False).unpack_records([packed, *plain])) == expected
