"""Tests of `SerialLink` and the radio, through a base station."""

import numpy as np
import pytest

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.radio.connection import Connection
from golazo.radio.remote_robot import NoAnswerError, RemoteRobot
from golazo_firmware import parameters
from golazo_protocol import packet, request_codec
from golazo_tools.testbench.board import Fault
from golazo_tools.testbench.radio_traffic import measure_radio_traffic


def test_16_robots_are_commanded_at_200_hz_and_each_reports(bench):
    traffic = measure_radio_traffic(bench, robot_count=16, frame_rate_hz=200, duration_s=0.5)
    assert traffic.command_rate_hz == 200
    assert traffic.telemetry_rate_hz > 5


def test_feedback_contains_the_breakbeam_and_diagnostic_state(bench, board, link, run_link):
    board.beam_broken, board.capacitor_v = True, 200
    report = run_link(link, [RobotCommand(3)], 0.1)[-1]
    assert (report.id, report.has_ball, report.can_kick, report.faults) == (3, True, True, ())
    assert report.readings["battery_v"] == pytest.approx(16.4, abs=0.02)


def test_link_reconnects_after_a_usb_disconnection(bench, board, link, run_link):
    spin = [RobotCommand(3, spin=5.0)]
    run_link(link, spin, 0.3)
    bench.base_station.cable.unplug()
    bench.base_station.switch_off()
    assert run_link(link, spin, 0.6) == []
    assert link.problem == "base station unplugged"
    assert np.abs(board.pins.wheel_speeds).max() < 2
    bench.base_station.cable.plug()
    bench.base_station.switch_on()
    assert run_link(link, spin, 0.8)
    assert link.problem is None
    assert board.pins.wheel_speeds.min() > 10


def test_link_reports_a_base_station_radio_failure(bench, link, run_link):
    bench.base_station.inject(Fault.RADIO_UNPOWERED)
    run_link(link, [RobotCommand(3)], 0.7)
    assert link.problem == "base station: radio_failed"
    bench.base_station.inject(Fault.NONE)
    assert run_link(link, [RobotCommand(3)], 0.7)
    assert bench.base_station.watchdog_reset_count == 0


@pytest.mark.parametrize("fault", [Fault.MAIN_HANGS, Fault.MAIN_RAISES])
def test_base_station_restarts_after_a_hang_or_exception(bench, link, fault, run_link):
    bench.base_station.inject(fault)
    assert run_link(link, [RobotCommand(3)], 0.8)


def test_base_station_transmits_no_unsolicited_or_stale_packets(bench, board, remote):
    air_packets = []
    bench.on_air = air_packets.append
    requests = [request_codec.build_request(packet.GET, 9) for _ in range(15)]
    remote.connection.send(requests)
    bench.wait(0.025)
    assert 0 < (packet_count := len(air_packets)) < 15
    bench.wait(1.0)
    assert len(air_packets) == packet_count


def test_nan_command_stops_the_robot(bench, board, link, run_link):
    run_link(link, [RobotCommand(3, spin=5.0)], 0.3)
    run_link(
        link, [RobotCommand(3, spin=5.0, left=float("nan")), RobotCommand(99), RobotCommand(4, 1e308)], 0.5
    )
    assert np.abs(board.pins.wheel_speeds).max() < 2


@pytest.mark.parametrize("parameter", [parameters.CHANNEL, parameters.TEAM])
def test_robot_on_another_team_or_channel_does_not_respond(board, remote, parameter):
    remote.set_parameter(parameter, 100)
    remote.save_parameters()
    board.switch_off()
    board.switch_on()
    with pytest.raises(NoAnswerError, match="team 0 on channel 76"):
        remote.telemetry(0.2)


def test_samples_have_no_gaps_over_a_lossy_radio(bench, remote):
    bench.loss = 0.1
    remote.start_sampling()
    remote.set_duties([2000] * 4)
    remote.wait(3.0)
    assert np.array_equal(remote.stop_sampling().ticks[:3000], np.arange(3000))


def test_invalid_ports_and_ids_raise_user_errors(bench, board, remote, tmp_path):
    (tmp_path / "file").touch()
    for port, expected_message in (
        (tmp_path / "absent", "does not exist"),
        (tmp_path / "file", "not a serial port"),
    ):
        with pytest.raises(UserError, match=expected_message):
            Connection(str(port))
    with pytest.raises(UserError, match="in use"):
        Connection(remote.connection.port)
    with pytest.raises(UserError, match="--id"):
        RemoteRobot(remote.connection)
    with pytest.raises(UserError, match="has id 3"):
        RemoteRobot(bench.connect(board), 4)


def test_both_ends_transmit_at_minus_6_dbm_until_radio_power_is_stored(bench, board, remote):
    boards = (board, bench.base_station)
    assert [virtual_board.radio_power_dbm for virtual_board in boards] == [-6, -6]
    values = parameters.create_defaults()
    values[parameters.RADIO_POWER] = -18
    for virtual_board in boards:
        virtual_board.install({parameters.FILE: parameters.encode_values(values)})
    bench.wait(0.06)
    assert [virtual_board.radio_power_dbm for virtual_board in boards] == [-18, -18]
