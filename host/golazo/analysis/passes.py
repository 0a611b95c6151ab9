"""Pass rating by the seven factors of the RobôCIn paper, each from 0 (worst) to 1 (best)."""

import math
from typing import NamedTuple

import numpy as np

from golazo.analysis.interpolation import normalize_clamped
from golazo.analysis.kernel_math import compute_angle_difference, compute_length
from golazo.analysis.pass_interception import CHIP_CLEARANCE_M, compute_flight_time
from golazo.analysis.reachability import BLOCK_RADIUS_M, compute_reachable_distance
from golazo.analysis.shadows import (
    CASTER_COLUMNS,
    CASTER_RADIUS,
    CASTER_X,
    CASTER_Y,
    SWEEP_X,
    SWEEP_Y,
    Cone,
    compute_opening_angle,
    compute_visible_fraction,
)
from golazo.analysis.shots import ShotParameters, rate_shot
from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel
from golazo.model.ball_motion import compute_kick_speed
from golazo.model.jit import kernel, subkernel
from golazo.model.snapshot import VX, VY, X, Y

# Columns of a table of pass targets. RECEIVER_TIME is the receiver's travel time to the target.
TARGET_X, TARGET_Y, RECEIVER_TIME, RECEIVER_ID = range(4)
# Columns of a table of ratings. The first seven are the factors.
SHOT, LANE, CHIP, RECEPTION, SPACE, TURN, PRESSURE, SCORE, VALUE, IS_CHIP = range(10)
FACTOR_NAMES = ("shot", "lane", "chip", "reception", "space", "turn", "pressure")

RECEIVER_WIDTH_M = 0.4  # length of the target segment: the width that a receiver covers with a short move
OPPONENT_PREDICTION_TIME_S = 0.25  # an opponent's shadow is swept over this much of its motion
SLOW_OPPONENT_REACH_FRACTION = 0.4  # the lane factor averages a fast and a slow opponent model
MIN_PASS_LENGTH_M, FULL_RECEPTION_LENGTH_M = 0.9, 1.6  # a shorter pass leaves no time to react
CHIP_SETTLING_FRACTION = 0.88  # of the distance, for three hops: the fourth is low enough for the dribbler
MAX_HOP_LENGTH_M = 3.0
CHIP_RELIABILITY = 0.72  # a bouncing ball is harder to stop than a rolling one

# Between the ball's incoming and outgoing directions. The dribbler's effective width shrinks with the angle.
MAX_ONE_TOUCH_SHOT_ANGLE_RAD, MAX_ONE_TOUCH_PASS_ANGLE_RAD = 1.15, 0.9
TURN_TRANSITION_RAD = 0.2  # to either side of the maximum shot angle, over which the turn factor changes
MIN_TURN_FACTOR = 0.5  # of a receiver that must stop the ball and turn
TURN_RATE_RAD_S = 3.0  # with the ball, including the time to stop it and to aim
ANTICIPATION_FRACTION = 0.45  # of the time before the next shot, which their defence uses effectively

# Each pair gives the inputs at which the factor is worst and best.
RECEIVER_LATE_S, RECEIVER_EARLY_S = 0.3, -0.4  # the receiver's arrival time minus the ball's
SLOW_PASS_TIME_S, FAST_PASS_TIME_S = 6.0, 1.0
MIN_SPACE_M, FULL_SPACE_M = 0.15, 0.4  # from the target to the nearest opponent, at zero flight time
FULL_PRESSURE_DISTANCE_M, NO_PRESSURE_DISTANCE_M = 0.25, 1.2  # from the passer to the nearest opponent
FULL_PRESSURE_TURN_RAD, NO_PRESSURE_TURN_RAD = 2.2, 0.1
OPPONENT_CLOSING_SPEED_M_S = 0.7  # the required space grows at this rate during the flight
MIN_SPACE_FACTOR = 0.15  # a marked receiver can still get the ball
MAX_PRESSURE_LOSS = 0.45  # the probability of a turnover under full pressure

MIN_POSITION_VALUE = 0.015  # goals: our possession denies theirs
MAX_PROGRESS_VALUE = 0.2  # goals, for possession alone in front of their goal
ZERO_PROGRESS_HALF_LENGTHS, FULL_PROGRESS_DISTANCE_M = 2.3, 1.0  # distances to their goal
BASE_PROGRESS_WEIGHT, CENTRALITY_WEIGHT = (
    0.7,
    0.3,
)  # the second multiplies the cosine of the angle to the goal
_EPSILON_M = 1e-9  # prevents division by zero


