"""Request packets for one robot, and the RESULT and IDENTITY responses."""

from struct import pack_into, unpack_from

from golazo_protocol import packet
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_protocol.hints import Packet

_REQUEST_FORMAT = "<BHi"  # robot id; parameter index or sample tick; value or packet count
_RESULT_FORMAT = "<HBi"  # sequence number of the request; outcome; value
_IDENTITY_FORMAT = "<BBI"  # role; channel; faults

# Outcomes.
DONE = const(0)
UNKNOWN_PARAMETER = const(1)
OUT_OF_RANGE = const(2)
ARMED = const(3)  # the flash memory is written only while a robot is disarmed
NOT_WRITTEN = const(4)
NO_TRANSACTION = const(5)  # the robot restarted, or another session began an update
SERIAL_NUMBER = const(6)  # the response to a probe: see serial_number.py

# A parameter update is a transaction: SET BEGIN_UPDATE, then SET STAGED | index for each value, then
# COMMIT_UPDATE as the index of a SET (apply) or of a SAVE (store, then apply).
STAGED = const(0x4000)
BEGIN_UPDATE = const(0x8000)
COMMIT_UPDATE = const(0x8001)
SERIAL_NUMBER_INDEX = const(0x8002)  # for a GET

# Roles.
ROBOT = const(0)
BASE_STATION = const(1)


def build_request(kind: int, robot_id: int, index: int = 0, value: int = 0) -> bytearray:
    data = packet.create_packet(kind)
    pack_into(_REQUEST_FORMAT, data, packet.BODY, robot_id, index, value)
    return data


def get_robot_id(data: "Packet") -> int:
    return data[packet.BODY]


def read_request(data: "Packet") -> "tuple[int, ...]":
    """Return the index and the value of the request in `data`."""
    return unpack_from(_REQUEST_FORMAT, data, packet.BODY)[1:]


def build_result(sequence: int, outcome: int, value: int = 0) -> bytearray:
    data = packet.create_packet(packet.RESULT)
    pack_into(_RESULT_FORMAT, data, packet.RESPONSE_BODY, sequence, outcome, value)
    return data


def read_result(data: "Packet") -> "tuple[int, ...]":
    """Return the request's sequence number, the outcome and the value of the result in `data`."""
    return unpack_from(_RESULT_FORMAT, data, packet.RESPONSE_BODY)


def build_identity(role: int, team: int, robot_id: int, channel: int, faults: int) -> bytearray:
    data = packet.create_packet(packet.IDENTITY)
    packet.write_response_header(data, team, robot_id)
    write_identity(data, role, channel, faults)
    return data


def write_identity(data: bytearray, role: int, channel: int, faults: int) -> None:
    """Update an identity packet without allocating."""
    pack_into(_IDENTITY_FORMAT, data, packet.RESPONSE_BODY, role, channel, faults)


def read_identity(data: "Packet") -> "tuple[int, ...]":
    """Return the role, team, robot id, channel and faults of the identity in `data`."""
    role, channel, faults = unpack_from(_IDENTITY_FORMAT, data, packet.RESPONSE_BODY)
    return role, data[packet.TEAM], packet.get_sender_id(data), channel, faults
