"""A baseline opponent: man-to-man marking over the whole field, ball pressing, and the paper's attack."""

from golazo.analysis.situation import Situation
from golazo.analysis.threats import find_threats, predict_shot_origin
from golazo.plays.formation import Formation
from golazo.tactics.defender import (
    create_marker_role,
    create_pass_blocker_role,
    create_sweeper_role,
    create_wall_roles,
)
from golazo.tactics.role import Role, stand

PRESSING_DISTANCE_M = 0.35  # from the ball toward our goal, for the second robot at the ball
PRESSING_URGENCY = 2.0  # equal to the wall's


class PressFormation(Formation):
    """A formation that, without possession, marks every opponent and sends a second robot to the ball."""

    def create_defence_roles(self, situation: Situation, available_count: int) -> list[Role]:
        if self.has_possession:
            return super().create_defence_roles(situation, available_count)
        ball = predict_shot_origin(situation)
        roles = create_wall_roles(situation, ball, 1)
        roles.append(
            stand(
                "hunter", ball.toward(situation.field.our_goal, PRESSING_DISTANCE_M), urgency=PRESSING_URGENCY
            )
        )
        for threat in find_threats(situation):
            roles.append(
                create_marker_role(situation, threat)
                if threat.position.x < 0
                else create_pass_blocker_role(situation, threat)
            )
        return (
            roles + [create_sweeper_role(situation, index) for index in range(available_count - len(roles))]
        )[:available_count]
