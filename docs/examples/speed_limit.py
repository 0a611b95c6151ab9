"""Open play under a speed limit, to spare the motors. The default is deliberately bad."""

from dataclasses import replace

from pydantic import Field

from golazo import Order, Phase, Play, PlayParameters, Robot, Role, Situation, given_to


class SpeedLimit(Play):
    class Parameters(PlayParameters):
        max_speed: float = Field(default=0.15, ge=0.1, le=4.0, description="m/s")

    @staticmethod
    def applies(situation: Situation) -> bool:
        return situation.game.phase is Phase.PLAY

    def roles(self, situation: Situation) -> list[Role]:
        max_speed = self.Parameters.load(situation.settings).max_speed

        def limit_speed(role: Role) -> Role:
            def run_tactic(situation: Situation, robot: Robot) -> Order:
                order = role.tactic(situation, robot)
                return replace(order, max_speed=min(order.max_speed, max_speed))

            return replace(role, tactic=run_tactic)

        player = situation.ball_player
        roles = [given_to(player, "attacker", self.attacker)] if player else []
        return [limit_speed(role) for role in self.formation.around(situation, roles)]
