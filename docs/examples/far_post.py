"""With the ball on their wing, one robot runs to the far post and the attacker crosses to it."""

from golazo import Phase, Play, Role, Situation, Vec, draw, given_to, kick, pass_to, support


class FarPost(Play):
    @staticmethod
    def applies(situation: Situation) -> bool:
        ball = situation.ball.position
        is_on_wing = ball.x > situation.field.length / 4 and abs(ball.y) > situation.field.width / 4
        is_ours = situation.lead > 0.3 and situation.ball.speed < 1
        return situation.game.phase is Phase.PLAY and is_on_wing and is_ours

    def roles(self, situation: Situation) -> list[Role]:
        ball, field = situation.ball.position, situation.field
        far_post = Vec(field.half_length - field.defense_depth - 1.0, -1.5 if ball.y > 0 else 1.5)
        draw.circle("far_post", far_post, 0.3, draw.MAGENTA)
        cross = pass_to(situation, ball, far_post, receiver=None)
        roles = [support("runner", far_post)]
        if crosser := situation.ball_player:
            roles.append(given_to(crosser, "crosser", lambda _, robot: kick(situation, robot, cross)))
        return self.formation.around(situation, roles)
