import copy
import pickle

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo_tools.simulator.simulator import Simulator


def run_scenario(simulator):
    simulator.place_ball(Vec(1.0, 0.0), Vec(2.0, 0.0))
    simulator.place_robot(Color.YELLOW, 2, Vec(-2.0, 1.0))
    simulator.command(Color.YELLOW, [RobotCommand(2, forward=1.0)])
    simulator.advance(0.3)
    return simulator.truth(), [
        frame.robots.tolist() for frame in simulator.vision() if hasattr(frame, "robots")
    ]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda simulator: pickle.loads(pickle.dumps(simulator))]
)
def test_duplicate_is_independent_and_continues_identically(duplicate):
    original = Simulator(FIELD_B, seed=1)
    original.place_robot(Color.BLUE, 0, Vec(-1.0, 0.0))
    original.advance(0.1)
    original.command(Color.BLUE, [RobotCommand(0, forward=1.0)])

    actual, actual_frames = run_scenario(duplicate(original))
    assert (original.time, original.truth().ball.x, len(original.truth().robots)) == (0.1, 0.0, 1)
    expected, expected_frames = run_scenario(original)
    assert actual.ball == expected.ball
    assert actual.ball.x > 1.3
    assert np.array_equal(actual.robots, expected.robots)
    assert actual_frames == expected_frames
