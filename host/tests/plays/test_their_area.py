"""Fouls at their defense area that an opponent causes by pushing."""

import math
from dataclasses import replace

import pytest

from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.plays.counter import CounterFormation
from golazo.tactics.attacker import Attacker


@pytest.mark.parametrize(("heading", "min_speed", "max_speed"), [(0.0, 5, 6.5), (math.pi, 1, 2)])
def test_attacker_that_is_pushed_toward_their_area_kicks_before_it_enters(
    situation, heading, min_speed, max_speed
):
    context = situation(Vec(4.04, 0) + Vec.polar(heading, 0.1), rolling=(0.8, 0), ours=[(4.04, 0, 0.8, 0)])
    robot = context.ours[1]
    robot.has_ball, robot.heading = True, heading
    order = Attacker()(context, robot)
    assert min_speed < order.kick_speed < max_speed
    assert order.dribble == 0
    assert order.target.x < robot.position.x


@pytest.mark.parametrize("ball", [Vec(3.2, 0), Vec(3.05, -1.23), Vec(3.2, 2.1), Vec(5, 2.8)])
def test_no_poacher_stands_between_their_area_and_their_free_kick(situation, ball):
    context = situation(ball, ours=[(x, 0) for x in range(-4, 4)])
    context.game = replace(context.game, phase=Phase.FREE_KICK, ours=False, ball_in_play=False)
    roles = CounterFormation().create_support_roles(context, ball, 6)
    poachers = [role for role in roles if "poacher" in role.name]
    assert poachers
    assert all(role.spot.distance_to(ball) > 1.5 for role in poachers)
