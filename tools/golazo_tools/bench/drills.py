"""The success rates of the drills, on seeds that are disjoint from the defaults of `golazo drill`."""

from collections.abc import Iterator
from typing import Any

from golazo.model.settings import Settings
from golazo.model.settings.robot import RobotSettings
from golazo_tools.arena.drills.registry import DRILLS, summarize_trials
from golazo_tools.arena.drills.trial import DrillConfig
from golazo_tools.bench import Figure

SEEDS = range(1_000_000, 1_000_200)
MIN_SUCCESS_PERCENT = {
    "pass": 97,
    "one-touch": 85,
    "keeper": 95,
    "chip": None,
    "chip-finish": None,
    "intercept": None,
    "dribble": None,
    "penalty": None,
    "penalty-save": None,
}


def measure() -> Iterator[Figure]:
    for name, min_percent in MIN_SUCCESS_PERCENT.items():
        yield _create_success_metric(name, _run_trials(name, DrillConfig()), min_percent)
        varied = _run_trials(name, DrillConfig(is_varied=True))
        yield _create_success_metric(f"{name} with --vary", varied, None)
    placements = _run_trials("placement", DrillConfig())
    yield _create_success_metric("placement", placements, 98)
    yield Figure("placement, median time", placements["median_s"] or float("inf"), "s", at_most=7)
    no_dribbler = DrillConfig(settings=Settings(robot=RobotSettings(has_dribbler=False)))
    yield _create_success_metric("placement with no dribbler", _run_trials("placement", no_dribbler), 90)


def _run_trials(name: str, config: DrillConfig) -> dict[str, Any]:
    return summarize_trials({seed: DRILLS[name](seed, config) for seed in SEEDS})


def _create_success_metric(name: str, summary: dict[str, Any], min_percent: float | None) -> Figure:
    trial_count = summary["trials"]
    return Figure(
        f"{name}, of {trial_count} trials",
        100 * summary["successes"] / trial_count,
        "%",
        at_least=min_percent,
    )
