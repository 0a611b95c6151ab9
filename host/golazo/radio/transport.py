"""Byte transports to a board: a serial port, or UDP datagrams that hold the same frames."""

import contextlib
import errno
import itertools
from collections.abc import Sequence
from typing import Protocol

import serial

from golazo.league.network.sockets import UdpSocket, parse_address
from golazo.model.errors import UserError

_UDP_SCHEME = "udp://"
_MAX_FRAMES_PER_DATAGRAM = 28  # of 50 bytes, so that no datagram is fragmented on Ethernet or Wi-Fi
_WRITE_TIMEOUT_S = 0.02  # with 0, pyserial busy-waits indefinitely on a full buffer
_MAX_READ_BYTES = 65536
# Also covers a busy port on Windows, where pyserial sets no errno.
_DEFAULT_OPEN_ERROR = "is not a serial port, or is busy: `mpremote connect list` lists the ports"


class Transport(Protocol):
    """No method blocks. `read_bytes` and `write_frames` raise `OSError` if the device is gone."""

    remedy: str
    """What to check when no firmware responds."""

    def read_bytes(self) -> bytes: ...

    def write_frames(self, frames: Sequence[bytes]) -> None: ...

    def close(self) -> None: ...


def is_udp_url(port: str) -> bool:
    return port.strip().lower().startswith(_UDP_SCHEME)


def open_transport(port: str) -> Transport:
    """Open a serial device or a `udp://HOST:PORT` URL. Raise `UserError` with the cause on failure."""
    return UdpTransport(port) if is_udp_url(port) else SerialTransport(port)


def open_port(port: str) -> serial.Serial:
    """Open `port` exclusively, with non-blocking reads. Raise `UserError` with the cause on failure."""
    try:
        return serial.Serial(port, timeout=0, write_timeout=_WRITE_TIMEOUT_S, exclusive=True)
    except Exception as error:  # pyserial propagates termios.error, which is not an OSError
        cause = {
            errno.ENOENT: "does not exist: connect the board; `mpremote connect list` lists the ports",
            errno.EACCES: "denies access: join its group (often dialout) and log in again",
            errno.EAGAIN: "is in use: close the program that has it open",
            errno.EBUSY: "is in use: close the program that has it open",
        }.get(getattr(error, "errno", 0), _DEFAULT_OPEN_ERROR)
        raise UserError(f"{port} {cause}") from error


class SerialTransport:
    remedy = "use the board's own USB port (CN13), not the ST-Link's, and run `golazo flash`"

    def __init__(self, port: str) -> None:
        self._serial = open_port(port)

    def read_bytes(self) -> bytes:
        data = b""  # one read can miss bytes that the kernel has not yet forwarded
        while len(data) < _MAX_READ_BYTES and (chunk := self._serial.read(_MAX_READ_BYTES)):
            data += chunk
        return data

    def write_frames(self, frames: Sequence[bytes]) -> None:
        try:
            self._serial.write(b"".join(frames))
        except serial.SerialTimeoutException:
            self._serial.reset_output_buffer()  # a stale command is more harmful than a dropped one

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.close()


class UdpTransport:
    remedy = "check the address, and that the base station replies to the sender's address and port"

    def __init__(self, url: str) -> None:
        self._address = parse_address(url.strip().rstrip("/")[len(_UDP_SCHEME) :], "--robots or --port")
        self._socket = UdpSocket()

    def read_bytes(self) -> bytes:
        datagrams = self._socket.receive_datagrams()
        return b"".join(datagram.payload for datagram in datagrams if datagram.sender == self._address)

    def write_frames(self, frames: Sequence[bytes]) -> None:
        for batch in itertools.batched(frames, _MAX_FRAMES_PER_DATAGRAM, strict=False):
            self._socket.send_datagram(b"".join(batch), self._address)

    def close(self) -> None:
        self._socket.close()
