"""Compares `Judge` with the league's referee programs on the tracker records of a logged match."""

import pytest

from golazo.league import records
from golazo.league.log import LogReader
from golazo.model.events import EventType
from golazo.model.frames import Geometry
from golazo.model.referee import RefereeMessage
from golazo_tools.referee.judge import Judge

# The game controller waits 1 s for other referees' votes, and lets a saved penalty time out.
MAX_CONTROLLER_DELAY_S = 3.0


@pytest.fixture(scope="module")
def timed_events(shared_data):
    """The (timestamp, event) pairs of the log, and those that `Judge` detects."""
    judge = message = None
    logged, detected = {}, []
    for timestamp, item in records.Decoder().items(
        LogReader(shared_data / "league" / "twente-selfplay.log.gz")
    ):
        if isinstance(item, Geometry):
            judge = judge or Judge(item.field)
        elif isinstance(item, RefereeMessage):
            message = item
            for event in item.events:
                logged.setdefault(event.id, (timestamp, event))
        elif isinstance(item, records.Tracked) and judge and message:
            detected += [(timestamp, event) for event in judge.watch(item.snapshot, message)]
    # Cards are issued by the game controller, not by `Judge`.
    return [entry for entry in logged.values() if entry[1].type is not EventType.MULTIPLE_FOULS], detected


def is_matching_event(logged, detected):
    (logged_time, logged_event), (detected_time, detected_event) = logged, detected
    is_same_event = (logged_event.type, logged_event.by_team, logged_event.by_robot) == (
        detected_event.type,
        detected_event.by_team,
        detected_event.by_robot,
    )
    return is_same_event and 0 <= logged_time - detected_time < MAX_CONTROLLER_DELAY_S


def test_judge_detects_every_logged_event(timed_events):
    logged, detected = timed_events
    assert len(logged) == 11
    assert [
        event
        for timestamp, event in logged
        if not any(is_matching_event((timestamp, event), entry) for entry in detected)
    ] == []


def test_unlogged_detections_are_limited_to_slow_crashes_pushes_and_robot_count(timed_events):
    logged, detected = timed_events
    extra_events = [
        event
        for timestamp, event in detected
        if not any(is_matching_event(entry, (timestamp, event)) for entry in logged)
    ]
    crash_speeds = [event.details["crash_speed"] for event in extra_events if "crash_speed" in event.details]
    assert all(speed < 1.7 for speed in crash_speeds)  # the league's referee subtracts a braking allowance
    other_types = {event.type for event in extra_events if "crash_speed" not in event.details}
    # the log contains neither type
    assert other_types <= {EventType.BOT_PUSHED_BOT, EventType.TOO_MANY_ROBOTS}
    assert len(extra_events) <= 5
