"""Packet transport over a serial port or UDP, with automatic reconnection."""

import contextlib
import math
import random
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from golazo.model.errors import UserError
from golazo.radio.transport import Transport, open_transport
from golazo_protocol import faults, packet, request_codec
from golazo_protocol.framing import Deframer, encode_frame

_HELLO_INTERVAL_S = 0.25  # also the interval between attempts to reopen the port
_RESPONSE_TIMEOUT_S = 1.0  # without a response to HELLO
_HANDSHAKE_TIMEOUT_S = 5.0  # long enough to start the firmware from the REPL
_HANDSHAKE_POLL_INTERVAL_S = 0.002
# Exits the raw REPL and triggers a soft reset, which starts main.py. Running firmware ignores it.
_SOFT_RESET_SEQUENCE = b"\r\x02\x04"


class Clock(Protocol):
    """A time source in seconds, which the test bench replaces with simulated time."""

    def get_time(self) -> float: ...

    def wait(self, seconds: float) -> None: ...


class WallClock:
    def get_time(self) -> float:
        return time.monotonic()

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)


@dataclass(frozen=True)
class Identity:
    """A board's response to HELLO."""

    is_robot: bool  # else a base station
    team: int
    id: int
    channel: int
    faults: tuple[str, ...]


class Connection:
    """A connection to a base station or a robot.

    Only the constructor blocks or raises. While the board is disconnected, packets are dropped and `problem`
    states the cause.

    Args:
        port: The serial device, such as `/dev/ttyACM0`, or `udp://HOST:PORT`.
        clock: The time source; wall-clock time by default.

    Raises:
        UserError: `port` cannot be opened, or no firmware responds within 5 s.
    """

    identity: Identity

    def __init__(self, port: str, clock: Clock | None = None) -> None:
        self.port = port
        self.clock = clock or WallClock()
        rng = getattr(clock, "session_rng", random)  # a simulated clock makes the run repeatable
        self.sequence: int = rng.getrandbits(16)  # of the last packet sent
        self._session = rng.getrandbits(8)
        transport = open_transport(port)
        self._transport: Transport | None = transport
        self._deframer = Deframer()
        self._hello_sent_at = -math.inf
        self._responded_at = self._reset_sent_at = opened_at = self.clock.get_time()
        while not hasattr(self, "identity"):
            if self.clock.get_time() - opened_at > _HANDSHAKE_TIMEOUT_S:
                self.close()
                raise UserError(
                    f"no compatible Golazo firmware responded on {port} within {_HANDSHAKE_TIMEOUT_S:g} s:"
                    f" {transport.remedy}"
                )
            self.clock.wait(_HANDSHAKE_POLL_INTERVAL_S)
            self.receive()

    @property
    def problem(self) -> str | None:
        """A description of the current link failure, or None."""
        board = "robot" if self.identity.is_robot else "base station"
        if self._transport is None:
            return f"{board} unplugged"
        if self._hello_sent_at - self._responded_at > _RESPONSE_TIMEOUT_S:
            return f"{board} does not answer"
        if self.identity.faults and not self.identity.is_robot:
            return f"{board}: {', '.join(self.identity.faults)}"
        return None

    def send(self, packets: Iterable[bytearray]) -> None:
        """Stamp `packets` in place with team, session and sequence number, and write them."""
        frames = []
        for data in packets:
            self.sequence = (self.sequence + 1) & 0xFFFF
            packet.write_host_header(data, self.identity.team, self._session, self.sequence)
            frames.append(encode_frame(data))
        self._write_frames(frames)

    def receive(self) -> list[bytes]:
        """Return the robot responses received. Call it frequently: it also sends the keepalive."""
        timestamp = self.clock.get_time()
        responses = []
        for data in self._deframer.decode_bytes(self._read_bytes()):
            kind = packet.get_kind(data)
            if kind == packet.IDENTITY:
                role, team, robot_id, channel, fault_bits = request_codec.read_identity(data)
                self.identity = Identity(
                    role == request_codec.ROBOT, team, robot_id, channel, faults.get_fault_names(fault_bits)
                )
                self._responded_at = timestamp
            elif kind in (packet.TELEMETRY, packet.RESULT, packet.SAMPLES):
                responses.append(data)
        if timestamp - self._hello_sent_at >= _HELLO_INTERVAL_S:
            self._send_hello(timestamp)
        return responses

    def close(self) -> None:
        if self._transport is not None:
            self._transport.close()
        self._transport = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send_hello(self, timestamp: float) -> None:
        if self._transport is None:
            with contextlib.suppress(UserError):
                self._transport = open_transport(self.port)
        elif self._hello_sent_at - max(self._responded_at, self._reset_sent_at) > _HELLO_INTERVAL_S:
            self._reset_sent_at = timestamp
            self._write_frames([_SOFT_RESET_SEQUENCE])
        self._hello_sent_at = timestamp
        self._write_frames([encode_frame(packet.create_packet(packet.HELLO))])

    def _read_bytes(self) -> bytes:
        try:
            return self._transport.read_bytes() if self._transport else b""
        except OSError:
            self.close()
            return b""

    def _write_frames(self, frames: Sequence[bytes]) -> None:
        if self._transport is None or not frames:
            return
        try:
            self._transport.write_frames(frames)
        except Exception:  # pyserial propagates termios.error, which is not an OSError
            self.close()
