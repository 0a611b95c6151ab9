"""Round trips, and edge cases of the wire format."""

import dataclasses
import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo.league import records
from golazo.league.codecs import grsim, referee, simulation, vision
from golazo.league.codecs.common import PacketDecodeError
from golazo.league.log import Record, RecordType
from golazo.league.proto import referee_pb2, simulation_pb2, vision_pb2
from golazo.model.ball_model import BallModel, BallState
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.events import EventType, GameEvent
from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.snapshot import Snapshot

GEOMETRY = Geometry(FIELD_A, {3: (1.0, -2.0, 4.0)}, BallModel())
SNAPSHOT = Snapshot(2.0, BallState(1, 2, 0.5, 4, 5, 6), np.array([[1, 2, 0.5, 0.25, 0, 3, 15, 1.0]]))
FRAME = CameraFrame(0, 0, 1.0, 1.5, 2.0, np.array([[0, 0, 1.0]]), np.array([[1, 0, 2, -3, math.nan, 1]]))
FOUL = GameEvent(EventType.BOT_CRASH_UNIQUE, "a", 1.0, Color.BLUE, 0, Vec(0, 0), {"victim": 0})
MESSAGE = RefereeMessage(2.0, Stage.NORMAL_FIRST_HALF_PRE, Command.HALT, 0, 0.0, events=(FOUL,))
COMMANDS = [RobotCommand(0), RobotCommand(15, 1.0, -2.0, 3.0, 4.0, True, 0.5)]
PRIVATE_ITEMS = [
    records.Commands(Color.BLUE, COMMANDS),
    records.Feedback(
        Color.YELLOW, [RobotFeedback(0, 1.5, True, False, ("hot",), {"battery_v": 16.5}, b"\x1b\0")]
    ),
    records.Drawings(Color.YELLOW, b"\x01shapes"),
]
ITEMS = [GEOMETRY, FRAME, MESSAGE, records.Tracked(SNAPSHOT), records.Truth(SNAPSHOT), *PRIVATE_ITEMS]


def round_trip_item(item, epoch=0.0):
    [decoded] = records.decode_record(records.encode_item(item, 2.0, epoch))
    return decoded


def decode_modified_packet(item, modify_packet):
    packet = vision_pb2.VisionPacket.FromString(vision.encode_packet(item))
    modify_packet(packet)
    return vision.decode_packet(packet.SerializePartialToString(), 0.0)


@pytest.mark.parametrize("item", [GEOMETRY, Geometry(FIELD_B), MESSAGE, *PRIVATE_ITEMS])
def test_round_trip_preserves_zero_valued_fields(item):
    assert round_trip_item(item) == item


@pytest.mark.parametrize("item_type", [records.Tracked, records.Truth])
def test_snapshots_round_trip(item_type):
    snapshot = round_trip_item(item_type(SNAPSHOT)).snapshot
    assert (snapshot.time, snapshot.ball) == (2.0, SNAPSHOT.ball)
    assert snapshot.robots.tolist() == SNAPSHOT.robots.tolist()


def test_nan_heading_survives_round_trip():
    np.testing.assert_array_equal(round_trip_item(FRAME).robots, FRAME.robots)


def test_the_epoch_shifts_every_timestamp():
    epoch = records.SIMULATED_EPOCH
    frame, message = round_trip_item(FRAME, epoch), round_trip_item(MESSAGE, epoch)
    assert (frame.captured, frame.sent, frame.received) == (epoch + 1, epoch + 1.5, epoch + 2)
    assert (message.sent, message.command_time, message.events[0].time) == (epoch + 2, epoch, epoch + 1)


def test_stored_version_1_record_decodes():
    stored = Record(0, 7401, bytes.fromhex("01 0802 1207 0803 150000803f"))
    assert records.decode_record(stored) == [records.Commands(Color.BLUE, [RobotCommand(3, forward=1.0)])]


def test_newer_format_record_is_skipped_and_not_counted_as_malformed():
    decoder = records.Decoder()
    assert not decoder.decode_record(Record(1, RecordType.COMMANDS, b"\x02whatever"))
    assert (decoder.newer_format_count, decoder.malformed_count) == (1, 0)


@pytest.mark.parametrize(
    "corrupt_robot",
    [
        lambda robot: robot.ClearField("robot_id"),
        lambda robot: setattr(robot, "robot_id", 16),
        lambda robot: setattr(robot, "x", math.nan),
        lambda robot: setattr(robot, "y", 1e30),
    ],
)
def test_invalid_robot_detection_is_dropped_from_the_frame(corrupt_robot):
    [frame] = decode_modified_packet(FRAME, lambda packet: corrupt_robot(packet.detection.robots_yellow[0]))
    assert (len(frame.robots), len(frame.balls)) == (0, 1)


def test_missing_required_field_raises_decode_error():
    with pytest.raises(PacketDecodeError):
        decode_modified_packet(FRAME, lambda packet: packet.detection.ClearField("t_capture"))


def test_invalid_geometry_raises_unless_the_packet_has_a_frame():
    packet = vision_pb2.VisionPacket.FromString(vision.encode_packet(GEOMETRY))
    packet.geometry.field.field_length = 0
    with pytest.raises(PacketDecodeError):
        vision.decode_packet(packet.SerializeToString(), 0.0)
    [frame] = vision.decode_packet(packet.SerializeToString() + vision.encode_packet(FRAME), 0.0)
    assert isinstance(frame, CameraFrame)


