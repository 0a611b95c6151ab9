import asyncio
import bz2
import gzip
import json
import shutil
import subprocess
import tarfile
import zipfile
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo.model.errors import UserError
from golazo.model.settings.network import Address
from golazo_tools.viewer.controls import IssueRefereeCommand, KickBall, TeleportObject
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.log_catalog import open_log
from golazo_tools.viewer.sim3d import logs
from golazo_tools.viewer.sim3d.logs import MonitorLogWriter
from golazo_tools.viewer.sim3d.match import Match3D
from golazo_tools.viewer.sim3d.monitor import MonitorFeed

POINT_COMMAND = b"\1\x021.00002.00000.00005.0000\xff\0\0a\0"
SWAP_COMMAND = b"\0\0\0"


def format_translation(x):
    return f"(SLT 1 0 0 0 0 1 0 0 0 0 1 0 {x} 0 0.04 1)"


FULL_FRAME = (
    "((FieldLength 30)(FieldWidth 20)(play_modes BeforeKickOff KickOff_Left PlayOn)(time 0)(play_mode 0))"
    f"(RSG 0 1)((nd Light)(nd TRF {format_translation(0)}(nd StaticMesh (load models/soccerball.obj)))"
    f"(nd TRF (nd TRF {format_translation(-3)}"
    "(nd StaticMesh (load naobody.obj)(resetMaterials matNum7 matRight)))))"
).encode()


def encode_diff_frame(x, state=""):
    return f"({state})(RDS 0 1)((nd)(nd {format_translation(x)}(nd))(nd(nd(nd))))".encode()


def load_match(path):
    log = open_log(path, path.name)
    while log.load_batch():
        pass
    return log.source


def get_ball_x(match, time=None):
    layers = match.get_scene(match.timeline.end if time is None else time).layers
    return layers[0].balls[0].x if layers else None


@pytest.mark.parametrize("name", ["simspark-11v11", "simspark-spl-1agent", "rcssservermj-2v2"])
def test_decoded_positions_match_roboviz_reference(shared_data, name):
    match = load_match(shared_data / "roboviz" / f"{name}.log.gz")
    lines = gzip.decompress(
        (shared_data / "roboviz" / f"{name}.positions.jsonl.gz").read_bytes()
    ).splitlines()
    assert (len(match.frame_channel), match.problems) == (len(lines), Counter())
    for expected in map(json.loads, reversed(lines)):
        scene = match.get_scene(match.frame_channel.get_time(expected["line"]))
        sides = [team.name for team in scene.scoreboard.teams] if "mj" in name else ["left", "right"]
        torsos = {f"{sides[robot.team]} {robot.id}": robot[2:5] for robot in scene.layers[0].robots}
        assert torsos == {
            key: pytest.approx(position, abs=2e-4) for key, position in expected["torsos"].items()
        }
        if expected["ball"]:
            assert scene.layers[0].balls[0][:3] == pytest.approx(expected["ball"], abs=2e-4)
        assert np.isfinite(scene.mesh_proxies).all()


def test_rsmp_log_decodes_goal_field_and_frame_period(shared_data):
    match = load_match(shared_data / "roboviz" / "rcssservermj-2v2.log.gz")
    [goal] = [event for event in match.events if event.kind == "goal"]
    assert (goal.time, goal.text) == (match.frame_channel.get_time(155), "Goal for Beta")
    assert match.timeline.end == pytest.approx(269 * 0.04, abs=0.1)
    assert match.get_scene(1.0).field.length == 55
    assert match.get_statistics(match.timeline.end).rows[0] == ["Goals", 0, 1]
    assert len(match.get_robot_table(match.timeline.end).rows) == 4
    assert max(value for _, value in match.get_series("left.robot.1.speed", 0, 10)) > 0


def test_standard_platform_ball_is_detected(shared_data):
    assert get_ball_x(load_match(shared_data / "roboviz" / "simspark-spl-1agent.log.gz")) is not None


def test_game_state_persists_and_repeated_foul_is_debounced():
    match = Match3D("", 1 << 20)
    for message in (
        FULL_FRAME,
        encode_diff_frame(1, "(play_mode 1)"),
        *[encode_diff_frame(2, "(foul 0 6 2 7)(play_mode 2)")] * 3,
        encode_diff_frame("-nan"),
    ):
        match.receive_message(message)
    assert [event.text for event in match.events] == ["Kick off left", "Charging by Right 7"]
    assert match.get_scene(match.timeline.end).scoreboard.command == "Play on"
    assert (get_ball_x(match), match.problems.total()) == (0, 1)


