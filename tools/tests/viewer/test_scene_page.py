"""From a conceded goal to a passing test, in the page."""

import re
import shlex
import subprocess
import sys

import pytest

from golazo import FIELD_B
from golazo.league.log.recorder import Recorder
from golazo_tools.arena.scene import Scene

TIMEOUT_MS = 180_000
PLAY_SOURCE = """
from golazo import Play, Vec, given_to, go_to

class Guard(Play):
    @staticmethod
    def applies(situation):
        return True

    def roles(self, situation):
        return [given_to(situation.ours[1], "guard", lambda situation, _: go_to(situation, Vec(-2.5, {y})))]
"""
KICKER_SOURCE = """
from golazo import Order, Vec

def strategy(world, settings):
    return {1: Order(Vec(-1.0, 0.0), 0.0, max_speed=0.5, ball_clearance=None, kick_speed=4.0)}
"""
GUARD_Y = "golazo.state.layers[0]?.robots.find(([team, id]) => team === 0 && id === 1)?.[3]"


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 900, "height": 500}) as page:
        page.set_default_timeout(TIMEOUT_MS)
        yield page


def wait_for(page, expression):
    page.wait_for_function(f"() => window.golazo?.state.playback && ({expression})", polling=50)


def record_conceded_goal(directory):
    """Record a shot that goes past the guard into blue's goal."""
    scene = Scene(field=FIELD_B)
    scene.strategy = f"{directory / 'guard.py'}:Guard"
    scene.opponent = f"{directory / 'kicker.py'}:strategy"
    scene.ball(at=(1.0, 0.0))
    scene.ours(1, at=(-2.5, 0.35))
    scene.theirs(1, at=(1.3, 0.0))
    scene.theirs(0, at=(4.3, 0.0), keeper=True)
    match = scene.start().match
    with Recorder(directory / "lost.log.gz", overwrite=False, lossless=True) as recorder:
        match.sinks.append(recorder)
        match.play(3.5)
    assert match.result()["score"] == {"blue": 0, "yellow": 1}


def run_pytest(command, directory):
    arguments = [sys.executable, "-m", *shlex.split(command)]
    return subprocess.run(arguments, cwd=directory, capture_output=True, text=True, check=False)


def test_conceded_goal_becomes_failing_test_that_passes_after_live_edit(page, start_viewer, tmp_path):
    play_path = tmp_path / "guard.py"
    play_path.write_text(PLAY_SOURCE.format(y=0.35))
    (tmp_path / "kicker.py").write_text(KICKER_SOURCE)
    record_conceded_goal(tmp_path)
    teams = "--blue", "guard.py:Guard", "--yellow", "kicker.py:strategy"
    page.goto(start_viewer("view", "lost.log.gz", *teams, cwd=tmp_path).url)
    wait_for(page, "!golazo.state.playback.isPlaying")  # the log has played to its end
    wait_for(page, "golazo.state.events.some(([, kind]) => kind === 'shot')")

    page.get_by_label("Jump back").click()
    wait_for(page, "golazo.state.playback.time === 0")
    page.get_by_text("Save test…").click()
    page.get_by_role("button", name="Save", exact=True).click()

    command = page.locator("#test-command").filter(has_text="pytest").text_content()
    assert re.fullmatch(r"pytest scenes/test_lost_\ds_blue.py", command)
    assert ".kicked(" in page.locator("#test-source").text_content()  # it starts at the shot
    failure = run_pytest(command, tmp_path)
    assert re.search(r"broken at [\d.]+ s: no.goal.against", failure.stdout), failure.stdout

    page.get_by_role("button", name="Close").first.press("Escape")
    page.get_by_text("Play on from here").click()
    wait_for(page, f"golazo.state.playback.isLive && Math.abs({GUARD_Y} - 0.35) < 0.05")
    wait_for(page, "golazo.state.scoreboard?.teams[1].score === 1")
    play_path.write_text(PLAY_SOURCE.format(y=0.0))
    page.get_by_text("reloaded guard.py").wait_for()
    wait_for(page, f"Math.abs({GUARD_Y}) < 0.05")
    success = run_pytest(command, tmp_path)
    assert success.returncode == 0, success.stdout

    page.get_by_text("Back to the match").click()
    wait_for(page, "golazo.state.playback.name === 'lost.log.gz' && !golazo.state.playback.isPlaying")


def test_live_simulation_continues_from_its_past_and_reports_broken_strategy(page, start_viewer, tmp_path):
    play_path = tmp_path / "guard.py"
    play_path.write_text(PLAY_SOURCE.format(y=2.0))
    page.goto(start_viewer("demo", "--division", "B", "--blue", "guard.py:Guard", cwd=tmp_path).url)
    wait_for(page, "golazo.state.playback.end > 1")
    page.get_by_label("Pause").click()
    page.evaluate("golazo.sendControl({ type: 'seek', time: 0.5 })")
    wait_for(page, "golazo.state.playback.time === 0.5")
    expected_robots = page.evaluate("golazo.state.layers[0].robots")

    page.get_by_text("Play on from here").click()
    page.get_by_text("Simulated from Simulation at 0:00.5").wait_for()
    wait_for(page, "golazo.state.playback.end > 0.3")
    page.get_by_label("Pause").click()
    page.evaluate("golazo.sendControl({ type: 'seek', time: 0 })")
    wait_for(page, "golazo.state.playback.time === 0")
    robots = page.evaluate("golazo.state.layers[0].robots")
    for robot, expected in zip(robots, expected_robots, strict=True):
        assert robot[:4] == pytest.approx(expected[:4], abs=0.02)

    play_path.write_text("raise ValueError('broken')")
    page.get_by_role("button", name="Restart", exact=True).click()
    page.get_by_text(re.compile("The simulation has stopped: .*ValueError: broken")).wait_for()
    page.get_by_text("Back to the match").click()
    wait_for(page, "golazo.state.playback.name === 'Simulation' && golazo.state.playback.time === 0.5")
