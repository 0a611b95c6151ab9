"""How the host reads a robot's description, and how both compare it by its checksum."""

from binascii import crc32

from golazo_protocol import packet
from golazo_protocol.hints import const, machine_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_protocol.hints import Packet

TEXT_INDEX = const(0x8003)  # a GET with a byte offset as its value returns CHUNK_BYTES of the text
CHUNK_BYTES = const(3)  # a small integer in MicroPython; 0 after the end of the text
NO_CHECKSUM = const(0)  # in a poll from a host that needs no particular description

_CHECKSUM_OFFSET = packet.BODY + 7  # in a POLL, after the request's fields


def compute_checksum(text: bytes) -> int:
    """Return a 24-bit checksum of `text` that is never NO_CHECKSUM."""
    return crc32(text) & 0xFFFFFF or 1


def get_chunk(text: bytes, offset: int) -> int:
    return int.from_bytes(text[offset : offset + CHUNK_BYTES], "little")


def write_checksum(poll: bytearray, checksum: int) -> None:
    poll[_CHECKSUM_OFFSET : _CHECKSUM_OFFSET + 3] = checksum.to_bytes(3, "little")


@machine_code
def read_checksum(poll: "Packet") -> int:
    offset = _CHECKSUM_OFFSET
    return poll[offset] | poll[offset + 1] << 8 | poll[offset + 2] << 16
