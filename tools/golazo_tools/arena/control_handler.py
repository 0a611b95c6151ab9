"""Applies the drive and teleport requests of the league's simulation protocols to the simulator."""

import dataclasses
import math

from golazo.league.codecs.simulation import DriveCommand, SimulatorErrors, Teleport
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.geometry import ZERO, Vec
from golazo.model.rules import BALL_RADIUS_M, ROBOT_ID_COUNT, ROBOT_RADIUS_M
from golazo_tools.referee.robots import RobotTable
from golazo_tools.simulator.simulator import Simulator

_MAX_TELEPORT_VALUE = 20.0  # m/s for speeds and m for heights; three times the maximum legal kick speed
_BALL_CLEARANCE_M = ROBOT_RADIUS_M + BALL_RADIUS_M + 0.05  # between centres, for a safe ball placement


def apply_drive_commands(simulator: Simulator, color: Color, drives: list[DriveCommand]) -> SimulatorErrors:
    """Send `drives` over the simulated radio, with its delay and loss, and return any id error."""
    valid_drives = {drive.command.id: drive for drive in drives if drive.command.id < ROBOT_ID_COUNT}
    simulator.command(
        color, [_convert_to_robot_frame(simulator, color, drive) for drive in valid_drives.values()]
    )
    return _validate_robot_id(max((drive.command.id for drive in drives), default=0))


def apply_teleport(simulator: Simulator, request: Teleport) -> SimulatorErrors:
    field, values = simulator.field, request.values
    max_x, max_y = field.half_length + field.goal_line_margin, field.half_width + field.touch_line_margin
    if abs(values.get("x", 0)) > max_x or abs(values.get("y", 0)) > max_y:
        return {
            "INVALID_TELEPORT": f"x or y is out of range: expected |x| <= {max_x:g} m and |y| <= {max_y:g} m"
        }
    if any(abs(values.get(key, 0)) > _MAX_TELEPORT_VALUE for key in ("z", "vx", "vy", "vz", "v_x", "v_y")):
        return {"INVALID_TELEPORT": f"z or a velocity exceeds the limit of {_MAX_TELEPORT_VALUE:g} m or m/s"}
    if request.robot is None:
        _teleport_ball(simulator, request)
        return {}
    color, id = request.robot
    return _validate_robot_id(id) or _teleport_robot(simulator, color, id, request)


def _validate_robot_id(id: int) -> SimulatorErrors:
    if id >= ROBOT_ID_COUNT:
        return {"INVALID_ROBOT_ID": f"robot id {id} is out of range: expected 0 to {ROBOT_ID_COUNT - 1}"}
    return {}


def _convert_to_robot_frame(simulator: Simulator, color: Color, request: DriveCommand) -> RobotCommand:
    command = request.command
    if request.wheels:
        geometry = simulator.get_team_spec(color).select_robot(command.id).description.geometry
        forward, left, spin = (geometry.to_body @ request.wheels / geometry.radius).tolist()
        return dataclasses.replace(command, forward=forward, left=left, spin=spin)
    if request.in_field_frame and (
        robot := RobotTable(simulator.truth().robots).find_robot(color, command.id)
    ):
        forward, left = Vec(command.forward, command.left).rotated(-robot.heading)
        return dataclasses.replace(command, forward=forward, left=left)
    return command


def _teleport_ball(simulator: Simulator, request: Teleport) -> None:
    truth = simulator.truth()
    assert truth.ball is not None
    ball = truth.ball._replace(**request.values)
    position = Vec(ball.x, ball.y)
    simulator.place_ball(position, Vec(ball.vx, ball.vy), z=ball.z, vz=ball.vz, rolling=request.rolling)
    if request.clear_robots:
        for robot in RobotTable(truth.robots).select_near_point(position, _BALL_CLEARANCE_M):
            simulator.place_robot(
                robot.color, robot.id, position.toward(robot.position, _BALL_CLEARANCE_M), robot.heading
            )


def _teleport_robot(simulator: Simulator, color: Color, id: int, request: Teleport) -> SimulatorErrors:
    if request.present is False:
        simulator.remove_robot(color, id)
        return {}
    robot, get_value = RobotTable(simulator.truth().robots).find_robot(color, id), request.values.get
    if robot is None and not request.present:
        return {"UNKNOWN_ROBOT": f"{color.label} {id} is not on the field: set `present` to add it"}
    position, heading = (robot.position, robot.heading) if robot else (ZERO, 0.0)
    position, heading = (
        Vec(get_value("x", position.x), get_value("y", position.y)),
        get_value("orientation", heading),
    )
    simulator.place_robot(
        color, id, position, math.remainder(heading, math.tau), Vec(get_value("v_x", 0), get_value("v_y", 0))
    )
    return {}
