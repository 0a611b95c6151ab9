"""The default formation: close marking in defence, and forwards that stay upfield for a counter-attack."""

import math

from golazo.analysis.outlet import select_outlet
from golazo.analysis.situation import Situation
from golazo.analysis.threats import SAFE_LEAD_S, Threat, find_threats, predict_shot_origin
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.plays.formation import MARKING_HYSTERESIS, Formation
from golazo.skills.tackle import BLOCKING_DISTANCE_M
from golazo.tactics.defender import (
    create_close_marker_role,
    create_cover_role,
    create_last_defender_role,
    create_pass_blocker_role,
    create_wall_roles,
)
from golazo.tactics.poacher import create_poacher_roles
from golazo.tactics.role import Role
from golazo.tactics.support import support

# Besides keeper and attacker, with the ball in their half and in ours. Each other robot stays upfield.
MAX_DEFENDER_COUNT, MAX_DEEP_DEFENDER_COUNT = 6, 8
SHOOTING_RANGE_M = 2.2  # from our goal, plus `SHOOTING_RANGE_GOAL_WIDTHS`
WALL_URGENCY, DEEP_WALL_URGENCY = 3.0, 7.0  # with the ball in our third, the wall precedes the markers
BLOCK_TOLERANCE_M = 0.6  # from the blocking point, within which our attacker blocks the shot
SHOOTING_RANGE_GOAL_WIDTHS = 1.5  # a wider goal is threatened from farther away
MIN_THREAT_DISTANCE_M = 1.0  # from our goal; bounds the proximity term
ATTACK_LINE = -0.4  # fraction of the half length, beyond which our possession is an attack
MIN_CROSSER_COUNT = 2  # supports that precede the third poacher
# From their restart to a poacher. Their kicker comes from the area, and would push it too near the ball.
KICKER_CLEARANCE_M = 2.0
SIDE_HYSTERESIS_M = 0.8  # the ball's |y| from which the poachers' order changes sides


class CounterFormation(Formation):
    """A formation that marks closely, attacks with poachers, and leaves its spare robots upfield."""

    def __init__(self) -> None:
        super().__init__()
        self._far_side = 1.0  # the sign of y opposite the ball
        self._outlet: Vec | None = None

    def create_defence_roles(self, situation: Situation, available_count: int) -> list[Role]:
        """Return at most `available_count` roles: the wall, and markers for the highest-priority threats."""
        field, ball = situation.field, predict_shot_origin(situation)
        # Only a full team has enough robots to mark in their half.
        is_marking_full_field = not self.has_possession and available_count > MAX_DEFENDER_COUNT
        threats = find_threats(situation) if is_marking_full_field else self.find_advanced_threats(situation)
        threats.sort(key=lambda threat: -self._compute_marking_priority(situation, threat))
        extra_count = self.get_extra_defender_count(situation)
        is_deep = _is_in_our_third(situation, ball)
        if self.has_possession:
            max_defender_count = min(available_count, max(1, (available_count + is_deep) // 2 + extra_count))
            wall_count = 2 if is_deep and available_count > MAX_DEFENDER_COUNT else 1
        else:
            max_defender_count = MAX_DEEP_DEFENDER_COUNT if ball.x < 0 else MAX_DEFENDER_COUNT
            max_defender_count = min(available_count, max_defender_count + extra_count)
            shooting_range = SHOOTING_RANGE_M + SHOOTING_RANGE_GOAL_WIDTHS * field.goal_width
            shooter_count = sum(
                threat.position.distance_to(field.our_goal) < shooting_range for threat in threats
            )
            wall_count = 2 if ball.x < 0 and max_defender_count - shooter_count > 1 else 1
        wall_count = min(wall_count, max_defender_count)
        receiver_id = (
            self._find_unblocked_receiver(situation, ball) if max_defender_count > wall_count else None
        )
        threats = threats[: max_defender_count - wall_count - (receiver_id is not None)]
        self.marked_ids = {threat.robot_id for threat in threats}
        if self.has_possession and wall_count and not is_deep:
            roles = [create_last_defender_role(situation, ball)]
        else:
            roles = create_wall_roles(situation, ball, wall_count)
        for role in roles:
            role.urgency = DEEP_WALL_URGENCY if is_deep else WALL_URGENCY
        if receiver_id is not None:
            self.marked_ids.add(receiver_id)
            roles.insert(0, create_cover_role(situation, receiver_id, ball))
        for threat in threats:
            if threat.position.x > 0 and not self.has_possession:
                roles.append(create_pass_blocker_role(situation, threat))
            else:
                roles.append(create_close_marker_role(situation, threat, ball))
        return roles

    def create_support_roles(self, situation: Situation, origin: Vec, count: int) -> list[Role]:
        """Return poachers on the edge of their area, an outlet, and supports that can cross to poachers."""
        if abs(origin.y) > SIDE_HYSTERESIS_M:
            self._far_side = -math.copysign(1, origin.y)
        is_attacking = self.has_possession and origin.x > ATTACK_LINE * situation.field.half_length
        poacher_count = max(min(count, 2), count - MIN_CROSSER_COUNT) if is_attacking else count // 2
        poachers = create_poacher_roles(situation.field, self._far_side)
        if not self.has_possession and situation.game.phase is not Phase.PLAY:
            poachers = [role for role in poachers if role.spot.distance_to(origin) > KICKER_CLEARANCE_M]
        poachers = poachers[: max(0, poacher_count)]
        self._support_selector.poacher_positions = [role.spot for role in poachers]
        needs_outlet = self.has_possession and count > len(poachers)
        self._outlet = select_outlet(situation, origin, self._outlet) if needs_outlet else None
        supports = [support("outlet", self._outlet)] if self._outlet else []
        supports += super().create_support_roles(situation, origin, count - len(poachers) - len(supports))
        for role in supports:
            role.relaxed = not self.has_possession
        return poachers + supports

    def can_defence_relax(self, situation: Situation) -> bool:
        """Return True only in possession outside our third, where a turnover leaves time to recover."""
        return self.has_possession and not _is_in_our_third(situation, situation.ball.position)

    def _find_unblocked_receiver(self, situation: Situation, ball: Vec) -> int | None:
        """Return the id of a marked opponent that is about to receive the ball, or None.

        It keeps its marker until our attacker blocks the shot.
        """
        opponent, player = situation.their_interception[0], situation.ball_player
        if (
            opponent is None
            or opponent.id not in self.marked_ids
            or situation.lead >= SAFE_LEAD_S
            or ball.x > 0
        ):
            return None
        blocking_point = ball.toward(situation.field.our_goal, BLOCKING_DISTANCE_M)
        is_blocked = player and player.position.distance_to(blocking_point) < BLOCK_TOLERANCE_M
        return None if is_blocked or situation.game.phase is not Phase.PLAY else opponent.id

    def _compute_marking_priority(self, situation: Situation, threat: Threat) -> float:
        """Return the danger of `threat` plus a term for its proximity to our goal.

        Proximity gets more weight than in the danger, since a cross leaves the keeper at the far post.
        """
        goal_distance = max(threat.position.distance_to(situation.field.our_goal), MIN_THREAT_DISTANCE_M)
        proximity = situation.field.goal_width / 2 / goal_distance
        return (threat.danger + proximity) * (MARKING_HYSTERESIS if threat.robot_id in self.marked_ids else 1)


def _is_in_our_third(situation: Situation, position: Vec) -> bool:
    return position.x < -situation.field.length / 6
