"""Measures this code and another commit with the same commands, and yields their ratios.

The two run concurrently where CPU time is compared, so that both see the same load.
"""

import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

lazy import psutil

from golazo.league.network.sockets import find_free_addresses
from golazo.model.errors import UserError
from golazo_tools.bench import Figure
from golazo_tools.bench._command import (
    ONE_FRAME_ARGUMENTS,
    create_cold_environment,
    read_line_with_prefix,
    run_command,
    start_command,
)
from golazo_tools.revisions.checkout import Checkout, check_out_revision

GOAL_COMMIT = "a80dd1f"  # the first release; ratios to other commits have no goals
_MATCH_ARGUMENTS = "match", "--division=A", "--seed=2026", "--json"
_SAMPLE_DURATION_S = 60  # simulated
_PLAY_WARM_UP_S = 5
_PLAY_DURATION_S = 20
_MAX_MATCH_MEMORY_MB = 300

type Environment = Mapping[str, str]


class Comparison:
    """The benchmarks against `baseline`. `AREAS` lists the methods that yield figures."""

    def __init__(self, baseline: Checkout) -> None:
        self._name = baseline.commit[:7]
        self._has_goals = baseline.commit.startswith(GOAL_COMMIT)
        self._environments = dict(os.environ), baseline.build_environment()  # this code, then the baseline

    def compare_frames(self) -> Iterator[Figure]:
        def measure_frames(environment: Environment) -> dict[str, float]:
            result = _simulate_match(environment, f"--duration={_SAMPLE_DURATION_S}")
            return {
                key: fmean(result[color]["frame_ms"][key] for color in ("blue", "yellow"))
                for key in ("mean", "p99")
            }

        current, baseline = self._run_both(measure_frames)
        for key, goal in ("mean", 3), ("p99", 2):
            name = f"a team's frame with 11 robots, {key}"
            yield from self._create_figures(name, "ms", (current[key], baseline[key]), goal)

    def compare_matches(self) -> Iterator[Figure]:
        results = self._run_both(_simulate_match)
        costs_ms = [1000 * result["cpu_s"] / result["simulated_s"] for result in results]
        name = "a whole 11-a-side match"
        yield from self._create_figures(f"{name}, CPU per simulated second", "ms", costs_ms, goal=2.5)
        yield Figure(name, 1000 / costs_ms[0], "× real time")
        max_memory_mb = _MAX_MATCH_MEMORY_MB if self._has_goals else None
        yield Figure(f"{name}, peak memory", results[0]["peak_memory_mb"], "MB", at_most=max_memory_mb)
        yield Figure(f"{name}, peak memory, {self._name}", results[1]["peak_memory_mb"], "MB")

    def compare_play(self) -> Iterator[Figure]:
        """Play the two against each other through `sim` on loopback, both with recording."""
        if find_spec("psutil") is None:
            raise UserError("this benchmark needs psutil: pip install 'golazo[revisions]'")
        self._compile_kernels()
        vision, referee, tracker = find_free_addresses(3)
        streams = f"--vision={vision}", f"--referee={referee}"
        ports = [f"--{name}-port=0" for name in ("control", "blue", "yellow", "grsim")]
        with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
            simulator = stack.enter_context(
                start_command("sim", "--division=A", f"--tracker={tracker}", *streams, *ports, is_server=True)
            )
            addresses = dict(re.findall(r"(\w+) ([\d.:]+)", read_line_with_prefix(simulator.output, "ready")))
            process_ids = []
            for color, environment in zip(("blue", "yellow"), self._environments, strict=True):
                options = f"--robots=sim://{addresses[color]}", f"--record={directory}/{color}.log.gz"
                arguments = "play", f"--team={color}", *options, *streams
                team_environment = environment | {"XDG_STATE_HOME": directory}
                team = stack.enter_context(
                    start_command(*arguments, environment=team_environment, is_server=True)
                )
                read_line_with_prefix(team.output, "ready")
                process_ids.append(team.process_id)
            time.sleep(_PLAY_WARM_UP_S)
            initial_cpu_s = list(map(_read_tree_cpu_time, process_ids))
            time.sleep(_PLAY_DURATION_S)
            loads = [
                100 * (_read_tree_cpu_time(process_id) - cpu_s) / _PLAY_DURATION_S
                for process_id, cpu_s in zip(process_ids, initial_cpu_s, strict=True)
            ]
        yield from self._create_figures("all processes of `play`, recording", "% of a core", loads, goal=2.5)

    def compare_first_starts(self) -> Iterator[Figure]:
        """Run one after the other, because compilation uses all cores and elapsed time is compared."""
        elapsed_s, cpu_s = [], []
        for environment in self._environments:
            with create_cold_environment(environment) as cold_environment:
                started_at = time.monotonic()
                cpu_s.append(run_command(*ONE_FRAME_ARGUMENTS, environment=cold_environment).cpu_s)
                elapsed_s.append(time.monotonic() - started_at)
        yield from self._create_figures("the first start, elapsed", "s", elapsed_s, goal=2)
        yield from self._create_figures("the first start, CPU", "s", cpu_s, goal=None)

    def compare_logs(self) -> Iterator[Figure]:
        """Each version records a match. Both then process the baseline's, so that they do the same work."""
        self._compile_kernels()
        with tempfile.TemporaryDirectory() as directory:
            current, baseline = self._environments
            own_log = _record_match(current, Path(directory, "own.log.gz"), _SAMPLE_DURATION_S)
            shared_log = _record_match(baseline, Path(directory, "shared.log.gz"), _SAMPLE_DURATION_S)
            empty_log = _record_match(baseline, Path(directory, "empty.log.gz"), 0.1)

            def measure_logs(environment: Environment) -> tuple[float, float]:
                _measure_log_commands(environment, empty_log)  # compiles the kernels of these commands
                tracks_s, rerun_s = _measure_log_commands(environment, shared_log)
                tracks_start_s, rerun_start_s = _measure_log_commands(environment, empty_log)
                return tracks_s - tracks_start_s, rerun_s - rerun_start_s

            sizes_mb = [path.stat().st_size / 1e6 for path in (own_log, shared_log)]
            costs = [
                (size, *times) for size, times in zip(sizes_mb, self._run_both(measure_logs), strict=True)
            ]
        labels = (
            ("size", "MB"),
            ("`log tracks` without its start", "s"),
            ("`log rerun` without its start", "s"),
        )
        for (name, unit), *values in zip(labels, *costs, strict=True):
            yield from self._create_figures(
                f"a recording of {_SAMPLE_DURATION_S} s, {name}", unit, values, goal=2
            )

    def _compile_kernels(self) -> None:
        for environment in self._environments:
            run_command(*ONE_FRAME_ARGUMENTS, environment=environment)

    def _run_both[Result](self, measure: Callable[[Environment], Result]) -> list[Result]:
        self._compile_kernels()
        with ThreadPoolExecutor(len(self._environments)) as pool:
            return list(pool.map(measure, self._environments))

    def _create_figures(
        self, name: str, unit: str, costs: Sequence[float], goal: float | None
    ) -> Iterator[Figure]:
        """Yield this code's and the baseline's `costs`, and their ratio, which must reach `goal`."""
        current, baseline = costs
        yield Figure(name, current, unit)
        yield Figure(f"{name}, {self._name}", baseline, unit)
        min_ratio = goal if self._has_goals else None
        yield Figure(f"{name}, ratio", baseline / current, f"× less than {self._name}", at_least=min_ratio)


