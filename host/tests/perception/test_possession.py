"""Ball possession, occlusion by robots, and the prediction of our kicks."""

import math

import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.geometry import Vec

DRIBBLER_OFFSET_M = 0.0965
OCCLUDED_POSITION = Vec(4.5, 2.0)  # of a robot that faces away from its camera


def create_message_source(scripted_vision, is_beam_broken, can_kick=True, **detections):
    return lambda: [
        scripted_vision.create_frame(**detections),
        RobotFeedback(0, scripted_vision.time, is_beam_broken, can_kick),
    ]


def establish_possession(scripted_vision):
    scripted_vision.run_frames(
        0.5, create_message_source(scripted_vision, True, balls=[(DRIBBLER_OFFSET_M, 0)], ours={0: (0, 0)})
    )
    return scripted_vision.time


@pytest.mark.parametrize(
    ("color", "feedback"), [(Color.BLUE, True), (Color.BLUE, False), (Color.YELLOW, False)]
)
def test_occluded_ball_moves_with_the_dribbler(harness, color, feedback):
    harness.place_ball(OCCLUDED_POSITION)
    harness.place_robot(color, 0, OCCLUDED_POSITION - Vec.polar(0.9, 0.5), 0.9)
    side = "ours" if color is Color.BLUE else "theirs"
    world = harness.run_and_get_world(3, feedback=feedback, **{side: [RobotCommand(0, 0.4, dribble=1.0)]})
    assert world.ball.unseen > 1.5
    assert harness.get_ball_error() < 0.02
    assert world.ball.speed == pytest.approx(0.4, abs=0.2)
    assert getattr(world, side)[0].has_ball


def test_occluded_ball_is_not_moved_by_a_passing_robot(scripted_vision):
    scripted_vision.run_frames(0.5, balls=[(0, 4.4)], theirs={0: (-0.5, 4.25)})
    for world in scripted_vision.run_frames(2, theirs={0: lambda time: (time / 2 - 0.75, 4.25)}):
        assert world.ball.position == Vec(0, 4.4)
        assert not world.theirs[0].has_ball


def test_unobserved_carry_distance_of_an_opponent_is_limited(scripted_vision):
    scripted_vision.run_frames(0.5, balls=[(DRIBBLER_OFFSET_M, 0)], theirs={0: (0, 0)})
    world = scripted_vision.run_frames(8, theirs={0: lambda time: (0.25 - time / 2, 0)})[-1]
    assert -2 < world.ball.position.x < -1
    assert not world.theirs[0].has_ball


def test_clear_beam_releases_the_ball(scripted_vision):
    start = establish_possession(scripted_vision)
    world = scripted_vision.run_frames(
        2, create_message_source(scripted_vision, False, ours={0: lambda time: ((start - time) / 2, 0)})
    )[-1]
    assert world.ball.position.distance_to(Vec(DRIBBLER_OFFSET_M, 0)) < 0.1
    assert not world.ours[0].has_ball


def test_brief_beam_dropout_keeps_possession(scripted_vision):
    establish_possession(scripted_vision)
    worlds = scripted_vision.run_frames(
        0.4, create_message_source(scripted_vision, False, balls=[(DRIBBLER_OFFSET_M, 0)], ours={0: (0, 0)})
    )
    assert all(world.ours[0].has_ball for world in worlds[:6])
    assert not worlds[-1].ours[0].has_ball


def test_broken_beam_keeps_possession_without_a_distance_limit(scripted_vision):
    start = establish_possession(scripted_vision)
    world = scripted_vision.run_frames(
        8, create_message_source(scripted_vision, True, ours={0: lambda time: ((start - time) / 2, 0)})
    )[-1]
    assert world.ball.position.x == pytest.approx(DRIBBLER_OFFSET_M - 4, abs=0.005)


def test_possession_without_a_beam_comes_from_vision(scripted_vision):
    world = scripted_vision.run_frames(
        1, create_message_source(scripted_vision, False, balls=[(DRIBBLER_OFFSET_M, 0)], ours={0: (0, 0)})
    )[-1]
    assert world.ours[0].has_ball


