"""Non-blocking UDP sockets for unicast and multicast. Only opening a socket can raise."""

import errno
import ipaddress
import socket
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from golazo.model.errors import UserError
from golazo.model.settings.network import Address

LOOPBACK = "127.0.0.1"
# A unicast datagram reaches only one of the sockets on its port. Datagrams published to 127.0.0.1 are
# also sent to this group, which listeners join on the loopback interface, so that they can share a port.
_LOCAL_GROUP = "239.255.74.1"

_MAX_DATAGRAM_BYTES = 2**16
_RECEIVE_BUFFER_BYTES = 2**20  # one second of traffic from eight cameras
_MAX_BATCH_SIZE = 1024  # bounds the time that a packet flood can take from the caller
_IS_LINUX, _IS_WINDOWS = sys.platform == "linux", sys.platform == "win32"
_IP_PKTINFO = 8 if _IS_LINUX else 26  # `socket` does not define these constants on every platform
_IP_MULTICAST_ALL = 49
_SO_TIMESTAMP = 29 if _IS_LINUX else 0x400
_US_PER_S = 1e6
_TIMEVAL = struct.Struct("li")
_ANCILLARY_BUFFER_BYTES = 64  # for the interface index and the timestamp
_VIRTUAL_INTERFACE_PREFIXES = (
    "veth",
    "br-",
    "docker",
    "virbr",
)  # joined last: Linux allows a socket 20 memberships


class Datagram(NamedTuple):
    payload: bytes
    sender: tuple[str, int]
    interface: int = 0  # index of the receiving interface
    age: float = 0.0  # seconds spent in the kernel's receive queue


def parse_address(text: str, option: str, default_port: int | None = None) -> Address:
    """Parse `text`, the value of the command-line `option`, and resolve its host name to an IPv4 address."""
    try:
        host, port = Address.parse(text, default_port)
        return Address(socket.gethostbyname(host), port)
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"{option} {text}: cannot resolve the host. Check the name, or give an IPv4 address"
        ) from error
    except ValueError as error:
        raise UserError(f"{option} {text} {error}") from error


def is_multicast(address: Address) -> bool:
    return ipaddress.IPv4Address(address.host).is_multicast


def list_interfaces() -> dict[str, int]:
    """Return the index of each local network interface by name, with virtual interfaces last."""
    entries = sorted(
        socket.if_nameindex(), key=lambda entry: entry[1].startswith(_VIRTUAL_INTERFACE_PREFIXES)
    )
    return {name: index for index, name in entries}


def get_interface_index(name: str) -> int:
    indices = list_interfaces()
    if name not in indices:
        raise UserError(f"unknown network interface '{name}': choose from {', '.join(indices)}")
    return indices[name]


class UdpSocket:
    """A non-blocking UDP socket. If unbound, the first send assigns an ephemeral port."""

    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
        if not _IS_WINDOWS:
            self.socket.setsockopt(socket.IPPROTO_IP, _IP_PKTINFO, 1)
            self.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        self.send_error: str | None = None  # error text if the last send failed

    def bind(self, address: Address, *, shared: bool = False) -> UdpSocket:
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, shared)
        try:
            # Windows cannot bind a multicast address, and delivers only the groups that a socket joined.
            self.socket.bind(("", address.port) if _IS_WINDOWS and is_multicast(address) else address)
        except OSError as error:
            self.close()
            remedies = {
                errno.EADDRINUSE: "Stop the program that uses it, or choose another port",
                errno.EADDRNOTAVAIL: "Give a local address, not the sender's",
            }
            remedy = remedies.get(error.errno or 0, "Choose another address")
            raise UserError(f"cannot listen on {address}: {error.strerror}. {remedy}") from error
        return self

    def send_datagram(self, payload: bytes, destination: tuple[str, int]) -> None:
        try:
            self.socket.sendto(payload, destination)
            self.send_error = None
        except OSError as error:
            self.send_error = error.strerror

    def receive_datagrams(self) -> Iterator[Datagram]:
        """Yield queued datagrams. Ages are relative to the first read, so a pause cannot reorder them."""
        started_at = time.time()
        for _ in range(_MAX_BATCH_SIZE):
            try:
                if sys.platform == "win32":  # reports neither the interface nor the timestamp
                    payload, sender = self.socket.recvfrom(_MAX_DATAGRAM_BYTES)
                    ancillary_data: list[tuple[int, int, bytes]] = []
                else:
                    payload, ancillary_data, _, sender = self.socket.recvmsg(
                        _MAX_DATAGRAM_BYTES, _ANCILLARY_BUFFER_BYTES
                    )
            except OSError:
                return
            interface, age = 0, 0.0
            for level, _, data in ancillary_data:
                if level == socket.IPPROTO_IP:
                    interface = int.from_bytes(data[:4], sys.byteorder)
                else:
                    seconds, microseconds = _TIMEVAL.unpack_from(data)
                    age = max(0.0, started_at - seconds - microseconds / _US_PER_S)
            yield Datagram(payload, sender, interface, age)

    def fileno(self) -> int:
        return self.socket.fileno()

    def close(self) -> None:
        self.socket.close()


