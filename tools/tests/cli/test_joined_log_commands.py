import gzip
import json

import pytest

from golazo_tools.viewer.log_catalog import open_log

PLAY_KEYS = ("shots", "passes", "passes_completed", "possession_s")


@pytest.fixture
def run_json(get_golazo_output):
    return lambda *arguments: json.loads(get_golazo_output(*arguments, "--json"))


@pytest.fixture
def log_paths(shared_data, tmp_path):
    """A simulated gzip log, an earlier real plain log on another field, and the two joined."""
    first, second = (
        shared_data / "released/a80dd1f/match-5s.log.gz",
        shared_data / "league/robocup2018-b.log.gz",
    )
    joined = tmp_path / "joined.log"
    joined.write_bytes(first.read_bytes() + gzip.decompress(second.read_bytes()))
    return first, second, joined


def test_info_of_joined_logs_is_the_sum(log_paths, run_json):
    first, second, joined = (run_json("log", "info", path, "--passes") for path in log_paths)
    assert (joined["damaged"], joined["truncated"]) == (0, False)
    for key in "records", "duration_s":
        assert joined[key] == pytest.approx(first[key] + second[key])
    for color in "blue", "yellow":
        expected = [first["match"][color][key] + second["match"][color][key] for key in PLAY_KEYS]
        assert [joined["match"][color][key] for key in PLAY_KEYS] == pytest.approx(expected, abs=0.011)
    assert joined["match"]["blue"]["possession_s"] + joined["match"]["yellow"]["possession_s"] > 1


def test_tracks_and_rerun_cover_both_logs(log_paths, tmp_path, run_json):
    row_counts = [
        run_json("log", "tracks", path, "--out", tmp_path / "tracks.csv", "--overwrite")["rows"]
        for path in log_paths
    ]
    assert row_counts[2] == row_counts[0] + row_counts[1]
    frame_counts = [run_json("log", "rerun", path, "--team", "blue")["frames"] for path in log_paths]
    assert frame_counts[2] == pytest.approx(frame_counts[0] + frame_counts[1], abs=70)


def test_viewer_shows_both_logs(log_paths):
    loader = open_log(log_paths[2], "joined")
    while loader.load_batch():
        pass
    match = loader.source
    assert not match.problems
    assert match.timeline.end == pytest.approx(4.98 + 1 + 16.7, abs=0.1)
    for time in 3.0, 15.0:
        assert match.find_frame_channel(time).find_adjacent_time(time, 1) == pytest.approx(time, abs=0.05)
    assert match.find_frame_channel(5.0).find_adjacent_time(5.0, 1) == pytest.approx(6.0, abs=0.05)
    loader.close()


def test_gaps_are_excluded_from_statistics(shared_data, run_json):
    info = run_json("log", "info", shared_data / "league/robocup2018-a.log.gz", "--passes")
    match = info["match"]
    assert (info["duration_s"], info["gaps_s"]) == pytest.approx((151.8, 111.2), abs=0.1)
    assert sum(match["seconds_under"].values()) == pytest.approx(40.6, abs=0.2)
    assert 20 < match["blue"]["possession_s"] + match["yellow"]["possession_s"] < 40.6
