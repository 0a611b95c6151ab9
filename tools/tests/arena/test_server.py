"""`golazo sim` through its network protocols."""

import math
import socket
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from golazo.league.codecs import grsim, referee, simulation, tracker, vision
from golazo.league.codecs.simulation import Teleport
from golazo.league.proto import grsim_pb2, simulation_pb2, vision_pb2
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.frames import Geometry
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.settings.network import Address
from golazo_tools.arena import control_handler
from golazo_tools.arena.hosted_match import HostedMatch, HostedMatchConfig
from golazo_tools.arena.server import ServerAddresses, SimulatorServer
from golazo_tools.referee.robots import RobotTable
from golazo_tools.simulator.realism import PERFECT
from golazo_tools.viewer.controls import SetSpeed, StepFrame, TeleportObject
from golazo_tools.viewer.simulation_control import SimulationController


class SimulatorTestClient:
    def __init__(self, stack):
        self.sockets = {}
        for name in "client", "status", "vision", "referee", "tracker":
            self.sockets[name] = udp_socket = stack.enter_context(
                socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
            )
            udp_socket.bind(("127.0.0.1", 0))
            udp_socket.setblocking(False)
        _, status, *streams = (Address(*udp_socket.getsockname()) for udp_socket in self.sockets.values())
        ports = dict.fromkeys(["control", "blue", "yellow", "grsim"], 0)
        addresses = ServerAddresses("127.0.0.1", ports, status.port, *streams)
        self.server = stack.enter_context(
            SimulatorServer(HostedMatchConfig(FIELD_B, realism=PERFECT), addresses)
        )

    def send_packet(self, port, payload):
        self.sockets["client"].sendto(payload, self.server.ports[port].socket.getsockname())

    def receive_packet(self, name, on_poll=lambda: None):
        payloads, deadline = [], time.monotonic() + 20

        def poll_socket():
            assert time.monotonic() < deadline
            on_poll()
            try:
                payloads.append(self.sockets[name].recv(2**16))
            except BlockingIOError:
                return False
            return True

        self.server.run(poll_socket)
        return payloads[0]

    def send_request(self, port, payload):
        self.send_packet(port, payload)
        return simulation.decode_response(self.receive_packet("client"), 0.0)

    def find_robot(self, color, id):
        return RobotTable(self.server.match.simulator.truth().robots).find_robot(color, id)


@pytest.fixture
def client():
    with ExitStack() as stack:
        yield SimulatorTestClient(stack)


def test_server_publishes_three_streams_with_unix_timestamps(client):
    assert vision.decode_packet(client.receive_packet("vision"), 0.0)[0].field == FIELD_B
    [frame] = vision.decode_packet(client.receive_packet("vision"), 0.0)
    message, tracked = (
        referee.decode_message(client.receive_packet("referee")),
        tracker.decode_packet(client.receive_packet("tracker")),
    )
    assert len(frame.robots) == len(tracked.snapshot.robots) == 12
    assert [frame.captured, message.sent, tracked.snapshot.time] == pytest.approx([time.time()] * 3, abs=60)


def test_server_responds_with_feedback_or_decode_error(client):
    feedback, errors = client.send_request(
        "yellow", simulation.encode_commands([RobotCommand(2), RobotCommand(16)])
    )
    assert ([robot.id for robot in feedback], list(errors)) == ([2], ["INVALID_ROBOT_ID"])
    for port in "blue", "control":
        assert list(client.send_request(port, b"\xff")[1]) == ["UNREADABLE"]
    assert client.server.decode_error_count == 2


def test_teleports_move_add_and_remove_robots_and_keep_unset_values(client):
    initial_position = client.find_robot(Color.BLUE, 1).position
    teleports = [
        Teleport(None, {"x": initial_position.x, "y": 2.9}, clear_robots=True),
        Teleport((Color.BLUE, 1), {"y": -2.5}),
        Teleport((Color.BLUE, 2), {}, present=False),
        Teleport((Color.YELLOW, 15), {"x": 1, "y": 2, "orientation": 1}, present=True),
    ]
    assert client.send_request("control", simulation.encode_teleports(teleports))[1] == {}
    assert client.server.match.simulator.truth().ball[:2] == pytest.approx(
        (initial_position.x, 2.9), abs=1e-3
    )
    assert tuple(client.find_robot(Color.BLUE, 1).position) == pytest.approx(
        (initial_position.x, -2.5), abs=1e-3
    )
    assert client.find_robot(Color.BLUE, 2) is None
    assert client.find_robot(Color.YELLOW, 15).heading == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("teleport", "code"),
    [
        (Teleport(None, {"x": 3000}), "INVALID_TELEPORT"),
        (Teleport(None, {"vx": 1e30}), "INVALID_TELEPORT"),
        (Teleport(None, {"x": math.nan}), "UNREADABLE"),
        (Teleport((Color.BLUE, 9), {"x": 1}), "UNKNOWN_ROBOT"),
        (Teleport((Color.BLUE, 99), {}, present=True), "INVALID_ROBOT_ID"),
    ],
)
def test_invalid_teleport_returns_error_code(client, teleport, code):
    assert list(client.send_request("control", simulation.encode_teleports([teleport]))[1]) == [code]


