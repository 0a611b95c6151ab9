"""With the ball on their wing, one robot runs to the far post and the attacker crosses to it."""

from golazo import draw
from golazo.analysis.options import pass_to
from golazo.analysis.situation import Situation
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.plays.play import Play
from golazo.skills.kick import kick
from golazo.tactics.role import Role, given_to
from golazo.tactics.support import support


class FarPost(Play):
    @staticmethod
    def applies(now: Situation) -> bool:
        ball = now.ball.position
        on_the_wing = ball.x > now.field.length / 4 and abs(ball.y) > now.field.width / 4
        return now.game.phase is Phase.PLAY and on_the_wing and now.lead > 0.3 and now.ball.speed < 1

    def roles(self, now: Situation) -> list[Role]:
        ball, field = now.ball.position, now.field
        far_post = Vec(field.half_length - field.defense_depth - 1.0, -1.5 if ball.y > 0 else 1.5)
        draw.circle("far_post", far_post, 0.3, draw.MAGENTA)
        cross = pass_to(now, ball, far_post, receiver=None)
        roles = [support("runner", far_post)]
        if now.ball_player:
            roles.append(given_to(now.ball_player, "crosser", lambda now, robot: kick(now, robot, cross)))
        return self.formation.around(now, roles)
