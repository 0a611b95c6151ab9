"""Runs a real-time `golazo` command in this process, on the clock of a bench of virtual boards.

The command uses its real sockets and serial port. Simulated time advances only while it waits, so the result
does not depend on the machine's load, and the command's own processing takes no time.
"""

import json
import math
import pkgutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

from golazo.league import clock, records
from golazo.league.network.receivers import LeagueReceivers
from golazo.league.network.sockets import Datagram, UdpPublisher, UdpSocket, find_free_addresses
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.radio import connection
from golazo.runtime import team_process
from golazo_tools.testbench.bench import Bench

_TICK_S = 0.001
_STEP_TIMEOUT_S = 60.0  # of the team's worker, in wall-clock time


class SimulatedClockRunner:
    """Publishes the vision of `bench`, and `referee_command` if it is set. `bench` needs a base station."""

    def __init__(self, bench: Bench, data_directory: Path) -> None:
        self._bench, self._data_directory = bench, data_directory
        self.referee_command: Command | None = None
        self.on_tick: Callable[[], None] = lambda: None
        self._vision, self._referee = find_free_addresses(2)

    def run_command(
        self, *arguments: str | Path, is_finished: Callable[[], bool] = lambda: False
    ) -> dict[str, Any]:
        """Run `golazo` with `arguments` until it exits or `is_finished()`, and return its JSON report."""
        assert self._bench.base_station is not None
        options = (
            "--vision",
            self._vision,
            "--referee",
            self._referee,
            "--robots",
            self._bench.base_station.port,
        )
        app = pkgutil.resolve_name(
            "golazo_tools.cli.main:build_app"
        )()  # as a user runs it, from the layer above
        with (
            self._replace_clock(is_finished),
            tempfile.TemporaryFile("w+") as output,
            redirect_stdout(output),
        ):
            app([*map(str, (*arguments, *options)), "--team", "blue", "--json"], standalone_mode=False)
            output.seek(0)
            report: dict[str, Any] = json.load(output)
        return report

    @contextmanager
    def _replace_clock(self, is_finished: Callable[[], bool]) -> Iterator[None]:
        bench, simulator, epoch = self._bench, self._bench.simulator, records.SIMULATED_EPOCH
        receive_datagrams = UdpSocket.receive_datagrams

        def receive_without_age(udp_socket: UdpSocket) -> Iterator[Datagram]:
            return (datagram._replace(age=0.0) for datagram in receive_datagrams(udp_socket))

        def wait_for_vision(_: LeagueReceivers, timeout: float) -> None:
            for _tick in range(math.ceil(timeout / _TICK_S) if timeout > 0 else 0):
                bench.wait(_TICK_S)
                self.on_tick()
                messages = simulator.vision()
                for message in messages:
                    vision.send_packet(records.encode_item(message, simulator.time, epoch).payload)
                if messages and self.referee_command is not None:
                    command = RefereeMessage(
                        simulator.time, Stage.NORMAL_FIRST_HALF, self.referee_command, 1, 0.0
                    )
                    referee.send_packet(records.encode_item(command, simulator.time, epoch).payload)
                if messages:
                    return

        with ExitStack() as stack:
            vision = stack.enter_context(closing(UdpPublisher(self._vision, "")))
            referee = stack.enter_context(closing(UdpPublisher(self._referee, "")))
            for context in (
                patch.dict(
                    "os.environ",
                    dict.fromkeys(("XDG_DATA_HOME", "XDG_STATE_HOME"), str(self._data_directory)),
                ),
                patch("sys.stdin", None),
                patch.object(clock, "get_time", lambda: epoch + simulator.time),
                patch.object(connection, "WallClock", lambda: bench),
                patch.object(LeagueReceivers, "wait_for_vision", wait_for_vision),
                patch.object(UdpSocket, "receive_datagrams", receive_without_age),
                patch.object(team_process, "STEP_TIMEOUT_S", _STEP_TIMEOUT_S),
                patch("golazo_tools.cli.live.watch_for_termination", lambda _: nullcontext(is_finished)),
            ):
                stack.enter_context(context)
            yield
