"""Runs a real-time command in lockstep with virtual boards, by replacing its clocks."""

import runpy
import select
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from tempfile import TemporaryFile
from types import SimpleNamespace
from unittest.mock import patch

from golazo.league.network.receivers import LeagueReceivers
from golazo.model.errors import UserError
from golazo_tools.testbench.bench import Bench

_STEP_S = 0.002  # between polls of the vision socket
_STEP_TIMEOUT_S = 600.0  # of wall time, for a team process that the machine's load delays


def run_on_bench_clock(
    bench: Bench, arguments: Sequence[str], on_step: Callable[[], None], typed_input: bytes = b""
) -> str:
    """Run `golazo ARGUMENTS` in this process, and return its standard output.

    Time advances only while the command waits, so its computation takes no simulated time. Sockets, serial
    ports and processes are the real ones. `on_step` publishes the camera frames that are due.
    """

    def wait_for_vision(receivers: LeagueReceivers, timeout: float) -> None:
        deadline = bench.get_time() + timeout
        while True:
            bench.wait(_STEP_S)
            on_step()
            if bench.get_time() >= deadline or select.select(receivers.vision.listener.sockets, (), (), 0)[0]:
                return

    chunks = iter([typed_input])
    replacements = {
        "sys.argv": ["golazo", *arguments],
        "golazo.league.clock.get_time": bench.get_time,
        "golazo.league.network.receivers.LeagueReceivers.wait_for_vision": wait_for_vision,
        "golazo.league.network.sockets.time": SimpleNamespace(time=lambda: 0.0),  # no datagram has an age
        "golazo.radio.connection.WallClock": lambda: bench,
        "golazo.runtime.team_process.STEP_TIMEOUT_S": _STEP_TIMEOUT_S,
        "golazo_tools.cli.terminal.read_available_input": lambda max_bytes: next(chunks, b""),
    }
    with ExitStack() as stack:
        for target, replacement in replacements.items():
            stack.enter_context(patch(target, replacement))
        output = stack.enter_context(TemporaryFile("w+"))
        stack.enter_context(redirect_stdout(output))
        try:
            runpy.run_module("golazo_tools")
        except SystemExit as end:
            if end.code:
                raise UserError(f"golazo {arguments[0]} exited with status {end.code}: see above") from None
        output.seek(0)
        return output.read()
