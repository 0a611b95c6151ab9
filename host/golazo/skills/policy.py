"""Runs a trained policy as a skill. The training environments use the same observations and actions."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from golazo.analysis.situation import Situation
from golazo.model.arrays import FloatArray, Table
from golazo.model.geometry import Vec
from golazo.model.jit import kernel, subkernel
from golazo.model.settings import Settings
from golazo.model.snapshot import COLOR, HEADING, ID, SPIN, VX, VY, X, Y
from golazo.model.vector_math import limit_norm, polar, squared_norm
from golazo.model.world import Robot, World
from golazo.motion.order import Order

OPPONENT_COUNT, TEAMMATE_COUNT = 3, 2  # the nearest ones are observed
OBSERVATION_SIZE = 12 + 2 * (OPPONENT_COUNT + TEAMMATE_COUNT)
ACTION_SIZE = 5
FORWARD, LEFT, TURN, KICK, DRIBBLE = range(ACTION_SIZE)
MAX_OBSERVATION = 50.0  # above every distance in m, speed in m/s and spin in rad/s

_NEIGHBOR_RANGE_M = 3.0  # a robot farther away is observed at this distance, and an absent one behind
_HEADING_LEAD_S = 0.5  # the target heading leads by this much, so that the turn reaches its speed limit
_MAX_HEADING_LEAD_RAD = 2.5  # below pi, where the direction of the turn would reverse

type Policy = Callable[[FloatArray], ArrayLike]


@subkernel
def _write_vector(observation: FloatArray, offset: int, vector: complex) -> None:
    limited = limit_norm(vector, MAX_OBSERVATION)
    observation[offset], observation[offset + 1] = limited.real, limited.imag


@subkernel
def _write_neighbors(robots: Table, row: int, is_teammate: bool, observation: FloatArray) -> None:
    """Fill `observation` with the positions of the nearest teammates or opponents, nearest first."""
    position, to_robot_frame = complex(robots[row, X], robots[row, Y]), polar(-robots[row, HEADING])
    previous = (-1.0, -1)
    for offset in range(0, len(observation), 2):
        nearest, displacement = (np.inf, len(robots)), complex(-_NEIGHBOR_RANGE_M, 0.0)
        for other in range(len(robots)):
            candidate = (complex(robots[other, X], robots[other, Y]) - position) * to_robot_frame
            rank = (squared_norm(candidate), other)
            is_eligible = other != row and (robots[other, COLOR] == robots[row, COLOR]) == is_teammate
            if is_eligible and previous < rank < nearest:
                nearest, displacement = rank, candidate
        previous = nearest
        _write_vector(observation, offset, limit_norm(displacement, _NEIGHBOR_RANGE_M))


@kernel
def write_observation(
    robots: Table, row: int, ball: FloatArray, has_ball: bool, goal_x: float, observation: FloatArray
) -> None:
    """Fill `observation` for the robot in `row` of `robots`. `ball` is x, y, vx and vy. We attack +x."""
    position, to_robot_frame = complex(robots[row, X], robots[row, Y]), polar(-robots[row, HEADING])
    _write_vector(observation, 0, complex(robots[row, VX], robots[row, VY]) * to_robot_frame)
    observation[2], observation[3] = max(-MAX_OBSERVATION, min(robots[row, SPIN], MAX_OBSERVATION)), has_ball
    _write_vector(observation, 4, (complex(ball[0], ball[1]) - position) * to_robot_frame)
    _write_vector(observation, 6, complex(ball[2], ball[3]) * to_robot_frame)
    _write_vector(observation, 8, (goal_x - position) * to_robot_frame)
    _write_vector(observation, 10, position)
    teammate_offset = OBSERVATION_SIZE - 2 * TEAMMATE_COUNT
    _write_neighbors(robots, row, False, observation[teammate_offset - 2 * OPPONENT_COUNT : teammate_offset])
    _write_neighbors(robots, row, True, observation[teammate_offset:])


def build_observation(world: World, robot: Robot) -> FloatArray:
    """Return the observation of our `robot` in `world`."""
    robots, observation, ball = (
        np.vstack([world.our_table, world.their_table]),
        np.empty(OBSERVATION_SIZE),
        world.ball,
    )
    row = int(np.argmax(world.our_table[:, ID] == robot.id))
    ball_values = np.array([*ball.position, *ball.velocity], dtype=float)
    write_observation(robots, row, ball_values, robot.has_ball, world.field.half_length, observation)
    return observation


def convert_action(action: ArrayLike, robot: Robot, settings: Settings) -> Order:
    """Return the order that makes `robot` follow `action`, whose values are clipped to -1 to 1."""
    forward, left, turn, kick, dribble = np.clip(np.asarray(action, dtype=float), -1.0, 1.0).tolist()
    velocity = Vec(forward, left).rotated(robot.heading) * settings.motion.max_speed
    spin = turn * settings.motion.max_spin
    heading_lead = max(-_MAX_HEADING_LEAD_RAD, min(spin * _HEADING_LEAD_S, _MAX_HEADING_LEAD_RAD))
    return Order(
        robot.position,
        robot.heading + heading_lead,
        target_velocity=velocity,
        max_spin=abs(spin),
        ball_clearance=None,
        contests=True,
        kick_speed=max(0.0, kick) * settings.robot.max_kick_speed,
        dribble=float(dribble > 0),
    )


def run_policy(situation: Situation, robot: Robot, policy: Policy) -> Order:
    """Let a policy that was trained in one of Golazo's Gymnasium environments control a robot.

    Motion planning still enforces the rules and avoids collisions.

    Args:
        situation: The current frame.
        robot: Our robot.
        policy: Maps an observation of `OBSERVATION_SIZE` values to an action of `ACTION_SIZE` values.

    Returns:
        The order for this frame.
    """
    return convert_action(policy(build_observation(situation.world, robot)), robot, situation.settings)
