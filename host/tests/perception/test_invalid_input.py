"""Random and extreme input gives a finite world, and tracking recovers afterward."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.field import FIELD_A
from golazo.model.frames import Geometry
from golazo.model.geometry import Vec


@pytest.mark.parametrize("seed", range(8))
def test_perception_stays_finite_and_recovers_from_random_input(scripted_vision, seed):
    rng = random.Random(seed)
    scripted_vision.perception.receive(
        Geometry(FIELD_A, {0: (-3.0, 0.0, 4.0), 1: (3.0, 0.0, 4.0), 2: (0.0, 0.0, 0.0)})
    )

    def sample_point():
        scale = rng.choice([0.0, 0.02, 0.1, 0.1, 0.3, 5.0, 1e30])
        return rng.gauss(0, scale), rng.gauss(0, scale)

    def sample_robots():
        return {rng.randrange(3): (*sample_point(), rng.choice([math.nan, 0.0, 3.0, 1e9])) for _ in range(2)}

    def generate_messages():
        scripted_vision.time += rng.choice([0.0] * 50 + [0.4, 100.0, -100.0])
        scripted_vision.perception.commanded(
            scripted_vision.time, [RobotCommand(0, *sample_point(), 5.0, rng.choice([0, 6]), True, 1.0)]
        )
        yield RobotFeedback(0, scripted_vision.time, rng.random() < 0.5, rng.random() < 0.5)
        for camera in range(3):
            frame = scripted_vision.create_frame(
                [sample_point() for _ in range(rng.randrange(4))], sample_robots(), sample_robots(), camera
            )
            yield replace(frame, captured=frame.captured + rng.choice([0.0] * 20 + [-0.03, 1e9, -1e9]))

    for world in scripted_vision.run_frames(15, generate_messages):
        numbers = [*world.ball.state[:6], *world.our_table.flat, *world.their_table.flat]
        assert np.isfinite(numbers).all()
    world = scripted_vision.run_frames(4, balls=[(2, 2)], ours={0: (1, 1)})[-1]
    assert world.ball.position.distance_to(Vec(2, 2)) < 0.1  # the input has biased the camera offsets
    assert (world.ball.position - world.ours[0].position).distance_to(Vec(1, 1)) < 0.002
