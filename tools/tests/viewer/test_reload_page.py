"""Reloading through the command line, and its result in the page."""

import re
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from golazo_tools.cli.commands.play import create_reload_task

TIMEOUT_MS = 120_000
STRATEGY_SOURCE = "def strategy(world, settings):\n    return {}\n"


@pytest.mark.parametrize("command", [["demo"], ["match", "--view"]])
def test_page_shows_an_error_as_text_until_it_is_corrected(browser, tmp_path, command):
    path = tmp_path / "mine.py"
    path.write_text(STRATEGY_SOURCE)
    arguments = [*command, "--blue", f"{path}:strategy", "--no-browser", "--port", "0", "--draw-port", "0"]
    with (
        subprocess.Popen(
            [sys.executable, "-m", "golazo_tools", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process,
        browser.new_page(viewport={"width": 640, "height": 400}) as page,
    ):
        try:
            page.set_default_timeout(TIMEOUT_MS)
            page.goto(
                next(match[0] for line in process.stdout if (match := re.search(r"http://[^\s,]+", line)))
            )
            page.wait_for_selector("#scoreboard")
            path.write_text("\nraise ValueError('<b>bold</b>')")
            page.get_by_text("mine.py, line 2: ValueError: <b>bold</b>").wait_for()
            path.write_text(STRATEGY_SOURCE)
            page.wait_for_selector("#reload-error", state="hidden")
        finally:
            process.terminate()
        output = process.stdout.read()
    assert "mine.py, line 2: ValueError" in output
    assert "reloaded mine.py" in output


def test_practice_stops_reloading_once_a_game_controller_is_active():
    scheduler, session = Mock(refusal=None), SimpleNamespace(is_overridden=False)
    task, is_refused = create_reload_task(scheduler, session), []
    for session.is_overridden in False, True, False:
        task(0.0)
        is_refused.append(scheduler.refusal is not None)
    assert is_refused == [False, True, True]
