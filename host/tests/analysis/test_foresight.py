import random

import pytest
from pydantic import ValidationError

from golazo.analysis.foresight import choose_ahead
from golazo.analysis.options import ActionType
from golazo.analysis.pass_interception import PassPath, compute_interception_risks
from golazo.model.geometry import Vec
from golazo.model.settings import Settings


def select_action(context):
    return choose_ahead(context, context.ours[1], context.ball.position, None)


def find_pass(context):
    action = select_action(context)
    return next(item for item in (action, *action.alternatives) if item.action_type is ActionType.PASS)


def test_pass_probability_falls_with_each_opponent_near_the_receiver(situation):
    markers = [(0.6, 0.3), (0.6, -0.3), (1.0, 0.9), (1.0, -0.9)]
    free, marked = (
        find_pass(situation((-2, 0), ours=[(-2.1, 0), (1, 0)], theirs=theirs)).factors["probability"]
        for theirs in ([], markers)
    )
    assert free > 0.75
    assert marked < free - 0.15


def test_pass_over_a_line_of_opponents_is_chipped(situation):
    context = situation((-2, 0), ours=[(-2.1, 0), (2, 0)], theirs=[(-1, y / 5) for y in range(-3, 4)])
    assert find_pass(context).chip


@pytest.mark.parametrize(("opponent_x", "expected_risk"), [(4.1, 0), (4.3, 1)])
def test_only_the_keeper_intercepts_in_the_defense_area(situation, opponent_x, expected_risk):
    context = situation((4.7, 2.5), theirs=[(opponent_x, -0.3)])
    path = PassPath(4.7 + 2.5j, 4.7 - 2.4j, speed=4.5, hop_length=0.0, delay=0.0)
    risks = compute_interception_risks(path, context.world.their_table, 4.2 + 1.8j, context.ball.model)
    assert risks[1] == expected_risk


def test_selection_is_mirror_symmetric(situation):
    rng = random.Random(1)
    for _ in range(30):
        ours, theirs = ([(rng.uniform(-3, 4), rng.uniform(-3, 3)) for _ in range(4)] for _ in range(2))
        ball = ours[0][0] + 0.1, ours[0][1]
        scores = [
            select_action(
                situation(
                    (ball[0], side * ball[1]),
                    ours=[(x, side * y) for x, y in ours],
                    theirs=[(x, side * y) for x, y in theirs],
                )
            ).score
            for side in (1, -1)
        ]
        assert scores[0] == pytest.approx(scores[1], abs=1e-6)


def test_weights_in_the_settings_replace_the_shipped_ones(situation):
    strategy = {"model": {"shot": {"bias": -30.0}, "score_after_miss": {"bias": -30.0}}}
    context = situation((3, 1), ours=[(2.9, 1), (3, -2)], strategy=strategy)
    assert select_action(context).action_type is not ActionType.SHOT


@pytest.mark.parametrize(
    ("model", "message"), [({"shoot": {}}, "no model shoot"), ({"shot": {"luck": 1}}, "no weight shot.luck")]
)
def test_unknown_model_or_weight_is_rejected(model, message):
    with pytest.raises(ValidationError, match=message):
        Settings(strategy={"model": model})


def test_shot_is_selected_for_open_goal(situation):
    assert select_action(situation((3, 1), ours=[(2.9, 1), (3, -2)])).action_type is ActionType.SHOT


def test_dribble_is_selected_only_without_nearby_opponent(situation):
    assert (
        select_action(situation((-3, 0), ours=[(-3.1, 0)], theirs=[(5.8, 0)])).action_type
        is ActionType.DRIBBLE
    )
    assert (
        select_action(situation((-3, 0), ours=[(-3.1, 0)], theirs=[(-2, 0.3)])).action_type
        is not ActionType.DRIBBLE
    )


def test_pass_is_not_played_through_a_nearby_teammate(situation):
    def select_target(*others):
        opponents = [(5.5, 0), (3, 0), (-4, -1.0)]  # the last one rules out a dribble
        context = situation((-4, 0), ours=[(-4.1, 0), (-1, 0), *others], theirs=opponents)
        action = choose_ahead(context, context.ours[1], context.ball.position, None)
        assert action.action_type is ActionType.PASS
        return action.target

    ball = Vec(-4, 0)
    blocker = ball.toward(select_target(), 0.6)
    assert blocker.distance_to_segment(ball, select_target(tuple(blocker))) > 0.12
