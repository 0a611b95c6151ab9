"""Penalties and shoot-outs, for and against."""

import math

from golazo.analysis.situation import Situation
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Stage
from golazo.plays.formation import create_keeper_role
from golazo.plays.play import Play
from golazo.tactics.keeper import Keeper
from golazo.tactics.penalty import PenaltyKeeper, PenaltyKicker
from golazo.tactics.role import Role, stand

BYSTANDER_DISTANCE_M = 1.5  # behind the penalty mark; the rules require 1
BYSTANDER_SPACING_M = 0.35  # between the robots that take no part
KICKER_URGENCY = 9.0  # the highest of any role, so that the nearest robot takes the penalty
TOUCH_LINE_MARGIN_M = 0.3  # from the touch line to the outermost bystander


class Penalty(Play, every_frame=False):
    """Applies to either team's penalty, from its announcement.

    Robots other than kicker and keeper wait behind the penalty mark.
    """

    def begin(self, now: Situation) -> None:
        self._kicker, self._keeper = PenaltyKicker(), PenaltyKeeper()

    @staticmethod
    def applies(now: Situation) -> bool:
        game = now.game
        is_announced = game.phase is Phase.STOP and game.next_phase is Phase.PREPARE_PENALTY
        return is_announced or game.phase in (Phase.PREPARE_PENALTY, Phase.PENALTY)

    def roles(self, now: Situation) -> list[Role]:
        field, game = now.field, now.game
        is_ours = game.next_is_ours if game.phase is Phase.STOP else game.ours
        attack_sign = 1.0 if is_ours else -1.0
        penalty_mark = Vec(attack_sign * (field.half_length - field.penalty_distance), 0.0)
        roles = [create_keeper_role(now, Keeper() if is_ours else self._keeper)]
        if is_ours:
            position = now.ball.position if game.phase is Phase.PENALTY else penalty_mark
            roles.append(Role("attacker", position, self._kicker, urgency=KICKER_URGENCY))
        if game.stage is Stage.PENALTY_SHOOTOUT and game.phase is Phase.PENALTY:
            return roles  # no other robot may move
        for index in range(len(now.field_players)):
            side = 1.0 if index % 2 else -1.0
            y = math.copysign(
                field.half_width - TOUCH_LINE_MARGIN_M - BYSTANDER_SPACING_M * (index // 2), side
            )
            x = penalty_mark.x - attack_sign * (
                BYSTANDER_DISTANCE_M + (0.0 if is_ours else BYSTANDER_SPACING_M)
            )
            roles.append(stand("bystander", Vec(x, y), penalty_mark))
        return roles
