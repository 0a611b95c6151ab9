"""Tests of the schemas and codecs against messages serialized with the league's own schemas."""

import base64
import json
import math

import pytest

from golazo.league.codecs import events, grsim, referee, simulation, tracker, vision
from golazo.league.codecs.common import parse_packet
from golazo.league.proto import (
    controller_pb2,
    events_pb2,
    grsim_pb2,
    referee_pb2,
    simulation_pb2,
    tracker_pb2,
    vision_pb2,
)
from golazo.model.color import Color
from golazo.model.events import EventType
from golazo.model.geometry import Vec
from golazo.model.referee import Command, Stage

PACKET_TYPES = {
    "SSL_WrapperPacket": vision_pb2.VisionPacket,
    "TrackerWrapperPacket": tracker_pb2.TrackerPacket,
    "Referee": referee_pb2.Referee,
    "GameEvent": events_pb2.GameEvent,
    "TeamRegistration": controller_pb2.TeamRegistration,
    "TeamToController": controller_pb2.TeamToController,
    "ControllerToTeam": controller_pb2.ControllerToTeam,
    "RobotControl": simulation_pb2.RobotControl,
    "RobotControlResponse": simulation_pb2.RobotControlResponse,
    "SimulatorCommand": simulation_pb2.SimulatorCommand,
    "SimulatorResponse": simulation_pb2.SimulatorResponse,
    "SimulationSyncRequest": simulation_pb2.SimulationSyncRequest,
    "SimulationSyncResponse": simulation_pb2.SimulationSyncResponse,
    "grSim_Packet": grsim_pb2.GrSimPacket,
    "Robots_Status": grsim_pb2.GrSimStatus,
}
TEAMS = {"UNKNOWN": 0, "YELLOW": 1, "BLUE": 2}
ENUMS = {
    **dict.fromkeys(["team", "by_team", "kicking_team"], TEAMS),
    **dict.fromkeys(["command", "next_command"], Command.__members__),
    "stage": Stage.__members__,
    "type": EventType.__members__,
    "advantage_choice": {"STOP": 0, "CONTINUE": 1},
    "status_code": {"OK": 1, "REJECTED": 2},
    "verification": {"VERIFIED": 1, "UNVERIFIED": 2},
}
UNPARSED_FIELDS = {"robot_specs", "realism_config"}


@pytest.fixture(scope="module")
def samples(shared_data):
    lines = map(json.loads, (shared_data / "league/messages.jsonl").read_text().splitlines())
    return [(line["message"], bytes.fromhex(line["hex"]), line["value"]) for line in lines]


@pytest.fixture
def select_samples(samples):
    return lambda selected_type: [
        (payload, value) for type_name, payload, value in samples if type_name == selected_type
    ]


def assert_message_equals(message, value):
    set_fields = {field.name: (field, actual) for field, actual in message.ListFields()}
    assert set_fields.keys() == value.keys() & message.DESCRIPTOR.fields_by_name.keys()
    assert set_fields
    for name in set_fields.keys() - UNPARSED_FIELDS:
        field, actual = set_fields[name]
        pairs = zip(actual, value[name], strict=True) if field.is_repeated else [(actual, value[name])]
        for element, expected in pairs:
            assert_field_equals(field, element, expected)


def assert_field_equals(field, actual, expected):
    if field.name == "game_events":
        assert_message_equals(parse_packet(events_pb2.GameEvent, actual), expected)
    elif field.message_type:
        assert_message_equals(actual, expected)
    elif field.name in ENUMS:
        assert actual == ENUMS[field.name][expected]
    elif isinstance(actual, bytes):
        assert actual == (base64.b64decode(expected) if field.name == "pkcs1v15" else expected.encode())
    else:
        assert actual == type(actual)(expected)


def test_all_samples_decode_to_expected_values(samples):
    assert len(samples) == 56
    for type_name, payload, value in samples:
        assert_message_equals(parse_packet(PACKET_TYPES[type_name], payload), value)


def test_every_event_type_round_trips(select_samples):
    covered_types = set()
    for payload, value in select_samples("GameEvent"):
        event, body = events.decode_event(payload), value[value["type"].lower()]
        assert (event.type.name, event.id, event.by_team) == (value["type"], value["id"], None)
        assert event.location == (Vec(**body["location"]) if "location" in body else None)
        assert event.by_robot == body.get("by_bot", body.get("violator", body.get("kicking_bot")))
        reencoded = parse_packet(events_pb2.GameEvent, events.encode_event(event))
        assert_message_equals(reencoded, value | {"origin": ["Golazo"]})
        covered_types.add(event.type)
    assert covered_types == set(EventType) - {EventType.UNKNOWN}


def test_referee_message_is_converted_to_si_units(select_samples):
    [(payload, value)] = select_samples("Referee")
    message = referee.decode_message(payload)
    assert (message.stage.name, message.command.name) == (value["stage"], value["command"])
    assert message.stage_time_left == int(value["stage_time_left"]) / 1e6
    assert message.action_time_left == int(value["current_action_time_remaining"]) / 1e6
    assert message.designated_position == Vec(*(mm / 1000 for mm in value["designated_position"].values()))
    assert (message.blue.name, message.blue.keeper) == (value["blue"]["name"], value["blue"]["goalkeeper"])
    assert message.yellow.yellow_card_times == (444e-6, 481e-6)
    assert referee.decode_message(referee.encode_message(message)) == message


def test_vision_and_tracker_keep_balls_and_drop_invalid_robot_ids(select_samples):
    frame = vision.decode_packet(select_samples("SSL_WrapperPacket")[0][0], 7.0)[-1]
    assert (frame.camera, frame.number, frame.captured, frame.sent, frame.received) == (
        185,
        37,
        2.25,
        -3.25,
        7,
    )
    assert frame.balls.tolist() == [[0.00825, -0.00925, 6.25], [-0.01525, 0.01625, -13.25]]
    snapshot = tracker.decode_packet(select_samples("TrackerWrapperPacket")[0][0]).snapshot
    assert snapshot.ball[:6] == (-5.25, 6.25, -7.25, 8.25, -9.25, 10.25)
    assert len(frame.robots) == len(snapshot.robots) == 0


def test_wheel_local_and_global_velocities_decode(select_samples):
    wheel_drive, local_drive, global_drive = (
        simulation.decode_commands(payload)[0] for payload, _ in select_samples("RobotControl")
    )
    assert wheel_drive.wheels == (-5.25, 4.25, -3.25, 2.25)
    for drive in local_drive, global_drive:
        assert (drive.command.forward, drive.command.left, drive.command.spin) == (2.25, -3.25, 4.25)
    assert (local_drive.in_field_frame, global_drive.in_field_frame) == (False, True)


def test_grsim_teleport_converts_degrees_to_radians(select_samples):
    packet = grsim.decode_packet(select_samples("grSim_Packet")[0][0])
    assert packet.color is Color.BLUE
    assert packet.teleports[0].robot == (Color.YELLOW, 1258)
    assert packet.teleports[0].values == {"x": -31.25, "y": 32.25, "orientation": math.radians(-33.25)}
    assert packet.teleports[0].present is False
