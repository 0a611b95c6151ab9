"""Command packets: body velocities for three robots, or duties or wheel speeds for one."""

from struct import pack_into

from golazo_protocol import packet
from golazo_protocol.hints import const, machine_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

    from golazo_protocol.hints import Packet

ROBOTS_PER_PACKET = const(3)
_SLOT_BYTES = const(9)  # per robot
_ID_MASK = const(31)
_UNUSED_SLOT_ID = const(31)

# A command's flags, which share a byte with the robot's id.
CHARGE = const(0x20)
CHIP = const(0x40)
FORCED = const(0x80)  # kick regardless of the breakbeam, once per kick number

KICK_STEP_MM_S = const(30)
FULL_DRIBBLE = const(31)
KICK_NUMBER_MODULUS = const(8)
WHEEL_SPEED_STEP_MRAD_S = const(20)  # mrad/s

# Field indices in a decoded command.
KIND = const(0)
VALUES = const(1)  # four fields: forward, left (mm/s), rotation (mrad/s) and 0; or duties; or wheel mrad/s
FLAGS = const(5)
KICK_SPEED = const(6)  # mm/s; 0: disarmed
KICK_NUMBER = const(7)
DRIBBLE = const(8)
COMMAND_FIELD_COUNT = const(9)


def create_commands_packet() -> bytearray:
    data = packet.create_packet(packet.COMMANDS)
    for slot in range(ROBOTS_PER_PACKET):
        data[packet.BODY + slot * _SLOT_BYTES] = _UNUSED_SLOT_ID
    return data


def write_command(
    data: bytearray,
    slot: int,
    robot_id: int,
    forward_mm_s: int,
    left_mm_s: int,
    spin_mrad_s: int,
    flags: int = 0,
    kick_mm_s: int = 0,
    kick_number: int = 0,
    dribble: int = 0,
) -> None:
    """Encode a command in `slot` of `data`. Values saturate at the limits of their fields.

    `kick_mm_s` is rounded down, except that a positive value is at least one step.
    """
    kick = min(max(kick_mm_s // KICK_STEP_MM_S, 1), 255) if kick_mm_s > 0 else 0
    pack_into(
        "<BhhhBB",
        data,
        packet.BODY + slot * _SLOT_BYTES,
        robot_id | flags,
        _saturate_int16(forward_mm_s),
        _saturate_int16(left_mm_s),
        _saturate_int16(spin_mrad_s),
        kick,
        kick_number % KICK_NUMBER_MODULUS << 5 | min(max(dribble, 0), FULL_DRIBBLE),
    )


def build_duties_packet(robot_id: int, values: "Sequence[int]") -> bytearray:
    """Return an open-loop command with four signed duties in `values` (10,000 is full scale)."""
    return _build_wheel_packet(packet.DUTIES, robot_id, values)


def build_wheel_speeds_packet(robot_id: int, mrad_s: "Sequence[int]") -> bytearray:
    steps = [(speed + WHEEL_SPEED_STEP_MRAD_S // 2) // WHEEL_SPEED_STEP_MRAD_S for speed in mrad_s]
    return _build_wheel_packet(packet.WHEEL_SPEEDS, robot_id, steps)


@machine_code
def find_command_offset(data: "Packet", robot_id: int) -> int:
    """Return the offset in `data` of the command or request for `robot_id`, or 0 if there is none."""
    if packet.get_kind(data) != packet.COMMANDS:
        return packet.BODY if data[packet.BODY] == robot_id else 0
    offset = packet.BODY
    while offset < packet.SIZE:
        if data[offset] & _ID_MASK == robot_id:
            return offset
        offset += _SLOT_BYTES
    return 0


@machine_code
def read_command(data: "Packet", offset: int, command: "array[int]") -> None:
    """Decode the command at `offset` (from `find_command_offset`) into `command`, without allocation."""
    kind = command[KIND] = packet.get_kind(data)
    scale = WHEEL_SPEED_STEP_MRAD_S if kind == packet.WHEEL_SPEEDS else 1
    for index in range(4):
        command[VALUES + index] = packet.read_int16(data, offset + 1 + 2 * index) * scale
    if kind == packet.COMMANDS:
        command[VALUES + 3] = 0
        command[FLAGS] = data[offset] & ~_ID_MASK
        command[KICK_SPEED] = data[offset + 7] * KICK_STEP_MM_S
        command[KICK_NUMBER] = data[offset + 8] >> 5
        command[DRIBBLE] = data[offset + 8] & FULL_DRIBBLE
    else:
        command[FLAGS] = command[KICK_SPEED] = command[KICK_NUMBER] = command[DRIBBLE] = 0


def _build_wheel_packet(kind: int, robot_id: int, values: "Sequence[int]") -> bytearray:
    data = packet.create_packet(kind)
    pack_into("<B4h", data, packet.BODY, robot_id, *[_saturate_int16(value) for value in values])
    return data


def _saturate_int16(value: int) -> int:
    return 32767 if value > 32767 else -32767 if value < -32767 else value
