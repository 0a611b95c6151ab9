import random
from itertools import permutations

import pytest

from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.plays.assignment import ROLE_SWITCH_PENALTY_S, assign_roles
from golazo.plays.strategies import BUILT_IN_STRATEGIES, load_strategy
from golazo.tactics.role import stand


def sample_positions(rng, count):
    return [(rng.uniform(-5, 5), rng.uniform(-4, 4)) for _ in range(count)]


@pytest.mark.parametrize("seed", range(10))
def test_assignment_has_minimum_cost(situation, seed):
    rng = random.Random(seed)
    current_situation = situation((0, 0), ours=sample_positions(rng, 5))
    roles = [
        stand(str(name), Vec(*position), urgency=rng.uniform(0.5, 3))
        for name, position in enumerate(sample_positions(rng, 5))
    ]

    def compute_cost(pairs):
        return sum(
            role.urgency
            * (
                current_situation.travel_time(current_situation.ours[robot_id], role.spot)
                + ROLE_SWITCH_PENALTY_S
            )
            ** 2
            for robot_id, role in pairs
        )

    min_cost = min(
        compute_cost(zip(robot_ids, roles, strict=True)) for robot_ids in permutations(current_situation.ours)
    )
    assert compute_cost(assign_roles(current_situation, roles, {}).items()) == pytest.approx(min_cost)


def test_last_roles_are_dropped_with_too_few_robots(situation):
    roles = [stand("far", Vec(5.0, 0.0)), stand("near", Vec(0.0, 0.0))]
    assert assign_roles(situation((0, 0), ours=[(0, 0)]), roles, {})[1].name == "far"


def test_roles_are_kept_when_swap_saves_less_than_switch_penalty(situation):
    current_situation = situation((0, 0), ours=[(0, 0.05), (0, -0.05)])
    roles = [stand("left", Vec(2.0, 1.0)), stand("right", Vec(2.0, -1.0))]
    assert assign_roles(current_situation, roles, {})[1].name == "left"
    assert assign_roles(current_situation, roles, {1: "right", 2: "left"})[1].name == "right"


@pytest.mark.parametrize("name", BUILT_IN_STRATEGIES)
@pytest.mark.parametrize("count", range(1, 12))
def test_every_robot_gets_an_order_for_any_robot_count(situation, name, count):
    rng = random.Random(count)
    current_situation = situation(
        *sample_positions(rng, 1), ours=sample_positions(rng, count), theirs=sample_positions(rng, 12 - count)
    )
    assert load_strategy(name)(current_situation.world, Settings()).keys() == current_situation.ours.keys()


def test_attacker_role_skips_robots_with_drive_or_kicker_fault(situation):
    world = situation((0, 0), ours=[(-0.3, 0), (0, 0.4), (-1.5, 0)]).world
    world.ours[1].can_drive = world.ours[2].is_kicker_functional = False
    orders = load_strategy()(world, Settings())
    assert orders[1].target.y > world.field.half_width
    assert orders[3].target.length < 0.3 < orders[2].target.length


def test_hot_robot_gets_low_urgency_role(situation):
    current_situation = situation((0, 0), ours=[(0, 0.1), (0, -0.1)])
    roles = [stand("urgent", Vec(1.0, 0.1), urgency=3.0), stand("idle", Vec(-1.0, 0.0), urgency=0.5)]
    assert assign_roles(current_situation, roles, {})[1].name == "urgent"
    current_situation.ours[1].is_hot = True
    assert assign_roles(current_situation, roles, {})[1].name == "idle"
