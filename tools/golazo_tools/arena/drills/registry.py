"""The drills by name, and the summary of many trials."""

import statistics
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from golazo.model.errors import UserError
from golazo_tools.arena.confidence_intervals import estimate_proportion
from golazo_tools.arena.drills.crossing import CrossingTrial
from golazo_tools.arena.drills.dribbling import DribbleTrial
from golazo_tools.arena.drills.goalkeeping import KeeperTrial, PenaltySaveTrial, PenaltyTrial
from golazo_tools.arena.drills.passing import (
    ChipFinishTrial,
    ChipTrial,
    InterceptTrial,
    OneTouchTrial,
    PassTrial,
)
from golazo_tools.arena.drills.placement import PlacementTrial
from golazo_tools.arena.drills.simulated import simulate_trial
from golazo_tools.arena.drills.trial import DrillConfig, Trial, TrialResult

TRIAL_TYPES: frozendict[str, type[Trial]] = frozendict(
    {
        "placement": PlacementTrial,
        "pass": PassTrial,
        "chip": ChipTrial,
        "one-touch": OneTouchTrial,
        "chip-finish": ChipFinishTrial,
        "intercept": InterceptTrial,
        "dribble": DribbleTrial,
        "keeper": KeeperTrial,
        "penalty": PenaltyTrial,
        "penalty-save": PenaltySaveTrial,
        "crossing": CrossingTrial,
    }
)
# Each simulates the trial of one seed.
DRILLS: frozendict[str, Callable[[int, DrillConfig], TrialResult]] = frozendict(
    {name: partial(simulate_trial, trial_type) for name, trial_type in TRIAL_TYPES.items()}
)


def find_trial_type(name: str) -> type[Trial]:
    try:
        return TRIAL_TYPES[name.lower().replace("_", "-")]
    except KeyError:
        raise UserError(f"there is no drill '{name}': expected one of {', '.join(DRILLS)}") from None


def summarize_trials(trials: dict[int, TrialResult]) -> dict[str, Any]:
    """Return the object that `golazo drill --json` prints. `trials` is keyed by seed."""
    durations_s = [trial.duration_s for trial in trials.values() if trial.is_success]
    return {
        "trials": len(trials),
        "successes": len(durations_s),
        "success_share": estimate_proportion(len(durations_s), len(trials)),
        "median_s": round(statistics.median(durations_s), 2) if durations_s else None,
        "fouls": sum(trial.foul_count for trial in trials.values()),
        "failed_seeds": [seed for seed, trial in trials.items() if not trial.is_success],
        "failures": dict(Counter(trial.failure for trial in trials.values() if trial.failure).most_common()),
    }
