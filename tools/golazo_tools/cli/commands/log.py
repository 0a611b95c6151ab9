"""`golazo log info|export|report|scene|tracks|rerun`."""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from golazo_tools.cli.match_options import MatchStrategyName, StrategyName, validate_strategies
from golazo_tools.cli.options import Json, Overwrite, SettingsFile
from golazo_tools.logs.table_writers import TableFormat
lazy from golazo.league.log import VISION_TYPES, LogReader
lazy from golazo.league.log.recorder import Recorder
lazy from golazo.league.output import open_atomically, require_distinct_files
lazy from golazo.league.records import Decoder
lazy from golazo.model.color import Color
lazy from golazo.model.settings.file import load_settings
lazy from golazo.model.snapshot import Snapshot
lazy from golazo.replay.rerun import Rerun, has_referee
lazy from golazo.replay.tracks import track_objects, write_csv
lazy from golazo.runtime.supervisor import TeamSupervisor, create_team_factory
lazy from golazo_tools.logs.analysis import compute_play_statistics
lazy from golazo_tools.logs.export import export_log
lazy from golazo_tools.logs.report.page import build_report
lazy from golazo_tools.logs.scene_export import convert_to_moment, read_world
lazy from golazo_tools.logs.summary import summarize_log
lazy from golazo_tools.moments.scene_source import SceneTestSpec, format_pytest_command, format_scene_test

app = typer.Typer(name="log", help="Analyse a match log recorded by any team.")
LogFile = Annotated[Path, typer.Argument(metavar="FILE", help="A .log or .log.gz in the league's format.")]

_TRUNCATION_MESSAGE = "is cut short: only its complete records were read"
_log = logging.getLogger(__name__)


