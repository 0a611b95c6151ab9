"""`golazo calibrate`."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from enum import StrEnum, auto
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from golazo.model.errors import UserError
from golazo_tools.cli import live
from golazo_tools.cli.options import Json, Overwrite, SettingsFile
lazy from golazo.league.log.recorder import Recorder
lazy from golazo.model.color import Color
lazy from golazo.model.settings.file import load_settings
lazy from golazo_tools.calibration import plots, results
lazy from golazo_tools.calibration.kicks import KickMeasurement
lazy from golazo_tools.calibration.latency import LatencyMeasurement
lazy from golazo_tools.calibration.procedure import CalibrationProcedure
lazy from golazo_tools.calibration.store import open_store
lazy from golazo_tools.practice.procedure import ProcedureRunner

app = typer.Typer()

_FAILURE_STATUS = 1


class Quantity(StrEnum):
    KICK = auto()
    CHIP = auto()
    LATENCY = auto()


@app.command("calibrate")
def calibrate_robots(
    quantity: Annotated[Quantity, typer.Argument(case_sensitive=False, metavar="kick|chip|latency")],
    robot_ids: Annotated[
        list[int] | None,
        typer.Option("--id", min=0, max=15, metavar="N", help="A robot; repeatable. Default: all of ours."),
    ] = None,
    team: Annotated[
        live.TeamColor | None, typer.Option(case_sensitive=False, help="Default: the only visible colour.")
    ] = None,
    vision: live.Vision = None,
    referee: live.Referee = None,
    robots: live.Robots = None,
    interface: live.Interface = None,
    settings: SettingsFile = None,
    venue: live.Venue = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Record a log for the viewer.")] = None,
    duration: live.Duration = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Measure the kickers or the latency with the cameras, and store the result for `play`.

    The robots drive and kick inside the practice area. Exit with status 1 if a robot has no result.
    """
    loaded_settings = load_settings(settings)
    network = live.apply_network_options(
        loaded_settings.network,
        vision=vision,
        referee=referee,
        robots=robots,
        interface=interface,
        controller="",
    )
    own_ids, is_chip = loaded_settings.practice.robot_ids, quantity is Quantity.CHIP
    if own_ids and (foreign_ids := sorted(set(robot_ids or ()) - set(own_ids))):
        raise UserError(f"--id {foreign_ids[0]} is not in practice.robot_ids = {list(own_ids)}: add it there")
    if is_chip and not loaded_settings.robot.has_chipper:
        raise UserError("robot.has_chipper is false, so there is no chip to calibrate")
    store = open_store(loaded_settings.venue if venue is None else venue, network)
    create_measurement: Callable[[], Any] = (
        LatencyMeasurement
        if quantity is Quantity.LATENCY
        else partial(KickMeasurement, is_chip, loaded_settings.robot.max_kick_speed)
    )
    latency = store.load_calibration().latency
    with ExitStack() as stack:
        connections = stack.enter_context(live.open_connections(network, loaded_settings))
        store.require_write_access()
        procedure = CalibrationProcedure(create_measurement, loaded_settings, robot_ids or (), latency)
        sinks = [stack.enter_context(Recorder(record, overwrite))] if record else []
        runner = ProcedureRunner(procedure, loaded_settings, Color[team.upper()] if team else None, sinks)
        live.run_procedure(runner, connections, duration)

    if quantity is Quantity.LATENCY:
        report, fits = results.store_latency(procedure, store)
        create_figure = partial(plots.plot_latencies, fits)
    else:
        report = results.store_curves(procedure, store)
        create_figure = partial(plots.plot_curves, store.load_calibration(), is_chip)
    report |= {"directory": str(store.directory), "plot": None}
    if report["robots"]:
        plots.save_plot(create_figure(), plot_path := store.directory / f"{quantity}.png")
        report["plot"] = str(plot_path)
    print(json.dumps(report) if as_json else "\n".join(_format_report(report)))
    if report["failures"] or not report["robots"]:
        raise typer.Exit(_FAILURE_STATUS)


def _format_report(report: dict[str, Any]) -> Iterator[str]:
    for robot_id, robot in report["robots"].items():
        if "latency_s" in robot:
            yield f"robot {robot_id}: {robot['latency_s'] * 1000:.1f} ms"
        else:
            top = (
                f"{robot['max_distance']:.1f} m"
                if "max_distance" in robot
                else f"{robot['max_speed']:.1f} m/s"
            )
            yield (
                f"robot {robot_id}: gain {robot['gain']:.2f} at {top}, scatter {robot['scatter']:.1%},"
                f" {robot['kick_count']} kicks in {robot['duration_s']:.0f} s"
            )
        yield from (f"  warning: {warning}" for warning in robot["warnings"])
    yield from (f"robot {robot_id} is unchanged: {cause}" for robot_id, cause in report["failures"].items())
    if report.get("latency_s") is not None:
        yield f"latency: {report['latency_s'] * 1000:.1f} ms"
    yield from (f"warning: {warning}" for warning in report["warnings"])
    yield f"stored, with the plot {report['plot']}" if report["robots"] else "nothing was measured or stored"
