"""The late change of a flat pass to a chip."""

from dataclasses import replace

from golazo.analysis.options import ActionType, BallAction, pass_to
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec

BLOCKER_RANGE_M = 0.9  # along the pass, within which a chip clears a blocker
BLOCKER_CLEARANCE_M = 0.15  # an opponent nearer to the pass line blocks it
BLOCKER_HORIZON_S = 0.25  # for which an opponent's motion is extrapolated


def chip_if_blocked(situation: Situation, ball: Vec, option: BallAction) -> BallAction:
    """Return `option` from `ball`, as a chip if an opponent moves into the pass line before the kick.

    An opponent can predict the pass from the robot's heading, and a chip needs no change of heading.
    """
    if option.action_type is not ActionType.PASS or option.chip or not situation.settings.robot.has_chipper:
        return option
    hop_end = ball.toward(option.target, BLOCKER_RANGE_M)
    for robot in situation.theirs.values():
        positions = robot.position, robot.position + robot.velocity * BLOCKER_HORIZON_S
        if any(position.distance_to_segment(ball, hop_end) < BLOCKER_CLEARANCE_M for position in positions):
            chip = pass_to(situation, ball, option.target, option.receiver, chip=True)
            return replace(option, chip=True, speed=chip.speed)
    return option
