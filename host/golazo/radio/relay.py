"""Forwards telemetry over loopback from the process that has a base station's port to other processes.

The relay stores its UDP port in a file that is named after the base station's port. A subscriber repeats
`_HEADER` to it, and in each frame receives `_HEADER` followed by the new TELEMETRY packets. No subscriber
can send anything to a robot.
"""

import hashlib
import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from golazo.league.network.sockets import UdpSocket
from golazo.league.output import open_atomically
from golazo.model.errors import UserError
from golazo.model.settings.network import Address
from golazo.radio.telemetry import is_telemetry_packet
from golazo.radio.transport import is_udp_url
from golazo_protocol import packet

_VERSION = 1
_HEADER = b"golazo telemetry" + bytes([_VERSION])
_LOOPBACK_HOST = "127.0.0.1"
_RENEWAL_PERIOD_S = 0.25
_SUBSCRIPTION_TIMEOUT_S = 2.0
_MAX_SUBSCRIBER_COUNT = 8  # bounds the time that the control loop spends on them


class TelemetryRelay:
    """No method blocks or raises: without loopback or a writable state directory, it has no subscribers."""

    def __init__(self, port: str) -> None:
        self._address_path = _get_address_path(port)
        self._socket = UdpSocket()
        self._renewed_at: dict[tuple[str, int], float] = {}
        with suppress(UserError):
            self._socket.bind(Address(_LOOPBACK_HOST, 0))
            with open_atomically(self._address_path, overwrite=True, sync=False) as file:
                file.write(str(self._socket.socket.getsockname()[1]).encode())

    def publish_packets(self, now: float, packets: Sequence[bytes]) -> None:
        """Send `packets` to each subscriber. Call it in every frame, also with none."""
        for datagram in self._socket.receive_datagrams():
            has_capacity = (
                datagram.sender in self._renewed_at or len(self._renewed_at) < _MAX_SUBSCRIBER_COUNT
            )
            if datagram.payload == _HEADER and has_capacity:
                self._renewed_at[datagram.sender] = now
        for subscriber, renewed_at in list(self._renewed_at.items()):
            if now - renewed_at > _SUBSCRIPTION_TIMEOUT_S:
                del self._renewed_at[subscriber]
            else:
                self._socket.send_datagram(b"".join([_HEADER, *packets]), subscriber)

    def close(self) -> None:
        self._socket.close()
        with suppress(OSError):
            self._address_path.unlink()


class TelemetrySubscriber:
    """Receives from the relay of the base station at `port`, and from its successor after a restart."""

    def __init__(self, port: str) -> None:
        self._address_path = _get_address_path(port)
        self._socket = UdpSocket().bind(Address(_LOOPBACK_HOST, 0))
        self._relay_address: Address | None = None
        self._renewed_at = self._received_at = -math.inf

    @property
    def is_connected(self) -> bool:
        return time.monotonic() - self._received_at < _SUBSCRIPTION_TIMEOUT_S

    def receive_packets(self) -> list[bytes]:
        """Return the TELEMETRY packets that have arrived. Call it frequently: it renews the subscription."""
        now, packets = time.monotonic(), []
        for datagram in self._socket.receive_datagrams():
            if datagram.sender == self._relay_address and datagram.payload.startswith(_HEADER):
                self._received_at, payload = now, datagram.payload
                offsets = range(len(_HEADER), len(payload), packet.SIZE)
                packets += [payload[offset : offset + packet.SIZE] for offset in offsets]
        if now - self._renewed_at >= _RENEWAL_PERIOD_S:
            self._renewed_at = now
            with suppress(OSError, ValueError, OverflowError):
                self._relay_address = Address(_LOOPBACK_HOST, int(self._address_path.read_text()))
                self._socket.send_datagram(_HEADER, self._relay_address)
        return list(filter(is_telemetry_packet, packets))

    def close(self) -> None:
        self._socket.close()


def has_relay(port: str) -> bool:
    """Return whether a relay is registered for `port`. Its process may have been killed since."""
    return _get_address_path(port).exists()


def _get_address_path(port: str) -> Path:
    name = port.strip().rstrip("/").lower() if is_udp_url(port) else os.path.realpath(port)
    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    return user_state_path("golazo") / f"relay-v{_VERSION}-{digest}"
