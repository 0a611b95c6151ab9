"""Full-team scenarios for failures that have cost other teams matches."""

from golazo.model.color import Color
from golazo.model.events import EventType
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo_tools.arena.conditions import ball_placed, goal_for


def test_role_of_removed_robot_is_reassigned(scene):
    scene.ball(at=(3, 0))
    scene.ours(3, at=(1, 0))
    scene.ours(14, at=(-1, 2))
    run = scene.start()
    run.match.play(0.3)
    assert run.ours(3).velocity.x > 0.3
    run.match.simulator.remove_robot(Color.BLUE, 3)
    run.match.play(0.6)
    assert list(run.match.teams[0].world.ours) == [14]
    run.match.play(7)
    assert goal_for(run)


def test_keeper_places_ball_from_defense_area_without_field_players(scene):
    scene.ours(0, at=(-5.7, 0), keeper=True)
    scene.ball(at=(-5, 0.5))
    scene.command(Command.BALL_PLACEMENT_BLUE, target=(-3, 1))
    scene.run(seconds=30, until=ball_placed)


def test_placement_follows_target_change_to_other_half(scene):
    scene.ours(1, at=(0, 0))
    scene.ball(at=(0.5, 0))
    scene.command(Command.BALL_PLACEMENT_BLUE, target=(3, 1))
    run = scene.start()
    run.match.play(1.5)
    run.match.referee.give(Command.BALL_PLACEMENT_BLUE, Vec(-2, -1))
    while not run.called(EventType.PLACEMENT_SUCCEEDED) and run.time < 30:
        run.step()
    assert run.ball.distance_to(Vec(-2, -1)) < 0.15


def test_stop_and_force_start_clear_free_kick_state(scene):
    scene.ball(at=(3, 0))
    scene.ours(0, at=(-5.7, 0), keeper=True)
    scene.ours(1, at=(1.5, 0))
    scene.command(Command.DIRECT_FREE_YELLOW)
    run = scene.start()
    run.match.play(1)
    run.match.referee.give(Command.STOP)
    run.match.play(1)
    run.match.referee.give(Command.FORCE_START)
    run.match.play(4)
    assert goal_for(run)
    assert not run.fouls
