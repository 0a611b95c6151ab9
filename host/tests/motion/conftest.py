"""A motion test harness without physics: robots follow commands exactly, and `Driver` gets the true state."""

import itertools

import numpy as np
import pytest

from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.field import FIELD_A
from golazo.model.game import GameState, Phase
from golazo.model.geometry import ZERO, Vec, wrap_angle
from golazo.model.settings import Settings
from golazo.model.snapshot import ROBOT_COLUMNS
from golazo.model.world import Ball, Robot, World
from golazo.motion.driver import Driver

FRAME_PERIOD_S = 1 / 60
SUBSTEP_COUNT = 4


def build_robot_table(robots):
    rows = [
        (*robot.position, robot.heading, *robot.velocity, robot.spin, robot.id, 0)
        for robot in robots.values()
    ]
    return np.array(rows, float).reshape(-1, ROBOT_COLUMNS)


class MotionHarness:
    """Runs a `Driver` on ideal robots. Opponents keep their velocity; robots in `stuck_ids` do not move."""

    def __init__(self, field=FIELD_A):
        self.field, self.settings = field, Settings()
        self.driver = Driver(self.settings)
        self.game = GameState(Phase.PLAY, ball_in_play=True)
        self.time, self.periods = 0.0, itertools.repeat(FRAME_PERIOD_S)
        self.ours, self.theirs, self.commands = {}, {}, {}
        self.stuck_ids = set()
        self.place_ball(0, 4.4)

    def place_ball(self, x, y, vx=0, vy=0):
        self._set_ball(BallState(float(x), float(y), vx=float(vx), vy=float(vy)))

    def _set_ball(self, state):
        self.ball = Ball(Vec(state.x, state.y), Vec(state.vx, state.vy), state, BallModel())

    def place_robot(self, robot_id, x, y, heading=0.0, velocity=ZERO):
        self.ours[robot_id] = Robot(robot_id, Vec(x, y), heading, velocity)
        return self.ours[robot_id]

    def place_opponent(self, x, y, velocity=ZERO):
        opponent = Robot(len(self.theirs), Vec(x, y), 0.0, velocity)
        self.theirs[opponent.id] = opponent
        return opponent

    def iterate_frames(self, duration_s, orders):
        """Simulate for `duration_s`, yielding each frame's end time. `orders` is a dict or a callable."""
        end_time = self.time + duration_s - 1e-6
        while self.time < end_time:
            period = next(self.periods)
            tables = build_robot_table(self.ours), build_robot_table(self.theirs)
            world = World(self.time, self.field, self.game, self.ball, self.ours, self.theirs, *tables)
            commands = self.driver.drive(world, orders() if callable(orders) else orders)
            self.commands = {command.id: command for command in commands}
            for command in commands:
                if command.id not in self.stuck_ids:
                    self._apply_command(self.ours[command.id], command, period)
            for opponent in self.theirs.values():
                opponent.position += opponent.velocity * period
            self._set_ball(BallState(*predict_ball_state(self.ball.state, self.ball.model, period)))
            self.time += period
            yield self.time

    def run_frames(self, duration_s, orders):
        for _ in self.iterate_frames(duration_s, orders):
            pass

    def measure_minimum(self, get_value, duration_s, orders):
        """Simulate for `duration_s`, and return the minimum of `get_value()` over the frames."""
        return min(get_value() for _ in self.iterate_frames(duration_s, orders))

    def _apply_command(self, robot, command, period):
        substep_s = period / SUBSTEP_COUNT
        local_velocity, robot.spin = complex(command.forward, command.left), command.spin
        for _ in range(SUBSTEP_COUNT):
            robot.heading = wrap_angle(robot.heading + robot.spin * substep_s / 2)
            robot.velocity = Vec(local_velocity.real, local_velocity.imag).rotated(robot.heading)
            robot.position += robot.velocity * substep_s
            robot.heading = wrap_angle(robot.heading + robot.spin * substep_s / 2)


@pytest.fixture
def harness():
    return MotionHarness()


@pytest.fixture(scope="session")
def create_harness():
    return MotionHarness
