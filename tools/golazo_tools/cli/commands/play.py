"""`golazo play`."""

import importlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from golazo.model.errors import UserError
from golazo_tools.cli import live, viewer_options
from golazo_tools.cli.background_writer import BackgroundWriter, buffer_standard_error
from golazo_tools.cli.match_options import StrategyName
from golazo_tools.cli.options import Json, Overwrite, SettingsFile
lazy from golazo.league import clock, records
lazy from golazo.league.log import Sink
lazy from golazo.league.log.recorder import Recorder, create_timestamped_recorder
lazy from golazo.model.color import Color
lazy from golazo.model.settings.file import load_settings
lazy from golazo.runtime import status
lazy from golazo.runtime.control_loop import ControlLoop
lazy from golazo.runtime.geometry_cache import GeometryCache
lazy from golazo.runtime.reload_scheduler import ReloadScheduler
lazy from golazo.runtime.status import build_final_report
lazy from golazo.runtime.supervisor import TeamSupervisor
lazy from golazo.runtime.team_process import TeamProcess
lazy from golazo_tools.calibration.learnt_writer import LearntWriter
lazy from golazo_tools.calibration.store import open_store
lazy from golazo_tools.practice.console import PracticeConsole
lazy from golazo_tools.practice.manual_control import ManualControl
lazy from golazo_tools.practice.operator_override import OperatorOverride
lazy from golazo_tools.practice.session import COMMAND_HELP, PracticeSession
lazy from golazo_tools.viewer.team_channel import TeamChannel

app = typer.Typer()

# Imported while the worker loads the team, so that they do not delay the first frame.
_LOOP_MODULES = (
    "golazo.league.log.recorder",
    "golazo.runtime.control_loop",
    "golazo.runtime.status",
    "golazo.runtime.world_packing",
    "golazo.runtime.supervisor",
)


