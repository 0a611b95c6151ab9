"""Options shared by the commands that start a viewer."""

from pathlib import Path
from typing import Annotated

import typer

HostOption = Annotated[
    str,
    typer.Option(help="Address to bind. 0.0.0.0 gives every host on the network view and control access."),
]
PortOption = Annotated[
    int | None,
    typer.Option(
        min=0, max=65535, metavar="P", help="HTTP port. Default: 8732, or a free port if it is in use."
    ),
]
DrawPortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, metavar="P", help="UDP port for drawings. Default: 32769.")
]
BrowserOption = Annotated[bool, typer.Option("--browser/--no-browser", help="Open the page in a browser.")]
SceneDirectoryOption = Annotated[
    Path, typer.Option(metavar="DIRECTORY", help="Where the viewer's Save test button creates files.")
]
RecordOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Record to FILE, with drawings. A .gz suffix enables compression."),
]
