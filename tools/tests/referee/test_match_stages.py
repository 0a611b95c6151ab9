import itertools

from golazo.model.color import Color
from golazo.model.events import EventType as Event
from golazo.model.events import GameEvent
from golazo.model.field import FIELD_B
from golazo.model.referee import Command, Stage

BLUE, YELLOW = Color


def place_team(harness, color, robot_count):
    for id in range(robot_count):
        harness.place_robot(color, id, (harness.referee.state.get_goal_side(color) * 2.5, id * 0.5 - 2.5))


def commit_blue_fouls(harness, foul_count):
    for _ in range(foul_count):
        harness.referee.call(GameEvent(Event.BOT_CRASH_UNIQUE, by_team=BLUE))
    return harness.referee.message.blue


def test_three_fouls_issue_yellow_card_and_third_active_card_is_red(harness):
    assert commit_blue_fouls(harness, 2).max_robots == 11
    assert (commit_blue_fouls(harness, 1).max_robots, commit_blue_fouls(harness, 3).yellow_card_times) == (
        10,
        (120, 120),
    )
    blue = commit_blue_fouls(harness, 3)
    assert (blue.max_robots, blue.yellow_cards, blue.red_cards) == (8, 2, 1)


def test_excess_robot_in_substitution_area_is_removed_until_card_expires(harness_b):
    place_team(harness_b, BLUE, 6)
    harness_b.issue_command(Command.FORCE_START)
    commit_blue_fouls(harness_b, 3)
    harness_b.place_robot(BLUE, 4, (0.5, 3.05))
    assert harness_b.run_simulation(0.5).command is Command.FORCE_START
    assert harness_b.find_robot(BLUE, 4) is None
    harness_b.referee.state.teams[BLUE].yellow_card_times = [1.0]
    harness_b.run_simulation(1.5)
    assert abs(harness_b.find_robot(BLUE, 4).position.y) > 3
    assert not harness_b.referee.interventions


def test_excess_robot_other_than_keeper_is_removed_after_ten_seconds(harness_b):
    place_team(harness_b, BLUE, 6)
    harness_b.issue_command(Command.DIRECT_FREE_YELLOW)
    commit_blue_fouls(harness_b, 3)
    message = harness_b.run_simulation(11, until=Event.TOO_MANY_ROBOTS)
    assert message.sent > 10
    harness_b.run_simulation(3, until=Command.FORCE_START)
    assert harness_b.referee.context.robots.get_ids(BLUE) == [0, 2, 3, 4, 5]


def test_robot_behind_own_goal_line_is_not_counted_in_division_a(harness):
    place_team(harness, BLUE, 11)
    harness.place_robot(BLUE, 11, (-6.45, 3))
    harness.issue_command(Command.STOP)
    harness.run_simulation(12)
    assert harness.event_summary == []


def test_team_with_robot_limit_of_zero_forfeits(harness_b):
    for _ in range(6):
        harness_b.referee.call(GameEvent(Event.UNSPORTING_BEHAVIOR_MAJOR, by_team=BLUE))
    message = harness_b.run_simulation(0.1)
    assert (message.stage, message.blue.score, message.yellow.score) == (Stage.POST_GAME, 0, 10)


def test_ten_goals_with_two_goal_lead_end_the_match(harness):
    for command in [Command.GOAL_BLUE, Command.GOAL_YELLOW] * 9 + [Command.GOAL_BLUE]:
        harness.issue_command(command)
    assert harness.run_simulation(0.1).stage is not Stage.POST_GAME
    harness.issue_command(Command.GOAL_BLUE)
    harness.run_simulation(0.1)
    assert (harness.referee.is_finished, harness.referee.winner) == (True, BLUE)


def create_idle_match(create_harness, **options):
    harness = create_harness(FIELD_B, **options)
    for color in Color:
        place_team(harness, color, 3)
    return harness


def test_idle_match_swaps_sides_and_ends_in_draw(create_harness):
    harness = create_idle_match(create_harness, half_time=25)
    message = harness.run_simulation(100, until=lambda: harness.referee.is_finished)
    assert [stage.value for stage in harness.stage_history] == [0, 1, 3, 4, 13]
    assert {Command.PREPARE_KICKOFF_BLUE, Command.PREPARE_KICKOFF_YELLOW} < set(harness.command_history)
    assert (harness.referee.winner, message.blue_defends_positive_x) == (None, True)
    assert harness.find_robot(BLUE, 0).position.x > 0


def test_half_is_extended_until_penalty_ends(create_harness):
    harness = create_harness(FIELD_B, half_time=1)
    harness.issue_command(Command.PREPARE_PENALTY_BLUE)
    message = harness.run_simulation(5)
    assert (message.stage, message.stage_time_left < 0) == (Stage.NORMAL_FIRST_HALF, True)
    harness.place_ball((4, 0), (3, 0))
    message = harness.run_simulation(1)
    assert (message.stage, message.blue.score) == (Stage.NORMAL_SECOND_HALF_PRE, 1)


def run_shootout(create_harness, outcomes):
    """Return the harness and the attempt count of a shoot-out with the given `outcomes`.

    `outcomes` has one string per team, with 1 for a goal and 0 for a miss. Further attempts miss.
    """
    harness = create_idle_match(create_harness, half_time=0.5, knockout=True)
    harness.run_simulation(60, until=lambda: harness.referee.message.stage is Stage.PENALTY_SHOOTOUT)
    attempts = {color: iter(text) for color, text in zip(Color, outcomes, strict=True)}
    kicking_teams = []
    while not harness.referee.is_finished:
        harness.run_simulation(30, until=Command.NORMAL_START)
        harness.run_simulation(0.05)
        kicking_teams.append(harness.referee.context.restart_team)
        side = harness.referee.state.get_goal_side(kicking_teams[-1].opponent)
        harness.place_ball((side * 4.6, 0.0 if next(attempts[kicking_teams[-1]], "0") == "1" else 2.0))
        harness.run_simulation(0.1)
    assert all(previous is not current for previous, current in itertools.pairwise(kicking_teams))
    return harness, len(kicking_teams)


def test_shootout_ends_when_lead_exceeds_remaining_attempts(create_harness):
    harness, attempts = run_shootout(create_harness, ("111", "000"))
    assert (harness.referee.winner, attempts) == (BLUE, 6)
    assert [stage.value for stage in harness.stage_history] == [0, 1, 3, 4, 6, 7, 9, 10, 12, 13]
    assert len(harness.referee.context.robots.table) == 4


def test_tied_shootout_continues_one_round_at_a_time(create_harness):
    harness, attempts = run_shootout(create_harness, ("1101010", "1011011"))
    assert (harness.referee.winner, attempts) == (YELLOW, 14)


def test_scoreless_shootout_ends_with_random_winner_at_round_limit(create_harness):
    harness, attempts = run_shootout(create_harness, ("", ""))
    assert (harness.referee.winner is not None, attempts) == (True, 30)
