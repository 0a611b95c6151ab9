"""`golazo sim`."""

import json
import math
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from golazo_tools.cli import live, viewer_options
from golazo_tools.cli.match_options import (
    Division,
    DivisionName,
    FieldSize,
    Knockout,
    RobotCount,
    create_field,
)
from golazo_tools.cli.options import Json, Overwrite, Seed, SettingsFile
lazy from golazo.league.log.recorder import Recorder
lazy from golazo.league.network.sockets import parse_address
lazy from golazo.model.settings.file import load_settings
lazy from golazo_tools.arena.hosted_match import HostedMatchConfig
lazy from golazo_tools.arena.lab import LabConfig
lazy from golazo_tools.arena.robot_build import apply_robot_settings
lazy from golazo_tools.arena.server import ServerAddresses, SimulatorServer
lazy from golazo_tools.simulator.realism import PRESETS
lazy from golazo_tools.simulator.robot_file import load_robot
lazy from golazo_tools.viewer.simulation_control import SimulationController

app = typer.Typer()
DestinationOption = Annotated[str, typer.Option(metavar="HOST:PORT", help="The destination of this stream.")]
ListeningPortOption = Annotated[
    int, typer.Option(min=0, max=65535, metavar="PORT", help="0 selects a free port.")
]
TeamNameOption = Annotated[str, typer.Option(metavar="NAME", help="The team name in referee messages.")]


@app.command("sim")
def run_sim(
    division: Division = DivisionName.A,
    field_size: FieldSize = None,
    robot_count: RobotCount = None,
    seed: Seed = 0,
    realism: Annotated[Literal["realistic", "perfect"], typer.Option(case_sensitive=False)] = "realistic",
    robot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A robot model from `golazo sysid`.")
    ] = None,
    settings_file: SettingsFile = None,
    blue_name: TeamNameOption = "Blue",
    yellow_name: TeamNameOption = "Yellow",
    half_time: Annotated[float, typer.Option(min=1, max=3600, metavar="S", help="Duration of a half.")] = 300,
    knockout: Knockout = False,
    no_referee: Annotated[
        bool, typer.Option("--no-referee", help="Disable the referee, for an external game controller.")
    ] = False,
    half_camera: Annotated[
        bool,
        typer.Option("--half-camera", help="A lab: blue on the +x half, and one camera above that half."),
    ] = False,
    second_game: Annotated[
        bool,
        typer.Option("--second-game", help="A lab: blue on the +x half, and another game on the -x half."),
    ] = False,
    vision: DestinationOption = "127.0.0.1:10006",
    referee: DestinationOption = "127.0.0.1:10003",
    tracker: DestinationOption = "127.0.0.1:10010",
    interface: Annotated[
        str, typer.Option(metavar="NAME", help="The network interface for outgoing multicast.")
    ] = "",
    host: Annotated[str, typer.Option(help="The address that the ports below are bound to.")] = "127.0.0.1",
    control_port: ListeningPortOption = 10300,
    blue_port: ListeningPortOption = 10301,
    yellow_port: ListeningPortOption = 10302,
    grsim_port: ListeningPortOption = 20011,
    grsim_status_port: Annotated[
        int,
        typer.Option(
            min=1, max=65534, metavar="PORT", help="Blue's status port at the client; yellow's is one higher."
        ),
    ] = 30011,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record a log that includes the true state.")
    ] = None,
    view: live.View = False,
    port: viewer_options.PortOption = None,
    browser: viewer_options.BrowserOption = True,
    duration: live.Duration = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Serve the simulator and the referee to any team's software."""
    names = blue_name, yellow_name
    lab = LabConfig(half_camera, second_game) if half_camera or second_game else None
    config = HostedMatchConfig(
        create_field(division, field_size),
        seed,
        PRESETS[realism],
        apply_robot_settings(load_robot(robot), load_settings(settings_file)),
        not (no_referee or lab),
        names,
        knockout,
        half_time,
        robot_count,
        lab,
    )
    addresses = ServerAddresses(
        parse_address(host, "--host", default_port=0).host,
        {"control": control_port, "blue": blue_port, "yellow": yellow_port, "grsim": grsim_port},
        grsim_status_port,
        parse_address(vision, "--vision"),
        parse_address(referee, "--referee"),
        parse_address(tracker, "--tracker"),
        interface,
    )
    with ExitStack() as stack:
        server = stack.enter_context(SimulatorServer(config, addresses))
        viewer = (
            stack.enter_context(
                live.start_viewer(port, browser, load_settings(settings_file), simulation=True)
            )
            if view
            else None
        )
        is_interrupted = stack.enter_context(live.watch_for_termination())
        recorder = stack.enter_context(Recorder(record, overwrite)) if record else None
        sinks, controller = (
            [sink for sink in (viewer, recorder) if sink],
            SimulationController(viewer) if viewer else None,
        )
        print(_format_ready_message(server), file=sys.stderr if as_json else sys.stdout, flush=True)
        end_time = math.inf if duration is None else duration
        with live.StatusLine(
            lambda _: server.match.format_status(), lambda _: server.find_problems()
        ) as status_line:
            server.run(
                lambda: is_interrupted() or server.match.simulator.time >= end_time,
                sinks,
                status_line,
                controller,
            )
    report = server.match.build_result() | {
        "garbled": server.decode_error_count,
        "lost_s": round(server.lost_time_s, 3),
    }
    print(json.dumps(report) if as_json else server.match.format_status())
    if recorder:
        recorder.require_complete_file()


def _format_ready_message(server: SimulatorServer) -> str:
    bound_addresses = {
        name: "{}:{}".format(*port.socket.getsockname()) for name, port in server.ports.items()
    }
    vision, referee = server.addresses.vision, server.addresses.referee
    listening = ", ".join(f"{name} {address}" for name, address in bound_addresses.items())
    is_lab = server.match.config.lab is not None
    play_commands = [
        f"  golazo play --team {color} --vision {vision} --referee {referee} --robots sim://{bound_addresses[color]}"
        + " --practice" * is_lab
        for color in (("blue",) if is_lab else ("blue", "yellow"))
    ]
    return "\n".join(
        [f"ready: {listening}; sending vision to {vision}, referee to {referee}", *play_commands]
    )
