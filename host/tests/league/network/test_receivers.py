import shutil
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from golazo.league.codecs import referee, vision
from golazo.league.network.receivers import LeagueReceivers
from golazo.league.network.sockets import Datagram, UdpPublisher, parse_address
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.events import EventType, GameEvent
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.model.settings.network import Address

SENDER = "192.0.2.1", 1  # never used as a socket address: these datagrams are passed in directly


@pytest.fixture
def receivers(network, monkeypatch):
    # On a loaded machine, datagrams may be queued for longer than the default timeout.
    monkeypatch.setattr("golazo.league.network.receivers.STREAM_TIMEOUT_S", 30.0)
    with LeagueReceivers(network) as opened_receivers:
        yield opened_receivers


def test_malformed_packets_are_counted_and_skipped(receivers, create_udp_socket, camera_frame, wait_until):
    sender = create_udp_socket()
    for payload in (
        b"\xff\xff",
        vision.encode_packet(camera_frame())[:-3],
        vision.encode_packet(camera_frame(camera=5)),
    ):
        sender.sendto(payload, receivers.vision.listener.address)
    [(_, [frame])] = wait_until(lambda: receivers.receive_packets(1))
    assert (frame.camera, frame.source, receivers.vision.malformed_count) == (5, "127.0.0.1", 2)


def test_referee_packet_of_50_kilobytes_is_not_truncated(
    receivers, create_udp_socket, referee_message, wait_until
):
    fouls = tuple(
        GameEvent(EventType.MULTIPLE_FOULS, f"{index:036}", 0.0, Color.BLUE) for index in range(900)
    )
    payload = referee.encode_message(referee_message(events=fouls))
    assert len(payload) > 50_000
    create_udp_socket().sendto(payload, receivers.referee.listener.address)
    assert wait_until(lambda: receivers.receive_packets(1))[0].items[0].events == fouls


def test_one_call_drains_the_queue(receivers, create_udp_socket, camera_frame):
    sender = create_udp_socket()
    for index in range(50):
        sender.sendto(vision.encode_packet(camera_frame(index / 60)), receivers.vision.listener.address)
    assert [packet.items[0].number for packet in receivers.receive_packets(20)] == list(range(50))


def test_duplicates_from_two_interfaces_count_once_with_one_source(receivers, camera_frame):
    cable, wifi = SENDER, ("198.51.100.1", 1)
    first, second = (vision.encode_packet(camera_frame(time)) for time in (0.0, 0.02))
    datagram_fields = (first, cable), (first, wifi), (second, wifi), (second, cable)
    packets = [receivers.vision.process_datagram(Datagram(*each), 1.0) for each in datagram_fields]
    assert [packet and packet.items[0].source for packet in packets] == [cable[0], None, cable[0], None]


def test_repeated_geometry_is_not_a_duplicate(receivers):
    datagram = Datagram(vision.encode_packet(Geometry(FIELD_B)), SENDER)
    assert all(receivers.vision.process_datagram(datagram, time) for time in (0.0, 3.0))


def test_stale_datagram_yields_only_geometry(receivers, camera_frame):
    frame, geometry = vision.encode_packet(camera_frame()), vision.encode_packet(Geometry(FIELD_B))
    assert receivers.vision.process_datagram(Datagram(frame, SENDER, age=40.0), 100.0) is None
    assert receivers.vision.process_datagram(Datagram(frame + geometry, SENDER, age=40.0), 100.0).items == [
        Geometry(FIELD_B)
    ]


def test_two_teams_share_a_port_on_loopback(receivers, network, camera_frame, wait_until):
    publisher = UdpPublisher(Address.parse(network.vision))
    with LeagueReceivers(network) as second:
        publisher.send_packet(vision.encode_packet(camera_frame()))
        assert [
            len(wait_until(lambda each=each: each.receive_packets(1))) for each in (receivers, second)
        ] == [1, 1]
    publisher.close()


@pytest.mark.parametrize("text", ["10006", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:70000", "a b:1", ":1", ""])
def test_invalid_address_error_names_the_option(text):
    with pytest.raises(UserError, match=r"--vision .*HOST:PORT"):
        parse_address(text, "--vision")


def test_port_in_use_and_unknown_interface_errors_name_a_remedy(network, create_udp_socket):
    used_address = str(Address(*create_udp_socket().getsockname()))
    with pytest.raises(UserError, match="another port"):
        LeagueReceivers(network.model_copy(update={"referee": used_address}))
    with pytest.raises(UserError, match="choose from"):
        LeagueReceivers(network.model_copy(update={"interface": "no-such"}))


def test_multicast_publisher_defaults_to_loopback_and_ttl_zero():
    with closing(UdpPublisher(Address("224.5.23.2", 10006))) as publisher:
        get_option = publisher.udp_socket.socket.getsockopt
        assert get_option(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL) == 0
        assert get_option(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, 4) == socket.inet_aton("127.0.0.1")


MULTICAST_SCRIPT = """
import select, subprocess
from golazo.league.network.receivers import LeagueReceivers
from golazo.league.network.sockets import UdpPublisher
from golazo.model.settings.network import NetworkSettings

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
listeners = [LeagueReceivers(NetworkSettings(interface=name)).vision.listener for name in ("", "lo")]
UdpPublisher(listeners[0].address).send_packet(b"frame")
for listener in listeners:
    [port], _, _ = select.select(listener.sockets, (), (), 20)
    print([datagram.payload for datagram in port.receive_datagrams()])
"""


def test_multicast_group_is_joined_on_an_interface_without_a_route():
    """The network namespace has only loopback, so a join on the default interface would fail."""
    unshare_command = ["unshare", "--net", "--map-root-user"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*unshare_command, "ip", "link"], capture_output=True).returncode
    ):
        pytest.skip("cannot create a network namespace")
    result = subprocess.run(
        [*unshare_command, sys.executable, "-c", MULTICAST_SCRIPT], capture_output=True, text=True
    )
    assert result.stdout.split() == ["[b'frame']"] * 2, result.stderr
