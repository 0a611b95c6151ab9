"""`golazo match`."""

import json
import math
import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from golazo_tools.cli import live
from golazo_tools.cli.main import INTERRUPTED
from golazo_tools.cli.match_options import (
    Division,
    DivisionName,
    Duration,
    FieldSize,
    Knockout,
    MatchStrategyName,
    RobotCount,
    RobotFile,
    create_field,
)
from golazo_tools.cli.options import Json, Overwrite, Seed, SettingsFile
from golazo_tools.cli.viewer_options import (
    BrowserOption,
    DrawPortOption,
    PortOption,
    RecordOption,
    SceneDirectoryOption,
)
lazy from golazo.league.log.recorder import Recorder
lazy from golazo.model.settings.file import load_settings
lazy from golazo_tools.arena.match import Match
lazy from golazo_tools.arena.match_report import MatchEventReader, format_match_result
lazy from golazo_tools.arena.precompile import precompile_kernels
lazy from golazo_tools.simulator.robot_file import load_robot
lazy from golazo_tools.viewer.options import RobotShape, SceneOptions, ViewerOptions
lazy from golazo_tools.viewer.paced_match import PacedMatch
lazy from golazo_tools.viewer.process import ViewerProcess
lazy from golazo_tools.viewer.team_channel import TeamChannel

app = typer.Typer()


@app.command("match")
def run_match(
    division: Division = DivisionName.A,
    field_size: FieldSize = None,
    robot_count: RobotCount = None,
    blue: MatchStrategyName = "golazo",
    yellow: MatchStrategyName = "golazo",
    seed: Seed = 0,
    duration: Duration = None,
    knockout: Knockout = False,
    record: RecordOption = None,
    overwrite: Overwrite = False,
    settings_file: SettingsFile = None,
    robot_file: RobotFile = None,
    view: Annotated[
        bool, typer.Option("--view", help="Run in real time, with the viewer, and reload saved files.")
    ] = False,
    port: PortOption = None,
    draw_port: DrawPortOption = None,
    browser: BrowserOption = True,
    scene_directory: SceneDirectoryOption = Path("scenes"),
    as_json: Json = False,
) -> None:
    """Simulate one match at maximum speed."""
    precompile_kernels()
    settings, robot = (load_settings(settings_file),) * 2, load_robot(robot_file)
    match = Match(
        create_field(division, field_size),
        blue,
        yellow,
        seed=seed,
        settings=settings,
        knockout=knockout,
        robot=robot,
        robot_count=robot_count,
    )
    event_reader = MatchEventReader(match)
    with ExitStack() as stack:
        # Ctrl-C ends the match between two frames, so that no record is truncated.
        is_interrupted = stack.enter_context(live.watch_for_termination())
        paced_match = None
        if view:
            options = ViewerOptions(
                port=port,
                draw_port=draw_port,
                browser=browser,
                robot=RobotShape.from_settings(settings[0]),
                scenes=SceneOptions(
                    strategies=(blue, yellow),
                    settings_path=settings_file,
                    robot_path=robot_file,
                    test_directory=scene_directory,
                ),
            )
            viewer = stack.enter_context(ViewerProcess(options, simulation=True))
            reloading = live.start_reloading(match.create_reloader(), settings_file, TeamChannel(viewer))
            paced_match = PacedMatch(match, viewer, stack.enter_context(reloading))
        with Recorder(record, overwrite, lossless=True) if record else nullcontext() as recorder:
            match.sinks += [recorder] if recorder else []
            while match.time < (duration or math.inf) and not match.finished and not is_interrupted():
                (paced_match or match).step()
                for line in event_reader.read_new_lines():
                    print(line, file=sys.stderr)
        print(json.dumps(match.result()) if as_json else format_match_result(match.result()), flush=True)
        if recorder:
            recorder.require_complete_file()
        if is_interrupted():
            raise typer.Exit(INTERRUPTED)
        if paced_match:
            paced_match.wait_until_clients_disconnect(is_interrupted)
