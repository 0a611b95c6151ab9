"""Robots other than the reference robot: flashing, driving, and the detection of a wrong description."""

import io
import re
from dataclasses import replace

import pytest

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame
from golazo.model.settings import Settings
from golazo.model.settings.file import load_settings
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription, RobotSettings
from golazo.model.settings.shipped_robots import load_shipped_robot
from golazo.radio.link import SerialLink
from golazo.radio.remote_robot import RemoteRobot
from golazo_firmware.robot import description as description_file
from golazo_firmware.robot.wheel_control import KP
from golazo_tools.bench._descriptions import COMMANDS, create_random_robot, measure_velocity_error
from golazo_tools.cli import bring_up
from golazo_tools.diagnostics.camera_check import check_against_cameras
from golazo_tools.diagnostics.self_test import check_description, run_self_test
from golazo_tools.flash.boards import NUCLEO
from golazo_tools.flash.description import require_measurable_voltages
from golazo_tools.flash.image import BoardRole
from golazo_tools.flash.install import FlashRequest, flash_board
from golazo_tools.simulator.derivation import derive_drive_parameters
from golazo_tools.simulator.spec import build_spec
from golazo_tools.testbench.bench import build_flashed_files
from golazo_tools.testbench.robot import Encoder

GEARED = load_shipped_robot("geared")


def add_robot(bench, actual, stored=None, **options):
    """Add robot 0 with the hardware `actual`, flashed with the description `stored`."""
    board, stored = bench.add_robot(0, spec=build_spec(actual), flashed=False, **options), stored or actual
    board.install(
        build_flashed_files(
            BoardRole.ROBOT,
            0,
            derive_drive_parameters(stored),
            stored,
            board=board.definition,
            architecture=bench.architecture,
        )
    )
    return board


def flash_and_read(bench, board, robot):
    with bench.in_real_time():
        flash_board(FlashRequest(board.port, id=0, robot=robot, board=board.definition))
    with bench.connect(board) as connection:
        remote = RemoteRobot(connection)
        return remote.description, remote.get_parameter(KP)


@pytest.mark.parametrize("settings", [load_shipped_robot("direct-24v"), create_random_robot(1)])
def test_described_robot_passes_the_check_and_drives_within_3_percent(bench, settings):
    add_robot(bench, settings.get_description()).capacitor_v = 100
    remote = bench.remote(0)
    assert max(measure_velocity_error(bench, remote, command) for command in COMMANDS[1::7]) < 0.03
    assert [result for result in run_self_test(remote) if not result.ok] == []


def test_reversed_encoder_of_a_geared_robot_is_a_fault(bench):
    add_robot(bench, GEARED.get_description(), suspended=True).encoders[2] = Encoder.REVERSED
    remote = bench.remote(0)
    remote.set_velocity(spin=2.0)
    remote.wait(0.8)
    assert remote.telemetry().faults == ("encoder_reversed_rear_right",)


def test_flash_keeps_the_description_and_replaces_gains_only_for_another_drivetrain(bench):
    board = add_robot(bench, GEARED.get_description(), suspended=True)
    with bench.connect(board) as connection:
        RemoteRobot(connection).update_parameters({KP: 123}, save=True)
    board.install({description_file.FILE: b"damaged"})
    with bench.connect(board) as connection:
        assert RemoteRobot(connection).telemetry().faults == ("parameters_damaged",)
    assert flash_and_read(bench, board, None) == (GEARED.get_description(), 123)
    with bench.in_real_time(), pytest.raises(UserError, match=r"no \[robot\] table"):
        flash_board(
            FlashRequest(board.port, board=board.definition, robot=RobotSettings(), is_robot_implicit=True)
        )
    by_id = GEARED.model_copy(update={"by_id": {0: RobotDescription(mass=2.6)}})
    assert flash_and_read(bench, board, by_id) == (by_id.get_description(0), 123)
    assert flash_and_read(bench, board, RobotSettings()) == (REFERENCE_DESCRIPTION, 900)


@pytest.mark.parametrize(("settings", "faults"), [(GEARED, ()), (RobotSettings(), ("description_mismatch",))])
def test_robot_stops_for_a_host_with_another_description(bench, settings, faults, run_link):
    board = add_robot(bench, GEARED.get_description(), suspended=True)
    link = SerialLink(bench.add_base_station().port, bench, settings)
    reports = run_link(link, [RobotCommand(0, forward=1.0)], 0.5)
    link.close()
    assert reports[-1].faults == faults
    assert (abs(board.pins.wheel_speeds).max() < 1) == bool(faults)
    bench.wait(0.2)
    remote = bench.remote(0)
    result = check_description(remote, settings.get_description(0))
    assert ("gear_ratio = 3.3, not 1.0" in result.detail) == bool(faults) != result.ok
    remote.telemetry()
    assert remote.telemetry().faults == ()


def test_voltage_above_the_range_of_a_board_is_refused():
    require_measurable_voltages(RobotDescription(battery_cells=8, kicker_voltage=250), NUCLEO)
    board = replace(NUCLEO, pins={**NUCLEO.pins, "CAPACITOR_FULL_SCALE_V": 250})
    with pytest.raises(UserError, match=r"kicker_voltage = 230: .* above 265"):
        require_measurable_voltages(RobotDescription(kicker_voltage=230), board)


def test_stand_check_writes_the_actual_wiring(bench, monkeypatch, tmp_path):
    wiring = {
        "motor_connectors": (1, 0, 2, 3),
        "motor_directions": (1, -1, -1, 1),
        "encoder_connectors": (1, 0, 3, 2),
        "encoder_directions": (1, -1, 1, -1),
    }
    actual = GEARED.get_description().model_copy(update=wiring)
    add_robot(bench, actual, GEARED.get_description(), suspended=True)
    monkeypatch.setattr("sys.stdin", io.StringIO("rl\nccw\nFront left\nleft\ncw\nrr\nccw\nfr\nclockwise\n"))
    result = bring_up.check_wiring(bench.remote(0), Settings(robot=GEARED), tmp_path / "new.toml", False)
    assert not result.ok
    corrected = load_settings(tmp_path / "new.toml").robot
    assert (corrected.get_description(0), corrected.get_description(1)) == (actual, GEARED.get_description())


def run_camera_check(bench, **actual_values):
    stored = GEARED.get_description()
    add_robot(bench, stored.model_copy(update=actual_values), stored)
    results = check_against_cameras(
        bench.remote(0), lambda: [item for item in bench.simulator.vision() if isinstance(item, CameraFrame)]
    )
    return {result.part: result.detail for result in results if not result.ok}


def test_camera_check_reports_an_incorrect_gear_ratio(bench):
    failures = run_camera_check(bench, gear_ratio=2.0)
    assert failures.keys() == {"distance"}
    assert float(re.search(r"expected gear_ratio = ([\d.]+)", failures["distance"])[1]) == pytest.approx(
        2, rel=0.01
    )


def test_cameras_detect_reversed_wheels(bench):
    reversed_wheels = (-1,) * 4
    failures = run_camera_check(bench, motor_directions=reversed_wheels, encoder_directions=reversed_wheels)
    assert "--stand" in failures["direction"]


def test_camera_check_does_not_move_an_unseen_robot(bench):
    board = add_robot(bench, REFERENCE_DESCRIPTION)
    with pytest.raises(UserError, match="do not see robot 0"):
        list(check_against_cameras(bench.remote(0), list))
    assert not board.pins.counts.any()
