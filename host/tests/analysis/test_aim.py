import math
import random

import pytest

from golazo.analysis.aim import AimLimits, find_aim
from golazo.model.geometry import Vec
from golazo.model.snapshot import VY

ANY_DIRECTION = AimLimits(0.0, math.pi)
ORIGIN = Vec(4.0, 0.0)


@pytest.mark.parametrize("side", [1, -1])
def test_shot_is_aimed_at_the_post_away_from_the_keeper(situation, side):
    aim = find_aim(situation((4, 0), theirs=[(5.6, 0.1 * side)]), ORIGIN, 0.0, ANY_DIRECTION)
    assert -0.86 < aim.target.y * side < -0.5
    assert aim.margin > 0.3


@pytest.mark.parametrize("side", [1, -1])
def test_shot_is_aimed_against_the_motion_of_the_keeper(situation, side):
    context = situation((4, 0), theirs=[(5.6, -0.1 * side)])
    context.world.their_table[0, VY] = side
    assert find_aim(context, ORIGIN, 0.25, ANY_DIRECTION).target.y * side < 0


def test_margin_is_negative_behind_a_blocker(situation):
    assert find_aim(situation((4, 0), theirs=[(4.2, 0)]), ORIGIN, 0.0, ANY_DIRECTION).margin < 0


def test_aim_is_inside_the_goal_and_the_limits(situation):
    rng, aim_count = random.Random(1), 0
    for _ in range(200):
        origin = Vec(rng.uniform(0, 6.2), rng.uniform(-4, 4))
        limits = AimLimits(rng.uniform(-1, 1), rng.uniform(0.1, 1), rng.uniform(-2, 2), 1.15)
        context = situation(origin, theirs=[(rng.uniform(3, 6), rng.uniform(-2, 2)) for _ in range(4)])
        if aim := find_aim(context, origin, rng.random(), limits):
            aim_count += 1
            direction = origin.angle_to(aim.target)
            assert abs(aim.target.y) < 0.9
            assert abs(direction - limits.direction) < limits.max_turn + 1e-9
            assert abs(direction - limits.source_direction) < limits.max_deflection + 1e-9
    assert aim_count > 20


@pytest.mark.parametrize("side", [1, -1])
def test_shot_is_not_aimed_at_a_teammate(situation, side):
    context = situation((3, 0), ours=[(2.9, 0), (4, 0.18 * side)], theirs=[(5.7, -0.1 * side)])
    aim = find_aim(context, Vec(3.0, 0.0), 0.0, ANY_DIRECTION)
    assert Vec(4, 0.18 * side).distance_to_segment(Vec(3, 0), aim.target) > 0.12
