"""Defensive roles: the wall at our defense area, markers and sweepers."""

import math

from golazo.analysis.situation import Situation
from golazo.analysis.threats import Threat
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.geometry import Vec, clamp
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.go_to import go_to
from golazo.skills.tackle import BLOCKING_DISTANCE_M, block
from golazo.tactics.role import Role, stand

AREA_CLEARANCE_M = ROBOT_RADIUS_M + 0.06  # from the defense area's line to a defender's centre
WALL_SPACING_M = 2 * ROBOT_RADIUS_M + 0.03  # between centres in the wall: the gap is narrower than the ball
POST_INSET_FRACTION = 0.25  # of the distance from a post to the goal's centre, which a lateral step covers
MARKING_DISTANCE_M = 0.45  # from an opponent toward our goal
CLOSE_MARKING_DISTANCE_M = 0.35  # near enough to cover the goal, and to intercept a cut-back
BALL_DIRECTION_WEIGHT = 0.15  # of the direction to the ball, relative to the direction to our goal
CONTESTED_ZONE_DEPTH_M = 1.5  # around our defense area, where a marker does not yield to its opponent
PASS_BLOCK_DISTANCE_M = 0.6  # from an opponent toward the ball
LAST_DEFENDER_BALL_GAP_M = 2.5  # the minimum distance in x behind the ball
LAST_DEFENDER_OPPONENT_GAP_M = 1.2  # the minimum distance in x behind every opponent
MIN_SHOOTER_DISTANCE_M = 0.1  # from our goal; prevents a division by zero
POST_BLEND_RANGE_M = 0.3  # the shooter's |y| below which a single defender moves toward the centre
WALL_URGENCY = 2.0  # twice that of an ordinary role
MARKER_URGENCY_GAIN = 3  # per unit of the threat's danger
CLOSE_MARKER_BASE_URGENCY = 1.5  # for a threat without danger
CLOSE_MARKER_URGENCY_GAIN = 5  # per unit of the threat's danger
COVER_URGENCY = 8.0  # above any marker's, since the shot is imminent
SWEEPER_DEPTH_FRACTION = 0.25  # of the field length, from the ball back to the sweepers
SWEEPER_SPACING_DIVISOR = 9  # sweepers are a ninth of the field's width apart
SWEEPER_AREA_GAP_M = 0.7  # the minimum distance in front of our defense area
SWEEPER_LINE_MARGIN_M = 0.4  # the minimum distance inside the field lines
MIN_PROJECTION_DEPTH_M = 0.15  # from our goal line; a point behind it is projected from this depth
MIN_LATERAL_OFFSET_M = 1e-9  # prevents a division by zero


def create_wall_roles(situation: Situation, shooter: Vec, defender_count: int) -> list[Role]:
    """Return roles for one or two defenders that cover the posts from `shooter`, the near post first.

    The keeper covers the rest of the goal.
    """
    field = situation.field
    near_side = 1.0 if shooter.y > 0 else -1.0
    center = project_to_area_edge(field, shooter)
    goal_distance = max(shooter.distance_to(field.our_goal), MIN_SHOOTER_DISTANCE_M)
    wall_distance = shooter.distance_to(center)
    view_angle_cosine = abs(shooter.x - field.our_goal.x) / goal_distance
    half_view_width = field.goal_width / 2 * view_angle_cosine * wall_distance / goal_distance
    offset = max(
        WALL_SPACING_M / 2 if defender_count > 1 else 0.0,
        half_view_width * (1 - POST_INSET_FRACTION) - ROBOT_RADIUS_M / 2,
    )
    if defender_count == 1:  # change posts continuously as the shooter crosses y = 0
        offset *= min(1.0, abs(shooter.y) / POST_BLEND_RANGE_M)
    lateral_offset = Vec.polar(field.our_goal.angle_to(shooter) + math.pi / 2, offset)
    roles = []
    for side in (near_side, -near_side)[:defender_count]:
        position = center + lateral_offset * side
        if not 0 <= field.get_distance_to_our_area(position) - AREA_CLEARANCE_M < ROBOT_RADIUS_M:
            position = project_to_area_edge(field, position)
        roles.append(stand("wall", position, facing=position * 2 - field.our_goal, urgency=WALL_URGENCY))
    return roles


def create_last_defender_role(situation: Situation, ball: Vec) -> Role:
    """Return the role that replaces the wall while we attack.

    It follows the play as far as the halfway line, to intercept clearances early.
    """
    field = situation.field
    min_opponent_x = min((robot.position.x for robot in situation.theirs.values()), default=0.0)
    x = min(0.0, ball.x - LAST_DEFENDER_BALL_GAP_M, min_opponent_x - LAST_DEFENDER_OPPONENT_GAP_M)
    [wall_role] = create_wall_roles(situation, ball, 1)
    if x < wall_role.spot.x:
        return wall_role
    return stand("wall", Vec(x, ball.y * (x + field.half_length) / (ball.x + field.half_length)))


