"""The frames of `golazo_protocol.framing`, encoded and decoded in preallocated buffers.

`binascii` allocates its results, and even a CRC-32 of 2^30 or more, so a board does not use it per frame.
"""

from array import array
from binascii import crc32

from golazo_protocol.hints import const, machine_code
from golazo_protocol.packet import SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_protocol.hints import Buffer, Packet

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_START = const(0x23)  # '#'
_PAYLOAD_BYTES = const(36)  # the packet and its CRC-32
_DIGIT_COUNT = const(48)
_NOT_A_DIGIT = const(0xFF)
_HIGH_HALF = const(256)  # offset in the CRC table

# Indices in a decoder's state.
_POSITION = const(0)  # of the next input byte
_END = const(1)  # of the input
_DIGIT_INDEX = const(2)  # in the current frame; _DIGIT_COUNT between frames
_BITS = const(3)  # of the last two digits


def _build_crc_table() -> "array[int]":
    """Return the low 16 bits of each entry of the CRC-32 table, followed by the high 16 bits."""
    entries = (crc32(bytes((byte,)), 0xFFFF_FFFF) ^ 0xFFFF_FFFF for byte in range(256))
    table = array("i", bytearray(4 * 2 * 256))
    for byte, entry in enumerate(entries):
        table[byte], table[_HIGH_HALF + byte] = entry & 0xFFFF, entry >> 16
    return table


_CRC_TABLE = _build_crc_table()
_DIGIT_VALUES = bytes(_ALPHABET.find(bytes((character,))) & _NOT_A_DIGIT for character in range(256))


class FrameEncoder:
    def __init__(self) -> None:
        self._payload = bytearray(_PAYLOAD_BYTES)
        self._packet_view = memoryview(self._payload)[:SIZE]
        self._frame = bytearray(bytes((_START,)) + bytes(_DIGIT_COUNT) + b"\n")

    def encode_packet(self, packet: "Packet") -> bytearray:
        """Return the frame of `packet`, valid until the next call."""
        self._packet_view[:] = packet
        _update_checksum(self._payload, _CRC_TABLE)
        _encode_digits(self._payload, self._frame, _ALPHABET)
        return self._frame


class FrameDecoder:
    """Fill `input_buffer`, call `set_input_length`, then `decode_packet` until None."""

    def __init__(self, input_size: int) -> None:
        self.input_buffer = bytearray(input_size)
        self._state = array("i", (0, 0, _DIGIT_COUNT, 0))
        self._payload = bytearray(_PAYLOAD_BYTES)
        self._packet_view = memoryview(self._payload)[:SIZE]
        self._packet = bytearray(SIZE)

    def set_input_length(self, byte_count: int) -> None:
        self._state[_POSITION] = 0
        self._state[_END] = byte_count

    def decode_packet(self) -> "bytearray | None":
        """Return the next intact packet, valid until the next call, or None at the end of the input."""
        while _decode_digits(self.input_buffer, self._state, self._payload, _DIGIT_VALUES):
            if _update_checksum(self._payload, _CRC_TABLE) == 0:
                self._packet[:] = self._packet_view
                return self._packet
        return None


@machine_code
def _update_checksum(payload: "Buffer", table: "array[int]") -> int:
    """Write the packet's CRC-32 after it. Return 0 if those four bytes already held it."""
    low = high = 0xFFFF
    size = SIZE
    for index in range(size):
        entry = (low ^ payload[index]) & 0xFF
        low = (low >> 8 | (high & 0xFF) << 8) ^ table[entry]
        high = high >> 8 ^ table[_HIGH_HALF + entry]
    difference = 0
    for index in range(4):
        byte = ((low if index < 2 else high) >> 8 * (index & 1) & 0xFF) ^ 0xFF
        difference |= payload[size + index] ^ byte
        payload[size + index] = byte
    return difference


@machine_code
def _encode_digits(payload: "Packet", frame: "Buffer", alphabet: "Packet") -> None:
    for group in range(_DIGIT_COUNT >> 2):
        bits = payload[3 * group] << 16 | payload[3 * group + 1] << 8 | payload[3 * group + 2]
        for digit in range(4):
            frame[1 + 4 * group + digit] = alphabet[bits >> 18 - 6 * digit & 63]


@machine_code
def _decode_digits(data: "Packet", state: "array[int]", payload: "Buffer", digit_values: "Packet") -> int:
    """Consume `data` up to the last digit of a frame and return 1, or to its end and return 0."""
    position = state[_POSITION]
    index = state[_DIGIT_INDEX]
    bits = state[_BITS]
    end = state[_END]
    complete = 0
    while position < end and complete == 0:
        character = data[position]
        position += 1
        value = digit_values[character]
        if value == _NOT_A_DIGIT:
            index = 0 if character == _START else _DIGIT_COUNT
        elif index < _DIGIT_COUNT:
            bits = (bits << 6 | value) & 0xFFF
            if index & 3:  # each digit but the first of a group of four completes a byte
                payload[3 * (index >> 2) + (index & 3) - 1] = bits >> 6 - 2 * (index & 3) & 0xFF
            index += 1
            complete = index == _DIGIT_COUNT
    state[_POSITION] = position
    state[_DIGIT_INDEX] = index
    state[_BITS] = bits
    return complete
