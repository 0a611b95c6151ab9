"""Stoppages, free kicks and kick-offs. These plays select positions; motion enforces the legal distances."""

from golazo.analysis.situation import Situation
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_RADIUS_M, STOP_BALL_DISTANCE_M
from golazo.motion.order import Order
from golazo.plays.formation import create_keeper_role
from golazo.plays.play import Play
from golazo.skills.approach import wait_behind_ball
from golazo.tactics.defender import create_wall_roles
from golazo.tactics.keeper import Keeper
from golazo.tactics.restart_kicker import RestartKicker
from golazo.tactics.role import Role, given_to, stand

STOP_STANDOFF_M = (
    STOP_BALL_DISTANCE_M + ROBOT_RADIUS_M + 0.12
)  # from the ball to a robot's centre in a stoppage
CROSS_DEPTH_M = 0.4  # in front of our defense area, where their cross is expected

# Fractions of the half length and half width, in descending priority.
KICKOFF_POSITIONS = (
    (-0.08, 0.55), (-0.08, -0.55), (-0.35, 0.2), (-0.35, -0.2), (-0.08, 0.85), (-0.08, -0.85), (-0.4, 0.6),
    (-0.4, -0.6), (-0.55, 0.35), (-0.55, -0.35), (-0.55, 0.8), (-0.55, -0.8), (-0.22, 0.38), (-0.22, -0.38),
)  # fmt: skip
RESTART_URGENCY = 3.0  # of the robot nearest to the ball, so that it is in position first
CENTER_CIRCLE_MARGIN_M = 0.25  # outside the centre circle, where the front robot waits
FULL_WALL_THRESHOLD = 4  # with more field players, two form the wall at a kick-off


class KeepAway(Play, every_frame=False):
    """Applies to a stoppage, a placement or a free kick that no earlier play handles.

    One robot stands between the ball and our goal, as near to the ball as the rules allow.
    """

    @staticmethod
    def applies(now: Situation) -> bool:
        return now.game.phase in (Phase.STOP, Phase.PLACEMENT, Phase.FREE_KICK)

    def roles(self, now: Situation) -> list[Role]:
        ball, field = now.game.placement_target or now.ball.position, now.field
        protected_point = field.our_goal
        if not self.formation.has_possession and ball.x < protected_point.x + field.defense_depth:
            protected_point += Vec(field.defense_depth + CROSS_DEPTH_M, 0.0)  # a corner is crossed, not shot
        blocker = stand(
            "attacker", ball.toward(protected_point, STOP_STANDOFF_M), ball, urgency=RESTART_URGENCY
        )
        return self.formation.around(now, [blocker])


class OurFreeKick(Play, every_frame=False):
    """Applies to our free kick: one robot takes it with a single touch, and the formation supports it."""

    def begin(self, now: Situation) -> None:
        self._kicker = RestartKicker(self.attacker)

    @staticmethod
    def applies(now: Situation) -> bool:
        return now.game.phase is Phase.FREE_KICK and now.game.ours

    def roles(self, now: Situation) -> list[Role]:
        player = now.ball_player
        return self.formation.around(now, [given_to(player, "attacker", self._kicker)] if player else [])


class Kickoff(Play, every_frame=False):
    """Applies to either team's kick-off, from its announcement: fixed positions in our half."""

    def begin(self, now: Situation) -> None:
        self._kicker = RestartKicker(self.attacker)

    @staticmethod
    def applies(now: Situation) -> bool:
        game = now.game
        is_announced = game.phase is Phase.STOP and game.next_phase is Phase.PREPARE_KICKOFF
        return is_announced or game.phase in (Phase.PREPARE_KICKOFF, Phase.KICKOFF)

    def roles(self, now: Situation) -> list[Role]:
        field, game = now.field, now.game
        if game.phase is not Phase.KICKOFF:
            self.begin(now)
        elif game.ours:
            now.blackboard.last_kickoff_time = now.time
        front_role = stand(
            "attacker", Vec(-field.center_radius - CENTER_CIRCLE_MARGIN_M, 0.0), urgency=RESTART_URGENCY
        )
        if game.ours and game.phase is not Phase.STOP:
            front_role.is_static = False
            front_role.tactic = (
                self._kicker
                if game.phase is Phase.KICKOFF
                else lambda situation, _: _await_kickoff(situation)
            )
        positions = [Vec(x * field.half_length, y * field.half_width) for x, y in KICKOFF_POSITIONS]
        other_roles = [stand("line-up", position) for position in positions]
        wall_count = 2 if len(now.field_players) > FULL_WALL_THRESHOLD else 1
        return [
            create_keeper_role(now, Keeper()),
            front_role,
            *create_wall_roles(now, Vec(0.0, 0.0), wall_count),
            *other_roles,
        ]


def _await_kickoff(situation: Situation) -> Order:
    """Return the order that holds our kicker behind the ball until the kick-off starts."""
    order = wait_behind_ball(situation, 0.0)
    order.takes_restart = True
    return order
