import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from golazo.model.errors import UserError
from golazo_tools import bench
from golazo_tools.bench import _comparisons
from golazo_tools.cli.commands.bench import app
from golazo_tools.revisions.checkout import Checkout


@pytest.mark.parametrize(("value", "status"), [(1.0, 0), (3.0, 1), (float("nan"), 1)])
def test_missed_goal_sets_the_exit_status_after_all_figures(monkeypatch, value, status):
    figures = [bench.Figure("first", value, "s", at_most=2), bench.Figure("second", 1, "s")]
    monkeypatch.setattr(bench, "measure_area", lambda _: iter(figures))
    result = CliRunner().invoke(app, ["match"])
    assert result.exit_code == status
    assert "second" in result.stdout


@pytest.mark.parametrize(("commit", "status"), [("a80dd1f", 1), ("1234567", 0)])
def test_ratios_have_goals_only_against_the_first_release(monkeypatch, commit, status):
    def simulate_match(environment, *_):
        frame_ms = 1.0 if "baseline" in environment.get("PYTHONPATH", "") else 0.4
        return {color: {"frame_ms": {"mean": frame_ms, "p99": 2 * frame_ms}} for color in ("blue", "yellow")}

    monkeypatch.setattr(_comparisons, "check_out_revision", lambda name: Checkout(name, Path("baseline")))
    monkeypatch.setattr(_comparisons, "run_command", lambda *_, **__: None)
    monkeypatch.setattr(_comparisons, "_simulate_match", simulate_match)
    result = CliRunner().invoke(app, ["frame", "--against", commit, "--json"])
    assert result.exit_code == status
    figures = json.loads(result.stdout)["frame"]
    assert [figure["value"] for figure in figures] == [0.4, 1.0, 2.5, 0.8, 2.0, 2.5]
    assert figures[-1]["met"]


def test_area_without_a_comparison_is_rejected():
    with pytest.raises(UserError, match="expected frame"):
        _comparisons.compare_areas(["viewer"], "HEAD")
