"""The kernel that computes the whole team's velocity commands for one frame."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_model import BallModel, BallState
from golazo.model.jit import kernel, subkernel
from golazo.model.packed_lists import COMMAND_VALUE_COUNT
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.structs import RecordBuffer, get_array_type
from golazo.model.vector_math import clamp, norm
from golazo.model.world import ROBOT_DTYPE, WorldRobotRecord
from golazo.motion.collision_guard import limit_closing_speed
from golazo.motion.control import (
    ControllerParameters,
    RobotState,
    advance_reference,
    brake_to_rest,
    compute_angular_velocity,
    compute_braking_limit,
    reset_state,
    track_reference,
    transform_command_to_robot_frame,
)
from golazo.motion.local_planner import advance_plan, select_plan
from golazo.motion.obstacle_prediction import append_opponents, append_teammate, predict_ball
from golazo.motion.order_constraints import constrain_order, limit_kick_speed
from golazo.motion.path import build_path
from golazo.motion.path_following import (
    PlannedPath,
    advance_waypoint,
    compute_detour_velocity,
    compute_path_velocity,
    step_velocity,
)
from golazo.motion.records import (
    ORDER_DTYPE,
    STEP_COUNT,
    STEP_S,
    CommandRecord,
    ConstrainedRequest,
    ControllerState,
    DynamicObstacles,
    Trajectory,
)
from golazo.motion.replanning import claim_replanning
from golazo.motion.rule_constraints import ActiveRules, update_ball_zones
from golazo.motion.stall_recovery import apply_stall_backoff
from golazo.motion.target_filter import filter_target
from golazo.motion.thermal_limit import (
    THERMAL_TIME_CONSTANT_S,
    compute_acceleration_scale,
    compute_sprint_acceleration,
    update_thermal_load,
)
from golazo.motion.trajectory import Limits

_STATE_TIMEOUT_S = 0.25  # a controller state that was not updated for this long is reset
_STOP_DURATION_S = 0.5  # a typical braking time, for predicting an idle robot
_PERIOD_RANGE_S = (0.002, 0.05)  # measurements of the frame period are clamped to this, to reject outliers
_PERIOD_FILTER_GAIN = 0.1  # the weight of each new measurement
_DRAWING_STRIDE = 2  # steps of a plan between its drawn points
PLAN_POINT_COUNT = STEP_COUNT // _DRAWING_STRIDE + 1


class TeamMotion:
    """The parameters, persistent state and scratch buffers of one team's motion controller."""

    parameters: ControllerParameters
    max_kick_speed: float  # m/s
    active_rules: ActiveRules
    timestamp: float = -math.inf  # of the latest frame
    period: float = 1 / 60  # s, the estimated frame period
    states: Annotated[Sequence[ControllerState], ControllerState, (ROBOT_ID_COUNT,)]  # by robot id
    # Overwritten in each frame.
    requests: Annotated[Sequence[ConstrainedRequest], ConstrainedRequest, (ROBOT_ID_COUNT,)]  # by row
    commands: Annotated[Sequence[CommandRecord], CommandRecord, (ROBOT_ID_COUNT,)]  # by row
    obstacles: DynamicObstacles
    path: PlannedPath
    trajectory_buffer: Trajectory


type TeamMotionArray = Annotated[Sequence[TeamMotion], get_array_type(TeamMotion)]


@subkernel
def _read_robot_state(robot: WorldRobotRecord) -> RobotState:
    return RobotState(robot.position, robot.velocity, robot.heading, robot.spin)


@subkernel
def _write_command(values: FloatArray, offset: int, command: CommandRecord) -> None:
    """Write the `COMMAND_VALUE_COUNT` values of `command` at `values[offset]`."""
    values[offset], values[offset + 1], values[offset + 2] = command.id, command.forward, command.left
    values[offset + 3], values[offset + 4], values[offset + 5] = (
        command.spin,
        command.kick_speed,
        command.chip,
    )
    values[offset + 6], values[offset + 7] = command.dribble, command.discharge


@subkernel
def _update_period(team: TeamMotion, timestamp: float) -> None:
    if timestamp > team.timestamp > -math.inf:
        measured_period = clamp(timestamp - team.timestamp, _PERIOD_RANGE_S[0], _PERIOD_RANGE_S[1])
        team.period += (measured_period - team.period) * _PERIOD_FILTER_GAIN
    team.timestamp = timestamp


