import json
import sys

import pytest

from golazo.model.errors import UserError


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["match", "--blue", "brazil"], "no strategy 'brazil'"),
        (["drill", "pass", "--team", "blue"], "needs --robots"),
        (["drill", "pass", "--robots", "sim://127.0.0.1:9", "--vary"], "only to our simulator"),
        (["drill", "juggling"], "no drill 'juggling'"),
        (["drill", "pass", "--trials", "2", "--record", "x.log"], "one trial"),
        (["drill", "pass", "--robot-count", "1"], "at least 2 robots"),
        (["drill", "crossing", "--field-size", "3x2", "--robot-count", "9"], "does not fit"),
        (["arena", "golazo", "missing.py:play"], "does not exist"),
        (["arena", "golazo", "press", "--situations", "2", "--matches", "2"], "instead of matches"),
    ],
)
def test_invalid_arguments_raise_user_error(arguments, message, get_golazo_output):
    with pytest.raises(UserError, match=message):
        get_golazo_output(*arguments)


@pytest.mark.parametrize("seconds", ["0", "-1", "nan"])
def test_duration_must_be_positive(seconds, run_golazo):
    assert run_golazo("match", "--duration", seconds)[0] == 2


@pytest.mark.parametrize(
    "command",
    [["match", "--record"], ["drill", "pass", "--record"], ["arena", "golazo", "press", "--results"]],
)
def test_commands_do_not_overwrite_existing_file(command, tmp_path, get_golazo_output):
    existing_file = tmp_path / "existing.txt"
    existing_file.write_text("mine")
    with pytest.raises(UserError, match="another name"):
        get_golazo_output(*command, existing_file)
    assert existing_file.read_text() == "mine"


def test_drill_prints_json_summary(get_golazo_output):
    report = json.loads(get_golazo_output("drill", "keeper", "--trials", 3, "--seed", 7, "--json"))
    assert report["trials"] == report["successes"] + len(report["failed_seeds"]) == 3
    assert {"median_s", "fouls"} <= set(report)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_drill_reports_recording_failure(get_golazo_output):
    with pytest.raises(UserError, match="was not written: No space left"):
        get_golazo_output("drill", "keeper", "--record", "/dev/full", "--overwrite")


def test_match_summary_counts_frames_lost_to_exceptions(tmp_path, get_golazo_output):
    (tmp_path / "mine.py").write_text("def strategy(world, settings): 1 / 0")
    lines = get_golazo_output(
        "match", "--blue", tmp_path / "mine.py:strategy", "--duration", 0.5
    ).splitlines()
    blue, yellow = next(line for line in lines if line.startswith("frames lost")).split()[-2:]
    assert int(blue) > int(yellow) == 0
