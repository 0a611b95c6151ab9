"""Tests that also run on a real robot. They drive the wheels and fire the kicker."""

import numpy as np
import pytest

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.radio.commands import pack_commands
from golazo_firmware.parameters import KICK_DELAY
from golazo_protocol import command_codec, packet
from golazo_protocol.framing import encode_frame
from golazo_tools.diagnostics import manual_control
from golazo_tools.diagnostics.self_test import run_self_test
from golazo_tools.simulator.derivation import compute_speed_per_count


def record_samples(robot, duration_s):
    robot.start_sampling()
    robot.wait(duration_s)
    return robot.stop_sampling()


def test_body_velocity_is_converted_to_wheel_speeds(robot):
    robot.set_velocity(forward=1.0, left=-0.5, spin=2.0)
    robot.wait(1.0)
    expected = robot.description.geometry.to_wheels @ (1.0, -0.5, 2.0)
    assert record_samples(robot, 0.2).counts.mean(axis=0) * compute_speed_per_count(
        robot.description
    ) == pytest.approx(expected, abs=0.5)
    assert robot.telemetry().wheel_speeds == pytest.approx(expected, abs=2)


@pytest.mark.all_boards
def test_each_wheel_tracks_its_setpoint_across_encoder_wraparound(robot):
    robot.set_wheel_speeds([150, -150, 20, 0])
    robot.wait(1.2)
    speeds = record_samples(robot, 0.8).counts * compute_speed_per_count(
        robot.description
    )  # 65,536 counts take 0.67 s
    assert np.abs(speeds - [150, -150, 20, 0]).max() < 6


def test_open_loop_duties_are_applied_and_sampled_without_gaps(robot):
    robot.set_duties([2000, -2000, 1500, 0])
    robot.wait(0.05)
    samples = record_samples(robot, 0.5)
    assert len(samples.ticks) >= 450
    assert np.all(np.diff(samples.ticks) == 1)
    assert np.all(samples.duties == [2000, -2000, 1500, 0])
    assert list(np.sign(samples.counts.sum(axis=0))) == [1, -1, 1, 0]


def test_sample_buffer_overrun_leaves_a_gap_in_the_ticks(robot):
    robot.start_sampling()
    robot.wait(0.1)
    robot.connection.clock.wait(2.5)
    tick_steps = np.diff(robot.stop_sampling().ticks)
    assert np.count_nonzero(tick_steps != 1) >= 1
    assert tick_steps.min() == 1
    assert tick_steps.max() > 400


def test_command_timeout_stops_the_wheels_and_then_drains_the_capacitor(robot):
    manual_control.charge_capacitor(robot)
    robot.send_command(RobotCommand(0, forward=1.0), charge=True)
    robot.wait(0.5)
    robot.suspend_commands()
    robot.wait(0.6)
    report = robot.telemetry()
    assert not report.commanded
    assert max(map(abs, report.wheel_speeds)) < 5
    assert report.capacitor_v > 185
    robot.wait(2.0)
    assert robot.telemetry().capacitor_v < 160


def test_retransmitted_forced_kick_fires_once(robot):
    initial_kick_count = manual_control.charge_capacitor(robot).kicks
    robot.force_kick(1.0)
    robot.wait(0.5)
    assert (robot.telemetry().kicks - initial_kick_count) % 256 == 1


def test_replayed_packets_do_not_repeat_a_kick(robot):
    initial_kick_count = manual_control.charge_capacitor(robot).kicks
    idle_packet = pack_commands([RobotCommand(robot.id)])[0]
    kick_packet = pack_commands(
        [RobotCommand(robot.id, kick_speed=1.0)], command_codec.CHARGE | command_codec.FORCED, kick_number=1
    )[0]
    robot.suspend_commands()
    robot.connection.send([idle_packet, kick_packet, bytearray(kick_packet)])
    for delay_s in (0.02, 0.05, 0.2, 0.2):
        robot.wait(delay_s)
        robot.connection._write_frames(
            [encode_frame(idle_packet) + encode_frame(kick_packet)]
        )  # with their original sequence numbers
    robot.wait(0.05)
    assert (robot.telemetry().kicks - initial_kick_count) % 256 == 1


def test_packets_with_another_team_or_version_are_ignored(robot):
    team = robot.connection.identity.team
    for sequence_number in range(20):
        foreign_packet, newer_version_packet = (
            pack_commands([RobotCommand(robot.id, forward=1.0)])[0] for _ in range(2)
        )
        packet.write_host_header(foreign_packet, (team + 1) % 256, 1, sequence_number)
        packet.write_host_header(newer_version_packet, team, 1, sequence_number)
        newer_version_packet[0] += 16
        robot.connection._write_frames([encode_frame(foreign_packet) + encode_frame(newer_version_packet)])
        robot.wait(0.01)
    assert not robot.telemetry().commanded


def test_parameters_are_read_written_and_range_checked(robot):
    initial_value = robot.get_parameter(KICK_DELAY)
    robot.set_parameter(KICK_DELAY, 777)
    with pytest.raises(UserError, match="refuses"):
        robot.set_parameter(KICK_DELAY, 1_000_000)
    assert robot.get_parameter(KICK_DELAY) == 777
    robot.set_parameter(KICK_DELAY, initial_value)
    with pytest.raises(UserError, match="no parameter"):
        robot.get_parameter(500)


def test_fault_free_robot_passes_the_self_test(robot):
    findings = list(run_self_test(robot))
    assert [finding for finding in findings if not finding.ok] == []
    assert len(findings) == 13