def create_marker_role(situation: Situation, threat: Threat) -> Role:
    """Return a role between `threat` and our goal, near enough to contest a pass."""
    field = situation.field
    position = _move_outside_our_area(
        field, threat.position.toward(field.our_goal, MARKING_DISTANCE_M), threat.position
    )
    return stand(
        f"mark {threat.robot_id}",
        _limit_to_our_half(field, position),
        urgency=1.0 + MARKER_URGENCY_GAIN * threat.danger,
    )


def create_close_marker_role(situation: Situation, threat: Threat, ball: Vec) -> Role:
    """Return a role that covers our goal from `threat`, offset toward `ball` to intercept a pass."""
    field, opponent_position = situation.field, threat.position
    to_goal, to_ball = field.our_goal - opponent_position, ball - opponent_position
    direction = to_goal.with_length(1.0) + to_ball.with_length(BALL_DIRECTION_WEIGHT)
    position = _move_outside_our_area(
        field, opponent_position + direction.with_length(CLOSE_MARKING_DISTANCE_M), opponent_position
    )
    urgency = CLOSE_MARKER_BASE_URGENCY + CLOSE_MARKER_URGENCY_GAIN * threat.danger
    return create_blocker_role(f"mark {threat.robot_id}", _limit_to_our_half(field, position), urgency)


def create_blocker_role(name: str, position: Vec, urgency: float) -> Role:
    """Return a static role that holds `position`. In open play near our goal, it may touch opponents."""

    def hold_position(situation: Situation, _: Robot) -> Order:
        order = go_to(situation, position)
        is_near_goal = situation.field.get_distance_to_our_area(position) < CONTESTED_ZONE_DEPTH_M
        order.contests = is_near_goal and situation.game.phase is Phase.PLAY
        return order

    return Role(name, position, hold_position, urgency=urgency, is_static=True)


def create_cover_role(situation: Situation, opponent_id: int, ball: Vec) -> Role:
    """Return the role of an opponent's marker during a pass to it: block the shot from `ball`."""
    position = _move_outside_our_area(
        situation.field, ball.toward(situation.field.our_goal, BLOCKING_DISTANCE_M), ball
    )
    return Role(
        f"mark {opponent_id}",
        position,
        lambda situation, robot: block(situation, robot, ball),
        urgency=COVER_URGENCY,
    )


def _move_outside_our_area(field: Field, position: Vec, shooter: Vec) -> Vec:
    """Return `position`, or if it is too near our defense area, the edge point toward `shooter`."""
    if field.get_distance_to_our_area(position) < AREA_CLEARANCE_M:
        return project_to_area_edge(field, shooter)
    return position


def _limit_to_our_half(field: Field, position: Vec) -> Vec:
    """Return `position`, projected toward our goal onto the halfway line if it is in their half.

    No goals are scored from there, and a marker there is missing from the defence.
    """
    if position.x < 0:
        return position
    return Vec(0.0, position.y * field.half_length / (field.half_length + position.x))


def create_pass_blocker_role(situation: Situation, threat: Threat) -> Role:
    """Return a role on the pass line from the ball to `threat`."""
    return stand(
        f"cut {threat.robot_id}", threat.position.toward(situation.ball.position, PASS_BLOCK_DISTANCE_M)
    )


def create_sweeper_role(situation: Situation, index: int) -> Role:
    """Return the role at `index` in a row in front of our defense area, which collects loose balls."""
    field = situation.field
    lateral_index = (index // 2 + 1) * (1 if index % 2 else -1)
    x = clamp(
        situation.ball.position.x - field.length * SWEEPER_DEPTH_FRACTION,
        field.our_goal.x + field.defense_depth + SWEEPER_AREA_GAP_M,
        0.0,
    )
    y = lateral_index * field.width / SWEEPER_SPACING_DIVISOR
    return stand("sweeper", field.clamp(Vec(x, y), -SWEEPER_LINE_MARGIN_M))


def project_to_area_edge(field: Field, point: Vec) -> Vec:
    """Return where the line from our goal to `point` leaves our defense area plus `AREA_CLEARANCE_M`."""
    goal_x = field.our_goal.x
    depth, y = max(point.x - goal_x, MIN_PROJECTION_DEPTH_M), point.y
    front_distance = field.defense_depth + AREA_CLEARANCE_M
    side_distance = field.defense_width / 2 + AREA_CLEARANCE_M
    scale = min(front_distance / depth, side_distance / max(abs(y), MIN_LATERAL_OFFSET_M))
    return Vec(goal_x + max(depth * scale, ROBOT_RADIUS_M), y * scale)
