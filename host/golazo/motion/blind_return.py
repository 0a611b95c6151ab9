"""Returns a robot that has left the cameras' view, by dead reckoning."""

from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec
from golazo.model.world import Robot

_SPEED_M_S = 0.5
_OVERSHOOT_M = 0.4  # beyond the estimated edge of the view, to cover the odometry error
_TIMEOUT_S = 5.0
_MAX_PERIOD_S = 0.05


class BlindReturn:
    """Brakes `robot`, and reverses it against `normal`, the outward direction of the edge that it crossed."""

    def __init__(self, robot: Robot, normal: Vec, now: float, braking: float) -> None:
        self._robot_id, self._heading, self._velocity = robot.id, robot.heading, robot.velocity
        self._normal, self._braking = normal, braking
        self._distance = robot.velocity.dot(normal) * robot.unseen  # beyond the edge
        self._start_time = self._time = now

    @property
    def is_finished(self) -> bool:
        return self._distance < -_OVERSHOOT_M or not 0 <= self._time - self._start_time < _TIMEOUT_S

    def compute_command(self, now: float) -> RobotCommand:
        period, self._time = min(max(0.0, now - self._time), _MAX_PERIOD_S), now
        change = self._normal * -_SPEED_M_S - self._velocity
        if change.length > self._braking * period:
            change = change.with_length(self._braking * period)
        self._velocity += change
        self._distance += self._velocity.dot(self._normal) * period
        forward, left = self._velocity.rotated(-self._heading)
        return RobotCommand(self._robot_id, forward, left)
