"""Moves the ball of a league simulator."""

from contextlib import closing

from golazo.league.codecs.simulation import Teleport, encode_teleports
from golazo.league.network.sockets import UdpSocket
from golazo.model.geometry import Vec
from golazo.model.settings.network import Address


def send_ball_teleport(address: Address, position: Vec) -> None:
    """Ask the simulator whose control port is at `address` to put the ball at rest at `position`."""
    values = {"x": position.x, "y": position.y} | dict.fromkeys(("z", "vx", "vy", "vz"), 0.0)
    with closing(UdpSocket()) as udp_socket:
        udp_socket.send_datagram(encode_teleports([Teleport(None, values, clear_robots=True)]), address)
