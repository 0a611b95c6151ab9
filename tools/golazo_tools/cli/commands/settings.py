"""`golazo settings`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from golazo_tools.cli.options import Overwrite
lazy from golazo.league.output import write_text_files
lazy from golazo.model.settings.file import format_toml, load_settings
lazy from golazo.model.settings.shipped_robots import load_shipped_robot, read_source_notes
lazy from golazo_tools.flash.board_file import select_board
lazy from golazo_tools.simulator.derivation import validate_robot_settings

app = typer.Typer()


@app.command("settings")
def print_settings(
    file: Annotated[
        Path | None, typer.Argument(help="A settings file to validate and print with defaults.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to FILE, not standard output.")
    ] = None,
    robot: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Start from a shipped robot: reference, geared or direct-24v."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Print every setting with its description, as a TOML template."""
    settings = load_settings(file)
    if robot is not None:
        settings = settings.replace_robot(load_shipped_robot(robot))
    validate_robot_settings(settings.robot)
    for description in settings.robot.list_descriptions():
        select_board(None, description, file)
    text = (read_source_notes(robot) + "\n" if robot else "") + format_toml(settings)
    if out is None:
        sys.stdout.buffer.write(text.encode())  # TOML is UTF-8 in any locale
    else:
        write_text_files({out: text}, overwrite)
