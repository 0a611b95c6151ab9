"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

BoardOption = Annotated[
    str | None,
    typer.Option(
        "--board",
        metavar="NAME|FILE",
        help="nucleo_f767zi, teensy41 or a board file. Default: robot.board in the settings.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Seed = Annotated[int, typer.Option(min=0, help="Random seed. Equal seeds give equal results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output file if it exists.")]
SettingsFile = Annotated[Path | None, typer.Option("--settings", metavar="FILE", help="TOML settings.")]
