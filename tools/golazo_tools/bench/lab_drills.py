"""Drills that the robots set up themselves on half a field, evaluated from the tracker."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from golazo.model.color import Color
from golazo.model.snapshot import COLOR, ID, Snapshot
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.registry import TRIAL_TYPES
from golazo_tools.arena.drills.trial import DrillConfig, Trial, TrialResult
from golazo_tools.bench import Figure
from golazo_tools.bench._virtual_lab import LAB_SETTINGS, VirtualLab
from golazo_tools.bench.drills import SEEDS
from golazo_tools.practice.drills.procedure import DrillProcedure
from golazo_tools.practice.procedure import ProcedureRunner
from golazo_tools.practice.snapshot import flip_snapshot
from golazo_tools.referee.translation import localize_snapshot

_LOCKSTEP_TRIAL_COUNT, _BOARD_TRIAL_COUNT = 20, 2
_MAX_TRIAL_DURATION_S = 60.0  # with its setup, on average


def measure() -> Iterator[Figure]:
    for name in TRIAL_TYPES:
        yield from measure_lockstep(name)
    for name in TRIAL_TYPES:
        yield from measure_virtual_boards(name)


def measure_lockstep(name: str, trial_count: int = _LOCKSTEP_TRIAL_COUNT) -> Iterator[Figure]:
    """Run drill `name` on the simulator's robots, and evaluate each trial from the true state as well."""
    lab, agreements = VirtualLab(has_second_game=False), []
    lab.place_robots()

    def read_truth(trial: Trial) -> Snapshot:
        assert runner.session.referee is not None
        truth = localize_snapshot(lab.simulator.truth(), runner.session.referee.origin)
        robots = truth.robots[np.isin(truth.robots[:, ID], [*trial.setup.ours, *trial.setup.theirs])]
        robots[:, COLOR] = np.isin(robots[:, ID], list(trial.setup.theirs))
        truth = Snapshot(truth.time, truth.ball, robots)
        return flip_snapshot(truth) if runner.session.is_flipped else truth

    class ComparedTrial(TRIAL_TYPES[name]):  # type: ignore[misc, valid-type]
        def evaluate(self, observer: TrialObserver) -> Steps[TrialResult]:
            true_observer = TrialObserver(self.field)
            pending = {key: super().evaluate(key) for key in (observer, true_observer)}
            results: dict[TrialObserver, TrialResult] = {}
            while True:
                true_observer.process_snapshot(read_truth(self), observer.context.message)
                for key in pending.keys() - results.keys():
                    try:
                        next(pending[key])
                    except StopIteration as end:
                        results[key] = end.value
                if len(results) == len(pending):
                    agreements.append((results[observer], results[true_observer]))
                    return results[observer]
                yield

    procedure = DrillProcedure(ComparedTrial, DrillConfig(settings=LAB_SETTINGS), SEEDS[0], trial_count)
    runner = ProcedureRunner(procedure, LAB_SETTINGS, Color.BLUE)
    while not procedure.is_finished and lab.simulator.time < trial_count * _MAX_TRIAL_DURATION_S:
        runner.step_simulator(lab.simulator)
        lab.process_frame(procedure.prompt)
    equal_count = sum(tracked.is_success == true.is_success for tracked, true in agreements)
    yield Figure(f"{name}: trials", len(procedure.results), "trials", at_least=trial_count)
    yield Figure(f"{name}: successes", sum(r.is_success for r in procedure.results.values()), "trials")
    yield Figure(
        f"{name}: same result from the true state", equal_count, "trials", at_least=0.9 * trial_count
    )
    yield Figure(f"{name}: not counted", len(procedure.void_seeds), "trials")
    yield Figure(f"{name}: prompts for a person", lab.prompt_count, "prompts")
    yield Figure(f"{name}: time per trial, with its setup", lab.simulator.time / trial_count, "s")
    yield Figure(f"{name}: minimum distance to the other half", lab.min_clearance_m, "m", at_least=0)


def measure_virtual_boards(name: str, trial_count: int = _BOARD_TRIAL_COUNT) -> Iterator[Figure]:
    """Run `golazo drill --robots` on the boards' clock, beside another game."""
    lab, prefix = VirtualLab(), f"{name}, virtual boards"
    arguments = ["drill", name, "--trials", str(trial_count), "--seed", str(SEEDS[0]), "--json"]
    arguments += ["--duration", str(trial_count * _MAX_TRIAL_DURATION_S)]
    with tempfile.TemporaryDirectory() as directory:
        summary = json.loads(lab.run_command(arguments, Path(directory)))
    yield Figure(f"{prefix}: trials", summary["trials"], "trials", at_least=trial_count)
    yield Figure(f"{prefix}: successes", summary["successes"], "trials")
    yield Figure(f"{prefix}: minimum distance to the other half", lab.min_clearance_m, "m", at_least=0)
