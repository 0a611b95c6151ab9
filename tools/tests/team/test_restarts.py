import pytest

from golazo.model.color import Color
from golazo.model.events import EventType
from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.settings import Settings
from golazo_tools.arena.conditions import (
    after,
    ball_in_play,
    ball_placed,
    ball_untouched,
    called,
    clear_of_ball,
    goal_for,
    no_fouls,
    no_goal_against,
    pass_completed,
    slower_than,
)


def add_robots(scene, robot_ids):
    """Add the first of `robot_ids` as keeper, and distribute the others over the opponent's half."""
    keeper_id, *field_player_ids = robot_ids
    scene.ours(keeper_id, at=(0.3 - scene.field.half_length, 0), keeper=True)
    for index, robot_id in enumerate(field_player_ids):
        scene.ours(robot_id, at=(0.6 * (index % 4) + 0.5, 0.5 * index - 2.2))


@pytest.mark.parametrize("robot_ids", [[15], [7, 2], [9, 3, 14, 0], range(5, 16)], ids=len)
def test_any_robot_count_keeps_ball_distance_in_stop(scene, robot_ids):
    add_robots(scene, robot_ids)
    scene.ball(at=(0.8, -2.2))
    scene.command(Command.STOP)
    scene.run(seconds=4, always=[no_fouls, slower_than(1.5), after(2, clear_of_ball())])


def test_halt_stops_robot_at_full_speed(scene):
    scene.ours(1, at=(-2, 1), velocity=(3, 0))
    scene.command(Command.HALT)
    scene.run(seconds=2.5, always=[ball_untouched, after(2, slower_than(0.02))])


@pytest.mark.parametrize("field", [FIELD_A, FIELD_B], ids=["A", "B"])
def test_our_kickoff_is_taken_with_one_touch(scene, field):
    scene.field = field
    add_robots(scene, range(field.division.robots))
    scene.command(Command.PREPARE_KICKOFF_BLUE)
    has_ball_moved = lambda run: run.ball.length > 1  # noqa: E731
    run = scene.run(seconds=12, always=[no_fouls], until=has_ball_moved)
    assert not run.match.referee.interventions


def test_corner_kick_completes_pass(scene):
    add_robots(scene, range(5))
    scene.theirs(0, at=(5.8, 0.6), keeper=True)
    scene.ball(at=(5.8, 4.3))
    scene.ours(5, at=(5.3, 3.8))
    scene.command(Command.DIRECT_FREE_BLUE)
    scene.run(seconds=7, always=[no_fouls], until=pass_completed)


def test_single_kicker_does_not_double_touch_free_kick(scene):
    scene.ball(at=(-3, 2))
    scene.ours(1, at=(-3.7, 2))
    scene.command(Command.DIRECT_FREE_BLUE)
    double_touch = called(EventType.ATTACKER_DOUBLE_TOUCHED_BALL)
    scene.run(seconds=8, always=[~double_touch], eventually=[ball_in_play])


def test_robots_keep_ball_distance_at_opponent_free_kick(scene):
    add_robots(scene, range(6))
    scene.ball(at=(-3, 2))
    scene.command(Command.DIRECT_FREE_YELLOW)
    scene.run(seconds=4.5, always=[no_fouls, clear_of_ball()])


@pytest.mark.parametrize("has_dribbler", [True, False], ids=["dribbler", "no dribbler"])
@pytest.mark.parametrize(
    ("ball", "target"),
    [
        ((1, 1), (2, 0.5)),
        ((-4, -3), (4, 3)),
        ((2, 4.77), (1, 4.3)),
        ((6.57, 3), (5, 4.3)),
        ((-5.5, 0), (-3, 1)),
        ((-5.97, -0.97), (-5.8, -4.3)),
    ],
    ids=["near", "far", "side wall", "end wall", "our area", "goalpost"],
)
def test_placement_succeeds(scene, ball, target, has_dribbler):
    scene.settings = Settings(robot={"has_dribbler": has_dribbler})
    add_robots(scene, range(4))
    scene.ball(at=ball)
    scene.command(Command.BALL_PLACEMENT_BLUE, target=target)
    scene.run(seconds=30, until=ball_placed)


def test_placement_succeeds_from_corner_between_goal_and_wall(scene):
    add_robots(scene, range(4))
    scene.ball(at=(6.58, -1.08))
    scene.command(Command.BALL_PLACEMENT_BLUE, target=(5, -4.3))
    scene.run(seconds=30, until=ball_placed)


def test_robots_leave_corridor_of_opponent_placement(scene):
    add_robots(scene, range(11))
    scene.ball(at=(1, -3))
    scene.command(Command.BALL_PLACEMENT_YELLOW, target=(1.5, 3))
    scene.run(seconds=5, always=[no_fouls, ball_untouched])


def test_penalty_scores_against_stationary_keeper(scene):
    add_robots(scene, range(4))
    scene.theirs(0, at=(5.95, 0), keeper=True)
    scene.command(Command.PREPARE_PENALTY_BLUE)
    scene.run(seconds=20, always=[no_fouls], until=goal_for)


def test_opponent_penalty_is_defended_without_fouls(scene):
    add_robots(scene, range(4))
    scene.theirs(1, at=(2.5, 0))
    scene.command(Command.PREPARE_PENALTY_YELLOW)
    run = scene.run(
        seconds=20, always=[no_fouls, no_goal_against], until=called(EventType.PENALTY_KICK_FAILED)
    )
    assert not run.match.referee.interventions


def test_runners_gather_before_corner_and_separate_at_kick(scene):
    add_robots(scene, range(6))
    scene.ball(at=(5.8, 4.3))
    scene.ours(6, at=(5.0, 4.0))
    scene.command(Command.STOP, then=Command.DIRECT_FREE_BLUE)
    run = scene.start()

    def count_gathered_runners():
        return sum(run.ours(robot_id).position.distance_to(Vec(3.2, 0)) < 0.6 for robot_id in range(1, 7))

    run.match.play(5)
    assert count_gathered_runners() == 3
    run.match.referee.give(Command.DIRECT_FREE_BLUE)
    while not ball_in_play(run):
        run.step()
    assert count_gathered_runners() <= 1
    run.match.play(0.5)
    assert not run.fouls


def test_both_wingers_advance_after_our_kickoff(scene):
    add_robots(scene, range(11))
    scene.command(Command.PREPARE_KICKOFF_BLUE)
    run = scene.start()
    while not ball_in_play(run):
        run.step()
    run.match.play(2)
    advanced_y_values = [
        robot.position.y for robot in run.sight.robots.select_team(Color.BLUE) if robot.position.x > 2
    ]
    assert min(advanced_y_values) < -2
    assert max(advanced_y_values) > 2
