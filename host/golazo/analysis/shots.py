"""The goal probability and the aim direction of a shot."""

import math
from typing import NamedTuple

import numpy as np

from golazo.analysis.interpolation import normalize_clamped
from golazo.analysis.kernel_math import compute_length
from golazo.analysis.reachability import BLOCK_RADIUS_M, compute_reachable_distance
from golazo.analysis.shadows import (
    CASTER_COLUMNS,
    CASTER_RADIUS,
    CASTER_X,
    CASTER_Y,
    Cone,
    compute_visibility,
)
from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel
from golazo.model.ball_motion import compute_ball_travel_time
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import BALL_RADIUS_M
from golazo.model.snapshot import X, Y

POST_MARGIN_RAD = 0.012  # inside each post; without it, half of the shots at a narrow gap miss the goal
AIM_ERROR_RAD = 0.08  # a gap of this width is hit about two times in three
# The probabilities that the defence does not move, and that it moves only after the kick.
STATIC_PROBABILITY, REACTIVE_PROBABILITY = 0.1, 0.35
ANTICIPATING_PROBABILITY = 1 - STATIC_PROBABILITY - REACTIVE_PROBABILITY
NO_REACTION = -math.inf  # the anticipation time of a defence that does not move
CLOSE_SHOT_DISTANCE_M, MAX_SHOT_DISTANCE_M = 2.0, 9.0  # the distance factor falls from 1 to 0 between these
MAX_SHOT_TIME_S = 3.0  # keeps a caster finite if the ball stops before it


class ShotParameters(NamedTuple):
    """The geometry of their goal in metres, and our shot speed in m/s."""

    goal_x: float
    goal_width: float
    speed: float


@subkernel
def _estimate_hit_probability(gap: float) -> float:
    """Return the probability that a shot stays within a `gap` in radians."""
    return 1 - math.exp(-gap / AIM_ERROR_RAD)


@kernel
def create_shot_casters(
    x: float, y: float, opponents: Table, speed: float, ball_model: BallModel, anticipation_time: float
) -> Table:
    """Return a caster per opponent, enlarged by its reach in the flight time plus `anticipation_time`."""
    casters = np.zeros((len(opponents), CASTER_COLUMNS))
    for row in range(len(opponents)):
        casters[row, CASTER_X], casters[row, CASTER_Y] = opponents[row, X], opponents[row, Y]
        reach = 0.0
        if anticipation_time != NO_REACTION:
            distance = compute_length(opponents[row, X] - x, opponents[row, Y] - y)
            flight_time = compute_ball_travel_time(
                speed, speed * ball_model.rolling_speed_fraction, ball_model, distance
            )
            reach = compute_reachable_distance(min(MAX_SHOT_TIME_S, flight_time) + anticipation_time)
        casters[row, CASTER_RADIUS] = BLOCK_RADIUS_M + reach
    return casters


@subkernel
def _create_goal_cone(x: float, y: float, shot_parameters: ShotParameters) -> Cone:
    """Return the cone from (`x`, `y`) to the part of their goal at which a shot may be aimed."""
    goal_x = shot_parameters.goal_x
    post_y = shot_parameters.goal_width / 2 - BALL_RADIUS_M - POST_MARGIN_RAD * compute_length(goal_x - x, y)
    return Cone(x, y, goal_x, -post_y, goal_x, post_y)


@subkernel
def estimate_gap_probability(
    x: float,
    y: float,
    opponents: Table,
    shot_parameters: ShotParameters,
    ball_model: BallModel,
    anticipation_time: float,
) -> float:
    """Return the probability of hitting the widest gap that `create_shot_casters` leaves from (`x`, `y`)."""
    if x >= shot_parameters.goal_x:
        return 0.0
    casters = create_shot_casters(x, y, opponents, shot_parameters.speed, ball_model, anticipation_time)
    return _estimate_hit_probability(
        compute_visibility(_create_goal_cone(x, y, shot_parameters), casters, 0.0)[1]
    )


@kernel
def rate_shot(
    x: float,
    y: float,
    heading: float,
    opponents: Table,
    shot_parameters: ShotParameters,
    ball_model: BallModel,
    anticipation_time: float,
) -> tuple[float, float, float]:
    """Return the goal probability from (`x`, `y`), the aim direction, and the width of its gap in radians.

    The opponents know the origin of the shot `anticipation_time` seconds before the kick.
    """
    goal_x, speed = shot_parameters.goal_x, shot_parameters.speed
    if x >= goal_x:
        return 0.0, math.pi, 0.0
    distance, cone = compute_length(goal_x - x, y), _create_goal_cone(x, y, shot_parameters)
    casters = create_shot_casters(x, y, opponents, speed, ball_model, NO_REACTION)
    _, gap, direction = compute_visibility(cone, casters, heading)
    distance_factor = normalize_clamped(distance, MAX_SHOT_DISTANCE_M, CLOSE_SHOT_DISTANCE_M)
    probability = STATIC_PROBABILITY * _estimate_hit_probability(gap) * distance_factor
    for weight, extra_time in ((REACTIVE_PROBABILITY, 0.0), (ANTICIPATING_PROBABILITY, anticipation_time)):
        if gap > 0:
            casters = create_shot_casters(x, y, opponents, speed, ball_model, extra_time)
            _, safe_gap, safe_direction = compute_visibility(cone, casters, heading)
            probability += weight * _estimate_hit_probability(safe_gap)
            if safe_gap == 0:
                break  # a longer reaction time only widens the shadows
            gap, direction = safe_gap, safe_direction
    return probability * math.sqrt(distance_factor), direction, gap
