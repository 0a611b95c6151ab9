"""Client (team) and server (simulator) codecs for the league's simulation protocol."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from google.protobuf.message import Message

from golazo.league.codecs import geometry
from golazo.league.codecs.common import (
    COLORS_BY_TEAM_NUMBER,
    TEAM_NUMBERS,
    PacketDecodeError,
    decode_text,
    parse_packet,
    require_finite,
)
from golazo.league.proto import simulation_pb2
from golazo.model.ball_model import CHIP_ANGLE_RAD
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.frames import Geometry

TEAM_PORTS = {Color.BLUE: 10301, Color.YELLOW: 10302}

_MAX_DRIBBLER_RPM = 1500.0  # the ER-Force simulator's dribbler saturates at 1432 rpm
MIN_CHIP_ANGLE_RAD = math.radians(10)  # the robots kick flat or chip, with no angle in between

type SimulatorErrors = dict[str, str]  # message by error code


@dataclass(slots=True)
class DriveCommand:
    """A robot command received by a simulator. `wheels` and `in_field_frame` select the velocity's frame."""

    command: RobotCommand
    in_field_frame: bool = False  # forward is +x, and left is +y
    wheels: tuple[
        float, ...
    ] = ()  # rim speeds in m/s, counter-clockwise from front left; override the velocity


@dataclass(slots=True)
class Teleport:
    """A request to move `robot`, or the ball if `robot` is None. State not in `values` is unchanged."""

    robot: tuple[Color, int] | None
    # Keys: x, y, z, vx, vy, vz for the ball; x, y, orientation, v_x, v_y for a robot.
    values: dict[str, float]
    present: bool | None = None  # adds or removes a robot
    rolling: bool = False
    clear_robots: bool = False  # moves robots away from the ball's new position


@dataclass(slots=True)
class ControlRequest:
    """A decoded simulator control request: teleports and configuration changes."""

    teleports: list[Teleport] = field(default_factory=list)
    speed: float | None = None
    geometry: Geometry | None = None
    vision_port: int | None = None
    unsupported: list[str] = field(default_factory=list)  # names of fields that are set but ignored


def encode_commands(commands: Iterable[RobotCommand]) -> bytes:
    """Serialize `commands` with local velocities, the only velocity type that every simulator accepts."""
    packet = simulation_pb2.RobotControl()
    for command in commands:
        command_packet = packet.robot_commands.add()
        velocity = command_packet.move_command.local_velocity
        velocity.forward, velocity.left, velocity.angular = command.forward, command.left, command.spin
        command_packet.id = command.id
        command_packet.kick_speed = command.kick_speed
        command_packet.dribbler_speed = command.dribble * _MAX_DRIBBLER_RPM
        command_packet.kick_angle = math.degrees(CHIP_ANGLE_RAD) if command.chip else 0.0
    return packet.SerializeToString()


def decode_commands(payload: bytes) -> list[DriveCommand]:
    return [
        _decode_drive_command(command_packet)
        for command_packet in parse_packet(simulation_pb2.RobotControl, payload).robot_commands
    ]


def _decode_drive_command(command_packet: simulation_pb2.RobotControl.Command) -> DriveCommand:
    move = command_packet.move_command
    velocity_type = move.WhichOneof("command")
    command = RobotCommand(command_packet.id, kick_speed=max(0.0, command_packet.kick_speed))
    command.chip = math.radians(command_packet.kick_angle) >= MIN_CHIP_ANGLE_RAD
    command.dribble = min(1.0, max(0.0, command_packet.dribbler_speed / _MAX_DRIBBLER_RPM))
    drive = DriveCommand(command, in_field_frame=velocity_type == "global_velocity")
    if velocity_type == "wheel_velocity":
        wheels = move.wheel_velocity
        drive.wheels = wheels.front_left, wheels.back_left, wheels.back_right, wheels.front_right
    elif drive.in_field_frame:
        global_velocity = move.global_velocity
        command.forward = global_velocity.x
        command.left = global_velocity.y
        command.spin = global_velocity.angular
    else:
        local_velocity = move.local_velocity
        command.forward = local_velocity.forward
        command.left = local_velocity.left
        command.spin = local_velocity.angular
    require_finite(command.forward, command.left, command.spin, command.kick_speed, *drive.wheels)
    return drive


def encode_response(feedback: Iterable[RobotFeedback], errors: SimulatorErrors) -> bytes:
    """Serialize a `RobotControlResponse`. With empty `feedback` it is also a valid `SimulatorResponse`."""
    packet = simulation_pb2.RobotControlResponse()
    for robot in feedback:
        packet.feedback.add(id=robot.id, dribbler_ball_contact=bool(robot.has_ball))
    for code, message in errors.items():
        packet.errors.add(code=code.encode(), message=message.encode())
    return packet.SerializeToString()


def decode_response(payload: bytes, received_at: float) -> tuple[list[RobotFeedback], SimulatorErrors]:
    packet = parse_packet(simulation_pb2.RobotControlResponse, payload)
    feedback = [
        RobotFeedback(robot.id, received_at, robot.dribbler_ball_contact)
        for robot in packet.feedback
        if robot.HasField("dribbler_ball_contact")
    ]
    return feedback, {decode_text(error.code): decode_text(error.message) for error in packet.errors}


def encode_teleports(teleports: Sequence[Teleport]) -> bytes:
    packet = simulation_pb2.SimulatorCommand()
    for teleport in teleports:
        target: Message
        if teleport.robot is None:
            target = ball = packet.control.teleport_ball
            ball.roll, ball.teleport_safely = teleport.rolling, teleport.clear_robots
        else:
            color, robot_id = teleport.robot
            robot_key = {"id": robot_id, "team": TEAM_NUMBERS[color]}
            target = packet.control.teleport_robot.add(id=robot_key, present=teleport.present)
        for name, value in teleport.values.items():
            setattr(target, name, value)
    return packet.SerializeToString()


def decode_control(payload: bytes) -> ControlRequest:
    packet = parse_packet(simulation_pb2.SimulatorCommand, payload)
    request, config, control = packet.control, packet.config, ControlRequest()
    if request.HasField("teleport_ball"):
        ball = request.teleport_ball
        control.teleports.append(
            Teleport(None, get_float_fields(ball), None, ball.roll, ball.teleport_safely)
        )
    for robot in request.teleport_robot:
        if robot.id.team not in COLORS_BY_TEAM_NUMBER:
            raise PacketDecodeError(f"teleport_robot.id.team is {robot.id.team}: expected 1 or 2")
        present = robot.present if robot.HasField("present") else None
        control.teleports.append(
            Teleport((COLORS_BY_TEAM_NUMBER[robot.id.team], robot.id.id), get_float_fields(robot), present)
        )
    control.speed = get_float_fields(request).get("simulation_speed")
    control.geometry = geometry.decode_geometry(config.geometry) if config.HasField("geometry") else None
    control.vision_port = config.vision_port or None
    ignored_fields = {
        "by_force": request.teleport_ball.by_force or any(robot.by_force for robot in request.teleport_robot),
        "v_angular": any(robot.v_angular for robot in request.teleport_robot),
        "robot_specs": config.robot_specs,
        "realism_config": config.HasField("realism_config"),
    }
    control.unsupported = [name for name, is_set in ignored_fields.items() if is_set]
    return control


def get_float_fields(message: Message) -> dict[str, float]:
    """Return the float fields that are set in `message`, by name."""
    float_fields = {
        descriptor.name: value for descriptor, value in message.ListFields() if isinstance(value, float)
    }
    require_finite(*float_fields.values())
    return float_fields
