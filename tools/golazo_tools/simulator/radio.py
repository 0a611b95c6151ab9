"""The simulated radio: latency and loss of commands and replies."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.color import Color
from golazo.model.command_array import flatten_commands, unpack_command
from golazo.model.commands import RobotCommand
from golazo.model.jit import kernel, subkernel
from golazo.model.packed_lists import COMMAND_VALUE_COUNT, FEEDBACK_VALUE_COUNT, FeedbackList
from golazo.model.rules import ROBOT_ID_COUNT
from golazo_firmware.robot.heat import FAULT_ACTIVE, WINDING_C
from golazo_protocol import faults
from golazo_tools.simulator.drivetrain import apply_velocity_command
from golazo_tools.simulator.realism import Realism
from golazo_tools.simulator.rng import sample_uniform
from golazo_tools.simulator.state import TICKS_PER_SECOND, RobotRecord, SimulatorState, StateArray

_MAX_QUEUED_REPLY_BATCHES = 1000  # bounds the memory use if the caller rarely polls
_BEAM_DROPOUT_TICKS = round(0.07 * TICKS_PER_SECOND)  # as measured on ER-Force's simulator


@subkernel
def _sample_breakbeam(state: SimulatorState, robot: RobotRecord) -> bool:
    """Return the breakbeam state that `robot` reports, which has random dropouts."""
    if not robot.is_beam_broken or state.tick < robot.beam_dropout_end_tick:
        return False
    elapsed_s = min(state.tick - robot.last_command_tick, _BEAM_DROPOUT_TICKS) / TICKS_PER_SECOND
    if sample_uniform(state.radio_rng) < state.realism.beam_gap_rate * elapsed_s:
        robot.beam_dropout_end_tick = state.tick + _BEAM_DROPOUT_TICKS
    return state.tick >= robot.beam_dropout_end_tick


@kernel
def _apply_commands(
    state_array: StateArray, color: int, values: FloatArray, reply_time: float, replies: FloatArray
) -> int:
    """Apply the flattened commands in `values` to the robots of `color`.

    Write their `replies`, which arrive at `reply_time`, as in `FeedbackList.packed`. Return the value count.
    """
    state, size = state_array[0], 0
    for offset in range(0, len(values), COMMAND_VALUE_COUNT):
        robot_id, forward, left, spin, kick_speed, chip, dribble = unpack_command(values, offset)
        if not 0 <= robot_id < ROBOT_ID_COUNT or not math.isfinite(
            forward + left + spin + kick_speed + dribble
        ):
            continue
        robot = state.robots[color * ROBOT_ID_COUNT + int(robot_id)]
        if (
            not robot.is_present
            or robot.is_pin_controlled
            or sample_uniform(state.radio_rng) < state.realism.command_loss
        ):
            continue
        apply_velocity_command(robot, forward, left, spin)
        robot.kick_speed, robot.is_chip = kick_speed, chip != 0
        robot.dribbler_level = max(0.0, min(dribble, 1.0))
        has_ball = _sample_breakbeam(state, robot)
        robot.last_command_tick = state.tick
        robot.command_count += 1
        if sample_uniform(state.radio_rng) > state.realism.reply_loss:
            winding_c = fault_bits = 0
            for wheel in range(len(robot.wheels)):
                winding_c = max(winding_c, robot.thermal[WINDING_C + wheel])
                fault_bits |= robot.thermal[FAULT_ACTIVE + wheel] * faults.MOTOR_HOT << wheel
            replies[size], replies[size + 1], replies[size + 2] = robot_id, reply_time, has_ball
            replies[size + 3], replies[size + 4] = state.tick >= robot.recharged_tick, fault_bits
            replies[size + 5], replies[size + 6] = robot.battery, winding_c
            size += FEEDBACK_VALUE_COUNT
    return size


class RadioSimulator:
    """Queues commands and replies for `Realism.radio_delay`. A robot replies to each command it receives."""

    def __init__(self, state_array: StateArray, realism: Realism) -> None:
        self._state_array = state_array
        self._delay_ticks = round(realism.radio_delay * TICKS_PER_SECOND)
        self._commands: deque[tuple[int, int, FloatArray]] = deque()
        self._replies: list[deque[tuple[int, FloatArray]]] = [
            deque(maxlen=_MAX_QUEUED_REPLY_BATCHES) for _ in Color
        ]

    def send_commands(self, tick: int, color: Color, commands: Sequence[RobotCommand]) -> None:
        """Queue `commands`, sent at `tick`, for the robots of `color`."""
        self._commands.append((tick + self._delay_ticks, int(color), flatten_commands(commands)))

    def deliver_due_commands(self, tick: int) -> float:
        """Apply the commands that are due at `tick`. Return the next delivery tick, or infinity."""
        while self._commands:
            if self._commands[0][0] > tick:
                return self._commands[0][0]
            _, color, values = self._commands.popleft()
            replies = np.empty(len(values) // COMMAND_VALUE_COUNT * FEEDBACK_VALUE_COUNT)
            reply_tick = tick + self._delay_ticks
            size = _apply_commands(self._state_array, color, values, reply_tick / TICKS_PER_SECOND, replies)
            self._replies[color].append((reply_tick, replies[:size]))
        return math.inf

    def pop_arrived_replies(self, tick: int, color: Color) -> FeedbackList:
        """Remove and return the replies from the robots of `color` that have arrived by `tick`."""
        queue, batches = self._replies[color], []
        while queue and queue[0][0] <= tick:
            batches.append(queue.popleft()[1])
        if not batches:
            return FeedbackList()
        return FeedbackList.from_array(batches[0] if len(batches) == 1 else np.concatenate(batches))
