"""`golazo optimize`. Except in the last test, a formula of the parameters replaces the simulated matches."""

import json
import random
from collections import Counter
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from golazo import UserError
from golazo.model.settings.file import load_settings
from golazo_tools.arena.tournament import tournament
from golazo_tools.cli.commands import optimize

PLAY_SOURCE = """
from typing import Literal

from pydantic import Field, model_validator

from golazo import Play, PlayParameters

class Mine(Play):
    class Parameters(PlayParameters):
        depth: float = Field(default=0.5, gt=0, le=4)
        count: int = Field(default=1, ge=1, le=4)
        side: Literal["left", "right"] = "left"
        gain: float = 1.0

        @model_validator(mode="after")
        def check_count(self):
            assert self.count != 2
            return self

    @staticmethod
    def applies(situation):
        return False

    def roles(self, situation):
        return []
"""
SEARCH = ("mine.py:Mine", "--parameter", "depth", "--parameter", "count", "--parameter", "side")
STATISTIC_NAMES = "goals shots passes passes_completed fouls placements placements_succeeded lost_frames"


def compute_quality(depth=0.5, count=1, side="left"):
    return -abs(depth - 3) + count / 2 + (side == "right")


@pytest.fixture
def arena(monkeypatch, tmp_path):
    """The executed `jobs`. A seed adds much noise, which only pairing cancels."""
    arena = SimpleNamespace(jobs=[], interrupt_at=None, effect=1.0)

    def execute_jobs(self, jobs):
        for job in jobs:
            if len(arena.jobs) == arena.interrupt_at:
                raise KeyboardInterrupt
            arena.jobs.append(job)
            values = job.candidate.settings.plays.get("mine", {})
            noise = random.Random(job.seed).gauss(0, 10) + random.Random(repr((job.seed, values))).gauss(
                0, 0.2
            )
            zeros = dict.fromkeys([*STATISTIC_NAMES.split(), "possession_s"], 0)
            ours = zeros | {"goals": arena.effect * compute_quality(**values) + noise}
            yield job, {"for": ours, "against": zeros, "stalls": {"no_progress": 0, "interventions": {}}}

    monkeypatch.setattr(tournament.Workers, "execute_jobs", execute_jobs)
    monkeypatch.setattr(tournament, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PLAY_SOURCE)
    return arena


def run_optimize(*arguments):
    budget = ["--seeds", "3", "--check-seeds", "24"]
    return CliRunner().invoke(optimize.app, [*budget, *arguments], catch_exceptions=False)


def test_search_corrects_bad_defaults_and_keeps_other_settings(arena, tmp_path):
    original = '# ours\nname = "Azul"\n\n[Plays.Mine]\nDepth = 0.25  # too low?\n'
    (tmp_path / "team.toml").write_text(original)
    report = json.loads(
        run_optimize(*SEARCH, "--generations", "15", "--settings", "team.toml", "--json").stdout
    )
    settings = load_settings(report["path"])
    assert settings.plays["mine"] == {"depth": pytest.approx(3, abs=0.3), "count": 4, "side": "right"}
    assert report["parameters"]["plays.mine.depth"] == {
        "start": 0.25,
        "value": settings.plays["mine"]["depth"],
    }
    gain = report["check"]["new_minus_start"]["score"]
    assert report["check"]["is_gain"]
    assert gain["value"] == pytest.approx(
        compute_quality(**settings.plays["mine"]) - compute_quality(0.25), abs=0.2
    )
    text = (tmp_path / "optimized.toml").read_text()
    assert '# ours\nname = "Azul"' in text
    assert "# too low?" in text
    assert (tmp_path / "team.toml").read_text() == original


def test_check_uses_new_seeds_and_each_opponent_equally(arena):
    run_optimize(*SEARCH, "--generations", "2")
    search_jobs, check_jobs = arena.jobs[:-48], arena.jobs[-48:]
    assert {job.seed for job in search_jobs}.isdisjoint(job.seed for job in check_jobs)
    setups = Counter((job.opponent.name, job.color, job.division) for job in check_jobs)
    assert list(setups.values()) == [4] * 12
    assert not any(job.opponent.settings.plays for job in arena.jobs)
    assert all(job.candidate.settings.plays["mine"]["count"] != 2 for job in search_jobs)


def test_parameters_without_effect_report_no_gain(arena, tmp_path):
    output = run_optimize("--generations", "2").stdout
    assert "strategy.pass_arrival_speed" in output
    assert "No gain" in output
    assert "No gain" in (tmp_path / "optimized.toml").read_text()


def test_gain_within_the_noise_is_not_reported(arena):
    arena.effect = 0.0
    check = json.loads(run_optimize(*SEARCH, "--generations", "2", "--json").stdout)["check"]
    assert check["new_minus_start"]["score"]["low"] < 0 < check["new_minus_start"]["score"]["high"]
    assert not check["is_gain"]


def test_interrupted_search_resumes_with_equal_result(arena, tmp_path):
    arguments = (*SEARCH, "--generations", "3", "--json", "--overwrite")
    expected, expected_keys = run_optimize(*arguments).stdout, [job.key for job in arena.jobs]
    expected_text = (tmp_path / "optimized.toml").read_text()
    arena.jobs, arena.interrupt_at = [], 40
    assert run_optimize(*arguments).exit_code == 130
    assert (tmp_path / "optimized.toml").read_text() == expected_text
    arena.interrupt_at = None
    assert run_optimize(*arguments).stdout == expected
    assert [job.key for job in arena.jobs] == expected_keys
    assert not list(tmp_path.rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "plays.mine.gain has no range"),
        (["--parameter", "mine.dept"], "did you mean plays.mine.depth"),
        (["--parameter", "depth=3:1"], "expected KEY=LOW:HIGH"),
        (["--parameter", "depth=1:9"], "allows 0 to 4"),
        (["--parameter", "side=0:1"], "is not a number"),
        (["--parameter", "depth", "--out", "old.toml"], "exists already"),
        (["--parameter", "depth", "--out", "mine.py", "--overwrite"], "also the input"),
        (["--parameter", "depth", "--against", "nobody"], "no strategy 'nobody'"),
    ],
)
def test_invalid_input_is_rejected_before_any_match(arena, tmp_path, arguments, expected_message):
    (tmp_path / "old.toml").write_text("")
    with pytest.raises(UserError, match=expected_message):
        run_optimize("mine.py:Mine", *arguments)
    assert not arena.jobs


def test_list_shows_parameters_of_plays_and_strategy(arena):
    output = run_optimize("mine.py:Mine", "--list").stdout
    assert "plays.mine.count = 1  (1 to 4)" in output
    assert "strategy.support_spacing" in output


def test_values_reach_the_strategy_in_worker_processes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spy.py").write_text(
        "def strategy(world, settings):\n"
        "    with open('seen.txt', 'a') as file:\n"
        "        print(settings.strategy.support_spacing, file=file)\n"
        "    return {}\n"
    )
    (tmp_path / "idle.py").write_text("def strategy(world, settings):\n    return {}\n")
    arguments = (
        "spy.py:strategy --against idle.py:strategy --parameter support_spacing=2:3 --matches --duration 0.2"
    )
    budget = (
        "--generations 1 --population 4 --seeds 1 --check-seeds 6 --jobs 1 --results results.jsonl --json"
    )
    report = json.loads(run_optimize(*arguments.split(), *budget.split()).stdout)
    parameter = report["parameters"]["strategy.support_spacing"]
    seen = set(map(float, (tmp_path / "seen.txt").read_text().split()))
    assert len(seen) == 6
    assert {parameter["start"], parameter["value"]} < seen
