"""`golazo optimize`."""

import json
import logging
import math
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
from golazo_tools.cli.match_options import Duration
from golazo_tools.cli.options import Json, Overwrite, Seed, SettingsFile
from golazo_tools.cli.tournament_options import (
    MAX_SEED_COUNT,
    Divisions,
    DivisionSelection,
    ResultsFile,
    Scheduler,
    WorkerCount,
    report_interruption,
)
lazy from golazo.league.output import OutputFile, require_distinct_files, write_text_files
lazy from golazo.model.settings.file import load_settings, read_settings_text
lazy from golazo.model.settings.update import update_settings_text
lazy from golazo.plays.strategies import load_strategy
lazy from golazo_tools.arena.precompile import precompile_kernels
lazy from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle
lazy from golazo_tools.arena.tournament.tournament import open_tournament
lazy from golazo_tools.optimization import report as report_text
lazy from golazo_tools.optimization import search_space
lazy from golazo_tools.optimization.evaluation import Evaluation
lazy from golazo_tools.optimization.search import ParameterSearch, SearchBudget, compute_population_size

app = typer.Typer()

_DEFAULT_OPPONENTS = ("golazo", "classic", "press")
_MIN_CHECK_SEED_COUNT = 6  # the fewest equal differences that a sign test finds significant

_log = logging.getLogger(__name__)


@app.command("optimize")
def optimize_parameters(
    strategy_name: Annotated[
        str, typer.Argument(metavar="[STRATEGY]", help="A built-in strategy, or file.py:object.")
    ] = "golazo",
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A copy of --settings with the new values.")
    ] = Path("optimized.toml"),
    settings_file: SettingsFile = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY[=LOW:HIGH]",
            help="A key or table to search; repeatable. Default: the plays' parameters, or else [strategy].",
        ),
    ] = None,
    list_only: Annotated[
        bool, typer.Option("--list", help="Print the strategy's parameters, and exit.")
    ] = False,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"An opponent; repeatable. Default: {', '.join(_DEFAULT_OPPONENTS)}."
        ),
    ] = None,
    generations: Annotated[int, typer.Option(min=1, max=10_000, metavar="N")] = 10,
    population: Annotated[
        int | None,
        typer.Option(min=4, max=1_000, metavar="N", help="Candidates per generation; 8 or more by default."),
    ] = None,
    seeds: Annotated[
        int, typer.Option(min=1, max=MAX_SEED_COUNT, metavar="N", help="Runs of each candidate.")
    ] = 24,
    check_seeds: Annotated[
        int,
        typer.Option(
            min=_MIN_CHECK_SEED_COUNT,
            max=MAX_SEED_COUNT,
            metavar="N",
            help="Pairs of runs in the final check.",
        ),
    ] = 240,
    matches: Annotated[
        bool, typer.Option("--matches", help="Play matches instead of 30 s situations.")
    ] = False,
    duration: Duration = None,
    division: Divisions = DivisionSelection.BOTH,
    shot_weight: Annotated[float, typer.Option(min=0, metavar="GOALS", help="The value of a shot.")] = 0.1,
    foul_weight: Annotated[float, typer.Option(min=0, metavar="GOALS", help="The cost of a foul.")] = 0.1,
    seed: Seed = 0,
    jobs: WorkerCount = None,
    scheduler: Scheduler = None,
    results: ResultsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Search a strategy's parameters for a settings file. After an interruption, the same command resumes."""
    if not math.isfinite(shot_weight + foul_weight):
        raise UserError("--shot-weight and --foul-weight must be finite: expected a number such as 0.1")
    settings, settings_text = load_settings(settings_file), read_settings_text(settings_file)
    precompile_kernels()
    strategy = load_strategy(strategy_name, settings)
    if list_only:
        parameters = report_text.describe_parameters(search_space.list_parameters(strategy), settings)
        print(
            json.dumps({"parameters": parameters}) if as_json else report_text.format_parameters(parameters)
        )
        return
    dimensions = search_space.select_dimensions(strategy, settings, parameter or [])
    evaluation = Evaluation(
        strategy,
        StrategyBundle.from_name(strategy_name, settings),
        tuple(StrategyBundle.from_name(name, settings) for name in against or _DEFAULT_OPPONENTS),
        division.letters,
        not matches,
        duration,
        shot_weight,
        foul_weight,
    )
    # Report a problem with the output before the search, which may take hours.
    update_settings_text(settings_text, {dimension.key: dimension.start for dimension in dimensions})
    for input_path in settings_file, *evaluation.candidate.source_paths:
        require_distinct_files(input_path, out)
    if results and results.resolve() == out.resolve():
        raise UserError(f"--results and --out are both {out}: choose different files")
    OutputFile(out, overwrite).discard()
    population_size = population or compute_population_size(len(dimensions))
    budget = SearchBudget(generations, population_size, seeds, check_seeds, seed)
    run_keys = [job.key for job in evaluation.create_jobs({}, budget.get_seeds(0))]
    with (
        report_interruption(),
        open_tournament(
            repr((run_keys, dimensions, population_size)), results, jobs, scheduler
        ) as tournament,
    ):
        search = ParameterSearch(dimensions, evaluation, budget, tournament)
        for dimension in dimensions:
            _log.info("searching %s in %s, from %s", dimension.key, dimension.format_range(), dimension.start)
        report = search.run()
        report["path"] = str(out)
        values = {key: entry["value"] for key, entry in report["parameters"].items()}
        comment = f"golazo optimize: {report_text.format_verdict(report['check'])}"
        write_text_files({out: update_settings_text(settings_text, values, comment)}, overwrite)
    print(json.dumps(report) if as_json else report_text.format_report(report))
