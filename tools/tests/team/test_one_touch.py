import math

import pytest

from golazo.model.geometry import Vec
from golazo_tools.arena.conditions import goal_for, has_ball, no_fouls, touches_ball


def test_receiver_runs_at_the_ball_to_shoot_past_its_marker(scene):
    scene.ball(at=(5.3, 2.6)).kicked(toward=(3.4, -0.8), speed=5.0)
    scene.ours(4, at=(3.35, -0.87), heading=0.6)
    scene.theirs(0, at=(5.8, -0.5), keeper=True)
    scene.theirs(1, at=(3.95, -0.7))
    run = scene.run(seconds=1.5, always=[no_fouls], until=touches_ball(4))
    assert run.ours(4).velocity.y > 0.6
    run.match.play(0.1)
    assert run.ball_velocity.x > 4.5
    assert run.ball.y > -0.6  # from where the receiver waited, the marker covers the goal


@pytest.mark.parametrize("side", [1, -1])
def test_chip_is_shot_with_one_touch(scene, side):
    scene.ball(at=(5.3, 2.8 * side)).chipped(toward=(3.3, -0.8 * side), speed=4.9)
    scene.ours(4, at=(3.2, -0.9 * side), heading=0.6 * side)
    run = scene.run(seconds=3, always=[no_fouls], until=goal_for)
    assert run.touches[-1].time - run.touches[0].time < 0.05


@pytest.mark.parametrize(("heading", "side"), [(2.8, 1), (3.35, -1)])
def test_keeper_moves_toward_the_aim_of_a_one_touch_shooter(scene, heading, side):
    position = Vec(-3.2, 0.0) - Vec.polar(heading, 0.09)
    scene.ball(at=(-5.5, 3.2)).kicked(toward=(-3.2, 0), speed=4.5)
    scene.ours(0, at=(-5.5, 0), keeper=True)
    scene.theirs(1, at=tuple(position), heading=heading)
    run = scene.run(seconds=2, until=lambda run: run.ball.y < 0.2)
    assert run.ours(0).position.y * side > 0.1


@pytest.mark.parametrize("distance", [2.6, 2.9, 3.2])
def test_receiver_under_a_hop_moves_to_where_the_chip_is_low(scene, distance):
    scene.ball(at=(-3, 1)).chipped(toward=(3, 1), speed=4.8)
    scene.ours(1, at=(distance - 3, 1), heading=math.pi)
    scene.run(seconds=3, until=has_ball(1), at_end=[lambda run: run.touches[0].location.x > 0.1])
