import csv
import json
import sys

import pyarrow.parquet
import pytest

from golazo.league.records import SIMULATED_EPOCH, Commands, Feedback
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.referee import RefereeMessage
from golazo.radio.telemetry import READING_NAMES
from golazo_tools.logs import tables

TABLE_NAMES = {"tracks", "referee", "events", "commands", "telemetry", "plots"}


def read_table(directory, name):
    with (directory / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def export_events(run_golazo, write_log, tmp_path):
    def export_items(items):
        assert run_golazo("log", "export", write_log(items), "--out", tmp_path / "tables")[0] == 0
        return read_table(tmp_path / "tables", "events")

    return export_items


@pytest.mark.parametrize("side", [1, -1])
def test_events_table_has_the_shot_and_its_goal(export_events, create_shot_items, side):
    events = export_events(create_shot_items(side=side))
    assert [(row["event"], row["team"]) for row in events] == [
        *(("free_kick", "blue"), ("shot", "blue"), ("goal", "blue"), ("free_kick", "yellow"))
    ]
    shot = events[1]
    assert (shot["robot"], shot["outcome"], events[2]["detail"]) == ("3", "goal", "1:0")
    assert [float(shot[name]) for name in ("t", "x", "speed")] == pytest.approx([1, 1.5 * side, 5], abs=0.03)


def test_shot_is_disallowed_if_play_resumes_without_a_goal(export_events, create_shot_items):
    events = export_events(create_shot_items(is_goal_awarded=False))
    assert [(row["event"], row["outcome"]) for row in events if row["event"] != "free_kick"] == [
        ("shot", "disallowed")
    ]


def test_log_without_referee_is_open_play(export_events, create_shot_items):
    events = export_events(entry for entry in create_shot_items() if not isinstance(entry[1], RefereeMessage))
    assert [(row["event"], row["outcome"]) for row in events] == [("shot", "goal")]


def test_no_outcome_or_goal_is_counted_across_a_gap(export_events, create_shot_items):
    events = export_events(
        (time + 5 * (time > 1.3), item) for time, item in create_shot_items() if not 1.3 < time < 2.6
    )
    assert [(row["event"], row["outcome"]) for row in events if row["event"] != "free_kick"] == [
        ("shot", "interrupted")
    ]


def test_every_reading_is_a_column_and_text_is_no_formula(run_golazo, write_log, create_shot_items, tmp_path):
    def create_feedback(time, **readings):
        return time, Feedback(Color.BLUE, [RobotFeedback(3, 1000 + time, True, readings=readings)])

    log = write_log(
        [
            *create_shot_items(names=("=1+1", 'a,"b"\rc')),
            (4.0, Commands(Color.BLUE, [RobotCommand(3, forward=-1.5)])),
            create_feedback(4.0, battery_v=23.9),
            create_feedback(4.5, **{"@late": -2.0, "t": 7.0}),
        ]
    )
    assert run_golazo("log", "export", log, "--out", tmp_path)[0] == 0
    telemetry = read_table(tmp_path, "telemetry")
    assert [[row[name] for name in ("t", "battery_v", "'@late", "reading.t")] for row in telemetry] == [
        ["4.0", "23.9", "", ""],
        ["4.5", "", "-2.0", "7.0"],
    ]
    referee = read_table(tmp_path, "referee")[0]
    assert (referee["blue_name"], referee["yellow_name"]) == ("'=1+1", 'a,"b"\rc')
    assert read_table(tmp_path, "commands")[0]["forward"] == "-1.5"


def test_parquet_and_csv_of_a_released_log_agree(run_golazo, shared_data, tmp_path):
    arguments = "log", "export", shared_data / "released/a80dd1f/match-5s.log.gz", "--out", tmp_path
    row_counts = json.loads(run_golazo(*arguments, "--json")[1])["rows"]
    assert run_golazo(*arguments, "--format", "parquet")[0] == 0
    assert {name for name, count in row_counts.items() if count} == TABLE_NAMES
    for name in TABLE_NAMES:
        table, rows = pyarrow.parquet.read_table(tmp_path / f"{name}.parquet"), read_table(tmp_path, name)
        assert (table.column_names, table.num_rows) == (list(rows[0]), row_counts[name])
        assert table["t"].to_pylist() == [float(row["t"]) for row in rows]


def test_real_shot_agrees_with_the_foul_that_the_referee_called_for_it(run_golazo, shared_data, tmp_path):
    log = shared_data / "real-matches/real_fast_shot_and_placement.log.gz"
    assert run_golazo("log", "export", log, "--out", tmp_path)[0] == 0
    events = read_table(tmp_path, "events")
    (foul,) = (row for row in events if row["detail"] == "bot_kicked_ball_too_fast")
    (shot,) = (row for row in events if (row["event"], row["team"]) == ("shot", foul["team"]))
    assert (shot["robot"], float(shot["speed"])) == (foul["robot"], pytest.approx(6.6, abs=0.3))
    assert float(shot["x"]) == pytest.approx(float(foul["x"]), abs=0.05)


@pytest.mark.parametrize("table_format", ["csv", "parquet"])
def test_existing_tables_survive_a_refusal_and_a_failure(
    run_golazo, write_log, create_shot_items, tmp_path, monkeypatch, table_format
):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    output_directory = tmp_path / "tables"
    output_directory.mkdir()
    (existing := output_directory / f"plots.{table_format}").write_text("old")
    arguments = (
        "log",
        "export",
        write_log(create_shot_items()),
        "--out",
        output_directory,
        "--format",
        table_format,
    )
    status, output = run_golazo(*arguments)
    assert (status, "--overwrite" in output) == (2, True)
    monkeypatch.setattr(tables, "build_event_row", raise_disk_full)
    status, output = run_golazo(*arguments, "--overwrite")
    assert (status, "Free disk space" in output) == (2, True)
    assert (list(output_directory.iterdir()), existing.read_text()) == ([existing], "old")


def test_parquet_without_pyarrow_names_the_extra(run_golazo, write_log, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    status, output = run_golazo("log", "export", write_log([]), "--out", tmp_path / "out", "--format=parquet")
    assert (status, "golazo[parquet]" in output, (tmp_path / "out").exists()) == (2, True, False)


def test_telemetry_table_of_a_simulated_match_has_the_whole_packet(run_golazo, tmp_path):
    log = tmp_path / "match.log.gz"
    assert run_golazo("match", "--duration", 2, "--record", log)[0] == 0
    for table_format in "csv", "parquet":
        assert run_golazo("log", "export", log, "--out", tmp_path, "--format", table_format)[0] == 0
    rows = [row for row in read_table(tmp_path, "telemetry") if row["rad_s_front_left"]]
    assert len(rows) == pytest.approx(2 * 2 * 200, rel=0.1)
    assert all(row[name] for row in rows for name in READING_NAMES)
    assert float(rows[0]["unix_time"]) == pytest.approx(SIMULATED_EPOCH, abs=1)
    duties = pyarrow.parquet.read_table(tmp_path / "telemetry.parquet")["duty_percent_rear_left"].drop_null()
    assert duties.to_pylist() == [float(row["duty_percent_rear_left"]) for row in rows]
    assert any(duties.to_pylist())
