"""Ball tracking with false detections, gaps, kicks and chips."""

import math
import random
from dataclasses import replace

import pytest

from golazo.model.ball_model import BallModel
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import ZERO, Vec, wrap_angle


def simulate_kick(harness, position, heading, speed, chip=False):
    """Drive an opponent into the ball at `position`, and return in the frame in which the ball leaves."""
    harness.place_ball(position)
    harness.place_robot(Color.YELLOW, 2, position - Vec.polar(heading, 0.3), heading)
    for _ in harness.run_frames(2, theirs=[RobotCommand(2, 0.5, kick_speed=speed, chip=chip)]):
        if harness.ball.distance_to(position) > 0.02:
            return


def test_undetected_ball_defaults_to_the_centre(scripted_vision):
    ball = scripted_vision.run_frames(0.1, ours={0: (1, 1)})[-1].ball
    assert ball.position == ZERO
    assert ball.unseen > 60
    assert scripted_vision.perception.tracker.snapshot().ball is None


@pytest.mark.parametrize("outlier", [(1.04, 1), (1.2, 1), (-4, 3)])
@pytest.mark.parametrize("occlusion_duration", [0, 0.1, 5])
def test_single_outlier_does_not_move_the_ball(scripted_vision, outlier, occlusion_duration):
    scripted_vision.run_frames(0.5, balls=[(1, 1)])
    scripted_vision.run_frames(occlusion_duration)
    for world in scripted_vision.run_frames(0, balls=[outlier]) + scripted_vision.run_frames(0.2):
        assert (world.ball.position, world.ball.kick) == (Vec(1, 1), None)


def test_ball_is_tracked_among_19_false_detections_per_frame(scripted_vision):
    rng = random.Random(1)

    def create_frames():
        false_balls = [(rng.uniform(-6, 6), rng.uniform(-4, 4)) for _ in range(19)]
        return [scripted_vision.create_frame(false_balls + [(1, 1)] * (rng.random() > 0.3))]

    scripted_vision.run_frames(0.2, balls=[(1, 1)])
    assert all(
        world.ball.position.distance_to(Vec(1, 1)) < 0.01
        for world in scripted_vision.run_frames(5, create_frames)
    )


def test_spare_ball_does_not_replace_the_occluded_ball(scripted_vision):
    scripted_vision.run_frames(1, balls=[(1, 1), (3, 4.7)], theirs={0: (0.8, 1)})
    assert scripted_vision.run_frames(5, balls=[(3, 4.7)], theirs={0: (0.8, 1)})[-1].ball.position == Vec(
        1, 1
    )


def test_ball_inside_the_lines_replaces_a_spare_ball_detected_first(scripted_vision):
    scripted_vision.run_frames(1, balls=[(3, 4.7)])
    assert (
        scripted_vision.run_frames(0.5, balls=[(3, 4.7), (1, 1)])[-1].ball.position.distance_to(Vec(1, 1))
        < 0.001
    )


def test_relocated_ball_has_zero_velocity(scripted_vision):
    scripted_vision.run_frames(0.5, balls=[(1, 1)])
    worlds = scripted_vision.run_frames(0.1, balls=[(-3, 2)])
    assert all(world.ball.speed == 0 and world.ball.kick is None for world in worlds)
    assert worlds[2].ball.position.distance_to(Vec(-3, 2)) < 0.001


def test_ball_detected_at_5_hz_is_tracked(scripted_vision):
    def get_rolling_position(time):
        return 2 * time - BallModel().roll_deceleration * time**2 / 2, 0

    for _ in range(10):
        scripted_vision.run_frames(0, balls=[get_rolling_position])
        worlds = scripted_vision.run_frames(0.18)
    assert all(
        world.ball.position.x == pytest.approx(get_rolling_position(world.time)[0], abs=0.02)
        for world in worlds
    )
    assert worlds[-1].ball.unseen == pytest.approx(0.18, abs=0.01)


def test_undetected_ball_is_clamped_at_the_wall(scripted_vision):
    scripted_vision.run_frames(0.5, balls=[lambda time: (0, 4 * time)])
    assert scripted_vision.run_frames(3)[-1].ball.position.y == pytest.approx(4.8)


