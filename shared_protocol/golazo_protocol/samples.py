"""Samples for system identification: four duties and four encoder deltas per tick, two ticks per packet."""

from struct import pack_into, unpack_from

from golazo_protocol import packet
from golazo_protocol.hints import const, machine_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_protocol.hints import Buffer, Packet, Shorts

PER_PACKET = const(2)
FIELD_COUNT = const(8)  # per sample: four duties, then four encoder deltas
BRAKING = const(32767)  # in place of a duty: the winding was shorted for this tick
MAX_COUNTS = const(511)  # ten bits: 780 rad/s
TICK_MASK = const(0xFFFF)

_HEADER_FORMAT = "<HB"  # tick of the first sample; sample count, with the _SKIPPED flag
_SKIPPED = const(0x80)
_SAMPLE_BYTES = const(13)  # four int16 duties, the four low bytes of the deltas, one byte of high bits
_FIRST_SAMPLE_OFFSET = packet.RESPONSE_BODY + 3


def write_header(data: bytearray, tick: int, sample_count: int, skipped: bool) -> None:
    """Write the header. `skipped` means the requested tick has expired and `tick` is the oldest stored."""
    pack_into(
        _HEADER_FORMAT,
        data,
        packet.RESPONSE_BODY,
        tick & TICK_MASK,
        sample_count | _SKIPPED if skipped else sample_count,
    )


def read_header(data: "Packet") -> "tuple[int, int, bool]":
    tick, sample_count = unpack_from(_HEADER_FORMAT, data, packet.RESPONSE_BODY)
    return tick, min(sample_count & ~_SKIPPED, PER_PACKET), sample_count >= _SKIPPED


@machine_code
def write_sample(data: "Buffer", slot: int, fields: "Shorts", first_index: int) -> None:
    offset = _FIRST_SAMPLE_OFFSET + slot * _SAMPLE_BYTES
    high_bits = 0
    for wheel in range(4):
        counts = min(max(fields[first_index + 4 + wheel], -MAX_COUNTS), MAX_COUNTS)
        data[offset + 2 * wheel] = fields[first_index + wheel] & 0xFF
        data[offset + 2 * wheel + 1] = fields[first_index + wheel] >> 8 & 0xFF
        data[offset + 8 + wheel] = counts & 0xFF
        high_bits |= (counts >> 8 & 3) << 2 * wheel
    data[offset + 12] = high_bits


def read_sample(data: "Packet", slot: int) -> "list[int]":
    fields = list(unpack_from("<4h5B", data, _FIRST_SAMPLE_OFFSET + slot * _SAMPLE_BYTES))
    high_bits = fields.pop()
    for wheel in range(4):
        fields[4 + wheel] = ((fields[4 + wheel] | (high_bits >> 2 * wheel & 3) << 8) ^ 512) - 512
    return fields
