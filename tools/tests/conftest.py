import logging
import os
import subprocess
import sys

import numpy as np
import pytest

from golazo.league import records
from golazo.league.log import HEADER
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A
from golazo.model.geometry import Vec
from golazo_tools.cli.main import main
lazy from golazo_tools.simulator.simulator import Simulator


@pytest.fixture
def run_golazo(monkeypatch, capsys):
    """Return a function that runs a command in this process and returns its exit status and output."""
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["golazo", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        output = capsys.readouterr()
        return exit_info.value.code or 0, output.out + output.err

    return run_command


@pytest.fixture(scope="session")
def run_golazo_process():
    """Return a function that runs the Python code `setup` and then a command, in a new process."""

    def run_process(*arguments, setup="", cwd=None, stdout=subprocess.PIPE):
        command = [sys.executable, "-B", "-c", setup + "import golazo_tools.__main__", *arguments]
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
        return subprocess.run(
            command, cwd=cwd, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=600
        )

    return run_process


@pytest.fixture(scope="session")
def record_driving(tmp_path_factory):
    """Return a function that records blue robots 0, 1, ... with `specs`, which drive in all directions."""

    def record_robots(specs, duration_s=90, start_time=1000.0):
        simulator, rng = Simulator(FIELD_A, seed=1), np.random.default_rng(1)
        simulator.place_ball(Vec(5, 4))
        for robot_id, spec in enumerate(specs):
            simulator.place_robot(Color.BLUE, robot_id, Vec(3 * robot_id - 3, 0), spec=spec)
        times = np.arange(60 * duration_s)[:, None, None] / 60
        frequencies, phases = rng.uniform(0.8, 1.2, (3, 3)) * (1, 2, 5), rng.uniform(0, 6, (3, 3))
        velocities = np.sin(times * frequencies + phases) @ (0.7, 0.4, 0.15) * (1, 1, 0.7)
        data = bytearray(HEADER)
        for velocity in velocities.tolist():
            commands = [RobotCommand(robot_id, *velocity) for robot_id in range(len(specs))]
            feedback = simulator.attach_telemetry(Color.BLUE, simulator.feedback(Color.BLUE))
            for item in records.Feedback(Color.BLUE, feedback), records.Commands(Color.BLUE, commands):
                data += records.encode_item(item, simulator.time, start_time).to_bytes()
            simulator.command(Color.BLUE, commands)
            simulator.advance(1 / 60)
        path = tmp_path_factory.mktemp("driving") / f"{start_time:.0f}.log"
        path.write_bytes(data)
        return path

    return record_robots
