"""Codecs for Golazo's own record types, which other tools skip. A payload's first byte is its version."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from golazo.league.codecs.common import (
    COLORS_BY_TEAM_NUMBER,
    TEAM_NUMBERS,
    PacketDecodeError,
    decode_text,
    parse_packet,
    parse_partial_packet,
    require_finite,
    round_to_resolution,
)
from golazo.league.proto import private_pb2
from golazo.model.ball_model import BallState
from golazo.model.calibration import Calibration
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.snapshot import COLOR, ROBOT_COLUMNS, Snapshot

_VERSION = b"\x01"
# Adding and subtracting this rounds to a multiple of 2**-10, finer than the radio's 1 mm/s. The low bits of
# the mantissa are then zero, which halves the compressed size.
_VELOCITY_ROUNDING_OFFSET = 1.5 * 2**42
# The resolution of a true robot's x, y, heading, vx, vy, angular velocity, id and color.
_TRUTH_RESOLUTION = 2.0 ** np.array([-12, -12, -10, -9, -9, -7, 0, 0])


class NewerFormatError(PacketDecodeError):
    """A record's format version is newer than this release supports."""


@dataclass(slots=True)
class Commands:
    """The commands that a team sent to its robots in one frame."""

    color: Color
    commands: Sequence[RobotCommand]

    def encode_payload(self) -> bytes:
        packet = private_pb2.SentCommands(team=TEAM_NUMBERS[self.color])
        offset = _VELOCITY_ROUNDING_OFFSET
        for command in self.commands:
            entry = packet.commands.add()
            entry.id = command.id
            entry.forward = command.forward + offset - offset
            entry.left = command.left + offset - offset
            entry.spin = command.spin + offset - offset
            if command.kick_speed or command.chip or command.dribble:
                entry.kick_speed = command.kick_speed
                entry.chip = bool(command.chip)
                entry.dribble = command.dribble
        return _VERSION + packet.SerializeToString()

    @staticmethod
    def decode_payload(payload: bytes) -> Commands:
        packet = parse_partial_packet(private_pb2.SentCommands, strip_version(payload))
        commands = [
            RobotCommand(
                entry.id, entry.forward, entry.left, entry.spin, entry.kick_speed, entry.chip, entry.dribble
            )
            for entry in packet.commands
        ]
        require_finite(
            *(
                command.forward + command.left + command.spin + command.kick_speed + command.dribble
                for command in commands
            )
        )
        return Commands(_decode_color(packet.team), commands)


@dataclass(slots=True)
class Feedback:
    """The feedback that a team received from its robots since the previous frame."""

    color: Color
    feedback: Sequence[RobotFeedback]

    def encode_payload(self, timestamp: float) -> bytes:
        packet = private_pb2.HeardFeedback(team=TEAM_NUMBERS[self.color])
        for robot in self.feedback:
            entry = packet.feedback.add()
            entry.id, entry.age = robot.id, timestamp - robot.received
            entry.has_ball, entry.can_kick = bool(robot.has_ball), bool(robot.can_kick)
            for fault in robot.faults:
                entry.faults.append(fault.encode())
            for name, value in robot.readings.items():
                reading = entry.readings.add()
                reading.name, reading.value = name.encode(), value
            if robot.packet:
                entry.packet = robot.packet
        return _VERSION + packet.SerializeToString()

    @staticmethod
    def decode_payload(payload: bytes, timestamp: float) -> Feedback:
        packet = parse_partial_packet(private_pb2.HeardFeedback, strip_version(payload))
        feedback = [
            RobotFeedback(
                entry.id,
                timestamp - entry.age,
                entry.has_ball,
                entry.can_kick,
                tuple(map(decode_text, faults)) if (faults := entry.faults) else (),
                {decode_text(reading.name): reading.value for reading in entry.readings[:]},
                entry.packet,
            )
            for entry in packet.feedback
        ]
        require_finite(*(robot.received for robot in feedback))
        return Feedback(_decode_color(packet.team), feedback)


@dataclass(slots=True)
class Truth:
    """The ground-truth state of a simulated match."""

    snapshot: Snapshot

    def encode_payload(self, epoch: float) -> bytes:
        state = self.snapshot
        robots = round_to_resolution(state.robots, _TRUTH_RESOLUTION)
        packet = private_pb2.TrueState(
            time=state.time + epoch, ball=state.ball, robots=robots.ravel().tolist()
        )
        return _VERSION + packet.SerializeToString()

    @staticmethod
    def decode_payload(payload: bytes) -> Truth:
        packet = parse_packet(private_pb2.TrueState, strip_version(payload))
        ball, robots = packet.ball[:], packet.robots[:]
        if len(ball) not in (0, len(BallState._fields)) or len(robots) % ROBOT_COLUMNS:
            raise PacketDecodeError(
                f"TrueState has {len(ball)} ball and {len(robots)} robot values: "
                f"expected 0 or {len(BallState._fields)}, and a multiple of {ROBOT_COLUMNS}"
            )
        require_finite(packet.time, *ball[:6], *robots)
        table = np.array(robots, np.float64).reshape(-1, ROBOT_COLUMNS)
        if len(table) > len(Color) * ROBOT_ID_COUNT or not {*robots[COLOR::ROBOT_COLUMNS]} <= {*Color}:
            raise PacketDecodeError(
                f"TrueState has {len(table)} robots with colors {set(robots[COLOR::ROBOT_COLUMNS])}: "
                f"expected at most {len(Color) * ROBOT_ID_COUNT}, with color 0 or 1"
            )
        return Truth(Snapshot(packet.time, BallState(*ball) if ball else None, table))


@dataclass(slots=True)
class Drawings:
    """One frame of a team's drawings and plots, serialized by `draw.Canvas`."""

    color: Color
    payload: bytes

    def encode_payload(self) -> bytes:
        return _VERSION + bytes([TEAM_NUMBERS[self.color]]) + self.payload

    @staticmethod
    def decode_payload(payload: bytes) -> Drawings:
        content = strip_version(payload)
        return Drawings(_decode_color(content[0] if content else 0), content[1:])


def encode_calibration(calibration: Calibration) -> bytes:
    return _VERSION + calibration.model_dump_json().encode()


def decode_calibration(payload: bytes) -> Calibration:
    try:
        return Calibration.model_validate_json(strip_version(payload))
    except ValidationError as error:
        raise PacketDecodeError(f"invalid calibration: {error.errors()[0]['msg']}") from error


def decode_team_color(
    packet_type: type[private_pb2.SentCommands | private_pb2.HeardFeedback], payload: bytes
) -> Color:
    return _decode_color(parse_partial_packet(packet_type, strip_version(payload)).team)


def strip_version(payload: bytes) -> bytes:
    """Return `payload` without its version byte. Raise `PacketDecodeError` if that is not supported."""
    if payload.startswith(_VERSION):
        return payload[1:]
    if payload > _VERSION:
        raise NewerFormatError(f"record format version is {payload[0]}: expected {_VERSION[0]}")
    raise PacketDecodeError(f"record format version is missing or 0: expected {_VERSION[0]}")


def _decode_color(team_number: int) -> Color:
    if team_number not in COLORS_BY_TEAM_NUMBER:
        raise PacketDecodeError(f"team number is {team_number}: expected 1 (yellow) or 2 (blue)")
    return COLORS_BY_TEAM_NUMBER[team_number]
