"""Applies the viewer's controls to a simulation: teleports, kicks, referee commands and speed changes."""

import math

from golazo.league import records
from golazo.league.log import Record
from golazo.model.ball_model import CHIP_ANGLE_RAD, BallModel
from golazo.model.ball_motion import compute_chip_speed, compute_kick_speed
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.rules import MAX_BALL_SPEED_M_S, ROBOT_RADIUS_M
from golazo.model.snapshot import COLOR, HEADING, ID
from golazo_tools.referee.referee import Referee
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.viewer.controls import (
    RESUME_COMMAND,
    REVOKE_GOAL_COMMANDS,
    IssueRefereeCommand,
    KickBall,
    SetSpeed,
    SimulationCommand,
    StepFrame,
    TeleportObject,
)
from golazo_tools.viewer.process import CONTROL_ERROR_RECORD_TYPE, ViewerConnection

_ARRIVAL_SPEED_M_S = 1.0  # ball speed at the kick's target
_MAX_KICK_SPEED_M_S = 0.95 * MAX_BALL_SPEED_M_S  # just below the speed that is a foul


class SimulationController:
    """Applies the controls of a `ViewerProcess` that was started with `simulation=True`."""

    def __init__(self, viewer: ViewerConnection) -> None:
        self._viewer = viewer
        self._speed_message = SetSpeed(speed=1.0, has_clients=False)

    @property
    def speed(self) -> float:
        """The requested speed as a multiple of real time; 0 during a pause."""
        return self._speed_message.speed if self._viewer.is_open else 1.0

    @property
    def has_clients(self) -> bool:
        return self._speed_message.has_clients and self._viewer.is_open

    def process_controls(
        self, simulator: Simulator, referee: Referee | None, epoch: float, timeout_s: float = 0.0
    ) -> int:
        """Apply the controls that arrive within `timeout_s`, and return the number of requested single steps.

        `epoch` is the time origin of the simulation's records, in seconds.
        """
        step_count = 0
        for control in self._viewer.receive_controls(timeout_s):
            if isinstance(control, SetSpeed):
                self._speed_message = control
            elif isinstance(control, StepFrame):
                step_count += 1
            elif isinstance(control, SimulationCommand):
                self._apply_command(control, simulator, referee, epoch)
        return step_count

    def _apply_command(
        self, control: SimulationCommand, simulator: Simulator, referee: Referee | None, epoch: float
    ) -> None:
        try:
            match control:
                case TeleportObject():
                    _teleport_object(control, simulator)
                case KickBall():
                    _kick_ball(control, simulator)
                case IssueRefereeCommand():
                    _issue_referee_command(control, referee)
            if referee and _is_ball_command(control):
                referee.restart_at_ball()
        except UserError as error:
            self._viewer.write(Record(0, CONTROL_ERROR_RECORD_TYPE, str(error).encode()))
        if not self.speed:  # a paused simulation writes no frame that would show the change
            self._viewer.write(records.encode_item(records.Truth(simulator.truth()), simulator.time, epoch))
            if referee:
                self._viewer.write(records.encode_item(referee.message, simulator.time, epoch))


def _is_ball_command(command: SimulationCommand) -> bool:
    return isinstance(command, KickBall) or (isinstance(command, TeleportObject) and command.robot is None)


def _teleport_object(command: TeleportObject, simulator: Simulator) -> None:
    field = simulator.field
    margin = min(field.touch_line_margin, field.goal_line_margin) - ROBOT_RADIUS_M
    position = field.clamp(Vec(command.x, command.y), margin)
    if command.robot is None:
        simulator.place_ball(position)
        return
    for row in simulator.truth().robots:
        if (row[COLOR], row[ID]) == command.robot:
            simulator.place_robot(Color(command.robot[0]), command.robot[1], position, float(row[HEADING]))


def _kick_ball(command: KickBall, simulator: Simulator) -> None:
    if ball := simulator.truth().ball:
        origin = Vec(ball.x, ball.y)
        displacement = Vec(command.x, command.y) - origin
        if command.is_chip:
            speed, angle = compute_chip_speed(displacement.length), CHIP_ANGLE_RAD
        else:
            speed, angle = compute_kick_speed(displacement.length, _ARRIVAL_SPEED_M_S, BallModel()), 0.0
        speed = min(speed, _MAX_KICK_SPEED_M_S)
        simulator.place_ball(
            origin, displacement.with_length(speed * math.cos(angle)), vz=speed * math.sin(angle)
        )


def _issue_referee_command(request: IssueRefereeCommand, referee: Referee | None) -> None:
    if referee is None:
        raise UserError(
            f"cannot issue {request.command}: the simulation has no built-in referee. "
            "Use the external game controller"
        )
    if request.command == RESUME_COMMAND:
        referee.resume()
    elif request.command in REVOKE_GOAL_COMMANDS:
        referee.revoke_goal(Color(REVOKE_GOAL_COMMANDS.index(request.command)))
    elif request.command in Command.__members__:
        referee.give(Command[request.command], Vec(*request.position) if request.position else None)
