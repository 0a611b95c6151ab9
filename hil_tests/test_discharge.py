"""The capacitor is drained whenever a person may handle the robot, and a drain failure is reported."""

import json
from contextlib import nullcontext

import pytest
from typer.testing import CliRunner

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.radio.link import SerialLink
from golazo_tools.cli.commands import robot as robot_commands
from golazo_tools.diagnostics import manual_control
from golazo_tools.diagnostics.self_test import run_self_test


@pytest.fixture
def run_kick(remote, monkeypatch):
    monkeypatch.setattr(robot_commands, "_connect_robot", lambda *_: nullcontext(remote))
    arguments = ["robot", "kick", "--port", "virtual", "--json"]
    return lambda *options: CliRunner().invoke(robot_commands.app, [*arguments, *options])


def test_the_link_drains_and_recharges_as_commanded(bench, board):
    link, voltages = SerialLink(bench.add_base_station().port, bench), []
    board.capacitor_v = 200
    for discharge, duration_s in ((True, 5), (False, 2)):
        for _ in range(60 * duration_s):
            link.send(bench.get_time(), Color.BLUE, [RobotCommand(3, discharge=discharge)])
            bench.wait(1 / 60)
            assert not any(report.faults for report in link.receive(bench.get_time()))
        voltages.append(board.capacitor_v)
    link.close()
    assert voltages == pytest.approx([50, 200], abs=5)


def test_kick_exits_with_a_drained_capacitor(board, run_kick):
    result = json.loads(run_kick().stdout)
    assert result["after_v"] > 150
    assert result["final_v"] <= 20
    assert board.capacitor_v < 21


def test_interrupted_kick_drains_the_capacitor(board, remote, run_kick, monkeypatch):
    def raise_interrupt(*_arguments, **_options):
        raise KeyboardInterrupt

    monkeypatch.setattr(remote, "force_kick", raise_interrupt)
    assert run_kick().exit_code != 0
    assert 10 < board.capacitor_v < 21


def test_kick_reports_a_failed_drain(board, run_kick):
    board.drain_connected = False
    error = run_kick().exception
    assert isinstance(error, UserError)
    assert "drain_failed: DANGER" in str(error)


def test_self_test_reports_a_failed_drain(board, remote):
    board.drain_connected = False
    assert [finding.part for finding in run_self_test(remote) if not finding.ok] == ["drain", "faults"]


def test_open_sense_wire_at_full_voltage_stops_the_charger_immediately(board, remote):
    manual_control.charge_capacitor(remote)
    before_v, board.capacitor_reading_v = board.capacitor_v, 0
    remote.wait(0.06)
    assert remote.telemetry().faults == ("capacitor_sense_failed",)
    assert board.get_signal_level("CHARGE") == board.get_signal_level("HOLD_CHARGE") == 0
    assert board.capacitor_v < before_v + 1
    with pytest.raises(UserError, match="voltage is unknown"):
        manual_control.discharge_capacitor(remote)
    assert board.capacitor_v < 20


def test_open_sense_wire_at_boot_limits_the_charge(board, remote):
    board.capacitor_reading_v = 0
    assert manual_control.charge_capacitor(remote).faults == ("charger_failed", "capacitor_sense_failed")
    assert 20 < board.capacitor_v < 90


@pytest.mark.parametrize("charge", [False, True])
@pytest.mark.parametrize("outlier_v", [0, 100, 333])
def test_isolated_voltage_outliers_set_no_fault(board, remote, outlier_v, charge):
    board.capacitor_v = 150
    remote.send_command(RobotCommand(3), charge=charge)
    for _ in range(50):
        remote.wait(0.047)
        board.capacitor_reading_v = outlier_v
        remote.wait(0.004)
        board.capacitor_reading_v = None
    report = remote.telemetry()
    assert report.faults == ()
    assert report.capacitor_v == pytest.approx(198 if charge else 74, abs=5)
