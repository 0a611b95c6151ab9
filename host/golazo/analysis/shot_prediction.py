"""The direction in which the opponents' next shot is expected, for the keeper's position."""

import math

import numpy as np

from golazo.analysis.interpolation import normalize_clamped
from golazo.analysis.kernel_math import compute_angle_difference, compute_length
from golazo.analysis.one_touch import is_one_touch_possible, predict_arrival
from golazo.analysis.reachability import BLOCK_RADIUS_M
from golazo.analysis.shadows import (
    CASTER_COLUMNS,
    CASTER_RADIUS,
    CASTER_X,
    CASTER_Y,
    Cone,
    compute_opening_angle,
    compute_shadow_intervals,
)
from golazo.analysis.situation import Situation
from golazo.analysis.threats import MIN_OPPONENT_PASS_SPEED_M_S
from golazo.model.arrays import Table
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import MAX_BALL_SPEED_M_S
from golazo.model.snapshot import ID, VX, VY, X, Y

MAX_COVERING_SPEED_M_S = 1.5  # a defender at this speed covers the goal too briefly to count
SHADOW_WEIGHT = 0.85  # below 1, so that the keeper takes the centre of a fully covered goal
AIM_READING_TIME_S = 0.5  # before a one-touch shot; the shooter has little time to change its aim
MAX_AIM_READING_DISTANCE_M = 4.0  # a longer shot is better saved by reacting to it
MAX_DEFLECTION_RAD = math.pi / 2  # of any team's one-touch shot
MAX_SHOOTER_OFFSET_M = 0.7  # from the shot's origin; a farther opponent is not aligned yet
AIM_WEIGHT = 8.0  # of the direction in which the shooter aims, relative to any other
AIM_DEVIATION_RAD = 0.1  # of a shot from the direction that the shooter's heading implies
SPIN_LOOKAHEAD_S = 0.1  # for which the shooter's turn is extrapolated
SAMPLE_COUNT = 24  # directions across the goal


def predict_shot_direction(situation: Situation, shooter: Vec) -> float:
    """Return the mean direction in radians of a shot from `shooter` at the uncovered parts of our goal."""
    goal_x, post_y = situation.field.our_goal.x, situation.field.goal_width / 2
    our_table, keeper_id = situation.world.our_table, situation.game.our_keeper
    aim = _read_aim(situation, shooter)
    return _compute_mean_direction(shooter.x, shooter.y, aim, goal_x, post_y, our_table, keeper_id)


def _read_aim(situation: Situation, shooter: Vec) -> float:
    """Return the direction in radians of the one-touch shot that an opponent is aligned for, or NaN."""
    opponent, ball, goal = situation.their_interception[0], situation.ball, situation.field.our_goal
    if (
        opponent is None
        or situation.game.phase is not Phase.PLAY
        or ball.speed < MIN_OPPONENT_PASS_SPEED_M_S
        or shooter.distance_to(goal) > MAX_AIM_READING_DISTANCE_M
        or shooter.distance_to(opponent.position) > MAX_SHOOTER_OFFSET_M
        or (arrival := predict_arrival(ball, shooter)).time > AIM_READING_TIME_S
        or not is_one_touch_possible(ball, shooter, goal, MAX_DEFLECTION_RAD)
    ):
        return math.nan
    forward = Vec.polar(opponent.heading + opponent.spin * SPIN_LOOKAHEAD_S)
    retention = situation.settings.robot.sideways_kept  # their kickers are assumed to be like ours
    carried_velocity = ball.velocity.with_length(arrival.speed * retention) + opponent.velocity * (
        1 - retention
    )
    return forward.angle + forward.cross(carried_velocity) / MAX_BALL_SPEED_M_S


@subkernel
def _create_defender_casters(our_table: Table, keeper_id: int) -> Table:
    casters = np.zeros((len(our_table), CASTER_COLUMNS))
    for row in range(len(our_table)):
        if our_table[row, ID] != keeper_id:
            casters[row, CASTER_X], casters[row, CASTER_Y] = our_table[row, X], our_table[row, Y]
            speed = compute_length(our_table[row, VX], our_table[row, VY])
            coverage = normalize_clamped(speed, MAX_COVERING_SPEED_M_S, MAX_COVERING_SPEED_M_S / 3)
            casters[row, CASTER_RADIUS] = BLOCK_RADIUS_M * coverage
    return casters


@kernel
def _compute_mean_direction(
    x: float, y: float, aim: float, goal_x: float, post_y: float, our_table: Table, keeper_id: int
) -> float:
    """Return the centroid direction of our goal from (`x`, `y`).

    Our robots' shadows get less weight, and the directions near `aim` get more unless it is NaN.
    """
    cone = Cone(x, y, goal_x, post_y, goal_x, -post_y)
    shadows = compute_shadow_intervals(cone, _create_defender_casters(our_table, keeper_id))
    first_direction = math.atan2(cone.right_y - y, cone.right_x - x)
    step = compute_opening_angle(cone) / SAMPLE_COUNT
    total_weight = first_moment = 0.0
    for sample in range(SAMPLE_COUNT):
        start, weight = sample * step, 1.0
        for row in range(len(shadows)):
            overlap = min(shadows[row, 1], start + step) - max(shadows[row, 0], start)
            weight -= SHADOW_WEIGHT * max(0.0, overlap) / step
        if not math.isnan(aim):
            deviation = compute_angle_difference(first_direction + start + step / 2, aim) / AIM_DEVIATION_RAD
            weight *= 1 + AIM_WEIGHT * math.exp(-(deviation**2) / 2)
        total_weight += weight
        first_moment += weight * (start + step / 2)
    return first_direction + first_moment / total_weight
