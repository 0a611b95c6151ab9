"""The default play while the ball is in play."""

from golazo.analysis.situation import Situation
from golazo.model.game import Phase
from golazo.plays.play import Play
from golazo.tactics.role import Role, given_to


class OpenPlay(Play, every_frame=False):
    """Applies in `Phase.PLAY`: one attacker, and the formation."""

    @staticmethod
    def applies(now: Situation) -> bool:
        return now.game.phase is Phase.PLAY

    def roles(self, now: Situation) -> list[Role]:
        player = now.ball_player
        return self.formation.around(now, [given_to(player, "attacker", self.attacker)] if player else [])
