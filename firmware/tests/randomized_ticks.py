"""Runs 100,000 ticks with the heap locked, on random and boundary parameters, commands and readings.

Runs in MicroPython on the description files in its standard input, and prints a digest of every duty.
"""

import sys
from binascii import crc32

import micropython

from golazo_firmware import parameters
from golazo_firmware.robot.description import decode_description
from golazo_firmware.robot.robot import RobotController
from golazo_firmware.robot.wheel_control import DUTY
from golazo_protocol import command_codec
from golazo_tools.testbench.fakes.bare_board import create_bare_board

EPISODE_COUNT, TICKS_PER_EPISODE = 50, 2000
rng_state = 1
positions, speeds, readings = [0] * 4, [0] * 4, [0, 0, 0]


def draw_integer(low, high):
    """Return an integer in [`low`, `high`], a bound with probability 1/2. Intermediates are below 2^30."""
    global rng_state
    rng_state = (rng_state * 75 + 74) % 65537
    if rng_state & 2:
        return high if rng_state & 4 else low
    return low + (rng_state >> 3) * (high - low) // 8192


def submit_command(robot, data):
    command_codec.read_command(data, command_codec.find_command_offset(data, 0), robot.command)
    robot.has_new_kick, robot.has_pending_command = bool(draw_integer(0, 1)), True


def build_random_command():
    kind, values = draw_integer(0, 9), [draw_integer(-32767, 32767) for _ in range(4)]
    if kind == 9:
        return (
            command_codec.build_duties_packet(0, values)
            if rng_state & 8
            else command_codec.build_wheel_speeds_packet(0, [20 * value for value in values])
        )
    data = command_codec.create_commands_packet()
    scaled_values = [value >> draw_integer(0, 6) for value in values]
    command_codec.write_command(
        data,
        0,
        0,
        *scaled_values[:3],
        command_codec.CHARGE | draw_integer(0, 3) << 6,
        draw_integer(0, 7650),
        0,
        draw_integer(0, 31),
    )
    return data


def randomize_inputs(robot, cell_count, use_full_range):
    for wheel in range(4):
        speeds[wheel] = (
            draw_integer(-32768, 32767) >> draw_integer(0, 14) if use_full_range else draw_integer(-400, 400)
        )
    readings[0] = draw_integer(0, 4095) if use_full_range else cell_count * draw_integer(375, 505)
    readings[1] = draw_integer(0, 4095) if use_full_range else draw_integer(1250, 2800)
    readings[2] = draw_integer(0, 1)
    robot.clear_requested = True


def run_ticks_with_heap_locked(robot, ticks):
    driven_ticks = 0
    micropython.heap_lock()
    for _ in range(ticks):
        for wheel in range(4):
            positions[wheel] = (positions[wheel] + speeds[wheel]) & 0xFFFF
        robot.run_tick(None)
        driven_ticks += robot.motors.drive[DUTY] != 0
    micropython.heap_unlock()
    return driven_ticks


board = create_bare_board(
    lambda: readings[0] << 4,
    lambda: readings[1] << 4,
    [lambda wheel=wheel: positions[wheel] for wheel in range(4)],
)
board.beam_broken = lambda: readings[2]
descriptions = [decode_description(content) for content in sys.stdin.buffer.read().split(b"|")]
digest = driven_ticks = kicks = 0
for episode in range(EPISODE_COUNT):
    values = parameters.create_defaults()
    for index in range(len(values) if episode % 5 else 0):
        values[index] = (
            parameters.MIN_VALUES[index]
            + draw_integer(0, 100) * (parameters.MAX_VALUES[index] - parameters.MIN_VALUES[index]) // 100
        )
    description = descriptions[episode % len(descriptions)]
    cell_count = description.constants["battery"][0]
    readings[0] = 462 * cell_count
    robot = None  # free the previous instance first
    robot = RobotController(board, values, 0, description)
    robot.tick_count = 65_000
    ticks = 0
    while ticks < TICKS_PER_EPISODE:
        submit_command(robot, build_random_command())
        randomize_inputs(robot, cell_count, episode % 4 == 3)
        batch_ticks = min(draw_integer(1, 60), TICKS_PER_EPISODE - ticks)
        driven_ticks += run_ticks_with_heap_locked(robot, batch_ticks)
        if robot.failure:
            raise robot.failure
        ticks += batch_ticks
    digest = crc32(robot.motors.history, digest)
    kicks += robot.kicker.kick_count
print(EPISODE_COUNT * TICKS_PER_EPISODE, driven_ticks, kicks, digest)
