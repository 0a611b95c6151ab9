"""Receivers that deduplicate, decode and count the vision, referee and tracker packets."""

import select
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple, Self

from golazo.league import clock, records
from golazo.league.codecs import vision
from golazo.league.codecs.common import PacketDecodeError
from golazo.league.log import NS_PER_S, Record, RecordType
from golazo.league.network import sockets
from golazo.league.network.sockets import Datagram, UdpListener, parse_address
from golazo.model.frames import Geometry
from golazo.model.referee import RefereeMessage
from golazo.model.settings.network import Address, NetworkSettings

STREAM_TIMEOUT_S = 0.5  # a stream without a packet for this long counts as missing
_DUPLICATE_WINDOW_S = 0.1  # covers Wi-Fi's delay, and is shorter than the period of geometry packets
_DUPLICATE_CACHE_SIZE = 64  # packets of eight cameras in `_DUPLICATE_WINDOW_S`
_MAX_SENDER_COUNT = 64
_RATE_WINDOW_S = 1.0
_REJOIN_PERIOD_S = 2.0


class ReceivedPacket(NamedTuple):
    record: Record  # with the unmodified datagram as its payload
    items: Sequence[records.Item]


class StreamReceiver:
    """Receives one UDP stream and keeps its packet statistics."""

    def __init__(self, name: str, record_type: RecordType, address: Address, interface: str = "") -> None:
        self.name = name
        self.listener = UdpListener(address, interface)
        self.packet_count = self.malformed_count = self.duplicate_count = 0
        self.last_received_at = -float("inf")
        self.controller_hosts: dict[str, str] = {}  # by the controller's source identifier
        self.routes: dict[tuple[str, int], float] = {}  # last reception time by (host, interface index)
        self._record_type = record_type
        self._recent_payloads: dict[bytes, tuple[float, str]] = {}
        self._aliases: dict[str, str] = {}  # primary address by secondary address of a multihomed sender
        self._reception_times: deque[float] = deque(maxlen=4096)

    def is_silent(self, now: float) -> bool:
        return now - self.last_received_at > STREAM_TIMEOUT_S

    def compute_packet_rate(self, now: float) -> float:
        """Return the packets per second over the last `_RATE_WINDOW_S`."""
        while self._reception_times and self._reception_times[0] < now - _RATE_WINDOW_S:
            self._reception_times.popleft()
        return len(self._reception_times) / _RATE_WINDOW_S

    def list_active_interfaces(self, now: float) -> list[str]:
        """Return the names of the interfaces that received a packet within `STREAM_TIMEOUT_S`."""
        active_indices = {
            index for (_, index), received_at in self.routes.items() if now - received_at < STREAM_TIMEOUT_S
        }
        return [name for name, index in sockets.list_interfaces().items() if index in active_indices]

    def process_datagram(self, datagram: Datagram, now: float) -> ReceivedPacket | None:
        """Decode `datagram`. Return None if it is a duplicate, malformed or stale.

        Of a datagram that was queued for longer than `STREAM_TIMEOUT_S`, only the geometry is kept.
        """
        payload, (host, _), interface, age = datagram
        now -= age
        for senders in self.routes, self._aliases, self.controller_hosts:
            if len(senders) > _MAX_SENDER_COUNT:
                senders.clear()
        self.routes[host, interface] = now
        source = self._aliases.get(host, host)
        if self._is_duplicate(payload, source, now):
            self.duplicate_count += 1
            return None
        record = Record(round(now * NS_PER_S), self._record_type, payload)
        try:
            is_vision = self._record_type is RecordType.VISION
            items = (
                vision.decode_packet(payload, record.time, source)
                if is_vision
                else records.decode_record(record)
            )
        except PacketDecodeError:
            self.malformed_count += 1
            return None
        if age > STREAM_TIMEOUT_S and not (items := [item for item in items if isinstance(item, Geometry)]):
            return None
        self.packet_count += 1
        self.last_received_at = now
        if items and isinstance(items[0], RefereeMessage):
            self.controller_hosts.setdefault(items[0].source, source)
        self._reception_times.append(now)
        return ReceivedPacket(record, items)

    def close(self) -> None:
        self.listener.close()

    def _is_duplicate(self, payload: bytes, source: str, now: float) -> bool:
        original = self._recent_payloads.get(payload)
        if original and now - original[0] < _DUPLICATE_WINDOW_S:
            if source != original[1]:
                self._aliases[source] = original[1]
            return True
        self._recent_payloads[payload] = now, source
        if len(self._recent_payloads) > _DUPLICATE_CACHE_SIZE:
            del self._recent_payloads[next(iter(self._recent_payloads))]
        return False


class LeagueReceivers:
    """The vision and referee receivers, and a tracker receiver if the address `tracker` is given."""

    def __init__(self, network: NetworkSettings, tracker: str | None = None) -> None:
        with ExitStack() as stack:

            def open_stream(name: str, record_type: RecordType, address_text: str) -> StreamReceiver:
                address = parse_address(address_text, f"--{name}")
                return stack.enter_context(
                    closing(StreamReceiver(name, record_type, address, network.interface))
                )

            self.vision = open_stream("vision", RecordType.VISION, network.vision)
            self.referee = open_stream("referee", RecordType.REFEREE, network.referee)
            self.streams = [self.referee, self.vision]
            if tracker:
                self.streams.append(open_stream("tracker", RecordType.TRACKER, tracker))
            self.close = stack.pop_all().close
        self._streams_by_socket = {
            udp_socket: stream for stream in self.streams for udp_socket in stream.listener.sockets
        }
        self._rejoin_at = clock.get_time() + _REJOIN_PERIOD_S

    def wait_for_vision(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for a vision packet.

        Other streams do not end the wait, because a wake-up costs more than reading a packet.
        """
        select.select(self.vision.listener.sockets, (), (), max(0.0, timeout))

    def receive_packets(self, timeout: float) -> list[ReceivedPacket]:
        """Wait up to `timeout` seconds for any packet, then return all queued packets in reception order."""
        ready, _, _ = select.select(self._streams_by_socket, (), (), max(0.0, timeout))
        packets: list[ReceivedPacket] = []
        for udp_socket in ready:
            stream, now = self._streams_by_socket[udp_socket], clock.get_time()
            packets += filter(
                None, (stream.process_datagram(datagram, now) for datagram in udp_socket.receive_datagrams())
            )
        if (now := clock.get_time()) > self._rejoin_at:
            self._rejoin_at = now + _REJOIN_PERIOD_S
            for stream in self.streams:
                if stream.is_silent(now):
                    stream.listener.join_group()
        return sorted(packets, key=lambda packet: packet.record.time_ns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
