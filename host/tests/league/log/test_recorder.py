import gzip
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from golazo.league.log import HEADER, LogReader, Record, process_sink
from golazo.league.log.recorder import Recorder, create_timestamped_recorder
from golazo.model.errors import UserError

RECORDS = [Record(index + 1, 100, random.Random(index).randbytes(500)) for index in range(1000)]


@pytest.mark.parametrize(("name", "unpack"), [("match.log", bytes), ("match.log.GZ", gzip.decompress)])
def test_recorder_writes_the_league_log_format(tmp_path, name, unpack):
    with Recorder(tmp_path / name) as recorder:
        for record in RECORDS:
            recorder.write(record)
    assert unpack((tmp_path / name).read_bytes()) == HEADER + b"".join(
        record.to_bytes() for record in RECORDS
    )
    assert recorder.failure is None


def test_existing_file_is_replaced_only_with_overwrite(tmp_path):
    path = tmp_path / "final.log"
    path.write_text("existing")
    with pytest.raises(UserError, match="--overwrite"):
        Recorder(path)
    assert path.read_text() == "existing"
    Recorder(path, overwrite=True).close()
    assert path.read_bytes() == HEADER


def test_timestamped_names_are_unique_and_invalid_directory_logs_a_warning(tmp_path, caplog):
    with (
        create_timestamped_recorder("blue", tmp_path) as first,
        create_timestamped_recorder("blue", tmp_path) as second,
    ):
        assert first.path != second.path
    assert create_timestamped_recorder("blue", first.path) is None
    assert "without a recording" in caplog.text


def test_records_are_flushed_before_close(tmp_path, wait_until):
    path = tmp_path / "match.log.gz"
    with Recorder(path) as recorder:
        recorder.write(RECORDS[0])
        wait_until(lambda: path.stat().st_size > 500)
        wait_until(lambda: list(LogReader(path)) == RECORDS[:1])
        recorder.process.kill()
    assert list(LogReader(path)) == RECORDS[:1]


def test_log_is_complete_after_the_parent_is_killed(tmp_path):
    path = tmp_path / "match.log.gz"
    program = f"""
import os
from golazo.league.log import Record
from golazo.league.log.recorder import Recorder
Recorder({str(path)!r}).write(Record(1, 100, b"payload"))
os.kill(os.getpid(), 9)"""
    assert (
        subprocess.run([sys.executable, "-c", program], stderr=subprocess.PIPE).returncode == -signal.SIGKILL
    )
    reader = LogReader(path)  # the writer inherited the stderr pipe, so it has exited too
    assert (list(reader), reader.truncated) == ([Record(1, 100, b"payload")], False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="requires /dev/full")
def test_full_disk_stops_the_recording_without_raising(caplog):
    with Recorder("/dev/full", overwrite=True) as recorder:
        recorder.process.wait()
        for record in RECORDS:
            recorder.write(record)
    assert "No space left" in recorder.failure
    assert len(caplog.records) == 1


def test_stalled_writer_drops_whole_records_without_blocking(tmp_path, monkeypatch):
    monkeypatch.setattr(process_sink, "MAX_BACKLOG_BYTES", 10_000)
    with Recorder(tmp_path / "match.log") as recorder:
        recorder.process.send_signal(signal.SIGSTOP)
        for record in RECORDS:
            recorder.write(record)
        recorder.process.send_signal(signal.SIGCONT)
    assert recorder.dropped_count > 0
    assert list(LogReader(recorder.path)) == RECORDS[: len(RECORDS) - recorder.dropped_count]


def test_lossless_recorder_blocks_and_drops_no_records(tmp_path, monkeypatch):
    monkeypatch.setattr(process_sink, "MAX_BACKLOG_BYTES", 10_000)
    with Recorder(tmp_path / "match.log", lossless=True) as recorder:
        for record in RECORDS:
            recorder.write(record)
    assert list(LogReader(recorder.path)) == RECORDS
