"""The page's emergency stop and manual controls in Chromium, up to the messages that `play` receives."""

import pytest

from golazo_tools.viewer.options import ViewerOptions
from golazo_tools.viewer.process import ViewerProcess
from golazo_tools.viewer.team_channel import TeamChannel
from golazo_tools.viewer.team_controls import DriveRobot, PageDisconnected, SetEmergencyStop

pytest.importorskip("playwright.sync_api")

GAMEPAD_SCRIPT = """window.gamepad = {mapping: "standard", axes: [0, 0, 0], buttons: []};
navigator.getGamepads = () => [window.gamepad];"""


@pytest.fixture(scope="module")
def channel_and_url():
    with ViewerProcess(ViewerOptions(port=0, draw_port=0, browser=False)) as viewer:
        yield TeamChannel(viewer), viewer.addresses.url


@pytest.fixture(scope="module")
def page(browser, channel_and_url):
    channel, url = channel_and_url
    channel.publish_status("isEmergencyStopEngaged", False)
    channel.publish_status("manual", {"robotIds": [2, 3], "drivenId": None, "message": ""})
    page = browser.new_page(viewport={"width": 640, "height": 480}, reduced_motion="reduce")
    page.set_default_timeout(120_000)
    page.add_init_script(GAMEPAD_SCRIPT)
    page.goto(url)
    page.get_by_label("Manual").check()
    return page


@pytest.fixture
def wait_for_control(channel_and_url, wait_until):
    """Return a function that consumes controls up to the first with the given field values."""
    channel, controls = channel_and_url[0], []
    for control_type in DriveRobot, PageDisconnected, SetEmergencyStop:
        channel.add_handler(control_type, controls.append)

    def find_control(expected):
        channel(0.0)
        while controls:
            if expected.items() <= dict(control := controls.pop(0)).items():
                return control
        return None

    return lambda **expected: wait_until(lambda: find_control(expected))


@pytest.mark.parametrize("event", ["keyup", "blur", "pagehide", "visibilitychange", "contextmenu"])
def test_keyboard_control_ends_on_event(page, wait_for_control, event):
    for key in "Space", "w", "q", "l", "j":
        page.keyboard.down(key)
    wait_for_control(is_held=True, robot_id=2, direction=(1, 0), spin=1, is_chip=True, is_dribbling=True)
    if event == "keyup":
        page.keyboard.up("Space")
    else:
        page.evaluate("name => dispatchEvent(new Event(name))", event)
    assert wait_for_control(is_held=False).max_speed == 0.5
    for key in "w", "q", "l", "j", "Space":
        page.keyboard.up(key)


def test_gamepad_control_ends_on_disconnection(page, wait_for_control):
    page.evaluate("gamepad.axes = [-1, 0, 0]; gamepad.buttons[0] = gamepad.buttons[4] = {pressed: true}")
    assert wait_for_control(is_held=True, direction=(0, 1)).kick_speed == 2
    page.evaluate("window.gamepad = null")
    assert wait_for_control(is_held=False).direction == (0, 0)


def test_target_lasts_until_release(page, wait_for_control):
    page.keyboard.down("Space")
    page.locator("#scene").click()
    while wait_for_control(is_held=True).target is None:
        pass
    page.keyboard.up("Space")
    assert wait_for_control(is_held=False).target is None


def test_emergency_stop_has_separate_release_button(page, channel_and_url, wait_for_control):
    page.locator("#emergency .emergency-stop").click()
    assert wait_for_control(type="set_emergency_stop").is_engaged
    channel_and_url[0].publish_status("isEmergencyStopEngaged", True)
    page.locator("#emergency-release").click()
    assert wait_for_control(is_engaged=False).page_id > 0


def test_closed_page_is_reported(page, browser, channel_and_url, wait_for_control):
    second_page = browser.new_page(viewport={"width": 400, "height": 300})
    second_page.goto(channel_and_url[1])
    second_page.locator("#emergency").wait_for(timeout=120_000)
    second_page.close()
    assert wait_for_control(type="page_disconnected").page_id > 0
