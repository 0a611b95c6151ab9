import math

import pytest

from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.geometry import Vec
from golazo.plays.open_play import OpenPlay
from golazo.plays.play import Playbook
from golazo.tactics.poacher import create_poacher_roles
from golazo_tools.arena.conditions import goal_for, no_fouls, they_touch_ball


class OnlyPoacher(OpenPlay):
    def roles(self, now):
        return create_poacher_roles(now.field, far_side=1)[:1]


@pytest.mark.parametrize("field", [FIELD_A, FIELD_B], ids=["A", "B"])
def test_poacher_passes_its_marker_and_reaches_the_edge(scene, field):
    start = Vec(field.half_length - field.defense_depth - 0.5, field.defense_width / 2 + 0.9)
    scene.field, scene.strategy, scene.opponent = field, Playbook([OnlyPoacher]), "golazo"
    scene.ball(at=(-1, -2))
    scene.ours(1, at=tuple(start))
    scene.theirs(0, at=(field.half_length - 0.3, 0), keeper=True)
    scene.theirs(1, at=tuple(start.toward(field.their_goal, 0.4)))
    scene.run(
        seconds=4,
        always=[no_fouls],
        until=lambda run: field.get_distance_to_their_area(run.ours(1).position) < 0.2,
    )


@pytest.mark.parametrize("side", [1, -1])
def test_cross_through_the_area_is_shot_past_a_keeper_that_reads_the_aim(scene, side):
    scene.opponent = "golazo"
    scene.ball(at=(4.9, -2.6 * side)).kicked(toward=(4.8, 1.85 * side), speed=5.8)
    scene.ours(1, at=(4.7, 1.94 * side), heading=-1.2 * side)
    scene.theirs(0, at=(5.7, -0.5 * side), keeper=True)
    scene.theirs(1, at=(4.5, 1.95 * side))
    run = scene.run(seconds=2, always=[no_fouls], until=goal_for)
    assert run.touches[-1].time - run.touches[0].time < 0.05


@pytest.mark.parametrize("side", [1, -1])
def test_poacher_turns_away_from_its_marker_and_scores(scene, side):
    scene.ball(at=(2.2, 0.3 * side)).kicked(toward=(3.9, 0), speed=3.2)
    scene.ours(1, at=(4.06, 0), heading=math.pi)
    scene.theirs(0, at=(5.8, 0), keeper=True)
    scene.theirs(1, at=(4.05, 0.2 * side))
    scene.run(seconds=3.5, always=[no_fouls, ~they_touch_ball()], until=goal_for)