@pytest.mark.parametrize("seed", range(6))
def test_kick_is_estimated_two_frames_after_its_first_detection(create_harness, seed):
    harness, heading, speed = create_harness(seed), seed * 1.1, 2.0 + 0.7 * seed
    position = Vec.polar(heading + 3, 3.0)
    simulate_kick(harness, position, heading, speed)
    kick = harness.run_and_get_world(harness.realism.vision_delay + 3 / 60).ball.kick
    assert (kick.by_us, kick.robot, kick.chipped) == (False, 2, False)
    assert abs(wrap_angle(kick.velocity.angle - heading)) < math.radians(4)
    assert kick.velocity.length == pytest.approx(speed + 0.5, rel=0.1)
    assert kick.origin.distance_to(position) < 0.05


def test_prediction_models_sliding_and_then_rolling(harness):
    simulate_kick(harness, Vec(-5, 1), 0.0, 3.0)
    prediction = harness.run_and_get_world(0.2).ball.predict_position(2.0)
    for world in harness.run_frames(2):
        assert harness.get_ball_error() < 0.01
        assert world.ball.state.z == 0
    assert prediction.distance_to(harness.ball) < 0.15


def test_relocated_rolling_ball_is_not_classified_as_sliding(harness):
    harness.run_and_get_world(0.2)
    harness.place_ball(Vec(-5, 1), Vec(3, 0), rolling=True)
    prediction = harness.run_and_get_world(0.4).ball.predict_position(1.0)
    harness.run_and_get_world(1.0)
    assert prediction.distance_to(harness.ball) < 0.05


@pytest.mark.parametrize("seed", range(6))
def test_a_chip_is_reconstructed_in_three_dimensions(create_harness, seed):
    harness, heading = create_harness(seed), seed * 1.1
    simulate_kick(harness, Vec.polar(heading + 2.8, 3.0), heading, 4.5, chip=True)
    ball = harness.run_and_get_world(0.3).ball
    assert ball.kick.chipped
    assert ball.state.z == pytest.approx(harness.truth().ball.z, abs=0.1)
    harness.run_and_get_world(0.5)
    assert ball.predict_position(0.5).distance_to(harness.ball) < 0.15
    assert harness.run_and_get_world(1.2).ball.state.z == 0
    assert harness.get_ball_error() < 0.01


def test_chip_is_predicted_through_a_detection_gap_without_a_false_touch(harness):
    def remove_balls(message):
        return replace(message, balls=message.balls[:0]) if isinstance(message, CameraFrame) else message

    harness.place_robot(Color.BLUE, 0, Vec(-3.5, 2))  # below the trajectory
    simulate_kick(harness, Vec(-4.5, 2), 0.0, 4.5, chip=True)
    kick_time = harness.run_and_get_world(0.25).ball.kick.time
    for world in (*harness.run_frames(0.15, vision=remove_balls), *harness.run_frames(0.2)):
        assert (world.ball.kick.robot, world.ball.kick.time) == (2, pytest.approx(kick_time, abs=0.002))
    assert harness.get_ball_error() < 0.08


def test_chip_is_tracked_in_the_plane_without_camera_positions(harness):
    def remove_calibration(message):
        return Geometry(message.field) if isinstance(message, Geometry) else message

    harness.place_ball(Vec(-4, 2), Vec(3, 0), vz=3.0)
    assert all(world.ball.state.z == 0 for world in harness.run_frames(2, vision=remove_calibration))
    assert harness.get_ball_error() < 0.02


def test_friction_estimate_converges_from_a_wrong_ball_model(harness):
    def replace_ball_model(message):
        wrong_model = BallModel(slide_deceleration=5.0, roll_deceleration=0.25, rolling_speed_fraction=0.75)
        return replace(message, ball_model=wrong_model) if isinstance(message, Geometry) else message

    for shot in range(10):
        harness.place_ball(Vec(-5.5, 3.5), Vec(0, -3 - 0.2 * shot))
        model = harness.run_and_get_world(2, vision=replace_ball_model).ball.model
    assert model[:3] == pytest.approx(BallModel()[:3], rel=0.05)