@given(st.data())
def test_decoder_recovers_after_corrupted_message(data):
    message = bytearray(
        data.draw(
            st.sampled_from(
                [FULL_FRAME, encode_diff_frame(1), b"((RSMP 1 0)((gt 1 0)1)((sg 1 0)full(nd DSC(ball))))"]
            )
        )
    )
    offset = data.draw(st.integers(0, len(message)))
    message[offset : offset + data.draw(st.integers(0, 9))] = data.draw(
        st.sampled_from([b"", b"(", b")", b"()", b"nan ", b"\xff", b"(" * 999])
    )
    with closing((match := Match3D("", 1 << 20)).timeline):
        for frame in (FULL_FRAME, bytes(message), FULL_FRAME, encode_diff_frame(5)):
            match.receive_message(frame)
        assert get_ball_x(match) == 5


@pytest.mark.parametrize("name", ["a.log", "windows.log", "a.log.GZ", "a.bz2", "a.zip", "a.tar.gz"])
def test_log_loads_from_each_compression_and_archive_format(tmp_path, name):
    text, path = FULL_FRAME + b"\n" + encode_diff_frame(4), tmp_path / name
    encoders = {"windows.log": lambda text: b"\xef\xbb\xbf\r\n" + text.replace(b"\n", b"\r\n\r\n")}
    path.write_bytes((encoders | {"a.log.GZ": gzip.compress, "a.bz2": bz2.compress}).get(name, bytes)(text))
    (member := tmp_path / "sparkmonitor.log").write_bytes(text)
    if name == "a.zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(member)
    elif name == "a.tar.gz":
        with tarfile.open(path, "w:gz") as archive:
            archive.add(member)
    match = load_match(path)
    assert (get_ball_x(match), match.timeline.end, match.problems) == (4, 0.2, Counter())


@pytest.mark.parametrize(
    ("method", "expected_message"),
    [(zipfile.ZIP_DEFLATED, "has no league log header"), (zipfile.ZIP_LZMA, "unpack it first")],
)
def test_zip_with_corrupt_name_or_unsupported_method_is_rejected(tmp_path, method, expected_message):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("é.log", FULL_FRAME)
    path.write_bytes(path.read_bytes().replace("é.log".encode(), b"\xc3(.log", 1))
    with pytest.raises(UserError, match=expected_message):
        load_match(path)


def test_decompression_stops_at_expansion_limit(tmp_path):
    compressed_zeros = bz2.compress(bytes(1 << 22)) * 2000  # 8 GB
    padding = tarfile.TarInfo("padding")
    padding.size = 8 * 10**9
    (tar := tmp_path / "a.tar.bz2").write_bytes(bz2.compress(padding.tobuf()) + compressed_zeros)
    with pytest.raises(UserError, match="unpacks to over 500 times"):
        load_match(tar)
    (plain := tmp_path / "a.bz2").write_bytes(bz2.compress(FULL_FRAME + b"\n") + compressed_zeros)
    match = load_match(plain)
    assert get_ball_x(match) == 0
    assert "unpacks to over 500 times" in match.status


def test_loading_stops_at_message_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_MESSAGES", 3)
    (path := tmp_path / "a.log").write_bytes(b"\n".join([FULL_FRAME, *map(encode_diff_frame, range(1, 9))]))
    match = load_match(path)
    assert get_ball_x(match) == 2
    assert "over 3 messages" in match.status


def test_out_of_range_scale_is_ignored_and_long_name_is_truncated():
    match = Match3D("", 1 << 20)
    match.receive_message(FULL_FRAME.replace(b"(load naobody.obj)", b"(load naobody.obj)(sSc 1e308 1 1)"))
    match.receive_message(encode_diff_frame(1, f"(team_left {'x' * 10**6})"))
    scene = match.get_scene(match.timeline.end)
    assert np.isfinite(scene.mesh_proxies).all()
    assert len(scene.scoreboard.teams[0].name) == 64


def test_recorded_log_replays_drawings_per_frame(tmp_path):
    with closing(MonitorLogWriter(path := tmp_path / "match.log.gz", overwrite=False)) as writer:
        for frame_index in range(4):
            writer.record_datagrams([POINT_COMMAND * frame_index, SWAP_COMMAND])
            writer.write_message(encode_diff_frame(frame_index) if frame_index else FULL_FRAME)
    assert gzip.decompress(path.read_bytes()).splitlines()[1].startswith(b"[1, 2, 49, 46, 48, ")
    match = load_match(path)
    for frame_index in (3, 1, 2, 0):
        time = match.frame_channel.get_time(frame_index)
        assert (get_ball_x(match, time), len(match.history.get_sets_at(time).get(b"a", b"")) // 36) == (
            frame_index,
            frame_index,
        )


async def wait_until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.01)


