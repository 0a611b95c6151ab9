import math

import pytest

from golazo.model.color import Color
from golazo.model.events import EventType as Event
from golazo.model.events import GameEvent
from golazo.model.referee import Command

BLUE, YELLOW = Color


@pytest.mark.parametrize(
    ("target", "speed", "blocker_position", "expected_counts"),
    [
        ((1, 2), 4, None, (0, 1, 1)),
        ((1, 2), 4, (1, 1), (0, 1, 0)),
        ((6, 0.5), 5.5, None, (1, 0, 0)),
        ((6, 0), 5.5, (3, 0), (1, 0, 0)),
        ((1, -4), 4, None, (0, 0, 0)),
    ],
    ids=["pass", "intercepted pass", "goal", "blocked shot", "clearance"],
)
def test_kicks_are_classified_as_shots_passes_or_clearances(
    harness, target, speed, blocker_position, expected_counts
):
    harness.place_kicker(BLUE, 1, ball=(1, 0), target=target, speed=speed)
    harness.place_robot(BLUE, 2, (1, 2), heading=-math.pi / 2, dribble=1.0)
    if blocker_position:
        harness.place_robot(YELLOW, 1, blocker_position, heading=math.pi)
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(0.35)
    harness.command_robot(BLUE, 1)
    harness.run_simulation(1.2)
    blue, yellow = harness.statistics.compute_totals()
    assert (blue.shots, blue.passes, blue.passes_completed) == expected_counts
    assert (yellow.shots, yellow.passes) == (0, 0)
    assert blue.possession_s > 0


def test_foul_repeated_in_several_messages_is_counted_once(harness):
    harness.referee.call(GameEvent(Event.BOT_CRASH_DRAWN))
    harness.run_simulation(1)
    assert [team.fouls_by_type for team in harness.statistics.teams] == [{"bot_crash_drawn": 1}] * 2


def test_chip_that_lands_short_of_the_defense_area_is_not_a_shot(harness):
    harness.place_kicker(BLUE, 1, ball=(-3, 0), target=(6, 0), speed=5.5, chip=True)
    harness.place_robot(BLUE, 2, (3, 1))
    harness.issue_command(Command.FORCE_START)
    harness.run_simulation(0.8)
    blue, _ = harness.statistics.compute_totals()
    assert (blue.shots, blue.passes) == (0, 1)
