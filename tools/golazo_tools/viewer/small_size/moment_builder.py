"""Builds a `Moment` from the displayed positions and the referee's message."""

from dataclasses import replace

from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.geometry import ZERO
from golazo.model.referee import Command, RefereeMessage
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.snapshot import COLOR, ID, Snapshot
from golazo_tools.moments.moment import InitialBall, Moment
from golazo_tools.referee.robots import RobotSnapshot, RobotTable

_RESTART_PHASES = frozenset({Phase.PLAY, Phase.FREE_KICK})
_PREPARATION_PHASES = frozenset({Phase.PREPARE_KICKOFF, Phase.PREPARE_PENALTY})


def build_moment(field: Field, snapshot: Snapshot, message: RefereeMessage | None) -> Moment:
    """Return `snapshot`, which has a ball, as open play.

    What `message` does not state is inferred: a team defends the side of its robot that is nearest to a goal
    line, and the robot nearest to its goal is its keeper.
    """
    assert snapshot.ball is not None
    table = snapshot.robots
    is_valid = (table[:, ID] >= 0) & (table[:, ID] < ROBOT_ID_COUNT) & (abs(table[:, COLOR] - 0.5) == 0.5)
    robots = tuple(RobotTable(table[is_valid]).get_all())
    is_blue_positive = message.blue_defends_positive_x if message else None
    if is_blue_positive is None:
        outermost = max(robots, key=lambda robot: abs(robot.position.x), default=None)
        is_blue_positive = bool(outermost and (outermost.position.x > 0) == (outermost.color is Color.BLUE))
    moment = Moment(
        field, InitialBall.from_state(snapshot.ball), robots, (0, 0), blue_defends_positive_x=is_blue_positive
    )
    if message is None:
        blue_id, yellow_id = (_find_keeper_id(robots, color, is_blue_positive) for color in Color)
        return replace(moment, keeper_ids=(blue_id, yellow_id))
    blue, yellow = message.blue, message.yellow
    return replace(moment, keeper_ids=(blue.keeper, yellow.keeper), scores=(blue.score, yellow.score))


def apply_command(
    moment: Moment, message: RefereeMessage, previous_command: Command | None, is_ball_in_play: bool
) -> Moment:
    """Return `moment` under the command of `message`, which followed `previous_command`.

    A released kick-off, until the ball is in play, and a penalty start again from their preparation.
    """
    command = message.command
    if command is Command.NORMAL_START:
        command = previous_command if previous_command is not None else Command.FORCE_START
        if get_command_phase(command) not in _PREPARATION_PHASES:
            return moment
    phase, next_command = get_command_phase(command), message.next_command
    if phase is Phase.PLAY or (is_ball_in_play and phase is not Phase.PREPARE_PENALTY):
        return moment
    if phase is Phase.FREE_KICK or phase in _PREPARATION_PHASES:
        return replace(moment, command=command)
    next_phase = None if next_command in (None, Command.NORMAL_START) else get_command_phase(next_command)
    target = moment.field.clamp(message.designated_position or moment.ball.position)
    if phase is Phase.PLACEMENT:
        next_command = next_command if next_phase in _RESTART_PHASES else None
        return replace(moment, command=command, target=target, next_command=next_command)
    moment = replace(moment, command=Command.HALT if phase is Phase.HALT else Command.STOP)
    if next_phase is Phase.PREPARE_KICKOFF:
        return replace(moment, target=ZERO, next_command=next_command)
    if next_phase in _RESTART_PHASES | _PREPARATION_PHASES:
        return replace(moment, target=target, next_command=next_command)
    return replace(moment, target=target, next_command=Command.FORCE_START)


def _find_keeper_id(robots: tuple[RobotSnapshot, ...], color: Color, is_blue_positive: bool) -> int:
    goal_side = 1.0 if (color is Color.BLUE) == is_blue_positive else -1.0
    team = (robot for robot in robots if robot.color is color)
    keeper = max(team, key=lambda robot: robot.position.x * goal_side - abs(robot.position.y), default=None)
    return keeper.id if keeper else 0
