import math

import numpy as np
import pytest

from golazo.analysis.options import ActionType, choose, create_pass_parameters, shot
from golazo.analysis.passes import FACTOR_NAMES, IS_CHIP, SCORE, rate_passes
from golazo.model.geometry import Vec


def rate_pass(context, target, heading=0.0, receiver_time=0.0):
    passer = create_pass_parameters(context, context.ball.position, heading)
    targets = np.array([(*target, receiver_time)], dtype=float)
    [row] = rate_passes(
        passer, targets, context.world.their_table, context.shot_parameters, context.ball.model
    )
    return dict(zip(FACTOR_NAMES, row, strict=False), score=row[SCORE], is_chip=row[IS_CHIP])


def assert_lower_rating(lower, higher, factor):
    assert lower[factor] < higher[factor]
    assert lower["score"] < higher["score"]


def test_shot_factor_decreases_when_goal_is_covered(situation):
    covered = situation((3, 3), theirs=[(5.0, -0.2), (5.0, 0.2)])
    assert_lower_rating(rate_pass(covered, (3, 0)), rate_pass(situation((3, 3)), (3, 0)), "shot")


def test_lane_factor_decreases_when_opponent_moves_toward_pass_line(situation):
    stationary, moving = (situation((0, 0), theirs=[(1.5, 0.8, 0, speed)]) for speed in (0, -2.5))
    assert_lower_rating(rate_pass(moving, (3, 0)), rate_pass(stationary, (3, 0)), "lane")


def test_chip_over_nearby_opponent_requires_chipper(situation):
    with_chipper = rate_pass(situation((0, 0), theirs=[(0.8, 0)]), (3, 0))
    without_chipper = rate_pass(situation((0, 0), theirs=[(0.8, 0)], robot={"has_chipper": False}), (3, 0))
    assert with_chipper["is_chip"]
    assert_lower_rating(without_chipper, with_chipper, "chip")


def test_reception_factor_decreases_when_receiver_is_late(situation):
    context = situation((0, 0))
    assert_lower_rating(
        rate_pass(context, (3, 0), receiver_time=1.3), rate_pass(context, (3, 0)), "reception"
    )


def test_space_factor_decreases_with_opponent_behind_receiver(situation):
    marked = situation((0, 0), theirs=[(0, 3.4)])
    assert_lower_rating(rate_pass(marked, (0, 3)), rate_pass(situation((0, 0)), (0, 3)), "space")


def test_turn_factor_is_higher_for_one_touch_shot_angle(situation):
    from_behind, from_ahead = situation((0, 0)), situation((5, 2.2))
    assert_lower_rating(rate_pass(from_behind, (3, 0)), rate_pass(from_ahead, (3, 0)), "turn")


def test_pressure_factor_decreases_with_turn_angle_near_opponent(situation):
    context = situation((0, 0), theirs=[(0, -0.35)])
    assert_lower_rating(
        rate_pass(context, (3, 2), heading=math.pi), rate_pass(context, (3, 2), heading=0.6), "pressure"
    )


def test_shot_score_decreases_with_distance(situation):
    scores = [shot(situation((x, 0)), Vec(x, 0.0), 0.0).score for x in (3.0, 0.0, -4.0)]
    assert scores == sorted(scores, reverse=True)
    assert scores[-1] == 0


def test_shot_without_delay_ignores_opponent_velocity(situation):
    stationary, moving = (situation((3, 0), theirs=[(4, 0.5, 0, speed)]) for speed in (0, -2))
    assert shot(moving, Vec(3.0, 0.0), 0.0) == shot(stationary, Vec(3.0, 0.0), 0.0)


def test_shot_targets_side_that_keeper_does_not_cover(situation):
    assert -0.9 < shot(situation((3.5, 0), theirs=[(5.8, 0.3)]), Vec(3.5, 0.0), 0.0).target.y < -0.3


@pytest.mark.parametrize(
    ("theirs", "expected_type"), [([], ActionType.SHOT), ([(4.0, 1.25), (4.1, 1.45)], ActionType.PASS)]
)
def test_choose_selects_shot_for_open_goal_and_pass_for_blocked_goal(situation, theirs, expected_type):
    context = situation((3, 2), ours=[(2.9, 2), (3, -1)], theirs=theirs)
    assert choose(context, context.ours[1], context.ball.position, None).action_type is expected_type
