import json
from dataclasses import replace

import pytest
from distributed import LocalCluster

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo_tools.arena.confidence_intervals import estimate_mean, estimate_proportion
from golazo_tools.arena.tournament import match_job, summary, tournament
from golazo_tools.arena.tournament.match_job import MatchJob, compute_code_fingerprint
from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    file = tmp_path_factory.mktemp("strategy") / "idle.py"
    file.write_text("def strategy(world, settings):\n    return {}\n")
    bundles = (
        StrategyBundle.from_name("golazo", Settings()),
        StrategyBundle.from_name(f"{file}:strategy", Settings()),
    )
    file.unlink()  # workers need no shared disk
    return [MatchJob(*bundles, seed, "B", compute_code_fingerprint(), duration_s=6) for seed in range(3)]


@pytest.fixture(scope="module")
def outcomes(jobs):
    return [match_job.execute_job(job) for job in jobs]


@pytest.fixture
def executed_seeds(monkeypatch, jobs, outcomes):
    """Replace the workers with a stub that raises KeyboardInterrupt at the third job."""
    seeds = []

    def execute_jobs(self, pending_jobs):
        for job in pending_jobs:
            seeds.append(job.seed)
            if len(seeds) == 3:
                raise KeyboardInterrupt
            yield job, outcomes[job.seed]

    monkeypatch.setattr(tournament.Workers, "execute_jobs", execute_jobs)
    return seeds


def test_local_processes_and_cluster_give_equal_outcomes(jobs, outcomes, tmp_path):
    assert outcomes[0]["for"] != outcomes[0]["against"]
    assert tournament.run_tournament(jobs, tmp_path / "local.jsonl", worker_count=1) == outcomes
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster:
        assert (
            tournament.run_tournament(jobs, tmp_path / "dask.jsonl", scheduler=cluster.scheduler_address)
            == outcomes
        )


def test_interrupted_tournament_resumes_from_cache(jobs, outcomes, executed_seeds, tmp_path, monkeypatch):
    monkeypatch.setattr(tournament, "user_cache_path", lambda name: tmp_path)
    with pytest.raises(KeyboardInterrupt):
        tournament.run_tournament(jobs)
    assert tournament.run_tournament(jobs) == outcomes
    assert executed_seeds == [0, 1, 2, 2]
    assert not list(tmp_path.rglob("*.jsonl"))


def test_truncated_entries_and_other_fingerprints_are_executed_again(
    jobs, outcomes, executed_seeds, tmp_path
):
    results = tmp_path / "results.jsonl"
    tournament.run_tournament(jobs[:2], results)
    results.write_text(results.read_text()[:-30])
    executed_seeds.clear()
    assert tournament.run_tournament([*jobs[:2], jobs[0]], results) == [*outcomes[:2], outcomes[0]]
    tournament.run_tournament([replace(jobs[0], fingerprint="edited")], results)
    assert executed_seeds == [1, 0]
    assert json.loads(results.read_text().splitlines()[-2])["outcome"] == outcomes[1]


def test_worker_rejects_job_with_other_fingerprint(jobs):
    with pytest.raises(UserError, match="other Golazo code"):
        match_job.execute_job(replace(jobs[0], fingerprint="edited"))


def test_summary_is_from_perspective_of_strategy_a(outcomes):
    def create_outcome(ours, theirs):
        base = outcomes[0]
        return base | {"for": base["for"] | {"goals": ours}, "against": base["against"] | {"goals": theirs}}

    a, b = (
        [create_outcome(3, 1), create_outcome(0, 0), create_outcome(1, 2), create_outcome(2, 0)],
        [create_outcome(1, 0)] * 4,
    )
    match_summary = summary.summarize_matches(a)
    assert [match_summary[key] for key in ("wins", "draws", "losses", "goals_for", "goals_against")] == [
        2,
        1,
        1,
        6,
        3,
    ]
    assert "goals 6:3" in summary.format_summary(match_summary, "a", "b")
    paired = summary.summarize_situations(a, b)
    assert (paired["wins"], paired["losses"], paired["a_minus_b"]["goals"]["value"]) == (2, 2, -0.25)
    assert "-0.250" in summary.format_summary(paired, "a", "b")


def test_situation_starts_in_play_and_lasts_30_seconds(jobs):
    outcome = match_job.execute_job(replace(jobs[0], is_situation=True, duration_s=None))
    assert outcome["simulated_s"] == pytest.approx(33, abs=0.1)
    assert outcome["live_s"] > 0


def test_confidence_intervals_match_reference_values():
    assert estimate_proportion(24, 30) == pytest.approx({"value": 0.8, "low": 0.627, "high": 0.905}, abs=1e-3)
    assert estimate_mean([1, 2, 3, 4, 5]) == pytest.approx(
        {"value": 3, "low": 1.037, "high": 4.963}, abs=1e-3
    )
    assert estimate_mean([0, 0, 0])["low"] is None


def test_bundle_includes_imported_modules_in_sources_and_key(tmp_path):
    file, module_path = tmp_path / "mine.py", tmp_path / "positions.py"
    file.write_text("import positions\ndef strategy(world, settings):\n    return positions.ORDERS\n")
    bundles = []
    for orders in "{}", "{1: None}":
        module_path.write_text(f"ORDERS = {orders}")
        bundles.append(StrategyBundle.from_name(f"{file}:strategy", Settings()))
    module_path.unlink()
    for bundle, expected_orders in zip(bundles, [{}, {1: None}], strict=True):
        with bundle.open_strategy({}) as strategy:
            assert strategy(None, None) == expected_orders
    assert len({MatchJob(bundle, bundle, 0, "A", "code").key for bundle in bundles}) == 2
