"""The agreement of events from tracks with events from the truth, and the CPU time of `log report`."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from golazo.league.log import HEADER, VISION_TYPES, LogReader, Record, RecordType
from golazo.model.field import FIELD_A, FIELD_B
from golazo_tools.arena.match import Match
from golazo_tools.bench import Figure
from golazo_tools.bench._command import measure_cpu_time
from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.log_clock import LogClock
from golazo_tools.logs.survey import survey_log
from golazo_tools.referee.match_event import EventKind, MatchEvent

_SEEDS = range(132, 152)  # the extractor was developed on lower seeds
_MATCH_DURATION_S = 90
_FULL_MATCH_DIRECTORY = Path("../shared/data/sumatra")
_MAX_TIME_ERROR_S = 0.25
_MIN_AGREEMENT_PERCENT = frozendict({EventKind.SHOT: 95, EventKind.PASS: 90})
_RECORD_TYPES = VISION_TYPES | {RecordType.REFEREE, RecordType.TRUTH}


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_report_time(Path(directory))
        yield from _measure_agreement(Path(directory, "match.log"))


def _measure_report_time(directory: Path) -> Iterator[Figure]:
    for path in sorted(_FULL_MATCH_DIRECTORY.glob("*.log.gz")):
        cpu_s = measure_cpu_time("log", "report", path, "--out", directory / "report.html", "--overwrite")
        yield Figure(f"report of {path.name}, CPU time", cpu_s, "s", at_most=10)


def _measure_agreement(log_path: Path) -> Iterator[Figure]:
    counts: Counter[tuple[EventKind, str]] = Counter()
    for seed in _SEEDS:
        sink = _MemorySink()
        Match(FIELD_B if seed % 2 else FIELD_A, seed=seed, sinks=[sink]).play(_MATCH_DURATION_S)
        log_path.write_bytes(sink.data)
        true_events, tracked_events = (_extract_events(log_path, use_truth) for use_truth in (True, False))
        counts.update((event.kind, "true") for event in true_events)
        counts.update((event.kind, "tracked") for event in tracked_events)
        for true_event, tracked_event in _pair_events(true_events, tracked_events):
            counts[true_event.kind, "paired"] += 1
            counts[true_event.kind, "same outcome"] += true_event.outcome is tracked_event.outcome
    for kind, min_percent in _MIN_AGREEMENT_PERCENT.items():
        yield Figure(f"{kind} events from the truth", counts[kind, "true"], "events")
        for name, numerator, denominator, at_least in (
            ("recall", "paired", "true", min_percent),
            ("precision", "paired", "tracked", min_percent),
            ("pairs with equal outcomes", "same outcome", "paired", None),
        ):
            percent = 100 * counts[kind, numerator] / max(counts[kind, denominator], 1)
            yield Figure(f"{kind} events from tracks, {name}", percent, "%", at_least=at_least)


class _MemorySink:
    def __init__(self) -> None:
        self.data = bytearray(HEADER)

    def write(self, record: Record) -> None:
        if record.type in _RECORD_TYPES:
            self.data += record.to_bytes()


def _extract_events(log_path: Path, use_truth: bool) -> list[MatchEvent]:
    reader = LogReader(log_path)
    analysis = LogAnalysis(survey_log(reader)[0], use_truth=use_truth)
    analysis.run(reader, LogClock())
    return analysis.events


def _pair_events(
    true_events: Sequence[MatchEvent], tracked_events: Sequence[MatchEvent]
) -> Iterator[tuple[MatchEvent, MatchEvent]]:
    """Yield one-to-one pairs with equal kind, team and robot, at most `_MAX_TIME_ERROR_S` apart."""
    unpaired = list(tracked_events)
    for expected in true_events:
        for event in unpaired:
            is_same_action = (event.kind, event.team, event.robot) == (
                expected.kind,
                expected.team,
                expected.robot,
            )
            if is_same_action and abs(event.time - expected.time) <= _MAX_TIME_ERROR_S:
                unpaired.remove(event)
                yield expected, event
                break
