"""The expected goal difference after a kick that succeeds or fails, by the fitted value models."""

import cmath
import math
from typing import NamedTuple

from golazo.analysis.area_edge import MAX_EDGE_GAP_M
from golazo.analysis.interpolation import normalize_clamped
from golazo.analysis.pass_interception import compute_area_distance, is_in_their_area
from golazo.analysis.passes import (
    FULL_RECEPTION_LENGTH_M,
    MAX_ONE_TOUCH_SHOT_ANGLE_RAD,
    OPPONENT_PREDICTION_TIME_S,
    compute_opponent_distance,
)
from golazo.analysis.shadows import Cone, compute_opening_angle
from golazo.model.arrays import Table
from golazo.model.field import Field
from golazo.model.jit import subkernel
from golazo.model.outcome_features import LossFeatures, ReceptionFeatures
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.snapshot import X, Y
from golazo.model.vector_math import compute_segment_distance, norm

PROXIMITY_SCALE_M = 3.0  # the proximity to a goal falls by a factor of e over this distance
MAX_SPACE_M = 2.0  # a farther opponent has no effect on a reception
MAX_BLOCKER_CLEARANCE_M = 1.0
SAVED_DISTANCE_M, UNSAVED_DISTANCE_M = (
    5.5,
    3.0,
)  # a keeper reaches any shot from the first, and few from the second
MAX_CROSSING_GAP_M, GOOD_CROSSING_GAP_M = (
    2.4,
    1.0,
)  # from their area; a cross can be intercepted over this gap
BLOCKED_CROSS_ANGLE_RAD, CLEAR_CROSS_ANGLE_RAD = 0.25, 0.55  # from the line to their goal, where a blocker is
EASY_DEFLECTION_RAD = 0.95  # of a one-touch shot
FULL_GOAL_ANGLE_RAD = 0.4  # a narrower goal is partly covered by the keeper's body

MAX_DRAG_GAP_M, GOOD_DRAG_GAP_M = 1.6, 0.7  # from their area; a carry is limited to 1 m
MIN_DRAG_GOAL_ANGLE_RAD = 0.2


class FieldLayout(NamedTuple):
    """The field's dimensions in metres, for the kernels."""

    half_length: float
    half_width: float
    post_y: float
    area_corner: complex  # the front left corner of their defense area


def create_field_layout(field: Field) -> FieldLayout:
    return FieldLayout(field.half_length, field.half_width, field.goal_width / 2, field.area_corner)


@subkernel
def compute_goal_angle(point: complex, layout: FieldLayout) -> float:
    """Return the opening angle of their goal from `point`, in radians."""
    goal_x = layout.half_length
    if point.real >= goal_x:
        return 0.0
    return compute_opening_angle(Cone(point.real, point.imag, goal_x, -layout.post_y, goal_x, layout.post_y))


@subkernel
def compute_blocker_clearance(
    origin: complex, target: complex, opponents: Table, layout: FieldLayout
) -> float:
    """Return the metres from the shot line to the nearest opponent outside their defense area."""
    clearance = MAX_BLOCKER_CLEARANCE_M
    for row in range(len(opponents)):
        position = complex(opponents[row, X], opponents[row, Y])
        if not is_in_their_area(position, layout.area_corner):
            clearance = min(clearance, compute_segment_distance(position, origin, target))
    return clearance


@subkernel
def compute_finish_factor(point: complex, layout: FieldLayout) -> float:
    """Return from 0 to 1 whether a shot from `point` can beat a keeper alone."""
    range_factor = normalize_clamped(norm(point - layout.half_length), SAVED_DISTANCE_M, UNSAVED_DISTANCE_M)
    if range_factor == 0:
        return 0.0
    return range_factor * min(1.0, compute_goal_angle(point, layout) / FULL_GOAL_ANGLE_RAD)


@subkernel
def is_edge_point(ball: complex, layout: FieldLayout) -> bool:
    """Return whether a robot that faces their goal with the `ball` stands on the edge of their area."""
    return compute_area_distance(ball, layout.area_corner) < MAX_EDGE_GAP_M - ROBOT_RADIUS_M / 2


