"""Detects robots that share an id, by probing for their serial numbers.

Each probe excludes the serial number that responded last, so a robot with a unique id does not respond and
two robots respond alternately. A replaced robot does not respond again, so it is not reported as a duplicate.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from golazo.radio.connection import Connection
from golazo.radio.telemetry import Telemetry
from golazo_protocol import packet, request_codec, serial_number

_EVIDENCE_TIMEOUT_S = 3.0  # shorter than two robot substitutions, and longer than a burst of packet loss
_UNFILTERED_PROBE_COUNT = 2  # without a response to these, the responses may be colliding
_POLLS_PER_PROBE = 20  # for a robot that responds normally
_SUSPECT_PROBE_FRACTION = 0.5
_MAX_REPORT_AGE_S = 0.3  # three times the interval between a robot's reports
_COUNT_DECREASE_TIMEOUT_S = 1.0  # enough for several probes on a saturated radio
_COMMAND_COUNT_SIGN_BIT = 0x8000  # of a difference of two 16-bit counts
_PROBE_TIMEOUT_S = 0.007  # longer than the base station's response window
_RECEIVE_INTERVAL_S = 0.001
_MIN_PROBE_COUNT = 16  # each filter separates two robots with a probability of 1/2
_MAX_PROBE_COUNT = 60  # once two serial numbers have responded


@dataclass
class _IdState:
    poll_count: int = 0
    probe_count: int = 0
    reported_at: float | None = None  # or first polled
    last_serial_number: int = serial_number.UNKNOWN
    responded_at: dict[int, float] = field(default_factory=dict)  # by serial number
    command_count: int | None = None
    count_decreased_at: float = -math.inf  # the robot restarted, or another one reported
    changed_at: float = -math.inf
    confirmed_at: float = -math.inf


class DuplicateIdDetector:
    """A non-blocking detector. The caller sends its polls and passes it every response."""

    def __init__(self) -> None:
        self._states: defaultdict[int, _IdState] = defaultdict(_IdState)
        self._rng = random.Random(0)  # a fixed pattern could alias with the polls that the base station drops

    def build_poll(self, robot_id: int, timestamp: float) -> bytearray:
        """Return a poll for `robot_id`, or a probe if one is due."""
        state = self._states[robot_id]
        if state.reported_at is None:
            state.reported_at = timestamp
        is_suspect = (
            timestamp - state.reported_at > _MAX_REPORT_AGE_S
            or timestamp - state.count_decreased_at < _COUNT_DECREASE_TIMEOUT_S
            or self.has_changed(robot_id, timestamp)
        )
        state.poll_count += 1
        if is_suspect:
            is_due = self._rng.random() < _SUSPECT_PROBE_FRACTION
        else:
            is_due = (state.poll_count + robot_id) % _POLLS_PER_PROBE == 0  # staggered across the robots
        if is_due:
            return self.build_probe(robot_id)
        return request_codec.build_request(packet.POLL, robot_id)

    def build_probe(self, robot_id: int) -> bytearray:
        """Return the next probe. A bit filter prevents collisions that the exclusion alone cannot."""
        state = self._states[robot_id]
        state.probe_count += 1
        if state.last_serial_number == serial_number.UNKNOWN:
            use_filter = state.probe_count > _UNFILTERED_PROBE_COUNT
        else:
            use_filter = state.probe_count % 2 == 0
        filter_index = state.probe_count if use_filter else None
        if use_filter and len(state.responded_at) > 1:
            # Match the robot that responded before the last, whose next response confirms a duplicate.
            *_, previous = sorted(
                state.responded_at.keys() - {state.last_serial_number}, key=state.responded_at.__getitem__
            )
            bit_index = state.probe_count % serial_number.HASH_BITS
            filter_index = bit_index + serial_number.HASH_BITS * (previous >> bit_index & 1)
        return serial_number.build_probe(robot_id, state.last_serial_number, filter_index)

    def process_response(self, data: bytes, timestamp: float) -> None:
        state = self._states[packet.get_sender_id(data)]
        if packet.get_kind(data) == packet.TELEMETRY:
            state.reported_at = timestamp
            command_count = Telemetry.from_packet(data).orders_heard
            if (
                state.command_count is not None
                and (command_count - state.command_count) & _COMMAND_COUNT_SIGN_BIT
            ):
                state.count_decreased_at = timestamp
            state.command_count = command_count
        if packet.get_kind(data) != packet.RESULT:
            return
        _, outcome, number = request_codec.read_result(data)
        if outcome != request_codec.SERIAL_NUMBER or number == state.last_serial_number:
            return
        if timestamp - state.responded_at.get(number, -math.inf) < _EVIDENCE_TIMEOUT_S:
            state.confirmed_at = timestamp
        if state.responded_at:
            state.changed_at = timestamp
        state.last_serial_number, state.responded_at[number] = number, timestamp

    def has_changed(self, robot_id: int, timestamp: float) -> bool:
        """Return True if a second serial number has recently responded for `robot_id`."""
        return timestamp - self._states[robot_id].changed_at < _EVIDENCE_TIMEOUT_S

    def get_duplicate_ids(self, timestamp: float) -> list[int]:
        return sorted(
            robot_id
            for robot_id, state in self._states.items()
            if timestamp - state.confirmed_at < _EVIDENCE_TIMEOUT_S
        )


def find_duplicate_ids(connection: Connection, robot_ids: Iterable[int]) -> list[int]:
    """Probe each of `robot_ids` for about 0.1 s, and return those that several robots share."""
    if connection.identity.is_robot:
        return []
    return [robot_id for robot_id in robot_ids if _is_duplicate(connection, robot_id)]


def describe_duplicate_ids(robot_ids: Iterable[int]) -> str:
    return (
        f"duplicate id {', '.join(map(str, robot_ids))}: two or more robots respond to it."
        " Switch all but one off, or change an id by USB with `golazo flash --id N`"
    )


def _is_duplicate(connection: Connection, robot_id: int) -> bool:
    detector, clock = DuplicateIdDetector(), connection.clock
    for probe_count in range(_MAX_PROBE_COUNT):
        if probe_count >= _MIN_PROBE_COUNT and not detector.has_changed(robot_id, clock.get_time()):
            break
        connection.send([detector.build_probe(robot_id)])
        deadline = clock.get_time() + _PROBE_TIMEOUT_S
        while clock.get_time() < deadline:
            clock.wait(_RECEIVE_INTERVAL_S)
            for data in connection.receive():
                detector.process_response(data, clock.get_time())
        if robot_id in detector.get_duplicate_ids(clock.get_time()):
            return True
    return False