@app.command("info")
def print_log_info(
    file: LogFile,
    passes: Annotated[
        bool, typer.Option("--passes", help="Also count shots, passes and possession; slower.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print a log's record counts and match statistics."""
    summary = summarize_log(file)
    if passes and summary["match"]:
        for color, statistics in compute_play_statistics(LogReader(file, drawings=False)).items():
            summary["match"][color] |= statistics
    print(json.dumps(summary) if as_json else "\n".join(_format_summary(summary)))


@app.command("export")
def export_tables(
    file: LogFile,
    out: Annotated[Path, typer.Option(metavar="DIRECTORY", help="Receives one file per table.")],
    table_format: Annotated[
        TableFormat, typer.Option("--format", help="Parquet requires the extra golazo\\[parquet].")
    ] = TableFormat.CSV,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write a log's tracks, referee messages, events, commands, telemetry and plots as tables."""
    reader = LogReader(file)
    result = export_log(reader, out, table_format, load_settings(settings), overwrite)
    report = {"rows": result.row_counts} | _report_integrity(reader, result.malformed_count)
    lines = [f"{count:>9} rows in {out / name}.{table_format}" for name, count in result.row_counts.items()]
    print(json.dumps(report) if as_json else "\n".join(lines))


@app.command("report")
def write_report(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Logs in the league's format.")],
    out: Annotated[Path, typer.Option(metavar="HTML", help="The page to write.")] = Path("report.html"),
    team: Annotated[
        str | None, typer.Option(help="blue, yellow or a team's name; by default the team in the most logs.")
    ] = None,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write one HTML page on a team's shots, passes, positions, restarts and robots over many logs."""
    readers = [LogReader(file, drawings=False) for file in {file.resolve(): file for file in files}.values()]
    loaded_settings = load_settings(settings)
    for source in *files, settings:
        require_distinct_files(source, out)
    with open_atomically(out, overwrite) as output_file:
        report = build_report(readers, team, loaded_settings)
        output_file.write(report.html.encode(errors="replace"))
    for warning in report.warnings:
        _log.warning("%s", warning)
    result = {"path": str(out), "team": report.team_name, "logs": report.match_count}
    text = f"Report on {report.team_name!r} in {out}. --team selects another team"
    text += "".join("\nrobot {robot}, {part}: {detail}".format(**entry) for entry in report.weak_parts)
    result |= {"warnings": report.warnings, "weak_parts": report.weak_parts}
    print(json.dumps(result) if as_json else text)


@app.command("scene")
def write_scene_test(
    file: LogFile,
    at: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="The time since the log's start.")],
    team: Annotated[Literal["blue", "yellow"], typer.Option(help="The team under test.")] = "blue",
    duration: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, max=600, help="Of the test.")] = 5.0,
    out: Annotated[Path | None, typer.Option(metavar="PY", help="By default, standard output.")] = None,
    strategy: StrategyName = "golazo",
    opponent: MatchStrategyName = "golazo",
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a scenario test that starts from one moment of a log."""
    color, loaded_settings = Color[team.upper()], load_settings(settings)
    validate_strategies([strategy, opponent], loaded_settings)
    world = read_world(LogReader(file, unpack=False), at, color, loaded_settings)
    directory = out.parent if out else Path()
    spec = SceneTestSpec(color, f"{file.name} at {at:g} s", duration, strategy, opponent, settings, directory)
    source = format_scene_test(convert_to_moment(world, color), spec)
    if out is None:
        print(source, end="")
        return
    for input_path in file, settings:
        require_distinct_files(input_path, out)
    with open_atomically(out, overwrite) as output_file:
        output_file.write(source.encode())
    print(f"run it with: {format_pytest_command(out)}")


@app.command("tracks")
def export_tracks(
    file: LogFile,
    out: Annotated[Path, typer.Option(metavar="CSV", help="Columns: t,object,id,x,y,z,heading,vx,vy.")],
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Run our tracker over a log, in the camera's frame and clock."""
    reader, loaded_settings = LogReader(file, unpack=False), load_settings(settings)
    for source in file, settings:
        require_distinct_files(source, out)
    decoders: list[Decoder] = []

    def track_parts() -> Iterator[Snapshot]:
        for records in reader.iterate_parts():
            decoders.append(Decoder())
            yield from track_objects(decoders[-1].items(records, VISION_TYPES), loaded_settings)

    with open_atomically(out, overwrite) as output_file:
        row_count = write_csv(track_parts(), output_file)
    report = {"rows": row_count} | _report_integrity(
        reader, sum(decoder.malformed_count for decoder in decoders)
    )
    print(json.dumps(report) if as_json else f"{row_count} rows in {out}")


@app.command("rerun")
def rerun_log(
    file: LogFile,
    team: Annotated[
        str | None, typer.Option(help="blue, yellow or a team's name; by default the settings' name.")
    ] = None,
    record: Annotated[Path | None, typer.Option(metavar="OUT", help="A log with the new drawings.")] = None,
    strategy: StrategyName = "golazo",
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Run the team's strategy on the frames of a recorded match."""
    reader, loaded_settings = LogReader(file, drawings=record is not None), load_settings(settings)

    color, name = Color.__members__.get((team or "").upper()), team or loaded_settings.name
    is_refereed = has_referee(reader, name if color is None else None)
    team_factory = create_team_factory(loaded_settings, strategy)
    with ExitStack() as stack:
        if record:
            require_distinct_files(file, record)
        recorders = [stack.enter_context(Recorder(record, overwrite, lossless=True))] if record else []
        supervisor = TeamSupervisor(team_factory, name, color, recorders)
        run = Rerun(supervisor, is_refereed=is_refereed)
        run.process_log(reader)
    for recorder in recorders:
        recorder.require_complete_file()
    frames, times = supervisor.frame_times.count, supervisor.frame_times.summarize_ms()
    if not frames:
        _log.warning("%s lacks geometry or camera frames, so no team step was run", file)
    report = {"frames": frames, "frame_ms": times, "faults": supervisor.fault_count} | _report_integrity(
        reader, run.decoder.malformed_count
    )
    timing = f"{times['mean']:.2f} ms each, {times['p99']:.2f} ms at the 99th percentile"
    print(json.dumps(report) if as_json else f"{frames} frames, {timing}")


def _report_integrity(reader: LogReader, malformed_count: int) -> dict[str, Any]:
    """Log a warning for truncation and for damaged records, and return both as report fields."""
    if reader.truncated:
        _log.warning("%s %s", reader.path, _TRUNCATION_MESSAGE)
    if damaged := reader.damaged + malformed_count:
        _log.warning("%s: damaged records skipped: %d", reader.path, damaged)
    return {"damaged": damaged, "truncated": reader.truncated}


def _format_summary(summary: dict[str, Any]) -> Iterator[str]:
    def format_counts(counts: dict[str, Any], unit: str = "") -> str:
        return (
            ", ".join(f"{name.replace('_', ' ')} {count:.10g}{unit}" for name, count in counts.items())
            or "none"
        )

    duration, start = summary["duration_s"], datetime.fromtimestamp(summary["start"], UTC)
    yield f"Length    {duration:.1f} s" + (
        f" from {start:%Y-%m-%d %H:%M:%S} UTC" if summary["records"] else ""
    )
    if "gaps_s" in summary:
        yield f"Gaps      {summary['gaps_s']:.1f} s of that have no records, and count in no statistic"
    yield f"Records   {summary['records']}: {format_counts(summary['types'])}"
    yield f"Damaged   {summary['damaged']}" + (
        f", and the log {_TRUNCATION_MESSAGE}" if summary["truncated"] else ""
    )
    cameras = [f"{id} ({frames} frames)" for id, frames in summary["cameras"].items()]
    yield f"Cameras   {', '.join(cameras) or 'none'}"
    if field := summary["field"]:
        yield f"Field     {field['length']:g} × {field['width']:g} m, Division {field['division']}"
    if match := summary["match"]:
        blue, yellow = match["blue"], match["yellow"]
        yield f"Stage     {match['stage'].replace('_', ' ')}"
        yield f"Commands  {format_counts(match['seconds_under'], ' s')}"
        yield f"Events    {format_counts(match['events'])}"
        names = [_format_team_heading(match[color]["name"], color) for color in ("blue", "yellow")]
        width = max(map(len, names)) + 3
        yield f"\n{'':22}{names[0]:>{width}}{names[1]:>{width}}"
        for key, value in blue.items():
            if isinstance(value, int | float):
                yield f"{key.replace('_', ' '):22}{value:>{width}}{yellow[key]:>{width}}"


def _format_team_heading(name: str, color: str) -> str:
    """Return a column heading. Control characters in the untrusted `name` are replaced."""
    name = name.removesuffix(f" ({color})")  # simulated matches append this suffix
    printable_name = "".join(character if character.isprintable() else "?" for character in name[:40])
    return f"{printable_name} ({color})".strip()
