import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from golazo.league import records
from golazo.league.log import LogReader
from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.team import Team
from golazo_tools.arena.match import Match

GOLAZO = str(Path(sys.executable).with_name("golazo"))


class MatchRecordList(list):
    write = list.append


def simulate_final_state(seed, sinks=()):
    match = Match(FIELD_B, seed=seed, sinks=sinks)
    match.play(7)
    return match.simulator.truth().robots.tolist()


def test_match_is_deterministic_and_unaffected_by_recording():
    sink = MatchRecordList()
    assert simulate_final_state(1) == simulate_final_state(1, [sink]) != simulate_final_state(2)
    item_types = {type(item).__name__ for _, item in records.Decoder().items(sink)}
    assert item_types >= {
        "CameraFrame",
        "Geometry",
        "RefereeMessage",
        "Tracked",
        "Truth",
        "Commands",
        "Drawings",
    }


def test_short_match_finishes_and_reports_statistics():
    match = Match(FIELD_B, "golazo", None, half_time=2)
    match.play(120)
    result = match.result()
    assert result["finished"]
    assert 0 < result["blue"]["frame_ms"]["mean"] <= result["blue"]["frame_ms"]["max"]
    assert result["blue"]["hottest_winding_c"] > result["yellow"]["hottest_winding_c"]


def test_sigint_leaves_complete_recording_and_partial_result(tmp_path):
    log = tmp_path / "match.log.gz"
    command = [GOLAZO, "match", "--division", "b", "--record", log, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(
            line for line in process.stderr if " by " in line or "no progress" in line
        )  # the first game event
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 130
    assert set(result["blue"]) >= {"shots", "passes", "passes_completed", "fouls", "placements_succeeded"}
    reader = LogReader(log)
    times = [record.time for record in reader]
    assert times[-1] - times[0] == pytest.approx(result["simulated_s"], abs=0.05)
    assert not reader.truncated


def test_second_sigint_terminates_match_with_blocked_strategy(tmp_path):
    (tmp_path / "mine.py").write_text("import time\ndef hang(*_): print('stuck'); time.sleep(600)")
    command = [GOLAZO, "match", "--blue", tmp_path / "mine.py:hang"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "stuck" in line)
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            process.send_signal(signal.SIGINT)
            time.sleep(1.5)
        process.kill()
    assert process.returncode in (130, -signal.SIGINT)  # the latter if a SIGINT arrives during shutdown


def test_recording_has_one_track_stream_and_both_teams_on_one_clock():
    sink = MatchRecordList()
    match = Match(FIELD_B, sinks=[sink])
    match.play(0.5)
    timestamps = [record.time for record in sink]
    assert timestamps == sorted(timestamps)
    assert timestamps[-1] - timestamps[0] == pytest.approx(0.5, abs=0.02)
    items = list(records.Decoder().items(sink))
    track_times = [timestamp for timestamp, item in items if isinstance(item, records.Tracked)]
    assert len(track_times) == len(set(track_times)) > 20
    assert {item.color for _, item in items if isinstance(item, records.Drawings)} == set(Color)


def test_exception_outside_strategy_loses_frames_and_restarts_team():
    class FailingTeam(Team):
        def step(self, *_):
            raise ZeroDivisionError

    match = Match(FIELD_B, "golazo", None)
    initial_team = match.teams[Color.BLUE]
    initial_team.__class__ = FailingTeam
    match.play(1)
    assert match.result()["blue"]["lost_frames"] == match.fault_count == 30
    assert match.teams[Color.BLUE] is not initial_team


def test_assigned_team_is_stepped():
    match, team = Match(FIELD_B, None, None), Team(Color.YELLOW)
    match.teams = None, team
    match.play(0.5)
    assert match.teams == (None, team)
    assert len(team.world.ours) == 6
