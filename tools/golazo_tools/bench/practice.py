"""Ten minutes of practice on half a field: three robots, one camera, and a game on the other half."""

import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from golazo.league import records
from golazo.league.log import LogReader, RecordType
from golazo.league.log.recorder import Recorder
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage
from golazo_tools.bench import Figure
from golazo_tools.bench._lockstep_practice import LockstepPractice
from golazo_tools.bench._virtual_lab import LAB_SETTINGS, BallSample, VirtualLab

_DURATION_S = 600.0
_CAPTURE_DISTANCE_M, _CAPTURE_FRAME_COUNT = 0.15, 15  # a track this near for this long follows that ball


def measure() -> Iterator[Figure]:
    for measure_variant in measure_lockstep, measure_virtual_boards:
        with tempfile.TemporaryDirectory() as directory:
            yield from measure_variant(Path(directory))


def measure_lockstep(directory: Path) -> list[Figure]:
    """Practise with the simulator's robots in simulated time, which does not depend on the machine's load."""
    lab, log_path = VirtualLab(), directory / "lab.log"
    lab.place_robots()
    with Recorder(log_path, lossless=True) as recorder:
        practice = LockstepPractice(lab.simulator, LAB_SETTINGS, sinks=[recorder])
        practice.session.execute_command("auto")
        while lab.simulator.time < _DURATION_S:
            practice.step()
            lab.process_frame(practice.session.prompt)
    return _compute_figures("lockstep", lab, log_path)


def measure_virtual_boards(directory: Path) -> list[Figure]:
    """Run `golazo play` on the boards' clock, so that the machine's load changes only the wall time."""
    lab, log_path = VirtualLab(), directory / "lab.log"
    arguments = ["play", "--practice", "--record", str(log_path), "--duration", str(_DURATION_S)]
    lab.run_command(arguments, directory, typed_input=b"auto\n")
    return _compute_figures("virtual boards", lab, log_path)


def _compute_figures(prefix: str, lab: VirtualLab, log_path: Path) -> list[Figure]:
    figures = [
        Figure("simulated time", lab.simulator.time, "s", at_least=_DURATION_S),
        Figure("minimum distance from a hull to the other half", lab.min_clearance_m, "m", at_least=0),
        *_measure_log(log_path, lab.samples),
        Figure("prompts for a person to return the ball", lab.prompt_count, "prompts"),
    ]
    return [replace(figure, name=f"{prefix}: {figure.name}") for figure in figures]


def _measure_log(path: Path, samples: list[BallSample]) -> Iterator[Figure]:
    sample_times = [sample.time for sample in samples]
    is_near_other_ball, messages = [], []
    for timestamp, item in records.Decoder().items(LogReader(path), {RecordType.TRACKER, RecordType.REFEREE}):
        if isinstance(item, RefereeMessage):
            messages.append(item)
        elif isinstance(item, records.Tracked) and (ball := item.snapshot.ball):
            other_ball = samples[min(bisect_left(sample_times, timestamp), len(samples) - 1)].position
            is_near_other_ball.append(other_ball.distance_to(Vec(ball.x, ball.y)) < _CAPTURE_DISTANCE_M)
    capture_count = sum(
        is_near and len(list(run)) >= _CAPTURE_FRAME_COUNT for is_near, run in groupby(is_near_other_ball)
    )
    commands = [command for command, _ in groupby(message.command for message in messages)]
    yield Figure("times that the tracker took the other ball", capture_count, "times", at_most=0)
    yield Figure("goals", messages[-1].blue.score, "goals", at_least=1)
    yield Figure("ball placements by the robots", commands.count(Command.BALL_PLACEMENT_BLUE), "placements")
