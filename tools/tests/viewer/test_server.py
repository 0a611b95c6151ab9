import asyncio
import http.client
import json
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import pytest

from golazo import draw
from golazo.draw.remote import RemoteViewer
from golazo.league.log import LogReader, RecordType
from golazo.model.errors import UserError
from golazo_tools.viewer.log_catalog import open_log
from golazo_tools.viewer.options import ViewerOptions
from golazo_tools.viewer.process import ViewerProcess

UPGRADE_HEADERS = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE_HEADERS["Sec-WebSocket-Key"] = "MDEyMzQ1Njc4OWFiY2RlZg=="


@pytest.fixture(scope="module")
def viewer(start_viewer, match_log):
    (match_log.parent / "notes.txt").write_text("private")
    return start_viewer("view", match_log.parent)


def send_request(port, path, headers=(), method="GET", body=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request(method, path, body, dict(headers))
    with connection.getresponse() as response:
        status_and_body = response.status, b"" if response.status == 101 else response.read()
    connection.close()
    return status_and_body


def exchange_messages(url, controls, condition):
    """Send `controls` to `url` as a page does. Return the received state once `condition(state)` holds."""

    async def run_client():
        state = {}
        async with aiohttp.ClientSession() as client, client.ws_connect(f"{url}api/stream") as stream:
            for control in controls:
                await stream.send_str(control if isinstance(control, str) else json.dumps(control))
            while not state or not condition(state):
                message = await stream.receive_bytes()
                state |= json.loads(message[4 : 4 + int.from_bytes(message[:4], "little")])
                await stream.send_json({"type": "frame_ack"})
        return state

    return asyncio.run(asyncio.wait_for(run_client(), 120))


def test_reconnecting_client_draws_over_open_log(viewer, wait_until):
    for x in (1, 2):
        with RemoteViewer("agent", port=viewer.draw_port) as remote, remote.frame():
            draw.point("belief", (x, 0))
        wait_until(
            lambda x=x: (
                [shape["pos"] for shape in viewer.get_drawings().get("agent.belief", [])] == [[x, 0, 0]]
            )
        )
    assert "blue.attack.pass" in viewer.get_drawings()


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
    ],
)
def test_foreign_origin_or_host_header_returns_403(viewer, headers):
    assert send_request(viewer.port, "/api/stream", UPGRADE_HEADERS | headers)[0] == 403
    assert send_request(viewer.port, "/api/log", headers, "POST", b"x")[0] == 403
    assert send_request(viewer.port, "/api/drawings", headers)[0] == 403


def test_same_origin_request_is_accepted(viewer):
    headers = {"Host": f"localhost:{viewer.port}", "Origin": f"http://localhost:{viewer.port}"}
    assert send_request(viewer.port, "/api/stream", UPGRADE_HEADERS | headers)[0] == 101
    assert b"<title>Golazo" in send_request(viewer.port, "/", headers)[1]


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/static/../server.py", "/notes.txt"])
def test_path_outside_static_files_returns_404(viewer, path):
    assert send_request(viewer.port, path)[0] == 404


def test_log_outside_catalog_is_rejected(viewer, match_log):
    for name in (str(match_log), "notes.txt", f"../{match_log.parent.name}/{match_log.name}"):
        controls = [{"type": "select_panel", "panel": "source"}, {"type": "open_log", "log": name}]
        state = exchange_messages(viewer.url, controls, lambda state: state["controlError"][0])
        assert "not in the log catalog" in state["controlError"][1]
        assert state["logCatalog"]["logs"] == ["scripted.log"]


def test_malformed_input_is_counted_and_invalid_upload_returns_400(viewer):
    viewer.send_drawings(b"\x09\x09", b"\1\1cut")
    controls = ["{", '{"type": "seek", "time": NaN}', {"type": "set_playback", "speed": 1e9}]
    state = exchange_messages(
        viewer.url, controls, lambda state: sum(count for _, count in state["problems"]) == 5
    )
    assert dict(state["problems"])["malformed control messages"] == 3
    status, reason = send_request(
        viewer.port, "/api/log?name=holiday.jpg", method="POST", body=b"\xff\xd8" * 99
    )
    assert (status, reason.split()[0]) == (400, b"holiday.jpg")


