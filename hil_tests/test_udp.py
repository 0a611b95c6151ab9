"""Our packets over UDP, through a bridge to the virtual base station."""

import time
from contextlib import closing

import pytest

from golazo import RobotCommand, UserError
from golazo.league.network.sockets import UdpSocket
from golazo.model.settings.network import Address
from golazo.radio.link import SerialLink
from golazo_tools.testbench.udp_bridge import UdpBridge

COMMANDS = [RobotCommand(3, forward=0.5)]
ANY_PORT = Address("127.0.0.1", 0)


class BridgedClock:
    """The bench's clock, with real time for the bridge's thread."""

    def __init__(self, bench):
        self.bench, self.get_time = bench, bench.get_time

    def wait(self, seconds):
        time.sleep(0.002)
        self.bench.wait(seconds)


def test_robot_drives_over_udp_and_stops_while_the_bridge_is_down(bench, board, run_link):
    port, clock = bench.add_base_station().port, BridgedClock(bench)
    with closing(UdpBridge(port, ANY_PORT)) as bridge:
        link = SerialLink(bridge.url.upper(), clock)
        assert {item.id for item in run_link(link, COMMANDS, 40 / 60, clock=clock)} == {3}
        assert abs(board.pins.wheel_speeds).min() > 5
    run_link(link, COMMANDS, 100 / 60, clock=clock)
    assert link.problem == "base station does not answer"
    assert abs(board.pins.wheel_speeds).max() < 1
    with closing(UdpBridge(port, Address.parse(bridge.url.removeprefix("udp://")))), closing(link):
        assert run_link(link, COMMANDS, 1.0, clock=clock)
        assert link.problem is None


def test_silent_udp_address_is_a_user_error(bench):
    with closing(UdpSocket().bind(ANY_PORT)) as silent, pytest.raises(UserError, match="check the address"):
        SerialLink(f"udp://{Address(*silent.socket.getsockname())}", bench)
