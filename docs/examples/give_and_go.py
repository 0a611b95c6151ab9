"""The passer plays the ball to a teammate, runs past its marker, and gets the ball back."""

from pydantic import Field

from golazo import (
    Order,
    Phase,
    Play,
    PlayParameters,
    Robot,
    Role,
    Situation,
    Vec,
    given_to,
    go_to,
    kick,
    pass_to,
    receive,
)


class GiveAndGo(Play):
    class Parameters(PlayParameters):
        run_length: float = Field(default=2.5, ge=1.5, le=4.0, description="m toward their goal line")
        timeout: float = Field(default=7.0, ge=2.0, le=10.0, description="s for both passes")

    @staticmethod
    def applies(situation: Situation) -> bool:
        ball = situation.ball
        is_ours = situation.lead > 0.3 and ball.speed < 0.3 and len(situation.field_players) > 1
        is_marked = situation.opponent_distance(ball.position) < 1.5
        return situation.game.phase is Phase.PLAY and abs(ball.position.x) < 1 and is_ours and is_marked

    def begin(self, situation: Situation) -> None:
        parameters, ball = self.Parameters.load(situation.settings), situation.ball.position
        runner, partner, *_ = sorted(situation.field_players, key=lambda r: r.position.distance_to(ball))
        self.runner_id, self.partner_id = runner.id, partner.id
        self.targets = partner.position, ball + Vec(parameters.run_length, 0.0)
        self.deadline = situation.time + parameters.timeout
        self.pass_count = 0

    def should_continue(self, situation: Situation) -> bool:
        if self.pass_count < 2 and situation.ball.speed > 1.5:
            self.pass_count += situation.is_ball_moving_toward(self.targets[self.pass_count], 0.6)
        has_robots = self.runner_id in situation.ours and self.partner_id in situation.ours
        return self.pass_count < 2 and has_robots and situation.time < self.deadline

    def roles(self, situation: Situation) -> list[Role]:
        runner, partner = situation.ours[self.runner_id], situation.ours[self.partner_id]
        passer, receiver = (runner, partner) if self.pass_count == 0 else (partner, runner)
        target = self.targets[self.pass_count]

        def play_ball(situation: Situation, robot: Robot) -> Order:
            if situation.ball.speed > 1 and not robot.has_ball:
                return receive(situation, robot)
            return kick(situation, robot, pass_to(situation, situation.ball.position, target, receiver.id))

        roles = [
            given_to(passer, "passer", play_ball),
            given_to(receiver, "receiver", lambda situation, _: go_to(situation, target)),
        ]
        return self.formation.around(situation, roles)
