"""A non-blocking TCP connection to the game controller, with one outstanding request at a time."""

import io
import socket
from typing import NamedTuple

from google.protobuf import proto
from google.protobuf.message import DecodeError, Message

from golazo.league.codecs.common import decode_text
from golazo.league.proto import controller_pb2
from golazo.model.settings.network import Address

_REPLY_TIMEOUT_S = 3.0
_MAX_REPLY_BYTES = 2**16
_STATUS_OK = 1


class ControllerReply(NamedTuple):
    is_accepted: bool
    reason: str
    token: bytes  # for the next signature; empty if the controller has no public key for the team


class GameControllerConnection:
    """Every failure raises `OSError`, after which the connection must be closed."""

    def __init__(self, address: Address, now: float) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_STREAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.connect_ex(address)  # a failure is raised by the first `recv`
        self._receive_buffer = b""
        self._deadline = now + _REPLY_TIMEOUT_S  # the controller sends the first message

    def send_request(self, message: Message, now: float) -> None:
        buffer = io.BytesIO()
        proto.serialize_length_prefixed(message, buffer)
        self._socket.sendall(buffer.getvalue())  # cannot block: no other request is outstanding
        self._deadline = now + _REPLY_TIMEOUT_S

    def poll_reply(self, now: float) -> ControllerReply | None:
        """Return the next reply, or None if it is not complete yet."""
        try:
            chunk = self._socket.recv(_MAX_REPLY_BYTES)
        except BlockingIOError:
            chunk = None
        if chunk == b"":
            raise ConnectionError(0, "connection closed by peer")
        self._receive_buffer += chunk or b""
        stream = io.BytesIO(self._receive_buffer)
        try:
            packet = proto.parse_length_prefixed(controller_pb2.ControllerToTeam, stream)
        except ValueError, DecodeError, OverflowError:  # incomplete; a malformed reply times out below
            packet = None
        if packet is not None:
            self._receive_buffer, reply = stream.read(), packet.controller_reply
            return ControllerReply(
                reply.status_code == _STATUS_OK, decode_text(reply.reason), reply.next_token
            )
        if now > self._deadline or len(self._receive_buffer) > _MAX_REPLY_BYTES:
            raise TimeoutError(0, f"no valid reply within {_REPLY_TIMEOUT_S:g} s")
        return None

    def close(self) -> None:
        self._socket.close()
