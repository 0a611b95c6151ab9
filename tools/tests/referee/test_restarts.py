import math

import pytest

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.events import EventType as Event
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo_tools.referee.rule_context import RUNNING_PHASES

BLUE, YELLOW = Color


def start_blue_placement(harness):
    """Let yellow kick the ball out, run until blue's ball placement, and return its target."""
    harness.place_kicker(YELLOW, 3, ball=(2, 2), target=(2, 5), speed=3)
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(3, until=Command.STOP)
    harness.place_robot(YELLOW, 3, (0, -2))
    harness.place_ball((-2, 0))
    return harness.run_simulation(3, until=Command.BALL_PLACEMENT_BLUE).designated_position


def test_placement_succeeds_when_ball_rests_on_target_and_robot_is_clear(harness):
    target = start_blue_placement(harness)
    harness.place_ball(target + Vec(0.17, 0))
    harness.run_simulation(3)
    harness.place_ball(target + Vec(0.1, 0))
    harness.place_robot(BLUE, 1, target - Vec(0.03, 0))
    assert harness.run_simulation(1).command is Command.BALL_PLACEMENT_BLUE
    harness.place_robot(BLUE, 1, target - Vec(0.1, 0))
    message = harness.run_simulation(0.1, until=Command.DIRECT_FREE_BLUE)
    assert message.events[-1].type is Event.PLACEMENT_SUCCEEDED
    assert harness.statistics.teams[BLUE].placement_times_s == [pytest.approx(4, abs=0.1)]


def test_placement_before_force_start_requires_half_metre_clearance(harness):
    harness.place_robot(BLUE, 1, (0.4, 0))
    harness.issue_command(Command.BALL_PLACEMENT_BLUE, Vec(0, 0), Command.FORCE_START)
    assert harness.run_simulation(3).command is Command.BALL_PLACEMENT_BLUE
    harness.place_robot(BLUE, 1, (0.65, 0))
    harness.run_simulation(3, until=Command.FORCE_START)


def test_failed_placement_transfers_to_opponent_and_then_teleports_ball(harness):
    target = start_blue_placement(harness)
    message = harness.run_simulation(33, until=Command.BALL_PLACEMENT_YELLOW)
    assert (message.next_command, message.blue.placement_failures) == (Command.DIRECT_FREE_YELLOW, 1)
    harness.run_simulation(33, until=Command.DIRECT_FREE_BLUE)
    assert harness.referee.context.ball_position == target
    assert harness.referee.interventions == {"nobody placed the ball": 1}


def test_failed_placement_does_not_transfer_free_kick_in_division_b(harness_b):
    start_blue_placement(harness_b)
    assert (
        harness_b.run_simulation(33, until=Command.BALL_PLACEMENT_YELLOW).next_command
        is Command.DIRECT_FREE_BLUE
    )


def test_five_placement_failures_transfer_ball_out_free_kicks_to_opponent(harness):
    harness.referee.state.teams[BLUE].placement_failures = 5
    harness.place_kicker(YELLOW, 3, ball=(2, 3), target=(2, 5), speed=3)
    harness.issue_command(Command.FORCE_START)
    message = harness.run_simulation(3, until=Command.STOP)
    assert (message.next_command, message.blue.can_place_ball) == (Command.DIRECT_FREE_YELLOW, False)


def test_interference_counts_one_foul_and_extends_deadline_up_to_limit(harness):
    harness.place_robot(YELLOW, 2, (1, 0.55))
    harness.place_robot(YELLOW, 3, (2.65, 0))
    harness.issue_command(Command.BALL_PLACEMENT_BLUE, Vec(2, 0))
    message = harness.run_simulation(4.5)
    assert [event.by_robot for event in message.events] == [2, 2]
    assert (message.yellow.fouls, message.action_time_left) == (1, pytest.approx(45.5, abs=0.2))
    harness.run_simulation(60, until=Command.DIRECT_FREE_BLUE)


def test_kickoff_teleports_misplaced_robots_after_timeout(harness):
    harness.place_robot(BLUE, 1, (-0.3, 0))
    harness.place_robot(YELLOW, 1, (-2, 0))
    harness.place_robot(YELLOW, 2, (0.4, 0))
    harness.issue_command(Command.PREPARE_KICKOFF_BLUE)
    assert harness.run_simulation(11, until=Command.NORMAL_START).sent > 10
    assert harness.find_robot(BLUE, 1).position.x == pytest.approx(-0.3, abs=0.01)
    assert all(harness.find_robot(YELLOW, id).position.x > 0.09 for id in (1, 2))
    assert harness.find_robot(YELLOW, 2).position.length > 0.59