AREAS: frozendict[str, Callable[[Comparison], Iterator[Figure]]] = frozendict(
    frame=Comparison.compare_frames,
    match=Comparison.compare_matches,
    live=Comparison.compare_play,
    league=Comparison.compare_logs,
    startup=Comparison.compare_first_starts,
)


def compare_areas(areas: Sequence[str], revision: str) -> dict[str, Iterator[Figure]]:
    """Return the figures of `areas`, or of all areas if it is empty, against the git `revision`."""
    for area in areas:
        if area not in AREAS:
            raise UserError(f"area '{area}' has no comparison: with --against, expected {', '.join(AREAS)}")
    comparison = Comparison(check_out_revision(revision))
    return {area: AREAS[area](comparison) for area in areas or AREAS}


def _simulate_match(environment: Environment, *options: str) -> dict[str, Any]:
    """Return the match's JSON result, with the command's `cpu_s` and `peak_memory_mb`."""
    with start_command(*_MATCH_ARGUMENTS, *options, environment=environment) as run:
        result: dict[str, Any] = json.loads(read_line_with_prefix(run.output, "{"))
    return result | {"cpu_s": run.cpu_s, "peak_memory_mb": run.peak_memory_mb}


def _record_match(environment: Environment, log_path: Path, duration_s: float) -> Path:
    _simulate_match(environment, f"--duration={duration_s}", f"--record={log_path}")
    return log_path


def _measure_log_commands(environment: Environment, log_path: Path) -> tuple[float, float]:
    """Return the CPU seconds of `log tracks` and `log rerun` on `log_path`."""
    with tempfile.TemporaryDirectory() as directory:
        tracks = run_command(
            "log", "tracks", log_path, f"--out={directory}/tracks.csv", environment=environment
        )
        rerun = run_command("log", "rerun", log_path, "--team=blue", environment=environment)
        return tracks.cpu_s, rerun.cpu_s


def _read_tree_cpu_time(process_id: int) -> float:
    """Return the CPU seconds of all descendants of `process_id`, including those that have been reaped."""
    descendants = psutil.Process(process_id).children(recursive=True)
    return float(sum(sum(process.cpu_times()[:4]) for process in descendants))
