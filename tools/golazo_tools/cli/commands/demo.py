"""`golazo demo`."""

import math
from pathlib import Path

import typer

from golazo_tools.cli import live
from golazo_tools.cli.match_options import Division, DivisionName, Duration, MatchStrategyName
from golazo_tools.cli.options import Overwrite, Seed, SettingsFile
from golazo_tools.cli.viewer_options import (
    BrowserOption,
    DrawPortOption,
    HostOption,
    PortOption,
    RecordOption,
    SceneDirectoryOption,
)
lazy from golazo.model.field import FIELDS
lazy from golazo.model.settings.file import load_settings
lazy from golazo_tools.arena.match import Match
lazy from golazo_tools.arena.match_report import MatchEventReader, format_match_result
lazy from golazo_tools.arena.precompile import precompile_kernels
lazy from golazo_tools.viewer.options import RobotShape, SceneOptions, ViewerOptions
lazy from golazo_tools.viewer.paced_match import PacedMatch
lazy from golazo_tools.viewer.process import ViewerProcess
lazy from golazo_tools.viewer.team_channel import TeamChannel

app = typer.Typer()


@app.command("demo")
def run_demo(
    division: Division = DivisionName.A,
    blue: MatchStrategyName = "golazo",
    yellow: MatchStrategyName = "golazo",
    settings_file: SettingsFile = None,
    seed: Seed = 0,
    duration: Duration = None,
    record: RecordOption = None,
    overwrite: Overwrite = False,
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    draw_port: DrawPortOption = None,
    browser: BrowserOption = True,
    scene_directory: SceneDirectoryOption = Path("scenes"),
) -> None:
    """Play 11 against 11 in real time, with the viewer. Ctrl-C ends it."""
    precompile_kernels()
    settings = load_settings(settings_file)
    match = Match(FIELDS[division], blue, yellow, seed=seed, settings=(settings, settings))
    options = ViewerOptions(
        host=host,
        port=port,
        draw_port=draw_port,
        browser=browser,
        record=record,
        overwrite=overwrite,
        scenes=SceneOptions(
            strategies=(blue, yellow), settings_path=settings_file, test_directory=scene_directory
        ),
        robot=RobotShape.from_settings(settings),
    )
    with (
        ViewerProcess(options, simulation=True, on_ready=_print_line) as viewer,
        live.start_reloading(match.create_reloader(), settings_file, TeamChannel(viewer)) as reload_scheduler,
        live.watch_for_termination() as is_interrupted,
    ):
        paced_match, event_reader = PacedMatch(match, viewer, reload_scheduler), MatchEventReader(match)
        while match.time < (duration or math.inf) and not match.finished and not is_interrupted():
            paced_match.step()
            for line in event_reader.read_new_lines():
                _print_line(line)
        _print_line(format_match_result(match.result()))
        if match.finished:
            paced_match.wait_until_clients_disconnect(is_interrupted)
    viewer.raise_exit_error()


def _print_line(line: str) -> None:
    print(line, flush=True)
