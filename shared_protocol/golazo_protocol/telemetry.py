"""The TELEMETRY packet: a robot's response to a poll."""

from struct import pack_into, unpack_from

from golazo_protocol import packet
from golazo_protocol.command_codec import WHEEL_SPEED_STEP_MRAD_S
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_protocol.hints import Packet

DISCHARGED_V = const(20)  # a capacitor at or below this voltage is safe to handle: 0.7 J

BRAKING_DUTY = const(-128)  # replaces the duty of 0 % while the winding is shorted, rather than open

# Flags.
BALL = const(1)  # the breakbeam is broken
CAN_KICK = const(2)
ARMED = const(4)  # a kick is armed and fires on the breakbeam
COMMANDED = const(8)  # new commands are being accepted
OTHER_HOST = const(16)  # those commands come from a host other than the sender of the poll

_WHEEL_FORMAT = "<hbB"  # speed in steps, duty in percent, winding in °C
_WHEEL_BYTES = const(4)
_STATUS_FORMAT = "<HBBIBHH"  # battery mV, capacitor V, flags, faults, kicks, commands, longest tick µs
_STATUS_OFFSET = packet.RESPONSE_BODY + 4 * _WHEEL_BYTES


def write_wheel(data: bytearray, wheel: int, speed_mrad_s: int, duty_percent: int, celsius: int) -> None:
    offset = packet.RESPONSE_BODY + wheel * _WHEEL_BYTES
    pack_into(
        _WHEEL_FORMAT,
        data,
        offset,
        (speed_mrad_s + WHEEL_SPEED_STEP_MRAD_S // 2) // WHEEL_SPEED_STEP_MRAD_S,
        duty_percent,
        celsius if celsius < 255 else 255,
    )


def read_wheel(data: "Packet", wheel: int) -> "tuple[int, int, int]":
    steps, duty_percent, celsius = unpack_from(
        _WHEEL_FORMAT, data, packet.RESPONSE_BODY + wheel * _WHEEL_BYTES
    )
    return steps * WHEEL_SPEED_STEP_MRAD_S, duty_percent, celsius


def write_status(
    data: bytearray,
    battery_mv: int,
    capacitor_v: int,
    flags: int,
    faults: int,
    kick_count: int,
    command_count: int,
    tick_us: int,
) -> None:
    """Write the status fields to `data`. `kick_count` wraps at 8 bits and `command_count` at 16."""
    volts = capacitor_v if capacitor_v < 255 else 255
    pack_into(
        _STATUS_FORMAT,
        data,
        _STATUS_OFFSET,
        battery_mv,
        volts,
        flags,
        faults,
        kick_count & 0xFF,
        command_count & 0xFFFF,
        tick_us,
    )


def read_status(data: "Packet") -> "tuple[int, ...]":
    """Return the status fields of `data`, in the parameter order of `write_status`."""
    return unpack_from(_STATUS_FORMAT, data, _STATUS_OFFSET)
