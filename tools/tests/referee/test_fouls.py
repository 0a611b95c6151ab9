import math

import pytest

from golazo.model.color import Color
from golazo.model.events import EventType as Event
from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command

BLUE, YELLOW = Color


@pytest.mark.parametrize(
    ("blue_speed", "yellow_speed", "expected_events"),
    [
        (2.0, 0.0, [(Event.BOT_CRASH_UNIQUE, BLUE)]),
        (0.5, 1.3, [(Event.BOT_CRASH_UNIQUE, YELLOW)]),
        (1.0, 1.0, [(Event.BOT_CRASH_DRAWN, None)]),
        (1.3, 0.0, []),
    ],
)
def test_crash_fault_is_assigned_from_speeds_before_contact(
    harness, blue_speed, yellow_speed, expected_events
):
    harness.place_robot(BLUE, 1, (-0.3, 2), speed=blue_speed)
    harness.place_robot(YELLOW, 2, (0.3, 2), heading=math.pi, speed=yellow_speed)
    harness.issue_command(Command.HALT)
    message = harness.run_simulation(0.6)
    assert harness.event_summary == expected_events
    assert message.blue.fouls + message.yellow.fouls == sum(1 + (team is None) for _, team in expected_events)


def test_near_miss_and_teammate_collision_are_not_crashes(harness):
    harness.place_robot(BLUE, 1, (-0.5, 2), speed=2.5)
    harness.place_robot(YELLOW, 2, (0.5, 2.2), heading=math.pi, speed=2.5)
    harness.place_robot(BLUE, 3, (-0.5, -2), speed=2.5)
    harness.place_robot(BLUE, 4, (0, -2))
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(0.5)
    assert harness.event_summary == []


def test_pushing_stops_play_and_awards_free_kick(harness):
    harness.place_robot(BLUE, 1, (-0.25, 2), speed=0.8)
    harness.simulator.place_robot(YELLOW, 2, Vec(0, 2), 0.0)
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(3, until=Event.BOT_PUSHED_BOT)
    assert (message.command, message.next_command) == (Command.STOP, Command.DIRECT_FREE_YELLOW)


def test_pushing_with_equal_force_is_not_a_foul(harness):
    harness.place_robot(BLUE, 1, (-0.1, 2), speed=0.3)
    harness.place_robot(YELLOW, 2, (0.1, 2), heading=math.pi, speed=0.3)
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(1.5)
    assert harness.event_summary == []


def test_dribble_over_one_metre_awards_free_kick_at_start_position(harness):
    harness.place_robot(BLUE, 1, (-0.12, 0), speed=0.5, dribble=1.0)
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(1.8)
    assert harness.event_summary == []
    message = harness.run_simulation(1, until=Event.BOT_DRIBBLED_BALL_TOO_FAR)
    assert message.next_command is Command.DIRECT_FREE_YELLOW
    assert message.designated_position.length < 0.05


def test_losing_ball_contact_resets_dribble_distance(harness):
    harness.place_robot(BLUE, 1, (-0.12, 0), speed=0.5, dribble=1.0)
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(1.6)
    harness.place_ball(harness.referee.context.ball_position + Vec(0.1, 0))
    harness.run_simulation(1.6)
    assert harness.referee.context.ball_position.x > 1.4
    assert harness.event_summary == []


def test_dribbling_from_free_kick_is_a_double_touch(harness):
    harness.place_robot(BLUE, 1, (-0.15, 0), speed=0.3, dribble=1.0)
    harness.issue_command(Command.DIRECT_FREE_BLUE)
    message = harness.run_simulation(2, until=Event.ATTACKER_DOUBLE_TOUCHED_BALL)
    assert (message.next_command, message.blue.fouls) == (Command.DIRECT_FREE_YELLOW, 0)


@pytest.mark.parametrize(("next_touch_id", "is_foul_expected"), [(1, True), (2, False)])
def test_second_touch_after_free_kick_is_a_foul_only_for_the_kicker(harness, next_touch_id, is_foul_expected):
    harness.place_kicker(BLUE, 1, ball=(0, 0), target=(1, 0), speed=3)
    harness.issue_command(Command.DIRECT_FREE_BLUE)
    harness.run_simulation(1, until=lambda: harness.referee.context.ball_position.x > 0.3)
    harness.place_robot(BLUE, next_touch_id, (1.5, 0), heading=math.pi)
    harness.run_simulation(1)
    assert harness.referee.context.touches.last.location.x > 1
    assert harness.event_summary == [(Event.ATTACKER_DOUBLE_TOUCHED_BALL, BLUE)] * is_foul_expected


