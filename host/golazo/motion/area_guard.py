"""Limits a command so that its robot can always stop inside an area, whatever the planner requested."""

import math

from golazo.model.area import Area
from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.settings.motion import MotionSettings
from golazo.model.world import Robot

BOUNDARY_CLEARANCE_M = ROBOT_RADIUS_M + 0.04  # from a robot's centre; covers the cameras' offset
RETURN_SPEED_M_S = 0.7  # of a robot that is outside the area
_MAX_BRAKING_M_S2 = 3.0  # achievable on a worn carpet, also along both axes at once
_RESPONSE_TIME_S = 0.1  # of the wheel controller, plus the error of the latency estimate


def get_safe_braking(motion: MotionSettings) -> float:
    """Return the deceleration in m/s² that is relied on at a boundary."""
    return min(_MAX_BRAKING_M_S2, motion.braking / math.sqrt(2))


def limit_command(command: RobotCommand, robot: Robot, area: Area, braking: float) -> None:
    """Limit the velocity of `command` toward each side of `area`, for a deceleration of `braking` m/s²."""
    velocity = Vec(command.forward, command.left).rotated(robot.heading)
    limited = Vec(
        _limit_axis(velocity.x, robot.position.x, area.x_min, area.x_max, braking),
        _limit_axis(velocity.y, robot.position.y, area.y_min, area.y_max, braking),
    )
    if limited != velocity:
        command.forward, command.left = limited.rotated(-robot.heading)


def _limit_axis(velocity: float, position: float, minimum: float, maximum: float, braking: float) -> float:
    lower_limit = -compute_approach_speed(position - minimum - BOUNDARY_CLEARANCE_M, braking)
    upper_limit = compute_approach_speed(maximum - position - BOUNDARY_CLEARANCE_M, braking)
    return min(max(velocity, lower_limit), upper_limit)


def compute_approach_speed(distance: float, braking: float) -> float:
    """Return the speed in m/s from which a robot stops within `distance` metres, which may be negative.

    A robot beyond the limit may not move farther out. The planner returns it, so that it avoids obstacles.
    """
    lag_speed = braking * _RESPONSE_TIME_S
    return math.sqrt(lag_speed**2 + 2 * braking * max(0.0, distance)) - lag_speed
