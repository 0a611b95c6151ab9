"""Shared by the real-time commands: network options, signal handling, line input and the status line."""

import logging
import math
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Annotated, Literal

import typer

from golazo_tools.cli import terminal
from golazo_tools.cli.background_writer import buffer_standard_error
lazy from golazo.league import clock
lazy from golazo.model.errors import UserError
lazy from golazo.model.settings import Settings
lazy from golazo.model.settings.network import NetworkSettings
lazy from golazo.runtime import status
lazy from golazo.runtime.connections import LINK_CHOICES, TeamConnections
lazy from golazo.runtime.geometry_cache import GeometryCache
lazy from golazo.runtime.reload_scheduler import ReloadScheduler, ReloadTarget
lazy from golazo_tools.practice.procedure import PAUSE_HELP, ProcedureRunner
lazy from golazo_tools.viewer.options import RobotShape, ViewerOptions
lazy from golazo_tools.viewer.process import ViewerProcess
lazy from golazo_tools.viewer.team_channel import TeamChannel

_ADDRESS_HELP = "A multicast group to join, or another address to bind. Default: the league's group."
Vision = Annotated[str | None, typer.Option(metavar="HOST:PORT", help=_ADDRESS_HELP)]
Referee = Annotated[str | None, typer.Option(metavar="HOST:PORT", help=_ADDRESS_HELP)]
Interface = Annotated[
    str | None, typer.Option(metavar="NAME", help="Join multicast groups only on this interface.")
]
Robots = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="A serial port, udp://HOST:PORT, FILE.py:Class, sim://HOST:PORT or grsim://HOST:PORT.",
    ),
]
Controller = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Register with the game controller; auto detects its address."),
]
TeamColor = Literal["blue", "yellow"]
Team = Annotated[
    TeamColor | None,
    typer.Option(case_sensitive=False, help="Default: the colour that the referee assigns to our name."),
]
Venue = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The name of the stored calibration. Default: venue in the settings."),
]
View = Annotated[bool, typer.Option("--view", help="Open the viewer.")]
Duration = Annotated[float | None, typer.Option(min=0, metavar="S", help="Exit after S seconds.")]

_SHUTDOWN_TIMEOUT_S = 1.0  # a double Ctrl-C must not interrupt the stop commands
_REFRESH_INTERVAL_S = 0.5
_PRINT_INTERVAL_S = 10.0  # between status lines in a file or pipe
_MAX_LINE_BYTES = 256

_log = logging.getLogger(__name__)


def apply_network_options(network: NetworkSettings, **options: str | None) -> NetworkSettings:
    """Return `network` overridden by the `options` that are not None. Addresses are validated when opened."""
    return network.model_copy(update={key: value for key, value in options.items() if value is not None})


def open_connections(network: NetworkSettings, settings: Settings) -> TeamConnections:
    """Open the sockets and the robot link. Raise `UserError` if `network` has no robot link."""
    if not network.robots:
        raise UserError(f"no robot link is configured: set --robots to {LINK_CHOICES}")
    return TeamConnections(network, settings)


def run_procedure(
    runner: ProcedureRunner, connections: TeamConnections, duration_s: float | None = None
) -> None:
    """Run in real time with a status line, until the procedure is finished, a signal or `duration_s`."""
    loop = runner.create_loop(connections)

    def find_problems(now: float) -> Iterator[str]:
        yield from status.find_problems(loop, now, needs_referee=False)
        if runner.prompt:
            yield runner.prompt

    geometry_cache = GeometryCache(loop.receivers.vision.listener.address, loop.supervisor)
    with (
        watch_for_termination(duration_s) as is_terminated,
        StatusLine(lambda _: runner.procedure.progress, find_problems) as status_line,
    ):
        _log.info("ready: %s", PAUSE_HELP)
        loop.run(
            lambda: is_terminated() or runner.procedure.is_finished,
            [StdinLineReader(runner.handle_typed_line), runner, geometry_cache, status_line],
        )


