"""The points to which a pass can be played: at each teammate, and in the free space around it."""

import math

import numpy as np

from golazo.analysis.area_edge import MAX_EDGE_GAP_M
from golazo.analysis.pass_interception import compute_area_distance
from golazo.analysis.passes import RECEIVER_ID, RECEIVER_TIME, TARGET_X, TARGET_Y
from golazo.analysis.sectors import AREA_MARGIN_M, LINE_MARGIN_M
from golazo.model.arrays import Table
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.snapshot import ID, VX, VY, X, Y
from golazo.model.vector_math import norm, normalize, polar
from golazo.motion.trajectory import Limits, travel_time

RUN_LENGTH_M = 0.9  # from a receiver to its pass targets in free space
RUN_DIRECTION_COUNT = 6
EDGE_TARGET_OFFSETS_M = (0.0, 0.12, -0.12)  # along their area, for a receiver on its edge
THEIR_AREA_MARGIN_M = AREA_MARGIN_M * 0.45  # of pass targets; smaller than that of support points
OUR_AREA_MARGIN_M = AREA_MARGIN_M * 5  # excludes passes across our own goal


@subkernel
def _compute_edge_target(position: complex, offset: float, goal_x: float, area_corner: complex) -> complex:
    """Return the dribbler's position after a robot at `position` moves `offset` metres along their area."""
    is_at_front = area_corner.real - position.real > abs(position.imag) - area_corner.imag
    return position + offset * (1j if is_at_front else 1) + normalize(goal_x - position) * ROBOT_RADIUS_M


@subkernel
def _is_near_area(target: complex, area_corner: complex) -> bool:
    margin = THEIR_AREA_MARGIN_M if target.real > 0 else OUR_AREA_MARGIN_M
    return abs(target.real) > area_corner.real - margin and abs(target.imag) < area_corner.imag + margin


@kernel
def generate_pass_targets(
    teammates: Table, limits: Limits, half_length: float, half_width: float, area_corner: complex
) -> Table:
    """Return rows of x, y, receiver travel time and receiver ID, plus one row for the current pass."""
    targets = np.zeros((len(teammates) * (RUN_DIRECTION_COUNT + 1) + 1, RECEIVER_ID + 1))
    target_count = 0
    max_x, max_y = half_length - LINE_MARGIN_M / 2, half_width - LINE_MARGIN_M / 2
    for row in range(len(teammates)):
        x, y, vx, vy = teammates[row, X], teammates[row, Y], teammates[row, VX], teammates[row, VY]
        position, velocity = complex(x, y), complex(vx, vy)
        is_on_edge = compute_area_distance(position, area_corner) < MAX_EDGE_GAP_M
        for index in range(len(EDGE_TARGET_OFFSETS_M) if is_on_edge else RUN_DIRECTION_COUNT + 1):
            if is_on_edge:
                target = _compute_edge_target(
                    position, EDGE_TARGET_OFFSETS_M[index], half_length, area_corner
                )
            else:
                target = position + velocity * (norm(velocity) / (2 * limits.braking))
                target += polar(index * math.tau / RUN_DIRECTION_COUNT) * (RUN_LENGTH_M if index else 0.0)
            is_inside = abs(target.real) <= max_x and abs(target.imag) <= max_y
            if is_inside and (is_on_edge or not _is_near_area(target, area_corner)):
                targets[target_count, TARGET_X], targets[target_count, TARGET_Y] = target.real, target.imag
                targets[target_count, RECEIVER_TIME] = travel_time(
                    x, y, vx, vy, target.real, target.imag, limits
                )
                targets[target_count, RECEIVER_ID] = teammates[row, ID]
                target_count += 1
    return targets[: target_count + 1]
