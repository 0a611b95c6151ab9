"""Collisions between robots, and of robots and the ball with walls and goals."""

import math

from golazo.model.jit import subkernel
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M
from golazo_tools.simulator.state import BallRecord, RobotRecord, WallGeometry

GOAL_WALL_THICKNESS_M = 0.02
_ROBOT_RESTITUTION = 0.2  # plastic covers
_WALL_RESTITUTION = 0.5  # a golf ball on a board
_GOAL_RESTITUTION = 0.25  # goals are padded to retain the ball


@subkernel
def separate_robots(
    first: RobotRecord, second: RobotRecord, nx: float, ny: float, depth: float, restitution: float
) -> None:
    """Resolve a penetration of `depth` meters along the unit normal (`nx`, `ny`) from `first` to `second`."""
    mass_fraction = second.mass / (first.mass + second.mass)
    speed_change = max(0.0, (first.vx - second.vx) * nx + (first.vy - second.vy) * ny) * (1 + restitution)
    _displace_robot(first, -nx, -ny, depth * mass_fraction, speed_change * mass_fraction)
    _displace_robot(second, nx, ny, depth * (1 - mass_fraction), speed_change * (1 - mass_fraction))


@subkernel
def _displace_robot(robot: RobotRecord, nx: float, ny: float, distance: float, speed_change: float) -> None:
    robot.x += nx * distance
    robot.y += ny * distance
    robot.vx += nx * speed_change
    robot.vy += ny * speed_change


@subkernel
def collide_robots(first: RobotRecord, second: RobotRecord) -> None:
    """Resolve the collision of `first` and `second` if their discs overlap."""
    dx, dy = second.x - first.x, second.y - first.y
    if dx * dx + dy * dy < (2 * ROBOT_RADIUS_M) ** 2:
        distance, nx, ny = normalize_vector(dx, dy)
        separate_robots(first, second, nx, ny, 2 * ROBOT_RADIUS_M - distance, _ROBOT_RESTITUTION)


@subkernel
def normalize_vector(x: float, y: float) -> tuple[float, float, float]:
    """Return the length and the unit vector of (`x`, `y`). The zero vector gets the direction +x."""
    length = math.sqrt(x * x + y * y)
    return (length, x / length, y / length) if length > 0 else (0.0, 1.0, 0.0)


@subkernel
def _compute_boundary_penetration(
    walls: WallGeometry, x: float, y: float, radius: float
) -> tuple[float, float, float]:
    """Return the penetration depth and contact normal of a disc at (`x`, `y`) in the boundary wall."""
    depth_x = max(0.0, abs(x) + radius - walls.boundary_x)
    depth_y = max(0.0, abs(y) + radius - walls.boundary_y)
    return normalize_vector(-math.copysign(depth_x, x), -math.copysign(depth_y, y))


@subkernel
def _compute_goal_penetration(
    walls: WallGeometry, x: float, y: float, radius: float, is_back_wall: bool
) -> tuple[float, float, float]:
    """Return the penetration depth and contact normal of a disc at (`x`, `y`) in a wall of the nearer goal.

    The wall is the back wall if `is_back_wall`, else the nearer side wall, which extends to the boundary.
    """
    if is_back_wall:
        wall_x, wall_y = walls.goal_back_x, min(abs(y), walls.goal_side_y)
    else:
        wall_x, wall_y = max(abs(x), walls.goal_line_x + GOAL_WALL_THICKNESS_M / 2), walls.goal_side_y
    distance, nx, ny = normalize_vector(x - math.copysign(wall_x, x), y - math.copysign(wall_y, y))
    return radius + GOAL_WALL_THICKNESS_M / 2 - distance, nx, ny


@subkernel
def _is_clear_of_walls(walls: WallGeometry, x: float, y: float, radius: float) -> bool:
    return abs(x) + radius < walls.goal_line_x and abs(y) + radius < walls.boundary_y


@subkernel
def resolve_static_contact(robot: RobotRecord, depth: float, nx: float, ny: float) -> None:
    """Move `robot` `depth` meters along (`nx`, `ny`) out of a fixed obstacle, and zero its closing speed."""
    if depth > 0:
        _displace_robot(robot, nx, ny, depth, max(0.0, -robot.vx * nx - robot.vy * ny))


@subkernel
def confine_robot(robot: RobotRecord, walls: WallGeometry) -> None:
    """Resolve the contacts of `robot` with the goals and the boundary."""
    if _is_clear_of_walls(walls, robot.x, robot.y, ROBOT_RADIUS_M):
        return
    for is_back_wall in (False, True):
        resolve_static_contact(
            robot, *_compute_goal_penetration(walls, robot.x, robot.y, ROBOT_RADIUS_M, is_back_wall)
        )
    resolve_static_contact(robot, *_compute_boundary_penetration(walls, robot.x, robot.y, ROBOT_RADIUS_M))


@subkernel
def deflect_ball(ball: BallRecord, vx: float, vy: float, roll_ratio: float) -> None:
    """Set the velocity of `ball` to (`vx`, `vy`) and start a sliding phase.

    Only the spin that rolls it in the new direction is kept. `roll_ratio` is the fraction of its speed at
    which a ball without spin starts to roll.
    """
    speed, direction_x, direction_y = normalize_vector(vx, vy)
    surface_speed = max(0.0, min(ball.vx * direction_x + ball.vy * direction_y, speed))
    ball.vx, ball.vy, ball.rolling_transition_speed = (
        vx,
        vy,
        roll_ratio * speed + (1 - roll_ratio) * surface_speed,
    )


@subkernel
def _reflect_ball(
    ball: BallRecord, depth: float, nx: float, ny: float, restitution: float, roll_ratio: float
) -> bool:
    """Bounce `ball` off a wall with normal (`nx`, `ny`). Return whether there is contact (`depth` > 0)."""
    if depth <= 0:
        return False
    ball.x += nx * depth
    ball.y += ny * depth
    speed_change = -(ball.vx * nx + ball.vy * ny) * (1 + restitution)
    if speed_change > 0:
        deflect_ball(ball, ball.vx + nx * speed_change, ball.vy + ny * speed_change, roll_ratio)
    return True


@subkernel
def confine_ball(ball: BallRecord, walls: WallGeometry, roll_ratio: float) -> bool:
    """Resolve the contacts of `ball` with the goals and the boundary, and return whether there was one.

    The ball can fly over a goal. The boundary has unlimited height, which models a net.
    """
    if _is_clear_of_walls(walls, ball.x, ball.y, BALL_RADIUS_M):
        return False
    has_contact = False
    if ball.z < walls.goal_height:
        for is_back_wall in (False, True):
            depth, nx, ny = _compute_goal_penetration(walls, ball.x, ball.y, BALL_RADIUS_M, is_back_wall)
            restitution = _GOAL_RESTITUTION if is_back_wall else _WALL_RESTITUTION
            has_contact |= _reflect_ball(ball, depth, nx, ny, restitution, roll_ratio)
    depth, nx, ny = _compute_boundary_penetration(walls, ball.x, ball.y, BALL_RADIUS_M)
    return _reflect_ball(ball, depth, nx, ny, _WALL_RESTITUTION, roll_ratio) or has_contact
