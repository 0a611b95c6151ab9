"""The 32-byte packet and its header. docs/radio.md specifies the format."""

from struct import pack_into

from golazo_protocol.hints import const, machine_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_protocol.hints import Packet

SIZE = const(32)
VERSION = const(1)
ROBOT_ID_COUNT = const(16)

# Commands, from the host. They move a robot, so it checks their session and sequence number.
COMMANDS = const(1)
DUTIES = const(2)
WHEEL_SPEEDS = const(3)
# Requests, from the host. The addressed robot responds.
POLL = const(4)
GET = const(5)
SET = const(6)
SAVE = const(7)
CLEAR = const(8)
FETCH = const(9)
HELLO = const(10)  # over USB only, to any board
# Responses.
TELEMETRY = const(11)
RESULT = const(12)
SAMPLES = const(13)
IDENTITY = const(14)

TEAM = const(1)
# Offsets in a host packet: the session number, the 16-bit sequence number and the body.
SESSION = const(2)
SEQUENCE = const(3)
BODY = const(5)
# Offsets in a response: the robot id, with MORE set if another response follows, and the body.
SENDER = const(2)
MORE = const(0x80)
RESPONSE_BODY = const(3)


@machine_code
def get_kind(packet: "Packet") -> int:
    """Return the kind of `packet`, or 0 (an invalid kind) if its protocol version differs."""
    return packet[0] & 15 if packet[0] >> 4 == VERSION else 0


def is_command(packet_kind: int) -> bool:
    return COMMANDS <= packet_kind <= WHEEL_SPEEDS


def is_request(packet_kind: int) -> bool:
    return POLL <= packet_kind <= FETCH


def create_packet(packet_kind: int) -> bytearray:
    packet = bytearray(SIZE)
    packet[0] = VERSION << 4 | packet_kind
    return packet


def write_host_header(packet: bytearray, team: int, session: int, sequence_number: int) -> None:
    """Write `team`, `session` and the low 16 bits of `sequence_number` to the header of `packet`."""
    pack_into("<BBH", packet, TEAM, team, session, sequence_number & 0xFFFF)


def write_response_header(response: bytearray, team: int, sender: int) -> None:
    """Write `team` and the `sender` byte to the header of `response`."""
    response[TEAM] = team
    response[SENDER] = sender


def get_sender_id(response: "Packet") -> int:
    return response[SENDER] & ~MORE


@machine_code
def get_sequence_number(packet: "Packet") -> int:
    return packet[SEQUENCE] | packet[SEQUENCE + 1] << 8


@machine_code
def read_int16(packet: "Packet", offset: int) -> int:
    """Return the int16 at `offset`. Unlike `struct.unpack_from`, this does not allocate."""
    return ((packet[offset] | packet[offset + 1] << 8) ^ 0x8000) - 0x8000