def test_free_kick_timeout_puts_ball_in_play_without_double_touch(harness):
    harness.place_robot(BLUE, 1, (-0.15, 0))
    harness.issue_command(Command.DIRECT_FREE_BLUE)
    harness.run_simulation(4.9)
    assert not harness.referee.context.ball_in_play
    harness.run_simulation(0.2)
    harness.command_robot(BLUE, 1, forward=0.3, dribble=1.0)
    harness.run_simulation(1.5)
    assert harness.referee.context.ball_position.x > 0.2
    assert harness.event_summary == []


def test_surrounding_the_ball_is_a_holding_foul(harness):
    for id in range(3):
        harness.place_robot(BLUE, id, Vec.polar(id * math.tau / 3, 0.18))
    harness.issue_command(Command.FORCE_START)
    assert (
        harness.run_simulation(3, until=Event.BOT_HELD_BALL_DELIBERATELY).next_command
        is Command.DIRECT_FREE_YELLOW
    )


@pytest.mark.parametrize(
    ("color", "id", "x", "expected_events"),
    [
        (YELLOW, 4, 4.4, [(Event.DEFENDER_IN_DEFENSE_AREA, YELLOW)]),
        (YELLOW, 4, 4.25, []),
        (YELLOW, 0, 4.4, []),
        (BLUE, 4, 4.15, [(Event.ATTACKER_TOUCHED_BALL_IN_DEFENSE_AREA, BLUE)]),
        (BLUE, 4, 4.05, []),
    ],
)
def test_defense_area_touch_foul_depends_on_team_keeper_id_and_depth(harness, color, id, x, expected_events):
    harness.place_robot(color, id, (x, 0), heading=math.pi)
    harness.place_ball((3, 0), (3, 0))
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(1)
    assert harness.event_summary == expected_events
    assert (message.next_command is Command.PREPARE_PENALTY_BLUE) == (
        bool(expected_events) and color is YELLOW
    )


def test_ball_staying_in_defense_area_is_a_keeper_foul(harness):
    harness.place_ball((-4.5, 0.2))
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(5.2, until=Command.STOP)
    assert harness.event_summary == [(Event.KEEPER_HELD_BALL, BLUE)]
    assert tuple(message.designated_position) == pytest.approx((-3.2, 0.2))


@pytest.mark.parametrize(("field", "timeout_s"), [(FIELD_A, 5), (FIELD_B, 10)])
def test_no_progress_timeout_issues_force_start(create_harness, field, timeout_s):
    harness = create_harness(field)
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(11, until=Event.NO_PROGRESS_IN_GAME)
    assert message.sent == pytest.approx(timeout_s, abs=0.1)
    harness.run_simulation(2.5, until=Command.FORCE_START)


def test_speeding_in_stop_is_reported_once_after_grace_time(harness):
    harness.place_robot(BLUE, 1, (-5.5, 3), speed=1.8)
    harness.place_robot(YELLOW, 1, (5.5, -3), heading=math.pi, speed=1.4)
    harness.issue_command(Command.STOP)
    harness.run_simulation(2)
    assert harness.event_summary == []
    harness.run_simulation(3.5)
    assert harness.event_summary == [(Event.BOT_TOO_FAST_IN_STOP, BLUE)]


def test_defender_too_close_counts_foul_and_resets_free_kick_deadline(harness):
    harness.place_robot(YELLOW, 1, (0.7, 0))
    harness.issue_command(Command.DIRECT_FREE_BLUE)
    harness.run_simulation(3)
    harness.place_robot(YELLOW, 1, (0.55, 0))
    message = harness.run_simulation(0.1, until=Event.DEFENDER_TOO_CLOSE_TO_KICK_POINT)
    assert (message.yellow.fouls, message.action_time_left) == (1, pytest.approx(5))


def test_attacker_too_close_to_area_loses_free_kick_and_is_teleported_on_repeat(harness):
    harness.place_robot(BLUE, 1, (3.95, 0))
    harness.issue_command(Command.DIRECT_FREE_BLUE)
    harness.run_simulation(8, until=Command.HALT)
    harness.run_simulation(8, until=Command.DIRECT_FREE_YELLOW)
    assert harness.event_summary == [(Event.ATTACKER_TOO_CLOSE_TO_DEFENSE_AREA, BLUE)] * 2
    assert harness.command_history[-3:-1] == [Command.HALT, Command.STOP]
    assert harness.referee.interventions == {"robots in the way": 1}
