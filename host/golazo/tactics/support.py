"""Roles that wait for a pass."""

from golazo.analysis.area_edge import is_on_area_edge
from golazo.analysis.passes import MAX_ONE_TOUCH_SHOT_ANGLE_RAD
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.tactics.role import Role

KICK_LINE_CLEARANCE_M = 0.4  # that a support keeps from the line of our kick
SUPPORT_URGENCY = 0.5  # half that of an ordinary role, so that defenders get the nearer robots
PRE_TURN_FRACTION = 0.7  # of the angle from ball to goal, by which a receiver turns in advance


def support(name: str, spot: Vec) -> Role:
    """Create a role that waits for a pass, and stays off the line of our kick.

    Args:
        name: The role's name.
        spot: The position for the robot's dribbler, in metres.

    Returns:
        A static, relaxed role with low urgency, that any free robot can take.
    """
    return Role(
        name,
        spot,
        lambda situation, robot: await_pass(situation, _avoid_kick_line(situation, robot, spot)),
        urgency=SUPPORT_URGENCY,
        relaxed=True,
        is_static=True,
    )


def create_receiver_role(robot_id: int, target: Vec) -> Role:
    """Return the role in which robot `robot_id` waits at `target` for the planned pass."""

    def await_planned_pass(situation: Situation, robot: Robot) -> Order:
        order = await_pass(situation, target)
        if is_on_area_edge(situation.field, target):  # its marker would follow a step before the kick
            order.target, order.contests = robot.position, True
        return order

    return Role("receiver", target, await_planned_pass, robot_id, is_static=True)


def await_pass(situation: Situation, position: Vec) -> Order:
    """Wait with the dribbler on `position`, turned toward their goal if a one-touch shot is possible."""
    heading = position.angle_to(situation.ball.position)
    deflection = wrap_angle(position.angle_to(situation.field.their_goal) - heading)
    if abs(deflection) < MAX_ONE_TOUCH_SHOT_ANGLE_RAD:
        heading += PRE_TURN_FRACTION * deflection
    return Order(position - Vec.polar(heading, situation.contact_distance), heading)


def _avoid_kick_line(situation: Situation, robot: Robot, position: Vec) -> Vec:
    """Return `position`, shifted so that `robot` does not cross the line of our planned kick.

    Kick selection ignores our own robots, since only opponents cast shadows.
    """
    kick_target, player = situation.blackboard.kick_target, situation.ball_player
    if kick_target is None or player is None or situation.lead < 0:
        return position
    ball = situation.get_interception(player).point
    kick_direction = (kick_target - ball).with_length(1.0)
    robot_offset = kick_direction.cross(robot.position - ball)
    position_offset = kick_direction.cross(position - ball)
    is_beside_kick = 0 < kick_direction.dot(robot.position - ball) < ball.distance_to(kick_target)
    if not is_beside_kick or (
        robot_offset * position_offset > 0 and abs(position_offset) > KICK_LINE_CLEARANCE_M
    ):
        return position
    required_offset = KICK_LINE_CLEARANCE_M if robot_offset > 0 else -KICK_LINE_CLEARANCE_M
    return position + Vec(-kick_direction.y, kick_direction.x) * (required_offset - position_offset)
