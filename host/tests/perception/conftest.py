"""Two sources of input for perception: scripted frames, and the simulator with its ground truth."""

from dataclasses import replace

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.field import FIELD_A
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.settings import Settings
from golazo.perception.perception import Perception
from golazo_tools.simulator.realism import REALISTIC
from golazo_tools.simulator.simulator import Simulator

FRAME_PERIOD_S = 1 / 60
NO_LATENCY = Settings(perception={"latency": 0.0})


def evaluate_at(value, time):
    return value(time) if callable(value) else value


class ScriptedVision:
    """Feeds blue's perception without latency or noise. A position may be a function of time."""

    def __init__(self, settings=NO_LATENCY):
        self.perception = Perception(Color.BLUE, settings)
        self.perception.receive(Geometry(FIELD_A))
        self.time = 0.0
        self.world = None
        self.message = None  # the referee repeats it in every frame

    def create_frame(
        self, balls=(), ours=None, theirs=None, camera=0, clock_offset=0.0, transit_time=0.0, source=""
    ):
        """Return a frame whose sender clock is ahead by `clock_offset`, delayed by `transit_time` (s)."""
        time = self.time - transit_time
        robots = [
            (color, robot_id, *(*evaluate_at(pose, time), 0.0)[:3], 1.0)
            for color, poses in enumerate((ours, theirs))
            for robot_id, pose in (poses or {}).items()
        ]
        balls = np.array([(*evaluate_at(ball, time), 1.0) for ball in balls], float).reshape(-1, 3)
        robots = np.array(robots, float).reshape(-1, 6)
        return CameraFrame(
            camera, 0, time + clock_offset, time + clock_offset, self.time, balls, robots, source
        )

    def run_frames(self, seconds, messages=None, **detections):
        """Return each frame's world. `messages()`, if given, replaces the frame built from `detections`."""
        worlds = []
        for _ in range(max(1, round(seconds / FRAME_PERIOD_S))):
            self.time += FRAME_PERIOD_S
            for message in messages() if messages else [self.create_frame(**detections)]:
                self.perception.receive(message)
            if self.message:
                self.perception.receive(replace(self.message, sent=self.time))
            self.world = self.perception.world(self.time)
            worlds.append(self.world)
        return worlds

    def send_command(self, command, age=0.0, **fields):
        counter = self.message.command_counter + 1 if self.message else 0
        defaults = {
            "stage": Stage.NORMAL_FIRST_HALF,
            "command_counter": counter,
            "command_time": self.time - age,
        }
        self.message = RefereeMessage(sent=self.time, command=command, **defaults | fields)


class PerceptionHarness(Simulator):
    """The realistic simulator, connected to blue's perception."""

    def __init__(self, seed=1, settings=None, **realism):
        super().__init__(FIELD_A, seed=seed, realism=REALISTIC._replace(**realism))
        self.perception = Perception(Color.BLUE, settings or Settings())
        self.world = None
        self.place_robot(Color.YELLOW, 15, Vec(0.0, 4.4))  # in the camera overlap, for the offset filter

    def step_frame(self, feedback=True, vision=lambda message: message):
        """Advance by one frame period, and update `world`. `vision` transforms each vision message."""
        self.advance(FRAME_PERIOD_S)
        reports = self.feedback(Color.BLUE)
        for message in [*map(vision, self.vision()), *(reports if feedback else ())]:
            self.perception.receive(message)
        self.world = self.perception.world(self.time)

    def run_frames(self, seconds, ours=(), theirs=(), feedback=True, vision=lambda message: message):
        """Yield the world after each frame. `ours` and `theirs` are commands, or functions of time."""
        for _ in range(round(seconds / FRAME_PERIOD_S)):
            self.step_frame(feedback, vision)
            commands = list(evaluate_at(ours, self.time))
            self.perception.commanded(self.time, commands)
            self.command(Color.BLUE, commands)
            self.command(Color.YELLOW, evaluate_at(theirs, self.time))
            if self.world:
                yield self.world

    def run_and_get_world(self, seconds, **options):
        return list(self.run_frames(seconds, **options))[-1]

    @property
    def ball(self):
        """The true ball position, extrapolated by the world's prediction horizon."""
        ball, prediction_horizon = self.truth().ball, self.perception.latency - self.realism.vision_delay
        return Vec(ball.x + ball.vx * prediction_horizon, ball.y + ball.vy * prediction_horizon)

    def get_ball_error(self):
        return self.world.ball.position.distance_to(self.ball)


@pytest.fixture
def scripted_vision():
    return ScriptedVision()


@pytest.fixture
def vision_in_play(scripted_vision):
    scripted_vision.send_command(Command.FORCE_START)
    return scripted_vision


@pytest.fixture
def create_harness():
    return PerceptionHarness


@pytest.fixture
def harness():
    return PerceptionHarness()
