"""The UDP sockets for drawing datagrams. They never reply, so clients may start and stop at any time."""

import asyncio
import errno
import socket
import struct
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress

from golazo.league.network.sockets import UdpSocket
from golazo.model.settings.network import Address

_MAX_DATAGRAM_BYTES = 65_535
# Limits per callback, so that the event loop can also serve the pages.
_MAX_BATCH_DATAGRAMS, _MAX_BATCH_BYTES = 512, 1 << 17
_RECEIVE_BUFFER_BYTES = 4 << 20
_SO_MEMINFO, _MEMINFO = 55, struct.Struct("9I")  # Linux; the last field counts dropped datagrams
# "localhost" may resolve to either IP version, so the IPv6 equivalent of the host is bound too.
_IPV6_HOSTS = frozendict({"127.0.0.1": "::1", "0.0.0.0": "::"})


class DrawingReceiver:
    def __init__(
        self, address: Address, on_datagrams: Callable[[list[bytes]], None], problems: Counter[str]
    ) -> None:
        self._on_datagrams, self._problems = on_datagrams, problems
        self._sockets = [UdpSocket().bind(address).socket]
        self.port: int = self._sockets[0].getsockname()[1]
        if ipv6_host := _IPV6_HOSTS.get(address.host):
            self._bind_ipv6_socket(ipv6_host)
        for udp_socket in self._sockets:
            udp_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
            asyncio.get_running_loop().add_reader(udp_socket, self.receive_batch)

    def receive_batch(self) -> None:
        """Read each socket's queued datagrams, up to the batch limits, and pass them to `on_datagrams`."""
        for udp_socket in self._sockets:
            datagrams: list[bytes] = []
            byte_count, receive = 0, udp_socket.recv
            with suppress(OSError):
                while len(datagrams) < _MAX_BATCH_DATAGRAMS and byte_count < _MAX_BATCH_BYTES:
                    datagrams.append(datagram := receive(_MAX_DATAGRAM_BYTES))
                    byte_count += len(datagram)
            if datagrams:
                self._on_datagrams(datagrams)
        self._count_dropped_datagrams()

    def close(self) -> None:
        for udp_socket in self._sockets:
            asyncio.get_running_loop().remove_reader(udp_socket)
            udp_socket.close()

    def _bind_ipv6_socket(self, host: str) -> None:
        """Add a socket on `host` and `port`, unless the system has no IPv6 or the port is in use."""
        try:
            with ExitStack() as on_failure:
                udp_socket = on_failure.enter_context(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM))
                udp_socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
                udp_socket.setblocking(False)
                udp_socket.bind((host, self.port))
                on_failure.pop_all()
            self._sockets.append(udp_socket)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                self._problems[f"UDP [{host}]:{self.port} is in use, so only IPv4 drawings are received"] += 1

    def _count_dropped_datagrams(self) -> None:
        if sys.platform == "linux":
            with suppress(OSError, struct.error):
                dropped_count = sum(
                    _MEMINFO.unpack(udp_socket.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size))[-1]
                    for udp_socket in self._sockets
                )
                if dropped_count:
                    self._problems["drawing datagrams dropped by a full receive buffer"] = dropped_count
