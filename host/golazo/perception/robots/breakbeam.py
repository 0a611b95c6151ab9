"""Validates the breakbeam reports of our robots.

A beam that was never broken may not exist. One that stays broken without a ball is stuck.
"""

import math

from golazo.model.jit import subkernel
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M

BEAM_BROKEN, BEAM_UNKNOWN, BEAM_CLEAR = 1, 0, -1

_REPORT_TIMEOUT_S = 0.2  # an older report is ignored
_MAX_BALL_DISTANCE_M = 0.4  # from the robot's centre, for a ball that was just on its dribbler
_MAX_DETECTION_AGE_S = 0.05  # of a ball that counts as visible
_MAX_DROPOUT_S = 0.15  # for which a ball that bounces on the dribbler leaves the beam
_STUCK_TIMEOUT_S = 0.15  # of a broken beam while the cameras detect the ball elsewhere


class BreakbeamState:
    """One robot's latest breakbeam report, and the history that validates it."""

    reported_at: float
    is_reported_broken: bool
    is_installed: bool
    is_stuck: bool
    conflict_start_time: float = math.inf  # infinite while the cameras do not contradict the beam
    broken_at: float = -math.inf


@subkernel
def update_beam_state(beam: BreakbeamState, timestamp: float) -> int:
    """Process the latest report, and return `BEAM_BROKEN`, `BEAM_CLEAR` or `BEAM_UNKNOWN`."""
    if timestamp - beam.reported_at > _REPORT_TIMEOUT_S:
        return BEAM_UNKNOWN
    if beam.is_reported_broken:
        beam.is_installed, beam.broken_at = True, timestamp
        return BEAM_UNKNOWN if beam.is_stuck else BEAM_BROKEN
    beam.is_stuck, beam.conflict_start_time = False, math.inf
    return BEAM_CLEAR if beam.is_installed else BEAM_UNKNOWN


@subkernel
def is_brief_dropout(beam: BreakbeamState, timestamp: float, ball_distance: float) -> bool:
    """Return whether a clear `beam` was broken within `_MAX_DROPOUT_S` and the ball is still at the robot."""
    return timestamp - beam.broken_at < _MAX_DROPOUT_S and ball_distance < ROBOT_RADIUS_M + BALL_RADIUS_M


@subkernel
def validate_against_vision(
    beam: BreakbeamState, timestamp: float, ball_distance: float, ball_unseen: float
) -> bool:
    """Return whether the ball is near enough to explain a broken `beam`, and update `beam.is_stuck`."""
    if ball_distance < _MAX_BALL_DISTANCE_M:
        beam.conflict_start_time = math.inf
        return True
    if ball_unseen < _MAX_DETECTION_AGE_S:
        beam.conflict_start_time = min(beam.conflict_start_time, timestamp)
        beam.is_stuck = timestamp - beam.conflict_start_time > _STUCK_TIMEOUT_S
    return False
