import asyncio
import json
import math
import random
import struct
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from golazo import draw
from golazo.draw import roboviz
from golazo.league import records as league_records
from golazo.league.log import HEADER, Record, RecordType
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.snapshot import Snapshot
from golazo_tools.viewer import controls
from golazo_tools.viewer import session as session_module
from golazo_tools.viewer.delta_encoder import DeltaEncoder
from golazo_tools.viewer.drawings.serialization import serialize_drawings
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.feed import LiveFeed
from golazo_tools.viewer.log_catalog import LogCatalog
from golazo_tools.viewer.session import ViewerSession
from golazo_tools.viewer.small_size.match import SmallSizeMatch


@pytest.fixture
def session():
    store = DrawingStore(problems := Counter())
    with closing(
        ViewerSession(LiveFeed(SmallSizeMatch("live", 1 << 24, store)), LogCatalog([]), store, problems)
    ) as viewer_session:
        yield viewer_session


def load_log(session, path, run_analysis=True):
    session.open_log(path, path.name)
    while session.log.load_batch() or (run_analysis and session.log.source.run_background_step()):
        pass
    return session.log.source


def apply_control(session, message_type, **fields):
    session.apply_control(controls.PAGE_MESSAGE_ADAPTER.validate_python({"type": message_type, **fields}))


def get_displayed_frame(session):
    """Return the frame index in the displayed drawings, and assert that the ball position matches it."""
    frame_index = int(serialize_drawings(session.get_drawings())["blue.clock.frame"][0]["text"].split()[1])
    assert session.playback.source.get_scene(session.playback.time).layers[0].balls[0].x == pytest.approx(
        frame_index / 200
    )
    return frame_index


def write_log(path, records):
    path.write_bytes(HEADER + b"".join(record.to_bytes() for record in records))
    return path


def test_drawings_match_frame_after_random_seeks_and_steps(session, match_log):
    load_log(session, match_log)
    for frame_index in random.Random(1).sample(range(2, 470), 40):
        apply_control(session, "seek", time=frame_index / 20 + 0.01)
        displayed_frames = [get_displayed_frame(session)]
        for direction in (-1, -1, 1, 1, 1):
            apply_control(session, "step_frame", direction=direction)
            displayed_frames.append(get_displayed_frame(session))
        assert [displayed - frame_index for displayed in displayed_frames] == [0, -1, -2, -1, 0, 1]


def test_jump_seeks_to_event_time_minus_lead_in(session, match_log):
    match = load_log(session, match_log)
    assert [(event.time, event.text) for event in match.events] == [
        (2, "Force start"),
        (8, "Pushed bot: Sol 2"),
        (12, "Free kick blue"),
        (20, "Goal for <b>Azul</b>, 1:0"),
    ]
    seek_times = []
    for kind, direction in [("goal", 1), ("restart", -1), ("restart", -1), ("foul", 1)]:
        apply_control(session, "jump_to_event", kind=kind, direction=direction)
        seek_times.append(session.playback.time)
    assert seek_times == [14, 12, 2, 5]


def test_playback_skips_stoppages_reverses_and_stops_at_timeline_bounds(session, match_log):
    load_log(session, match_log)
    playback, times = session.playback, []
    apply_control(session, "set_playback", speed=4, skip_stoppages=True)
    while playback.is_playing:
        playback.advance_cursor(1.0, is_loading=False)
        times.append(playback.time)
    assert times == [4, 12, 16, 23.95]
    apply_control(session, "set_playback", speed=-10, is_playing=True)
    for _ in range(3):
        playback.advance_cursor(1.0, is_loading=False)
    assert (playback.time, playback.is_playing) == (0, False)


@pytest.mark.parametrize("run_analysis", [False, True])
def test_scene_contains_truth_tracked_and_raw_layers(session, match_log, run_analysis):
    scene = load_log(session, match_log, run_analysis).get_scene(15.0)
    assert [layer.kind for layer in scene.layers] == ["truth", "tracked", "raw"]
    assert [layer.balls[0].x for layer in scene.layers] == pytest.approx([1.5] * 3, abs=0.02)
    assert all([robot[:2] for robot in layer.robots] == [(0, 3), (1, 2)] for layer in scene.layers)
    assert (scene.field.length, scene.dribbling, scene.scoreboard.clock) == (9, [(0, 3)], 285)


def test_statistics_robot_table_and_series_match_requested_time(session, match_log):
    match = load_log(session, match_log)
    assert [
        {name: values for name, *values in match.get_statistics(time).rows}["Fouls"] for time in (5, 10)
    ] == [
        [0, 0],
        [0, 1],
    ]
    table = match.get_robot_table(10.0)
    striker = dict(zip(table.columns, table.rows[0], strict=True))
    assert (striker["id"], striker["state"], striker["commanded"]) == (3, "ball", 0.5)
    assert striker["battery_v"] == pytest.approx(23.9)
    assert {"blue.frame", "blue.robot.3.battery_v", "truth.ball.speed"} <= set(match.get_series_names(10.0))
    assert match.get_series("blue.frame", 9.92, 10.0) == [(9.95, 199), (10.0, 200)]


