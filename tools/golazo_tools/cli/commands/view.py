"""The `golazo view` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
from golazo_tools.cli.match_options import validate_strategies
from golazo_tools.cli.options import Overwrite, SettingsFile
from golazo_tools.cli.viewer_options import (
    BrowserOption,
    DrawPortOption,
    HostOption,
    PortOption,
    RecordOption,
    SceneDirectoryOption,
)
lazy from golazo.model.settings.file import load_settings
lazy from golazo_tools.viewer import app as viewer_app
lazy from golazo_tools.viewer.options import RobotShape, SceneOptions, ViewerOptions

app = typer.Typer()

LeagueAddressOption = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Address to receive on, as for `play`. Implies --league."),
]
SceneStrategyOption = Annotated[
    str, typer.Option(metavar="NAME", help="This team's strategy in saved tests and in Play on from here.")
]


@app.command("view")
def view_match(
    logs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[LOG]...", help="Log files of either league, or directories of them."),
    ] = None,
    league: Annotated[
        bool, typer.Option("--league", help="Display the match on the league's network.")
    ] = False,
    vision: LeagueAddressOption = None,
    referee: LeagueAddressOption = None,
    monitor: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Monitor address of a 3D simulation league server."),
    ] = None,
    record: RecordOption = None,
    overwrite: Overwrite = False,
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    draw_port: DrawPortOption = None,
    browser: BrowserOption = True,
    scene_directory: SceneDirectoryOption = Path("scenes"),
    settings_file: SettingsFile = None,
    blue: SceneStrategyOption = "golazo",
    yellow: SceneStrategyOption = "golazo",
) -> None:
    """Display a live match or a log in the browser."""
    league = league or bool(vision or referee)
    if league and monitor is not None:
        raise UserError("--league and --monitor are mutually exclusive: pass only one of them")
    if record and logs and not league and monitor is None:
        raise UserError("--record records live input only: omit LOG, or add --league or --monitor")
    settings = load_settings(settings_file)
    validate_strategies([blue, yellow], settings)
    options = ViewerOptions(
        host=host,
        port=port,
        draw_port=draw_port,
        browser=browser,
        logs=logs or [],
        record=record,
        overwrite=overwrite,
        scenes=SceneOptions(
            strategies=(blue, yellow), settings_path=settings_file, test_directory=scene_directory
        ),
        robot=RobotShape.from_settings(settings),
    )
    create_feed: viewer_app.FeedFactory | None = None
    if league:
        overrides = {name: address for name, address in (("vision", vision), ("referee", referee)) if address}
        create_feed = partial(
            viewer_app.create_league_feed,
            settings.network.model_copy(update=overrides),
            options,
        )
    elif monitor is not None:
        create_feed = partial(viewer_app.create_monitor_feed, monitor, options)
    viewer_app.run_viewer(options, create_feed, partial(print, flush=True))
