"""Controls from a page to the control loop, and the token that another machine needs."""

import asyncio
import json
import struct

import aiohttp
import pytest
from aiohttp.test_utils import make_mocked_request

from golazo.model.errors import UserError
from golazo_tools.viewer.authorization import is_authorized
from golazo_tools.viewer.options import ViewerOptions
from golazo_tools.viewer.process import ViewerProcess
from golazo_tools.viewer.team_channel import TeamChannel
from golazo_tools.viewer.team_controls import PageDisconnected, SubmitPracticeCommand


@pytest.fixture(scope="module")
def viewer():
    with ViewerProcess(ViewerOptions(port=0, draw_port=0, browser=False)) as process:
        yield process


async def submit_command(viewer, channel, error_section, headers=None):
    """Send a command as a page does, and return the page's state once `error_section` has an error."""
    state = {}
    async with (
        asyncio.timeout(120),
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{viewer.addresses.url}api/stream", headers=headers) as socket,
    ):
        await socket.send_json({"type": "submit_practice_command", "line": "stop", "page_id": -1})
        while not state.get(error_section, [0])[0]:
            channel(0.0)
            try:
                message = await socket.receive_bytes(timeout=0.05)
            except TimeoutError:
                continue
            state |= json.loads(message[4 : 4 + struct.unpack_from("<I", message)[0]])
            await socket.send_json({"type": "frame_ack"})
    return state


def test_local_page_reaches_handler_and_receives_status_and_error(viewer, wait_until):
    channel, controls = TeamChannel(viewer), []

    def reject_control(control):
        controls.append(control)
        raise UserError("rejected")

    channel.add_handler(SubmitPracticeCommand, reject_control)
    channel.add_handler(PageDisconnected, controls.append)
    channel.publish_status("mode", {"value": 1})
    state = asyncio.run(submit_command(viewer, channel, "simulationError"))
    wait_until(lambda: channel(0.0) or len(controls) == 2)
    assert (state["team"], state["simulationError"][1]) == ({"mode": {"value": 1}}, "rejected")
    assert (controls[0].line, controls[1].type) == ("stop", "page_disconnected")
    assert controls[0].page_id == controls[1].page_id > 0


def test_remote_page_without_token_is_read_only(viewer):
    channel, controls = TeamChannel(viewer), []
    channel.add_handler(SubmitPracticeCommand, controls.append)
    state = asyncio.run(submit_command(viewer, channel, "controlError", {"X-Forwarded-For": "192.0.2.1"}))
    assert "token" in state["controlError"][1]
    assert (state["playback"]["canControlTeam"], controls) == (False, [])


@pytest.mark.parametrize(
    ("remote", "query", "expected"),
    [
        ("127.0.0.1", "", True),
        ("192.0.2.1", "", False),
        ("192.0.2.1", "é", False),
        ("192.0.2.1", "abc", True),
    ],
)
def test_token_is_required_from_other_addresses(remote, query, expected):
    request = make_mocked_request("GET", f"/api/stream?token={query}").clone(remote=remote)
    assert is_authorized(request, "abc") is expected
