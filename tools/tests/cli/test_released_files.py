"""Every file that a release has stored opens through the command in its directory's README."""

import json
import shutil
import tomllib

import pytest

from golazo_tools.arena.tournament import summary
from golazo_tools.simulator.robot_file import load_robot
from golazo_tools.testbench.bench import Bench

CHECKED_FILES = {"a80dd1f/README.md"}


def register_checked_files(*names):
    """Declare which files of release a80dd1f a test opens."""
    CHECKED_FILES.update(f"a80dd1f/{name}" for name in names)
    return lambda test: test


def assert_contains(actual, expected, tolerance=0.0):
    """Later releases may add keys, but must keep the expected ones and their values."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value, tolerance)
    else:
        assert actual == (pytest.approx(expected, rel=tolerance) if isinstance(expected, float) else expected)


@pytest.fixture
def release(shared_data):
    return shared_data / "released" / "a80dd1f"


def test_every_released_file_has_a_check(shared_data):
    directory = shared_data / "released"
    paths = {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}
    assert paths == CHECKED_FILES


@register_checked_files("match-5s.log.gz", "expected-log-info.json")
def test_released_recording_has_expected_summary(release, get_golazo_output):
    info = json.loads(get_golazo_output("log", "info", release / "match-5s.log.gz", "--json"))
    assert (info["duration_s"], info["records"], info["types"]["drawings"]) == (4.983, 3046, 600)
    assert_contains(info, json.loads((release / "expected-log-info.json").read_text()))


@register_checked_files("venue.toml", "expected-settings.toml")
def test_released_settings_keep_their_values(release, get_golazo_output):
    expected = tomllib.loads((release / "expected-settings.toml").read_text(encoding="utf-8"))
    assert expected["name"] == "RobôCIn"
    del expected["version"]
    for name in "venue.toml", "expected-settings.toml":
        assert_contains(tomllib.loads(get_golazo_output("settings", release / name)), expected)


@register_checked_files("capture-suspended.csv", "expected-fit.json")
def test_released_motor_log_gives_expected_fit(release, get_golazo_output):
    fit = json.loads(get_golazo_output("sysid", "fit", release / "capture-suspended.csv", "--json"))
    expected = json.loads((release / "expected-fit.json").read_text())
    assert_contains(
        fit, {key: expected[key] for key in ("model", "mount", "period_s", "supported", "warnings")}
    )
    for motor, expected_motor in zip(fit["motors"], expected["motors"], strict=True):
        keys = "gain", "time_constant", "dead_zone", "fit_percent"
        assert_contains(motor, {key: expected_motor[key] for key in keys}, tolerance=1e-3)


@register_checked_files("robot-fitted.json")
def test_released_fitted_model_gives_expected_gains(release, get_golazo_output):
    tuning = json.loads(get_golazo_output("sysid", "tune", release / "robot-fitted.json", "--json"))
    assert_contains(
        tuning["parameters"], json.loads((release / "robot.json").read_text())["drive_parameters"]
    )


@register_checked_files("robot.json")
def test_released_tuned_model_loads_in_a_match(release, get_golazo_output):
    path = release / "robot.json"
    result = json.loads(
        get_golazo_output("match", "--robot", path, "--division", "B", "--duration", 1, "--json")
    )
    assert result["simulated_s"] == pytest.approx(1, abs=0.02)
    assert load_robot(path).drive_parameters[0:12:4] == (461, 3486, 2291)  # kp, ki and back_emf, front left


@register_checked_files("parameters.txt", "expected-parameters.txt")
def test_released_robot_parameters_survive_a_flash(release, tmp_path, monkeypatch, get_golazo_output):
    for variable in "XDG_DATA_HOME", "XDG_STATE_HOME":
        monkeypatch.setenv(variable, str(tmp_path))
    with Bench() as bench:
        board = bench.add_robot(0, suspended=True)
        board.install({"parameters.txt": (release / "parameters.txt").read_bytes()})
        with bench.in_real_time():
            get_golazo_output("flash", "--port", board.port)
            lines = get_golazo_output("robot", "parameters", "--port", board.port).splitlines()
    expected_lines = (release / "expected-parameters.txt").read_text().splitlines()
    assert [line for line in lines if line in expected_lines] == expected_lines


@register_checked_files("arena-results.jsonl", "expected-arena.json")
def test_released_arena_results_are_preserved_and_extended(release, tmp_path, get_golazo_output):
    stored_text = (release / "arena-results.jsonl").read_text()
    copy = shutil.copyfile(release / "arena-results.jsonl", tmp_path / "results.jsonl")
    options = "--matches", 2, "--division", "B", "--duration", 10, "--jobs", 1, "--results", copy, "--json"
    report = json.loads(get_golazo_output("arena", "golazo", "press", *options))
    assert copy.read_text().startswith(stored_text)
    assert len(copy.read_text().splitlines()) == len(stored_text.splitlines()) + 2

    # A different code version reruns the matches, so the expected figures are compared
    # with the stored outcomes.
    expected = json.loads((release / "expected-arena.json").read_text())
    assert report.keys() >= expected.keys()
    stored_outcomes = [json.loads(line)["outcome"] for line in stored_text.splitlines()[1:]]
    assert_contains(summary.summarize_matches(stored_outcomes), expected)