def test_defense_area_falls_back_to_field_lines():
    def clear_defense_area(packet):
        packet.geometry.field.ClearField("penalty_area_depth")
        packet.geometry.field.ClearField("penalty_area_width")

    [geometry] = decode_modified_packet(
        Geometry(dataclasses.replace(FIELD_A, defense_depth=1.2, defense_width=2.4)), clear_defense_area
    )
    assert (geometry.field.defense_depth, geometry.field.defense_width) == pytest.approx((1.2, 2.4))


def test_camera_position_is_computed_from_rotation_and_translation():
    def rotate_camera(packet):
        camera = packet.geometry.calib[0]
        camera.ClearField("derived_camera_world_tz")
        camera.q0 = camera.q1 = math.sqrt(0.5)  # swaps x and y, and looks down
        camera.tx, camera.ty, camera.tz = 2000, -1000, 4000

    assert decode_modified_packet(GEOMETRY, rotate_camera)[0].cameras[3] == pytest.approx((1, -2, 4))


def test_invalid_ball_model_falls_back_to_defaults():
    def clear_rolling_friction(packet):
        packet.geometry.models.straight_two_phase.acc_roll = 0

    assert decode_modified_packet(GEOMETRY, clear_rolling_friction)[0].ball_model == BallModel()


@pytest.mark.parametrize(("name", "field"), [("A", FIELD_A), ("B", FIELD_B)])
def test_league_geometry_packet_matches_field_constants(shared_data, name, field):
    [geometry] = vision.decode_packet((shared_data / f"league/geometry-div{name}.bin").read_bytes(), 0.0)
    assert dataclasses.astuple(geometry.field)[:8] == dataclasses.astuple(field)[:8]


def test_legacy_vision_decodes_until_the_current_format_appears():
    size = {"field_length": 6050, "field_width": 4050, "goal_width": 700, "goal_depth": 180}
    other_dimensions = {
        "boundary_width": 250,
        "center_circle_radius": 500,
        "defense_radius": 800,
        "defense_stretch": 350,
    }
    legacy_payload = vision_pb2.LegacyVisionPacket(
        geometry={"field": size | other_dimensions}
    ).SerializeToString()
    decoder, frame = records.Decoder(), vision.encode_packet(FRAME)
    [geometry, _] = decoder.decode_record(Record(1, RecordType.LEGACY_VISION, legacy_payload + frame))
    assert (geometry.field.length, geometry.field.defense_width) == (6.05, 1.95)
    assert decoder.decode_record(Record(2, RecordType.VISION, frame))
    assert not decoder.decode_record(Record(3, RecordType.LEGACY_VISION, frame))


def test_untyped_record_decodes_as_referee_or_vision():
    assert records.decode_record(Record(1, RecordType.UNKNOWN, referee.encode_message(MESSAGE))) == [MESSAGE]
    assert records.decode_record(Record(1, RecordType.UNKNOWN, vision.encode_packet(GEOMETRY))) == [GEOMETRY]


def test_referee_decoder_tolerates_unknown_enums_malformed_events_and_invalid_utf8():
    packet = referee_pb2.Referee.FromString(referee.encode_message(MESSAGE))
    packet.command, packet.stage, packet.next_command, packet.blue.name = 99, 99, 99, b"Rob\xf4"
    packet.game_events.append(b"\xff")
    message = referee.decode_message(packet.SerializeToString())
    assert (message.command, message.next_command, message.events) == (Command.HALT, None, (FOUL,))
    assert message.blue.name.startswith("Rob")


def test_commands_round_trip_through_both_simulator_protocols():
    payload = simulation.encode_commands(COMMANDS)
    assert [drive.command for drive in simulation.decode_commands(payload)] == COMMANDS
    assert simulation_pb2.RobotControl.FromString(payload).robot_commands[1].kick_angle == 45
    packet = grsim.decode_packet(grsim.encode_commands(0.0, Color.YELLOW, COMMANDS))
    assert packet.color is Color.YELLOW
    assert dataclasses.astuple(packet.drives[1].command) == pytest.approx((15, 1, -2, 3, 4, True, 1, False))


VALID_RECORDS = [records.encode_item(item, 2.0) for item in ITEMS]


@given(st.lists(st.tuples(st.integers(0, 10_000), st.binary(max_size=4)), min_size=1, max_size=3))
def test_corrupted_payload_raises_only_decode_errors(patches):
    simulator_payloads = (
        simulation.encode_commands(COMMANDS),
        grsim.encode_commands(0.0, Color.BLUE, COMMANDS),
    )
    for valid_record in (
        *VALID_RECORDS,
        *(Record(1, RecordType.UNKNOWN, payload) for payload in simulator_payloads),
    ):
        payload = bytearray(valid_record.payload)
        for offset, patch in patches:
            payload[offset % len(payload) : offset % len(payload) + len(patch)] = patch
        for item in records.Decoder().decode_record(valid_record._replace(payload=bytes(payload))):
            if isinstance(item, CameraFrame):
                assert np.isfinite(np.delete(item.robots, 4, axis=1)).all()
        for decode in simulation.decode_commands, simulation.decode_control, grsim.decode_packet:
            with suppress(PacketDecodeError):
                decode(bytes(payload))
