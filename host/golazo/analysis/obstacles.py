"""The distance from the line of a kick or a run to the robots near it."""

import math

from golazo.analysis.reachability import BLOCK_RADIUS_M
from golazo.model.arrays import Table
from golazo.model.jit import kernel, subkernel
from golazo.model.snapshot import ID, VX, VY, X, Y
from golazo.model.vector_math import compute_segment_distance, norm, normalize

NO_ROBOT_ID = -1
TEAMMATE_CLEARANCE_M = 0.04  # for the aim error; a teammate does not move to intercept
MAX_TEAMMATE_EXTRAPOLATION_S = 0.3  # later, a support has left the line of the kick


@kernel
def compute_min_segment_distance(robots: Table, start: complex, end: complex) -> float:
    """Return the metres from the segment between `start` and `end` to the nearest of `robots`."""
    min_distance = math.inf
    for row in range(len(robots)):
        position = complex(robots[row, X], robots[row, Y])
        min_distance = min(min_distance, compute_segment_distance(position, start, end))
    return min_distance


@subkernel
def compute_teammate_gap(
    start: complex, end: complex, delay: float, our_table: Table, kicker_id: int, receiver_id: int
) -> float:
    """Return the metres by which a kick in `delay` seconds misses our other robots; negative for a hit."""
    length, to_kick_frame = norm(end - start), normalize(end - start).conjugate()
    time, gap = min(delay, MAX_TEAMMATE_EXTRAPOLATION_S), math.inf
    for row in range(len(our_table)):
        robot = our_table[row]
        offset = (complex(robot[X] + robot[VX] * time, robot[Y] + robot[VY] * time) - start) * to_kick_frame
        if 0 < offset.real < length and robot[ID] != kicker_id and robot[ID] != receiver_id:
            gap = min(gap, abs(offset.imag) - BLOCK_RADIUS_M - TEAMMATE_CLEARANCE_M)
    return gap
