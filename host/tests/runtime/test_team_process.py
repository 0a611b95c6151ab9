"""A strategy that misbehaves in the worker process. Each hang lasts until the test ends it."""

import threading
import time
from contextlib import closing

import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.field import FIELD_B
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.game import Phase
from golazo.model.referee import Command
from golazo.model.settings import Settings
from golazo.runtime.backlog import MAX_MESSAGE_AGE_S, drop_stale_messages
from golazo.runtime.supervisor import TeamSupervisor
from golazo.runtime.team_process import STEP_TIMEOUT_S, TeamProcess

WAIT_TIMEOUT_S = 120
STOP_COMMANDS = [RobotCommand(0), RobotCommand(1)]
STRATEGY_SOURCE = """\
import ctypes, os, resource, socket, sys, threading, time
from pathlib import Path
from golazo.model.geometry import Vec
from golazo.motion.order import Order
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
def strategy(world, settings):
    mode = next((path.name for path in FLAGS.iterdir()), "")
    flag, lock, (reader, writer) = FLAGS / mode, threading.Lock(), socket.socketpair()
    command = f"while [ -e {flag} ]; do sleep 0.02; done".encode()
    if mode in ("lock", "socket"):
        lock.acquire()
        threading.Thread(target=lambda: (os.system(command), lock.release(), writer.send(b"x"))).start()
    while mode == "busy_loop" and os.access(flag, os.F_OK): pass
    while mode == "sleep" and os.access(flag, os.F_OK): time.sleep(0.1)
    if mode == "lock": lock.acquire()
    if mode == "socket": reader.recv(1)
    if mode == "c_call": ctypes.PyDLL(None).system(command)
    if mode == "slow_step": time.sleep(0.15)
    if mode == "exception": 1 / 0
    if mode == "system_exit": sys.exit(3)
    if mode == "interrupt": raise KeyboardInterrupt
    if mode == "segfault": ctypes.string_at(0)
    if mode == "exit_with_child": os._exit(7 if os.fork() else os.system(command))
    is_late = mode != ""
    return {id: Order(Vec(2, 2), 0.0, dribble=float(is_late)) for id in world.ours}
"""


class Harness:
    """Steps a supervisor on a simulated clock, and keeps all commands that it returned."""

    def __init__(self, team_process, flag_directory, camera_frame, referee_message):
        self.team_process, self.flag_directory = team_process, flag_directory
        self.create_frame, self.create_referee_message = camera_frame, referee_message
        self.supervisor = TeamSupervisor(team_process, "Golazo", Color.BLUE)
        self.supervisor.handle_messages([Geometry(FIELD_B)])
        self.now, self.history, self.referee_options = 1.8e9, [], {}

    def step_until(self, condition):
        deadline = time.monotonic() + WAIT_TIMEOUT_S
        while True:
            self.now += 1 / 60
            self.supervisor.handle_messages(
                [self.create_frame(self.now), self.create_referee_message(self.now, **self.referee_options)]
            )
            self.history.append(self.supervisor.step(self.now))
            self.supervisor.write_records(self.now, self.history[-1])
            if condition():
                return
            assert time.monotonic() < deadline, self.supervisor.recent_fault
            time.sleep(0.005)

    def is_driving(self):
        return any(command.forward for command in self.history[-1])

    def step_until_fault(self, mode, expected_cause):
        line = STRATEGY_SOURCE[: STRATEGY_SOURCE.index(f'mode == "{mode}"')].count("\n") + 1
        (self.flag_directory / mode).touch()
        expected = f"mine.py, line {line}: {expected_cause}"
        self.step_until(lambda: str(self.supervisor.recent_fault).startswith(expected))


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    flag_directory, file = tmp_path_factory.mktemp("flags"), tmp_path_factory.mktemp("strategy") / "mine.py"
    file.write_text(f"{STRATEGY_SOURCE}FLAGS = Path({str(flag_directory)!r})\n")
    with closing(TeamProcess(Settings(), f"{file}:strategy")) as team_process:
        reader = threading.Thread(target=team_process.output.makefile().read, daemon=True)
        reader.start()
        team_process.wait_until_loaded()
        yield team_process, flag_directory
    team_process.output.close()


