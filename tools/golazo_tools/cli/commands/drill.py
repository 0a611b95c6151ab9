"""`golazo drill`."""

import json
import logging
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from golazo.model.errors import UserError
from golazo_tools.cli import live
from golazo_tools.cli.match_options import (
    Division,
    DivisionName,
    FieldSize,
    RobotCount,
    RobotFile,
    StrategyName,
    create_field,
)
from golazo_tools.cli.options import Json, Overwrite, Seed, SettingsFile
lazy from golazo.league.log.recorder import Recorder
lazy from golazo.league.network.sockets import parse_address
lazy from golazo.model.color import Color
lazy from golazo.model.settings.file import load_settings
lazy from golazo.model.settings.practice import PracticeSettings
lazy from golazo.plays.strategies import load_strategy
lazy from golazo_tools.arena.confidence_intervals import format_estimate
lazy from golazo_tools.arena.drills import registry
lazy from golazo_tools.arena.drills.simulated import simulate_trial
lazy from golazo_tools.arena.drills.trial import DrillConfig, Trial, TrialResult
lazy from golazo_tools.arena.precompile import precompile_kernels
lazy from golazo_tools.calibration.store import open_store
lazy from golazo_tools.practice.drills.procedure import DrillProcedure
lazy from golazo_tools.practice.drills.teleport import send_ball_teleport
lazy from golazo_tools.practice.procedure import ProcedureRunner
lazy from golazo_tools.simulator.robot_file import load_robot

app = typer.Typer()

_DEFAULT_TRIAL_COUNT = 20
_DRILL_NAMES_HELP = (
    "placement, pass, chip, one-touch, chip-finish, intercept, dribble, keeper, penalty, penalty-save "
    "or crossing."
)

_log = logging.getLogger(__name__)


@app.command("drill")
def run_drill(
    name: Annotated[str, typer.Argument(metavar="NAME", help=_DRILL_NAMES_HELP)],
    trials: Annotated[
        int | None,
        typer.Option(min=1, help=f"Trial count, on seeds from --seed; {_DEFAULT_TRIAL_COUNT} by default."),
    ] = None,
    seed: Seed = 0,
    division: Division = DivisionName.A,
    field_size: FieldSize = None,
    robot_count: RobotCount = None,
    strategy: StrategyName = "golazo",
    no_dribbler: Annotated[
        bool, typer.Option("--no-dribbler", help="Use robots without a dribbler.")
    ] = False,
    vary: Annotated[
        bool, typer.Option("--vary", help="Sample latency, friction, dribbler grip and kick error per trial.")
    ] = False,
    robot_file: RobotFile = None,
    settings_file: SettingsFile = None,
    robots: live.Robots = None,
    team: Annotated[
        Literal["blue", "yellow"] | None,
        typer.Option(case_sensitive=False, help="With --robots. Default: the only visible colour."),
    ] = None,
    vision: live.Vision = None,
    referee: live.Referee = None,
    interface: live.Interface = None,
    simulator_control: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="A league simulator's control port, to return a lost ball."),
    ] = None,
    duration: live.Duration = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record one trial; with --robots, all of them.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Run seeded trials of one skill: in the simulator, or with --robots on real robots."""
    if robots is None:
        _reject_options("needs --robots", team=team, vision=vision, referee=referee)
        _reject_options(
            "needs --robots", interface=interface, duration=duration, simulator_control=simulator_control
        )
        if record and (trials or 1) > 1:
            raise UserError(f"--record holds one trial, got --trials {trials}: omit --trials, and set --seed")
    else:
        _reject_options("applies only to our simulator", vary=vary or None, robot=robot_file)
    precompile_kernels()
    trial_type, settings = registry.find_trial_type(name), load_settings(settings_file)
    load_strategy(strategy, settings)  # validates the name before the recording is created
    if no_dribbler:
        settings = settings.model_copy(
            update={"robot": settings.robot.model_copy(update={"has_dribbler": False})}
        )
    field, robot = create_field(division, field_size), load_robot(robot_file)
    config = DrillConfig(field, strategy, settings, robot, robot_count=robot_count, is_varied=vary)
    if robots is None:
        seeds = range(seed, seed + (trials or (1 if record else _DEFAULT_TRIAL_COUNT)))
        summary = registry.summarize_trials(_simulate_trials(trial_type, config, seeds, record, overwrite))
        _print_summary(name, summary, as_json)
        return
    network = live.apply_network_options(
        settings.network, vision=vision, referee=referee, robots=robots, interface=interface, controller=""
    )
    teleport_ball = None
    if simulator_control:
        teleport_ball = partial(send_ball_teleport, parse_address(simulator_control, "--simulator-control"))
    trial_count, requested_field = trials or _DEFAULT_TRIAL_COUNT, field if field_size else None
    calibration = open_store(settings.venue, network).load_calibration()
    procedure = DrillProcedure(
        trial_type, config, seed, trial_count, _log_trial, requested_field, teleport_ball, calibration
    )
    with ExitStack() as stack:
        connections = stack.enter_context(live.open_connections(network, settings))
        sinks = [stack.enter_context(Recorder(record, overwrite))] if record else []
        runner = ProcedureRunner(procedure, settings, Color[team.upper()] if team else None, sinks)
        live.run_procedure(runner, connections, duration)
    if procedure.results:
        summary = registry.summarize_trials(procedure.results) | {"void_seeds": procedure.void_seeds}
        _print_summary(name, summary, as_json)
    if procedure.error or not procedure.results:
        cause = procedure.error or runner.prompt or "it was stopped, or had no camera frames"
        raise UserError(f"the drill ended after {len(procedure.results)} trials: {cause}")


def _reject_options(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise UserError(f"--{name.replace('_', '-')} {reason}: omit it, or see --help")


def _simulate_trials(
    trial_type: type[Trial], config: DrillConfig, seeds: range, record: Path | None, overwrite: bool
) -> dict[int, TrialResult]:
    # A simulated drill positions its own robots on the whole field.
    settings, results = config.settings.model_copy(update={"practice": PracticeSettings()}), {}
    with ExitStack() as stack:
        recorders = [stack.enter_context(Recorder(record, overwrite, lossless=True))] if record else []
        config = replace(config, settings=settings, sinks=recorders)
        for seed in seeds:
            results[seed] = simulate_trial(trial_type, seed, config)
            print(_format_trial(seed, results[seed]), file=sys.stderr)
    for recorder in recorders:
        recorder.require_complete_file()
    return results


def _log_trial(seed: int, trial: TrialResult) -> None:
    """Unlike `print`, the log does not block the control loop."""
    _log.info("%s", _format_trial(seed, trial))


def _format_trial(seed: int, trial: TrialResult) -> str:
    status = ("ok" if trial.is_success else "FAILED") + (
        f", {trial.foul_count} foul(s)" if trial.foul_count else ""
    )
    return f"seed {seed}: {status} after {trial.duration_s:.1f} s  {trial.note}"


def _print_summary(name: str, summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
        return
    median = "" if summary["median_s"] is None else f", in a median of {summary['median_s']:.1f} s"
    success_rate = format_estimate(summary["success_share"], ".0%")
    print(
        f"{name}: {summary['successes']} of {summary['trials']}, {success_rate}{median}; "
        f"fouls: {summary['fouls']}"
    )
    for cause, count in summary["failures"].items():
        print(f"  {count} × {cause}")
