"""The expected goal difference of a shot, a clearance and a dribble, by the fitted models."""

from typing import NamedTuple

from golazo.analysis.outcome_model import (
    DRAG_SHOT_MODEL,
    MISS_VALUE,
    PASS_VALUE,
    SHOT_MODEL,
    TURNOVER_VALUE,
    predict_probability,
    predict_value,
)
from golazo.analysis.pass_interception import BLOCK_SCALE_M, INTERCEPT_SCALE_M, compute_risk
from golazo.analysis.pass_value import (
    BallControl,
    compute_marking_factor,
    compute_one_touch_factor,
    compute_preparation_time,
)
from golazo.analysis.passes import MAX_ONE_TOUCH_SHOT_ANGLE_RAD, MIN_TURN_FACTOR
from golazo.analysis.position_value import (
    FieldLayout,
    compute_blocker_clearance,
    compute_drag_factor,
    compute_goal_angle,
    compute_loss_features,
    compute_reception_features,
    is_edge_point,
)
from golazo.analysis.reachability import BLOCK_RADIUS_M, compute_reachable_distance
from golazo.analysis.shots import NO_REACTION, ShotParameters, estimate_gap_probability, rate_shot
from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel
from golazo.model.jit import kernel
from golazo.model.outcome_features import DragFeatures, LossFeatures, ShotFeatures
from golazo.model.vector_math import norm

DRIBBLE_TIME_S = 1.0  # from a tap until the robot can kick again
DRIBBLE_ANTICIPATION_S = 0.5  # the time that the defence has before a shot after a dribble


class ShotPlan(NamedTuple):
    """A shot from (`x`, `y`) by a robot with `heading`, and the factors that the paper gives it."""

    x: float
    y: float
    heading: float
    target_y: float
    chance: float
    pressure: float
    is_running: bool
    margin: float  # of its `Aim`


@kernel
def evaluate_shot(
    plan: ShotPlan,
    control: BallControl,
    opponents: Table,
    layout: FieldLayout,
    shot_parameters: ShotParameters,
    ball_model: BallModel,
    weights: Table,
) -> tuple[float, float, ShotFeatures, LossFeatures]:
    """Return the value and the goal probability of `plan`, and the features of the shot and of a miss."""
    origin, target = complex(plan.x, plan.y), complex(layout.half_length, plan.target_y)
    one_touch = compute_one_touch_factor(
        control.source_direction, target - origin, MAX_ONE_TOUCH_SHOT_ANGLE_RAD
    )
    preparation_time = compute_preparation_time(plan.heading, control, target - origin, one_touch)
    clearance = compute_blocker_clearance(origin, target, opponents, layout)
    blocker_margin = clearance - BLOCK_RADIUS_M - compute_reachable_distance(preparation_time)
    features = ShotFeatures(
        plan.chance,
        estimate_gap_probability(plan.x, plan.y, opponents, shot_parameters, ball_model, NO_REACTION),
        estimate_gap_probability(plan.x, plan.y, opponents, shot_parameters, ball_model, 0.0),
        compute_goal_angle(origin, layout),
        norm(target - origin),
        clearance,
        compute_risk(blocker_margin, INTERCEPT_SCALE_M),
        preparation_time,
        plan.pressure,
        one_touch,
        1.0 * plan.is_running,
        plan.margin,
        compute_risk(-plan.margin, BLOCK_SCALE_M),
        1.0 * is_edge_point(origin, layout),
    )
    loss = compute_loss_features(origin, target, preparation_time, control.can_drag, layout)
    probability = predict_probability(weights, SHOT_MODEL, features)
    return (
        probability + (1 - probability) * predict_value(weights, MISS_VALUE, loss),
        probability,
        features,
        loss,
    )


@kernel
def evaluate_drag_shot(
    origin: complex,
    delay: float,
    carry_duration: float,
    opponents: Table,
    layout: FieldLayout,
    weights: Table,
) -> tuple[float, float, DragFeatures, LossFeatures]:
    """Return the results of `evaluate_shot` for a drag shot that starts at `origin` in `delay` seconds."""
    goal = layout.half_length + 0j
    features = DragFeatures(
        compute_drag_factor(origin, layout),
        norm(goal - origin),
        compute_marking_factor(origin, opponents),
        delay,
        carry_duration,
    )
    loss = compute_loss_features(origin, goal, delay, True, layout)
    probability = predict_probability(weights, DRAG_SHOT_MODEL, features) if features.drag else 0.0
    value = probability + (1 - probability) * predict_value(weights, MISS_VALUE, loss)
    return value, probability, features, loss


@kernel
def compute_turnover_value(
    x: float, y: float, target_x: float, can_drag: bool, layout: FieldLayout, weights: Table
) -> float:
    """Return the expected goal difference if an opponent gets a kick from (`x`, `y`) at `target_x`."""
    return predict_value(
        weights, TURNOVER_VALUE, compute_loss_features(complex(x, y), target_x + 0j, 0.0, can_drag, layout)
    )


@kernel
def compute_dribble_value(
    x: float,
    y: float,
    can_drag: bool,
    poachers: Table,
    opponents: Table,
    layout: FieldLayout,
    shot_parameters: ShotParameters,
    ball_model: BallModel,
    weights: Table,
) -> float:
    """Return the expected goal difference after a dribble to (`x`, `y`), as a pass to the robot itself."""
    shot = rate_shot(x, y, 0.0, opponents, shot_parameters, ball_model, DRIBBLE_ANTICIPATION_S)[0]
    features = compute_reception_features(
        complex(x, y), shot, MIN_TURN_FACTOR, 0.0, DRIBBLE_TIME_S, can_drag, poachers, opponents, layout
    )
    return predict_value(weights, PASS_VALUE, features)
