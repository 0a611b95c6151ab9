"""A twelfth robot in Division A's goal substitution area."""

import pytest

from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.referee import Command
from golazo_tools.arena.conditions import no_fouls, robot_near

SPARE_ID = 11
SPARE_POSITION = (-6.45, 3.0)


def add_team(scene, robot_count, spare_position=SPARE_POSITION):
    for robot_id in range(robot_count):
        scene.ours(robot_id, at=(-3, 0.6 * robot_id - 3), keeper=robot_id == 0)
    scene.ours(SPARE_ID, at=spare_position)


def count_leaving_robots(run):
    return sum(
        abs(robot.position.y) > run.field.half_width for robot in run.sight.robots.select_team(Color.BLUE)
    )


@pytest.mark.parametrize("command", [Command.STOP, Command.FORCE_START, Command.PREPARE_KICKOFF_BLUE])
@pytest.mark.parametrize("spare_position", [SPARE_POSITION, (-6.48, -1.3)])
def test_a_spare_stays_parked_and_no_player_leaves(scene, command, spare_position):
    add_team(scene, 11, spare_position)
    scene.command(command)
    scene.run(
        seconds=4, always=[robot_near(SPARE_ID, spare_position), lambda run: not count_leaving_robots(run)]
    )


def test_a_spare_enters_when_the_team_is_below_its_limit(scene):
    add_team(scene, 10)
    scene.command(Command.STOP)
    scene.run(seconds=3, eventually=[lambda run: run.field.contains(run.ours(SPARE_ID).position)])


def test_a_card_removes_one_player_and_not_the_spare(scene):
    add_team(scene, 11)
    scene.command(Command.STOP)
    run = scene.start()
    run.match.referee.call(GameEvent(EventType.UNSPORTING_BEHAVIOR_MINOR, by_team=Color.BLUE))
    run.match.play(7)
    assert len(run.sight.robots.select_team(Color.BLUE)) == 11
    assert robot_near(SPARE_ID, SPARE_POSITION)(run)


def test_a_spare_avoids_a_placement_without_leaving_its_area(scene):
    add_team(scene, 11)
    scene.ball(at=(-6.2, 3.0))
    scene.command(Command.BALL_PLACEMENT_YELLOW, target=(-5.0, 4.3))
    run = scene.run(seconds=4, always=[no_fouls])
    assert run.ours(SPARE_ID).position.x < -6.39
    assert run.ours(SPARE_ID).position.distance_to(run.ball) > 0.59
