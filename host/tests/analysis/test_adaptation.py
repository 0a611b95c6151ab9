import random

import pytest
from scipy.special import expit, logit

from golazo.analysis.adaptation import PassAdaptation, PassKind
from golazo.analysis.foresight import choose_ahead
from golazo.analysis.situation import Blackboard
from golazo.model.geometry import ZERO
from golazo.model.world import Kick


def observe_kick(adaptation, world, time, by_us, robot_id):
    world.time, world.ball.kick = time, Kick(time, ZERO, ZERO, False, by_us, robot_id)
    adaptation.observe_world(world)


@pytest.mark.parametrize("true_probability", [0.4, 0.7, 0.9])
def test_offset_converges_to_the_true_rate_for_one_kind_only(situation, true_probability):
    rng, adaptation, world = random.Random(1), PassAdaptation(), situation((0, 0)).world
    for time in range(0, 4000, 10):
        probability = expit(logit(0.7) + adaptation.offsets[PassKind.CHIP])
        adaptation.record_plan(PassKind.CHIP, probability, 1, time)
        observe_kick(adaptation, world, time + 0.05, True, 1)
        observe_kick(adaptation, world, time + 2, rng.random() < true_probability, 2)
    assert probability == pytest.approx(true_probability, abs=0.06)
    assert adaptation.offsets[PassKind.FLAT] == adaptation.offsets[PassKind.CROSS] == 0


@pytest.mark.parametrize(("kick_time", "kicker_id", "loss_time"), [(1, 1, 2), (0.1, 3, 2), (0.1, 1, 9)])
def test_unrelated_kick_does_not_change_the_offsets(situation, kick_time, kicker_id, loss_time):
    adaptation, world = PassAdaptation(), situation((0, 0)).world
    adaptation.record_plan(PassKind.FLAT, 0.8, 1, 0.0)
    observe_kick(adaptation, world, kick_time, True, kicker_id)
    observe_kick(adaptation, world, loss_time, False, 5)
    assert not any(adaptation.offsets)


def test_chips_that_fail_are_replaced_by_flat_passes(situation):
    def select_pass(chip_offset):
        blackboard = Blackboard(adaptation=PassAdaptation([0.0, chip_offset, 0.0]))
        wall = [(-1, y / 5) for y in range(-3, 4)]
        context = situation((-2, 0), ours=[(-2.1, 0), (2, 0)], theirs=wall, blackboard=blackboard)
        action = choose_ahead(context, context.ours[1], context.ball.position, None)
        return next(item for item in (action, *action.alternatives) if item.receiver is not None)

    assert (select_pass(0.0).chip, select_pass(-6.0).chip) == (True, False)
