"""A baseline opponent that is modelled on TIGERs Mannheim's Sumatra: a packed defence, and chipped crosses.

It is a fixed reference, so do not tune it. docs/strategy.md compares it with Sumatra's recorded matches.
"""

import math
from dataclasses import replace

from golazo.analysis.one_touch import create_running_shot, predict_arrival
from golazo.analysis.options import ActionType, BallAction, choose, pass_to
from golazo.analysis.situation import Situation
from golazo.analysis.threats import Threat, find_threats, predict_shot_origin
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.world import Robot
from golazo.plays.formation import Formation
from golazo.tactics.defender import WALL_SPACING_M, create_blocker_role, project_to_area_edge
from golazo.tactics.role import Role

CENTER_BACK_COUNT = 3  # of a full team
BLOCK_DISTANCE_M = 1.1  # from the ball toward our goal, for the centre backs
MARKING_DISTANCE_M = 0.35  # from an opponent toward our goal
PASS_DISRUPTION_M = 0.25  # toward the ball, for a marker in our third
CENTER_BACK_URGENCY, MARKER_URGENCY_GAIN = 7.0, 5.0  # the second is per unit of the threat's danger
FULL_TEAM_COUNT = 6  # with more available robots, one stays upfield
# Of the available robots, which stay back while we have the ball in their half, and in ours.
DEFENDING_FRACTION, DEEP_DEFENDING_FRACTION = 0.4, 0.6
MIN_CHIP_DISTANCE_M = 3.2  # nine in ten of Sumatra's chips are longer
MAX_FINISH_DISTANCE_M = 3.7  # from their goal, within which any possible one-touch shot is taken
CHIP_LANE_WIDTH_M = 0.7  # an opponent this close to the first half of a pass causes a chip

# Fractions of the half length and half width. Positive y is the side opposite the ball.
FORWARD_POSITIONS = ((0.74, 0.5), (0.55, 0.15), (0.8, -0.7), (0.3, 0.55), (0.25, -0.4), (0.0, 0.1))


class LowBlockFormation(Formation):
    """A formation that keeps its defenders in its own third, on the lines from ball and opponents to goal."""

    def create_defence_roles(self, situation: Situation, available_count: int) -> list[Role]:
        field, ball = situation.field, predict_shot_origin(situation)
        threats, is_full_team = find_threats(situation), available_count > FULL_TEAM_COUNT
        roles = _create_center_back_roles(field, ball, CENTER_BACK_COUNT if is_full_team else 1)
        roles += [_create_marker_role(situation, threat) for threat in threats]
        if self.has_possession:
            fraction = DEEP_DEFENDING_FRACTION if ball.x < 0 else DEFENDING_FRACTION
            return roles[: round(available_count * fraction)]
        return roles[: available_count - is_full_team]

    def can_defence_relax(self, situation: Situation) -> bool:
        return self.has_possession and situation.ball.position.x > 0

    def select_support_positions(self, situation: Situation, origin: Vec, count: int) -> list[Vec]:
        field, far_side = situation.field, -1 if origin.y > 0 else 1
        if not self.has_possession or origin.x < -field.length / 6:
            return super().select_support_positions(situation, origin, count)
        positions = [
            Vec(x * field.half_length, far_side * y * field.half_width) for x, y in FORWARD_POSITIONS
        ]
        return positions[:count]


def select_cross(situation: Situation, robot: Robot, origin: Vec, current: BallAction | None) -> BallAction:
    """Return a one-touch shot, or else the paper's selection, with a long pass chipped over any opponent."""
    if origin != situation.ball.position and not robot.has_ball:
        finish = create_running_shot(situation, robot, origin, predict_arrival(situation.ball, origin).time)
        if finish and origin.distance_to(situation.field.their_goal) < MAX_FINISH_DISTANCE_M:
            return finish
    option = choose(situation, robot, origin, current)
    midpoint = (origin + option.target) * 0.5
    if (
        option.action_type is ActionType.PASS
        and situation.settings.robot.has_chipper
        and origin.distance_to(option.target) > MIN_CHIP_DISTANCE_M
        and situation.compute_opponent_clearance(origin, midpoint) < CHIP_LANE_WIDTH_M
    ):
        chip = pass_to(situation, origin, option.target, option.receiver, chip=True)
        return replace(option, chip=True, speed=chip.speed)
    return option


def _create_center_back_roles(field: Field, ball: Vec, defender_count: int) -> list[Role]:
    center = _find_blocking_position(field, ball, BLOCK_DISTANCE_M)
    spacing = Vec.polar(field.our_goal.angle_to(ball) + math.pi / 2, WALL_SPACING_M)
    return [
        create_blocker_role(
            "wall", center + spacing * (index - (defender_count - 1) / 2), CENTER_BACK_URGENCY
        )
        for index in range(defender_count)
    ]


def _create_marker_role(situation: Situation, threat: Threat) -> Role:
    position = _find_blocking_position(situation.field, threat.position, MARKING_DISTANCE_M)
    if threat.position.x < -situation.field.length / 6:
        position += (situation.ball.position - position).with_length(PASS_DISRUPTION_M)
    return create_blocker_role(f"mark {threat.robot_id}", position, 1.0 + MARKER_URGENCY_GAIN * threat.danger)


def _find_blocking_position(field: Field, shooter: Vec, distance: float) -> Vec:
    """Return the point `distance` metres from `shooter` toward our goal, in our third but not the area."""
    goal = field.our_goal
    offset = shooter.toward(goal, distance) - goal
    position = goal + offset * min(1.0, (field.length / 3 - WALL_SPACING_M) / max(offset.x, WALL_SPACING_M))
    edge = project_to_area_edge(field, shooter)
    return position if offset.x > 0 and position.distance_to(goal) > edge.distance_to(goal) else edge
