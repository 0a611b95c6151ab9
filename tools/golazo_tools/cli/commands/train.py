"""`golazo train`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from golazo_tools.cli.options import Json, Overwrite, Seed, SettingsFile
from golazo_tools.cli.tournament_options import MAX_SEED_COUNT, Divisions, DivisionSelection, WorkerCount
lazy from golazo.league.output import OutputFile, require_distinct_files, write_text_files
lazy from golazo.model.settings.file import load_settings, read_settings_text
lazy from golazo.model.settings.update import update_settings_text
lazy from golazo_tools.arena.precompile import precompile_kernels
lazy from golazo_tools.arena.process_pool import open_process_pool
lazy from golazo_tools.training.calibration_check import format_calibration
lazy from golazo_tools.training.rounds import train_models
lazy from golazo_tools.training.self_play import TrainingMatch

app = typer.Typer()


@app.command("train")
def train_kick_models(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A copy of --settings with the fitted weights.")
    ] = Path("trained.toml"),
    settings_file: SettingsFile = None,
    rounds: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="Number of fits.")] = 3,
    matches: Annotated[
        int,
        typer.Option(
            min=1, max=MAX_SEED_COUNT, metavar="N", help="Matches before each fit, and for the check."
        ),
    ] = 24,
    duration: Annotated[
        int, typer.Option(min=20, metavar="SECONDS", help="Simulated time of each match.")
    ] = 200,
    division: Divisions = DivisionSelection.BOTH,
    dribbler_accelerations: Annotated[
        list[float] | None,
        typer.Option(
            "--dribbler",
            min=0.5,
            max=30,
            metavar="M/S2",
            help="Replaces robot.dribbler_acceleration. If repeated, the matches use each value in turn.",
        ),
    ] = None,
    seed: Seed = 0,
    jobs: WorkerCount = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit the probabilities of passes and shots, and the value of possession, to matches of your robots."""
    settings, settings_text = load_settings(settings_file), read_settings_text(settings_file)
    require_distinct_files(settings_file, out)
    OutputFile(out, overwrite).discard()  # report a problem with the output before the matches
    precompile_kernels()
    with open_process_pool(jobs) as executor:
        first_match = TrainingMatch(
            seed, settings, division.letters, duration, tuple(dribbler_accelerations or ())
        )
        models, calibration = train_models(executor, first_match, rounds, matches)
    values = {
        f"strategy.model.{model_name}.{name}": weight
        for model_name, weights in models.items()
        for name, weight in weights.items()
    }
    write_text_files({out: update_settings_text(settings_text, values)}, overwrite)
    if as_json:
        print(json.dumps({"path": str(out), "models": models, "calibration": calibration}))
    else:
        print(f"On {matches} further matches:\n{format_calibration(calibration)}")
        print(f"Wrote {out}: pass it as --settings.")
