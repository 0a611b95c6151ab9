"""Behaviour while the ball's position is unknown: no robot approaches the estimate, or kicks."""

from golazo.analysis.situation import Situation
from golazo.analysis.threats import predict_shot_origin
from golazo.model.rules import STOP_BALL_DISTANCE_M
from golazo.model.world import Robot, World
from golazo.motion.order import Order
from golazo.tactics.keeper import guard_goal
from golazo.tactics.role import Role

DROPOUT_TIME_S = 0.5  # unseen that need no occluding robot: a poor camera detects the ball only every 0.2 s
LOST_TIMEOUT_S = 2.0  # unseen with no robot nearby; longer than the flight of any chip
OCCLUDED_TIMEOUT_S = 10.0  # unseen at a robot; the longest time that the rules allow for a restart
OCCLUSION_RANGE_M = 0.4  # from a robot's centre, within which it can occlude the ball
APPROACH_RANGE_M = 1.0  # from the estimate, within which a target counts as an approach
_BALL_ROLE_NAMES = ("attacker", "placer")


class LostBallDetector:
    def __init__(self) -> None:
        self._is_occluded = True  # whether a robot has been at the estimate ever since the ball disappeared

    def is_ball_lost(self, world: World) -> bool:
        """Return whether `world.ball` is too old to act on. Call it every frame."""
        ball = world.ball
        if ball.unseen <= DROPOUT_TIME_S or any(robot.has_ball for robot in world.ours.values()):
            self._is_occluded = True
        elif self._is_occluded:
            robots = (*world.ours.values(), *world.theirs.values())
            self._is_occluded = any(
                robot.position.distance_to(ball.position) < OCCLUSION_RANGE_M for robot in robots
            )
        return ball.unseen > (OCCLUDED_TIMEOUT_S if self._is_occluded else LOST_TIMEOUT_S)


def restrict_order(situation: Situation, role: Role, robot: Robot, order: Order) -> Order:
    """Return `order` without any use of the ball. A robot at the estimate backs off to uncover it."""
    if role.name == "keeper":
        return guard_goal(situation, predict_shot_origin(situation))
    if role.name in _BALL_ROLE_NAMES or order.target.distance_to(situation.ball.position) < APPROACH_RANGE_M:
        return Order(robot.position, robot.heading, ball_clearance=STOP_BALL_DISTANCE_M)
    order.kick_speed = order.dribble = 0.0
    order.ball_clearance = max(STOP_BALL_DISTANCE_M, order.ball_clearance or 0.0)
    return order
