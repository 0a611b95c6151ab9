"""A ring buffer of our recent commands, and the motion that they predict."""

from typing import Annotated

from golazo.model.arrays import FloatArray, Table
from golazo.model.jit import subkernel
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.vector_math import clamp, dot, limit_norm, norm, polar, squared_norm

MAX_COMMAND_DELAY_S = 0.3

_CAPACITY = 256  # frames of commands: one second from four unsynchronised cameras
_COMMAND_TIMEOUT_S = 0.1  # after its last command, a robot stops
MAX_ACCELERATION_M_S2 = 5.0  # no robot follows a step in its command faster
_MAX_ANGULAR_ACCELERATION_RAD_S2 = 60.0

_MIN_SAMPLE_ACCELERATION_M_S2 = 1.0  # above the corrections of the feedback controller
_MAX_SAMPLE_ACCELERATION_M_S2 = 2.5  # above it, a velocity error may be saturation instead of delay
_MAX_SAMPLE_RESIDUAL_M_S = 0.2  # a larger velocity error means that the robot is obstructed
_MAX_DELAY_ERROR_S = 0.02  # limit of one sample
_PRIOR_SAMPLE_COUNT = 50  # weight of the initial delay
_MAX_SAMPLE_COUNT = 2000  # about ten seconds of play


class CommandLog:
    color: int = -1
    delay: float  # s from sending a command until the capture time at which the robot follows it
    sample_count: int  # of the delay estimate
    count: int
    times: Annotated[FloatArray, (_CAPACITY,)]  # when each takes effect, on the tracker's clock
    velocities: Annotated[Table, (_CAPACITY, ROBOT_ID_COUNT, 3)]  # forward, left, angular


@subkernel
def append_command_entry(command_log: CommandLog, timestamp: float) -> int:
    """Append an entry of zero velocities for commands sent at `timestamp`, and return its index."""
    entry = command_log.count % _CAPACITY
    command_log.times[entry] = timestamp + command_log.delay
    for robot_id in range(ROBOT_ID_COUNT):
        for axis in range(3):
            command_log.velocities[entry, robot_id, axis] = 0.0
    command_log.count += 1
    return entry


@subkernel
def integrate_commands(
    command_log: CommandLog,
    robot_id: int,
    start: float,
    end: float,
    heading: float,
    velocity: complex,
    angular_velocity: float,
) -> tuple[complex, float, complex, float]:
    """Integrate the acceleration-limited commands of `robot_id` from time `start` to time `end`.

    Return the displacement, the rotation, and the final velocity and angular velocity.
    """
    oldest, index = max(0, command_log.count - _CAPACITY), command_log.count - 1
    while index >= oldest and command_log.times[index % _CAPACITY] > start:
        index -= 1
    displacement, rotation, time = 0j, 0.0, start
    while time < end:
        interval_end = (
            min(end, command_log.times[(index + 1) % _CAPACITY]) if index + 1 < command_log.count else end
        )
        setpoint, angular_setpoint, entry = 0j, 0.0, index % _CAPACITY
        if index >= oldest and time < command_log.times[entry] + _COMMAND_TIMEOUT_S:
            interval_end = min(interval_end, command_log.times[entry] + _COMMAND_TIMEOUT_S)
            setpoint = complex(
                command_log.velocities[entry, robot_id, 0], command_log.velocities[entry, robot_id, 1]
            )
            angular_setpoint = command_log.velocities[entry, robot_id, 2]
        dt = max(0.0, interval_end - time)
        angular_change = clamp(
            angular_setpoint - angular_velocity,
            -_MAX_ANGULAR_ACCELERATION_RAD_S2 * dt,
            _MAX_ANGULAR_ACCELERATION_RAD_S2 * dt,
        )
        angular_velocity += angular_change
        heading_change = angular_velocity * dt - angular_change * abs(angular_change) / (
            2 * _MAX_ANGULAR_ACCELERATION_RAD_S2
        )
        change = limit_norm(
            setpoint * polar(heading + rotation + heading_change / 2) - velocity, MAX_ACCELERATION_M_S2 * dt
        )
        velocity += change
        displacement += velocity * dt - change * (norm(change) / (2 * MAX_ACCELERATION_M_S2))
        rotation, time = rotation + heading_change, time + dt
        if index + 1 < command_log.count and command_log.times[(index + 1) % _CAPACITY] <= time:
            index += 1
    return displacement, rotation, velocity, angular_velocity


@subkernel
def update_delay_estimate(command_log: CommandLog, acceleration: complex, residual_velocity: complex) -> None:
    """Update the delay from one sample: `residual_velocity` = -delay error × `acceleration`."""
    if (
        _MIN_SAMPLE_ACCELERATION_M_S2**2 < squared_norm(acceleration) < _MAX_SAMPLE_ACCELERATION_M_S2**2
        and squared_norm(residual_velocity) < _MAX_SAMPLE_RESIDUAL_M_S**2
    ):
        command_log.sample_count += 1
        delay_error = clamp(
            -dot(residual_velocity, acceleration) / squared_norm(acceleration),
            -_MAX_DELAY_ERROR_S,
            _MAX_DELAY_ERROR_S,
        )
        weight = min(command_log.sample_count + _PRIOR_SAMPLE_COUNT, _MAX_SAMPLE_COUNT)
        command_log.delay = clamp(command_log.delay + delay_error / weight, 0.0, MAX_COMMAND_DELAY_S)
