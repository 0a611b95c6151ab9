"""How well the opponents are placed to intercept a pass."""

import math
from typing import NamedTuple

from golazo.analysis.reachability import BLOCK_RADIUS_M, compute_reachable_distance
from golazo.model.arrays import Table
from golazo.model.ball_model import GRAVITY_M_S2, BallModel
from golazo.model.ball_motion import compute_ball_travel_time
from golazo.model.jit import subkernel
from golazo.model.snapshot import VX, VY, X, Y
from golazo.model.vector_math import clamp, compute_segment_distance, dot, norm, normalize

CHIP_CLEARANCE_M = 0.3  # the length at each end of a hop where the ball is below robot height
CLOSE_BLOCK_RANGE_M = 0.16  # after which a chip is above a robot
CLOSE_BLOCK_CLEARANCE_M = BLOCK_RADIUS_M + 0.05  # allows for the blocker's approach until the kick
MAX_FLIGHT_TIME_S = 9.0  # keeps the time finite for a ball that stops before its target
CONSTANT_VELOCITY_TIME_S = 0.5  # horizon of an opponent's extrapolation
BLOCK_SCALE_M, INTERCEPT_SCALE_M = 0.05, 0.1  # the margins over which each risk changes from 0 to 1
MARGIN_STEP_M = 0.35  # separates an easy interception from a possible one, and that from a near one
MAX_INTERCEPT_DEPTH_M = 2.0
RECEIVER_COVERAGE_M = 0.2  # the end of the pass line, which the receiver's body shields
SAMPLE_COUNT = 5  # interception points per opponent, around and beyond the nearest point of the pass line
SAMPLE_SPACING_M = 0.35
_MAX_RELEVANT_MARGIN_M = MARGIN_STEP_M + 3 * INTERCEPT_SCALE_M


class PassPath(NamedTuple):
    """A pass that is kicked in `delay` seconds: a chip if `hop_length` > 0, else a flat kick at `speed`."""

    start: complex
    end: complex
    speed: float
    hop_length: float
    delay: float


@subkernel
def compute_flight_time(distance: float, speed: float, hop_length: float, ball_model: BallModel) -> float:
    """Return the seconds to cover `distance`: by a chip if `hop_length` > 0, else by a kick at `speed`."""
    if hop_length == 0:
        flat_time = compute_ball_travel_time(
            speed, speed * ball_model.rolling_speed_fraction, ball_model, distance
        )
        return min(MAX_FLIGHT_TIME_S, flat_time)
    first_hop_distance = min(distance, hop_length)
    horizontal_speed = math.sqrt(hop_length * GRAVITY_M_S2 / 2)
    remaining_distance = distance - first_hop_distance
    return (first_hop_distance + remaining_distance / ball_model.first_hop_damping) / horizontal_speed


@subkernel
def is_in_their_area(point: complex, area_corner: complex) -> bool:
    """Return whether `point` is in their defense area, whose front left corner is `area_corner`."""
    return point.real > area_corner.real and abs(point.imag) < area_corner.imag


@subkernel
def compute_area_distance(point: complex, area_corner: complex) -> float:
    """Return the metres from `point` to their defense area, or 0 inside it."""
    return norm(
        complex(max(0.0, area_corner.real - point.real), max(0.0, abs(point.imag) - area_corner.imag))
    )


@subkernel
def compute_risk(margin: float, scale: float) -> float:
    """Return a smooth step from 1 at a negative `margin` to 0 at a positive one, over about 6 `scale`."""
    fraction = clamp(0.5 - margin / (6 * scale), 0.0, 1.0)
    return fraction * fraction * (3 - 2 * fraction)


@subkernel
def compute_close_block_risk(start: complex, end: complex, opponents: Table) -> float:
    """Return from 0 to 1 whether an opponent stands where a chip from `start` to `end` is still low."""
    span, min_distance = normalize(end - start) * CLOSE_BLOCK_RANGE_M, math.inf
    for row in range(len(opponents)):
        position = complex(opponents[row, X], opponents[row, Y])
        if dot(position - start, span) > 0:
            min_distance = min(min_distance, compute_segment_distance(position, start, start + span))
    return compute_risk(min_distance - CLOSE_BLOCK_CLEARANCE_M, BLOCK_SCALE_M)


@subkernel
def _compute_margins(
    path: PassPath, position: complex, velocity: complex, area_corner: complex, ball_model: BallModel
) -> tuple[float, float]:
    """Return the metres by which the ball misses an opponent that drifts, and one that accelerates."""
    length, direction = norm(path.end - path.start), normalize(path.end - path.start)
    is_keeper = is_in_their_area(position, area_corner)
    nearest_offset = ((position + velocity * CONSTANT_VELOCITY_TIME_S / 2 - path.start) / direction).real
    block_margin = intercept_margin = offset = math.inf
    for sample in range(-1, SAMPLE_COUNT - 1):
        previous_offset = offset
        offset = clamp(nearest_offset + sample * SAMPLE_SPACING_M, 0.0, length - RECEIVER_COVERAGE_M)
        point = path.start + direction * offset
        is_overhead = CHIP_CLEARANCE_M < offset < path.hop_length - CHIP_CLEARANCE_M
        if offset != previous_offset and not is_overhead:
            time = compute_flight_time(offset, path.speed, path.hop_length, ball_model)
            predicted_position = position + velocity * min(path.delay + time, CONSTANT_VELOCITY_TIME_S)
            gap = norm(predicted_position - point) - BLOCK_RADIUS_M
            can_reach = is_keeper or not is_in_their_area(point, area_corner + BLOCK_RADIUS_M * (1 - 1j))
            block_margin = min(block_margin, gap)
            intercept_margin = min(intercept_margin, gap - compute_reachable_distance(time) * can_reach)
    return block_margin, intercept_margin


@subkernel
def compute_interception_risks(
    path: PassPath, opponents: Table, area_corner: complex, ball_model: BallModel
) -> tuple[float, float, float, float, float]:
    """Return the four risks of `PassFeatures`, and the metres by which an opponent's reach passes the line.

    Only their keeper intercepts in their defense area.
    """
    length, to_pass_frame = norm(path.end - path.start), normalize(path.end - path.start).conjugate()
    max_reach = compute_reachable_distance(
        compute_flight_time(length, path.speed, path.hop_length, ball_model)
    )
    min_block_margin = min_margin = math.inf
    for row in range(len(opponents)):
        position = complex(opponents[row, X], opponents[row, Y])
        velocity = complex(opponents[row, VX], opponents[row, VY])
        local_position = (position - path.start) * to_pass_frame
        line_distance = norm(local_position - clamp(local_position.real, 0.0, length))
        if line_distance - norm(velocity) * CONSTANT_VELOCITY_TIME_S < max_reach + _MAX_RELEVANT_MARGIN_M:
            block_margin, margin = _compute_margins(path, position, velocity, area_corner, ball_model)
            min_block_margin, min_margin = min(min_block_margin, block_margin), min(min_margin, margin)
    return (
        compute_risk(min_block_margin, BLOCK_SCALE_M),
        compute_risk(min_margin, INTERCEPT_SCALE_M),
        compute_risk(min_margin + MARGIN_STEP_M, INTERCEPT_SCALE_M),
        compute_risk(min_margin - MARGIN_STEP_M, INTERCEPT_SCALE_M),
        clamp(-min_margin, 0.0, MAX_INTERCEPT_DEPTH_M),
    )
