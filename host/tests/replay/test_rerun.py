import io

import pytest

from golazo.league import records
from golazo.league.log import RecordType
from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.model.settings import Settings
from golazo.replay.rerun import Rerun
from golazo.replay.tracks import track_objects, write_csv
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory


class ListSink(list):
    write = list.append


@pytest.fixture
def build_log(camera_frame, referee_message):
    def build_records(*start_times):
        results = [records.encode_item(Geometry(FIELD_B), start_times[0])]
        for time in (start_time + index / 60 for start_time in start_times for index in range(30)):
            items = referee_message(time), camera_frame(time), camera_frame(time, camera=1)
            results += (records.encode_item(item, time) for item in items)
        return results

    return build_records


def rerun_log(log, **options):
    sink = ListSink()
    Rerun(
        TeamSupervisor(create_team_factory(Settings(), "golazo"), "Golazo", Color.BLUE, [sink]), **options
    ).process_log(log)
    return sink


def extract_commands(log):
    return [item.commands for _, item in records.Decoder().items(log, {RecordType.COMMANDS})]


def test_rerun_steps_once_per_frame_and_is_idempotent(build_log):
    first = rerun_log(build_log(100.0))
    assert len(extract_commands(first)) == 30
    assert rerun_log(first) == first


@pytest.mark.parametrize("jump_s", [-50.0, 1e6])
def test_clock_jump_restarts_the_team(build_log, jump_s):
    results = extract_commands(rerun_log(build_log(100.0, 100.0 + jump_s)))
    assert 60 <= len(results) < 120
    assert any(command.forward for command in results[-1])


def test_log_without_referee_runs_as_force_start(build_log):
    vision_records = [record for record in build_log(100.0) if record.type != RecordType.REFEREE]
    assert any(
        command.forward for command in extract_commands(rerun_log(vision_records, is_refereed=False))[-1]
    )


def test_tracks_have_one_row_per_object_and_capture_time_in_camera_coordinates(build_log):
    delayed_records = [record._replace(time_ns=record.time_ns + 10**12) for record in build_log(100.0)]
    file = io.BytesIO()
    write_csv(track_objects(records.Decoder().items(delayed_records), Settings()), file)
    rows = [line.split(",") for line in file.getvalue().decode().splitlines()]
    assert rows[0] == ["t", "object", "id", "x", "y", "z", "heading", "vx", "vy"]
    assert [row[1:3] for row in rows[-3:]] == [["ball", ""], ["blue", "0"], ["blue", "1"]]
    assert [float(cell) for cell in (rows[-1][0], *rows[-1][3:5])] == pytest.approx(
        [100 + 29 / 60, -1.3, 0.5], abs=1e-3
    )
    assert len({tuple(row[:3]) for row in rows}) == len(rows)
