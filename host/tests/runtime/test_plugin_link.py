import time
from contextlib import closing

import pytest

from golazo import Color, RobotCommand, Settings, UserError
from golazo.league import clock
from golazo.runtime.connections import open_link
from golazo_tools.diagnostics.link_contract import LinkContract

SOURCE = """\
import ctypes, os, sys, time
from pathlib import Path
from golazo import RobotFeedback
TRIGGER, LOG = Path(__file__).with_name("trigger"), Path(__file__).with_name("log")
class Radio:
    problem = None
    def __init__(self, settings):
        self.name, self.pending = settings.name, []
    def send(self, now, color, commands):
        if TRIGGER.exists():
            FAILURE
        with LOG.open("a") as file:
            print(self.name, color.name, commands[0].forward, file=file)
        self.pending = [RobotFeedback(commands[0].id, now, True, readings={"battery_v": 15})]
    def receive(self, now):
        feedback, self.pending = self.pending, []
        return feedback
    def close(self):
        LOG.with_name("closed").touch()
"""


def write_plugin(directory, failure="pass", source=SOURCE):
    (directory / "radio.py").write_text(source.replace("FAILURE", failure))
    return f"{directory / 'radio.py'}:Radio"


def run_frames_until(link, condition, forward=1.0):
    """Run frames until `condition(feedback)` is true, and return the most CPU seconds that one took."""
    deadline, max_duration = time.monotonic() + 30, 0.0
    while True:
        started_at = time.thread_time()
        feedback = link.receive(clock.get_time())
        link.send(clock.get_time(), Color.YELLOW, [RobotCommand(3, forward)])
        max_duration = max(max_duration, time.thread_time() - started_at)
        if condition(feedback):
            return max_duration
        assert time.monotonic() < deadline, link.problem
        time.sleep(0.01)


def test_plugin_gets_settings_and_commands_and_is_closed_after_the_last(tmp_path):
    with closing(open_link(write_plugin(tmp_path), Settings(name="Lions"))) as link:
        run_frames_until(link, lambda feedback: feedback and feedback[0].readings == {"battery_v": 15.0})
        link.send(clock.get_time(), Color.YELLOW, [RobotCommand(3)])
    lines = (tmp_path / "log").read_text().splitlines()
    assert lines[-1] == "Lions YELLOW 0.0"
    assert (tmp_path / "closed").exists()


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        ("1 / 0", "radio.py, line 11: ZeroDivisionError"),
        ("sys.exit()", "radio.py, line 11: SystemExit"),
        ("while TRIGGER.exists(): time.sleep(0.01)", "radio.py, line 11: a call blocks"),
        ("ctypes.string_at(0)", "radio.py, line 11: its process ended (Segmentation fault)"),
        ("self.pending = None; return", "receive returned None: expected a list of RobotFeedback"),
        ("self.problem = 'antenna\\n missing'; return", "antenna missing"),
    ],
)
def test_plugin_failure_is_reported_and_the_link_recovers(tmp_path, failure, expected):
    with closing(open_link(write_plugin(tmp_path, failure))) as link:
        (tmp_path / "trigger").touch()
        assert run_frames_until(link, lambda _: expected in (link.problem or "")) < 0.05
        (tmp_path / "trigger").unlink()
        run_frames_until(link, bool)


def test_plugin_that_holds_the_gil_stalls_neither_frames_nor_close(tmp_path):
    (tmp_path / "trigger").touch()
    with closing(open_link(write_plugin(tmp_path, "sum(range(10**12))"))) as link:
        run_frames_until(link, lambda _: "line 11: a call blocks" in (link.problem or ""))
    assert not (tmp_path / "log").exists()


def test_stale_commands_are_replaced_by_stop_commands(tmp_path):
    (tmp_path / "trigger").touch()
    with closing(open_link(write_plugin(tmp_path, "while TRIGGER.exists(): time.sleep(0.01)"))) as link:
        run_frames_until(link, lambda _: "line 11" in (link.problem or ""), forward=0.0)
        link.send(clock.get_time(), Color.YELLOW, [RobotCommand(3, 2.0)])
        time.sleep(0.2)
        (tmp_path / "trigger").unlink()
    assert set((tmp_path / "log").read_text().splitlines()) == {"Golazo YELLOW 0.0"}


@pytest.mark.parametrize(
    ("source", "suffix", "expected"),
    [
        (SOURCE, "", "names no class"),
        (SOURCE, ":Other", "defines no Other"),
        ("class Radio:\n    def __init__(self, settings): pass", ":Radio", "has no send"),
        ("class Radio:\n    def __init__(self, settings): open('')", ":Radio", "line 2: FileNotFoundError"),
        ("import os; os._exit(3)", ":Radio", r"ended \(exit status 3\)"),
    ],
    ids=["no class name", "unknown class", "missing method", "constructor raises", "process exits"],
)
def test_invalid_plugin_is_a_user_error(tmp_path, source, suffix, expected):
    name = write_plugin(tmp_path, source=source).removesuffix(":Radio") + suffix
    with pytest.raises(UserError, match=expected):
        open_link(name)


def test_contract_rejects_a_link_that_blocks():
    class SlowRadio:
        def send(self, now, color, commands):
            time.sleep(0.005)

        def receive(self, now):
            return []

    with pytest.raises(AssertionError, match="send takes"):
        LinkContract().test_calls_do_not_block(SlowRadio())
