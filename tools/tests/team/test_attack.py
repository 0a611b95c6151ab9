import math

import pytest

from golazo.analysis.options import ActionType, BallAction
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.plays.play import Playbook
from golazo.plays.strategies import DEFAULT_PLAYS
from golazo.tactics.attacker import Attacker
from golazo_tools.arena.conditions import (
    ball_in_field,
    goal_for,
    has_ball,
    no_fouls,
    pass_completed,
    they_touch_ball,
    touches_ball,
)
from golazo_tools.arena.scene import Scene


@pytest.mark.parametrize("start", [(2, 0), (3.8, 0.5), (3, -1.5)])
def test_single_attacker_scores_from_any_side_of_ball(scene, start):
    scene.ball(at=(3, 0.5))
    scene.ours(3, at=start)
    scene.theirs(0, at=(5.8, 0.3), keeper=True)
    scene.run(seconds=4, always=[no_fouls], eventually=[goal_for], until=goal_for)


def test_attacker_scores_without_dribbler(scene):
    scene.settings = Settings(robot={"has_dribbler": False})
    scene.ball(at=(3, 1)).rolling(toward=(3, -1), speed=0.8)
    scene.ours(3, at=(2, 2))
    scene.run(seconds=5, always=[no_fouls], until=goal_for)


def test_blocked_attacker_passes_and_receiver_scores(scene):
    scene.ball(at=(3.5, 2.5))
    scene.ours(1, at=(3.2, 2.8))
    scene.ours(2, at=(-4, 0))
    scene.ours(3, at=(3, -1))
    for robot_id, position in enumerate([(4.1, 2.05), (4.0, 1.85), (4.25, 1.95)], 1):
        scene.theirs(robot_id, at=position)
    scene.run(seconds=8, always=[no_fouls], eventually=[pass_completed], until=goal_for)


def test_cross_is_redirected_into_goal(scene):
    scene.ball(at=(5, 2.5)).kicked(toward=(3, -0.5), speed=4.5)
    scene.ours(4, at=(3, -0.6), heading=0.5)
    scene.run(seconds=2.2, always=[no_fouls], until=goal_for)


def test_pass_from_behind_is_received(scene):
    scene.ball(at=(-4, 2)).kicked(toward=(-1, 0), speed=4.5)
    scene.ours(4, at=(-1, 0.5), heading=math.pi / 2)
    scene.run(seconds=2, eventually=[has_ball(4)])


def test_receding_ball_is_intercepted_inside_field(scene):
    scene.ball(at=(0, 1)).rolling(toward=(0, 4), speed=1.8)
    scene.ours(4, at=(-0.5, 0.5))
    scene.run(seconds=3, always=[ball_in_field], until=touches_ball(4))


def test_pass_is_chipped_over_row_of_opponents(scene):
    scene.ball(at=(-1, 0))
    scene.ours(1, at=(-1.3, 0))
    scene.ours(2, at=(-4, 0))
    scene.ours(3, at=(2, 0))
    for robot_id in range(1, 12):
        scene.theirs(robot_id, at=(-0.2, 0.2 * (robot_id - 6)))
    scene.run(seconds=6, always=[no_fouls, ~they_touch_ball()], until=touches_ball(3))


def test_dribbling_across_half_the_field_commits_no_foul(scene):
    scene.ball(at=(-3, 1))
    scene.ours(1, at=(-3.4, 1))
    scene.theirs(0, at=(5.8, 0), keeper=True)
    run = scene.run(seconds=12, always=[no_fouls], until=goal_for)
    assert len(run.touches) > 3


def test_attacker_shields_ball_from_adjacent_opponent(scene):
    scene.ball(at=(2.5, 0))
    scene.ours(1, at=(2.6, 0), heading=math.pi)
    scene.theirs(1, at=(2.5, 0.21), heading=-math.pi / 2)
    scene.run(seconds=4, always=[no_fouls, ~they_touch_ball()], until=goal_for)


@pytest.mark.parametrize("speed", [1.2, 1.6, 2.0])
def test_ball_rolling_toward_our_goal_is_reversed_within_distance_limit(scene, speed):
    scene.ball(at=(2.5, 2)).rolling(toward=(-6, 1), speed=speed)
    scene.ours(1, at=(3, 2.06), heading=math.pi, velocity=(-1.5, -0.2))
    scene.theirs(1, at=(3.8, 3))
    is_ball_reversed = lambda run: run.ball_velocity.x > 1  # noqa: E731
    scene.run(
        seconds=5, always=[no_fouls, lambda run: run.ball.x > 2.5 - 2.2 * speed], until=is_ball_reversed
    )


def test_robot_reversing_ahead_of_ball_receives_it(scene):
    scene.ball(at=(-1, 2)).rolling(toward=(-1, 4), speed=2.0)
    scene.ours(1, at=(-1, 2.3), heading=-math.pi / 2, velocity=(0, 2.0))
    scene.run(seconds=2, always=[ball_in_field], until=has_ball(1))


def test_cushioning_limits_rebound_of_fast_pass(scene):
    scene.ball(at=(-2, 0)).kicked(toward=(1, 0), speed=4.7)
    scene.ours(1, at=(1, 0), heading=math.pi)
    is_rebound_small = lambda run: not run.touches or run.ball.distance_to(run.ours(1).position) < 0.135  # noqa: E731
    scene.run(seconds=1.3, always=[is_rebound_small], eventually=[has_ball(1)])


def test_shots_while_turning_have_no_direction_bias():
    def measure_direction_error(seed):
        scene, side = Scene(seed=seed), (-1) ** seed
        shot = BallAction(ActionType.SHOT, 1.0, Vec(6, 0), 6.0, tolerance=0.03)
        scene.strategy = Playbook(DEFAULT_PLAYS, attacker=Attacker(lambda *_: shot))
        scene.ball(at=(0.5, 2 * side)).kicked(toward=(2, 0), speed=4.0)
        scene.ours(1, at=(2, 0), heading=2.2 * side)
        run = scene.run(seconds=4, until=lambda run: run.ball.x > 5.5)
        return side * run.ball.y / 3.5

    assert abs(sum(map(measure_direction_error, range(10))) / 10) < 0.02
