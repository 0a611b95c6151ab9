"""Contact between a robot and the ball: hull, lid, dribbler, breakbeam and kicker."""

import math

from golazo.model.ball_model import CHIP_ANGLE_RAD, BallModel
from golazo.model.jit import subkernel
from golazo.model.rules import BALL_RADIUS_M, ROBOT_HEIGHT_M, ROBOT_RADIUS_M
from golazo_tools.simulator.collisions import deflect_ball, normalize_vector
from golazo_tools.simulator.drivetrain import rotate_to_field_frame, rotate_to_robot_frame
from golazo_tools.simulator.rng import sample_normal
from golazo_tools.simulator.state import TICK_S, TICKS_PER_SECOND, BallRecord, RobotRecord, SimulatorState

BALL_MODEL = BallModel()
ROLL_RATIO = BALL_MODEL.rolling_speed_fraction

_MOUTH_HEIGHT_M = 0.02  # a higher ball hits the cover instead of the dribbler
_BEAM_RANGE_M = 0.008  # from the flat front to the ball's surface
_DRIBBLER_RANGE_M = 0.012  # the travel of the dribbler bar on its damper
_CONTACT_RANGE_M = ROBOT_RADIUS_M + BALL_RADIUS_M + _DRIBBLER_RANGE_M

# Coefficients of restitution and friction.
_HULL_RESTITUTION, _HULL_FRICTION = 0.5, 0.1
_BAR_RESTITUTION, _IDLE_FRICTION, _SPINNING_FRICTION = 0.2, 0.2, 0.6
_DAMPER_SATURATION_M_S = 3.3  # the closing speed in excess of this rebounds with the hull's restitution

_MAX_REVERSE_SPEED_M_S = 1.6  # the dribbler's force falls to zero at this reverse speed
_MAX_HELD_SPEED_M_S = 0.3  # separation speed from which the dribbler can still recover the ball
_PULL_GAIN_PER_S, _CENTERING_GAIN_PER_S = 25.0, 6.0  # toward the bar, and toward its center

_LID_THICKNESS_M = 0.015  # more than a ball falls in one tick
_LID_RESTITUTION = 0.4
_LID_OUTWARD_SPEED_M_S = 0.05  # added at each bounce, so that the ball cannot rest on a lid

# The fractions of the ball's relative velocity that a kick retains.
_KICK_LATERAL_RETENTION, _KICK_RESTITUTION = 0.35, 0.1
# The side walls of the mouth, as measured on ER-Force's simulator, deflect a kick across the mouth.
_MOUTH_EDGE_WIDTH_M = 0.017  # at each end of the dribbler
_MOUTH_EDGE_DEPTH_M = 0.007  # narrows the mouth for a ball that arrives obliquely
_MOUTH_EDGE_DEFLECTION_RAD = 0.24
_MIN_INCIDENCE_SPEED_M_S = 1.0  # the edge guides a slower ball into the mouth
_MIN_RECHARGE_TIME_S = 0.08


@subkernel
def compute_hull_distance(robot: RobotRecord, forward: float, left: float) -> tuple[float, float, float]:
    """Return the signed distance from the hull to (`forward`, `left`) and the normal, in the robot frame."""
    distance, nx, ny = normalize_vector(forward, left)
    if forward - robot.center_to_dribbler > distance - ROBOT_RADIUS_M:
        return forward - robot.center_to_dribbler, 1.0, 0.0
    return distance - ROBOT_RADIUS_M, nx, ny


@subkernel
def is_in_contact_range(robot: RobotRecord, ball: BallRecord) -> bool:
    """Return whether `ball` is near enough to `robot` to need a contact test."""
    dx, dy = ball.x - robot.x, ball.y - robot.y
    return dx * dx + dy * dy < _CONTACT_RANGE_M**2 and ball.z < ROBOT_HEIGHT_M


