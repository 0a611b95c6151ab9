"""Starts a simulated match from a moment."""

from golazo.model.color import Color
from golazo.model.geometry import ZERO
from golazo.model.referee import Command
from golazo_tools.arena.match import Match
from golazo_tools.moments.moment import Moment

_WARM_UP_DURATION_S = 0.25  # of HALT before the moment, in which the trackers acquire the ball and robots


def apply_moment(match: Match, moment: Moment) -> None:
    """Bring `match`, which is new and whose simulator has no robots, to `moment`."""
    simulator, referee, ball = match.simulator, match.referee, moment.ball
    simulator.place_ball(ball.position)
    for robot in moment.robots:
        simulator.place_robot(robot.color, robot.id, robot.position, robot.heading)
    referee.state.blue_defends_positive_x = moment.blue_defends_positive_x
    for color in Color:
        referee.set_keeper(color, moment.keeper_ids[color])
        referee.state.teams[color].score = moment.scores[color]
    referee.give(Command.HALT)
    match.play(_WARM_UP_DURATION_S)
    if ball.velocity != ZERO:
        simulator.place_ball(ball.position, ball.velocity, vz=ball.vertical_speed, rolling=ball.is_rolling)
    for robot in moment.robots:
        if robot.velocity != ZERO:
            simulator.place_robot(robot.color, robot.id, robot.position, robot.heading, robot.velocity)
    referee.give(moment.command, moment.target, moment.next_command)