@pytest.fixture
def penalty_harness(harness):
    harness.place_robot(YELLOW, 0, (6, 0), heading=math.pi)
    harness.place_robot(YELLOW, 1, (-4, 3))
    harness.place_robot(BLUE, 1, (-2.2, 0))
    harness.issue_command(Command.PREPARE_PENALTY_BLUE)
    harness.run_simulation(2.5, until=Command.NORMAL_START)
    assert harness.referee.context.ball_position == Vec(-2, 0)
    harness.run_simulation(0.1)
    return harness


def run_until_penalty_fails(harness):
    """Run until the penalty fails, check that a goal kick follows, and return the event's reason."""
    message = harness.run_simulation(11, until=Command.STOP)
    assert (message.next_command, message.designated_position.x) == (Command.DIRECT_FREE_YELLOW, 5)
    return message.events[-1].details["reason"]


def test_chipped_penalty_goal_is_valid(penalty_harness):
    penalty_harness.place_ball((4, 0.6), (2.5, 0), vz=2.5)
    assert penalty_harness.run_simulation(5, until=Command.STOP).blue.score == 1


@pytest.mark.parametrize(
    ("ball", "velocity", "reason"),
    [
        ((-2, 0), (0, 0), "time ran out"),
        ((4, 0), (5, 0), "the keeper saved it"),
        ((4, 2), (5, 0), "the ball left the field"),
        ((0, 1), (-0.5, 0), "the ball moved backward"),
    ],
)
def test_failed_penalty_awards_goal_kick(penalty_harness, ball, velocity, reason):
    penalty_harness.place_ball(ball, velocity)
    assert run_until_penalty_fails(penalty_harness) == reason


def test_attacker_foul_fails_penalty(penalty_harness):
    penalty_harness.command_robot(BLUE, 1, forward=0.5, dribble=1.0)
    assert run_until_penalty_fails(penalty_harness) == "the attackers fouled"


@pytest.mark.parametrize(("id", "position"), [(0, (5.7, 0)), (1, (-2.5, 3))])
def test_defender_out_of_position_concedes_penalty_goal(penalty_harness, id, position):
    penalty_harness.place_robot(YELLOW, id, position)
    assert penalty_harness.run_simulation(1, until=Command.STOP).blue.score == 1


def test_manual_stop_lasts_until_resume(harness):
    harness.issue_command(Command.FORCE_START)
    harness.issue_command(Command.STOP)
    assert harness.run_simulation(12).command is Command.STOP
    harness.referee.resume()
    harness.run_simulation(1, until=Command.FORCE_START)


def test_fifth_timeout_raises_user_error(harness):
    for _ in range(4):
        harness.issue_command(Command.TIMEOUT_BLUE)
    message = harness.run_simulation(2)
    assert (message.blue.timeouts, message.blue.timeout_time) == (0, pytest.approx(298, abs=0.2))
    with pytest.raises(UserError, match="no timeout left"):
        harness.issue_command(Command.TIMEOUT_BLUE)


BLUE_AND_NEUTRAL_COMMANDS = [command for command in Command if command.color is not YELLOW]


@pytest.mark.parametrize("first_command", BLUE_AND_NEUTRAL_COMMANDS)
def test_play_resumes_after_any_two_manual_commands(create_harness, first_command):
    for second_command in BLUE_AND_NEUTRAL_COMMANDS:
        harness = create_harness(FIELD_B)
        harness.issue_command(first_command, Vec(0, 0))
        harness.place_ball((0, 0))
        harness.issue_command(second_command, Vec(0, 0))
        harness.referee.resume()
        harness.run_simulation(8, until=lambda state=harness.referee.state: state.phase in RUNNING_PHASES)


def test_placement_without_target_raises_user_error(harness):
    with pytest.raises(UserError, match="needs a target"):
        harness.issue_command(Command.BALL_PLACEMENT_BLUE)


def test_set_keeper_is_rejected_while_ball_is_in_play_in_own_half(harness):
    harness.place_ball((-1, 0))
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(0.1)
    harness.referee.set_keeper(YELLOW, 7)
    with pytest.raises(UserError, match="at a stoppage"):
        harness.referee.set_keeper(BLUE, 7)
    assert (harness.referee.message.blue.keeper, harness.referee.message.yellow.keeper) == (0, 7)


def test_penalty_prepared_and_started_within_one_frame_times_out(harness):
    harness.referee.give(Command.PREPARE_PENALTY_BLUE)
    harness.referee.give(Command.NORMAL_START)
    assert run_until_penalty_fails(harness) == "time ran out"
