"""Handles the host's requests and builds a robot's responses."""

from golazo_firmware.robot.command_timeout import STOP_MS
from golazo_firmware.robot.heat import WINDING_C
from golazo_firmware.robot.motors import HISTORY_TICKS
from golazo_firmware.robot.parameter_requests import ParameterRequests
from golazo_firmware.robot.wheel_control import BRAKE, DUTY, FULL_DUTY, SPEED
from golazo_protocol import description, faults, packet, request_codec, samples, serial_number, telemetry
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

    from golazo_firmware.boards.interface import RobotBoard
    from golazo_firmware.robot.robot import RobotController
    from golazo_firmware.robot.sequence_filter import SequenceFilter

    Send = Callable[[bytearray], None]

_MAX_SAMPLE_PACKETS = const(16)  # per response, during which the radio receives no commands
_MAX_SAMPLE_AGE_TICKS = HISTORY_TICKS - 128  # the tick must not overwrite a sample while it is being sent


def write_wheel_telemetry(data: bytearray, drive: "array[int]", thermal: "array[int]") -> None:
    """Write each wheel's speed, duty and temperature to the TELEMETRY packet `data`."""
    for wheel in range(4):
        percent = (drive[DUTY + wheel] * 100 + FULL_DUTY // 2) // FULL_DUTY
        if not percent and drive[BRAKE + wheel]:
            percent = telemetry.BRAKING_DUTY
        telemetry.write_wheel(data, wheel, drive[SPEED + wheel], percent, thermal[WINDING_C + wheel])


class RequestHandler:
    def __init__(
        self,
        board: "RobotBoard",
        robot: "RobotController",
        sequence_filter: "SequenceFilter",
        team: int,
        robot_id: int,
    ) -> None:
        self._serial_number = serial_number.compute_serial_number(board.get_unique_id())
        self._parameter_requests = ParameterRequests(board, robot)
        self._description_checksum = description.compute_checksum(robot.description.text)
        self._sequence_filter = sequence_filter
        self._robot = robot
        self._team, self._id = team, robot_id
        self._telemetry = packet.create_packet(packet.TELEMETRY)
        self._samples = packet.create_packet(packet.SAMPLES)
        packet.write_response_header(self._telemetry, team, robot_id)
        self.command_count = 0

    def handle_request(self, request: "bytes | bytearray", send: "Send") -> None:
        kind = packet.get_kind(request)
        if kind == packet.POLL and not serial_number.is_probe(request):
            send(self._build_telemetry(request))
            self._compare_description(request)
            return
        index, value = request_codec.read_request(request)
        if kind == packet.FETCH:
            self._send_samples(index, value, send)
            return
        if kind != packet.POLL:
            outcome, value = self._execute_request(request, index, value)
        elif serial_number.matches_probe(self._serial_number, index, value):
            outcome, value = request_codec.SERIAL_NUMBER, self._serial_number
        else:
            return
        result = request_codec.build_result(packet.get_sequence_number(request), outcome, value)
        packet.write_response_header(result, self._team, self._id)
        send(result)

    def _build_telemetry(self, poll: "bytes | bytearray") -> bytearray:
        robot, data = self._robot, self._telemetry
        kicker = robot.kicker
        write_wheel_telemetry(data, robot.motors.drive, robot.thermal)
        flags = (
            telemetry.BALL * kicker.has_ball
            | telemetry.CAN_KICK * kicker.is_ready()
            | telemetry.ARMED * (kicker.speed_mm_s > 0)
            | telemetry.COMMANDED * (robot.command_age_ms < STOP_MS)
            | telemetry.OTHER_HOST * self._is_other_host(poll)
        )
        battery, tick_us = robot.battery.millivolts, robot.longest_tick_us
        telemetry.write_status(
            data, battery, kicker.volts, flags, robot.faults, kicker.kick_count, self.command_count, tick_us
        )
        return data

    def _compare_description(self, poll: "bytes | bytearray") -> None:
        """Update DESCRIPTION_MISMATCH from the checksum in `poll`, unless another host is in control."""
        robot, checksum = self._robot, description.read_checksum(poll)
        is_mismatch = checksum != self._description_checksum and checksum != description.NO_CHECKSUM
        was_mismatch = robot.main_loop_faults & faults.DESCRIPTION_MISMATCH != 0
        if is_mismatch != was_mismatch and not self._is_other_host(poll):
            robot.main_loop_faults ^= faults.DESCRIPTION_MISMATCH
            if was_mismatch:  # so that the next response does not wait for the tick's fault update
                robot.faults &= ~faults.DESCRIPTION_MISMATCH

    def _is_other_host(self, request: "bytes | bytearray") -> bool:
        """Return True if the robot is executing commands from a host other than the sender of `request`."""
        return self._robot.command_age_ms < STOP_MS and not self._sequence_filter.is_current_host(
            request[packet.SESSION], packet.get_sequence_number(request)
        )

    def _execute_request(self, request: "bytes | bytearray", index: int, value: int) -> "tuple[int, int]":
        robot, kind = self._robot, packet.get_kind(request)
        if kind == packet.CLEAR:
            robot.main_loop_faults &= ~faults.WATCHDOG_RESET
            robot.clear_requested = True
            return request_codec.DONE, 0
        if kind == packet.GET and index == request_codec.SERIAL_NUMBER_INDEX:
            return request_codec.DONE, self._serial_number
        if kind == packet.GET and index == description.TEXT_INDEX:
            return request_codec.DONE, description.get_chunk(robot.description.text, value)
        if kind == packet.SET and self._is_other_host(request):
            return request_codec.ARMED, 0
        return self._parameter_requests.handle_request(kind, request[packet.SESSION], index, value)

    def _send_samples(self, tick: int, max_packets: int, send: "Send") -> None:
        """Send the samples from `tick` in at most `max_packets`. With 0, send only the current tick."""
        data, history = self._samples, self._robot.motors.history
        current_tick = self._robot.tick_count
        available = (current_tick - tick) & samples.TICK_MASK if max_packets > 0 else 0
        skipped = available > _MAX_SAMPLE_AGE_TICKS
        available = min(available, _MAX_SAMPLE_AGE_TICKS)
        tick = current_tick - available
        remaining = (
            min(available, min(max_packets, _MAX_SAMPLE_PACKETS) * samples.PER_PACKET) if available else 0
        )
        while True:
            sample_count = min(remaining, samples.PER_PACKET)
            remaining -= sample_count
            samples.write_header(data, tick, sample_count, skipped)
            for slot in range(sample_count):
                samples.write_sample(data, slot, history, (tick + slot) % HISTORY_TICKS * samples.FIELD_COUNT)
            packet.write_response_header(data, self._team, self._id | packet.MORE if remaining else self._id)
            send(data)
            if not remaining:
                return
            tick += sample_count
            skipped = False
