"""Closed-loop motion tests with the realistic simulator, perception and the referee."""

import math

import pytest

from golazo.model.color import Color
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.referee import Command
from golazo.motion.order import Order
from golazo_tools.arena.conditions import no_fouls
from golazo_tools.arena.drills.registry import DRILLS
from golazo_tools.arena.drills.simulated import step_without_stoppages
from golazo_tools.arena.drills.trial import DrillConfig


def send_all_to_ball(world, settings):
    """Return orders that send every robot to kick the ball, regardless of the game phase."""
    ball = world.ball.position
    return {
        id: Order(ball, robot.position.angle_to(ball), ball_clearance=None, kick_speed=8, dribble=1)
        for id, robot in world.ours.items()
    }


@pytest.mark.parametrize("seed", [0, 1])
def test_crossing_drill_with_eleven_opponents_succeeds(seed):
    assert DRILLS["crossing"](seed, DrillConfig()).is_success


def test_fast_move_with_rotation_stays_on_line_and_ends_at_rest(scene):
    scene.ball(at=(0, 3))
    scene.ours(1, at=(1, 0), heading=0.5)
    scene.strategy = lambda world, settings: {1: Order(Vec(4, 0), 3.0)}
    rehearsal = scene.run(2.3, always=[lambda rehearsal: abs(rehearsal.ours(1).position.y) < 0.025])
    rest_position = rehearsal.ours(1).position
    assert rest_position.distance_to(Vec(4, 0)) < 0.03  # the cameras have an offset of 0.02 m
    for _ in step_without_stoppages(rehearsal, 1):
        assert rehearsal.ours(1).position.distance_to(rest_position) < 0.004
        assert abs(wrap_angle(rehearsal.ours(1).heading - 3.0)) < 0.015


@pytest.mark.parametrize(
    "command",
    [Command.STOP, Command.DIRECT_FREE_YELLOW, Command.PREPARE_KICKOFF_YELLOW, Command.BALL_PLACEMENT_YELLOW],
)
def test_rule_ignoring_strategy_commits_no_foul_during_opponent_restart(scene, command):
    ball = (0, 0) if command is Command.PREPARE_KICKOFF_YELLOW else (3.3, 1)
    scene.ball(at=ball)
    for id in range(1, 7):
        scene.ours(id, at=Vec(*ball) + Vec.polar(id, 0.7 + id * 0.2))
    scene.theirs(1, at=(5, -3))
    scene.strategy = send_all_to_ball
    scene.command(command, target=(-1, 0) if command is Command.BALL_PLACEMENT_YELLOW else None)
    rehearsal = scene.run(4.5, always=[no_fouls])
    assert not rehearsal.touched(Color.BLUE)


@pytest.mark.parametrize("ball", [(0.9, 0), (0, 3)])
def test_long_contest_does_not_push_opponent_or_overheat_motors(scene, ball):
    scene.ball(at=ball)
    scene.ours(1, at=(-1, 0))
    scene.theirs(1, at=(1, 0), heading=math.pi)
    scene.strategy = lambda world, settings: {1: Order(Vec(1, 0), 0, ball_clearance=None, contests=True)}
    rehearsal = scene.start()
    for _ in step_without_stoppages(rehearsal, 40):
        assert rehearsal.match.simulator.get_winding_temperature(Color.BLUE, 1) < 105
    assert not rehearsal.fouls
    assert rehearsal.theirs(1).position.distance_to(Vec(1, 0)) < 0.15
