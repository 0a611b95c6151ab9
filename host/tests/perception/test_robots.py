"""Robot tracking, prediction from commands, and latency estimation."""

import math
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.model.snapshot import ID, VX, VY, X, Y


def create_sinusoidal_commands(time):
    return [RobotCommand(robot_id, math.sin(2.5 * time + robot_id), 0.0, 1.0) for robot_id in range(4)]


def place_robots(harness):
    for robot_id in range(4):
        harness.place_robot(Color.BLUE, robot_id, Vec(3 * robot_id - 4.5, -2))


def test_any_ids_from_0_to_15_are_tracked_and_others_ignored(scripted_vision):
    world = scripted_vision.run_frames(
        0.1, ours={15: (1, 0), 0: (2, 0), 16: (3, 0)}, theirs={15: (4, 0), 255: (5, 0)}
    )[-1]
    assert {robot_id: robot.position.x for robot_id, robot in world.ours.items()} == {0: 2, 15: 1}
    assert list(world.theirs) == [15]
    assert world.our_table[:, [ID, X]].tolist() == [[0, 2], [15, 1]]
    scripted_vision.perception.receive(RobotFeedback(99, scripted_vision.time, True))
    scripted_vision.perception.commanded(
        scripted_vision.time, [RobotCommand(99, 1.0), RobotCommand(0, math.nan)]
    )
    assert scripted_vision.run_frames(0.1, ours={0: (2, 0)})[-1].ours[0].position == Vec(2, 0)


def test_undetected_robot_is_extrapolated_and_then_expires(scripted_vision):
    scripted_vision.run_frames(1, theirs={3: lambda time: (time, 0)})
    robot = scripted_vision.run_frames(0.4)[-1].theirs[3]
    assert (robot.unseen, robot.position.x) == pytest.approx((0.4, 1.4), abs=0.01)
    assert scripted_vision.run_frames(0.15)[-1].theirs == {}


def test_robot_detected_at_2_hz_keeps_its_track(scripted_vision):
    for _ in range(6):
        scripted_vision.run_frames(0, theirs={3: lambda time: (time, 0)})
        worlds = scripted_vision.run_frames(0.45)
    assert all(world.theirs[3].position.x == pytest.approx(world.time, abs=0.1) for world in worlds)


def test_single_outlier_neither_creates_nor_moves_a_track(scripted_vision):
    scripted_vision.run_frames(0.5, ours={1: (0, 0)})
    for world in scripted_vision.run_frames(0, ours={1: (3, 3), 2: (1, 1)}) + scripted_vision.run_frames(
        0.2, ours={1: (0, 0)}
    ):
        assert {robot_id: robot.position for robot_id, robot in world.ours.items()} == {1: Vec(0, 0)}


def test_a_second_robot_with_the_same_id_is_ignored(scripted_vision):
    def create_frames():
        real, duplicate = (
            scripted_vision.create_frame(ours={1: (0, 0)}),
            scripted_vision.create_frame(ours={1: (3, 3)}),
        )
        return [replace(real, robots=np.vstack([duplicate.robots, real.robots]))]

    scripted_vision.run_frames(0.5, ours={1: (0, 0)})
    assert all(
        world.ours[1].position == Vec(0, 0) for world in scripted_vision.run_frames(0.5, create_frames)
    )


def test_relocated_robot_has_zero_velocity(scripted_vision):
    scripted_vision.run_frames(0.5, ours={1: (0, 0)})
    worlds = scripted_vision.run_frames(0.1, ours={1: (2, 1, 3.0)})
    assert all(world.ours[1].velocity.length == 0 for world in worlds)
    assert (worlds[-1].ours[1].position, worlds[-1].ours[1].heading) == (Vec(2, 1), pytest.approx(3.0))


def test_heading_wraps_and_ignores_missing_and_outlier_measurements(scripted_vision):
    scripted_vision.run_frames(1.5, theirs={1: lambda time: (0, 0, math.remainder(4 * time, math.tau))})
    scripted_vision.run_frames(0, theirs={1: (0, 0, math.nan)})
    robot = scripted_vision.run_frames(0, theirs={1: lambda time: (0, 0, 4 * time + 3)})[-1].theirs[1]
    assert (robot.heading, robot.spin) == pytest.approx(
        (math.remainder(4 * scripted_vision.time, math.tau), 4), abs=0.02
    )


def test_prediction_error_of_our_robots_is_below_3_mm(harness):
    place_robots(harness)
    errors = []
    for world in harness.run_frames(4, ours=create_sinusoidal_commands):
        truth, prediction_horizon = (
            harness.truth().robots[:4],
            harness.perception.latency - harness.realism.vision_delay,
        )
        errors.append(world.our_table[:, [X, Y]] - truth[:, [X, Y]] - truth[:, [VX, VY]] * prediction_horizon)
    assert np.sqrt(np.mean(np.square(errors[60:]).sum(axis=2))) < 0.003


def test_command_affects_the_prediction_before_any_detection(harness):
    place_robots(harness)
    harness.run_and_get_world(0.5, ours=[RobotCommand(0)])
    world = harness.run_and_get_world(3 / 60, ours=lambda time: [RobotCommand(0, 3 * (time - 0.5))])
    assert world.ours[0].velocity.x == pytest.approx(0.1, abs=0.03)


def test_blocked_robot_is_estimated_as_stationary(harness):
    harness.place_robot(Color.BLUE, 0, Vec(2, 4.2), math.pi / 2)
    robot = harness.run_and_get_world(1.0, ours=[RobotCommand(0, 1.0)]).ours[0]
    assert robot.position.y == pytest.approx(harness.truth().robots[0, Y], abs=0.01)
    assert robot.velocity.length < 0.1


@pytest.mark.parametrize(("vision_delay", "initial_latency"), [(0.035, 0.12), (0.09, 0.05), (0.015, 0.05)])
def test_latency_estimate_converges(create_harness, vision_delay, initial_latency):
    harness = create_harness(
        settings=Settings(perception={"latency": initial_latency}), vision_delay=vision_delay
    )
    place_robots(harness)
    harness.run_and_get_world(20, ours=create_sinusoidal_commands)
    actuation_delay = 0.011
    assert harness.perception.latency == pytest.approx(vision_delay + actuation_delay, abs=0.006)


def test_unresponsive_robots_do_not_change_the_latency_estimate(scripted_vision):
    for _ in range(600):
        scripted_vision.run_frames(0, ours=dict.fromkeys(range(4), (0, 0)))
        scripted_vision.perception.commanded(
            scripted_vision.time, create_sinusoidal_commands(scripted_vision.time)
        )
    assert scripted_vision.perception.latency < 0.01
