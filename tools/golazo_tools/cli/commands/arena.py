"""`golazo arena`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
from golazo_tools.cli.match_options import Duration
from golazo_tools.cli.options import Json, Seed, SettingsFile
from golazo_tools.cli.tournament_options import (
    MAX_SEED_COUNT,
    Divisions,
    DivisionSelection,
    ResultsFile,
    Scheduler,
    WorkerCount,
    report_interruption,
)
lazy from golazo.model.settings.file import load_settings
lazy from golazo_tools.arena.precompile import precompile_kernels
lazy from golazo_tools.arena.tournament import summary, tournament
lazy from golazo_tools.arena.tournament.match_job import MatchJob, compute_code_fingerprint
lazy from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle

app = typer.Typer()

_DEFAULT_MATCH_COUNT = 8
StrategyArgument = Annotated[str, typer.Argument(help="A built-in strategy, file.py:object or git:REVISION.")]


@app.command("arena")
def run_arena(
    a: StrategyArgument,
    b: StrategyArgument,
    matches: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_SEED_COUNT,
            help=f"Match count, on seeds from --seed; {_DEFAULT_MATCH_COUNT} by default.",
        ),
    ] = None,
    situations: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_SEED_COUNT,
            help="Number of 30 s situations that A and B each play on the same seeds, instead of matches.",
        ),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="The opponent in situations; classic by default.")
    ] = None,
    seed: Seed = 0,
    division: Divisions = DivisionSelection.BOTH,
    duration: Duration = None,
    settings_file: SettingsFile = None,
    a_settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="TOML settings for A alone.")
    ] = None,
    jobs: WorkerCount = None,
    scheduler: Scheduler = None,
    results: ResultsFile = None,
    as_json: Json = False,
) -> None:
    """Play many matches between two strategies. After an interruption, the same command resumes."""
    if situations and (matches or duration):
        raise UserError("--situations runs instead of matches: leave out --matches and --duration")
    if against and not situations:
        raise UserError("--against names the opponent in situations: add --situations N")
    settings = load_settings(settings_file)
    precompile_kernels()
    bundle_a, bundle_b = (
        StrategyBundle.from_name(a, load_settings(a_settings) if a_settings else settings),
        StrategyBundle.from_name(b, settings),
    )
    pairings = [(bundle_a, bundle_b)]
    if situations:
        opponent = StrategyBundle.from_name(against or "classic", settings)
        pairings = [(bundle_a, opponent), (bundle_b, opponent)]
    match_jobs = [
        MatchJob(*pairing, job_seed, division.letters, compute_code_fingerprint(), bool(situations), duration)
        for job_seed in range(seed, seed + (situations or matches or _DEFAULT_MATCH_COUNT))
        for pairing in pairings
    ]
    with report_interruption():
        outcomes = tournament.run_tournament(match_jobs, results, jobs, scheduler)
    report = (
        summary.summarize_situations(outcomes[::2], outcomes[1::2])
        if situations
        else summary.summarize_matches(outcomes)
    )
    print(json.dumps(report) if as_json else summary.format_summary(report, a, b))
