"""Schedules the host's polls between its command frames, using each robot's measured response time.

The host may request more polls than fit. The least recently polled robot has priority. A probe for a
duplicate id stays pending until it is sent, and does not change the robot's priority.
"""

from golazo_firmware.base_station.packet_queue import MAX_AGE_US
from golazo_protocol import request_codec, serial_number
from golazo_protocol.hints import const
from golazo_protocol.packet import ROBOT_ID_COUNT, SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import Board

# The longest measured response takes 4.5 ms at 2 cycles per instruction; this adds a third as margin.
RESPONSE_TIMEOUT_US = const(6000)
_MIN_FRAME_GAP_US = const(2500)  # commands that arrive closer together belong to one frame
_MAX_FRAME_PERIOD_US = const(50_000)  # a longer interval is a pause, not a period
_FRAME_JITTER_US = const(2000)  # the radio stays free this long for a frame that is overdue
_MAX_COMMAND_DELAY_US = const(1000)  # a poll may be planned to end this late: one tick of a robot
_MAX_POLL_INTERVAL_US = const(60_000)  # then commands may wait: 10 Hz, less 40 ms until the next request
_SMOOTHING_SHIFT = const(2)  # exponential moving average with a weight of 1/4


class PollScheduler:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._polls = [bytearray(SIZE) for _ in range(ROBOT_ID_COUNT)]
        self._request_times = [0] * ROBOT_ID_COUNT
        self._send_times = [board.microseconds()] * ROBOT_ID_COUNT
        self._durations_us = [0] * ROBOT_ID_COUNT
        self._priority_order = list(range(ROBOT_ID_COUNT))
        self._pending_mask = 0
        self._probe_mask = 0  # the pending polls that are probes
        self._frame_start = self._last_commands_time = board.microseconds()
        self._frame_period_us = 0  # unknown
        self._polled_in_frame = False

    def record_commands(self) -> None:
        """Call when a packet of commands arrives from the host."""
        board = self._board
        timestamp = board.microseconds()
        if board.since(self._last_commands_time) >= _MIN_FRAME_GAP_US:
            interval_us, period_us = board.since(self._frame_start), self._frame_period_us
            if interval_us <= _MAX_FRAME_PERIOD_US:
                error_us = interval_us - period_us
                self._frame_period_us += error_us >> _SMOOTHING_SHIFT if period_us else error_us
            self._frame_start = timestamp
            self._polled_in_frame = False
        self._last_commands_time = timestamp

    def record_duration(self, robot_id: int, duration_us: int) -> None:
        """Record the `duration_us` of a poll of `robot_id`, until its response or timeout."""
        error_us = duration_us - self._durations_us[robot_id]
        self._durations_us[robot_id] += (
            error_us >> _SMOOTHING_SHIFT if self._durations_us[robot_id] else error_us
        )

    def get_probe_timeout_us(self, robot_id: int) -> int:
        """Return the poll duration of `robot_id`: a probe response takes less time than telemetry."""
        return min(self._durations_us[robot_id] or RESPONSE_TIMEOUT_US, RESPONSE_TIMEOUT_US)

    def push_poll(self, poll: bytearray) -> None:
        """Copy `poll`, replacing any pending poll for the same robot. Only a probe replaces a probe."""
        robot_id = request_codec.get_robot_id(poll)
        if robot_id >= ROBOT_ID_COUNT:
            return
        bit = 1 << robot_id
        if serial_number.is_probe(poll):
            self._probe_mask |= bit
        elif self._probe_mask & bit:
            return
        self._polls[robot_id][:] = poll
        self._request_times[robot_id] = self._board.microseconds()
        self._pending_mask |= bit

    def pop_poll(self) -> "bytearray | None":
        """Return a poll to send now, valid until the next `push_poll`.

        The first poll of a frame is returned even if its duration exceeds the time until the next frame.
        """
        if not self._pending_mask:
            return None
        board = self._board
        remaining_us = self._frame_period_us - board.since(self._frame_start)
        is_limited = self._polled_in_frame and remaining_us > -_FRAME_JITTER_US
        order = self._priority_order
        for rank in range(ROBOT_ID_COUNT):
            robot_id = order[rank]
            if not self._pending_mask >> robot_id & 1:
                continue
            is_probe = self._probe_mask >> robot_id & 1
            if not is_probe and board.since(self._request_times[robot_id]) > MAX_AGE_US:
                self._pending_mask ^= 1 << robot_id
                continue
            duration_us = self._durations_us[robot_id]
            is_overdue = board.since(self._send_times[robot_id]) > _MAX_POLL_INTERVAL_US
            if is_limited and not is_overdue and duration_us > remaining_us + _MAX_COMMAND_DELAY_US:
                continue
            self._pending_mask ^= 1 << robot_id
            self._polled_in_frame = True
            if is_probe:
                self._probe_mask ^= 1 << robot_id
            else:
                self._send_times[robot_id] = board.microseconds()
                self._move_to_back(rank)
            return self._polls[robot_id]
        return None

    def _move_to_back(self, rank: int) -> None:
        order = self._priority_order
        robot_id = order[rank]
        for index in range(rank, ROBOT_ID_COUNT - 1):
            order[index] = order[index + 1]
        order[ROBOT_ID_COUNT - 1] = robot_id