@subkernel
def _write_stopping_plan(state: ControllerState, stopping_offset: complex) -> None:
    """Set the plan in `state` to a linear move by `stopping_offset` that lasts `_STOP_DURATION_S`."""
    for column in range(STEP_COUNT + 1):
        state.planned_offsets[column] = stopping_offset * min(1.0, column * STEP_S / _STOP_DURATION_S)


@subkernel
def _advance_state(
    request: ConstrainedRequest, state: ControllerState, robot: RobotState, timestamp: float
) -> None:
    """Advance `state` to `timestamp`, or reset it to `robot` if it is older than `_STATE_TIMEOUT_S`."""
    elapsed_s, state.updated_at = timestamp - state.updated_at, timestamp
    if not 0 <= elapsed_s < _STATE_TIMEOUT_S:
        # An idle robot that appears with a velocity is being carried, so its command starts at zero.
        reset_state(state, RobotState(robot.position, 0j, robot.heading, 0.0) if request.is_idle else robot)
        state.thermal_load *= math.exp(-abs(elapsed_s) / THERMAL_TIME_CONSTANT_S)
        _write_stopping_plan(state, 0j)
    elif request.is_idle:
        state.position = robot.position
    else:
        advance_reference(state, robot, elapsed_s)


@subkernel
def _stop_robot(
    state: ControllerState, robot: RobotState, parameters: ControllerParameters, dt: float
) -> None:
    """Ramp the command in `state` toward zero, and set its plan to the braking motion."""
    brake_to_rest(state, robot, parameters.braking, parameters, dt)
    _write_stopping_plan(state, state.velocity * (norm(state.velocity) / (2 * parameters.braking)))


@subkernel
def _plan_motion(team: TeamMotion, request: ConstrainedRequest, state: ControllerState) -> None:
    """Build the robot's path in `team.path`, and select its plan if that is due."""
    parameters = team.parameters
    braking = min(parameters.braking, compute_braking_limit(state.goal, request, state, parameters))
    is_sprinting = request.has_thermal_reserve and team.active_rules.is_open_play
    acceleration = compute_sprint_acceleration(state, parameters) if is_sprinting else parameters.acceleration
    limits = Limits(parameters.max_speed, acceleration, braking)
    build_path(team.path, request, state, team.active_rules.zones, team.obstacles, limits)
    advance_plan(state, team.period)
    if claim_replanning(request, state, team.obstacles.ball_velocity, team.timestamp):
        select_plan(request, state, team.path, team.obstacles, team.trajectory_buffer)


@subkernel
def _compute_reference_velocity(
    request: ConstrainedRequest,
    state: ControllerState,
    path: PlannedPath,
    obstacles: DynamicObstacles,
    dt: float,
) -> complex:
    """Return the reference's velocity for the next `dt` seconds of its plan, after the collision guard."""
    if state.detour_duration > 0:
        desired_velocity = compute_detour_velocity(path, state.detour_velocity, state.velocity, dt)
    else:
        waypoint_index = advance_waypoint(path, path.first_waypoint_index, state.position)
        desired_velocity = compute_path_velocity(
            path, waypoint_index, state.position, state.velocity, 0.0, dt
        )
    velocity = step_velocity(path, state.position, state.velocity, desired_velocity, dt)
    return limit_closing_speed(request, state, obstacles, velocity, path.emergency_braking, dt)


@subkernel
def _execute_plan(
    request: ConstrainedRequest,
    state: ControllerState,
    robot: RobotState,
    path: PlannedPath,
    obstacles: DynamicObstacles,
    parameters: ControllerParameters,
    dt: float,
) -> None:
    """Set the reference velocities and the command in `state` for the next `dt` seconds of the plan."""
    velocity = _compute_reference_velocity(request, state, path, obstacles, dt)
    max_angular_acceleration = parameters.spin_acceleration * compute_acceleration_scale(request, state)
    angular_velocity = compute_angular_velocity(request, state, max_angular_acceleration, dt)
    track_reference(request, state, robot, velocity, angular_velocity, parameters, dt)


