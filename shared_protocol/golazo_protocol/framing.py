"""Serial framing: '#', the Base64 of the packet and its CRC-32, and a newline.

A frame has no control character, so Ctrl-C remains available to mpremote, and the REPL parses a frame as a
comment. This is the host's codec; a board uses `golazo_firmware.drivers.serial_codec`.
"""

from binascii import a2b_base64, b2a_base64, crc32
from struct import pack

from golazo_protocol.hints import const
from golazo_protocol.packet import SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_protocol.hints import Packet

_START = b"#"
_DIGIT_COUNT = const(48)  # for 32 + 4 bytes


def encode_frame(packet: "Packet") -> bytes:
    return _START + b2a_base64(bytes(packet) + pack("<I", crc32(packet)))


class Deframer:
    """Extracts valid packets from a byte stream, and resynchronizes at each '#' after an error."""

    def __init__(self) -> None:
        self._partial_frame = b""

    def decode_bytes(self, data: bytes) -> "list[bytes]":
        segments = (self._partial_frame + data).split(_START)[1:]
        self._partial_frame = (
            _START + segments.pop() if segments and len(segments[-1]) < _DIGIT_COUNT else b""
        )
        packets = []
        for segment in segments:
            try:
                payload = a2b_base64(segment[:_DIGIT_COUNT])
            except ValueError:
                continue
            packet = payload[:SIZE]
            if payload[SIZE:] == pack("<I", crc32(packet)):
                packets.append(packet)
        return packets