def test_monitor_retries_connection_sends_trainer_commands_and_reconnects(find_free_port):
    async def run_scenario():
        address, received = Address("127.0.0.1", find_free_port()), []

        async def serve_monitor(reader, writer):
            with closing(writer):
                for message in (FULL_FRAME, encode_diff_frame(len(received) + 1)):
                    writer.write(len(message).to_bytes(4) + message)
                for _ in range(4):
                    received.append(await reader.readexactly(int.from_bytes(await reader.readexactly(4))))

        with closing(MonitorFeed(address, DrawingStore(Counter()), None)) as monitor:
            monitor_task = asyncio.create_task(monitor.run())
            await wait_until(lambda: "Waiting" in monitor.source.status)
            server = await asyncio.start_server(serve_monitor, *address)
            await wait_until(lambda: get_ball_x(monitor.source) == 1)
            # This command is not among the available ones, so it is not sent.
            monitor.send_control(
                IssueRefereeCommand(type="issue_referee_command", command="(kill (team Left)(unum 1))")
            )
            monitor.send_control(TeleportObject(type="teleport_object", robot=None, x=2, y=-3))
            monitor.send_control(TeleportObject(type="teleport_object", robot=(1, 7), x=4, y=5))
            monitor.send_control(KickBall(type="kick_ball", x=3, y=0))
            monitor.send_control(
                IssueRefereeCommand(type="issue_referee_command", command="(playMode PlayOn)")
            )
            await wait_until(lambda: get_ball_x(monitor.source) == 5)
            monitor_task.cancel()
            server.close()
        return received

    assert asyncio.run(run_scenario()) == [
        b"(ball (pos 2.000 -3.000 0.042) (vel 0.000 0.000 0.000))",
        b"(agent (team Right)(unum 7)(pos 4.000 5.000 0.400))",
        b"(ball (pos 1.000 0.000 0.042) (vel 2.950 0.000 0.000))",
        b"(playMode PlayOn)",
    ]


@pytest.mark.skipif(
    not shutil.which("rcssservermj"), reason="rcssservermj (pip install rcsssmj) is not on PATH"
)
def test_rcssservermj_applies_commands_and_monitor_reconnects_after_restart(find_free_port, tmp_path):
    agent_port, monitor_port = find_free_port(), find_free_port()
    command = [
        "rcssservermj",
        "--no-render",
        "--host",
        "127.0.0.1",
        f"--aport={agent_port}",
        f"--mport={monitor_port}",
    ]

    async def check_controls(monitor, x):
        match = monitor.source
        await wait_until(lambda: not match.status and get_ball_x(match) == 0)
        _, agent = await asyncio.open_connection("127.0.0.1", agent_port)
        with closing(agent):
            agent.write(len(init_message := b"(init T1 Alpha 4)").to_bytes(4) + init_message)
            await wait_until(lambda: match.get_scene(match.timeline.end).layers[0].robots)
            monitor.send_control(IssueRefereeCommand(type="issue_referee_command", command="(dropBall)"))
            await wait_until(lambda: match.get_scene(match.timeline.end).scoreboard.command == "Play on")
            monitor.send_control(TeleportObject(type="teleport_object", robot=None, x=x, y=1))
            monitor.send_control(TeleportObject(type="teleport_object", robot=(0, 4), x=-x, y=-2))
            await wait_until(
                lambda: (
                    abs(get_ball_x(match) - x) < 0.01
                    and abs(match.get_robot_table(match.timeline.end).rows[0][2] + x) < 1
                )
            )
            monitor.send_control(KickBall(type="kick_ball", x=x + 5, y=1, is_chip=True))
            await wait_until(lambda: match.get_scene(match.timeline.end).layers[0].balls[0].z > 0.5)

    async def run_scenario():
        with closing(
            MonitorFeed(Address("127.0.0.1", monitor_port), DrawingStore(Counter()), None)
        ) as monitor:
            monitor_task = asyncio.create_task(monitor.run())
            for x in (5, 9):
                with subprocess.Popen(command, cwd=tmp_path) as server:
                    try:
                        await check_controls(monitor, x)
                    finally:
                        server.kill()
                await wait_until(lambda: monitor.source.status)
            monitor_task.cancel()
            return monitor.source.problems

    assert not asyncio.run(run_scenario())


@pytest.mark.parametrize(("period_s", "has_drawing"), [(0.04, False), (0.2, True)])
def test_frame_period_before_kickoff_is_measured_from_later_clock(tmp_path, period_s, has_drawing):
    clock_times = [0, 0, 0, period_s, 2 * period_s]
    frames = [b"[0, 0, 0]" * has_drawing + FULL_FRAME]
    frames += [encode_diff_frame(0, f"(time {time})") for time in clock_times]
    (path := tmp_path / "a.log").write_bytes(b"\n".join(frames))
    assert load_match(path).timeline.end == pytest.approx(5 * period_s)


def test_recording_without_kickoff_replays_at_monitor_period(tmp_path):
    with closing(MonitorLogWriter(path := tmp_path / "match.log", overwrite=False)) as writer:
        for message in (FULL_FRAME, *[encode_diff_frame(0, "(time 0)")] * 25):
            writer.write_message(message)
    assert load_match(path).timeline.end == pytest.approx(1.0)
