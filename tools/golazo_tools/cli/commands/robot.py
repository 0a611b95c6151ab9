"""`golazo robot` and `golazo telemetry`."""

import json
import math
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from itertools import starmap
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
from golazo_tools.cli import live
from golazo_tools.cli.options import Json, Overwrite, SettingsFile
lazy from golazo.model.commands import RobotCommand
lazy from golazo.model.settings import Settings
lazy from golazo.model.settings.file import load_settings
lazy from golazo.model.settings.robot import RobotSettings
lazy from golazo.radio.connection import Connection
lazy from golazo.radio.duplicate_ids import describe_duplicate_ids, find_duplicate_ids
lazy from golazo.radio.remote_robot import RemoteRobot, describe_other_host
lazy from golazo.radio.telemetry import Telemetry
lazy from golazo_protocol.packet import ROBOT_ID_COUNT
lazy from golazo_tools.cli import bring_up
lazy from golazo_tools.diagnostics import manual_control, telemetry_csv
lazy from golazo_tools.diagnostics.fault_messages import describe_fault
lazy from golazo_tools.diagnostics.manual_control import discover_robots
lazy from golazo_tools.diagnostics.parameters import parse_assignments, read_parameters, store_parameters
lazy from golazo_tools.diagnostics.self_test import PartResult, check_description, run_self_test
lazy from golazo_tools.diagnostics.telemetry_source import open_telemetry
lazy from golazo_tools.sysid.output import check_outputs

_BALL_TIMEOUT_S = 10.0

app = typer.Typer()
robot_app = typer.Typer(help="Diagnostics for one robot, over USB or radio.")
app.add_typer(robot_app, name="robot")

Port = Annotated[str, typer.Option(help="The serial port of a robot or of the base station.")]
Id = Annotated[int | None, typer.Option(min=0, max=15, help="Robot id, with a base station.")]


def _create_range_option(minimum: float, maximum: float, help: str) -> object:
    return typer.Option(min=minimum, max=maximum, help=help)


@contextmanager
def _connect_robot(port: str, id: int | None, settings_file: Path | None = None) -> Iterator[RemoteRobot]:
    """Raise `UserError` if `settings_file` is given, and the robot stores another description."""
    settings = load_settings(settings_file) if settings_file else None
    with Connection(port) as connection, RemoteRobot(connection, id) as robot:
        if settings and (problem := _find_description_problem(robot, settings)):
            raise UserError(problem)
        yield robot


def _find_description_problem(robot: RemoteRobot, settings: Settings) -> str | None:
    result = check_description(robot, settings.robot.get_description(robot.id))
    return None if result.ok else f"robot {robot.id}: {result.detail}"


@robot_app.command("status")
def print_status(
    port: Port, id: Id = None, settings_file: SettingsFile = None, as_json: Json = False
) -> None:
    """Show battery, capacitor, temperature and faults. With a base station, list all responding robots."""
    settings = load_settings(settings_file) if settings_file else None
    with Connection(port) as connection:
        reports = discover_robots(connection) if id is None else [RemoteRobot(connection, id).telemetry()]
        duplicate_ids = find_duplicate_ids(connection, range(ROBOT_ID_COUNT) if id is None else [id])
        board = connection.identity
        problems = [
            problem
            for report in reports
            if settings
            and (problem := _find_description_problem(RemoteRobot(connection, report.id), settings))
        ]
    if as_json:
        result = {"team": board.team, "channel": board.channel, "robots": [*map(asdict, reports)]}
        print(json.dumps(result | {"duplicate_ids": duplicate_ids, "description_mismatches": problems}))
    else:
        print(
            f"team {board.team}, channel {board.channel}", *map(_format_report, reports), *problems, sep="\n"
        )
        if duplicate_ids:
            print(describe_duplicate_ids(duplicate_ids))


@robot_app.command("drive")
def drive_robot(
    port: Port,
    id: Id = None,
    forward: Annotated[float, _create_range_option(-4, 4, "m/s")] = 0.0,
    left: Annotated[float, _create_range_option(-4, 4, "m/s")] = 0.0,
    spin: Annotated[float, _create_range_option(-30, 30, "rad/s, counter-clockwise")] = 0.0,
    dribble: Annotated[float, _create_range_option(0, 1, "Fraction of the dribbler's full speed.")] = 0.0,
    seconds: Annotated[float, _create_range_option(0, 600, "Duration in seconds.")] = 1.0,
    settings_file: SettingsFile = None,
    as_json: Json = False,
) -> None:
    """Drive for --seconds or until Ctrl-C, then stop."""
    with _connect_robot(port, id, settings_file) as robot:
        report = manual_control.drive_robot(
            robot, RobotCommand(robot.id, forward, left, spin, dribble=dribble), seconds
        )
    speeds = ", ".join(f"{speed:.1f}" for speed in report.wheel_speeds)
    print(
        json.dumps(asdict(report))
        if as_json
        else f"robot {report.id} drove; its wheels reached {speeds} rad/s"
    )


