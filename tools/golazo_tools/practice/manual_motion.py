"""Converts manual input to a robot's command, within the limits of speed, area and obstacles."""

from collections.abc import Sequence
from typing import NamedTuple

from golazo.model.area import Area
from golazo.model.commands import RobotCommand
from golazo.model.geometry import ZERO, Vec
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.settings import Settings
from golazo.model.world import Robot
from golazo.motion.area_guard import compute_approach_speed, get_safe_braking, limit_command
from golazo_tools.viewer.team_controls import DriveRobot

UNTRACKED_SPEED_M_S = 0.5  # the limit for a robot that the cameras do not see
_ACCELERATION_M_S2 = 1.5
_MAX_SPIN_RAD_S = 2.5
_MAX_TIME_STEP_S = 0.06  # a longer interval between commands does not increase the velocity step
_TARGET_TOLERANCE_M = 0.02
_TARGET_GAIN_PER_S = 2.0  # speed per distance to the target
_MIN_SEPARATION_M = 2 * ROBOT_RADIUS_M + 0.06  # between centres


class TrackedSurroundings(NamedTuple):
    """A robot with its limits, in the team's frame."""

    robot: Robot
    area: Area
    obstacles: Sequence[Vec]
    is_flipped: bool  # whether the team's frame is the cameras' frame rotated by 180°


class ManualMotion:
    """Ramps the speed up from rest. A reduction takes effect at once."""

    def __init__(self, settings: Settings) -> None:
        self._braking = get_safe_braking(settings.motion)
        self._max_kick_speed = settings.robot.max_kick_speed
        self._velocity = ZERO  # of the last command, in the robot's frame
        self._commanded_at: float | None = None

    def compute_command(
        self, now: float, control: DriveRobot, surroundings: TrackedSurroundings | None
    ) -> RobotCommand:
        """Return the command for `control`. `surroundings` is None if the robot is not tracked."""
        time_step_s = 0.0 if self._commanded_at is None else min(now - self._commanded_at, _MAX_TIME_STEP_S)
        velocity = _compute_requested_velocity(control, surroundings)
        if velocity.length > 0:
            previous_speed = max(0.0, self._velocity.dot(velocity) / velocity.length)
            velocity = _limit_length(velocity, previous_speed + _ACCELERATION_M_S2 * time_step_s)
        command = RobotCommand(
            control.robot_id,
            velocity.x,
            velocity.y,
            control.spin * _MAX_SPIN_RAD_S,
            min(control.kick_speed, self._max_kick_speed),
            control.is_chip,
            float(control.is_dribbling),
        )
        if surroundings:
            limit_command(command, surroundings.robot, surroundings.area, self._braking)
            self._brake_before_obstacles(command, surroundings)
        self._velocity, self._commanded_at = Vec(command.forward, command.left), now
        return command

    def _brake_before_obstacles(self, command: RobotCommand, surroundings: TrackedSurroundings) -> None:
        """Scale the velocity down. Its direction is unchanged, so that the area's limits still hold."""
        robot, velocity = surroundings.robot, Vec(command.forward, command.left)
        for obstacle in surroundings.obstacles:
            offset = obstacle - robot.position
            approach_speed = velocity.dot(Vec.polar(offset.angle - robot.heading))
            max_speed = compute_approach_speed(offset.length - _MIN_SEPARATION_M, self._braking)
            if approach_speed > max(0.0, max_speed):
                velocity *= max_speed / approach_speed
        command.forward, command.left = velocity


def _compute_requested_velocity(control: DriveRobot, surroundings: TrackedSurroundings | None) -> Vec:
    """Return the velocity in m/s in the robot's frame."""
    velocity = _limit_length(Vec(*control.direction), 1.0) * control.max_speed
    if surroundings is None:
        return _limit_length(velocity, UNTRACKED_SPEED_M_S)
    robot, sign = surroundings.robot, -1.0 if surroundings.is_flipped else 1.0
    if control.target:
        offset = Vec(*control.target) * sign - robot.position
        if offset.length < _TARGET_TOLERANCE_M:
            return ZERO
        return _limit_length(offset * _TARGET_GAIN_PER_S, control.max_speed).rotated(-robot.heading)
    return (velocity * sign).rotated(-robot.heading) if control.frame == "field" else velocity


def _limit_length(vector: Vec, max_length: float) -> Vec:
    return vector.with_length(max_length) if vector.length > max_length else vector
