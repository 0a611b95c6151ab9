"""`golazo doctor`."""

import json
import sys
from typing import Annotated

import typer

from golazo_tools.cli import live
from golazo_tools.cli.options import Json, SettingsFile
lazy from golazo.doctor.checks import run_checks
lazy from golazo.doctor.network_capture import NetworkCapture
lazy from golazo.model.color import Color
lazy from golazo.model.settings.file import load_settings
lazy from golazo.runtime.connections import TeamConnections

app = typer.Typer()


@app.command("doctor")
def check_match_setup(
    team: live.Team = None,
    vision: live.Vision = None,
    referee: live.Referee = None,
    robots: live.Robots = None,
    interface: live.Interface = None,
    controller: live.Controller = None,
    duration: Annotated[
        float,
        typer.Option(min=0.5, max=60, metavar="S", help="Capture duration. Geometry is sent every 3 s."),
    ] = 4.0,
    settings: SettingsFile = None,
    as_json: Json = False,
) -> None:
    """Check network, cameras, referee and robots before a match. Exit status 1 if a check fails."""
    loaded_settings = load_settings(settings)
    network = live.apply_network_options(
        loaded_settings.network,
        vision=vision,
        referee=referee,
        robots=robots,
        interface=interface,
        controller=controller,
    )
    # Constructed first, so that no packets queue up during its lazy import.
    capture = NetworkCapture(loaded_settings.name, Color[team.upper()] if team else None, duration)
    with TeamConnections(network, loaded_settings) as connections:
        print(f"listening for {duration:g} s", file=sys.stderr)
        capture.record_traffic(connections)
        findings = list(run_checks(capture, connections))
    problem_count = sum(finding.verdict == "problem" for finding in findings)
    if as_json:
        print(
            json.dumps({"problems": problem_count, "findings": [finding._asdict() for finding in findings]})
        )
    else:
        for verdict, topic, text in findings:
            print(f"{verdict.upper() if verdict == 'problem' else verdict:8}{topic:12}{text}")
        print(
            f"\nproblems to fix before playing: {problem_count}" if problem_count else "\nall checks passed"
        )
    raise typer.Exit(1 if problem_count else 0)
