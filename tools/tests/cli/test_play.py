"""`golazo play`, `sim` and `doctor` as subprocesses on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from golazo.league import records
from golazo.league.log import LogReader, RecordType
from golazo.league.network.sockets import find_free_addresses
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec

GOLAZO = Path(sys.executable).with_name("golazo")
WAIT_TIMEOUT_S = 300  # the first start compiles the kernels


@pytest.fixture
def start_command(tmp_path):
    """Return a function that starts a command and returns its process, with the ready line in `ready`."""
    processes = []

    def start_process(*arguments):
        stderr_path = tmp_path / f"{len(processes)}.txt"
        with stderr_path.open("w") as file:
            process = subprocess.Popen(
                [GOLAZO, *arguments, "--json"],
                cwd=tmp_path,
                env=os.environ | {"XDG_STATE_HOME": str(tmp_path)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=file,
                start_new_session=True,
            )
        processes.append(process)
        process.ready = wait_until(
            lambda: re.search("^(ready|listening).*\n", stderr_path.read_text(), re.M), process
        )[0]
        return process

    yield start_process
    for process in processes:
        process.kill()
        process.communicate()


def wait_until(condition, process):
    deadline = time.monotonic() + WAIT_TIMEOUT_S
    while not (result := condition()):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def read_report(process):
    return json.loads(process.communicate(timeout=WAIT_TIMEOUT_S)[0])


def has_ball_left_center(log):
    truths = records.Decoder().items(LogReader(log), {RecordType.TRUTH}) if log.stat().st_size > 16 else ()
    return any(Vec(*truth.snapshot.ball[:2]).length > 0.5 for _, truth in truths)


def test_two_teams_play_through_sim_and_shut_down_cleanly_on_signals(start_command, tmp_path):
    vision, referee, tracker = map(str, find_free_addresses(3))
    stream_options = "--vision", vision, "--referee", referee
    ports = [f"--{name}-port=0" for name in ("control", "blue", "yellow", "grsim")]
    sim = start_command(
        "sim",
        "--division=b",
        "--yellow-name=Golazo",
        "--record=sim.log",
        f"--tracker={tracker}",
        *stream_options,
        *ports,
    )
    robots = {
        color: "--robots=sim://" + re.search(f"{color.label} ([\\d.:]+)", sim.ready)[1] for color in Color
    }

    findings = read_report(start_command("doctor", *stream_options, "--duration=1.5"))["findings"]
    assert any("we are yellow" in finding["text"] for finding in findings)

    teams = {
        Color.BLUE: start_command("play", "--team=blue", *stream_options, robots[Color.BLUE]),
        Color.YELLOW: start_command("play", *stream_options, robots[Color.YELLOW]),
    }
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:

        def send_malformed_packet_and_check_ball():  # one datagram alone can be lost on a loaded machine
            sender.sendto(b"\xff not a packet", ("127.0.0.1", int(vision.split(":")[1])))
            return has_ball_left_center(tmp_path / "sim.log")

        wait_until(send_malformed_packet_and_check_ball, sim)
    os.killpg(teams[Color.BLUE].pid, signal.SIGINT)  # as Ctrl-C does
    teams[Color.YELLOW].terminate()
    reports = {color: read_report(process) for color, process in teams.items()}
    sim.terminate()

    assert read_report(sim)["garbled"] == 0
    # The ports are shared, so a concurrent test's stream can add to the malformed packets.
    assert sum(report["garbled"] for report in reports.values()) >= 1
    for color, report in reports.items():
        assert (teams[color].returncode, report["team"], report["faults"]) == (0, color.label, 0)
        log = LogReader(tmp_path / report["recording"])
        sent = [item.commands for _, item in records.Decoder().items(log, {RecordType.COMMANDS})]
        assert (log.truncated, log.damaged) == (False, 0)
        assert {command.id for commands in sent for command in commands if abs(command.forward) > 0.2} >= {
            1,
            2,
            3,
        }
        assert sent[-1] == [RobotCommand(command.id) for command in sent[-1]]
