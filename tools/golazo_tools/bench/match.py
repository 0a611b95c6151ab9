"""The CPU time of a full 11-a-side match, of the referee, and of a team's frame including its codecs."""

import multiprocessing
import resource
import time
from collections.abc import Iterable, Iterator, MutableSequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from golazo import draw
from golazo.league import records
from golazo.league.codecs import simulation
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.field import FIELD_A
from golazo.model.messages import Message
from golazo.model.packed_lists import FeedbackList
from golazo.model.referee import RefereeMessage
from golazo.model.settings.practice import PracticeSettings
from golazo.model.snapshot import Snapshot
from golazo.team import Team
from golazo_tools.arena.match import Match
from golazo_tools.bench import Figure
from golazo_tools.bench._command import MAXRSS_PER_MEGABYTE
from golazo_tools.referee.referee import Referee

SEED = 2026
_SAMPLE_DURATION_S = 180.0  # of simulated play in which frame times are measured


class _SerializingTeam(Team):
    """Decodes its input packets and encodes its commands, as with a league simulator."""

    def __init__(self, color: Color) -> None:
        super().__init__(color)
        self.frame_times_ms: list[float] = []

    def step(
        self, now: float, messages: Iterable[Message], canvas: draw.Canvas | None = None
    ) -> MutableSequence[RobotCommand]:
        inputs = [
            item for message in messages for item in (message if type(message) is FeedbackList else [message])
        ]
        packets = [
            records.encode_item(item, now)
            for item in inputs
            if not isinstance(item, RobotFeedback | FeedbackList | PracticeSettings)
        ]
        response = simulation.encode_response(
            [item for item in inputs if isinstance(item, RobotFeedback)], {}
        )
        started_cpu_s = time.thread_time()
        decoded = [
            item for packet in packets for item in records.decode_record(packet) if isinstance(item, Message)
        ]
        commands = super().step(now, [*decoded, *simulation.decode_response(response, now)[0]], canvas)
        simulation.encode_commands(commands)
        self.frame_times_ms.append((time.thread_time() - started_cpu_s) * 1000)
        return commands


class _TimedReferee(Referee):
    cpu_time_s = 0.0

    def watch(self, snapshot: Snapshot) -> RefereeMessage:
        started_cpu_s = time.thread_time()
        message = super().watch(snapshot)
        self.cpu_time_s += time.thread_time() - started_cpu_s
        return message


def measure() -> Iterator[Figure]:
    yield from _measure_frame_times()
    # A separate process excludes earlier benchmarks from the peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        yield from executor.submit(_measure_full_match).result()


def _measure_frame_times() -> Iterator[Figure]:
    match = Match(FIELD_A, seed=SEED)
    match.teams = teams = _SerializingTeam(Color.BLUE), _SerializingTeam(Color.YELLOW)
    match.referee = referee = _TimedReferee(FIELD_A, match.simulator, seed=SEED)
    match.play(_SAMPLE_DURATION_S)
    frames = np.array([team.frame_times_ms for team in teams])
    yield Figure("a team's frame, packets to packets, mean", float(frames.mean()), "ms", at_most=1)
    yield Figure("a team's frame, packets to packets, p99", float(np.percentile(frames, 99)), "ms", at_most=3)
    yield Figure("the referee's frame, 22 robots", referee.cpu_time_s / match.frame_count * 1000, "ms")


def _measure_full_match() -> list[Figure]:
    match = Match(FIELD_A, seed=SEED)
    started_cpu_s = time.process_time()
    match.play()
    speed = match.time / (time.process_time() - started_cpu_s)
    peak_memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_MEGABYTE
    return [
        Figure("a whole 11-a-side match", speed, "times real time", at_least=8),
        Figure("peak memory of that match", peak_memory_mb, "MB", at_most=500),
    ]
