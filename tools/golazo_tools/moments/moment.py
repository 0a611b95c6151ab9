"""The ball, the robots and the referee's state at one instant."""

import math
from dataclasses import dataclass, replace

from golazo.model.ball_model import GRAVITY_M_S2, BallState
from golazo.model.color import Color
from golazo.model.field import Field
from golazo.model.geometry import ZERO, Vec, wrap_angle
from golazo.model.referee import Command
from golazo_tools.referee.robots import RobotSnapshot

MIN_SPEED_M_S = 0.05  # a slower object counts as stationary
_MIN_FLIGHT_HEIGHT_M = 0.05
_MIN_FLIGHT_SPEED_M_S = 0.7  # upward, of a chip that is still below `_MIN_FLIGHT_HEIGHT_M`


@dataclass
class InitialBall:
    """A ball that starts on the carpet. Units are metres and m/s."""

    position: Vec = ZERO
    velocity: Vec = ZERO
    vertical_speed: float = 0.0
    is_rolling: bool = False

    @staticmethod
    def from_state(state: BallState) -> InitialBall:
        """Convert `state`. A flying ball gets the launch speed that gives its remaining flight time."""
        position, velocity = Vec(state.x, state.y), Vec(state.vx, state.vy)
        if velocity.length < MIN_SPEED_M_S:
            return InitialBall(position)
        if state.z < _MIN_FLIGHT_HEIGHT_M and state.vz < _MIN_FLIGHT_SPEED_M_S:
            return InitialBall(position, velocity, 0.0, velocity.length <= state.rolling_transition_speed)
        impact_speed = math.sqrt(state.vz**2 + 2 * GRAVITY_M_S2 * max(state.z, 0.0))
        return InitialBall(position, velocity, (state.vz + impact_speed) / 2)


@dataclass(frozen=True)
class Moment:
    """An initial state for the simulator and the referee, in the field frame. Pairs are blue, then yellow."""

    field: Field
    ball: InitialBall
    robots: tuple[RobotSnapshot, ...]
    keeper_ids: tuple[int, int]
    command: Command = Command.FORCE_START  # also stands for open play
    target: Vec | None = None  # of a ball placement, or the position of `next_command`
    next_command: Command | None = None  # the restart after a placement, HALT or STOP
    scores: tuple[int, int] = (0, 0)
    blue_defends_positive_x: bool = False

    def convert_to_team_frame(self, color: Color) -> Moment:
        """Return the equivalent moment in which team `color` is blue and attacks +x."""
        moment = self if color is Color.BLUE else self._swap_colors()
        return moment._rotate_field() if moment.blue_defends_positive_x else moment

    def _swap_colors(self) -> Moment:
        return replace(
            self,
            robots=tuple(replace(robot, color=robot.color.opponent) for robot in self.robots),
            keeper_ids=self.keeper_ids[::-1],
            command=_swap_command_color(self.command),
            next_command=None if self.next_command is None else _swap_command_color(self.next_command),
            scores=self.scores[::-1],
            blue_defends_positive_x=not self.blue_defends_positive_x,
        )

    def _rotate_field(self) -> Moment:
        return replace(
            self,
            ball=replace(self.ball, position=-self.ball.position, velocity=-self.ball.velocity),
            robots=tuple(
                replace(
                    robot,
                    position=-robot.position,
                    heading=wrap_angle(robot.heading + math.pi),
                    velocity=-robot.velocity,
                )
                for robot in self.robots
            ),
            target=None if self.target is None else -self.target,
            blue_defends_positive_x=not self.blue_defends_positive_x,
        )


def _swap_command_color(command: Command) -> Command:
    return command if command.color is None else command.with_color(command.color.opponent)
