"""The firmware's safety rules, which hold for any host behaviour, under injected faults."""

import numpy as np
import pytest

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.radio.commands import pack_commands
from golazo.radio.remote_robot import NoAnswerError, RemoteRobot
from golazo_firmware import parameters
from golazo_firmware.robot.wheel_control import KP
from golazo_protocol import command_codec, packet, request_codec
from golazo_protocol.framing import encode_frame
from golazo_tools.diagnostics.manual_control import wait_for_report
from golazo_tools.flash.boards import NUCLEO
from golazo_tools.testbench.board import Fault
from golazo_tools.testbench.robot import Encoder

MATCH_COMMAND = RobotCommand(0, forward=1.0, kick_speed=4.0, dribble=1.0)


def drive_armed(board, remote, duration_s=0.4):
    board.capacitor_v = 190
    remote.send_command(MATCH_COMMAND, charge=True)
    remote.wait(duration_s)


def wait_for_faults(remote, duration_s):
    return wait_for_report(remote, lambda report: report.faults, duration_s).faults


def is_braking(board):
    return board.pins.brake.all() and not board.pins.duty.any()


def wait_until(bench, condition, timeout_s=2.0):
    """Step `bench` until `condition()` is true, and return the elapsed time in seconds."""
    start = bench.get_time()
    while not condition():
        assert bench.get_time() - start < timeout_s
        bench.wait(0.001)
    return bench.get_time() - start


@pytest.mark.all_boards
def test_braking_starts_and_the_kicker_disarms_within_100_ms_of_the_last_command(bench):
    board, _ = bench.add_robot(), bench.add_base_station()
    remote = bench.remote()
    drive_armed(board, remote, 1.0)
    remote.send_command(MATCH_COMMAND, charge=True)
    bench.wait(0.085)
    cruise_speed = board.pins.wheel_speeds[3]
    bench.wait(0.015)
    assert board.pins.wheel_speeds[3] < cruise_speed - 0.5
    assert board.pins.dribbler == 0
    board.beam_broken = True
    bench.wait(0.4)
    assert board.pulses == []
    assert np.abs(board.pins.wheel_speeds).max() < 1
    assert board.capacitor_v > 190
    bench.wait(0.6)
    assert board.outputs_off
    bench.wait(1.0)
    assert board.capacitor_v < 160


def test_repeated_packet_does_not_reset_the_command_timeout(bench, board, remote):
    drive_armed(board, remote)
    repeated_packet = pack_commands([RobotCommand(3, forward=1.0, dribble=1.0)])[0]
    remote.connection.send([repeated_packet])
    for _ in range(10):
        bench.wait(0.01)
        remote.connection._write_frames([encode_frame(repeated_packet)])
    assert board.pins.dribbler == 0


def test_a_restarted_host_is_accepted(bench, board, remote):
    drive_armed(board, remote)
    remote.connection.close()
    restarted_host = bench.remote(3)
    restarted_host.set_velocity(spin=-5.0)
    restarted_host.wait(0.7)
    assert max(board.pins.wheel_speeds) < -10


def test_thermal_model_limits_the_current_before_a_motor_overheats(bench):
    board, remote = bench.add_robot(), bench.remote()
    board.pins.temperatures[:] = max_temperature_c = 90  # close to the estimate at power-on
    for reversal in range(150):  # full-duty reversals: without derating, 125 °C within 15 s
        remote.set_duties([(-1) ** reversal * 10_000] * 4)
        remote.wait(0.2)
        max_temperature_c = max(max_temperature_c, *board.pins.temperatures)
    report = remote.telemetry()
    assert 95 < max_temperature_c < 120
    assert "motor_hot_front_left" in report.faults
    assert all(fault.startswith("motor_hot") for fault in report.faults)
    assert report.windings_c == pytest.approx(board.pins.temperatures, abs=12)


def test_power_on_with_hot_motors_does_not_overheat_them(bench):
    board, remote = bench.add_robot(), bench.remote()
    board.pins.temperatures[:] = max_temperature_c = 105
    for reversal in range(50):
        remote.set_duties([(-1) ** reversal * 10_000] * 4)
        remote.wait(0.2)
        max_temperature_c = max(max_temperature_c, *board.pins.temperatures)
    assert 105 < max_temperature_c < 125


