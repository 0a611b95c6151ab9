"""Moments of a match, and the scenario tests that the viewer saves from them."""

import json
import runpy
import urllib.error
import urllib.request
from dataclasses import replace

import numpy as np
import pytest

from golazo import FIELD_B, Color, Command, UserError, Vec
from golazo.league import records
from golazo.model.ball_model import BallState
from golazo.model.frames import Geometry
from golazo.model.referee import RefereeMessage, Stage, TeamInfo
from golazo.model.snapshot import Snapshot
from golazo_tools.arena.continuation_main import create_match
from golazo_tools.viewer.continuation_request import ContinuationRequest
from golazo_tools.viewer.controls import SceneTestRequest
from golazo_tools.viewer.options import SceneOptions
from golazo_tools.viewer.scene_tests import SceneTestWriter
from golazo_tools.viewer.small_size.match import SmallSizeMatch

ROBOTS = np.array([[4, 0.2, 3, 0, 0, 0, 5, Color.BLUE], [-1, 2, 0, 1, 0, 0, 2, Color.YELLOW]], float)


def create_source(*commands, name="match.log", ball_speed=0.0, **fields):
    """Return a match with one of `commands` per second, in which blue defends +x and leads 2:1."""
    items = [(0, Geometry(FIELD_B))]
    for time_s in np.arange(0, len(commands), 0.25).tolist():
        index = int(time_s)
        message = RefereeMessage(time_s, Stage.NORMAL_SECOND_HALF, commands[index], index, index, **fields)
        teams = {"blue": TeamInfo(score=2, keeper=5), "yellow": TeamInfo(score=1)}
        ball = BallState(1 + ball_speed * time_s, -1, vx=ball_speed)
        items.append((time_s, replace(message, blue_defends_positive_x=True, **teams)))
        items.append((time_s, records.Truth(Snapshot(time_s, ball, ROBOTS))))
    source = SmallSizeMatch(name, 1 << 24)
    source.write_records([records.encode_item(item, time_s, 1e9) for time_s, item in items])
    return source


def start_saved_scene(path, scene):
    rehearsals = []
    scene.run = lambda **_: rehearsals.append(scene.start())
    runpy.run_path(str(path))["test_no_goal_is_conceded"](scene)
    rehearsals[0].step()
    return rehearsals[0]


@pytest.mark.parametrize(
    ("commands", "ball_speed", "expected"),
    [
        ([Command.DIRECT_FREE_BLUE], 0.0, Command.DIRECT_FREE_BLUE),
        ([Command.DIRECT_FREE_BLUE], 1.0, Command.FORCE_START),
        ([Command.PREPARE_KICKOFF_YELLOW, Command.NORMAL_START], 0.0, Command.PREPARE_KICKOFF_YELLOW),
        ([Command.PREPARE_KICKOFF_YELLOW, Command.NORMAL_START], 1.0, Command.FORCE_START),
        (
            [Command.STOP, Command.PREPARE_PENALTY_BLUE, Command.NORMAL_START],
            1.0,
            Command.PREPARE_PENALTY_BLUE,
        ),
        ([Command.NORMAL_START], 0.0, Command.FORCE_START),
        ([Command.TIMEOUT_BLUE], 0.0, Command.HALT),
        ([Command.GOAL_BLUE], 0.0, Command.STOP),
    ],
)
def test_moment_has_the_command_that_recreates_its_phase(commands, ball_speed, expected):
    source = create_source(*commands, ball_speed=ball_speed)
    assert source.get_moment(source.timeline.end).command is expected


@pytest.mark.parametrize(("team", "robot_id", "sign"), [(Color.BLUE, 5, -1), (Color.YELLOW, 2, 1)])
def test_saved_test_starts_in_the_frame_of_the_selected_team(tmp_path, scene, team, robot_id, sign):
    source = create_source(Command.BALL_PLACEMENT_BLUE, designated_position=Vec(2, 1))
    writer = SceneTestWriter(SceneOptions(test_directory=tmp_path))
    writer.save_test(source, SceneTestRequest(time=0.5, team=team, duration_s=3))
    rehearsal = start_saved_scene(next(tmp_path.glob("*.py")), scene)
    message = rehearsal.match.referee.message
    assert rehearsal.field == FIELD_B
    assert rehearsal.ball.distance_to(Vec(1, -1) * sign) < 0.01
    assert rehearsal.ours(robot_id).position.distance_to(Vec(*ROBOTS[team, :2]) * sign) < 0.05
    assert (message.command.color is Color.BLUE) == (team is Color.BLUE)
    assert message.designated_position.distance_to(Vec(2, 1) * sign) < 0.01
    assert message.get_team(Color.BLUE if team is Color.BLUE else Color.YELLOW).keeper == 5


def test_names_remain_text_and_existing_files_are_kept(tmp_path, scene):
    source = create_source(Command.FORCE_START, name='../coding: utf-7 "\nraise SystemExit.log')
    settings_path = tmp_path / 'it\'s "odd".toml'
    settings_path.write_text("[strategy]\nsupport_spacing = 2.5")
    directory = tmp_path / "scenes"
    writer = SceneTestWriter(SceneOptions(test_directory=directory, settings_path=settings_path))
    request = SceneTestRequest(time=0, team=0, duration_s=3)
    writer.save_test(source, request)
    first_path = directory / "test_coding_utf_7_raise_systemexit_0s_blue.py"
    first_path.write_text("edited")
    writer.save_test(source, request)
    assert first_path.read_text() == "edited"
    start_saved_scene(first_path.with_stem(f"{first_path.stem}_2"), scene)
    assert scene.settings.strategy.support_spacing == 2.5


def test_time_without_positions_is_rejected():
    with pytest.raises(UserError, match=r"no ball is tracked in match\.log at 1:40\.0"):
        create_source(Command.STOP).get_moment(100)


def test_continuation_keeps_sides_and_score_and_takes_the_announced_restart():
    source = create_source(Command.STOP, next_command=Command.DIRECT_FREE_YELLOW)
    request = ContinuationRequest(moment=source.get_moment(0.5), options=SceneOptions())
    match = create_match(ContinuationRequest.model_validate_json(request.model_dump_json()))
    while match.referee.message.command is Command.STOP and match.time < 20:
        match.step()
    message = match.referee.message
    assert message.command is Command.DIRECT_FREE_YELLOW
    assert (message.blue.score, message.yellow.score, message.blue_defends_positive_x) == (2, 1, True)


def test_server_accepts_no_path_and_no_foreign_origin(start_viewer, match_log, tmp_path):
    viewer = start_viewer("view", match_log, "--scene-directory", tmp_path)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(headers=(), **fields):
        body = json.dumps({"time": 0, "team": 0, "duration_s": 5} | fields).encode()
        try:
            response = opener.open(urllib.request.Request(f"{viewer.url}api/scene-test", body, dict(headers)))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status

    assert [post(path="other.py"), post(team=2), post({"Origin": "http://other.example"})] == [400, 400, 403]
    assert not list(tmp_path.iterdir())
    assert post() == 200
    assert [path.name for path in tmp_path.iterdir()] == ["test_scripted_0s_blue.py"]
