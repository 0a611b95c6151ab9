"""Speed and memory of packet decoding and the log commands."""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

from golazo.league import records
from golazo.league.log import VISION_TYPES, LogReader, Record, RecordType
from golazo.league.log.recorder import Recorder
from golazo.model.color import Color
from golazo.model.field import FIELD_A
from golazo.model.settings import Settings
from golazo.replay.rerun import Rerun
from golazo.replay.tracks import track_objects, write_csv
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory
from golazo_tools.arena.match import Match
from golazo_tools.bench import Figure
from golazo_tools.logs.summary import summarize_log

_SHARED_LOG = Path("../shared/data/league/twente-selfplay.log.gz")
_MATCH_DURATION_S = 30


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        recording_path = Path(directory, "match.log.gz")
        with Recorder(recording_path, lossless=True) as recorder:
            Match(FIELD_A, sinks=[recorder]).play(_MATCH_DURATION_S)
        yield from _measure_decoding(recording_path)
        yield from _measure_log_commands("our recording", recording_path)
        if _SHARED_LOG.exists():
            yield from _measure_log_commands("RoboTeam Twente's log", _SHARED_LOG)
        else:
            print(f"{_SHARED_LOG} not found: skipping the metrics for another team's log", file=sys.stderr)


def _measure_cpu_time(function: Callable[[], object]) -> float:
    started_at = time.process_time()
    function()
    return time.process_time() - started_at


def _measure_decoding(log_path: Path) -> Iterator[Figure]:
    def measure_packets(packets: list[Record]) -> Figure:
        cpu_time_s = _measure_cpu_time(lambda: sum(len(records.decode_record(packet)) for packet in packets))
        return Figure(
            f"decoding a {RecordType(packets[0].type).name.lower()} packet",
            cpu_time_s / len(packets) * 1e6,
            "µs",
        )

    for record_type in RecordType.VISION, RecordType.REFEREE:
        yield measure_packets([record for record in LogReader(log_path) if record.type == record_type])


def _measure_log_commands(name: str, log_path: Path) -> Iterator[Figure]:
    def export_tracks() -> None:
        with tempfile.TemporaryFile() as file:
            write_csv(
                track_objects(records.Decoder().items(LogReader(log_path), VISION_TYPES), Settings()), file
            )

    def rerun_team() -> None:
        Rerun(TeamSupervisor(create_team_factory(Settings(), "golazo"), "", Color.BLUE)).process_log(
            LogReader(log_path)
        )

    tracemalloc.start()
    duration_s = summarize_log(log_path)["duration_s"]
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    yield Figure(
        f"log info, {name}",
        duration_s / _measure_cpu_time(lambda: summarize_log(log_path)),
        "× real time",
        at_least=200,
    )
    yield Figure(f"log info's memory, {name}", peak_bytes / 1e6, "MB")
    yield Figure(f"log tracks, {name}", duration_s / _measure_cpu_time(export_tracks), "× real time")
    yield Figure(f"log rerun, {name}", duration_s / _measure_cpu_time(rerun_team), "× real time")
