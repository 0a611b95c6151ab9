"""Saving a strategy or settings file while the team runs, in this process and in the worker process."""

import threading
import time
from contextlib import ExitStack, closing

import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.model.settings.file import load_settings
from golazo.runtime import team_reload
from golazo.runtime.reload_scheduler import ReloadScheduler
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory
from golazo.runtime.team_executor import InProcessExecutor
from golazo.runtime.team_process import TeamProcess
from golazo.runtime.team_reload import InProcessReloader
from golazo.runtime.worker_protocol import ReloadRequest

WAIT_TIMEOUT_S = 120
STRATEGY_SOURCE = """\
from golazo import Order, Vec
from levels import LEVEL
def strategy(world, settings):
    return {id: Order(Vec(2, 2), 0.0, dribble=LEVEL) for id in world.ours}
"""


class ReloadHarness:
    """Steps a team whose dribbler command is the `LEVEL` of the sibling module that is in effect."""

    def __init__(self, directory, stack, camera_frame, referee_message):
        self.directory, self.stack = directory, stack
        self.create_frame, self.create_referee_message = camera_frame, referee_message
        self.now, self.commands, self.statuses = 1.8e9, [], []

    def start_team(self, *, in_worker=False):
        for name, text in {"mine.py": STRATEGY_SOURCE, "levels.py": "LEVEL = 0.25", "team.toml": ""}.items():
            self.save_file(name, text)
        name, settings_path = f"{self.directory}/mine.py:strategy", self.directory / "team.toml"
        if in_worker:
            executor = target = TeamProcess(load_settings(settings_path), name)
            self.stack.callback(executor.output.close)
            self.stack.callback(executor.close)
            threading.Thread(target=executor.output.makefile().read, daemon=True).start()
            executor.wait_until_loaded()
        else:
            executor = InProcessExecutor(create_team_factory(load_settings(settings_path), name))
            target = InProcessReloader([executor])
        self.supervisor = TeamSupervisor(executor, "Golazo", Color.BLUE)
        self.supervisor.handle_messages([Geometry(FIELD_B)])
        scheduler = ReloadScheduler(target, settings_path, lambda _, status: self.statuses.append(status))
        self.scheduler = self.stack.enter_context(closing(scheduler))
        self.wait_for_level(0.25)

    def save_file(self, name, text):
        temporary_path = self.directory / f"{name}.tmp"
        temporary_path.write_text(text)
        temporary_path.replace(self.directory / name)

    def step_until(self, condition):
        deadline = time.monotonic() + WAIT_TIMEOUT_S
        while True:
            self.now += 1 / 60
            self.supervisor.handle_messages(
                [self.create_frame(self.now), self.create_referee_message(self.now)]
            )
            self.commands = self.supervisor.step(self.now)
            self.supervisor.write_records(self.now, self.commands)
            self.scheduler.process_changes()
            if condition():
                return
            assert time.monotonic() < deadline, self.scheduler.error
            time.sleep(0.005)

    def wait_for_level(self, level):
        self.step_until(lambda: {command.dribble for command in self.commands} == {level})

    def wait_for_error(self, text):
        self.step_until(lambda: text in (self.scheduler.error or ""))


@pytest.fixture
def harness(tmp_path, camera_frame, referee_message):
    with ExitStack() as stack:
        yield ReloadHarness(tmp_path, stack, camera_frame, referee_message)


def test_saves_by_rename_and_in_place_keep_the_team(harness):
    harness.start_team()
    team = harness.supervisor.team
    perception, kickers = team.perception, team.kickers
    harness.save_file("levels.py", "LEVEL = 0.50")
    harness.wait_for_level(0.5)
    assert harness.statuses == [{"message": "reloaded levels.py", "isError": False, "count": 1}]
    (harness.directory / "mine.py").write_text(STRATEGY_SOURCE.replace("=LEVEL", "=LEVEL * 2"))
    harness.wait_for_level(1.0)
    assert (harness.supervisor.team, team.perception, team.kickers) == (team, perception, kickers)
    harness.supervisor.restart_team()
    harness.wait_for_level(1.0)


