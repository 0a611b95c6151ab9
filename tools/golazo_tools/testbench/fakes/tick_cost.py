"""Times the robot's tick under match conditions: driving, armed, and with a new command every 16 ticks."""

import time

from golazo_firmware import parameters
from golazo_firmware.robot.robot import RobotController
from golazo_protocol import command_codec
from golazo_protocol.faults import STOP_KICKER
from golazo_tools.testbench.fakes.bare_board import create_bare_board

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TICKS_PER_COMMAND = 16
_BATTERY_READING, _CAPACITOR_READING = 1850 << 4, 2460 << 4  # 16.4 V and 200 V
_COUNTS_PER_TICK, _SPIN_MRAD_S = 32, 19_000  # the same wheel speed


def measure_ticks_us(repeat_count: int) -> "list[float]":
    """Return the duration of each tick in a command period, in µs, over `repeat_count` periods."""
    clock: Any = time
    tick_count = _TICKS_PER_COMMAND * (repeat_count + 1)
    positions = [_COUNTS_PER_TICK * tick & 0xFFFF for tick in range(tick_count + 1)]
    battery, capacitor = iter([_BATTERY_READING] * tick_count), iter([_CAPACITOR_READING] * tick_count)
    board = create_bare_board(
        battery.__next__, capacitor.__next__, [iter(positions).__next__ for _ in range(4)]
    )
    robot = RobotController(board, parameters.create_defaults(), 0)
    for _ in range(_TICKS_PER_COMMAND):  # until the wheel speed estimate has settled
        robot.run_tick(None)
    command = command_codec.create_commands_packet()
    durations_us: list[list[int]] = [[] for _ in range(_TICKS_PER_COMMAND)]
    for index in range(repeat_count):
        command_codec.write_command(
            command, 0, 0, index % 7 * 5 - 15, index % 5 * 5 - 10, _SPIN_MRAD_S, command_codec.CHARGE, 3000
        )
        command_codec.read_command(command, command_codec.find_command_offset(command, 0), robot.command)
        robot.has_pending_command = True
        for samples_us in durations_us:
            start_us = clock.ticks_us()
            robot.run_tick(None)
            samples_us.append(clock.ticks_diff(clock.ticks_us(), start_us))
    if robot.failure or robot.faults & STOP_KICKER:
        raise RuntimeError(f"the timed robot stopped: failure={robot.failure}, faults={robot.faults}")
    return [_compute_trimmed_mean(samples_us) for samples_us in durations_us]


def measure_reference_us(repeat_count: int) -> float:
    """Return the duration in µs of reference bytecode whose Cortex-M7 instruction count is known."""
    clock: Any = time
    durations_us = []
    for _ in range(repeat_count):
        start_us = clock.ticks_us()
        crc = 0xFFFF
        for byte in range(32):
            crc ^= byte << 8
            for _ in range(8):
                crc = (crc << 1 ^ 0x1021 if crc & 0x8000 else crc << 1) & 0xFFFF
        durations_us.append(clock.ticks_diff(clock.ticks_us(), start_us))
    return _compute_trimmed_mean(durations_us)


def _compute_trimmed_mean(durations_us: "list[int]") -> float:
    """Return the mean of the faster half of `durations_us`, which excludes preempted runs."""
    return sum(sorted(durations_us)[: len(durations_us) // 2]) / (len(durations_us) // 2)
