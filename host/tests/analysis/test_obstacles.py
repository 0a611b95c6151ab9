import math
import random

import pytest

from golazo.analysis.obstacles import compute_teammate_gap
from golazo.model.geometry import Vec


def test_opponent_clearance_is_the_minimum_distance_to_the_segment(situation):
    rng = random.Random(1)
    for _ in range(100):
        start, end, *opponents = (
            Vec(rng.uniform(-5, 5), rng.uniform(-4, 4)) for _ in range(rng.randint(2, 7))
        )
        context = situation((0, 0), theirs=[tuple(opponent) for opponent in opponents])
        expected = min((opponent.distance_to_segment(start, end) for opponent in opponents), default=math.inf)
        assert context.compute_opponent_clearance(start, end) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("teammate", "delay", "receiver_id", "is_hit"),
    [
        ((0.5, 0.1), 0.0, 3, True),
        ((0.5, 0.1), 0.0, 2, False),
        ((0.5, 0.3), 0.0, 3, False),
        ((-0.5, 0.0), 0.0, 3, False),
        ((1.5, 0.0), 0.0, 3, False),
        ((0.5, 0.3, 0.0, -1.5), 0.2, 3, True),
        ((0.5, 0.0, 0.0, -1.5), 0.2, 3, False),
    ],
)
def test_kick_hits_a_teammate_that_will_be_on_its_line(situation, teammate, delay, receiver_id, is_hit):
    our_table = situation((0, 0), ours=[(0.1, 0), teammate]).world.our_table
    assert (compute_teammate_gap(0j, 1 + 0j, delay, our_table, 1, receiver_id) < 0) == is_hit