def test_configuration_sets_field_and_speed_and_reports_unsupported_options(client):
    geometry = vision_pb2.VisionPacket.FromString(vision.encode_packet(Geometry(FIELD_A))).geometry
    config = {"geometry": geometry, "realism_config": b""}
    request = simulation_pb2.SimulatorCommand(control={"simulation_speed": 0}, config=config)
    assert client.send_request("control", request.SerializeToString())[1] == {
        "UNSUPPORTED": "ignored: realism_config"
    }
    client.send_request("blue", simulation.encode_commands([RobotCommand(0)]))
    assert (client.server.match.simulator.field, client.server.match.simulator.time) == (FIELD_A, 0)


def test_viewer_controls_pause_step_and_teleport(client):
    controls = [
        SetSpeed(speed=0, has_clients=True),
        TeleportObject(type="teleport_object", robot=None, x=1, y=1),
        StepFrame(type="step_frame", direction=1),
    ]
    viewer = SimpleNamespace(
        is_open=True, write=lambda _: None, receive_controls=lambda _: [controls.pop(0)] if controls else []
    )
    times = []
    client.server.run(
        lambda: not controls,
        (),
        lambda _: times.append(client.server.match.simulator.time),
        SimulationController(viewer),
    )
    assert times == pytest.approx([times[0], times[0], times[0] + 1 / 60], abs=0.001)
    assert client.server.match.simulator.truth().ball[:2] == (1, 1)


def test_grsim_packets_teleport_drive_and_return_status(client):
    robot = {"x": 1, "y": 2, "dir": 90, "id": 3, "yellowteam": False}
    client.send_packet("grsim", grsim_pb2.GrSimPacket(replacement={"robots": [robot]}).SerializeToString())
    commands = grsim.encode_commands(0.0, Color.BLUE, [RobotCommand(3)])
    [status] = grsim.decode_status(
        client.receive_packet("status", lambda: client.send_packet("grsim", commands)), 0.0
    )
    assert (status.id, status.has_ball) == (3, False)
    assert client.find_robot(Color.BLUE, 3).heading == pytest.approx(math.pi / 2, abs=0.01)


@pytest.mark.parametrize(
    "move",
    [
        {"local_velocity": {"forward": 0.5, "left": 0, "angular": 0}},
        {"global_velocity": {"x": 0, "y": 0.5, "angular": 0}},
        {
            "wheel_velocity": {
                "front_left": -0.433,
                "back_left": -0.354,
                "back_right": 0.354,
                "front_right": 0.433,
            }
        },
    ],
)
def test_local_global_and_wheel_velocities_are_equivalent(move):
    simulator = HostedMatch(HostedMatchConfig(FIELD_B, realism=PERFECT, has_referee=False)).simulator
    simulator.place_robot(Color.BLUE, 1, Vec(0, 1), math.pi / 2)
    payload = simulation_pb2.RobotControl(
        robot_commands=[{"id": 1, "move_command": move}]
    ).SerializeToString()
    for _ in range(40):
        control_handler.apply_drive_commands(simulator, Color.BLUE, simulation.decode_commands(payload))
        simulator.advance(1 / 60)
    assert tuple(RobotTable(simulator.truth().robots).find_robot(Color.BLUE, 1).velocity) == pytest.approx(
        (0, 0.5), abs=0.05
    )


def test_extreme_commands_keep_state_bounded():
    simulator = HostedMatch(HostedMatchConfig(FIELD_B, realism=PERFECT, has_referee=False)).simulator
    simulator.place_robot(Color.BLUE, 1, Vec(-0.097, 0), 0.0)
    payload = simulation.encode_commands([RobotCommand(1, 3e38, -3e38, 3e38, 3e38)])
    for _ in range(60):
        control_handler.apply_drive_commands(simulator, Color.BLUE, simulation.decode_commands(payload))
        simulator.advance(1 / 60)
    assert abs(simulator.truth().robots[:, :6]).max() < 100
    assert max(map(abs, simulator.truth().ball[:6])) < 100


@pytest.mark.parametrize(("teams", "wait_s"), [(list(Color), 0), ([Color.BLUE], 10)])
def test_match_halts_until_both_teams_connect_or_timeout(teams, wait_s):
    match = HostedMatch(HostedMatchConfig(FIELD_B))

    def advance_and_get_command(duration_s):
        for _ in range(round(duration_s * 60)):
            match.step(1 / 60)
        return match.referee.message.command

    assert advance_and_get_command(1) is Command.HALT
    for color in teams:
        match.register_team(color)
    assert advance_and_get_command(wait_s * 0.9) is Command.HALT
    assert advance_and_get_command(wait_s * 0.1 + 0.2) is Command.STOP
