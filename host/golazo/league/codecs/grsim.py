"""Client and server codecs for grSim's legacy protocol."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from golazo.league.codecs.common import parse_packet, require_finite
from golazo.league.codecs.simulation import MIN_CHIP_ANGLE_RAD, DriveCommand, Teleport, get_float_fields
from golazo.league.proto import grsim_pb2
from golazo.model.ball_model import CHIP_ANGLE_RAD
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.settings.robot import REFERENCE_DESCRIPTION

COMMAND_PORT = 20011
STATUS_PORTS = {Color.BLUE: 30011, Color.YELLOW: 30012}  # on the host that sends the commands


@dataclass(slots=True)
class GrSimRequest:
    """A decoded grSim packet: one team's robot commands, and teleports."""

    color: Color
    drives: list[DriveCommand]
    teleports: list[Teleport]


def encode_commands(timestamp: float, color: Color, commands: Iterable[RobotCommand]) -> bytes:
    packet = grsim_pb2.GrSimPacket()
    packet.commands.timestamp, packet.commands.isteamyellow = timestamp, color is Color.YELLOW
    for command in commands:
        angle = CHIP_ANGLE_RAD if command.chip else 0.0
        packet.commands.robot_commands.add(
            id=command.id,
            kickspeedx=command.kick_speed * math.cos(angle),
            kickspeedz=command.kick_speed * math.sin(angle),
            veltangent=command.forward,
            velnormal=command.left,
            velangular=command.spin,
            spinner=bool(command.dribble > 0),
            wheelsspeed=False,
        )
    return packet.SerializeToString()


def decode_packet(payload: bytes) -> GrSimRequest:
    packet = parse_packet(grsim_pb2.GrSimPacket, payload)
    teleports = [_decode_teleport(robot) for robot in packet.replacement.robots]
    if packet.replacement.HasField("ball"):
        teleports.append(Teleport(None, get_float_fields(packet.replacement.ball) | {"z": 0.0, "vz": 0.0}))
    drives = [_decode_drive_command(command_packet) for command_packet in packet.commands.robot_commands]
    return GrSimRequest(Color(packet.commands.isteamyellow), drives, teleports)


def encode_status(feedback: Iterable[RobotFeedback]) -> bytes:
    packet = grsim_pb2.GrSimStatus()
    for robot in feedback:
        packet.robots_status.add(
            robot_id=robot.id, infrared=bool(robot.has_ball), flat_kick=False, chip_kick=False
        )
    return packet.SerializeToString()


def decode_status(payload: bytes, received_at: float) -> list[RobotFeedback]:
    robots = parse_packet(grsim_pb2.GrSimStatus, payload).robots_status
    return [
        RobotFeedback(robot.robot_id, received_at, robot.infrared) for robot in robots if robot.robot_id >= 0
    ]


def _decode_drive_command(command_packet: grsim_pb2.GrSimPacket.Command) -> DriveCommand:
    require_finite(*get_float_fields(command_packet).values())
    forward_speed, upward_speed = max(0.0, command_packet.kickspeedx), max(0.0, command_packet.kickspeedz)
    is_chip = math.atan2(upward_speed, forward_speed) >= MIN_CHIP_ANGLE_RAD
    velocity = command_packet.veltangent, command_packet.velnormal, command_packet.velangular
    drive = DriveCommand(
        RobotCommand(
            command_packet.id,
            *velocity,
            math.hypot(forward_speed, upward_speed),
            is_chip,
            float(command_packet.spinner),
        )
    )
    if command_packet.wheelsspeed:
        wheel_speeds = (
            command_packet.wheel1,
            command_packet.wheel2,
            command_packet.wheel3,
            command_packet.wheel4,
        )
        drive.wheels = tuple(speed * REFERENCE_DESCRIPTION.wheel_radius for speed in wheel_speeds)
    return drive


def _decode_teleport(robot: grsim_pb2.GrSimPacket.Robot) -> Teleport:
    require_finite(robot.x, robot.y, robot.dir)
    values = {"x": robot.x, "y": robot.y, "orientation": math.radians(robot.dir)}
    return Teleport((Color(robot.yellowteam), robot.id), values, present=robot.turnon)
