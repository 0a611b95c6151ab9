"""A board's serial number, and the probe that distinguishes robots with the same id.

Simultaneous responses collide, so a probe carries a filter and only a matching robot responds.
"""

from binascii import crc32

from golazo_protocol import packet, request_codec
from golazo_protocol.hints import const

HASH_BITS = const(29)  # with VIRTUAL, a serial number is a small integer in MicroPython
VIRTUAL = const(1 << 29)  # set in the serial number of a test bench board
VIRTUAL_ID_PREFIX = b"virtual:"
UNKNOWN = const(-1)

# A probe is a POLL with _PROBE set in its index. Its value is a serial number to exclude.
_PROBE = const(0x80)
_BIT_FILTER = const(0x40)  # in the index, with the expected bit value and the bit index
_EXPECTED_BIT_SHIFT = const(5)
_BIT_INDEX_MASK = const(31)


def compute_serial_number(unique_id: bytes) -> int:
    """Hash the processor's `unique_id`."""
    digest = crc32(unique_id) & (VIRTUAL - 1)
    return digest | VIRTUAL if unique_id.startswith(VIRTUAL_ID_PREFIX) else digest


def build_probe(robot_id: int, excluded: int = UNKNOWN, filter_index: "int | None" = None) -> bytearray:
    """Request the serial number of each robot with `robot_id`, unless it equals `excluded`.

    With `filter_index`, one bit of the serial number must also match. Consecutive values test different bits.
    """
    index = _PROBE
    if filter_index is not None:
        expected_bit = filter_index // HASH_BITS & 1
        index |= _BIT_FILTER | expected_bit << _EXPECTED_BIT_SHIFT | filter_index % HASH_BITS
    return request_codec.build_request(packet.POLL, robot_id, index, excluded)


def is_probe(poll: "bytes | bytearray") -> bool:
    return poll[packet.BODY + 1] >= _PROBE


def matches_probe(serial_number: int, index: int, excluded: int) -> bool:
    """Return True if the board with `serial_number` must respond to a probe with `index` and `excluded`."""
    if serial_number == excluded:
        return False
    bit = serial_number >> (index & _BIT_INDEX_MASK) & 1
    return not index & _BIT_FILTER or bit == index >> _EXPECTED_BIT_SHIFT & 1
