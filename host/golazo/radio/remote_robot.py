"""Remote control of one robot for diagnostics, tuning and tests, over USB or through the base station."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription
from golazo.model.settings.stored_description import decode_description, encode_description
from golazo.radio.commands import pack_commands
from golazo.radio.connection import Connection
from golazo.radio.duplicate_ids import describe_duplicate_ids, find_duplicate_ids
from golazo.radio.parameter_backup import save_backup
from golazo.radio.sampling import Sampler, Samples
from golazo.radio.telemetry import Telemetry
from golazo_protocol import command_codec, packet, request_codec, samples
from golazo_protocol.description import CHUNK_BYTES, TEXT_INDEX

_REPEAT_INTERVAL_S = 0.01  # between retransmissions of the current command
_RECEIVE_INTERVAL_S = 0.002
_MIN_REPEAT_FRACTION = 0.9  # of `_REPEAT_INTERVAL_S`, so that timer jitter does not skip a retransmission
_MIN_WAIT_S = 1e-4  # a shorter remainder is rounding error
_RETRY_INTERVAL_S = 0.03
_SAVE_RETRY_INTERVAL_S = 0.25
_RESPONSE_TIMEOUT_S = 3.0
_SAVE_TIMEOUT_S = 12.0  # the flash memory takes up to 10 s to erase
_DISARM_TIMEOUT_S = 3.0  # a robot disarms 1 s after its last command; a virtual one may run slower
_HANDOVER_TIMEOUT_S = 0.5  # a robot accepts a new host 90 ms after the previous one has exited
_MAX_COMMAND_AGE_S = 0.09  # the robot's command timeout: after it, the motion has ended
_POLL_INTERVAL_S = 0.02
_STOP_REPEAT_COUNT = 3  # so that one lost packet does not prolong a motion


class NoAnswerError(UserError):
    """A request to the robot timed out."""


class RemoteRobot:
    """Sends commands and requests to one robot. As a context manager, it stops the robot on exit.

    `wait` and `wait_for_telemetry` retransmit the last command for their duration. No other method prolongs a
    motion: while a response is overdue, the robot's command timeout stops it.

    Args:
        connection: An open connection to the robot or to the base station.
        id: The robot id, 0 to 15. Required with a base station.
    """

    def __init__(self, connection: Connection, id: int | None = None) -> None:
        board = connection.identity
        if id is None and not board.is_robot:
            raise UserError(f"{connection.port} is a base station: select a robot with --id")
        if id is not None and board.is_robot and id != board.id:
            raise UserError(f"the robot on {connection.port} has id {board.id}, not {id}: omit --id")
        self.connection = connection
        self.id = board.id if id is None else id
        self._command_packet: bytearray | None = None
        self._command_sent_at = 0.0
        self._is_motion = False  # the command runs a wheel or the dribbler, or arms the kicker
        self._telemetry_packet: bytes | None = None
        self._kick_number = 0
        self._sampler: Sampler | None = None

    def get_time(self) -> float:
        return self.connection.clock.get_time()

    def wait(self, seconds: float) -> None:
        """Block while retransmitting the last command and collecting samples.

        Args:
            seconds: The duration, in seconds.
        """
        self._wait_and_receive(seconds, repeat_motion=True)

    def wait_for_telemetry(
        self, condition: Callable[[Telemetry], object], timeout_s: float
    ) -> Telemetry | None:
        """Like `wait(timeout_s)`, but poll the robot and return early when a report meets `condition`.

        Return that report, else the last one, or None if none has arrived.
        """
        self._exchange_packets(repeat_motion=False)
        self.take_telemetry()  # discards a report from before the call
        report, responded_at, poll_at = None, self.get_time(), self.get_time()
        deadline = self.get_time() + timeout_s
        while (remaining_s := deadline - self.get_time()) > _MIN_WAIT_S:
            if self.get_time() >= poll_at:
                poll_at = self.get_time() + _POLL_INTERVAL_S
                self.request_telemetry()
            self.wait(min(remaining_s, _RECEIVE_INTERVAL_S))
            if newest := self.take_telemetry():
                report, responded_at = newest, self.get_time()
                if condition(report):
                    break
            elif self.get_time() - responded_at > _RESPONSE_TIMEOUT_S:
                raise self._abort_request()
        return report

    def send_command(self, command: RobotCommand, *, charge: bool = False) -> None:
        """Send `command`, ignoring its id. Without `charge`, the capacitor drains and no kick fires."""
        flags = command_codec.CHARGE if charge else 0
        is_motion = any((command.forward, command.left, command.spin, command.dribble, command.kick_speed))
        self._send_command_packet(
            pack_commands([replace(command, id=self.id)], flags, self._kick_number)[0], is_motion
        )

    def set_velocity(self, forward: float = 0.0, left: float = 0.0, spin: float = 0.0) -> None:
        """Command a velocity in the robot's frame.

        Args:
            forward: The speed toward the dribbler, in m/s.
            left: The speed to the left, in m/s.
            spin: The counter-clockwise angular velocity, in rad/s.
        """
        self.send_command(RobotCommand(self.id, forward, left, spin))

    def set_wheel_speeds(self, speeds_rad_s: Sequence[float]) -> None:
        self._send_command_packet(
            command_codec.build_wheel_speeds_packet(self.id, [round(speed * 1000) for speed in speeds_rad_s]),
            any(speeds_rad_s),
        )

    def set_duties(self, duties: Sequence[int]) -> None:
        """Command four signed open-loop `duties`, with a full scale of 10,000. The current limit applies."""
        self._send_command_packet(command_codec.build_duties_packet(self.id, duties), any(duties))

    def force_kick(self, speed: float, *, chip: bool = False) -> None:
        """Stop and kick once at `speed` m/s, ignoring the breakbeam. Charge first with `send_command`."""
        self._kick_number += 1
        command = RobotCommand(self.id, kick_speed=speed, chip=chip)
        self._send_command_packet(
            pack_commands([command], command_codec.CHARGE | command_codec.FORCED, self._kick_number)[0],
            is_motion=True,
        )

    def release_control(self) -> None:
        """Stop the robot, start draining its capacitor, and end command retransmission."""
        if self._command_packet is not None:
            for _ in range(_STOP_REPEAT_COUNT):
                self.set_velocity()
        self._command_packet = None

    def suspend_commands(self) -> None:
        """End retransmission without a stop command, as in a host crash. After duties, the robot brakes."""
        self._command_packet = None

    def telemetry(self, timeout_s: float = _RESPONSE_TIMEOUT_S) -> Telemetry:
        """Poll the robot.

        Args:
            timeout_s: The maximum time to wait for a response, in seconds.

        Returns:
            The robot's current report.

        Raises:
            NoAnswerError: The request timed out.
        """
        poll = request_codec.build_request(packet.POLL, self.id)
        return Telemetry.from_packet(
            self._send_request(poll, lambda data: packet.get_kind(data) == packet.TELEMETRY, timeout_s)
        )

    def request_telemetry(self) -> None:
        """Send one poll without waiting. After a `wait`, `take_telemetry` returns the response."""
        self.connection.send([request_codec.build_request(packet.POLL, self.id)])

    def take_telemetry(self) -> Telemetry | None:
        """Return the newest report that has arrived since the last call, or None."""
        report, self._telemetry_packet = self._telemetry_packet, None
        return Telemetry.from_packet(report) if report else None

    def require_unique_id(self) -> None:
        """Raise `UserError` if several robots respond to this id."""
        if find_duplicate_ids(self.connection, [self.id]):
            raise UserError(describe_duplicate_ids([self.id]))

    def require_exclusive_control(self) -> Telemetry:
        """Return a report. Raise `UserError` if the id is shared or another host controls the robot."""
        self.require_unique_id()
        deadline = self.get_time() + _HANDOVER_TIMEOUT_S
        while (report := self.telemetry()).follows_other_host:
            if self.get_time() > deadline:
                raise UserError(describe_other_host(self.id))
            self._wait_and_receive(_POLL_INTERVAL_S, repeat_motion=False)
        return report

    def get_parameter(self, index: int) -> int:
        outcome, value = self._request_result(packet.GET, index)
        self._require_success(outcome, index)
        return value

    def set_parameter(self, index: int, value: int) -> None:
        """Set parameter `index` to `value` immediately. It is volatile until `save_parameters`."""
        self._require_success(self._send_value(index, value), index, value)

    def save_parameters(self) -> None:
        """Store the current parameters on the robot and on this computer. Releases the robot."""
        self.update_parameters({}, save=True)

    def update_parameters(self, changes: Mapping[int, int], *, save: bool) -> None:
        """Apply all `changes` (values by index), or none if the robot refuses. Releases the robot.

        With `save`, they are also stored, and this computer keeps a backup from before and after.
        """
        self.release_control()
        self.require_unique_id()
        self._require_success(self._send_value(request_codec.BEGIN_UPDATE, 0), request_codec.BEGIN_UPDATE)
        if save:
            self.back_up_parameters()
        for index, value in changes.items():
            self._require_success(self._send_value(request_codec.STAGED | index, value), index, value)
        outcome = self._request_until_disarmed(
            packet.SAVE if save else packet.SET, request_codec.COMMIT_UPDATE
        )
        self._require_success(outcome, request_codec.COMMIT_UPDATE)
        if save:
            self.back_up_parameters()

    def back_up_parameters(self) -> None:
        """Copy the robot's parameters to this computer, unless they are the defaults for a damaged file."""
        if "parameters_damaged" in self.telemetry().faults:
            return
        outcome, serial_number = self._request_result(packet.GET, request_codec.SERIAL_NUMBER_INDEX)
        if outcome != request_codec.DONE:  # older firmware, whose parameters `golazo flash` copies
            return
        results = (self._request_result(packet.GET, index) for index in itertools.count())
        values = [
            value for _, value in itertools.takewhile(lambda result: result[0] == request_codec.DONE, results)
        ]
        save_backup(serial_number, values, description=encode_description(self.description))

    @cached_property
    def description(self) -> RobotDescription:
        """The description that `golazo flash` stored, read once. Older firmware is the reference robot."""
        text = b""
        while not text.endswith(b"\0"):
            outcome, chunk = self._request_result(packet.GET, TEXT_INDEX, len(text))
            if outcome != request_codec.DONE:
                return REFERENCE_DESCRIPTION
            text += chunk.to_bytes(CHUNK_BYTES, "little")
        return decode_description(text.rstrip(b"\0").decode())

    def clear_faults(self) -> None:
        self._request_result(packet.CLEAR)
        self._wait_and_receive(2 * _REPEAT_INTERVAL_S, repeat_motion=False)

    def start_sampling(self) -> None:
        """Start recording each wheel's encoder counts and duty at 1 kHz."""
        self._sampler = None
        self._sampler = Sampler(self.id, self._request_current_tick())

    def take_samples(self) -> Samples:
        """Return the samples received since the last call, which lag by about 20 ms."""
        assert self._sampler is not None, "sampling is not active: call start_sampling first"
        return self._sampler.take_samples()

    def stop_sampling(self) -> Samples:
        """Stop recording.

        Returns:
            The samples up to the current tick that `take_samples` has not returned.
        """
        assert self._sampler is not None, "sampling is not active: call start_sampling first"
        sampler, self._sampler = self._sampler, None
        end_tick = self._request_current_tick()
        self._sampler, deadline = sampler, self.get_time() + _RESPONSE_TIMEOUT_S
        while not sampler.has_samples_before(end_tick) and self.get_time() < deadline:
            self._wait_and_receive(_REPEAT_INTERVAL_S, repeat_motion=False)
        self._sampler = None
        return sampler.take_samples()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release_control()

    def _request_current_tick(self) -> int:
        def is_empty(data: bytes) -> bool:
            return packet.get_kind(data) == packet.SAMPLES and samples.read_header(data)[1] == 0

        request = request_codec.build_request(packet.FETCH, self.id)
        return samples.read_header(self._send_request(request, is_empty, _RESPONSE_TIMEOUT_S))[0]

    def _send_command_packet(self, command_packet: bytearray, is_motion: bool) -> None:
        # A new host's first command only registers its session, so it is sent twice.
        self.connection.send(
            [command_packet] if self._command_packet is not None else [command_packet, command_packet]
        )
        self._command_packet, self._command_sent_at, self._is_motion = (
            command_packet,
            self.get_time(),
            is_motion,
        )

    def _wait_and_receive(self, seconds: float, *, repeat_motion: bool) -> None:
        deadline = self.get_time() + seconds
        while (remaining_s := deadline - self.get_time()) > _MIN_WAIT_S:
            self.connection.clock.wait(min(remaining_s, _REPEAT_INTERVAL_S))
            self._exchange_packets(repeat_motion=repeat_motion)

    def _exchange_packets(self, *, repeat_motion: bool) -> list[bytes]:
        """Return the robot's responses. A stop command is retransmitted regardless of `repeat_motion`."""
        responses = [data for data in self.connection.receive() if packet.get_sender_id(data) == self.id]
        timestamp = self.get_time()
        is_due = timestamp - self._command_sent_at > _MIN_REPEAT_FRACTION * _REPEAT_INTERVAL_S
        if self._command_packet is not None and is_due and (repeat_motion or not self._is_motion):
            self._send_command_packet(self._command_packet, self._is_motion)
        for data in responses:
            if packet.get_kind(data) == packet.TELEMETRY:
                self._telemetry_packet = data
            elif packet.get_kind(data) == packet.SAMPLES and self._sampler is not None:
                self._sampler.process_packet(data)
        if self._sampler is not None:
            self.connection.send(self._sampler.build_requests(timestamp))
        return responses

    def _send_value(self, index: int, value: int) -> int:
        """Return the outcome of a SET."""
        if abs(value) >= 2**30:  # not a small integer in MicroPython
            return request_codec.OUT_OF_RANGE
        return self._request_until_disarmed(packet.SET, index, value)

    def _request_until_disarmed(self, kind: int, index: int, value: int = 0) -> int:
        """Return the outcome, after retrying an ARMED one for up to `_DISARM_TIMEOUT_S`."""
        deadline = self.get_time() + _DISARM_TIMEOUT_S
        while (
            outcome := self._request_result(kind, index, value)[0]
        ) == request_codec.ARMED and self.get_time() < deadline:
            self._wait_and_receive(_SAVE_RETRY_INTERVAL_S, repeat_motion=False)
        return outcome

    def _require_success(self, outcome: int, index: int, value: int = 0) -> None:
        match outcome:
            case request_codec.DONE:
                return
            case request_codec.ARMED:
                raise UserError(f"{describe_other_host(self.id)}. No parameter was changed")
            case request_codec.UNKNOWN_PARAMETER if index >= request_codec.BEGIN_UPDATE:
                cause = "has older firmware: run `golazo flash`"
            case request_codec.UNKNOWN_PARAMETER:
                cause = f"has no parameter {index}: run `golazo flash`"
            case request_codec.OUT_OF_RANGE:
                cause = f"refuses value {value} for parameter {index} as out of range: see docs/robot.md"
            case request_codec.NO_TRANSACTION:
                cause = "restarted during the update, or another host started one: retry the update"
            case _:
                cause = "could not write its parameters: run `golazo flash`"
        raise UserError(f"robot {self.id} {cause}")

    def _request_result(self, kind: int, index: int = 0, value: int = 0) -> tuple[int, int]:
        request = request_codec.build_request(kind, self.id, index, value)
        timeout_s = _SAVE_TIMEOUT_S if kind == packet.SAVE else _RESPONSE_TIMEOUT_S
        _, outcome, value = request_codec.read_result(
            self._send_request(request, self._create_result_predicate(), timeout_s)
        )
        return outcome, value

    def _create_result_predicate(self) -> Callable[[bytes], bool]:
        """Return a predicate for the RESULT of any request that is sent from now on."""
        initial_sequence = self.connection.sequence

        def is_result(data: bytes) -> bool:
            if packet.get_kind(data) != packet.RESULT:
                return False
            sent_count = (self.connection.sequence - initial_sequence) & 0xFFFF
            return 0 < (request_codec.read_result(data)[0] - initial_sequence) & 0xFFFF <= sent_count

        return is_result

    def _send_request(
        self, request: bytearray, is_response: Callable[[bytes], bool], timeout_s: float
    ) -> bytes:
        # This discards stale responses. A loop of requests with timely responses sustains a motion.
        self._exchange_packets(repeat_motion=self.get_time() - self._command_sent_at < _MAX_COMMAND_AGE_S)
        retry_interval_s = (
            _SAVE_RETRY_INTERVAL_S if packet.get_kind(request) == packet.SAVE else _RETRY_INTERVAL_S
        )
        deadline, send_at = self.get_time() + timeout_s, self.get_time()
        while self.get_time() < deadline:
            if self.get_time() >= send_at:
                send_at = self.get_time() + retry_interval_s
                self.connection.send([request])
            self.connection.clock.wait(_RECEIVE_INTERVAL_S)
            for data in self._exchange_packets(repeat_motion=False):
                if is_response(data):
                    return data
        raise self._abort_request()

    def _abort_request(self) -> NoAnswerError:
        """Stop the robot, and return the error that states why it does not respond."""
        self.release_control()
        if find_duplicate_ids(self.connection, [self.id]):
            return NoAnswerError(describe_duplicate_ids([self.id]))
        board = self.connection.identity
        remedy = f"switch it on, and flash it for team {board.team} on channel {board.channel}"
        return NoAnswerError(f"robot {self.id} does not answer: {self.connection.problem or remedy}")


def describe_other_host(robot_id: int) -> str:
    return f"robot {robot_id} follows another host: stop the other program that controls it"
