"""Pickled messages over a stream socket, without unbounded waits."""

import pickle
import select
import socket
import struct
import time
from contextlib import suppress
from typing import Any

_HEADER = struct.Struct("!I")  # the payload's length in bytes
_READ_SIZE = 2**16  # bytes


class MessageChannel:
    """One end of a socket pair. A closed peer raises `ConnectionError`.

    `multiprocessing.Connection` blocks until a whole message is transferred, so a peer that stalls in
    mid-message would stall the control loop.
    """

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection
        self._incoming, self._outgoing = bytearray(), bytearray()

    def send(self, message: object) -> None:
        """Write as much as the socket accepts. `receive` writes the remainder."""
        payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self._outgoing += _HEADER.pack(len(payload)) + payload
        self._write_available()

    def receive(self, timeout_s: float | None) -> Any:
        """Return the next message, or None after `timeout_s`. A `timeout_s` of None waits indefinitely."""
        deadline = time.monotonic() + (timeout_s or 0.0)
        while (payload := self._pop_payload()) is None:
            remaining_s = None if timeout_s is None else max(0.0, deadline - time.monotonic())
            sockets = [self._socket]
            readable, writable, _ = select.select(sockets, sockets if self._outgoing else (), (), remaining_s)
            if writable:
                self._write_available()
            if readable:
                if not (chunk := self._socket.recv(_READ_SIZE)):
                    raise ConnectionResetError("the peer closed the channel")
                self._incoming += chunk
            elif not writable:
                return None
        return pickle.loads(payload)

    def close(self) -> None:
        self._socket.close()

    def _write_available(self) -> None:
        with suppress(BlockingIOError):
            del self._outgoing[: self._socket.send(self._outgoing)]

    def _pop_payload(self) -> bytearray | None:
        if len(self._incoming) < _HEADER.size:
            return None
        end = _HEADER.size + _HEADER.unpack_from(self._incoming)[0]
        if len(self._incoming) < end:
            return None
        payload = self._incoming[_HEADER.size : end]
        del self._incoming[:end]
        return payload