@subkernel
def _drive_robot(team: TeamMotion, row: int, robot: RobotState, command: CommandRecord) -> None:
    """Set the velocities of `command` for the robot in `row`, and limit its kick speed."""
    request, parameters, dt = team.requests[row], team.parameters, team.period
    state = team.states[request.id]
    previous_velocity, previous_angular_velocity = state.commanded_velocity, state.commanded_angular_velocity
    if request.is_idle:
        _stop_robot(state, robot, parameters, dt)
    else:
        team.obstacles.own_row = row
        filter_target(request, state, dt)
        apply_stall_backoff(request, state, robot, dt)
        _plan_motion(team, request, state)
        _execute_plan(request, state, robot, team.path, team.obstacles, parameters, dt)
    update_thermal_load(state, robot, previous_velocity, previous_angular_velocity, parameters, dt)
    velocity = transform_command_to_robot_frame(state, robot, dt)
    command.forward, command.left, command.spin = (
        velocity.real,
        velocity.imag,
        state.commanded_angular_velocity,
    )
    limit_kick_speed(command)


@kernel
def compute_team_commands(
    teams: TeamMotionArray,
    order_buffer: RecordBuffer,
    robot_buffer: RecordBuffer,
    opponent_count: int,
    ball: BallState,
    ball_model: BallModel,
    is_our_kick: bool,
    timestamp: float,
    command_values: FloatArray,
) -> tuple[bool, bool]:
    """Advance `teams[0]` to `timestamp`, and write a flat command for each order to `command_values`.

    `robot_buffer` has a robot for each order, and then `opponent_count` opponents. `is_our_kick` is True if
    we caused the ball's motion. Return whether a command has a kick, and whether all values are finite.
    """
    orders, robots = np.frombuffer(order_buffer, ORDER_DTYPE), np.frombuffer(robot_buffer, ROBOT_DTYPE)
    team = teams[0]
    active_rules, obstacles, commands = team.active_rules, team.obstacles, team.commands
    _update_period(team, timestamp)
    update_ball_zones(active_rules, ball, ball_model)
    obstacles.count = 0
    for row in range(len(orders)):
        request, state = team.requests[row], team.states[orders[row].id]
        constrain_order(
            orders[row],
            robots[row].unseen,
            active_rules,
            team.parameters,
            team.max_kick_speed,
            is_our_kick,
            request,
            commands[row],
        )
        request.has_ball = robots[row].has_ball
        _advance_state(request, state, _read_robot_state(robots[row]), timestamp)
        append_teammate(obstacles, state)
    append_opponents(obstacles, robots, len(orders), len(orders) + opponent_count)
    predict_ball(obstacles, ball, ball_model)
    # The robot that is planned first detects a conflict first and yields, so those at the ball are last.
    for may_touch_ball in (False, True):
        for row in range(len(orders)):
            if (team.requests[row].min_ball_distance == 0) == may_touch_ball:
                _drive_robot(team, row, _read_robot_state(robots[row]), commands[row])
                _write_command(command_values, row * COMMAND_VALUE_COUNT, commands[row])
    has_kick, total = False, 0.0
    for row in range(len(orders)):
        command = commands[row]
        has_kick |= command.kick_speed > 0
        total += command.forward + command.left + command.spin + command.kick_speed + command.dribble
    return has_kick, math.isfinite(total)


@kernel
def read_plans(teams: TeamMotionArray, points: Table, summaries: Table) -> None:
    """Fill one row for each robot id, for drawing.

    A row of `points` has x, y and z of `PLAN_POINT_COUNT` planned positions. A row of `summaries` has the
    goal's x and y, its distance from the start of the plan, and the detour's duration.
    """
    for robot_id in range(ROBOT_ID_COUNT):
        state = teams[0].states[robot_id]
        for index in range(PLAN_POINT_COUNT):
            point = state.position + state.planned_offsets[index * _DRAWING_STRIDE]
            points[robot_id, 3 * index], points[robot_id, 3 * index + 1] = point.real, point.imag
            points[robot_id, 3 * index + 2] = 0.0
        summaries[robot_id, 0], summaries[robot_id, 1] = state.goal.real, state.goal.imag
        summaries[robot_id, 2] = norm(state.goal - state.position - state.planned_offsets[0])
        summaries[robot_id, 3] = state.detour_duration
