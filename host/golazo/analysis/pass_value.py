"""The expected goal difference of a pass, by the fitted models."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from golazo.analysis.interpolation import normalize_clamped
from golazo.analysis.kernel_math import compute_angle_difference
from golazo.analysis.obstacles import compute_teammate_gap
from golazo.analysis.outcome_model import (
    CHIP_PASS_MODEL,
    FLAT_PASS_MODEL,
    PASS_VALUE,
    TURNOVER_VALUE,
    predict_probability,
    predict_value,
)
from golazo.analysis.pass_interception import (
    CHIP_CLEARANCE_M,
    PassPath,
    compute_area_distance,
    compute_close_block_risk,
    compute_flight_time,
    compute_interception_risks,
)
from golazo.analysis.passes import (
    CHIP,
    IS_CHIP,
    LANE,
    MAX_ONE_TOUCH_PASS_ANGLE_RAD,
    MAX_ONE_TOUCH_SHOT_ANGLE_RAD,
    MIN_PASS_LENGTH_M,
    OPPONENT_PREDICTION_TIME_S,
    PRESSURE,
    RECEIVER_ID,
    RECEIVER_TIME,
    RECEPTION,
    SCORE,
    SHOT,
    SPACE,
    TARGET_X,
    TARGET_Y,
    TURN,
    PassParameters,
    compute_hop_length,
    compute_opponent_distance,
)
from golazo.analysis.position_value import (
    FieldLayout,
    compute_finish_factor,
    compute_loss_features,
    compute_reception_features,
)
from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_model import BallModel
from golazo.model.ball_motion import compute_kick_speed
from golazo.model.jit import kernel, subkernel
from golazo.model.outcome_features import LossFeatures, PassFeatures, ReceptionFeatures
from golazo.model.vector_math import clamp, limit_norm, norm

LONG_PASS_EXTRA_SPEED_M_S = 0.45  # added at the receiver, because a long pass gives opponents the most time
FINISH_EXTRA_SPEED_M_S = 0.8  # added for a one-touch shot, which need not stop the ball
SHORT_PASS_LENGTH_M, LONG_PASS_LENGTH_M = 1.6, 3.0
REACTION_PASS_LENGTH_M = 1.8  # from this length, a receiver has time to react
MIN_LATENESS_S, MAX_LATENESS_S = -0.6, 0.3  # an earlier receiver gains nothing, and a later one misses
MAX_PASS_TIME_S = 2.2  # the opponents' positions say nothing about a slower pass
MAX_PREPARATION_TIME_S = 1.5
STOPPING_TIME_S = 0.3  # to get an incoming ball under control
ONE_TOUCH_TRANSITION_RAD = 0.15  # below a maximum deflection, over which a one-touch factor falls to 0
LINE_PROXIMITY_RANGE_M = 0.7
LOOSE_MARKING_DISTANCE_M, TIGHT_MARKING_DISTANCE_M = 1.0, 0.2
SAFE_COMPLETION = 0.8  # no chip is evaluated beside a flat pass with this probability
TEAMMATE_RANGE_M = 0.9  # from the passer; a farther teammate has time to leave the line
INFEASIBLE_SCORE = -1.0  # below the score of any pass that can arrive


class BallControl(NamedTuple):
    """When and from where the ball arrives at the kicker, and what our dribbler allows then."""

    delay: float  # s
    source_direction: float  # rad from the passer toward an incoming ball; NaN if the ball is not incoming
    turn_rate: float  # rad/s with the ball, including the time to aim
    can_drag: bool


@subkernel
def compute_one_touch_factor(source_direction: float, displacement: complex, max_angle: float) -> float:
    """Return 1 if one touch can redirect the ball along `displacement`, falling to 0 at `max_angle` rad."""
    if math.isnan(source_direction):
        return 0.0
    angle = abs(compute_angle_difference(cmath.phase(displacement), source_direction))
    return normalize_clamped(angle, max_angle, max_angle - ONE_TOUCH_TRANSITION_RAD)


@subkernel
def compute_preparation_time(
    heading: float, control: BallControl, displacement: complex, one_touch: float
) -> float:
    """Return the seconds until a robot with `heading` kicks the ball along `displacement`."""
    is_incoming = not math.isnan(control.source_direction)
    start_heading = control.source_direction if is_incoming else heading
    turn_time = abs(compute_angle_difference(cmath.phase(displacement), start_heading)) / control.turn_rate
    control_time = (1 - one_touch) * (turn_time + STOPPING_TIME_S * is_incoming)
    return min(MAX_PREPARATION_TIME_S, control.delay + control_time)


@subkernel
def compute_marking_factor(point: complex, opponents: Table) -> float:
    """Return from 0 to 1 how near the nearest opponent will be to `point`."""
    distance = compute_opponent_distance(point.real, point.imag, opponents, OPPONENT_PREDICTION_TIME_S)
    return normalize_clamped(distance, LOOSE_MARKING_DISTANCE_M, TIGHT_MARKING_DISTANCE_M)


@subkernel
def _compute_line_proximity(point: complex, layout: FieldLayout) -> float:
    area_distance = compute_area_distance(point, layout.area_corner)
    line_distance = min(layout.half_length - abs(point.real), layout.half_width - abs(point.imag))
    return normalize_clamped(min(area_distance, line_distance), LINE_PROXIMITY_RANGE_M, 0.0)


@kernel
def compute_pass_features(
    passer: PassParameters,
    control: BallControl,
    target: FloatArray,
    rating: FloatArray,
    is_chip: bool,
    poachers: Table,
    opponents: Table,
    layout: FieldLayout,
    ball_model: BallModel,
) -> tuple[float, PassFeatures, ReceptionFeatures, LossFeatures]:
    """Return the speed of a flat kick to `target`, and the features of the pass and of its two outcomes."""
    start, end = complex(passer.x, passer.y), complex(target[TARGET_X], target[TARGET_Y])
    distance = norm(end - start)
    finish = compute_finish_factor(end, layout)
    if finish:
        to_goal = layout.half_length - end
        finish *= compute_one_touch_factor(cmath.phase(start - end), to_goal, MAX_ONE_TOUCH_SHOT_ANGLE_RAD)
    length_factor = normalize_clamped(distance, SHORT_PASS_LENGTH_M, LONG_PASS_LENGTH_M)
    extra_speed = LONG_PASS_EXTRA_SPEED_M_S * length_factor + FINISH_EXTRA_SPEED_M_S * finish
    speed = min(
        passer.max_speed, compute_kick_speed(distance, passer.arrival_speed + extra_speed, ball_model)
    )
    hop_length = compute_hop_length(distance, ball_model) * is_chip
    flight_time = compute_flight_time(distance, speed, hop_length, ball_model)
    one_touch = compute_one_touch_factor(control.source_direction, end - start, MAX_ONE_TOUCH_PASS_ANGLE_RAD)
    one_touch *= not is_chip
    delay = compute_preparation_time(passer.heading, control, end - start, one_touch)
    block_risk, intercept_risk, easy_risk, near_risk, intercept_depth = compute_interception_risks(
        PassPath(start, end, speed, hop_length, delay), opponents, layout.area_corner, ball_model
    )
    reception = compute_reception_features(
        end, rating[SHOT], rating[TURN], finish, flight_time, control.can_drag, poachers, opponents, layout
    )
    is_to_edge, lane = reception.is_on_edge > 0, rating[CHIP if is_chip else LANE]
    features = PassFeatures(
        lane,
        rating[RECEPTION],
        rating[SPACE],
        rating[PRESSURE],
        block_risk,
        intercept_risk,
        easy_risk,
        near_risk,
        clamp(target[RECEIVER_TIME] - flight_time - delay / 2, MIN_LATENESS_S, MAX_LATENESS_S),
        target[RECEIVER_TIME],
        flight_time,
        normalize_clamped(distance, REACTION_PASS_LENGTH_M, MIN_PASS_LENGTH_M),
        _compute_line_proximity(end, layout),
        delay,
        one_touch,
        1.0 * (is_to_edge and finish > 0),
        1.0 * (is_to_edge and finish == 0),
        compute_marking_factor(end, opponents),
        compute_close_block_risk(start, end, opponents),
        target[RECEIVER_TIME] * intercept_depth,
        lane * reception.defender_fraction,
        intercept_risk * rating[TURN],
    )
    return speed, features, reception, compute_loss_features(start, end, delay, control.can_drag, layout)


@kernel
def rescore_passes(
    passer: PassParameters,
    control: BallControl,
    targets: Table,
    ratings: Table,
    poachers: Table,
    opponents: Table,
    layout: FieldLayout,
    ball_model: BallModel,
    weights: Table,
    turnover_penalty: float,
) -> FloatArray:
    """Overwrite the SCORE and IS_CHIP columns of `ratings`, from `rate_passes`, by expected value.

    Return the completion probability for each of `targets`.
    """
    completions = np.zeros(len(targets))
    for row in range(len(targets)):
        distance = norm(complex(targets[row, TARGET_X] - passer.x, targets[row, TARGET_Y] - passer.y))
        can_chip = (
            passer.chip_reliability > 0 and compute_hop_length(distance, ball_model) > 3 * CHIP_CLEARANCE_M
        )
        ratings[row, SCORE] = INFEASIBLE_SCORE
        for variant in range((distance > MIN_PASS_LENGTH_M) + can_chip):
            is_chip = variant == 1
            _, features, reception, loss = compute_pass_features(
                passer, control, targets[row], ratings[row], is_chip, poachers, opponents, layout, ball_model
            )
            completion = predict_probability(
                weights, CHIP_PASS_MODEL if is_chip else FLAT_PASS_MODEL, features
            )
            success = completion * (1 + features.pressure) / 2  # the ball can also be lost before the kick
            score = success * predict_value(weights, PASS_VALUE, reception)
            score += (1 - success) * (predict_value(weights, TURNOVER_VALUE, loss) - turnover_penalty)
            is_feasible = features.lateness < MAX_LATENESS_S and features.flight_time < MAX_PASS_TIME_S
            if is_feasible and score > ratings[row, SCORE]:
                ratings[row, SCORE], ratings[row, IS_CHIP], completions[row] = score, is_chip, completion
            if completion > SAFE_COMPLETION:
                break
    return completions


@kernel
def reject_blocked_passes(
    passer: PassParameters, delay: float, passer_id: int, our_table: Table, targets: Table, ratings: Table
) -> None:
    """Set the SCORE in `ratings` to infeasible where a kick in `delay` seconds hits one of our robots."""
    start = complex(passer.x, passer.y)
    for row in range(len(targets)):
        span = limit_norm(complex(targets[row, TARGET_X], targets[row, TARGET_Y]) - start, TEAMMATE_RANGE_M)
        if (
            compute_teammate_gap(
                start, start + span, delay, our_table, passer_id, int(targets[row, RECEIVER_ID])
            )
            < 0
        ):
            ratings[row, SCORE] = INFEASIBLE_SCORE
