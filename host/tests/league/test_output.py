import stat

import pytest

from golazo.league.log import LogReader, Record
from golazo.league.log.recorder import Recorder
from golazo.league.output import open_atomically, write_text_files
from golazo.model.errors import UserError

RECORD = Record(1, 100, b"payload")


@pytest.fixture
def old_file(tmp_path):
    path = tmp_path / "match.log.gz"
    path.write_text("old")
    return path


def test_interrupted_write_keeps_old_file_and_leaves_no_temporary_file(old_file):
    def write_and_interrupt():
        with open_atomically(old_file, overwrite=True) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_interrupt()
    assert list(old_file.parent.iterdir()) == [old_file]
    assert old_file.read_text() == "old"


def test_no_file_is_replaced_if_another_cannot_be_written(old_file):
    with pytest.raises(UserError, match=r"cannot write .*report\.html"):
        write_text_files({old_file: "new", old_file / "report.html": "page"}, overwrite=True)
    assert list(old_file.parent.iterdir()) == [old_file]
    assert old_file.read_text() == "old"


def test_replacement_keeps_symlink_and_permissions(old_file):
    link = old_file.with_name("link")
    link.symlink_to(old_file)
    old_file.chmod(0o600)
    write_text_files({link: "new"}, overwrite=True)
    assert (link.is_symlink(), old_file.read_text()) == (True, "new")
    assert stat.S_IMODE(old_file.stat().st_mode) == 0o600


def test_recording_replaces_old_file_only_when_closed(old_file):
    with Recorder(old_file, overwrite=True) as recorder:
        recorder.write(RECORD)
        assert old_file.read_text() == "old"
    assert list(LogReader(old_file)) == [RECORD]
    assert list(old_file.parent.iterdir()) == [old_file]


@pytest.mark.parametrize("records", [[], [RECORD]])
def test_aborted_recording_keeps_old_file_and_its_records(old_file, records):
    def record_and_fail():
        with Recorder(old_file, overwrite=True) as recorder:
            for record in records:
                recorder.write(record)
            raise RuntimeError

    with pytest.raises(RuntimeError):
        record_and_fail()
    partial_path = old_file.with_name("match.partial.log.gz")
    assert old_file.read_text() == "old"
    assert (list(LogReader(partial_path)) if partial_path.exists() else []) == records
    assert partial_path.exists() == bool(records)
