import json
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.errors import UserError
from golazo.model.settings.file import load_settings
from golazo_tools.cli.main import build_app
from golazo_tools.simulator.robot_file import load_robot
from golazo_tools.simulator.spec import random_robot
from golazo_tools.sysid import validate, workflow
from golazo_tools.sysid.log import Mount, write_log
from golazo_tools.sysid.mechanics import compute_motor_model
from golazo_tools.sysid.serial_rig import SerialRig


@pytest.fixture
def run_sysid(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(command_line):
        build_app()(["sysid", *command_line.split(), "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return run_command


def test_fit_and_tune_write_model_report_and_settings(run_sysid, make_log, tmp_path):
    log = make_log()
    np.savetxt(tmp_path / "<b>.csv", np.hstack([log.duties, log.speeds]), delimiter=";")
    with pytest.raises(UserError, match="--mount"):
        run_sysid("fit <b>.csv --period 0.002 --out robot.json")
    fit = run_sysid("fit <b>.csv --period 0.002 --mount suspended --out robot.json --report fit.html")
    assert [
        fit["motors"][0][key] for key in ("gain", "time_constant", "dead_zone", "fit_percent")
    ] == pytest.approx([6.0, 0.12, 9.0, 99], rel=0.02)
    robot = load_robot(tmp_path / "robot.json")
    assert compute_motor_model(robot, robot.motors[3])[:2] == pytest.approx((6.0, 0.12), rel=0.02)
    page = (tmp_path / "fit.html").read_text()
    assert "&lt;b&gt;.csv" in page
    assert "http" not in page

    with pytest.raises(UserError, match="--overwrite"):
        run_sysid("tune robot.json --out robot.json")
    tuned = run_sysid("tune robot.json --settings-out team.toml")
    assert load_settings(tmp_path / "team.toml").motion.position_p == tuned["motion"]["position_p"]
    assert "without a log from the floor" in tuned["warnings"][-1]


def test_fit_of_noise_writes_no_model(run_sysid, make_log, tmp_path):
    with (tmp_path / "noise.csv").open("wb") as file:
        write_log(replace(make_log(noise_std_dev=500), mount=Mount.SUSPENDED, battery_v=16.0), file)
    with pytest.raises(UserError, match="cannot support"):
        run_sysid("fit noise.csv --out robot.json")
    assert not (tmp_path / "robot.json").exists()


def test_workflow_identifies_tunes_and_saves_gains_on_virtual_board(run_sysid, tmp_path, monkeypatch):
    monkeypatch.setattr(validate, "REFERENCE_COUNT", 2)
    monkeypatch.setattr(validate, "SQUARE_SIDE_M", 0.3)
    monkeypatch.setattr(validate, "SQUARE_SPEEDS_M_S", (0.5, 0.9))
    monkeypatch.setattr("golazo_tools.sysid.plots.SQUARE_SPEEDS_M_S", (0.5, 0.9))
    writes, original_write = [], SerialRig.write_parameters

    def record_write(rig, values, save):
        original_write(rig, values, save=save)
        writes.append((rig.read_parameters(), save))

    monkeypatch.setattr(SerialRig, "write_parameters", record_write)
    result = run_sysid("--virtual 7 --levels 24 --out run")

    truth = random_robot(7)
    for motor_fit, motor in zip(result["fits"][0]["motors"], truth.motors, strict=True):
        assert (motor_fit["gain"], motor_fit["time_constant"]) == pytest.approx(
            compute_motor_model(truth, motor)[:2], rel=0.05
        )
    assert not any("lost" in warning for fit in result["fits"] for warning in fit["warnings"])
    assert result["validation"]["after"]["settling_s"] < 0.25 < result["validation"]["before"]["settling_s"]
    assert result["verdict"]["outcome"] == "better"
    assert (
        (tmp_path / "run" / "report.html").read_text().split("<h2>")[1].startswith("The new gains are better")
    )
    assert writes[-1] == (load_robot(tmp_path / "run" / "robot.json").drive_parameters, True)
    assert {path.name for path in (tmp_path / "run").iterdir()} == set(workflow.OUTPUT_FILENAMES.values())
    assert (tmp_path / "run" / "report.html").read_text().count("<img") == 5
    assert run_sysid("fit run/floor.csv")["model"] == "whole robot"
