"""The link to a base station for matches, by serial port or UDP: sends commands and receives feedback."""

from collections.abc import Sequence

from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.settings.robot import RobotSettings
from golazo.model.settings.stored_description import compute_description_checksum
from golazo.radio.commands import pack_commands
from golazo.radio.connection import Clock, Connection
from golazo.radio.duplicate_ids import DuplicateIdDetector, describe_duplicate_ids, find_duplicate_ids
from golazo.radio.relay import TelemetryRelay
from golazo.radio.telemetry import decode_feedback, is_telemetry_packet
from golazo_protocol import description, packet

_POLL_DURATION_S = 0.0025  # on the fastest board; the base station drops polls that exceed the frame


class SerialLink:
    """After construction, `send` and `receive` never block or raise."""

    def __init__(self, port: str, clock: Clock | None = None, robot: RobotSettings | None = None) -> None:
        """With `robot`, a robot that stores another description stops and reports `description_mismatch`."""
        self._description_checksums = [
            compute_description_checksum(robot.get_description(robot_id))
            if robot
            else description.NO_CHECKSUM
            for robot_id in range(packet.ROBOT_ID_COUNT)
        ]
        self.problem: str | None = None
        self._connection = Connection(port, clock)
        self._relay = TelemetryRelay(port)
        self._last_frame_at = 0.0
        self._poll_index = 0
        self._duplicate_detector = DuplicateIdDetector()

    def send(self, now: float, color: Color, commands: Sequence[RobotCommand]) -> None:
        """Send `commands`, then round-robin telemetry polls that fill the time until the next frame."""
        commands = [command for command in commands if 0 <= command.id < packet.ROBOT_ID_COUNT]
        packets = pack_commands(commands)
        poll_count = max(1, int((now - self._last_frame_at) / _POLL_DURATION_S) - 1)
        for _ in range(min(poll_count, len(commands))):
            self._poll_index = (self._poll_index + 1) % len(commands)
            robot_id = commands[self._poll_index].id
            packets.append(self._duplicate_detector.build_poll(robot_id, now))
            description.write_checksum(packets[-1], self._description_checksums[robot_id])
        self._last_frame_at = now
        self._connection.send(packets)

    def receive(self, now: float) -> list[RobotFeedback]:
        responses = self._connection.receive()
        for data in responses:
            self._duplicate_detector.process_response(data, now)
        self.problem = self._connection.problem
        if not self.problem and (duplicate_ids := self._duplicate_detector.get_duplicate_ids(now)):
            self.problem = describe_duplicate_ids(duplicate_ids)
        packets = list(filter(is_telemetry_packet, responses))
        self._relay.publish_packets(now, packets)
        return [decode_feedback(data, now) for data in packets]

    def find_duplicate_ids(self) -> list[int]:
        """Probe every id. This blocks for about 2 s, so it is for use before a match."""
        return find_duplicate_ids(self._connection, range(packet.ROBOT_ID_COUNT))

    def close(self) -> None:
        self._relay.close()
        self._connection.close()