@app.command("play")
def play_match(
    team: live.Team = None,
    vision: live.Vision = None,
    referee: live.Referee = None,
    robots: live.Robots = None,
    interface: live.Interface = None,
    controller: live.Controller = None,
    keeper: Annotated[
        int | None,
        typer.Option(min=0, max=15, metavar="ID", help="Request this keeper from the game controller."),
    ] = None,
    practice: Annotated[
        bool, typer.Option("--practice", help="Use the built-in referee until a game controller is active.")
    ] = False,
    strategy: StrategyName = "golazo",
    reload: Annotated[
        bool, typer.Option("--reload", help="Reload saved strategy and settings files, even in a real match.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, a new file in recordings/.")
    ] = None,
    no_record: Annotated[bool, typer.Option("--no-record", help="Disable recording.")] = False,
    view: live.View = False,
    host: Annotated[
        str, typer.Option(help="The viewer's address. Other machines need the printed token to control.")
    ] = "127.0.0.1",
    port: viewer_options.PortOption = None,
    browser: viewer_options.BrowserOption = True,
    duration: live.Duration = None,
    settings: SettingsFile = None,
    venue: live.Venue = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Run the team in real time on the league's network."""
    loaded_settings = load_settings(settings)
    controller = controller or loaded_settings.network.controller or ("" if keeper is None else "auto")
    network = live.apply_network_options(
        loaded_settings.network,
        vision=vision,
        referee=referee,
        robots=robots,
        interface=interface,
        controller=controller,
    )
    if record and no_record:
        raise UserError("--record and --no-record are mutually exclusive: pass only one")
    store = open_store(loaded_settings.venue if venue is None else venue, network)
    calibration = store.load_calibration()
    with ExitStack() as output_stack, ExitStack() as stack:
        connections = stack.enter_context(live.open_connections(network, loaded_settings))
        stdout = output_stack.enter_context(closing(BackgroundWriter(sys.stdout)))
        stderr = output_stack.enter_context(buffer_standard_error())

        team_process = stack.enter_context(closing(TeamProcess(loaded_settings, strategy, calibration)))
        stderr.forward_lines(team_process.output)
        for module in _LOOP_MODULES:
            importlib.import_module(module)

        if connections.controller_requests:  # it would otherwise load these kernels during the first frame
            importlib.import_module("golazo.plays.substitution")
        if practice:
            importlib.import_module("golazo_tools.practice.console")
        team_process.wait_until_loaded()
        viewer = (
            stack.enter_context(live.start_viewer(port, browser, loaded_settings, host=host))
            if view
            else None
        )
        channel = TeamChannel(viewer) if viewer else None
        sinks: list[Sink] = [viewer] if viewer else []
        is_finished = output_stack.enter_context(live.watch_for_termination(duration))
        recorder = (
            Recorder(record, overwrite)
            if record
            else None
            if no_record
            else create_timestamped_recorder(team)
        )
        sinks += [stack.enter_context(recorder)] if recorder else []
        if recorder:
            recorder.write(records.encode_item(calibration, clock.get_time()))
        tasks: list[Callable[[float], None]] = []
        if store.keeps_learnt:
            writer = LearntWriter(store, calibration, team_process, loaded_settings.perception.latency)
            tasks.append(stack.enter_context(closing(writer)))
        color = Color[team.upper()] if team else None
        loop = ControlLoop(connections, TeamSupervisor(team_process, loaded_settings.name, color, sinks))
        if connections.controller_requests:
            connections.controller_requests.client.keeper = keeper
        if loaded_settings.practice.robot_ids:
            loop.supervisor.robot_ids = set(loaded_settings.practice.robot_ids)
        console = None
        if practice:
            session = PracticeSession(loop.supervisor, loaded_settings.practice, loop.frames, keeper)
            requests = loop.controller_requests
            console = PracticeConsole(session, channel, requests.handle_typed_request if requests else None)
        reload_task = None
        if reload or practice:
            scheduler = output_stack.enter_context(live.start_reloading(team_process, settings, channel))
            reload_task = create_reload_task(scheduler, console.session if console and not reload else None)
        operator = None
        if channel:
            manual = ManualControl(loop.supervisor, console.session, loaded_settings) if console else None
            loop.supervisor.override = operator = OperatorOverride(channel, manual)
        addresses = f"vision {network.vision}, referee {network.referee}, robots {network.robots}"
        addresses += f", recording to {recorder.path}" if recorder else ""
        stderr.write(f"{store.describe_content(calibration)}\n")
        (stderr if as_json else stdout).write(f"ready: {addresses}\n")
        if practice:
            stderr.write(f"practice commands: {COMMAND_HELP}\n")
        tasks += [reload_task] if reload_task else []
        _run_with_status_line(loop, team_process, is_finished, channel, console, tasks, operator)
        stack.close()
        report = build_final_report(loop, team_process)
        report |= {"recording": recorder and str(recorder.path), "dropped_lines": stderr.dropped_line_count}
        summary = f"robots stopped after {report['frames']} frames"
        summary += f"; garbled packets skipped: {report['garbled']}"
        summary += "".join(f"; {key}: {report[key]}" for key in ("faults", "timeouts") if report[key])
        stderr.drain()
        stdout.write(f"{json.dumps(report) if as_json else summary}\n")
    if stdout.error and as_json:
        raise stdout.error


def create_reload_task(
    scheduler: ReloadScheduler, session: PracticeSession | None
) -> Callable[[float], None]:
    """Return a task that runs `scheduler` until a game controller overrides `session`.

    The refusal is permanent, since a controller that falls silent in a real match has only lost packets.
    """

    def process_changes(now: float) -> None:
        if session and session.is_overridden:
            scheduler.refusal = "a game controller has taken over: restart, or pass --reload to allow it"
        scheduler.process_changes()

    return process_changes


def _run_with_status_line(
    loop: ControlLoop,
    team_process: TeamProcess,
    is_finished: Callable[[], bool],
    channel: TeamChannel | None,
    console: PracticeConsole | None,
    final_tasks: Sequence[Callable[[float], None]],
    operator: OperatorOverride | None,
) -> None:
    tasks: list[Callable[[float], None]] = [
        GeometryCache(loop.receivers.vision.listener.address, loop.supervisor)
    ]
    tasks += [channel] if channel else []
    requests = loop.controller_requests
    if handle_line := console.handle_typed_line if console else requests and requests.handle_typed_request:
        read_typed_lines = live.StdinLineReader(handle_line)
        # An overdue step may be in input(), and could consume a line between this loop's select and read.
        tasks.append(lambda timestamp: None if team_process.is_overdue else read_typed_lines(timestamp))
    tasks += [task for task in (console, operator) if task]
    tasks += final_tasks  # after the console, which detects a game controller

    def find_problems(now: float) -> Iterator[str]:
        if operator and operator.is_emergency_stop_engaged:
            yield "the emergency stop is engaged: release it in the viewer"
        yield from status.find_problems(loop, now, needs_referee=console is None)
        if console and console.session.prompt:
            yield console.session.prompt

    format_line = partial(status.format_status_line, loop, team_process)
    with live.StatusLine(format_line, find_problems) as status_line:
        loop.run(is_finished, [status_line, *tasks])
