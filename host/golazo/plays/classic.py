"""A baseline opponent: the attack that RobôCIn's paper replaced, built on our skills."""

from golazo.analysis.options import BallAction, pass_to, shot
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec
from golazo.model.world import Robot
from golazo.plays.formation import Formation

# Fractions of the half length and half width. Positive y is the side opposite the ball.
# With the ball in our half:
OUR_HALF_SUPPORT_POSITIONS = (
    (0.3, 0.45), (0.15, -0.55), (0.55, 0.1), (-0.1, 0.25), (0.6, 0.75),
    (0.6, -0.7), (-0.1, 0.75), (-0.2, -0.3),
)  # fmt: skip
# With the ball in their half:
THEIR_HALF_SUPPORT_POSITIONS = (
    (0.6, 0.45), (0.35, 0.05), (0.55, -0.55), (0.85, 0.65), (0.15, 0.55),
    (0.1, -0.45), (0.85, -0.7), (0.0, 0.0),
)  # fmt: skip
BLOCKER_CLEARANCE_M = 0.25  # an opponent nearer to the kick's line blocks it
BLOCKER_SCORE_FACTOR = 0.35  # multiplies the score once for each blocker
CURRENT_OPTION_HYSTERESIS = 1.2  # multiplies the current option's score
MIN_PASS_DISTANCE_M = 1.2  # a nearer teammate is not a receiver
MAX_RECEIVER_DEPTH_FRACTION = 0.25  # of the field length behind the halfway line
ZERO_SCORE_FIELD_LENGTHS = 1.1  # the distance from their goal at which the score reaches 0
PASS_BASE_FACTOR = 0.6  # of a pass's score, relative to a shot from its target
OPEN_SHOT_BONUS = 0.2  # added to that factor if the receiver's shot is unblocked


class ClassicFormation(Formation):
    """A formation whose supports hold fixed positions, regardless of marking."""

    def select_support_positions(self, situation: Situation, origin: Vec, count: int) -> list[Vec]:
        positions = THEIR_HALF_SUPPORT_POSITIONS if origin.x > 0 else OUR_HALF_SUPPORT_POSITIONS
        far_side = -1 if origin.y > 0 else 1
        return [
            Vec(x * situation.field.half_length, far_side * y * situation.field.half_width)
            for x, y in positions[:count]
        ]


def select_by_blocker_count(
    situation: Situation, robot: Robot, origin: Vec, current: BallAction | None
) -> BallAction:
    """Return the shot or pass with the highest score.

    A score starts at 1, and falls with the shooter's distance from their goal and with each blocker.
    """
    options = [shot(situation, origin, robot.heading)]
    for teammate in situation.field_players:
        if (
            origin.distance_to(teammate.position) > MIN_PASS_DISTANCE_M
            and teammate.position.x > -situation.field.length * MAX_RECEIVER_DEPTH_FRACTION
        ):
            options.append(pass_to(situation, origin, teammate.position, teammate.id))
    for option in options:
        shooter = origin if option.receiver is None else option.target
        goal_distance = shooter.distance_to(situation.field.their_goal)
        option.score = 1 - goal_distance / (ZERO_SCORE_FIELD_LENGTHS * situation.field.length)
        option.score *= _compute_blocking_factor(situation, origin, option.target)
        if option.receiver is not None:
            shot_factor = _compute_blocking_factor(situation, shooter, situation.field.their_goal)
            option.score *= PASS_BASE_FACTOR + OPEN_SHOT_BONUS * shot_factor
        if current and current.receiver == option.receiver:
            option.score *= CURRENT_OPTION_HYSTERESIS
    return max(options, key=lambda option: option.score)


def _compute_blocking_factor(situation: Situation, start: Vec, end: Vec) -> float:
    """Return `BLOCKER_SCORE_FACTOR` to the power of the number of field players blocking `start` to `end`."""
    blocker_count = sum(
        robot.id != situation.game.their_keeper
        and robot.position.distance_to_segment(start, end) < BLOCKER_CLEARANCE_M
        for robot in situation.theirs.values()
    )
    return BLOCKER_SCORE_FACTOR**blocker_count
