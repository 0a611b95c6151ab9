"""Options of the commands that play many matches."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from golazo_tools.cli.main import INTERRUPTED

MAX_SEED_COUNT = 100_000  # takes weeks on a large machine


class DivisionSelection(StrEnum):
    A = "A"
    B = "B"
    BOTH = "both"

    @property
    def letters(self) -> str:
        return "AB" if self is DivisionSelection.BOTH else self.value


@contextmanager
def report_interruption() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("interrupted: run the same command to resume", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


Divisions = Annotated[DivisionSelection, typer.Option(case_sensitive=False)]
WorkerCount = Annotated[int | None, typer.Option(min=1, help="Worker processes; one per core by default.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask cluster.")]
ResultsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Append each outcome to FILE, and reuse those in it.")
]