def test_stalled_wheel_is_retried_after_a_delay_at_most_twice(board, remote):
    remote.set_velocity(forward=0.2)
    remote.wait(0.5)
    board.pins.jam(1)
    assert wait_for_faults(remote, 1.0) == ("stall_rear_left",)
    assert is_braking(board)
    board.pins.jam(1, False)
    remote.wait(1.6)
    assert remote.telemetry().faults == ()
    assert board.pins.wheel_speeds[1] < -3
    board.pins.jam(1)
    remote.wait(4.0)
    board.pins.jam(1, False)
    remote.wait(1.5)
    assert remote.telemetry().faults == ("stall_rear_left",)


@pytest.mark.parametrize("is_on_ground", [False, True])
@pytest.mark.parametrize("is_moving", [False, True])
@pytest.mark.parametrize("encoder", [Encoder.DEAD, Encoder.REVERSED])
def test_encoder_fault_is_reported_and_stops_the_robot(
    bench, board, remote, encoder, is_moving, is_on_ground
):
    board.pins.suspended = not is_on_ground
    drive_armed(board, remote, 0.5 if is_moving else 0.0)
    board.encoders[2] = encoder
    assert wait_until(bench, lambda: remote.wait(0.005) or remote.telemetry().faults) < 0.4
    remote.wait(0.02)
    assert remote.telemetry().faults == (f"encoder_{encoder.name.lower()}_rear_right",)
    assert board.outputs_off
    board.encoders[2] = Encoder.WORKING
    remote.wait(0.2)
    assert board.outputs_off
    remote.clear_faults()
    remote.wait(0.05)
    assert not board.outputs_off


def test_sustained_undervoltage_stops_the_robot_but_a_transient_does_not(board, remote):
    drive_armed(board, remote)
    board.pins.battery = 12.5
    assert wait_for_faults(remote, 1.0) == ()
    assert wait_for_faults(remote, 1.5) == ("battery_low",)
    board.pins.battery = 13.8  # the voltage recovers without a load
    remote.wait(0.2)
    assert board.outputs_off


def test_overvoltage_disables_the_outputs_until_it_clears(board, remote):
    drive_armed(board, remote)
    board.pins.battery = 21.0
    assert wait_for_faults(remote, 0.1) == ("battery_overvoltage",)
    remote.wait(0.01)
    assert board.outputs_off
    board.pins.battery = 16.4
    remote.wait(0.2)
    assert not board.outputs_off


@pytest.mark.all_boards
def test_outputs_are_off_at_boot(bench, board):
    board.beam_broken = True
    for _ in range(200):
        bench.wait(0.001)
        assert board.outputs_off
    assert board.tick_count > 150


@pytest.mark.parametrize(
    ("fault", "max_delay_s"),
    [
        (Fault.TICK_RAISES, 0.005),
        (Fault.MAIN_RAISES, 0.005),
        (Fault.TICK_HANGS, 0.105),
        (Fault.MAIN_HANGS, 0.105),
    ],
)
@pytest.mark.all_boards
def test_after_an_exception_or_a_hang_the_outputs_are_off_and_the_watchdog_restarts(
    bench, board, remote, fault, max_delay_s
):
    drive_armed(board, remote)
    board.inject(fault)
    assert wait_until(bench, lambda: board.outputs_off) <= max_delay_s
    assert wait_until(bench, lambda: remote.wait(0.005) or board.watchdog_reset_count) <= 0.51
    remote.wait(0.5)
    assert board.watchdog_reset_count == 1
    assert remote.telemetry().faults == ("watchdog_reset",)
    assert board.pins.wheel_speeds[3] > 20


@pytest.mark.parametrize("is_in_tick", [False, True])
def test_ctrl_c_disables_the_outputs_without_a_watchdog_reset_at_the_repl(bench, board, is_in_tick):
    remote = bench.remote(3)
    drive_armed(board, remote)
    if is_in_tick:
        board.inject(Fault.TICK_INTERRUPTED)
    else:
        remote.connection._write_frames([b"\r\x03"])
    assert wait_until(bench, lambda: board.outputs_off) <= 0.005
    bench.wait(32.0 if is_in_tick else 0.5)
    assert board.outputs_off
    assert board.watchdog_reset_count == 0
    assert remote.telemetry().faults == ()  # the host restarts a board that is at the REPL


def test_microsecond_counter_wraparound_causes_no_gap_or_reset(bench, board, remote):
    """The microsecond counter wraps at 2^30 after 1.5 s; the base station and radio timeouts use it."""
    remote.set_velocity(forward=1.0)
    remote.wait(1.3)
    remote.start_sampling()
    remote.wait(0.4)
    samples = remote.stop_sampling()
    assert np.all(np.diff(samples.ticks) == 1)
    assert np.ptp(samples.counts[:, 3]) <= 2
    assert board.watchdog_reset_count == bench.base_station.watchdog_reset_count == 0


