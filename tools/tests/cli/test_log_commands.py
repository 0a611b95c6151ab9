import csv
import itertools
import json

import pytest

from golazo.league.log import LogReader, RecordType
from golazo.league.log.recorder import Recorder
from golazo.model.field import FIELD_B
from golazo.model.referee import Command
from golazo_tools.arena.match import Match

LOG_DURATIONS_S = {
    "erforce-kicks.log.gz": 22,
    "indexed.log": 0.5,
    "robocup2018-a.log.gz": 40,
    "robocup2018-b.log.gz": 17,
    "thunderbots-4cameras.log.gz": 54,
    "thunderbots-divB.log.gz": 40,
    "twente-selfplay.log.gz": 100,
}


def test_every_league_log_is_listed(shared_data):
    assert {path.name for path in (shared_data / "league").glob("*.log*")} == LOG_DURATIONS_S.keys()


@pytest.mark.parametrize(("name", "duration_s"), LOG_DURATIONS_S.items())
def test_info_tracks_and_rerun_process_league_log(name, duration_s, run_golazo, shared_data, tmp_path):
    log, tracks, rerun = shared_data / "league" / name, tmp_path / "tracks.csv", tmp_path / "rerun.log"
    info = json.loads(run_golazo("log", "info", log, "--json")[1])
    assert (info["damaged"], info["truncated"]) == (0, False)
    assert info["duration_s"] > 0.9 * duration_s

    assert run_golazo("log", "tracks", log, "--out", tracks)[0] == 0
    with tracks.open() as file:
        assert {row[1] for row in itertools.islice(csv.reader(file), 2000)} == {
            "object",
            "ball",
            "blue",
            "yellow",
        }

    recording = ["--record", rerun] if duration_s < 20 else []  # drawings double the time
    report = json.loads(run_golazo("log", "rerun", log, "--team", "yellow", *recording, "--json")[1])
    assert (report["frames"] > 25 * duration_s, report["faults"]) == (True, 0)
    if recording:
        assert sum(record.type == RecordType.DRAWINGS for record in LogReader(rerun)) == report["frames"]


def test_every_command_reports_a_truncated_log(run_golazo, shared_data, tmp_path, caplog):
    log_path = tmp_path / "cut.log.gz"
    log_path.write_bytes((shared_data / "league/robocup2018-b.log.gz").read_bytes()[:9000])
    assert "cut short" in run_golazo("log", "info", log_path)[1]
    assert json.loads(run_golazo("log", "tracks", log_path, "--out", tmp_path / "t.csv", "--json")[1])[
        "truncated"
    ]
    assert json.loads(run_golazo("log", "rerun", log_path, "--team", "blue", "--json")[1])["frames"] > 0
    assert caplog.text.count("cut short") == 2


@pytest.mark.parametrize("command", [["tracks", "--out"], ["rerun", "--team", "blue", "--record"]])
def test_overwrite_requires_flag_and_never_replaces_input(run_golazo, shared_data, tmp_path, command):
    log, out, content = (
        tmp_path / "in.log",
        tmp_path / "out",
        (shared_data / "league/indexed.log").read_bytes(),
    )
    log.write_bytes(content)
    out.write_text("old content")
    assert run_golazo("log", *command, out, log)[0] == 2
    assert run_golazo("log", *command, log, log, "--overwrite")[0] == 2
    assert run_golazo("log", *command, out, tmp_path / "absent.log", "--overwrite")[0] == 2
    assert (out.read_text(), log.read_bytes()) == ("old content", content)
    assert run_golazo("log", *command, out, log, "--overwrite")[0] == 0


def test_rerun_finds_a_team_by_name_or_lists_the_names(run_golazo, shared_data, tmp_path):
    log = tmp_path / "start.log.gz"
    log.write_bytes((shared_data / "league/twente-selfplay.log.gz").read_bytes()[:50_000])
    status, output = run_golazo("log", "rerun", log)
    assert status == 2
    assert "'Test Team' and 'Unknown'" in output
    assert json.loads(run_golazo("log", "rerun", log, "--team", "test team", "--json")[1])["frames"]


def test_info_statistics_equal_match_statistics(run_golazo, tmp_path):
    log = tmp_path / "match.log.gz"
    with Recorder(log, lossless=True) as recorder:
        match = Match(FIELD_B, yellow=None, sinks=[recorder])
        match.referee.give(Command.FORCE_START)
        match.play(5)
    actual, expected = (
        json.loads(run_golazo("log", "info", log, "--passes", "--json")[1])["match"]["blue"],
        match.result()["blue"],
    )
    assert (actual["shots"], actual["passes"]) == (expected["shots"], expected["passes"])
    assert actual["possession_s"] == pytest.approx(expected["possession_s"], abs=0.1)
    assert actual["possession_s"] > 0


def test_settings_output_round_trips_and_unknown_key_is_reported(run_golazo, tmp_path):
    path = tmp_path / "team.toml"
    assert run_golazo("settings", "--out", path)[0] == 0
    assert run_golazo("settings", path) == run_golazo("settings")
    assert run_golazo("settings", "--out", path)[0] == 2
    path.write_text("[motion]\nmax_sped = 1")
    status, output = run_golazo("play", "--settings", path)
    assert (status, output.count("\n")) == (2, 1)
    assert "team.toml" in output
    assert "motion.max_speed" in output
