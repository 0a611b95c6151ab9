"""The outlet: a position in free space near the ball, to which a flat pass is safe."""

import numpy as np

from golazo.analysis.options import create_pass_parameters
from golazo.analysis.passes import LANE, SPACE, VALUE, rate_passes
from golazo.analysis.sectors import is_valid_pass_target
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec

# Of the candidates from the ball. An opponent has time to step into a longer pass.
OUTLET_DISTANCE_M = 2.6
OUTLET_DIRECTIONS_RAD = np.linspace(-2.4, 2.4, 13).tolist()  # from the direction of their goal
MIN_RETAINED_DISTANCE_M, MAX_RETAINED_DISTANCE_M = 1.6, 3.6  # of the current outlet from the ball
OUTLET_HYSTERESIS_RATIO = 1.4  # the factor by which a new position must exceed the current one
SAFETY_EXPONENT = 2  # weights the pass's safety against the position's value


def select_outlet(situation: Situation, origin: Vec, current: Vec | None) -> Vec | None:
    """Return the best outlet for the ball at `origin`, preferring `current`. None if no position is valid."""
    forward = origin.angle_to(situation.field.their_goal)
    ring = (origin + Vec.polar(forward + angle, OUTLET_DISTANCE_M) for angle in OUTLET_DIRECTIONS_RAD)
    points = [point for point in ring if is_valid_pass_target(situation.field, point)]
    if current and MIN_RETAINED_DISTANCE_M < current.distance_to(origin) < MAX_RETAINED_DISTANCE_M:
        points.append(current)
    if not points:
        return None
    ratings = rate_passes(
        create_pass_parameters(situation, origin, forward),
        np.array([(*point, 0.0) for point in points]),
        situation.world.their_table,
        situation.shot_parameters,
        situation.ball.model,
    )
    scores = (ratings[:, LANE] * ratings[:, SPACE]) ** SAFETY_EXPONENT * ratings[:, VALUE]
    if points[-1] is current:
        scores[-1] *= OUTLET_HYSTERESIS_RATIO
    return points[scores.argmax()]