@subkernel
def compute_penetration(robot: RobotRecord, ball: BallRecord) -> tuple[float, float, float]:
    """Return the penetration depth of `ball` in `robot`, and the outward normal in the field frame."""
    gap, nx, ny = compute_hull_distance(
        robot, *rotate_to_robot_frame(robot, ball.x - robot.x, ball.y - robot.y)
    )
    nx, ny = rotate_to_field_frame(robot, nx, ny)
    return BALL_RADIUS_M - gap, nx, ny


@subkernel
def _compute_relative_velocity(robot: RobotRecord, ball: BallRecord) -> tuple[float, float]:
    """Return the velocity of `ball` in the translating and rotating frame of `robot`."""
    vx = ball.vx - robot.vx + robot.angular_velocity * (ball.y - robot.y)
    vy = ball.vy - robot.vy - robot.angular_velocity * (ball.x - robot.x)
    return rotate_to_robot_frame(robot, vx, vy)


@subkernel
def resolve_contact(state: SimulatorState, robot: RobotRecord) -> bool:
    """Simulate one tick for a ball in contact range of `robot`. Return whether the hull displaced it."""
    ball = state.ball
    forward, left = rotate_to_robot_frame(robot, ball.x - robot.x, ball.y - robot.y)
    gap, nx, ny = compute_hull_distance(robot, forward, left)
    gap -= BALL_RADIUS_M
    if gap < 0 and ball.z > ROBOT_HEIGHT_M - _LID_THICKNESS_M and ball.z - ball.vz * TICK_S >= ROBOT_HEIGHT_M:
        _bounce_off_lid(robot, ball)
        return False
    is_in_mouth = forward > 0 and abs(left) < robot.dribbler_width / 2 and ball.z < _MOUTH_HEIGHT_M
    robot.is_beam_broken = is_in_mouth and gap < _BEAM_RANGE_M
    can_kick = robot.is_pin_controlled or state.tick >= robot.recharged_tick
    if robot.is_beam_broken and robot.kick_speed > 0 and can_kick:
        _kick_ball(state, robot, left)
    elif is_in_mouth and gap < _DRIBBLER_RANGE_M and robot.has_dribbler and robot.dribbler_level > 0:
        _apply_dribbler_force(robot, ball, gap, left, state.realism.dribbler_grip_factor)
    if gap < 0:
        _bounce_off_hull(robot, ball, -gap, nx, ny, is_in_mouth)
    return gap < 0


@subkernel
def _bounce_off_lid(robot: RobotRecord, ball: BallRecord) -> None:
    _, nx, ny = normalize_vector(ball.x - robot.x, ball.y - robot.y)
    ball.z, ball.vz = ROBOT_HEIGHT_M, -ball.vz * _LID_RESTITUTION
    ball.vx += nx * _LID_OUTWARD_SPEED_M_S
    ball.vy += ny * _LID_OUTWARD_SPEED_M_S


@subkernel
def _bounce_off_hull(
    robot: RobotRecord, ball: BallRecord, depth: float, nx: float, ny: float, is_in_mouth: bool
) -> None:
    """Resolve a penetration of `depth` meters with friction. (`nx`, `ny`) is the robot-frame normal."""
    field_nx, field_ny = rotate_to_field_frame(robot, nx, ny)
    ball.x += field_nx * depth
    ball.y += field_ny * depth
    forward, left = _compute_relative_velocity(robot, ball)
    closing_speed, tangential_speed = -forward * nx - left * ny, left * nx - forward * ny
    if closing_speed <= 0:
        return
    rebound_speed, friction = _HULL_RESTITUTION * closing_speed, _HULL_FRICTION
    if is_in_mouth:
        dribbler_level = robot.dribbler_level if robot.has_dribbler else 0.0
        friction = _IDLE_FRICTION + (_SPINNING_FRICTION - _IDLE_FRICTION) * dribbler_level
        damped_speed = min(closing_speed, _DAMPER_SATURATION_M_S)
        rebound_speed = _BAR_RESTITUTION * damped_speed + _HULL_RESTITUTION * (closing_speed - damped_speed)
    normal_change = closing_speed + rebound_speed
    tangential_change = -math.copysign(min(abs(tangential_speed), friction * normal_change), tangential_speed)
    vx = ball.vx + field_nx * normal_change - field_ny * tangential_change
    vy = ball.vy + field_ny * normal_change + field_nx * tangential_change
    deflect_ball(ball, vx, vy, ROLL_RATIO)


