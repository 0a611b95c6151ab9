"""Two `play` processes through `sim` on loopback, in wall-clock time. Requires an idle machine."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

lazy from playwright.sync_api import sync_playwright

from golazo.league import records
from golazo.league.log import LogReader, RecordType
from golazo.league.network.sockets import find_free_addresses
from golazo.model.commands import RobotCommand
from golazo_tools.bench import Figure, _chromium
from golazo_tools.bench._command import GOLAZO, read_line_with_prefix

_LATENCY_RUN_S = 60
_RESTART_RUN_S = 5


class _SimulatorProcess:
    """A `sim` process with a yellow team. The caller starts the blue team."""

    def __init__(self, directory: Path, stack: ExitStack) -> None:
        self._directory, self._stack = directory, stack
        vision, referee, tracker = find_free_addresses(3)
        self._stream_options = [f"--vision={vision}", f"--referee={referee}"]
        ports = [f"--{name}-port=0" for name in ("control", "blue", "yellow", "grsim")]
        ready_line = read_line_with_prefix(
            self._start_command("sim", f"--tracker={tracker}", *ports).stdout, "ready"
        )
        self._robot_addresses = dict(re.findall(r"(\w+) ([\d.:]+)", ready_line))
        self.start_team("yellow", "--no-record")

    def start_team(self, color: str, *options: str) -> subprocess.Popen[str]:
        return self._start_command(
            "play", f"--team={color}", f"--robots=sim://{self._robot_addresses[color]}", *options
        )

    def _start_command(self, *arguments: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [*GOLAZO, *arguments, *self._stream_options, "--json"],
            cwd=self._directory,
            env=os.environ | {"XDG_STATE_HOME": str(self._directory)},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        simulator = _SimulatorProcess(Path(directory), stack)
        yield from _measure_latency(simulator)
        yield from _measure_restart(simulator, Path(directory))


def _measure_latency(simulator: _SimulatorProcess) -> Iterator[Figure]:
    """Measure the command latency of a team that records while a browser renders its viewer."""
    blue = simulator.start_team("blue", "--view", "--no-browser", "--port=0", f"--duration={_LATENCY_RUN_S}")
    # Without a GPU the page saturates every core, so it runs at the lowest priority, which is per thread.
    with ThreadPoolExecutor(initializer=os.nice, initargs=(19,)) as pool:
        pool.submit(
            _open_viewer_page, read_line_with_prefix(blue.stdout, "viewer ready").split()[3], blue
        ).result()
    report = json.loads(blue.communicate()[0].splitlines()[-1])
    for key, clock in ("delay_ms", "wall clock"), ("delay_cpu_ms", "CPU"):
        name = f"last camera packet to commands sent, {clock}"
        yield Figure(f"{name}, mean", report[key]["mean"], "ms")
        yield Figure(f"{name}, 99th percentile", report[key]["p99"], "ms", at_most=4)


def _open_viewer_page(url: str, team: subprocess.Popen[str]) -> None:
    with sync_playwright() as playwright, _chromium.launch_chromium(playwright) as browser:
        page = browser.new_page(viewport={"width": 800, "height": 500})
        page.goto(f"{url}?quality=low&camera=top")
        page.wait_for_function("() => window.golazo?.viewport.visibleShapeCount > 0")
        team.wait()


def _measure_restart(simulator: _SimulatorProcess, directory: Path) -> Iterator[Figure]:
    killed_log, restarted_log = directory / "killed.log.gz", directory / "restarted.log.gz"
    blue = simulator.start_team("blue", f"--record={killed_log}")
    read_line_with_prefix(blue.stdout, "ready")
    time.sleep(_RESTART_RUN_S)
    blue.kill()
    killed_at = time.time()
    simulator.start_team("blue", f"--record={restarted_log}", f"--duration={_RESTART_RUN_S}").communicate()
    lost_s = killed_at - max(record.time for record in LogReader(killed_log))
    yield Figure("recording lost to kill -9", lost_s, "s", at_most=1)
    first_motion_at = next(
        sent_at
        for sent_at, item in records.Decoder().items(LogReader(restarted_log), {RecordType.COMMANDS})
        if isinstance(item, records.Commands)
        and any(command != RobotCommand(command.id) for command in item.commands)
    )
    yield Figure("from kill -9 until the restarted team drives", first_motion_at - killed_at, "s", at_most=3)
