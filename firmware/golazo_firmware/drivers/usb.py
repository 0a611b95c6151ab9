"""Packets over the board's own USB port, without allocation."""

from golazo_firmware.drivers.serial_codec import FrameDecoder, FrameEncoder
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import Board

_INPUT_BYTES = const(1024)  # the size of MicroPython's receive buffer


class Usb:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._encoder = FrameEncoder()
        self._decoder = FrameDecoder(_INPUT_BYTES)
        self._has_input = False

    def discard_input(self) -> None:
        """Discard the stale bytes that arrived during start-up. Call before the main loop."""
        self._board.usb_read_into(self._decoder.input_buffer)

    def receive_packet(self) -> "bytearray | None":
        """Return the next packet, valid until the next call.

        Call until None. None follows each read of the port, so that continuous input cannot starve the main
        loop.
        """
        decoder = self._decoder
        if not self._has_input:
            byte_count = self._board.usb_read_into(decoder.input_buffer)
            if not byte_count:
                return None
            decoder.set_input_length(byte_count)
        packet = decoder.decode_packet()
        self._has_input = packet is not None
        return packet

    def send_packet(self, packet: "bytes | bytearray") -> None:
        self._board.usb_write(self._encoder.encode_packet(packet))
