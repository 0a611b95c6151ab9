"""The firmware against the processor's measured costs: radio rates, allocation and the tick's length."""

import statistics
from pathlib import Path

import pytest

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.radio.link import SerialLink
from golazo_firmware import parameters
from golazo_protocol import packet, request_codec
from golazo_tools.flash.boards import NUCLEO
from golazo_tools.testbench.bench import Bench
from golazo_tools.testbench.board import Fault
from golazo_tools.testbench.radio_traffic import measure_radio_traffic

pytestmark = pytest.mark.usefixtures("bench")  # which skips them on a real robot

ALLOCATING_MAIN = b"""
import pyb
while True:
    pyb.USB_VCP().any()
    bytearray(1000)
"""


def test_11_robots_get_commands_at_60_hz_and_report_at_10_hz_at_2_cycles_per_instruction(board_definition):
    with Bench(board=board_definition, cycles_per_instruction=2.0) as bench:
        traffic = measure_radio_traffic(bench, robot_count=11, frame_rate_hz=60, duration_s=1.5)
    assert traffic.command_rate_hz == 60
    assert traffic.telemetry_rate_hz >= 10
    assert traffic.response_ratio > 0.98
    if board_definition.base == NUCLEO.base:
        assert statistics.median(traffic.response_delays_us) >= 3500  # as measured in the emulator


@pytest.mark.parametrize(
    ("cycles_per_instruction", "emulated_median_us", "emulated_max_us"),
    [(1.0, 1500, 1800), (1.4, 2200, 2600), (1.7, 2700, 3300)],
)
def test_response_delays_match_the_emulated_board(
    cycles_per_instruction, emulated_median_us, emulated_max_us
):
    with Bench(cycles_per_instruction=cycles_per_instruction) as bench:
        delays_us = measure_radio_traffic(bench, 11, 60, 0.4).response_delays_us
    assert statistics.median(delays_us) == pytest.approx(emulated_median_us, rel=0.1)
    assert max(delays_us) == pytest.approx(emulated_max_us, rel=0.1)


@pytest.mark.parametrize("cycles_per_instruction", [0, -1, 50, float("nan")])
def test_out_of_range_cycles_per_instruction_are_rejected(cycles_per_instruction):
    with pytest.raises(UserError, match="cycles per instruction"):
        Bench(cycles_per_instruction=cycles_per_instruction)


@pytest.mark.all_boards
def test_the_base_station_runs_with_its_heap_locked(bench, board, remote, run_link):
    base_station = bench.base_station
    base_station.inject(Fault.HEAP_LOCKED)
    remote.start_sampling()
    remote.set_velocity(spin=3.0)
    remote.wait(0.6)  # includes periodic status packets and radio checks
    assert len(remote.stop_sampling().ticks) >= 600
    remote.release_control()
    remote.connection.send(
        [request_codec.build_request(packet.GET, 9) for _ in range(80)]
    )  # overflows its queue
    remote.connection.close()
    with Path(base_station.port).open("wb", buffering=0) as port:
        port.write(b"#" + b"A" * 48 + b"\n#damaged\xff")
    link = SerialLink(base_station.port, bench)
    reports = run_link(link, [RobotCommand(robot_id) for robot_id in range(5)], 1 / 3)
    link.close()
    assert {report.id for report in reports} == {3}
    assert base_station.watchdog_reset_count == 0
    assert base_station.watchdog_remaining_us > 490_000  # its main loop still runs


def test_base_station_reconfigures_a_failed_radio_without_allocation(bench, remote):
    bench.base_station.inject(Fault.RADIO_UNPOWERED)
    remote.wait(0.6)
    assert remote.connection.problem == "base station: radio_failed"
    assert bench.base_station.allocated_bytes == 0


@pytest.mark.nucleo_only("its main.py uses pyb")
def test_a_main_loop_that_allocates_collects_garbage_and_stops_on_a_locked_heap(bench):
    board = bench.add_base_station(flashed=False)
    board.install({"main.py": ALLOCATING_MAIN})
    bench.wait(0.1)
    assert board.garbage_collection_count > 0
    board.inject(Fault.HEAP_LOCKED)
    bench.wait(0.01)
    allocated_bytes = board.allocated_bytes
    board.inject(Fault.NONE)
    bench.wait(0.05)
    assert board.allocated_bytes == allocated_bytes


@pytest.mark.nucleo_only("the tick's measured duration")
def test_saves_do_not_change_the_maximum_tick_duration(bench, remote):
    # A virtual board's longest tick is release 0.1.0's in the emulator. An image runs today's shorter ticks.
    expected_durations_us = range(1, 446) if bench.image else [446]
    remote.wait(0.05)
    assert remote.telemetry().longest_tick_us in expected_durations_us
    for kick_effort in (130, 140, 150):
        remote.set_parameter(parameters.KICK_EFFORT, kick_effort)
        remote.save_parameters()
    assert remote.telemetry().longest_tick_us in expected_durations_us


def test_a_tick_longer_than_its_period_is_reported_in_full():
    with Bench(cycles_per_instruction=3.3) as bench:
        bench.add_robot(suspended=True)
        assert bench.remote().telemetry().longest_tick_us == 1052
