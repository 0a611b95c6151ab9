import math

import pytest

from golazo.model.color import Color
from golazo.model.events import EventType as Event
from golazo.model.geometry import Vec
from golazo.model.referee import Command

BLUE, YELLOW = Color


def get_restart(message):
    return message.command, message.next_command, pytest.approx(tuple(message.designated_position), abs=0.25)


def test_ball_over_touch_line_awards_free_kick_to_opponent(harness):
    harness.place_kicker(BLUE, 3, ball=(1, 3), target=(1, 5), speed=4)
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(3, until=Event.BALL_LEFT_FIELD_TOUCH_LINE)
    assert get_restart(message) == (Command.STOP, Command.DIRECT_FREE_YELLOW, (1, 4.3))
    assert (message.events[0].by_team, message.events[0].by_robot) == (BLUE, 3)


@pytest.mark.parametrize("start_x", [-2 + 0.013 * step for step in range(8)])
@pytest.mark.parametrize(("lateral_offset", "is_touch_expected"), [(0.105, True), (0.12, False)])
def test_grazing_contact_between_frames_is_touch_and_near_miss_is_not(
    harness, start_x, lateral_offset, is_touch_expected
):
    harness.place_robot(YELLOW, 5, (0, lateral_offset), heading=math.pi / 2)
    harness.place_ball((start_x, 0), (6.4, 0))
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(0.6)
    assert (harness.referee.context.touches.last is not None) == is_touch_expected


def test_chip_over_robot_is_not_a_touch(harness):
    harness.place_robot(YELLOW, 5, (0, 0))
    harness.place_ball((-1, 0), (3, 0), vz=3)
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(2)
    assert harness.referee.context.touches.last is None


@pytest.mark.parametrize(
    ("color", "command", "expected_position"),
    [(BLUE, Command.DIRECT_FREE_YELLOW, (5, -4.3)), (YELLOW, Command.DIRECT_FREE_BLUE, (5.8, -4.3))],
)
def test_ball_over_goal_line_awards_goal_kick_or_corner_kick(harness, color, command, expected_position):
    harness.place_kicker(color, 3, ball=(4, -3), target=(6, -3), speed=4)
    harness.issue_command(Command.FORCE_START)
    assert get_restart(harness.run_simulation(3, until=Event.BALL_LEFT_FIELD_GOAL_LINE)) == (
        Command.STOP,
        command,
        expected_position,
    )


def test_aimless_kick_is_reported_only_in_division_b(harness, harness_b):
    for division_harness in harness, harness_b:
        division_harness.place_kicker(BLUE, 1, ball=(-0.5, 2), target=(5, 2), speed=6)
        division_harness.issue_command(Command.FORCE_START)
    assert get_restart(harness_b.run_simulation(5, until=Event.AIMLESS_KICK)) == (
        Command.STOP,
        Command.DIRECT_FREE_YELLOW,
        (-0.5, 2),
    )
    harness.run_simulation(5, until=Event.BALL_LEFT_FIELD_GOAL_LINE)


def test_kickoff_is_not_an_aimless_kick(harness_b):
    harness_b.place_robot(BLUE, 1, (-1, 0))
    harness_b.issue_command(Command.PREPARE_KICKOFF_BLUE)
    harness_b.run_simulation(3, until=Command.NORMAL_START)
    harness_b.place_kicker(BLUE, 1, ball=(-0.01, 0), target=(4.5, 2), speed=5)
    harness_b.run_simulation(5, until=Event.BALL_LEFT_FIELD_GOAL_LINE)


def test_goal_increments_score_and_awards_kickoff_to_opponent(harness):
    harness.place_kicker(BLUE, 3, ball=(3, 0), target=(6, 0.5), speed=5.5)
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(8, until=Command.PREPARE_KICKOFF_YELLOW)
    assert (message.blue.score, message.yellow.score) == (1, 0)
    assert harness.referee.context.ball_position == Vec(0, 0)


def test_own_goal_increments_opponent_score(harness):
    harness.place_kicker(BLUE, 3, ball=(-3, 0), target=(-6, 0), speed=5)
    harness.issue_command(Command.FORCE_START)
    assert harness.run_simulation(3, until=Event.GOAL).yellow.score == 1


def test_chipped_goal_is_invalid_and_awards_goal_kick(harness):
    harness.place_kicker(BLUE, 3, ball=(3.6, 0.1), target=(6, 0.1), speed=3.5, chip=True)
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(4, until=Event.INVALID_GOAL)
    assert message.blue.score == 0
    assert get_restart(message) == (Command.STOP, Command.DIRECT_FREE_YELLOW, (5, 4.3))


def test_shot_above_speed_limit_is_a_foul_and_invalidates_goal(harness):
    harness.place_robot(BLUE, 3, (2.9, 0))
    harness.place_ball((3, 0))
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(0.1)
    harness.place_ball((3, 0), (6.7, 0))
    message = harness.run_simulation(2, until=Event.INVALID_GOAL)
    assert harness.event_summary[0] == (Event.BOT_KICKED_BALL_TOO_FAST, BLUE)
    assert (message.blue.score, message.blue.fouls) == (0, 1)


def test_goal_is_invalid_if_scoring_team_exceeds_robot_limit(harness_b):
    for id in range(6):
        harness_b.place_robot(BLUE, id, (-2, id - 2.5))
    harness_b.place_kicker(BLUE, 6, ball=(2.5, 0), target=(4.5, 0), speed=5)
    harness_b.issue_command(Command.FORCE_START)
    assert harness_b.run_simulation(3, until=Event.INVALID_GOAL).blue.score == 0


def test_chip_over_wall_is_a_boundary_crossing_foul(harness):
    harness.place_kicker(BLUE, 3, ball=(0, 3.8), target=(0, 6), speed=4.5, chip=True)
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(2)
    assert harness.event_summary == [
        (Event.BALL_LEFT_FIELD_TOUCH_LINE, BLUE),
        (Event.BOUNDARY_CROSSING, BLUE),
    ]
    assert message.blue.fouls == 1


def test_ball_in_corner_is_teleported_without_counting_an_intervention(harness):
    harness.place_ball((6.55, 4.75))
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(5, until=lambda: harness.command_history == [Command.STOP, Command.FORCE_START])
    assert harness.field.contains(harness.referee.context.ball_position)
    assert not harness.referee.interventions
