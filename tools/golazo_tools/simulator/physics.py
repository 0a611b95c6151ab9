"""The 1 ms physics step, and the other kernels through which Python accesses the simulator state."""

import math

import numpy as np

from golazo.model.arrays import Table
from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import ROBOT_ID_COUNT, ROBOT_RADIUS_M
from golazo.model.snapshot import COLOR, HEADING, ID, SPIN, VX, VY, X, Y
from golazo_tools.simulator import ball_contact, collisions, drivetrain
from golazo_tools.simulator.ball_contact import BALL_MODEL, ROLL_RATIO
from golazo_tools.simulator.state import (
    SLOT_COUNT,
    TICK_S,
    BallRecord,
    RobotRecord,
    SimulatorState,
    StateArray,
)

_BROAD_PHASE_PERIOD_TICKS = 20  # between searches for pairs of robots that may collide
_MAX_CLOSING_SPEED_M_S = 20.0
_BROAD_PHASE_RANGE_M = 2 * ROBOT_RADIUS_M + _MAX_CLOSING_SPEED_M_S * _BROAD_PHASE_PERIOD_TICKS * TICK_S
_COVER_COMPLIANCE_M = 0.002  # deformation of the covers before a trapped ball stops a robot
_NO_SLOT = -1


@subkernel
def _step_robot(state: SimulatorState, robot: RobotRecord) -> None:
    if not robot.is_pin_controlled:
        drivetrain.run_firmware(robot, state.tick)
    drivetrain.step_dynamics(robot)
    if state.tick % drivetrain.THERMAL_PERIOD_TICKS == 0:
        drivetrain.update_temperatures(robot)


@subkernel
def _step_ball(ball: BallRecord, friction_factor: float) -> None:
    model = BallModel(
        BALL_MODEL.slide_deceleration * friction_factor,
        BALL_MODEL.roll_deceleration * friction_factor,
        BALL_MODEL.rolling_speed_fraction,
        BALL_MODEL.first_hop_damping,
        BALL_MODEL.later_hop_damping,
        BALL_MODEL.vertical_damping,
    )
    state = BallState(
        ball.x, ball.y, ball.z, ball.vx, ball.vy, ball.vz, ball.rolling_transition_speed, ball.bounces
    )
    next_state = predict_ball_state(state, model, TICK_S)
    ball.x, ball.y, ball.z, ball.vx, ball.vy, ball.vz, ball.rolling_transition_speed, ball.bounces = (
        next_state
    )


@subkernel
def _resolve_trapped_ball(state: SimulatorState, pusher_slot: int) -> None:
    """Separate each robot that the ball penetrates from robot `pusher_slot`, or from a wall (`_NO_SLOT`)."""
    for slot in range(SLOT_COUNT):
        robot = state.robots[slot]
        if (
            slot == pusher_slot
            or not robot.is_present
            or not ball_contact.is_in_contact_range(robot, state.ball)
        ):
            continue
        depth, nx, ny = ball_contact.compute_penetration(robot, state.ball)
        if depth > _COVER_COMPLIANCE_M and pusher_slot == _NO_SLOT:
            collisions.resolve_static_contact(robot, depth - _COVER_COMPLIANCE_M, -nx, -ny)
        elif depth > _COVER_COMPLIANCE_M:
            collisions.separate_robots(
                robot, state.robots[pusher_slot], nx, ny, depth - _COVER_COMPLIANCE_M, 0.0
            )


@kernel
def run_ticks(state_array: StateArray, tick_count: int) -> None:
    """Advance the robots and the ball by `tick_count` ticks."""
    state = state_array[0]
    slots = np.empty(SLOT_COUNT, np.int64)
    pairs = np.empty(SLOT_COUNT * SLOT_COUNT, np.int64)
    robot_count = pair_count = 0
    for slot in range(SLOT_COUNT):
        if state.robots[slot].is_present:
            slots[robot_count] = slot
            robot_count += 1
    for tick in range(tick_count):
        state.tick += 1
        for index in range(robot_count):
            _step_robot(state, state.robots[slots[index]])

        if tick % _BROAD_PHASE_PERIOD_TICKS == 0:
            pair_count = 0
            for index in range(robot_count):
                for other_index in range(index):
                    first, second = state.robots[slots[index]], state.robots[slots[other_index]]
                    if (
                        abs(first.x - second.x) < _BROAD_PHASE_RANGE_M
                        and abs(first.y - second.y) < _BROAD_PHASE_RANGE_M
                    ):
                        pairs[pair_count] = slots[index] * SLOT_COUNT + slots[other_index]
                        pair_count += 1
        for index in range(pair_count):
            collisions.collide_robots(
                state.robots[pairs[index] // SLOT_COUNT], state.robots[pairs[index] % SLOT_COUNT]
            )

        _step_ball(state.ball, state.realism.ball_friction_factor)
        pusher_slot = _NO_SLOT
        for index in range(robot_count):
            # Alternate the order, so that neither color always resolves its ball contact last.
            slot = slots[index if state.tick % 2 else robot_count - 1 - index]
            robot = state.robots[slot]
            collisions.confine_robot(robot, state.walls)
            robot.is_beam_broken = False
            if ball_contact.is_in_contact_range(robot, state.ball) and ball_contact.resolve_contact(
                state, robot
            ):
                pusher_slot = slot
            if robot.is_pin_controlled:
                robot.kick_speed = 0.0  # a coil pulse applies to one tick only
        has_wall_contact = collisions.confine_ball(state.ball, state.walls, ROLL_RATIO)
        if pusher_slot != _NO_SLOT:
            _resolve_trapped_ball(state, _NO_SLOT if has_wall_contact else pusher_slot)


@kernel
def teleport_robot(
    state_array: StateArray, slot: int, x: float, y: float, heading: float, vx: float, vy: float
) -> None:
    """Mark the robot in `slot` as present with the given pose and velocity, and reset its command."""
    state = state_array[0]
    robot = state.robots[slot]
    robot.x, robot.y, robot.vx, robot.vy, robot.angular_velocity = x, y, vx, vy, 0.0
    robot.cos_heading, robot.sin_heading = math.cos(heading), math.sin(heading)
    robot.is_present, robot.is_beam_broken, robot.last_command_tick = True, False, state.tick
    robot.kick_speed = robot.dribbler_level = 0.0
    drivetrain.initialize_drivetrain(robot)


@kernel
def read_robot_states(state_array: StateArray, table: Table) -> int:
    """Write one `Snapshot` row per present robot to `table`, and return the row count."""
    row = 0
    for slot in range(SLOT_COUNT):
        robot = state_array[0].robots[slot]
        if robot.is_present:
            table[row, X], table[row, Y] = robot.x, robot.y
            table[row, HEADING] = math.atan2(robot.sin_heading, robot.cos_heading)
            table[row, VX], table[row, VY], table[row, SPIN] = robot.vx, robot.vy, robot.angular_velocity
            table[row, COLOR], table[row, ID] = divmod(slot, ROBOT_ID_COUNT)
            row += 1
    return row
