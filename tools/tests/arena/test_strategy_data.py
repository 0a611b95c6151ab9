import shutil

import pytest

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo_tools.arena.tournament import match_job, tournament
from golazo_tools.arena.tournament.match_job import MatchJob, compute_code_fingerprint
from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle

# The strategy raises in every frame, which shows as `lost_frames`, if the value that it reads is "fail".
STRATEGY = """
from pathlib import Path
HERE = Path(__file__).parent
{at_import}
def strategy(world, settings):
    assert {value} != "fail"
    return {{}}
"""
READERS = {
    "at import": ('VALUE = (HERE / "data" / "mode.txt").read_text()', "VALUE"),
    "in a frame": ("", '(HERE / "data/mode.txt").read_text()'),
    "computed name": ("", '(HERE / "DATA/MODE.TXT".lower()).read_text()'),
    "glob": ("", 'next(HERE.glob("d*/*.txt")).read_text()'),
    "working directory": ("", 'Path("team/data/mode.txt").read_text()'),
}


@pytest.fixture
def executed_jobs(monkeypatch, tmp_path):
    executed = []

    def execute_in_process(self, pending_jobs):
        executed.extend(pending_jobs)
        yield from ((job, match_job.execute_job(job)) for job in pending_jobs)

    monkeypatch.setattr(tournament.Workers, "execute_jobs", execute_in_process)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "team/data").mkdir(parents=True)
    (tmp_path / "team/data/mode.txt").write_text("pass")
    return executed


def create_job(directory, reader):
    at_import, value = READERS[reader]
    (directory / "team/mine.py").write_text(STRATEGY.format(at_import=at_import, value=value))
    bundles = (StrategyBundle.from_name(name, Settings()) for name in ("team/mine.py:strategy", "classic"))
    return MatchJob(*bundles, 0, "B", compute_code_fingerprint(), duration_s=0.3)


@pytest.mark.parametrize("reader", READERS)
def test_result_is_reused_until_a_data_file_changes(executed_jobs, tmp_path, reader):
    def count_lost_frames():
        return tournament.run_tournament([create_job(tmp_path, reader)], tmp_path / "team/out.jsonl")[0][
            "for"
        ]["lost_frames"]

    assert count_lost_frames() == 0
    (tmp_path / "notes.txt").write_text("unrelated")
    assert (count_lost_frames(), len(executed_jobs)) == (0, 1)
    (tmp_path / "team/data/mode.txt").write_text("fail")
    assert count_lost_frames() > 0
    assert len(executed_jobs) == 2


@pytest.mark.parametrize("reader", ["at import", "in a frame"])
def test_data_files_are_sent_to_a_worker_without_the_directory(executed_jobs, tmp_path, reader):
    job = create_job(tmp_path, reader)
    shutil.rmtree(tmp_path / "team")
    assert match_job.execute_job(job)["for"]["lost_frames"] == 0


def test_error_names_file_missing_on_worker(executed_jobs, tmp_path):
    job = create_job(tmp_path, "computed name")
    (tmp_path / "team/mine.py").unlink()
    with pytest.raises(UserError, match=r"a worker could not read .*mode\.txt"):
        tournament.run_tournament([job], tmp_path / "out.jsonl")