def test_recorded_client_drawings_are_replayed(session, match_records, tmp_path):
    datagram = b"\1\x021.00002.00000.00005.0000\xff\0\0guest\0\0\0guest\0"
    index = len(match_records) // 2
    drawing_record = Record(match_records[index].time_ns, RecordType.ROBOVIZ, b"\1" + datagram)
    load_log(
        session,
        write_log(tmp_path / "guest.log", [*match_records[:index], drawing_record, *match_records[index:]]),
    )
    for time, is_expected in ((20, True), (5, False), (13, True)):
        apply_control(session, "seek", time=time)
        assert ("guest" in serialize_drawings(session.get_drawings())) == is_expected


def test_corrupted_log_with_clock_jumps_encodes_frames_and_counts_errors(session, match_records, tmp_path):
    rng, records = random.Random(2), []
    for index, (time_ns, kind, payload) in enumerate(match_records):
        if rng.random() < 0.2:
            offset = rng.randrange(len(payload))
            payload = (
                payload[:offset]
                + rng.choice([b"\xff", b"\0", struct.pack("<f", math.nan)])
                + payload[offset + 1 :]
            )
        records.append(Record(time_ns + (index // 1000 % 2) * 10**13, kind, payload))
    path = write_log(tmp_path / "damaged.log", records)
    path.write_bytes(path.read_bytes()[:-5])
    match, encoder = load_log(session, path), DeltaEncoder(session)
    assert match.timeline.end < 30
    for step in range(240):
        apply_control(session, "seek", time=step / 10)
        encoder.select_panel(
            controls.SelectPanel(
                type="select_panel", panel=("match", "robots", "plots")[step % 3], series_names=["blue.frame"]
            )
        )
        assert encoder.encode_next_message()
    assert match.problems["malformed records"]
    assert match.problems["corrupt or truncated byte ranges in the log"]


def test_invalid_file_is_rejected_and_current_log_remains_open(session, match_log, tmp_path):
    load_log(session, match_log)
    (notes := tmp_path / "notes.log").write_text("(nothing) to see")
    with pytest.raises(UserError, match="has no league log header"):
        session.open_log(notes)
    assert get_displayed_frame(session) == 0


def test_real_match_rejects_commands_and_ignores_playback_controls(session, match_records):
    session.feed.source.write_records(match_records)
    with pytest.raises(UserError, match="not a live simulation"):
        apply_control(session, "teleport_object", robot=None, x=0, y=0)
    apply_control(session, "set_playback", is_playing=False)
    apply_control(session, "seek", time=1)
    assert (get_displayed_frame(session), session.playback.is_playing) == (479, True)


@pytest.mark.parametrize(
    ("name", "min_robot_count", "length"),
    [
        ("robocup2018-a.log.gz", 10, 12),
        ("thunderbots-divB.log.gz", 12, 9),
        ("twente-selfplay.log.gz", 20, 12.04),
    ],
)
def test_league_log_yields_tracked_layer(session, shared_data, name, min_robot_count, length):
    match = load_log(session, shared_data / "league" / name, run_analysis=False)
    scene = match.get_scene(match.timeline.end / 3)
    assert (scene.layers[0].name, scene.layers[-1].kind, scene.field.length) == ("Tracked", "raw", length)
    assert len(scene.layers[0].robots) >= min_robot_count
    if "twente" in name:
        assert scene.layers[1].name.startswith("Tracked by")
        assert {"foul", "restart"} <= {event.kind for event in match.events}


def test_simulation_receives_selected_speed_and_pauses_during_replay(session, match_records):
    feed, sent = session.feed, []
    feed.is_simulation, feed.has_speed_control, feed.send_control = True, True, sent.append
    feed.source.write_records(match_records)
    apply_control(session, "set_playback", speed=4)
    apply_control(session, "seek", time=23.0)
    assert get_displayed_frame(session) == 460
    session.playback.advance_cursor(1.0, is_loading=False)  # the replay reaches the newest frame
    apply_control(session, "set_playback", speed=0.5)
    apply_control(session, "step_frame", direction=1)
    assert [getattr(control, "speed", control.type) for control in sent] == [4, 0, 0.5, 0, "step_frame"]


def decode_sections(message):
    return json.loads(message[4 : 4 + int.from_bytes(message[:4], "little")])


@pytest.mark.parametrize(
    "control",
    [
        {"message_type": "teleport_object", "robot": None, "x": 0, "y": 0},
        {"message_type": "kick_ball", "x": 0, "y": 0},
        {"message_type": "issue_referee_command", "command": "HALT"},
    ],
)
def test_simulation_command_is_rejected_during_replay(session, match_records, control):
    feed, sent = session.feed, []
    feed.is_simulation, feed.has_speed_control, feed.send_control = True, True, sent.append
    feed.source.write_records(match_records)
    apply_control(session, "seek", time=5.0)
    sent.clear()
    with pytest.raises(UserError, match="during a replay"):
        apply_control(session, **control)
    assert (sent, session.playback.time) == ([], 5.0)
    apply_control(session, "seek", time=None)
    apply_control(session, **control)
    assert sent[-1].type == control["message_type"]


def test_disconnected_page_counts_as_client_until_reconnect_timeout(session, monkeypatch):
    sent = []
    session.feed.send_control = sent.append

    async def poll_has_clients(client_count):
        session.client_count = client_count
        task = asyncio.create_task(session.run())
        await asyncio.sleep(0)
        task.cancel()
        return sent[-1].has_clients

    assert [asyncio.run(poll_has_clients(count)) for count in (0, 1, 0)] == [False, True, True]
    monkeypatch.setattr(session_module, "RECONNECT_TIMEOUT_S", 0.0)
    assert not asyncio.run(poll_has_clients(0))


def test_scoreboard_displays_restart_only_until_ball_is_in_play(session, match_log):
    match = load_log(session, match_log)
    expected = {19: "In play", 12.2: "Free kick blue", 12.7: "In play", 2.5: "Force start", 5: "In play"}
    expected[11] = "Stop"
    assert {time: match.get_scene(time).scoreboard.command for time in expected} == expected


def test_jump_without_matching_event_reports_error_and_keeps_time(session, match_log):
    load_log(session, match_log)
    apply_control(session, "seek", time=16)
    with pytest.raises(UserError, match="no later goal"):
        apply_control(session, "jump_to_event", kind="goal", direction=1)
    assert session.playback.time == 16


def test_log_with_only_header_has_status(session, tmp_path, match_log):
    assert "empty.log contains no frames" in load_log(session, write_log(tmp_path / "empty.log", [])).status
    assert load_log(session, match_log).status == ""


def test_invalid_file_in_directory_is_skipped(session, tmp_path, match_records):
    (tmp_path / "a.log").write_text("notes")
    session.log_catalog = LogCatalog([tmp_path / "a.log"])
    with pytest.raises(UserError, match="no league log header"):
        session.open_first_valid_log()
    write_log(tmp_path / "b.log", match_records)
    session.log_catalog = LogCatalog([tmp_path])
    session.open_first_valid_log()
    assert session.playback.source.name == "b.log"
    assert ["a.log" in problem for problem in session.problems] == [True]


def test_clear_in_paused_log_hides_drawings_until_they_are_drawn_again(session, match_records, tmp_path):
    datagram = b"\1\x021.00002.00000.00005.0000\xff\0\0guest\0\0\0guest\0"
    drawing_record = Record(match_records[0].time_ns, RecordType.ROBOVIZ, b"\1" + datagram)
    load_log(session, write_log(tmp_path / "guest.log", [drawing_record, *match_records]))
    apply_control(session, "seek", time=10)
    apply_control(session, "clear_drawings")
    assert serialize_drawings(session.get_drawings()) == {}
    for time, has_guest in ((11, False), (10, True), (11, True)):
        apply_control(session, "seek", time=time)
        names = serialize_drawings(session.get_drawings())
        assert ("blue.attack.pass" in names, "guest" in names) == (True, has_guest)


def test_remote_labels_and_agent_annotations_belong_to_sets(session):
    canvas = draw.Canvas(Color.YELLOW, "Lions")
    with draw.onto(canvas):
        draw.label("role", 0, "keeper")
        draw.text("note", (1, 2), "text")
        draw.label("state", 0, "waiting")
    foreign_annotation = b"\2\1\x02\xff\xff\xffforeign\0"
    session.store.receive_datagrams(
        [*roboviz.encode_packets(canvas.build_drawing(), canvas.prefix), foreign_annotation]
    )
    sections = decode_sections(DeltaEncoder(session).encode_next_message())
    assert [(*label[:3], sections["sets"][label[4]]) for label in sections["labels"]] == [
        (1, 0, "keeper", "Lions.role"),
        (1, 0, "waiting", "Lions.state"),
        (0, 3, "foreign", "agent_annotations"),
    ]
    assert sections["texts"] == ["text"]


def test_measured_velocity_series_use_robot_frame(session):
    robots = np.array([[0, 0, math.pi / 2, 1, 2, 3, 4, Color.BLUE]], float)
    match = session.feed.source
    match.write_records([league_records.encode_item(league_records.Truth(Snapshot(0, None, robots)), 1.0)])
    assert "truth.blue.4.forward" in match.get_series_names(0.0)
    values = [match.get_series(f"truth.blue.4.{name}", -1, 0)[0][1] for name in ("forward", "left", "spin")]
    assert values == pytest.approx([2, -1, 3], abs=1e-3)


def test_statistics_agree_with_the_scoreboard_and_the_event_list(session, shared_data):
    match = load_log(session, shared_data / "real-matches/real_fast_shot_and_placement.log.gz")
    shot = next(event for event in match.events if event.kind == "shot")
    assert shot.text.startswith("Shot: ibis 3, 6.")
    assert shot.text.endswith(" m/s, blocked")
    for time, expected_shots in (shot.time - 0.001, [0, 0]), (shot.time, [0, 1]), (20, [1, 1]):
        rows = {name: values for name, *values in match.get_statistics(time).rows}
        assert rows["Shots"] == expected_shots
        assert rows["Fouls"] == [team.fouls for team in match.get_scene(time).scoreboard.teams]
