import random

from golazo.analysis.outlet import select_outlet
from golazo.analysis.sectors import is_valid_pass_target
from golazo.model.field import FIELD_A
from golazo.model.geometry import Vec


def test_outlet_is_ahead_of_the_ball_without_opponents(situation):
    assert select_outlet(situation((-3, 1)), Vec(-3, 1), None).x > -1


def test_outlet_is_in_the_field_with_a_free_lane(situation):
    rng = random.Random(1)
    for _ in range(100):
        ball = Vec(rng.uniform(-4, 3), rng.uniform(-3, 3))
        blocker = ball.toward(FIELD_A.their_goal, rng.uniform(0.5, 2.5))
        outlet = select_outlet(situation(tuple(ball), theirs=[tuple(blocker)]), ball, None)
        assert is_valid_pass_target(FIELD_A, outlet)
        assert blocker.distance_to_segment(ball, outlet) > 0.2


def test_outlet_is_retained_until_it_is_blocked_or_out_of_range(situation):
    ball, current = Vec(-2, 0), Vec(0.3, 1)
    assert select_outlet(situation((-2, 0)), ball, current) == current
    assert select_outlet(situation((-2, 0), theirs=[(-0.5, 0.65)]), ball, current) != current
    assert select_outlet(situation((-4, 0)), Vec(-4, 0), current) != current
