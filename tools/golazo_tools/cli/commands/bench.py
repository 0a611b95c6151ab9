"""`golazo bench`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
from golazo_tools.cli.options import Json
lazy from golazo_tools import bench
lazy from golazo_tools.bench._comparisons import compare_areas
lazy from golazo_tools.bench.firmware import measure_image

app = typer.Typer()

_MISSED_GOAL_STATUS = 1


@app.command("bench")
def run_benchmarks(
    areas: Annotated[list[str] | None, typer.Argument(help="Areas to measure; all by default.")] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="REVISION", help="Measure this git revision too, and print the ratios."),
    ] = None,
    image: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Measure the area firmware on this MicroPython image, emulated."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure the figures of docs/performance.md. Exit with status 1 if a goal is missed."""
    if image is not None:
        if areas != ["firmware"] or against is not None:
            raise UserError(
                "--image applies to one area, without --against: run golazo bench firmware --image FILE"
            )
        measurements = {"firmware": measure_image(image)}
    elif against is None:
        measurements = {area: bench.measure_area(area) for area in areas or bench.list_areas()}
    else:
        measurements = compare_areas(areas or [], against.removeprefix("git:"))
    report: dict[str, list[dict[str, object]]] = {area: [] for area in measurements}
    for area, figures in measurements.items():
        for figure in figures:
            report[area].append(asdict(figure) | {"met": figure.is_goal_met})
            verdict = (
                f"  (goal {figure.goal}{'' if figure.is_goal_met else ': MISSED'})" if figure.goal else ""
            )
            line = f"{area}: {figure.name}: {figure.value:.4g} {figure.unit}{verdict}"
            print(line, file=sys.stderr if as_json else sys.stdout, flush=True)
    if as_json:
        print(json.dumps(report))
    if not all(entry["met"] for entries in report.values() for entry in entries):
        raise typer.Exit(_MISSED_GOAL_STATUS)