@subkernel
def compute_cross_factor(point: complex, poachers: Table, layout: FieldLayout) -> float:
    """Return from 0 to 1 whether a cross from `point` passes its blocker and allows a one-touch shot."""
    area_distance = compute_area_distance(point, layout.area_corner)
    range_factor = normalize_clamped(area_distance, MAX_CROSSING_GAP_M, GOOD_CROSSING_GAP_M)
    factor = 0.0
    for row in range(len(poachers) if range_factor else 0):
        poacher = complex(poachers[row, X], poachers[row, Y])
        if norm(poacher - point) > FULL_RECEPTION_LENGTH_M:
            lane_angle = abs(cmath.phase((poacher - point) / (layout.half_length - point)))
            deflection = abs(cmath.phase((point - poacher) / (layout.half_length - poacher)))
            lane = normalize_clamped(lane_angle, BLOCKED_CROSS_ANGLE_RAD, CLEAR_CROSS_ANGLE_RAD)
            finish = normalize_clamped(deflection, MAX_ONE_TOUCH_SHOT_ANGLE_RAD, EASY_DEFLECTION_RAD)
            factor = max(factor, lane * finish)
    return range_factor * factor


@subkernel
def compute_drag_factor(point: complex, layout: FieldLayout) -> float:
    """Return from 0 to 1 whether a drag shot from `point` reaches their area's edge and beats a keeper."""
    area_distance = compute_area_distance(point, layout.area_corner)
    range_factor = normalize_clamped(area_distance, MAX_DRAG_GAP_M, GOOD_DRAG_GAP_M)
    if range_factor == 0:
        return 0.0
    return range_factor * normalize_clamped(
        compute_goal_angle(point, layout), MIN_DRAG_GOAL_ANGLE_RAD, FULL_GOAL_ANGLE_RAD
    )


@subkernel
def _compute_proximity(point: complex, goal_x: float) -> float:
    return math.exp(-norm(point - goal_x) / PROXIMITY_SCALE_M)


@subkernel
def compute_reception_features(
    point: complex,
    shot: float,
    turn: float,
    finish: float,
    flight_time: float,
    can_drag: bool,
    poachers: Table,
    opponents: Table,
    layout: FieldLayout,
) -> ReceptionFeatures:
    """Return the features of our possession at `point`. The next four parameters are copied to them.

    `poachers` has our robots on the edge of their defense area.
    """
    on_edge = 1.0 * is_edge_point(point, layout)
    goal_x, defender_count = layout.half_length, 0
    goal_distance = norm(point - goal_x)
    for row in range(len(opponents)):
        defender_count += norm(complex(opponents[row, X] - goal_x, opponents[row, Y])) < goal_distance
    clearance = compute_blocker_clearance(point, goal_x + 0j, opponents, layout) if finish else 0.0
    return ReceptionFeatures(
        _compute_proximity(point, goal_x),
        _compute_proximity(point, -goal_x),
        point.real / goal_x,
        abs(point.imag) / layout.half_width,
        compute_goal_angle(point, layout),
        shot,
        turn,
        min(
            MAX_SPACE_M,
            compute_opponent_distance(point.real, point.imag, opponents, OPPONENT_PREDICTION_TIME_S),
        ),
        defender_count / max(1, len(opponents)),
        finish,
        finish * clearance / MAX_BLOCKER_CLEARANCE_M,
        flight_time,
        on_edge,
        on_edge * finish,
        compute_cross_factor(point, poachers, layout),
        compute_drag_factor(point, layout) if can_drag else 0.0,
        1.0 * can_drag,
    )


@subkernel
def compute_loss_features(
    origin: complex, target: complex, preparation_time: float, can_drag: bool, layout: FieldLayout
) -> LossFeatures:
    """Return the features of a failed kick from `origin` to `target`."""
    goal_x = layout.half_length
    return LossFeatures(
        _compute_proximity(origin, goal_x),
        _compute_proximity(origin, -goal_x),
        target.real / goal_x,
        preparation_time,
        1.0 * can_drag,
    )