class PassParameters(NamedTuple):
    """The pose and the kick limits of a passer, in metres, radians and m/s."""

    x: float
    y: float
    heading: float
    arrival_speed: float
    max_speed: float
    chip_reliability: float  # 0 without a chipper


@kernel
def compute_hop_length(distance: float, ball_model: BallModel) -> float:
    """Return the first hop in metres of the fastest chip that is low again after `distance` metres."""
    second_hop_ratio = ball_model.first_hop_damping * ball_model.vertical_damping
    third_hop_ratio = second_hop_ratio * ball_model.later_hop_damping * ball_model.vertical_damping
    return min(MAX_HOP_LENGTH_M, CHIP_SETTLING_FRACTION * distance / (1 + second_hop_ratio + third_hop_ratio))


@subkernel
def compute_opponent_distance(x: float, y: float, opponents: Table, prediction_time: float) -> float:
    """Return the distance from (`x`, `y`) to the nearest opponent after `prediction_time` seconds."""
    min_squared_distance = math.inf
    for row in range(len(opponents)):
        dx = opponents[row, X] + opponents[row, VX] * prediction_time - x
        dy = opponents[row, Y] + opponents[row, VY] * prediction_time - y
        min_squared_distance = min(min_squared_distance, dx**2 + dy**2)
    return math.sqrt(min_squared_distance)


@subkernel
def _compute_lane_factor(
    passer: PassParameters,
    x: float,
    y: float,
    speed: float,
    hop_length: float,
    opponents: Table,
    ball_model: BallModel,
) -> float:
    """Return the unshadowed fraction of a receiver at (`x`, `y`). Opponents under a chip cast no shadow."""
    distance = compute_length(x - passer.x, y - passer.y)
    unit_x, unit_y = (x - passer.x) / distance, (y - passer.y) / distance
    side_x, side_y = unit_y * RECEIVER_WIDTH_M / 2, -unit_x * RECEIVER_WIDTH_M / 2
    cone = Cone(passer.x, passer.y, x + side_x, y + side_y, x - side_x, y - side_y)
    casters = np.zeros((len(opponents), CASTER_COLUMNS))
    for row in range(len(opponents)):
        offset = (opponents[row, X] - passer.x) * unit_x + (opponents[row, Y] - passer.y) * unit_y
        is_under_chip = CHIP_CLEARANCE_M < offset < hop_length - CHIP_CLEARANCE_M
        if -BLOCK_RADIUS_M < offset < distance and not is_under_chip:
            time = compute_flight_time(max(offset, 0.0), speed, hop_length, ball_model)
            casters[row, CASTER_X], casters[row, CASTER_Y] = opponents[row, X], opponents[row, Y]
            casters[row, CASTER_RADIUS] = BLOCK_RADIUS_M + compute_reachable_distance(time)
            casters[row, SWEEP_X] = opponents[row, VX] * OPPONENT_PREDICTION_TIME_S
            casters[row, SWEEP_Y] = opponents[row, VY] * OPPONENT_PREDICTION_TIME_S
    opening_angle = compute_opening_angle(cone)
    fast_opponent_visibility = compute_visible_fraction(cone, opening_angle, casters)
    if fast_opponent_visibility == 1:
        return 1.0
    for row in range(len(opponents)):
        if casters[row, CASTER_RADIUS] > 0:
            reach = casters[row, CASTER_RADIUS] - BLOCK_RADIUS_M
            casters[row, CASTER_RADIUS] = BLOCK_RADIUS_M + SLOW_OPPONENT_REACH_FRACTION * reach
    return 0.5 * fast_opponent_visibility + 0.5 * compute_visible_fraction(cone, opening_angle, casters)


@kernel
def compute_pressure_factor(x: float, y: float, heading: float, direction: float, opponents: Table) -> float:
    """Return the probability of keeping the ball at (`x`, `y`) in a turn from `heading` to `direction`."""
    distance = compute_opponent_distance(x, y, opponents, OPPONENT_PREDICTION_TIME_S)
    proximity = normalize_clamped(distance, NO_PRESSURE_DISTANCE_M, FULL_PRESSURE_DISTANCE_M)
    turn_angle = abs(compute_angle_difference(direction, heading))
    turn_fraction = normalize_clamped(turn_angle, NO_PRESSURE_TURN_RAD, FULL_PRESSURE_TURN_RAD)
    return 1 - MAX_PRESSURE_LOSS * proximity * turn_fraction


