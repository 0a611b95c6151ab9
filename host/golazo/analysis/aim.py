"""The direction of a shot that most probably passes the moving opponents, our robots and the posts."""

import cmath
import math
from typing import NamedTuple

from golazo.analysis.kernel_math import compute_angle_difference, compute_sigmoid
from golazo.analysis.obstacles import NO_ROBOT_ID, compute_teammate_gap
from golazo.analysis.pass_interception import compute_flight_time, is_in_their_area
from golazo.analysis.reachability import BLOCK_RADIUS_M, compute_reachable_distance
from golazo.analysis.shots import ShotParameters
from golazo.analysis.situation import Situation
from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel
from golazo.model.geometry import Vec
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import BALL_RADIUS_M
from golazo.model.snapshot import VX, VY, X, Y
from golazo.model.vector_math import norm, polar

DIRECTION_COUNT = 13  # across the goal
POST_MARGIN_RAD = 0.03  # the minimum inside each post
# The scales of the logistic probabilities of passing a post, and of passing an opponent.
POST_SCALE_RAD, MARGIN_SCALE_M = 0.018, 0.08
MAX_MARGIN_M = 0.4  # no opponent saves a shot with this margin
MAX_EXTRAPOLATION_S = 0.6  # of an opponent's velocity
FIELD_PLAYER_MARGIN_GAIN = 2.0  # a field player is nearer than the keeper, so the aim error matters less
TURN_COST_PER_RAD = (
    0.1  # a fraction of the probability, so that the aim does not alternate between equal gaps
)
NO_MARGIN_M = -1.0


class AimLimits(NamedTuple):
    """The directions that a kicker can take, in radians."""

    direction: float  # its current aim
    max_turn: float  # from `direction`
    source_direction: float = math.nan  # toward an incoming ball
    max_deflection: float = math.pi  # from `source_direction`


class Aim(NamedTuple):
    target: Vec  # on their goal line
    margin: float  # m by which the ball passes the opponents' reach; negative if one can block it


@subkernel
def _compute_margin(
    origin: complex,
    direction: float,
    delay: float,
    opponents: Table,
    area_corner: complex,
    speed: float,
    ball_model: BallModel,
) -> float:
    """Return the `Aim.margin` of a kick in `delay` seconds. An opponent continues until it sees the kick."""
    to_shot_frame, margin = polar(-direction), MAX_MARGIN_M
    for row in range(len(opponents)):
        position = complex(opponents[row, X], opponents[row, Y])
        velocity = complex(opponents[row, VX], opponents[row, VY]) * to_shot_frame
        offset = (position - origin) * to_shot_frame
        distance = offset.real + velocity.real * min(delay, MAX_EXTRAPOLATION_S)
        if distance > -BALL_RADIUS_M:
            time = compute_flight_time(max(distance, 0.0), speed, 0.0, ball_model)
            gap = abs(offset.imag + velocity.imag * min(delay + time, MAX_EXTRAPOLATION_S))
            gain = 1.0 if is_in_their_area(position, area_corner) else FIELD_PLAYER_MARGIN_GAIN
            margin = min(margin, gain * (gap - BLOCK_RADIUS_M - compute_reachable_distance(time)))
    return max(margin, NO_MARGIN_M)


@kernel
def _find_direction(
    origin: complex,
    delay: float,
    limits: AimLimits,
    our_table: Table,
    kicker_id: int,
    opponents: Table,
    area_corner: complex,
    shot_parameters: ShotParameters,
    ball_model: BallModel,
) -> tuple[float, float]:
    """Return the best direction within `limits` and its margin, or NaN if `limits` exclude the goal."""
    post = complex(shot_parameters.goal_x, shot_parameters.goal_width / 2 - BALL_RADIUS_M)
    right, left = cmath.phase(post.conjugate() - origin), cmath.phase(post - origin)
    inset = min(POST_MARGIN_RAD, (left - right) / 2)
    best_score, best_direction, best_margin = -math.inf, math.nan, NO_MARGIN_M
    for index in range(DIRECTION_COUNT if origin.real < post.real else 0):
        direction = right + inset + (left - right - 2 * inset) * index / (DIRECTION_COUNT - 1)
        turn = abs(compute_angle_difference(direction, limits.direction))
        deflection = abs(compute_angle_difference(direction, limits.source_direction))
        if turn <= limits.max_turn and not deflection > limits.max_deflection:
            margin = _compute_margin(
                origin, direction, delay, opponents, area_corner, shot_parameters.speed, ball_model
            )
            end = origin + polar(direction) * norm(post - origin)
            gap = compute_teammate_gap(origin, end, 0.0, our_table, kicker_id, NO_ROBOT_ID)
            if gap < 0:
                margin = min(margin, FIELD_PLAYER_MARGIN_GAIN * gap)
            score = compute_sigmoid(min(direction - right, left - direction) / POST_SCALE_RAD)
            score *= compute_sigmoid(margin / MARGIN_SCALE_M) * (1 - TURN_COST_PER_RAD * turn)
            if score > best_score:
                best_score, best_direction, best_margin = score, direction, margin
    return best_direction, best_margin


def find_aim(situation: Situation, origin: Vec, delay: float, limits: AimLimits) -> Aim | None:
    """Return the best shot from `origin` in `delay` seconds, or None if `limits` exclude their goal."""
    field, kicker = situation.field, situation.ball_player
    direction, margin = _find_direction(
        complex(*origin),
        delay,
        limits,
        situation.world.our_table,
        kicker.id if kicker else NO_ROBOT_ID,  # it may still be in front of `origin`
        situation.world.their_table,
        field.area_corner,
        situation.shot_parameters,
        situation.ball.model,
    )
    if math.isnan(direction):
        return None
    return Aim(
        Vec(field.half_length, origin.y + (field.half_length - origin.x) * math.tan(direction)), margin
    )