def test_league_feed_is_displayed_and_recorded_with_drawings(
    start_viewer, find_free_port, match_records, tmp_path, wait_until
):
    ports = {
        record_type: find_free_port(socket.SOCK_DGRAM)
        for record_type in (RecordType.VISION, RecordType.REFEREE)
    }
    vision, referee = (f"127.0.0.1:{port}" for port in ports.values())
    viewer = start_viewer(
        "view", "--vision", vision, "--referee", referee, "--record", path := tmp_path / "seen.log.gz"
    )
    exchange_messages(viewer.url, [], lambda state: "Waiting for vision" in state["playback"]["status"])
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for record in (record for record in match_records[:120] if record.type in ports):
            sender.sendto(record.payload, ("127.0.0.1", ports[record.type]))
    state = exchange_messages(viewer.url, [], lambda state: state["scoreboard"] and state["layers"])
    assert (state["field"]["length"], state["availableCommands"], state["playback"]["canRewind"]) == (
        9,
        [],
        False,
    )
    viewer.send_drawings(b"\1\x021.00002.00000.00005.0000\xff\0\0guest\0")
    wait_until(viewer.get_drawings)
    viewer.stop()
    assert {record.type for record in LogReader(path)} == {*ports, RecordType.ROBOVIZ}
    assert viewer.process.returncode == 0


def test_unresponsive_client_blocks_neither_writer_nor_other_clients(match_records):
    with ViewerProcess(ViewerOptions(port=0, draw_port=0, browser=False)) as sink:
        url = sink.addresses.url
        blocked_client = http.client.HTTPConnection(url.split("/")[2])
        blocked_client.request("GET", "/api/stream", headers=UPGRADE_HEADERS)
        for record in match_records:
            sink.write(record)
        state = exchange_messages(
            url, [], lambda state: not sink.receive_controls(0) and state["playback"]["time"] > 23.9
        )
        assert (state["playback"]["canControlSimulation"], sink.dropped_count) == (False, 0)
    blocked_client.close()
    assert sink.process.returncode == 0


def test_port_in_use_error_names_port(viewer):
    with pytest.raises(UserError, match=f"{viewer.port}.*another --port"):
        ViewerProcess(ViewerOptions(port=viewer.port, browser=False))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("view absent.log", "absent.log does not exist"),
        ("view . --record a.log", "live input only"),
        ("demo --duration 0", "above 0"),
    ],
)
def test_usage_error_exits_with_status_2_and_states_cause(arguments, expected_message, tmp_path):
    command = [Path(sys.executable).with_name("golazo"), *arguments.split()]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert expected_message in result.stderr.splitlines()[-1]


def test_drawing_sent_to_ipv6_loopback_is_received(viewer, wait_until):
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as client:
            client.sendto(
                b"\1\x021.00002.00000.00005.0000\xff\0\0ipv6\0\0\0ipv6\0", ("::1", viewer.draw_port)
            )
    except OSError:
        pytest.skip("the system has no IPv6 loopback")
    assert wait_until(lambda: viewer.get_drawings().get("ipv6"))[0]["pos"] == [1, 2, 0]


def test_empty_field_records_drawings_and_clear(start_viewer, tmp_path, wait_until):
    viewer = start_viewer("view", "--record", path := tmp_path / "drawings.log")
    with RemoteViewer("agent", port=viewer.draw_port) as remote, remote.frame():
        draw.point("belief", (1, 0))
        draw.label("role", 1, "keeper")
    wait_until(viewer.get_drawings)
    exchange_messages(viewer.url, [{"type": "clear_drawings"}], lambda state: state["clearCount"])
    viewer.stop()
    log = open_log(path, path.name)
    while log.load_batch():
        pass
    history, times = log.source.history, (0.0, log.source.timeline.end)
    assert [bool(history.get_sets_at(time)[b"agent.belief"]) for time in times] == [True, False]
    assert [len(history.get_annotations_at(time).labels) for time in times] == [1, 0]
    assert (viewer.process.returncode, log.source.status) == (0, "")


def test_robot_shape_comes_from_the_settings(start_viewer, tmp_path):
    (tmp_path / "robot.toml").write_text("[robot]\ncenter_to_dribbler = 0.06\ndribbler_width = 0.1\n")
    viewer = start_viewer("view", f"--settings={tmp_path / 'robot.toml'}")
    with closing(http.client.HTTPConnection(urlsplit(viewer.url).netloc)) as connection:
        connection.request("GET", "/api/robot")
        assert json.load(connection.getresponse()) == {"center_to_dribbler": 0.06, "dribbler_width": 0.1}
