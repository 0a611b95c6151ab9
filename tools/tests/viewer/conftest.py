"""Fixtures: a short scripted match, viewer subprocesses started by the command line, and a shared browser."""

import json
import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
lazy from playwright.sync_api import sync_playwright

from golazo import draw
from golazo.league import records
from golazo.league.log import HEADER
from golazo.model.ball_model import BallState
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.events import EventType, GameEvent
from golazo.model.field import FIELD_B
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.referee import Command, RefereeMessage, Stage, TeamInfo
from golazo.model.snapshot import Snapshot
lazy from golazo_tools.bench._chromium import find_chromium, launch_chromium

TIMEOUT_S = 300  # the first start compiles kernels, possibly on a loaded machine
FRAME_RATE_HZ = 20


def create_referee_message(time_s):
    """Return the message at `time_s`: play from 2 s, a foul at 8 s, play from 12 s, a goal at 20 s."""
    schedule = [(0, Command.STOP), (2, Command.FORCE_START), (8, Command.STOP)]
    schedule += [(12, Command.DIRECT_FREE_BLUE), (20, Command.STOP)]
    counter, (command_time, command) = max(
        (index, entry) for index, entry in enumerate(schedule) if entry[0] <= time_s
    )
    message = RefereeMessage(
        time_s, Stage.NORMAL_FIRST_HALF, command, counter, command_time, stage_time_left=300 - time_s
    )
    message.blue, message.yellow = TeamInfo("<b>Azul</b>", score=int(time_s >= 20)), TeamInfo("Sol")
    if time_s >= 8:
        message.yellow = replace(message.yellow, fouls=1)
    if 8 <= time_s < 12:
        message.events = (GameEvent(EventType.BOT_PUSHED_BOT, "1", 8.0, Color.YELLOW, 2),)
    return message


def create_frame_items(frame_index):
    """Return the items of frame `frame_index`. The ball's x is time / 10, and the drawings hold the index."""
    time_s = frame_index / FRAME_RATE_HZ
    robots = np.array([[-2, 1, 0, 0, 0, 0, 3, Color.BLUE], [3, -1, 3, 0, 0, 0, 2, Color.YELLOW]], float)
    detections = np.column_stack((robots[:, [7, 6, 0, 1, 2]], [1, 1]))
    canvas = draw.Canvas(Color.BLUE)
    with draw.onto(canvas):
        draw.text("clock.frame", (0, 2), f"frame {frame_index}")
        draw.line("attack.pass", (-2, 1), (time_s / 10, 0), draw.CYAN)
        draw.circle("attack.zone", (1, 1), 0.5)
        draw.label("roles", 3, "striker")
        draw.plot("frame", frame_index)
    return [
        *[Geometry(FIELD_B)] * (frame_index == 0),
        CameraFrame(0, frame_index, time_s, time_s, time_s, np.array([[time_s / 10, 0.0, 1.0]]), detections),
        create_referee_message(time_s),
        records.Truth(Snapshot(time_s, BallState(time_s / 10, 0.0, vx=0.1), robots)),
        records.Feedback(
            Color.BLUE, [RobotFeedback(3, time_s, True, readings={"battery_v": 24 - time_s / 100})]
        ),
        records.Commands(Color.BLUE, [RobotCommand(3, forward=0.5, dribble=1.0)]),
        records.Drawings(Color.BLUE, canvas.payload()),
    ]


@pytest.fixture(scope="session")
def match_records():
    return [
        records.encode_item(item, frame_index / FRAME_RATE_HZ, records.SIMULATED_EPOCH)
        for frame_index in range(24 * FRAME_RATE_HZ)
        for item in create_frame_items(frame_index)
    ]


@pytest.fixture(scope="session")
def match_log(match_records, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "scripted.log"
    path.write_bytes(HEADER + b"".join(record.to_bytes() for record in match_records))
    return path


@pytest.fixture(scope="session")
def wait_until():
    def poll_condition(condition):
        deadline = time.monotonic() + TIMEOUT_S
        while not (result := condition()):
            assert time.monotonic() < deadline, f"the condition was not met within {TIMEOUT_S} s"
            time.sleep(0.02)
        return result

    return poll_condition


@pytest.fixture
def find_free_port():
    def find_port(socket_type=socket.SOCK_STREAM):
        with socket.socket(type=socket_type) as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    return find_port


class ViewerSubprocess:
    """Runs `golazo view` or `golazo demo` with `arguments`, on free ports by default."""

    def __init__(self, *arguments, port=0, cwd=None):
        ports = ["--no-browser", "--port", port, "--draw-port", 0]
        command = [Path(sys.executable).with_name("golazo"), *arguments, *ports]
        self.process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, cwd=cwd)
        ready_match = re.search(r"ready at (http://\S+:(\d+)/) .*UDP (\d+)", self.process.stdout.readline())
        self.url, self.port, self.draw_port = ready_match[1], int(ready_match[2]), int(ready_match[3])

    def send_drawings(self, *datagrams):
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            for datagram in datagrams:
                client.sendto(datagram, ("127.0.0.1", self.draw_port))

    def get_drawings(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}api/drawings", timeout=TIMEOUT_S) as response:
            return json.load(response)

    def stop(self):
        """Terminate the process, and return its unread standard output."""
        self.process.terminate()
        return self.process.communicate(timeout=TIMEOUT_S)[0] if not self.process.stdout.closed else ""


@pytest.fixture(scope="module")
def start_viewer():
    with ExitStack() as stack:

        def start_subprocess(*arguments, **options):
            viewer = ViewerSubprocess(*arguments, **options)
            stack.callback(viewer.stop)
            return viewer

        yield start_subprocess


@pytest.fixture(scope="module")
def browser(report_missing):
    if not find_chromium():
        report_missing("chromium is not on PATH: install it to test the viewer's page")
    with sync_playwright() as playwright, launch_chromium(playwright) as chromium:
        yield chromium