def test_stuck_beam_does_not_relocate_the_ball(scripted_vision):
    worlds = scripted_vision.run_frames(
        0.5, create_message_source(scripted_vision, True, balls=[(2, 2)], ours={0: (0, 0)})
    )
    worlds += scripted_vision.run_frames(3, create_message_source(scripted_vision, True, ours={0: (0, 0)}))
    assert all(world.ball.position == Vec(2, 2) and not world.ours[0].has_ball for world in worlds)


def test_ball_stays_when_a_robot_reverses_with_its_dribbler_off(harness):
    harness.place_ball(OCCLUDED_POSITION)
    harness.place_robot(Color.BLUE, 0, OCCLUDED_POSITION - Vec.polar(0.9, 0.4), 0.9)
    harness.run_and_get_world(2, ours=[RobotCommand(0, 0.2, dribble=1.0)])
    harness.run_and_get_world(0.3, ours=[RobotCommand(0, dribble=1.0)])
    harness.run_and_get_world(0.3, ours=[RobotCommand(0)])
    assert max(harness.get_ball_error() for _ in harness.run_frames(1, ours=[RobotCommand(0, -0.3)])) < 0.025


def test_predicted_ball_stops_at_the_receivers_dribbler(harness):
    harness.place_robot(Color.BLUE, 0, Vec(-2, 0), math.pi)
    harness.place_ball(Vec(-3, 0), Vec(1.4, 0), rolling=True)
    worlds = list(harness.run_frames(1.2, ours=[RobotCommand(0, dribble=1.0)]))
    assert max(world.ball.position.x for world in worlds) == pytest.approx(-2 - DRIBBLER_OFFSET_M, abs=0.015)
    assert worlds[-1].ours[0].has_ball


@pytest.mark.parametrize("chip", [False, True])
def test_own_kick_is_predicted_immediately(harness, chip):
    harness.place_robot(Color.BLUE, 0, Vec(-4, 1))
    harness.place_ball(Vec(-4 + DRIBBLER_OFFSET_M + 0.003, 1))
    assert harness.run_and_get_world(0.5, ours=[RobotCommand(0, dribble=1.0)]).ours[0].has_ball
    harness.run_and_get_world(1 / 60, ours=[RobotCommand(0, kick_speed=4.0, chip=chip)])
    for world in harness.run_frames(0.4, ours=[RobotCommand(0)]):
        assert (world.ball.kick.by_us, world.ball.kick.robot, world.ball.kick.chipped) == (True, 0, chip)
        assert not world.ours[0].has_ball
        assert harness.get_ball_error() < 0.05


def test_predicted_kick_is_cancelled_if_it_does_not_occur(scripted_vision):
    establish_possession(scripted_vision)
    scripted_vision.perception.commanded(scripted_vision.time, [RobotCommand(0, kick_speed=4.0)])
    worlds = scripted_vision.run_frames(
        0.1, create_message_source(scripted_vision, True, balls=[(DRIBBLER_OFFSET_M, 0)], ours={0: (0, 0)})
    )
    assert worlds[-1].ball.kick is None
    assert worlds[-1].ball.position.distance_to(Vec(DRIBBLER_OFFSET_M, 0)) < 0.003
    assert worlds[-1].ours[0].has_ball


def test_discharged_kicker_is_reported_and_predicts_no_kick(scripted_vision):
    detections = {"balls": [(DRIBBLER_OFFSET_M, 0)], "ours": {0: (0, 0)}}
    assert (
        not scripted_vision.run_frames(
            0.5, create_message_source(scripted_vision, True, can_kick=False, **detections)
        )[-1]
        .ours[0]
        .can_kick
    )
    scripted_vision.perception.commanded(scripted_vision.time, [RobotCommand(0, kick_speed=4.0)])
    assert scripted_vision.perception.world(scripted_vision.time + 0.01).ball.kick is None