@pytest.mark.all_boards
def test_parameters_are_saved_only_when_disarmed_and_persist_across_a_power_cycle(bench, board, remote):
    drive_armed(board, remote)
    remote.set_parameter(KP, 1234)
    for _ in range(5):
        remote.connection.send([request_codec.build_request(packet.SAVE, 3)])
        remote.wait(0.02)
        assert not board.is_erasing
    remote.save_parameters()
    assert board.watchdog_reset_count == 0
    remote.set_parameter(KP, 1)
    board.switch_off()
    board.switch_on()
    assert remote.get_parameter(KP) == 1234


def test_corrupt_parameters_are_reported_and_disable_the_outputs(bench, board, remote):
    board.install({parameters.FILE: parameters.encode_values(parameters.create_defaults())[:-20]})
    usb_client = RemoteRobot(bench.connect(board))
    drive_armed(board, usb_client, 0.1)
    assert usb_client.telemetry().faults == ("parameters_damaged",)
    assert board.outputs_off
    with pytest.raises(NoAnswerError):  # it must not respond with the default id 0
        RemoteRobot(remote.connection, 0).telemetry(0.1)


@pytest.mark.parametrize("delay_s", [0.001, 0.03, 0.06, 0.09])
def test_power_loss_during_a_save_leaves_old_new_or_no_parameters_and_outputs_off(bench, board, delay_s):
    remote = bench.remote(3)
    remote.set_parameter(KP, 1234)
    remote.connection.send([request_codec.build_request(packet.SAVE, 3)])
    wait_until(bench, lambda: board.is_erasing)
    bench.wait(delay_s)
    board.switch_off()
    board.switch_on()
    bench.wait(0.1)
    assert board.outputs_off
    try:
        gain, faults = remote.get_parameter(KP), remote.telemetry().faults
    except UserError:
        assert board.tick_count == 0  # the erased sector contained firmware files
    else:
        assert faults == ("parameters_damaged",) or (
            gain in (900, 1234) and remote.get_parameter(parameters.ID) == 3
        )


def test_radio_power_loss_is_reported_and_the_radio_is_reconfigured(bench, board, remote):
    usb_client = RemoteRobot(bench.connect(board))
    board.inject(Fault.RADIO_UNPOWERED)
    assert wait_for_faults(usb_client, 0.5) == ("radio_failed",)
    bench.wait(0.3)
    assert board.get_signal_level("RED_LED") == 1
    board.inject(Fault.NONE)
    bench.wait(0.3)
    assert remote.telemetry().faults == ()


def test_a_million_corrupted_or_random_frames_cause_no_crash_motion_or_kick(bench, board):
    rng, connection = np.random.default_rng(1), bench.connect(board)
    board.capacitor_v, board.beam_broken = 200, True
    kick = pack_commands(
        [RobotCommand(3, forward=2.0, kick_speed=5.0)], command_codec.CHARGE | command_codec.FORCED
    )[0]
    valid_frames = np.array(
        [
            list(packet.write_host_header(kick, 0, 1, sequence_number) or encode_frame(kick))
            for sequence_number in range(1000)
        ],
        np.uint8,
    )
    # The Teensy reads single bytes, which is too slow to simulate for a million frames.
    frames = np.tile(valid_frames, (1000 if board.definition.base == NUCLEO.base else 10, 1))
    rows = np.arange(len(frames))
    frames[rows, rng.integers(1, 49, len(rows))] ^= rng.integers(1, 256, len(rows), np.uint8)
    frames[::4, 1:49] = rng.choice(
        valid_frames[:, 1:49].ravel(), (len(rows) // 4, 48)
    )  # well formed, but random
    frames[1::4] = rng.integers(0, 256, (len(rows) // 4, 50))
    frames[frames == 3] = 0  # Ctrl-C has a test of its own
    board.inject(Fault.USB_COSTS_NO_TIME)  # otherwise the receive buffer would overflow
    for batch in frames.reshape(-1, 80 * 50):
        connection._write_frames([batch.tobytes()])
        bench.wait(0.004)
        assert board.outputs_off
    report = RemoteRobot(connection).telemetry()
    assert (report.orders_heard, report.kicks, report.faults) == (0, 0, ())
    assert board.tick_count > len(frames) // 20
    assert board.usb_bytes_lost == 0