def find_free_addresses(count: int) -> list[Address]:
    """Return `count` addresses on 127.0.0.1 whose UDP ports are currently unused."""
    with ExitStack() as stack:
        bound_sockets = [
            stack.enter_context(closing(UdpSocket().bind(Address(LOOPBACK, 0)))) for _ in range(count)
        ]
        return [Address(*bound_socket.socket.getsockname()) for bound_socket in bound_sockets]


class UdpListener:
    """Receives one stream on a shared port: joins `address` if it is multicast, and otherwise binds it."""

    def __init__(self, address: Address, interface: str = "") -> None:
        self.address = address
        self._interface = interface
        if interface:
            get_interface_index(interface)
        self.sockets = [UdpSocket().bind(address, shared=True)]
        if is_multicast(address):
            if _IS_LINUX:  # otherwise it also receives from interfaces that other sockets joined
                self.sockets[0].socket.setsockopt(socket.IPPROTO_IP, _IP_MULTICAST_ALL, 0)
            self.join_group()
        elif address.host == LOOPBACK:
            if not _IS_WINDOWS:  # on Windows, a socket bound to 127.0.0.1 receives its groups
                self.sockets.append(UdpSocket().bind(Address(_LOCAL_GROUP, address.port), shared=True))
            _add_membership(self.sockets[-1], _LOCAL_GROUP, LOOPBACK, 0)

    def join_group(self) -> None:
        """Join the group on the configured interface, or on all. Repeat to include newly added interfaces."""
        if is_multicast(self.address):
            for name, index in list_interfaces().items():
                if self._interface in ("", name):
                    _add_membership(self.sockets[0], self.address.host, "0.0.0.0", index)

    def close(self) -> None:
        for udp_socket in self.sockets:
            udp_socket.close()


class UdpPublisher:
    """Sends one stream to `address`. Multicast stays on the loopback interface unless `interface` is set."""

    def __init__(self, address: Address, interface: str = "") -> None:
        self.address = address
        self.udp_socket = UdpSocket()
        set_option = self.udp_socket.socket.setsockopt
        if interface and is_multicast(address):
            request = _pack_membership_request("0.0.0.0", "0.0.0.0", get_interface_index(interface))
            set_option(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, request if _IS_LINUX else request[4:])
        else:
            set_option(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(LOOPBACK))
            set_option(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 0)

    def send_packet(self, payload: bytes) -> None:
        if self.address.host == LOOPBACK:
            self.udp_socket.send_datagram(payload, (_LOCAL_GROUP, self.address.port))
        self.udp_socket.send_datagram(payload, self.address)

    def close(self) -> None:
        self.udp_socket.close()


def _add_membership(udp_socket: UdpSocket, group: str, local_host: str, index: int) -> None:
    with suppress(OSError):  # already a member, or the interface has no IPv4 address
        udp_socket.socket.setsockopt(
            socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, _pack_membership_request(group, local_host, index)
        )


def _pack_membership_request(group: str, local_host: str, index: int) -> bytes:
    """Return a `struct ip_mreqn`, or outside Linux an `ip_mreq` with `index` as the address 0.0.0.index."""
    if not _IS_LINUX:
        return socket.inet_aton(group) + (index.to_bytes(4) if index else socket.inet_aton(local_host))
    return struct.pack("4s4si", socket.inet_aton(group), socket.inet_aton(local_host), index)
