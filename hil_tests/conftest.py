"""Fixtures for host and firmware together: on virtual boards, or with --port on a real robot on a stand."""

import math
from pathlib import Path

import pytest

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.radio.connection import Connection
from golazo.radio.link import SerialLink
from golazo.radio.remote_robot import RemoteRobot
from golazo_tools.flash.board_file import load_board
from golazo_tools.flash.boards import NUCLEO, SUPPORTED_BOARDS
from golazo_tools.testbench.emulator.requirements import validate_emulation

FRAME_RATE_HZ = 60


def pytest_addoption(parser):
    parser.addoption("--port", help="serial port of a real robot on a stand, or of its base station")
    parser.addoption("--robot-id", type=int, help="id of the robot, if --port is a base station")
    parser.addoption("--image", help="emulate this NUCLEO_F767ZI image of MicroPython, a .hex or .dfu file")
    parser.addoption(
        "--board",
        help="run every test on this virtual board, a supported board's name or a board file; by default"
        " they run on the Nucleo, and those marked all_boards on every supported board",
    )


def pytest_configure(config):
    if image := config.getoption("--image", None):
        try:
            validate_emulation(Path(image), load_board(config.getoption("--board") or NUCLEO.name))
        except UserError as error:
            pytest.exit(str(error), returncode=2)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not item.config.getoption("--image", None):
        return (yield)
    from golazo_tools.testbench.board import UnsupportedByEmulatorError

    try:
        return (yield)
    except UnsupportedByEmulatorError as error:
        pytest.skip(str(error))


def pytest_generate_tests(metafunc):
    if "board_definition" not in metafunc.fixturenames:
        return
    if board := metafunc.config.getoption("--board", None):
        try:
            definitions = [load_board(board)]
        except UserError as error:
            pytest.exit(str(error), returncode=2)
    elif metafunc.definition.get_closest_marker("all_boards") and not metafunc.config.getoption(
        "--image", None
    ):
        definitions = [board.definition for board in SUPPORTED_BOARDS.values()]
    else:
        definitions = [NUCLEO]
    metafunc.parametrize("board_definition", definitions, ids=lambda board: board.name, indirect=True)


@pytest.fixture
def board_definition(request):
    """The board under test."""
    marker = request.node.get_closest_marker("nucleo_only")
    if marker and request.param.base != NUCLEO.base:
        pytest.skip(f"specific to the Nucleo: {marker.args[0]}")
    return request.param


@pytest.fixture
def bench(request, board_definition):
    if request.config.getoption("--port"):
        pytest.skip("needs an injected fault, a simulated ball or access to the pins")
    from golazo_tools.testbench.bench import Bench

    with Bench(board=board_definition, image=request.config.getoption("--image")) as bench:
        yield bench


@pytest.fixture
def board(bench):
    """Virtual robot 3, on a stand."""
    return bench.add_robot(3, suspended=True)


@pytest.fixture
def remote(bench, board):
    """A client for `board`, connected through a base station."""
    bench.add_base_station()
    return bench.remote(3)


@pytest.fixture
def link(bench, board):
    """A match's link to `board`, through a base station."""
    link = SerialLink(bench.add_base_station().port, bench)
    yield link
    link.close()


@pytest.fixture
def run_link(bench):
    """Return a function that sends `commands` over a link at 60 Hz, and returns the feedback."""

    def run_frames(link, commands, duration_s, *, clock=bench, after_frame=lambda: None):
        feedback = []
        for _ in range(round(duration_s * FRAME_RATE_HZ)):
            link.send(clock.get_time(), Color.BLUE, commands)
            clock.wait(1 / FRAME_RATE_HZ)
            feedback += link.receive(clock.get_time())
            after_frame()
        return feedback

    return run_frames


@pytest.fixture
def other_host(bench, board, remote, monkeypatch):
    """A second host, which commands `board` by USB whenever the bench's time advances."""
    robot, wait = RemoteRobot(bench.connect(board)), bench.wait

    def command_and_wait(seconds):
        for _ in range(step_count := math.ceil(seconds / 0.01)):
            robot.set_velocity()
            wait(seconds / step_count)

    monkeypatch.setattr(bench, "wait", command_and_wait)
    bench.wait(0.05)
    return robot


@pytest.fixture
def robot(request, board_definition):
    """A client for the real robot if --port is set, else `remote`."""
    port = request.config.getoption("--port")
    if not port:
        yield request.getfixturevalue("remote")
        return
    with (
        Connection(port) as connection,
        RemoteRobot(connection, request.config.getoption("--robot-id")) as robot,
    ):
        robot.wait(1.2)  # until the previous test's commands have timed out
        robot.clear_faults()
        yield robot
