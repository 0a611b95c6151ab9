import math

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import Vec
from golazo_tools.simulator.realism import PERFECT, REALISTIC

BLUE, YELLOW = Color


def collect_frames(simulator, duration_s):
    simulator.advance(duration_s)
    return [message for message in simulator.vision() if isinstance(message, CameraFrame)]


def test_perfect_camera_reports_ground_truth_without_delay(simulator):
    simulator.place_robot(YELLOW, 15, Vec(-6.4, 4.6), 1.0)
    simulator.advance(0.001)
    geometry, frame = simulator.vision()
    assert isinstance(geometry, Geometry)
    assert geometry.field == simulator.field
    assert frame.robots[:, :5] == pytest.approx(np.array([[BLUE, 0, 0, 0, 0], [YELLOW, 15, -6.4, 4.6, 1.0]]))
    assert frame.balls[:, :2].tolist() == [[0, 4]]
    assert simulator.vision() == []


def test_realistic_cameras_have_configured_noise_loss_and_offsets(create_simulator):
    simulator = create_simulator(REALISTIC)
    frames = collect_frames(simulator, 60)
    for camera, offset in ((0, -0.02), (1, 0.02)):
        camera_frames = [frame for frame in frames if frame.camera == camera]
        robots = np.concatenate([frame.robots for frame in camera_frames])
        balls = np.concatenate([frame.balls for frame in camera_frames])
        assert len(camera_frames) == pytest.approx(3600, rel=0.01)
        assert robots[:, 2].mean() == pytest.approx(offset, abs=1e-4)
        is_misread = robots[:, 1] != np.median(robots[:, 1])
        assert is_misread.mean() == pytest.approx(0.007, abs=0.004)
        assert robots[~is_misread, 2:5].std(axis=0) == pytest.approx([0.0013, 0.0013, 0.01], rel=0.05)
        assert np.median([frame.sent - frame.received for frame in camera_frames]) == pytest.approx(
            0.145 * camera, abs=0.001
        )
        assert len(robots) / len(camera_frames) == pytest.approx(0.98, abs=0.007)
        assert np.sum(balls[:, 1] > 3) / len(camera_frames) == pytest.approx(0.95, abs=0.01)
    assert 1 <= sum(np.sum(frame.balls[:, 1] < 1) for frame in frames) <= 30  # false balls
    assert len({round(frame.captured, 4) for frame in frames}) > 0.9 * len(frames)  # unsynchronized


def test_frame_latency_exceeds_stated_delay(create_simulator):
    simulator = create_simulator(PERFECT._replace(vision_delay=0.035, stated_delay=0.010))
    simulator.place_ball(Vec(0, 2), Vec(2, 0), rolling=True)
    frame = collect_frames(simulator, 0.035 + 1 / 60)[-1]
    assert frame.sent - frame.captured == pytest.approx(0.010)
    assert frame.balls[0, 0] / 2 == pytest.approx(frame.received - 0.035, abs=1e-4)


@pytest.mark.parametrize("cameras", [1, 2, 4, 8])
def test_cameras_cover_all_field_corners(create_simulator, cameras):
    simulator = create_simulator(PERFECT._replace(cameras=cameras))
    for id, (x, y) in enumerate([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        simulator.place_robot(YELLOW, id, Vec(6.5 * x, 4.7 * y))
    frames = collect_frames(simulator, 0.04)
    assert {frame.camera for frame in frames} == set(simulator.geometry.cameras) == set(range(cameras))
    assert len({(row[0], row[1]) for frame in frames for row in frame.robots}) == 5


@pytest.mark.parametrize(("heading", "is_visible"), [(0.0, False), (math.pi, True)])
def test_robot_occludes_ball_on_side_away_from_camera(create_simulator, heading, is_visible):
    simulator = create_simulator(PERFECT._replace(occlusion=True))
    simulator.place_robot(BLUE, 0, Vec(2, 0), heading)
    simulator.place_ball(Vec(2, 0) + Vec.polar(heading, 0.1))
    assert len(collect_frames(simulator, 0.001)[0].balls) == is_visible


def test_airborne_ball_is_projected_away_from_camera(simulator):
    simulator.place_ball(Vec(3, 0), z=1.0)
    assert collect_frames(simulator, 0.001)[0].balls[0, 0] == pytest.approx(4.0, abs=0.01)


def test_radio_drops_commands_and_replies_at_configured_rates(create_simulator):
    simulator = create_simulator(REALISTIC)
    simulator.run_commands(15)
    replies = simulator.feedback(BLUE)
    assert len(replies) / 900 == pytest.approx(0.97 * 0.9, abs=0.03)
    assert replies[0].received >= 0.006
    assert simulator.feedback(BLUE) == simulator.feedback(YELLOW) == []


def test_invalid_commands_are_dropped_and_extreme_speeds_are_clamped(simulator):
    simulator.command(BLUE, [RobotCommand(99, 1.0), RobotCommand(-1, 1.0), RobotCommand(0, math.nan)])
    simulator.advance(0.05)
    assert not simulator.blue_robot[:6].any()
    simulator.run_commands(1.0, forward=1e300)
    assert 0 < simulator.blue_robot[3] < 6


def test_placement_with_invalid_id_or_position_raises(simulator):
    with pytest.raises(UserError, match="0 to 15"):
        simulator.place_robot(BLUE, 16, Vec(0, 0))
    with pytest.raises(UserError, match="finite"):
        simulator.place_ball(Vec(math.nan, 0))


def test_removed_robot_has_no_detections_or_collisions(simulator):
    simulator.remove_robot(BLUE, 0)
    simulator.place_ball(Vec(-0.3, 0), Vec(2, 0))
    assert not any(len(frame.robots) for frame in collect_frames(simulator, 0.5))
    assert simulator.ball.x > 0.3


def test_result_depends_only_on_seed_when_simulators_are_interleaved(create_simulator):
    def run_simulators(simulators):
        for simulator in simulators:
            simulator.place_ball(Vec(0.3, 0))
        for _ in range(20):
            for simulator in simulators:
                simulator.run_commands(0.05, forward=1.0, kick_speed=3.0)
        return [
            (simulator.ball, collect_frames(simulator, 0.1)[-1].robots.tolist()) for simulator in simulators
        ]

    (expected,) = run_simulators([create_simulator(REALISTIC, seed=7)])
    other_seed, same_seed = run_simulators(
        [create_simulator(REALISTIC, seed=8), create_simulator(REALISTIC, seed=7)]
    )
    assert expected == same_seed != other_seed
