"""The limit on the number of robots per team."""

from golazo.model.arrays import Table
from golazo.model.color import Color
from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.jit import kernel
from golazo.model.snapshot import COLOR, X
from golazo_tools.referee.restart_positions import get_goal_substitution_line
from golazo_tools.referee.robots import COLORS
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_team_event

REMOVAL_TIMEOUT_S = 10.0  # for a team to remove an excess robot
COUNT_PERIOD_S = 0.25  # counting in every frame would cost as much CPU time as the ball rules


class RobotCountRule(Rule):
    """Reports a team that exceeds its robot limit for longer than `REMOVAL_TIMEOUT_S`."""

    phases = tuple(phase for phase in Phase if phase is not Phase.HALT)
    persists_across_commands = True

    def __init__(self) -> None:
        self._excess_durations = [0.0, 0.0]
        self._time_since_count = 0.0

    def check(self, context: RuleContext) -> GameEvents:
        self._time_since_count += context.dt
        if self._time_since_count < COUNT_PERIOD_S:
            return
        period, self._time_since_count = self._time_since_count, 0.0
        for color in COLORS:
            robot_count, robot_limit = count_robots_in_play(context, color), get_robot_limit(context, color)
            self._excess_durations[color] = (
                self._excess_durations[color] + period if robot_count > robot_limit else 0.0
            )
            if self._excess_durations[color] > REMOVAL_TIMEOUT_S + period:
                self._excess_durations[color] = 0.0
                yield create_team_event(
                    EventType.TOO_MANY_ROBOTS,
                    color,
                    None,
                    num_robots_allowed=robot_limit,
                    num_robots_on_field=robot_count,
                    ball_location=context.ball_position,
                )


def get_robot_limit(context: RuleContext, color: Color) -> int:
    robot_limit = context.message.get_team(color).max_robots
    return context.field.division.robots if robot_limit is None else robot_limit


def count_robots_in_play(context: RuleContext, color: Color) -> int:
    """Return the number of robots of team `color` outside its goal substitution area."""
    max_depth = get_goal_substitution_line(context.field)
    return _count_robots(context.robots.table, color.value, context.get_goal_side(color), max_depth)


@kernel
def _count_robots(table: Table, color: int, goal_side: float, max_depth: float) -> int:
    """Return the number of robots of `color` whose x times `goal_side` is below `max_depth` metres."""
    count = 0
    for row in range(len(table)):
        count += table[row, COLOR] == color and table[row, X] * goal_side < max_depth
    return count
