import copy
import math
from functools import partial

import pytest

from golazo.model.color import Color
from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.referee import Command
from golazo.model.rules import BALL_RADIUS_M
from golazo.model.settings import Settings
from golazo_tools.arena.conditions import no_fouls, no_goal_against, touches_ball
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT


def test_keeper_saves_a_shot_at_the_far_post(scene):
    scene.ball(at=(-3.0, 1.0)).kicked(toward=(-6.0, -0.7), speed=5.5)
    scene.ours(0, at=(-5.7, -0.1), keeper=True)
    scene.run(seconds=3, always=[no_goal_against, no_fouls], eventually=[touches_ball(0)])


def test_keeper_saves_a_chip(scene):
    scene.ball(at=(-2.5, 0.5)).chipped(toward=(-6, -0.4), speed=5.0)
    scene.ours(0, at=(-5.5, 0.1), keeper=True)
    scene.run(seconds=3, always=[no_goal_against], eventually=[touches_ball(0)])


@pytest.mark.parametrize("ball", [(-5, 0.5), (-5.95, 0.2), (-5.9, -1.5), (-4.25, 1.7)])
def test_keeper_clears_a_ball_from_anywhere_in_its_area(scene, ball):
    scene.ball(at=ball)
    scene.ours(0, at=(-5.5, 0), keeper=True)
    is_cleared = lambda run: run.ball.x > -3.5  # noqa: E731
    scene.run(seconds=5.5, always=[no_goal_against, no_fouls], until=is_cleared)


@pytest.mark.parametrize("field", [FIELD_A, FIELD_B], ids=["A", "B"])
@pytest.mark.parametrize("has_dribbler", [True, False])
@pytest.mark.parametrize(
    ("depth", "post_offset"),
    [(0.15, 0.0), (0.15, 0.06), (0.08, 0.0), (0.03, -0.04), (-0.01, -0.2), (0.0, 0.35)],
)
def test_keeper_clears_a_ball_at_a_post_or_on_the_goal_line(scene, field, has_dribbler, depth, post_offset):
    scene.field, scene.settings = field, Settings(robot={"has_dribbler": has_dribbler})
    scene.make_simulator = partial(Simulator, robot=copy.replace(REFERENCE_ROBOT, has_dribbler=has_dribbler))
    scene.ball(at=(depth - field.half_length, field.goal_width / 2 + post_offset))
    scene.ours(0, at=(0.5 - field.half_length, 0), keeper=True)
    # A kick along the goal line from behind it can hit the post, which gives a corner kick.
    may_concede_corner = depth < 0 and not has_dribbler

    def is_cleared(run):
        is_out = not field.contains(run.ball, BALL_RADIUS_M)
        return field.get_distance_to_our_area(run.ball) > 0.1 or (may_concede_corner and is_out)

    scene.run(seconds=5, always=[no_goal_against, no_fouls], until=is_cleared)


def test_keeper_kicks_a_ball_from_the_corner_of_its_area(scene):
    scene.ball(at=(-4.2, 1.8))
    scene.ours(0, at=(-5.5, 0.4), keeper=True)
    scene.run(seconds=4, always=[no_fouls], until=lambda run: run.ball.x > -3)


@pytest.mark.parametrize("command", [Command.STOP, Command.FORCE_START])
def test_temporary_keeper_stays_outside_defense_area(scene, command):
    scene.ball(at=(3, 3))
    scene.ours(0, at=(-5.7, 0), keeper=True)
    for robot_id in 1, 2, 3:
        scene.ours(robot_id, at=(-4.0, 0.4 * robot_id - 0.8))
    scene.command(command)
    run = scene.start()
    for keeper_id in 1, 2, 3:
        run.match.referee.set_keeper(Color.BLUE, keeper_id)
        for _ in range(40):
            run.step()
            assert all(
                run.field.get_distance_to_our_area(run.ours(robot_id).position) > 0.09 for robot_id in (1, 2)
            )


def test_defenders_block_shot_lines_of_both_opponents(scene):
    scene.ball(at=(-2, 2))
    scene.theirs(1, at=(-1.9, 2.05), heading=math.pi + 0.46)
    scene.theirs(2, at=(-3, -2))
    scene.ours(0, at=(-5.7, 0), keeper=True)
    for robot_id in range(1, 6):
        scene.ours(robot_id, at=(0, robot_id - 5))

    def are_shot_lines_blocked(run):
        defenders = [run.ours(robot_id).position for robot_id in range(1, 6)]
        shooters = run.ball, run.theirs(2).position
        return all(
            any(defender.distance_to_segment(shooter, FIELD_A.our_goal) < 0.35 for defender in defenders)
            for shooter in shooters
        )

    scene.run(seconds=4, always=[no_fouls], until=are_shot_lines_blocked)


@pytest.mark.parametrize("strategy", ["golazo", "low_block"])
def test_full_team_leaves_one_forward_upfield_with_the_ball_in_our_half(scene, strategy):
    scene.strategy = strategy
    scene.ball(at=(-2, 2))
    scene.ours(0, at=(-5.7, 0), keeper=True)
    for robot_id in range(1, 11):
        scene.ours(robot_id, at=(-1, 0.7 * robot_id - 4))
        scene.theirs(robot_id, at=(-3 + 0.3 * (robot_id % 3), 0.7 * robot_id - 4))
    scene.command(Command.STOP, then=Command.DIRECT_FREE_YELLOW)
    run = scene.run(seconds=4, always=[no_fouls])
    assert sum(run.ours(robot_id).position.x > -0.5 for robot_id in range(1, 11)) == 1


def test_last_defender_advances_during_our_attack(scene):
    scene.ball(at=(3.0, 4.0))
    scene.ours(0, at=(-5.5, 0), keeper=True)
    scene.ours(1, at=(0.5, 3.0))
    scene.ours(2, at=(-4.0, 0.0))
    scene.theirs(1, at=(4.0, -3.0))
    scene.run(seconds=3, eventually=[lambda run: run.ours(2).position.x > -2.0 and run.ball.x > 0])
