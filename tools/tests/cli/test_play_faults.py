"""`golazo play` in a pseudo-terminal against `golazo sim`, with a faulty strategy."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
import termios
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from golazo.league import records
from golazo.league.codecs import simulation
from golazo.league.log import LogReader, RecordType
from golazo.league.network.sockets import find_free_addresses
from golazo.model.commands import RobotCommand

GOLAZO = Path(sys.executable).with_name("golazo")
WAIT_TIMEOUT_S = 300  # the first start compiles the kernels
STRATEGY_SOURCE = """\
import logging, os, re, warnings
def hang(world, settings):
    re.match("(a+)+$", "a" * 99 + "b")
def prompt(world, settings):
    raise ValueError(input("name? "))
def flood(world, settings):
    print(("x" * 99 + "\\n") * 1000)
    logging.warning("a log line"), warnings.warn(str(world.time)), os.write(1, b"raw\\n")
    with open("steps", "a") as file: file.write(".")
    return {}
"""


@pytest.fixture(scope="module")
def stream_options():
    vision, referee, tracker = find_free_addresses(3)
    options = [f"--vision={vision}", f"--referee={referee}"]
    ports = [f"--{name}-port=0" for name in ("control", "blue", "yellow", "grsim")]
    command = [GOLAZO, "sim", "--division=b", f"--tracker={tracker}", *options, *ports]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as simulator:
        assert simulator.stdout.readline().startswith(b"ready")
        yield options
        simulator.kill()


class PlayProcess:
    """Collects the terminal output and the robot commands of one `golazo play`."""

    def __init__(self, stack, directory, options):
        (directory / "mine.py").write_text(STRATEGY_SOURCE)
        self.robots = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self.robots.bind(("127.0.0.1", 0))
        self.robots.setblocking(False)
        self.master, self.slave = pty.openpty()
        os.set_blocking(self.master, False)
        for descriptor in self.master, self.slave:
            stack.callback(os.close, descriptor)
        robots_option = f"--robots=sim://127.0.0.1:{self.robots.getsockname()[1]}"
        self.process = subprocess.Popen(
            [GOLAZO, "play", "--team=blue", "--record=play.log.gz", "--json", robots_option, *options],
            cwd=directory,
            env=os.environ | {"XDG_STATE_HOME": str(directory)},
            stdin=self.slave,
            stdout=subprocess.PIPE,
            stderr=self.slave,
            start_new_session=True,
        )
        stack.enter_context(self.process)
        stack.callback(self.process.kill)
        self.output, self.packets = "", []

    def wait_until(self, condition):
        deadline = time.monotonic() + WAIT_TIMEOUT_S
        while not condition():
            assert self.process.poll() is None, self.output[-2000:]
            assert time.monotonic() < deadline, self.output[-2000:]
            time.sleep(0.01)
            with suppress(BlockingIOError):
                while True:
                    self.output += os.read(self.master, 2**16).decode(errors="replace")
            with suppress(BlockingIOError):
                while True:
                    drives = simulation.decode_commands(self.robots.recv(2**16))
                    self.packets.append([drive.command for drive in drives])

    def wait_for_packets(self, count):
        expected_count = len(self.packets) + count
        self.wait_until(lambda: len(self.packets) >= expected_count)

    def pause_terminal(self):
        termios.tcflow(self.slave, termios.TCOOFF)

    def end_with_signal(self, signal_number):
        os.killpg(self.process.pid, signal_number)
        report = json.loads(self.process.communicate(timeout=WAIT_TIMEOUT_S)[0])
        assert self.process.returncode == 0
        return report


@pytest.fixture
def start_play(tmp_path, stream_options):
    with ExitStack() as stack:
        yield lambda name: PlayProcess(stack, tmp_path, [*stream_options, f"--strategy=mine.py:{name}"])


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_signal_ends_play_while_a_c_call_hangs_and_the_terminal_is_paused(
    start_play, tmp_path, signal_number
):
    play = start_play("hang")
    play.wait_until(lambda: re.search(r"TROUBLE \| mine.py, line 3: step timeout.*frame \d{3}", play.output))
    play.pause_terminal()
    play.wait_for_packets(60)
    report = play.end_with_signal(signal_number)

    # Without the tracker, every id in the camera frames is stopped, including misread ones.
    def is_team_stopped(commands):
        are_all_stops = all(command == RobotCommand(command.id) for command in commands)
        return are_all_stops and {command.id for command in commands} >= set(range(6))

    assert is_team_stopped(play.packets[-1])
    assert (report["faults"], report["timeouts"] > 0) == (1, True)
    log = LogReader(tmp_path / "play.log.gz")
    recorded = [item.commands for _, item in records.Decoder().items(log, {RecordType.COMMANDS})]
    assert (log.truncated, log.damaged, is_team_stopped(recorded[-1])) == (False, 0, True)


def test_input_call_is_reported_and_receives_the_typed_line(start_play):
    play = start_play("prompt")
    play.wait_until(lambda: "TROUBLE | mine.py, line 5: step timeout" in play.output)
    os.write(play.master, b"typed\n")
    play.wait_until(lambda: "mine.py, line 5: ValueError: typed" in play.output)
    assert play.end_with_signal(signal.SIGTERM)["faults"] > 0


def test_output_to_a_paused_terminal_blocks_neither_loop_nor_strategy(start_play, tmp_path):
    play = start_play("flood")
    play.wait_until(lambda: all(text in play.output for text in ("a log line", "UserWarning", "raw")))
    play.pause_terminal()
    step_file = tmp_path / "steps"
    play.wait_until(step_file.exists)
    expected_step_count = step_file.stat().st_size + 40  # 4 MB of output
    play.wait_until(lambda: step_file.stat().st_size >= expected_step_count)
    play.wait_for_packets(10)
    termios.tcflow(play.slave, termios.TCOON)
    play.wait_until(lambda: "lines dropped" in play.output)
    assert play.end_with_signal(signal.SIGTERM)["dropped_lines"] > 0
