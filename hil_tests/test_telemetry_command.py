"""`golazo telemetry` in its own process, against a virtual board."""

import csv
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.radio.link import SerialLink
from golazo.radio.relay import has_relay


@pytest.fixture
def command(board):
    return [sys.executable, "-m", "golazo_tools", "telemetry", "--port", board.port]


def test_rows_go_to_standard_output_by_default(bench, command):
    with bench.in_real_time():
        result = subprocess.run([*command, "--seconds", "1"], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    assert {row["id"] for row in csv.DictReader(result.stdout.splitlines())} == {"3"}


@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_completes_the_file(bench, command, tmp_path, signal_name):
    path, partial_path = tmp_path / "table.csv", tmp_path / "table.partial.csv"
    path.write_text("old content")
    with bench.in_real_time(), subprocess.Popen([*command, "--out", path, "--overwrite"]) as process:
        while not (partial_path.exists() and partial_path.read_text().count("\n") > 3):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.05)
        assert path.read_text() == "old content"
        process.send_signal(getattr(signal, signal_name))
    assert process.returncode == 0
    assert {row["id"] for row in csv.DictReader(path.read_text().splitlines())} == {"3"}
    assert not partial_path.exists()


def test_rows_are_relayed_while_a_match_has_the_port(bench, board):
    port = bench.add_base_station().port
    command = [sys.executable, "-m", "golazo_tools", "telemetry", "--port", port, "--seconds", "2"]
    with (
        closing(SerialLink(port, bench)) as link,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process,
    ):
        while process.poll() is None:
            link.send(bench.get_time(), Color.BLUE, [RobotCommand(3, spin=4.0)])
            bench.wait(1 / 60)
            link.receive(time.monotonic())
        last_row = list(csv.DictReader(process.stdout))[-1]
    assert (process.returncode, last_row["id"], last_row["commanded"]) == (0, "3", "1")
    assert float(last_row["rad_s_front_left"]) > 0
    assert float(last_row["unix_time"]) == pytest.approx(time.time(), abs=600)
    assert not has_relay(port)
