"""Forwards a board's serial data over UDP, as a Wi-Fi or Ethernet bridge would."""

import select
import threading
from contextlib import suppress

from serial import SerialTimeoutException

from golazo.league.network.sockets import UdpSocket
from golazo.model.settings.network import Address
from golazo.radio.transport import open_port

_POLL_INTERVAL_S = 0.05  # how soon `close` ends the thread
_MAX_DATAGRAM_BYTES = 1400


class UdpBridge:
    """Writes datagrams that arrive at `address` to `port`, and sends its output to the latest sender."""

    def __init__(self, port: str, address: Address) -> None:
        self._socket = UdpSocket().bind(address)
        self._serial = open_port(port)
        self.url = f"udp://{Address(*self._socket.socket.getsockname())}"
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._relay_bytes, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop_event.set()
        self._thread.join()
        self._serial.close()
        self._socket.close()

    def _relay_bytes(self) -> None:
        host = None
        while not self._stop_event.is_set():
            select.select([self._socket.fileno(), self._serial.fileno()], (), (), _POLL_INTERVAL_S)
            for datagram in self._socket.receive_datagrams():
                host = datagram.sender
                with suppress(SerialTimeoutException):  # the board is not reading, so the datagram is lost
                    self._serial.write(datagram.payload)
            if (data := self._serial.read(_MAX_DATAGRAM_BYTES)) and host:
                self._socket.send_datagram(data, host)