@kernel
def compute_position_value(x: float, y: float, shot_parameters: ShotParameters) -> float:
    """Return the expected goals of the ball at (`x`, `y`) without a shot: higher when close and central."""
    goal_x = shot_parameters.goal_x
    distance = compute_length(goal_x - x, y)
    progress = normalize_clamped(distance, ZERO_PROGRESS_HALF_LENGTHS * goal_x, FULL_PROGRESS_DISTANCE_M)
    progress *= BASE_PROGRESS_WEIGHT + CENTRALITY_WEIGHT * (goal_x - x) / (distance + _EPSILON_M)
    return MIN_POSITION_VALUE + MAX_PROGRESS_VALUE * progress**2


@kernel
def rate_passes(
    passer: PassParameters,
    targets: Table,
    opponents: Table,
    shot_parameters: ShotParameters,
    ball_model: BallModel,
) -> Table:
    """Return a row of ratings, SHOT to IS_CHIP, for each row of x, y and receiver time in `targets`."""
    ratings = np.zeros((len(targets), IS_CHIP + 1))
    for row in range(len(targets)):
        x, y, receiver_time = targets[row, TARGET_X], targets[row, TARGET_Y], targets[row, RECEIVER_TIME]
        distance, direction = (
            compute_length(x - passer.x, y - passer.y),
            math.atan2(y - passer.y, x - passer.x),
        )
        if distance <= MIN_PASS_LENGTH_M:
            continue
        speed = min(passer.max_speed, compute_kick_speed(distance, passer.arrival_speed, ball_model))
        lane = _compute_lane_factor(passer, x, y, speed, 0.0, opponents, ball_model)
        hop_length, chip = compute_hop_length(distance, ball_model), 0.0
        if lane < passer.chip_reliability and hop_length > 2 * CHIP_CLEARANCE_M:
            chip_lane = _compute_lane_factor(passer, x, y, speed, hop_length, opponents, ball_model)
            chip = passer.chip_reliability * chip_lane
        is_chip = chip > lane
        flight_time = compute_flight_time(distance, speed, hop_length if is_chip else 0.0, ball_model)

        goal_direction = math.atan2(-y, shot_parameters.goal_x - x)
        redirect_angle = (
            math.pi if is_chip else abs(compute_angle_difference(goal_direction, direction + math.pi))
        )
        turn = MIN_TURN_FACTOR + (1 - MIN_TURN_FACTOR) * normalize_clamped(
            redirect_angle,
            MAX_ONE_TOUCH_SHOT_ANGLE_RAD + TURN_TRANSITION_RAD,
            MAX_ONE_TOUCH_SHOT_ANGLE_RAD - TURN_TRANSITION_RAD,
        )
        turn_time = 2 * (1 - turn) * redirect_angle / TURN_RATE_RAD_S
        anticipation_time = ANTICIPATION_FRACTION * (flight_time + turn_time)
        shot = rate_shot(x, y, goal_direction, opponents, shot_parameters, ball_model, anticipation_time)[0]

        reception = normalize_clamped(receiver_time - flight_time, RECEIVER_LATE_S, RECEIVER_EARLY_S)
        reception *= normalize_clamped(distance, MIN_PASS_LENGTH_M, FULL_RECEPTION_LENGTH_M)
        reception *= normalize_clamped(flight_time, SLOW_PASS_TIME_S, FAST_PASS_TIME_S)
        opponent_distance = compute_opponent_distance(x, y, opponents, OPPONENT_PREDICTION_TIME_S)
        required_space = FULL_SPACE_M + OPPONENT_CLOSING_SPEED_M_S * flight_time
        space_fraction = normalize_clamped(opponent_distance, MIN_SPACE_M, required_space)
        space = MIN_SPACE_FACTOR + (1 - MIN_SPACE_FACTOR) * space_fraction
        pressure = compute_pressure_factor(passer.x, passer.y, passer.heading, direction, opponents)
        value = compute_position_value(x, y, shot_parameters)
        value += (1 - value) * shot * turn

        ratings[row, SHOT], ratings[row, LANE], ratings[row, CHIP] = shot, lane, chip
        ratings[row, RECEPTION], ratings[row, SPACE] = reception, space
        ratings[row, TURN], ratings[row, PRESSURE] = turn, pressure
        ratings[row, SCORE] = max(lane, chip) * reception * space * pressure * value
        ratings[row, VALUE], ratings[row, IS_CHIP] = value, is_chip
    return ratings
