"""Resets and steps a batch of one-robot episodes, each in a simulator state of its own."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from golazo.model.arrays import BoolArray, FloatArray, Table
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import ROBOT_ID_COUNT, ROBOT_RADIUS_M
from golazo.model.snapshot import ROBOT_COLUMNS
from golazo.model.structs import get_array_type
from golazo.model.vector_math import clamp, limit_norm, norm
from golazo.skills.policy import DRIBBLE, FORWARD, KICK, LEFT, TURN, write_observation
from golazo_tools.simulator.drivetrain import apply_velocity_command
from golazo_tools.simulator.physics import read_robot_states, run_ticks
from golazo_tools.simulator.state import SLOT_COUNT, TICK_S, StateArray

STEP_TICKS = 25
_STEP_S = STEP_TICKS * TICK_S
_SUCCESS_REWARD = 5.0
_FAILURE_REWARD = -1.0


class TaskParameters(NamedTuple):
    """Lengths are in metres, and limits in m/s, m/s², rad/s and rad/s²."""

    is_shooting: bool
    max_step_count: int
    half_length: float
    half_width: float
    half_goal_width: float
    defense_depth: float
    half_defense_width: float
    max_speed: float
    acceleration: float
    max_spin: float
    spin_acceleration: float
    max_kick_speed: float


class Episode:
    step_count: int
    commanded_velocity: complex  # in the field's frame
    commanded_spin: float
    is_success: bool


type EpisodeArray = Annotated[Sequence[Episode], get_array_type(Episode)]


@subkernel
def _compute_remaining_distance(state_array: StateArray, task: TaskParameters) -> float:
    """Return the distance from the robot to the ball, and for shooting on to the goal."""
    robot, ball = state_array[0].robots[0], complex(state_array[0].ball.x, state_array[0].ball.y)
    to_ball = norm(ball - complex(robot.x, robot.y))
    # Half of it, so that a kick toward the goal gains more than it loses in distance from the robot.
    return to_ball / 2 + norm(task.half_length - ball) if task.is_shooting else to_ball


@subkernel
def _apply_action(
    state_array: StateArray, episode: Episode, task: TaskParameters, action: FloatArray
) -> None:
    """Command blue robot 0 within the limits that motion planning would apply, and hold the others still."""
    state = state_array[0]
    robot = state.robots[0]
    heading = complex(robot.cos_heading, robot.sin_heading)
    direction = complex(clamp(action[FORWARD], -1.0, 1.0), clamp(action[LEFT], -1.0, 1.0))
    velocity_error = limit_norm(direction, 1.0) * heading * task.max_speed - episode.commanded_velocity
    episode.commanded_velocity += limit_norm(velocity_error, task.acceleration * _STEP_S)
    spin_error = clamp(action[TURN], -1.0, 1.0) * task.max_spin - episode.commanded_spin
    max_spin_change = task.spin_acceleration * _STEP_S
    episode.commanded_spin += clamp(spin_error, -max_spin_change, max_spin_change)
    local_velocity = episode.commanded_velocity * heading.conjugate()
    apply_velocity_command(robot, local_velocity.real, local_velocity.imag, episode.commanded_spin)
    robot.kick_speed = clamp(action[KICK], 0.0, 1.0) * task.max_kick_speed
    robot.dribbler_level = 1.0 if action[DRIBBLE] > 0 else 0.0
    robot.last_command_tick = state.tick
    for slot in range(ROBOT_ID_COUNT, SLOT_COUNT):
        state.robots[slot].last_command_tick = state.tick


@subkernel
def _judge_episode(state_array: StateArray, task: TaskParameters) -> tuple[bool, bool]:
    """Return whether the task has succeeded, and whether it has failed."""
    robot, ball = state_array[0].robots[0], state_array[0].ball
    is_goal = ball.x > task.half_length and abs(ball.y) < task.half_goal_width
    is_success = is_goal if task.is_shooting else robot.is_beam_broken
    is_out = (
        max(abs(ball.x), abs(robot.x)) > task.half_length or max(abs(ball.y), abs(robot.y)) > task.half_width
    )
    is_in_defense_area = (
        robot.x > task.half_length - task.defense_depth - ROBOT_RADIUS_M
        and abs(robot.y) < task.half_defense_width + ROBOT_RADIUS_M
    )
    return is_success, not is_success and (is_out or is_in_defense_area)


@kernel
def step_episodes(
    states: StateArray,
    episodes: EpisodeArray,
    task: TaskParameters,
    actions: Table,
    is_skipped: BoolArray,
    observations: Table,
    rewards: FloatArray,
    terminations: BoolArray,
    truncations: BoolArray,
) -> None:
    """Advance every episode by `STEP_TICKS`, and fill the last four arrays. Skipped ones only observe."""
    robots, ball_values = np.empty((SLOT_COUNT, ROBOT_COLUMNS)), np.empty(4)
    for index in range(len(states)):
        state_array, episode = states[index : index + 1], episodes[index]
        rewards[index], terminations[index], truncations[index] = 0.0, False, False
        if not is_skipped[index]:
            previous_distance = _compute_remaining_distance(state_array, task)
            _apply_action(state_array, episode, task, actions[index])
            run_ticks(state_array, STEP_TICKS)
            episode.step_count += 1
            episode.is_success, is_failure = _judge_episode(state_array, task)
            rewards[index] = previous_distance - _compute_remaining_distance(state_array, task)
            rewards[index] += _SUCCESS_REWARD * episode.is_success + _FAILURE_REWARD * is_failure
            terminations[index] = episode.is_success or is_failure
            truncations[index] = episode.step_count >= task.max_step_count and not terminations[index]
        ball, has_ball = state_array[0].ball, state_array[0].robots[0].is_beam_broken
        ball_values[0], ball_values[1], ball_values[2], ball_values[3] = ball.x, ball.y, ball.vx, ball.vy
        robot_count = read_robot_states(state_array, robots)
        write_observation(
            robots[:robot_count], 0, ball_values, has_ball, task.half_length, observations[index]
        )
