"""Kicker tests. The bench raises on overlapping pulses, an untimed pulse, or charging during a pulse."""

import pytest

from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec
from golazo.model.rules import BALL_RADIUS_M
from golazo_tools.diagnostics import manual_control
from golazo_tools.testbench.robot import Charger


def arm_kicker(remote, speed=4.0, chip=False):
    remote.send_command(RobotCommand(0, kick_speed=speed, chip=chip), charge=True)
    remote.wait(0.02)


@pytest.mark.parametrize("voltage_v", [200, 120])
def test_ball_speed_matches_the_command_at_any_voltage(bench, voltage_v):
    board, remote = bench.add_robot(), bench.remote()
    board.capacitor_v = voltage_v
    arm_kicker(remote)
    bench.simulator.place_ball(Vec(0.075 + BALL_RADIUS_M, 0.0))
    remote.wait(0.01)
    assert bench.simulator.truth().ball.vx == pytest.approx(4.0, rel=0.08)
    assert len(board.pulses) == 1


@pytest.mark.all_boards
def test_chip_kick_uses_the_chip_coil(board, remote):
    board.capacitor_v, board.beam_broken = 200, True
    arm_kicker(remote, chip=True)
    assert [pulse.chip for pulse in board.pulses] == [True]


@pytest.mark.parametrize("phase_ms", range(4))
def test_an_armed_kick_fires_within_2_ms_of_the_beam(bench, board, remote, phase_ms):
    board.capacitor_v = 200
    arm_kicker(remote)
    bench.wait(phase_ms / 1000)
    board.beam_broken, break_time_s = True, bench.get_time()
    bench.wait(0.005)
    # A beam that is broken just after a sample adds up to 1 ms.
    assert round(board.pulses[0].time - break_time_s, 4) <= 0.001


def test_breakbeam_glitches_do_not_trigger_a_kick(bench, board, remote):
    board.capacitor_v = 200
    arm_kicker(remote)
    for broken in (True, False) * 20:
        board.beam_broken = broken
        bench.wait(0.001)
    assert board.pulses == []


@pytest.mark.all_boards
def test_rapid_kick_and_chip_commands_never_overlap_pulses_or_charging(board, remote):
    board.capacitor_v, board.beam_broken = 200, True
    for index in range(300):
        remote.send_command(RobotCommand(0, kick_speed=7.0, chip=index % 2 == 1), charge=True)
        remote.wait(0.005)
    intervals_s = [
        later.time - earlier.time for earlier, later in zip(board.pulses, board.pulses[1:], strict=False)
    ]
    assert len(intervals_s) >= 4
    assert min(intervals_s) >= 0.1
    assert max(pulse.duration_s for pulse in board.pulses) <= 0.01


def test_kick_requires_the_charge_flag(board, remote):
    board.capacitor_v, board.beam_broken = 200, True
    remote.send_command(RobotCommand(0, kick_speed=4.0))
    remote.wait(0.1)
    assert board.pulses == []


@pytest.mark.parametrize(
    ("charger", "fault"), [(Charger.DEAD, "charger_failed"), (Charger.STUCK_ON, "capacitor_overvoltage")]
)
def test_charger_fault_disables_the_kicker_but_not_the_wheels(board, remote, charger, fault):
    board.charger, board.capacitor_v = charger, 150
    remote.send_command(RobotCommand(0, spin=5.0), charge=True)
    assert manual_control.wait_for_report(remote, lambda report: report.faults, 3.0).faults == (fault,)
    board.beam_broken = True
    remote.send_command(RobotCommand(0, spin=5.0, kick_speed=4.0), charge=True)
    remote.wait(0.1)
    assert board.pulses == []
    assert board.get_signal_level("CHARGE") == board.get_signal_level("HOLD_CHARGE") == 0
    assert min(board.pins.wheel_speeds) > 10


@pytest.mark.all_boards
def test_dribbler_duty_matches_the_command(board, remote):
    remote.send_command(RobotCommand(0, dribble=0.5))
    remote.wait(0.02)
    assert board.pins.dribbler == pytest.approx(0.5, abs=0.02)