@pytest.mark.parametrize(
    ("name", "text", "expected_error"),
    [
        ("levels.py", "LEVEL = 1\ndef (", "levels.py, line 2: SyntaxError"),
        ("levels.py", "LEVEL = 1\n1 / 0", "levels.py, line 2: ZeroDivisionError"),
        ("mine.py", "\nraise KeyboardInterrupt", "mine.py, line 2: KeyboardInterrupt"),
        ("mine.py", None, "mine.py does not exist"),
        ("team.toml", None, "team.toml: No such file"),
        (
            "team.toml",
            "[motion]\n# max_speed = 3\nmax_speed = 99",
            "team.toml, line 3: motion.max_speed = 99",
        ),
        ("team.toml", 'name = "X"\n[motion]\nmax_speed = 1', "changing name needs a restart"),
        ("team.toml", "[robot]\nmax_kick_speed = 4", "changing robot.max_kick_speed needs a restart"),
    ],
)
def test_broken_file_changes_nothing_until_it_is_corrected(harness, name, text, expected_error):
    harness.start_team()
    path, settings = harness.directory / name, harness.supervisor.team.settings
    original_text = path.read_text()
    if text is None:
        path.unlink()
    else:
        harness.save_file(name, text)
    harness.wait_for_error(expected_error)
    harness.wait_for_level(0.25)
    assert harness.statuses[-1]["isError"]
    assert harness.supervisor.team.settings is settings
    harness.save_file(name, original_text)
    harness.step_until(lambda: harness.scheduler.error is None)


def test_module_that_is_created_after_its_import_is_loaded(harness):
    harness.start_team()
    harness.save_file("levels.py", "from later import LEVEL")
    harness.wait_for_error("ModuleNotFoundError")
    harness.save_file("later.py", "LEVEL = 0.75")
    harness.wait_for_level(0.75)


def test_motion_limit_reaches_the_commands_and_keeps_the_strategy(harness):
    harness.start_team()
    executor = harness.supervisor.executor
    strategy = executor.make_team.strategy

    def get_max_speed():
        return max(abs(complex(command.forward, command.left)) for command in harness.commands)

    harness.step_until(lambda: get_max_speed() > 0.3)
    harness.save_file(
        "team.toml", "[motion]\nmax_speed = 0.05\nposition_p = 0\nposition_i = 0\nposition_d = 0"
    )
    harness.step_until(lambda: harness.scheduler.reload_count and 0 < get_max_speed() < 0.1)
    assert executor.team.settings.motion.max_speed == 0.05
    assert executor.make_team.strategy is strategy


def test_endless_import_times_out(harness, monkeypatch):
    harness.start_team()
    monkeypatch.setattr(team_reload, "LOAD_TIMEOUT_S", 0.2)
    harness.save_file("levels.py", "while True: pass")
    reply = InProcessReloader([harness.supervisor.executor]).reload_teams(ReloadRequest(None, True))
    assert "loading took over 0.2 s" in reply.error


def test_worker_stops_the_robots_during_a_slow_reload_and_survives_a_broken_file(harness):
    harness.start_team(in_worker=True)
    flag = harness.directory / "loading"
    source = f"import os, time\nopen({str(flag)!r}, 'w').close()\n"
    source += f"while os.path.exists({str(flag)!r}): time.sleep(0.01)\nLEVEL = 0.5"
    harness.save_file("levels.py", source)
    harness.step_until(flag.exists)
    harness.step_until(lambda: True)
    assert harness.commands == [RobotCommand(0), RobotCommand(1)]
    flag.unlink()
    harness.wait_for_level(0.5)
    harness.save_file("levels.py", "def (")
    harness.wait_for_error("levels.py, line 1: SyntaxError")
    harness.wait_for_level(0.5)


def test_refused_save_is_reported_and_not_applied(harness):
    harness.start_team()
    harness.scheduler.refusal = "a game controller has taken over"
    harness.save_file("levels.py", "LEVEL = 0.5")
    harness.wait_for_error("a game controller has taken over")
    harness.wait_for_level(0.25)
    assert harness.scheduler.reload_count == 0