@subkernel
def _apply_dribbler_force(
    robot: RobotRecord, ball: BallRecord, gap: float, lateral_offset: float, grip_factor: float
) -> None:
    """Accelerate `ball` toward the center of the dribbler bar, with the limited force of its backspin."""
    reverse_speed = max(0.0, -rotate_to_robot_frame(robot, robot.vx, robot.vy)[0])
    reverse_factor = max(0.0, 1 - reverse_speed / _MAX_REVERSE_SPEED_M_S)
    max_acceleration = robot.dribbler_acceleration * grip_factor * robot.dribbler_level * reverse_factor
    separation_speed, lateral_speed = _compute_relative_velocity(robot, ball)
    speed_error, nx, ny = normalize_vector(
        min(0.0, -_PULL_GAIN_PER_S * gap - separation_speed),
        -_CENTERING_GAIN_PER_S * lateral_offset - lateral_speed,
    )
    speed_change = min(speed_error, max_acceleration * TICK_S)
    delta_vx, delta_vy = rotate_to_field_frame(robot, nx * speed_change, ny * speed_change)
    ball.vx += delta_vx
    ball.vy += delta_vy
    # A kicked ball also stays in range for a few ticks, and must continue to slide.
    if separation_speed < _MAX_HELD_SPEED_M_S:
        ball.rolling_transition_speed = math.inf


@subkernel
def _kick_ball(state: SimulatorState, robot: RobotRecord, lateral_offset: float) -> None:
    """Kick a ball `lateral_offset` meters left of the dribbler's center, adding to the robot's velocity."""
    if robot.is_chip and not robot.has_chipper:
        return
    ball, max_speed = state.ball, robot.max_chip_speed if robot.is_chip else robot.max_kick_speed
    speed = min(robot.kick_speed, max_speed)
    recharge_time = max(_MIN_RECHARGE_TIME_S, robot.recharge_time * (speed / max_speed) ** 2)
    robot.recharged_tick = state.tick + round(recharge_time * TICKS_PER_SECOND)
    robot.kick_count += 1
    speed *= state.realism.kick_speed_factor + sample_normal(state.kick_rng, state.realism.kick_speed_noise)
    if robot.is_chip:
        ball.vz, ball.bounces = speed * math.sin(CHIP_ANGLE_RAD), 0.0
        speed *= math.cos(CHIP_ANGLE_RAD)
    separation_speed, lateral_speed = _compute_relative_velocity(robot, ball)
    forward_change = max(0.0, speed - separation_speed + _KICK_RESTITUTION * max(0.0, -separation_speed))
    angle_error = sample_normal(state.kick_rng, state.realism.kick_angle_noise)
    left_change = speed * angle_error - (1 - _KICK_LATERAL_RETENTION) * lateral_speed
    incidence_slope = abs(lateral_speed) / max(_MIN_INCIDENCE_SPEED_M_S, -separation_speed)
    max_offset = robot.dribbler_width / 2 - _MOUTH_EDGE_WIDTH_M
    if abs(lateral_offset) + _MOUTH_EDGE_DEPTH_M * incidence_slope > max_offset:
        left_change = -math.copysign(_MOUTH_EDGE_DEFLECTION_RAD * speed, lateral_offset) - lateral_speed
    delta_vx, delta_vy = rotate_to_field_frame(robot, forward_change, left_change)
    ball.vx += delta_vx
    ball.vy += delta_vy
    ball.rolling_transition_speed = ROLL_RATIO * math.hypot(ball.vx, ball.vy)
