"""Counts the instructions of a robot's ticks on an emulated board."""

import math

from golazo.model.commands import RobotCommand
from golazo_tools.testbench.bench import Bench

_FRAME_MS = 15
_FRAMES_PER_KICK = 9  # 135 ms, so that each kick moves by one of the tick's 8 periodic tasks
_KICK_COUNT = 32  # with each task, at 4 delays from a command
_BRAKING_MS = 150  # past the command timeout
_CAPACITOR_V = 180.0  # restored before each kick


def count_tick_instructions(bench: Bench) -> list[int]:
    """Add a robot to an empty `bench` with an image, and return the instruction count of each tick.

    The robot charges and dribbles on the floor, under commands that change at every frame. It kicks in the
    ticks that apply a command and in those around them, and finally brakes at its command timeout. An
    allocation in the tick would raise, and so reset the robot.
    """
    board = bench.add_robot()
    board.capacitor_v, board.beam_broken = _CAPACITOR_V, False
    robot = bench.remote()
    counts: list[int] = []

    def record_tick() -> None:
        bench.wait(0.001)
        if board.tick_instruction_count:
            counts.append(board.tick_instruction_count)

    for kick_index in range(_KICK_COUNT):
        board.capacitor_v = _CAPACITOR_V
        beam_start_ms = (_FRAMES_PER_KICK - 1) * _FRAME_MS - 1 + kick_index // 8
        for time_ms in range(_FRAMES_PER_KICK * _FRAME_MS):
            board.beam_broken = time_ms >= beam_start_ms
            if time_ms % _FRAME_MS == 0:
                phase = bench.get_time() * 10
                velocity = 2 * math.sin(phase), 2 * math.cos(0.7 * phase), 8 * math.sin(1.3 * phase)
                robot.send_command(RobotCommand(0, *velocity, kick_speed=4.0, dribble=1.0), charge=True)
            record_tick()
    for _ in range(_BRAKING_MS):
        record_tick()
    if board.watchdog_reset_count or len(board.pulses) < _KICK_COUNT:
        raise RuntimeError(
            f"the robot was reset {board.watchdog_reset_count} times and kicked {len(board.pulses)} times:"
            f" expected no reset and {_KICK_COUNT} kicks"
        )
    return counts
