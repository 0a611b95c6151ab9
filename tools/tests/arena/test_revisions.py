import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import FIELD_B
from golazo.model.settings import Settings
from golazo.plays.strategies import load_strategy
from golazo_tools.arena.match import Match
from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle
from golazo_tools.revisions import checkout
from golazo_tools.revisions.checkout import check_out_revision
from golazo_tools.revisions.executor import RevisionExecutor

SOURCE_ROOT = Path(__file__).parents[3]
# A team without kernels, which spins its robots once it has received each type of message.
TEAM_SOURCE = """
import os
from golazo.model.commands import RobotCommand

class Team:
    def __init__(self, color, settings):
        self.world, self.lost_frames, self.types = None, 0, set()
        self.settings = settings

    def step(self, now, messages):
        print("output of the strategy")
        {statement}
        self.types |= {{type(message).__name__ for message in messages}}
        is_ready = self.types >= {{"CameraFrame", "Geometry", "RefereeMessage", "RobotFeedback"}}
        return [RobotCommand(id, spin=self.settings.robot.max_kick_speed * is_ready) for id in range(6)]
"""


def run_git(*arguments):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.org"
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


def commit_team(statement="pass"):
    Path("host/golazo/team.py").write_text(TEAM_SOURCE.format(statement=statement))
    run_git("add", ".")
    run_git("commit", "--quiet", "--message", "Change the team")
    return run_git("rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """A repository with today's model and codecs, and without generated modules."""
    root = tmp_path / "repository"
    ignore = shutil.ignore_patterns("*_pb2.py*", "__pycache__")
    for path in "shared_protocol/golazo_protocol", "host/golazo":
        shutil.copytree(SOURCE_ROOT / path, root / path, ignore=ignore)
    for path in "firmware/golazo_firmware", "tools/golazo_tools":
        (root / path).mkdir(parents=True)
        (root / path / "__init__.py").touch()
    monkeypatch.chdir(root)
    monkeypatch.setattr(checkout, "user_cache_path", lambda _: tmp_path / "cache")
    run_git("init", "--quiet")
    return root


def test_revision_receives_messages_and_settings_and_drives_its_robots():
    commit_team()
    Path("host/golazo/team.py").write_text("raise ImportError('uncommitted edit')")
    settings = Settings.model_validate({"robot": {"max_kick_speed": 2.0}})
    with closing(Match(FIELD_B, None, "git:HEAD", settings=(Settings(), settings))) as match:
        match.play(1)
        angular_velocities = [row[5] for row in match.simulator.truth().robots if row[7] == Color.YELLOW]
    assert angular_velocities == pytest.approx([2.0] * 6, abs=0.3)
    assert match.result()["yellow"]["lost_frames"] == 0


def test_exception_loses_a_frame_and_exit_ends_the_match():
    commit = commit_team("1 / 0 if now < 0.06 else os._exit(7)")
    match = Match(FIELD_B, "git:HEAD", None)
    with pytest.raises(UserError, match=f"git:{commit[:7]} exited with status 7"):
        match.play(1)
    assert match.fault_count == 3


def test_import_error_is_reported_and_ends_the_process():
    commit_team("(")
    executor = RevisionExecutor(check_out_revision("HEAD"), Settings())
    with pytest.raises(UserError, match="SyntaxError"):
        executor.start_team(Color.BLUE)
    assert executor.process.returncode is not None


def test_bundle_is_keyed_on_the_commit_which_is_then_cached(monkeypatch):
    commit = commit_team()
    assert StrategyBundle.from_name("git:HEAD", Settings()).name == f"git:{commit}"
    monkeypatch.setenv("PATH", "")
    assert check_out_revision(commit).commit == commit
    with pytest.raises(UserError, match="Install git"):
        check_out_revision("HEAD")


def test_unknown_revisions_are_rejected():
    commit_team()
    for revision in "missing", "", "--all", "HEAD; touch file", "HEAD:host", "^HEAD", "a\0b":
        with pytest.raises(UserError, match="has no revision"):
            check_out_revision(revision)
    assert not run_git("status", "--short")
    with pytest.raises(UserError, match="only in `match` and `arena`"):
        load_strategy("git:HEAD")


def test_missing_repository_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkout, "__file__", str(tmp_path / "checkout.py"))
    with pytest.raises(UserError, match="not in a git repository"):
        check_out_revision("HEAD")
