import numpy as np
import pytest

from golazo.league import records
from golazo.league.log import HEADER, Record, RecordType
from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.referee import Command
from golazo.model.snapshot import Snapshot
from golazo_tools.logs.referee_summary import RefereeSummary
from golazo_tools.logs.summary import summarize_log


def test_summary_of_a_real_game_controller_log(shared_data):
    summary = summarize_log(shared_data / "league/twente-selfplay.log.gz")
    assert (summary["records"], summary["damaged"], round(summary["duration_s"])) == (27868, 0, 100)
    assert summary["cameras"] == {"0": 6641, "1": 6641}
    teams = summary["match"]["blue"], summary["match"]["yellow"]
    totals = [sum(team[key] for team in teams) for key in ("penalties", "placements", "yellow_cards")]
    assert totals == [1, 3, 1]
    assert summary["match"]["events"]["bot_kicked_ball_too_fast"] == 2


def test_malformed_records_count_as_damaged_and_unknown_types_do_not(tmp_path, camera_frame):
    malformed_records = [
        Record(2 * 10**9, record_type, b"\x01\xff") for record_type in (3, 4, 5, RecordType.COMMANDS, 1002)
    ]
    log = [
        records.encode_item(camera_frame(1.0), 1.0),
        *malformed_records,
        records.encode_item(camera_frame(3.0), 3.0),
    ]
    (tmp_path / "a.log").write_bytes(HEADER + b"".join(record.to_bytes() for record in log) + b"cut")
    summary = summarize_log(tmp_path / "a.log")
    assert (summary["records"], summary["damaged"], summary["truncated"]) == (7, 4, True)
    assert (summary["duration_s"], summary["cameras"]) == (2, {"0": 2})


@pytest.mark.parametrize(
    "robots", [np.full((1, 8), 7.0), np.zeros((33, 8))], ids=["invalid color", "too many"]
)
def test_invalid_true_state_is_malformed(robots):
    decoder = records.Decoder()
    assert decoder.decode_record(records.encode_item(records.Truth(Snapshot(1.0, None, robots)), 1.0)) == []
    assert decoder.malformed_count == 1


def test_deeply_nested_record_is_malformed(camera_frame):
    decoder, frame, depth = records.Decoder(), records.encode_item(camera_frame(1.0), 1.0), 10_000
    decoder.decode_record(frame._replace(payload=frame.payload + b"\x7b" * depth + b"\x7c" * depth))  # groups
    assert decoder.malformed_count == 1


def test_referee_statistics_deduplicate_events_and_ignore_other_controllers(referee_message):
    goal, statistics = (GameEvent(EventType.GOAL, "one", by_team=Color.BLUE),), RefereeSummary()
    for time in 0.0, 0.5:
        statistics.handle_message(time, referee_message(time, Command.BALL_PLACEMENT_BLUE, events=goal))
        statistics.handle_message(
            time, referee_message(time, Command.DIRECT_FREE_BLUE, counter=9, source="next field")
        )
    report = statistics.build_report()
    assert (report["events"], report["seconds_under"]) == ({"goal": 1}, {"ball_placement_blue": 0.5})
    assert (report["blue"]["placements"], report["blue"]["free_kicks"]) == (1, 0)