@robot_app.command("kick")
def fire_kicker(
    port: Port,
    id: Id = None,
    speed: Annotated[float, _create_range_option(0.1, 6.5, "Ball speed in m/s.")] = 2.0,
    chip: Annotated[bool, typer.Option("--chip", help="Chip instead of a flat kick.")] = False,
    on_ball: Annotated[bool, typer.Option("--on-ball", help="Wait up to 10 s for the breakbeam.")] = False,
    settings_file: SettingsFile = None,
    as_json: Json = False,
) -> None:
    """Charge, kick once and drain the capacitor."""
    with _connect_robot(port, id, settings_file) as robot:
        with manual_control.take_control(robot):
            before_v, after_v = manual_control.fire_kicker(
                robot, speed, chip, _BALL_TIMEOUT_S if on_ball else None
            )
        final_v = manual_control.discharge_capacitor(robot)
    line = (
        f"robot {robot.id} {'chipped' if chip else 'kicked'}; its capacitor went from {before_v} V to"
        f" {after_v} V, and is drained to {final_v} V"
    )
    result = {"id": robot.id, "before_v": before_v, "after_v": after_v, "final_v": final_v}
    print(json.dumps(result) if as_json else line)


@robot_app.command("check")
def check_robot(
    port: Port,
    id: Id = None,
    chipper: Annotated[bool, typer.Option(help="Test the chip coil.")] = True,
    ball: Annotated[bool, typer.Option("--ball", help="Also test the breakbeam with a ball.")] = False,
    stand: Annotated[
        bool,
        typer.Option("--stand", help="The robot is on a stand: first identify its wiring, with prompts."),
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --stand: write the settings with that wiring.")
    ] = None,
    cameras: Annotated[
        bool,
        typer.Option("--cameras", help="Only DRIVE, within 1 m, and compare the distances with the cameras."),
    ] = False,
    vision: live.Vision = None,
    interface: live.Interface = None,
    settings_file: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Test each part and list failures (exit status 1). It pulses the motors and FIRES the kicker."""
    if stand and cameras:
        raise UserError("--stand conflicts with --cameras, which drives on the floor: run --stand first")
    if out and not stand:
        raise UserError("--out writes the wiring that --stand identifies: add --stand")
    if (vision or interface) and not cameras:
        raise UserError("--vision and --interface are for the check against the cameras: add --cameras")
    check_outputs([out], overwrite)
    settings = load_settings(settings_file)
    network = live.apply_network_options(settings.network, vision=vision, interface=interface)

    def run_checks(robot: RemoteRobot) -> Generator[PartResult]:
        if settings_file:
            yield check_description(robot, settings.robot.get_description(robot.id))
        if cameras:
            yield from bring_up.run_camera_check(robot, network)
            return
        if stand:
            base = settings if settings_file else Settings(robot=RobotSettings(**dict(robot.description)))
            yield (wiring := bring_up.check_wiring(robot, base, out, overwrite))
            if not wiring.ok:
                return
        yield from run_self_test(robot, chipper=chipper and settings.robot.has_chipper, ball=ball)

    part_results = []
    with _connect_robot(port, id) as robot, closing(run_checks(robot)) as results:
        for part_result in results:
            part_results.append(part_result)
            line = f"{'ok  ' if part_result.ok else 'FAIL'} {part_result.part}: {part_result.detail}"
            print(line, file=sys.stderr if as_json else sys.stdout, flush=True)
    failed = [part_result.part for part_result in part_results if not part_result.ok]
    if as_json:
        print(
            json.dumps(
                {"id": robot.id, "ok": not failed, "failed": failed, "parts": [*map(asdict, part_results)]}
            )
        )
    if failed:
        raise typer.Exit(1)


@robot_app.command("parameters")
def edit_parameters(
    port: Port,
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", show_default=False)
    ] = None,
    id: Id = None,
    settings_file: SettingsFile = None,
    as_json: Json = False,
) -> None:
    """Show or change the stored parameters. Id, team and channel take effect after a restart."""
    parsed_changes = parse_assignments(changes or [])
    with _connect_robot(port, id, settings_file) as robot:
        if parsed_changes:
            store_parameters(robot, parsed_changes)
        else:
            robot.require_unique_id()
            robot.back_up_parameters()
        values = read_parameters(robot)
    print(json.dumps(values) if as_json else "\n".join(f"{name}={value}" for name, value in values.items()))


@robot_app.command("clear")
def clear_faults(port: Port, id: Id = None, settings_file: SettingsFile = None) -> None:
    """Reset the latched faults."""
    with _connect_robot(port, id, settings_file) as robot:
        robot.require_unique_id()
        robot.clear_faults()
        print(_format_report(robot.telemetry()))


@app.command("telemetry")
def record_telemetry(
    port: Port,
    ids: Annotated[
        list[int] | None, typer.Option("--id", min=0, max=15, help="Default: all that respond.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="By default standard output.")] = None,
    seconds: Annotated[float | None, _create_range_option(0, math.inf, "By default until Ctrl-C.")] = None,
    rate: Annotated[float, _create_range_option(0.1, 300, "Rows per second per robot.")] = 20.0,
    overwrite: Overwrite = False,
) -> None:
    """Record robot telemetry as CSV, also while `golazo play` has the port."""
    with open_telemetry(port, ids or [], rate, math.inf if seconds is None else seconds) as reports:
        rows = starmap(telemetry_csv.build_row, reports)
        if out:
            telemetry_csv.write_csv_file(rows, out, overwrite)
        else:
            telemetry_csv.write_csv(rows, sys.stdout)


def _format_report(report: Telemetry) -> str:
    line = (
        f"robot {report.id}: battery {report.battery_v:.1f} V, capacitor {report.capacitor_v} V,"
        f" motors {max(report.windings_c)} °C, {'ball' if report.has_ball else 'no ball'},"
        f" longest tick {report.longest_tick_us} µs, {'FAULTS' if report.faults else 'no faults'}"
    )
    notes = [describe_other_host(report.id)] if report.follows_other_host else []
    return "\n  ".join((line, *map(describe_fault, report.faults), *notes))