def start_viewer(
    port: int | None, browser: bool, settings: Settings, *, simulation: bool = False, host: str = "127.0.0.1"
) -> ViewerProcess:
    return ViewerProcess(
        ViewerOptions(host=host, port=port, browser=browser, robot=RobotShape.from_settings(settings)),
        simulation=simulation,
    )


@contextmanager
def watch_for_termination(duration_s: float | None = None) -> Iterator[Callable[[], bool]]:
    """Yield a predicate that is true after SIGINT, SIGTERM, SIGHUP or `duration_s` seconds.

    A further signal after `_SHUTDOWN_TIMEOUT_S` raises `KeyboardInterrupt`, to abort a blocked loop.
    """
    signal_times: list[float] = []

    def record_signal(number: int, frame: FrameType | None) -> None:
        signal_times.append(time.monotonic())
        if signal_times[-1] - signal_times[0] >= _SHUTDOWN_TIMEOUT_S:
            signal_times[0] = math.inf
            raise KeyboardInterrupt

    signal_numbers = [signal.SIGINT, signal.SIGTERM]
    # Windows has no SIGHUP, and under nohup it must stay ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal_numbers.append(signal.SIGHUP)
    previous_handlers = {number: signal.signal(number, record_signal) for number in signal_numbers}
    deadline = clock.get_time() + (math.inf if duration_s is None else duration_s)
    try:
        yield lambda: bool(signal_times) or clock.get_time() >= deadline
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


class StdinLineReader:
    """Passes each line of standard input to `handle_line`, without blocking."""

    def __init__(self, handle_line: Callable[[str], None]) -> None:
        self._handle_line = handle_line
        self._partial_line = b""
        self._is_open = sys.stdin is not None

    def __call__(self, timestamp: float) -> None:
        with suppress(OSError):
            if not self._is_open or (chunk := terminal.read_available_input(_MAX_LINE_BYTES)) is None:
                return
            self._is_open = bool(chunk)
            *lines, self._partial_line = (self._partial_line[:_MAX_LINE_BYTES] + chunk).split(b"\n")
            for line in lines:
                self._handle_line(line.decode(errors="replace"))


def start_reloading(
    target: ReloadTarget, settings_path: Path | None, channel: TeamChannel | None
) -> closing[ReloadScheduler]:
    """Monitor the files of `target` and `settings_path`, and show each result in the pages of `channel`."""
    return closing(ReloadScheduler(target, settings_path, channel.publish_status if channel else None))


class StatusLine:
    """A line that is redrawn in a terminal. Each problem is logged when it begins, and when all have ended.

    While it is entered, writes to standard error and the log do not block.
    """

    def __init__(
        self, format_line: Callable[[float], str], find_problems: Callable[[float], Iterable[str]]
    ) -> None:
        self._format_line, self._find_problems = format_line, find_problems
        self._known_problems: set[str] = set()
        self._refresh_at: float | None = None
        self._print_at = 0.0
        self._exit_stack = ExitStack()

    def __call__(self, timestamp: float) -> None:
        if self._refresh_at is None:  # the first packets of each stream need time to arrive
            self._refresh_at = timestamp + 2 * _REFRESH_INTERVAL_S
        if timestamp < self._refresh_at:
            return
        self._refresh_at = timestamp + _REFRESH_INTERVAL_S
        problems = list(self._find_problems(timestamp))
        for problem in problems:
            if problem not in self._known_problems:
                _log.warning("%s", problem)
        if self._known_problems and not problems:
            _log.info("all problems resolved")
        has_changed = self._known_problems != set(problems)
        self._known_problems = set(problems)
        line = ("TROUBLE | " if problems else "") + self._format_line(timestamp)
        if self._writer.isatty():
            self._writer.set_status(line)
        elif has_changed or timestamp >= self._print_at:
            self._print_at = timestamp + _PRINT_INTERVAL_S
            self._writer.write(f"{line}\n")

    def __enter__(self) -> StatusLine:
        self._writer = self._exit_stack.enter_context(buffer_standard_error())
        return self

    def __exit__(self, *exception: object) -> None:
        self._writer.set_status("")
        self._exit_stack.close()
