import json
from dataclasses import replace

import pytest

from golazo.model.settings.robot import RobotDescription
from golazo_tools.logs.robot_series import read_robot_series
from golazo_tools.simulator.robot_file import load_model
from golazo_tools.simulator.spec import REFERENCE_ROBOT, build_spec, random_robot
from golazo_tools.sysid.match_fit import UnsupportedDataError, fit_match
from golazo_tools.sysid.match_telemetry import COLUMN_NAMES
from golazo_tools.sysid.mechanics import Axis, compute_motor_model

GEARED = RobotDescription(wheel_radius=0.0225, gear_ratio=3.3, current_limit=6.0)
SPECS = random_robot(1), random_robot(2, build_spec(GEARED))


@pytest.fixture(scope="module")
def log(record_driving):
    return record_driving(SPECS)


@pytest.mark.parametrize("robot_id", [0, 1])
def test_each_motor_is_identified_from_closed_loop_driving(run_golazo, log, tmp_path, robot_id):
    settings, model, spec = tmp_path / "team.toml", tmp_path / "model.json", SPECS[robot_id]
    settings.write_text("[robot.by_id.1]\nwheel_radius = 0.0225\ngear_ratio = 3.3\ncurrent_limit = 6.0\n")
    status, output = run_golazo(
        "sysid", "fit", log, "--id", robot_id, "--settings", settings, "--out", model, "--json"
    )
    assert status == 0, output
    expected = [compute_motor_model(spec, motor, Axis.TURNING).gain for motor in spec.motors]
    assert [motor["gain"] for motor in json.loads(output)["motors"]] == pytest.approx(expected, rel=0.1)
    resistances = [motor.resistance for motor in load_model(model).spec.motors]
    assert resistances == pytest.approx([motor.resistance for motor in spec.motors], rel=0.15)


def test_report_and_table_show_the_fit(run_golazo, log, tmp_path):
    status, output = run_golazo("sysid", "fit", log, "--id", 0, "--report", tmp_path / "fit.html")
    assert (status, "front_left" in output) == (0, True)
    assert "Identification from play" in (tmp_path / "fit.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "has telemetry of the robots 0, 1: choose one with --id"),
        (("--id", 7), "has telemetry of the robots 0, 1"),
        (("--id", 0, "--team", "yellow"), "has no telemetry of yellow"),
        (("--id", 0, "--period", 0.01), "--period applies to a table"),
        (("--id", 1), "pass the --settings with which it played"),
    ],
)
def test_mistake_gets_one_line(run_golazo, log, arguments, message):
    status, output = run_golazo("sysid", "fit", log, *arguments)
    assert (status, message in output, output.count("\n")) == (2, True, 1)


def test_short_and_released_logs_support_no_model(run_golazo, record_driving, shared_data):
    for path, message in (
        (record_driving([REFERENCE_ROBOT], duration_s=10), "drives freely for only"),
        (shared_data / "released/a80dd1f/match-5s.log.gz", "have no wheel speeds"),
    ):
        status, output = run_golazo("sysid", "fit", path, "--id", 0)
        assert (status, "cannot support a model" in output, message in output) == (2, True, True)


def test_firmware_that_does_not_report_braking_supports_no_model(log):
    *_, series = read_robot_series(log, 1, None)
    readings = series.readings * [not name.startswith("braking") for name in COLUMN_NAMES]
    with pytest.raises(UnsupportedDataError, match="golazo flash"):
        fit_match(replace(series, readings=readings), SPECS[1])


def test_duties_that_are_unrelated_to_the_motion_support_no_model(log):
    *_, series = read_robot_series(log, 0, None)
    readings, columns = series.readings.copy(), [name.startswith("duty") for name in COLUMN_NAMES]
    readings[:, columns] = readings[::-1, columns]
    with pytest.raises(UnsupportedDataError, match="explain only"):
        fit_match(replace(series, readings=readings), REFERENCE_ROBOT)
