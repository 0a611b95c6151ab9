"""Our ball placement."""

from golazo.analysis.situation import Situation
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.world import Robot
from golazo.plays.play import Play
from golazo.skills.receive import FULL_ROLL_HORIZON_S, MIN_RECEIVE_SPEED_M_S
from golazo.tactics.placer import MIN_PASS_DISTANCE_M, Placer, await_placement_pass
from golazo.tactics.role import Role, given_to

PASS_ANGLE_TOLERANCE_RAD = 0.3  # off the target, within which a rolling ball is received there
PASS_OFFSET_TOLERANCE_M = 0.3  # beside the target, added to that angle
PASS_SHORTFALL_TOLERANCE_M = 0.5  # by which a pass may stop short and still be left to the receiver


class OurPlacement(Play, every_frame=False):
    """Applies to our ball placement: a placer and, for a distant target, a pass receiver.

    The other robots take their positions for the restart. Motion keeps them out of the shrinking placement
    corridor.
    """

    def begin(self, now: Situation) -> None:
        self._placer = Placer(now.game.placement_target or now.ball.position)

    @staticmethod
    def applies(now: Situation) -> bool:
        return now.game.phase is Phase.PLACEMENT and now.game.ours and now.game.placement_target is not None

    def roles(self, now: Situation) -> list[Role]:
        if now.game.placement_target != self._placer.target:
            self.begin(now)
        placer, ball = self._placer, now.ball
        target, distance = placer.target, ball.position.distance_to(placer.target)
        player = now.ball_player
        if player is None:
            keeper = now.ours.get(now.game.our_keeper)
            return [given_to(keeper, "placer", placer)] if keeper else []
        max_offset = PASS_OFFSET_TOLERANCE_M + PASS_ANGLE_TOLERANCE_RAD * distance
        is_ball_incoming = ball.speed > MIN_RECEIVE_SPEED_M_S and now.is_ball_moving_toward(
            target, max_offset
        )
        if (
            placer.receiver
            and is_ball_incoming
            and ball.predict_position(FULL_ROLL_HORIZON_S).distance_to(ball.position)
            > distance - PASS_SHORTFALL_TOLERANCE_M
        ):
            player = placer.receiver = _find_fastest_robot(now, now.field_players, target) or player
            now.blackboard.ball_player_id = player.id
            return self.formation.around(now, [given_to(player, "placer", placer)])
        teammates = [robot for robot in now.field_players if robot is not player]
        placer.receiver = (
            _find_fastest_robot(now, teammates, target) if distance > MIN_PASS_DISTANCE_M else None
        )
        roles = [given_to(player, "placer", placer)]
        if placer.receiver:
            roles.append(
                given_to(
                    placer.receiver, "catcher", lambda situation, _: await_placement_pass(situation, target)
                )
            )
        return self.formation.around(now, roles)


def _find_fastest_robot(situation: Situation, robots: list[Robot], target: Vec) -> Robot | None:
    return min(robots, key=lambda robot: situation.travel_time(robot, target), default=None)
