"""`golazo robot check` identifies the faulty part."""

import pytest

from golazo_tools.diagnostics.self_test import run_self_test
from golazo_tools.testbench.robot import Charger, Encoder


def collect_failures(remote):
    return {result.part: result.detail for result in run_self_test(remote) if not result.ok}


@pytest.fixture
def remote(bench, board):
    board.pins.suspended, board.capacitor_v = False, 180
    return bench.remote(3)


def test_fault_free_robot_passes_on_the_floor_and_moves_under_10_cm(bench, remote):
    assert collect_failures(remote) == {}
    assert abs(bench.simulator.truth().robots[0, :2]).max() < 0.1


@pytest.mark.parametrize("suspended", [False, True])
@pytest.mark.parametrize(
    ("encoder", "expected_text"), [(Encoder.DEAD, "dead"), (Encoder.REVERSED, "reversed")]
)
def test_encoder_fault_fails_only_its_wheel(board, remote, encoder, expected_text, suspended):
    board.encoders[1], board.pins.suspended = encoder, suspended
    failures = collect_failures(remote)
    assert expected_text in failures["wheel rear_left"]
    assert [part for part in failures if part.startswith("wheel")] == ["wheel rear_left"]


def test_jammed_wheel_failed_charger_and_blocked_breakbeam_are_reported(board, remote):
    board.pins.jam(3)
    board.charger, board.beam_broken = Charger.DEAD, True
    failures = collect_failures(remote)
    assert "jammed" in failures["wheel front_right"]
    assert failures.keys() == {"wheel front_right", "charger", "breakbeam", "faults"}


def test_broken_coil_and_low_battery_are_reported(board, remote):
    board.broken_coil, board.pins.battery = "chip", 14.5
    remote.wait(0.2)
    assert collect_failures(remote).keys() == {"chip coil", "battery"}