@pytest.fixture
def harness(worker, camera_frame, referee_message):
    harness = Harness(*worker, camera_frame, referee_message)
    harness.step_until(harness.is_driving)
    yield harness
    for flag in harness.flag_directory.iterdir():
        flag.unlink()


@pytest.mark.parametrize(
    ("mode", "expected_cause"),
    [
        *((mode, "step timeout") for mode in ("busy_loop", "sleep", "lock", "socket", "c_call", "slow_step")),
        ("exception", "ZeroDivisionError"),
        ("system_exit", "SystemExit: 3"),
        ("interrupt", "KeyboardInterrupt"),
        ("segfault", "team process ended (Segmentation fault)"),
    ],
)
def test_robots_stop_during_fault_and_resume_without_late_commands(harness, mode, expected_cause):
    fault_count, first_index = harness.supervisor.fault_count, len(harness.history)
    harness.step_until_fault(mode, expected_cause)
    end_index = len(harness.history) + 20
    harness.step_until(lambda: len(harness.history) == end_index)
    assert all(commands == STOP_COMMANDS for commands in harness.history[first_index:])
    assert harness.supervisor.fault_count > fault_count

    (harness.flag_directory / mode).unlink()
    harness.step_until(harness.is_driving)
    assert not any(command.dribble for commands in harness.history for command in commands)
    harness.step_until(lambda: harness.supervisor.recent_fault is None)


def test_halt_during_a_hang_applies_to_the_first_step_after_it(harness):
    harness.step_until_fault("sleep", "step timeout")
    harness.referee_options = {"command": Command.HALT, "counter": 2}
    first_index = len(harness.history)
    harness.step_until(lambda: len(harness.history) > first_index + 30)
    (harness.flag_directory / "sleep").unlink()
    harness.step_until(lambda: harness.supervisor.world.game.phase is Phase.HALT)
    assert all(commands == STOP_COMMANDS for commands in harness.history[first_index:])


def test_worker_exit_is_detected_while_its_child_holds_the_channel(harness):
    (harness.flag_directory / "exit_with_child").touch()
    harness.step_until(lambda: "exit status 7" in str(harness.supervisor.recent_fault))
    assert harness.history[-1] == STOP_COMMANDS


def test_step_time_is_wall_time(harness):
    harness.step_until_fault("slow_step", "step timeout")
    harness.step_until(lambda: harness.team_process.get_recent_step_time() >= 0.15)
    harness.step_until(lambda: not harness.team_process.is_overdue)
    assert harness.team_process.step_times.summarize_ms()["max"] >= 150


def test_step_timeout_leaves_one_slow_camera_period_of_the_stop_budget():
    assert STEP_TIMEOUT_S + 1 / 25 < 0.1


def test_load_error_is_raised_in_the_parent(tmp_path):
    with closing(TeamProcess(Settings(), f"{tmp_path}/missing.py:strategy")) as process, process.output:
        with pytest.raises(UserError, match=r"missing\.py does not exist"):
            process.wait_until_loaded()
        assert process.fault_count == 0


def test_backlog_keeps_recent_frames_and_every_referee_command(camera_frame, referee_message):
    commands = [Command.STOP, Command.PREPARE_KICKOFF_BLUE, Command.NORMAL_START]
    backlog = [Geometry(FIELD_B)]
    for index in range(600):
        now, counter = index / 60, index // 200
        backlog += [camera_frame(now), referee_message(now, commands[counter], counter=counter)]
        backlog = drop_stale_messages(backlog, now)
    frame_ages = [now - message.received for message in backlog if isinstance(message, CameraFrame)]
    assert min(frame_ages) == 0
    assert max(frame_ages) <= MAX_MESSAGE_AGE_S
    assert (
        list(dict.fromkeys(message.command for message in backlog if hasattr(message, "command"))) == commands
    )
    assert backlog[0] == Geometry(FIELD_B)
    assert len(backlog) < 40
