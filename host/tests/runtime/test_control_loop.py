"""The real-time loop on loopback. A background task in the same thread simulates the field."""

import time

import pytest

from golazo.league import records
from golazo.league.codecs import referee, simulation, vision
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.model.game import Phase
from golazo.model.referee import Command
from golazo.model.settings import Settings
from golazo.model.settings.network import Address
from golazo.runtime import status
from golazo.runtime.connections import TeamConnections, open_link
from golazo.runtime.control_loop import ControlLoop
from golazo.runtime.controller_requests import GameControllerRequests
from golazo.runtime.geometry_cache import GeometryCache
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory


class LoopHarness:
    def __init__(self, loop, robots, camera_frame, referee_message):
        self.loop, self.robots, self.frame, self.message = loop, robots, camera_frame, referee_message
        self.streams, self.commands, self.referee_options = {"geometry", "vision", "referee"}, [], {}

    def __call__(self, now):
        receivers = self.loop.receivers
        packets = {
            "geometry": (vision.encode_packet(Geometry(FIELD_B)), receivers.vision),
            "vision": (vision.encode_packet(self.frame(now)), receivers.vision),
            "referee": (referee.encode_message(self.message(now, **self.referee_options)), receivers.referee),
        }
        for name in self.streams:
            self.robots.sendto(packets[name][0], packets[name][1].listener.address)
        self.receive_commands()

    def receive_commands(self):
        try:
            while True:
                self.commands.append(
                    [drive.command for drive in simulation.decode_commands(self.robots.recv(9999))]
                )
        except BlockingIOError:
            pass

    def is_driving(self):
        return self.commands and any(command.forward for command in self.commands[-1])

    def run_until(self, condition, *background_tasks):
        deadline = time.monotonic() + 20
        self.loop.run(lambda: condition() or time.monotonic() > deadline, [self, *background_tasks])
        assert time.monotonic() < deadline


@pytest.fixture
def harness(network, create_udp_socket, camera_frame, referee_message):
    robots = create_udp_socket()
    robots.setblocking(False)
    with TeamConnections(
        network.model_copy(update={"robots": f"sim://{Address(*robots.getsockname())}"})
    ) as connections:
        supervisor = TeamSupervisor(create_team_factory(Settings(), "golazo"), "Golazo", None)
        yield LoopHarness(ControlLoop(connections, supervisor), robots, camera_frame, referee_message)


def test_loop_sends_stop_commands_on_interrupt(harness):
    def raise_interrupt(now):
        if harness.is_driving():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        harness.run_until(lambda: False, raise_interrupt)
    harness.receive_commands()
    assert harness.commands[-3:] == [[RobotCommand(0), RobotCommand(1)]] * 3


def test_sinks_receive_packets_and_commands_in_timestamp_order(harness):
    written = []
    harness.loop.supervisor.sinks = [type("Sink", (), {"write": staticmethod(written.append)})]
    harness.run_until(harness.is_driving)
    kinds = {type(item).__name__ for _, item in records.Decoder().items(written)}
    assert kinds == {"Geometry", "CameraFrame", "RefereeMessage", "Tracked", "Commands", "Drawings"}
    assert [record.time_ns for record in written] == sorted(record.time_ns for record in written)


@pytest.mark.parametrize(("lost", "kept"), [("vision", "referee"), ("referee", "vision")])
def test_missing_stream_is_reported(harness, lost, kept):
    messages = [[]]
    harness.streams = {kept}

    def is_reported():
        return [problem.split(" on ")[0] for problem in messages[-1]] == [f"no {lost}"]

    harness.run_until(is_reported, lambda now: messages.append(list(status.find_problems(harness.loop, now))))
    assert harness.commands == [] or not harness.is_driving()


def test_duplicate_camera_sender_is_reported(harness):
    for sender in "192.0.2.1", "192.0.2.2":
        harness.loop.scheduler.record_arrival((sender, 0), 1.0)
    assert any("two senders" in problem for problem in status.find_problems(harness.loop, 1.0))


def test_unknown_team_name_is_reported(harness):
    messages = [""]
    harness.referee_options = {"blue": "Golaso"}
    harness.run_until(
        lambda: "'Golaso'" in messages[-1],
        lambda now: messages.append(" ".join(status.find_problems(harness.loop, now))),
    )
    assert harness.commands == []


def test_restarted_team_loads_cached_geometry(harness, tmp_path, monkeypatch):
    monkeypatch.setattr("golazo.runtime.geometry_cache.user_state_path", lambda _: tmp_path)
    loop, address = harness.loop, harness.loop.receivers.vision.listener.address
    harness.run_until(harness.is_driving, GeometryCache(address, loop.supervisor))
    same_address, other_address = (
        TeamSupervisor(create_team_factory(Settings(), "golazo"), "Golazo", Color.BLUE) for _ in range(2)
    )
    GeometryCache(address, same_address)
    GeometryCache(address._replace(port=1), other_address)
    assert (same_address.geometry, other_address.geometry) == (Geometry(FIELD_B), None)


def test_absent_keeper_is_replaced_by_the_robot_nearest_the_goal(harness, network):
    harness.referee_options = {"command": Command.STOP}
    supervisor = harness.loop.supervisor
    controller_requests = GameControllerRequests(network, harness.loop.receivers.referee)
    harness.run_until(
        lambda: (
            supervisor.world and supervisor.world.game.phase is Phase.STOP and len(supervisor.world.ours) == 2
        )
    )
    supervisor.world.game.our_keeper = 9
    for now in 1.0, 3.0:
        controller_requests.update_automatic_requests(now, supervisor.world)
    assert controller_requests.client.keeper == 1


def test_substitution_is_requested_once_per_broken_robot(harness, network):
    harness.referee_options = {"command": Command.STOP}
    supervisor = harness.loop.supervisor
    controller_requests = GameControllerRequests(network, harness.loop.receivers.referee)
    harness.run_until(
        lambda: supervisor.world and supervisor.world.game.phase is Phase.STOP and 1 in supervisor.world.ours
    )
    supervisor.world.ours[1].can_drive = False
    requests = []
    for now in 1.0, 3.0, 5.0:
        controller_requests.client.substitute = None
        controller_requests.update_automatic_requests(now, supervisor.world)
        requests.append(controller_requests.client.substitute)
    assert requests == [None, True, None]


def test_typed_commands_set_controller_requests(harness, network, caplog):
    controller_requests = GameControllerRequests(network, harness.loop.receivers.referee)
    for line in "Keeper 0", "keeper 16", "substitute", " advantage continue", "":
        controller_requests.handle_typed_request(line)
    assert (
        controller_requests.client.keeper,
        controller_requests.client.substitute,
        controller_requests.client.wants_advantage,
    ) == (0, True, True)
    assert "unknown request 'keeper 16'" in caplog.text


@pytest.mark.parametrize(
    "url", ["tcp://127.0.0.1:1", "udp://127.0.0.1", "127.0.0.1:10301", "sim://", "sim://127.0.0.1:x"]
)
def test_invalid_robot_link_is_rejected(url):
    with pytest.raises(UserError, match="--robots"):
        open_link(url)
