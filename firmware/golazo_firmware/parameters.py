"""The parameters that persist across power cycles and flashes, and their file format."""

import json
import os
from array import array
from binascii import crc32

from golazo_firmware.robot import wheel_control
from golazo_protocol.faults import WHEEL_NAMES
from golazo_protocol.packet import ROBOT_ID_COUNT

FILE = "parameters.txt"
_FORMAT_VERSION = 1

_PER_WHEEL_NAMES = ("kp", "ki", "back_emf", "friction", "dead_zone")
_DRIVE_NAMES = (
    "wheel_inertia",
    "forward_inertia",
    "sideways_inertia",
    "turning_inertia",
    "resistance",
    "ramp_current",
)
_BOARD_PARAMETERS = (  # name, default, minimum, maximum
    ("id", 0, 0, ROBOT_ID_COUNT - 1),
    ("team", 0, 0, 255),
    ("channel", 76, 0, 125),  # MHz above 2400
    ("kick_effort", 125, 10, 2000),  # V·ms of pulse for each m/s of the ball
    ("chip_effort", 125, 10, 2000),
    ("kick_delay", 400, 0, 3000),  # µs of pulse before the plunger moves
    # dBm. Amplified modules often fail at 0; -6 leaves 12 dB of free-space margin at 15 m.
    ("radio_power", -6, -18, 0),
)
ID, TEAM, CHANNEL, KICK_EFFORT, CHIP_EFFORT, KICK_DELAY, RADIO_POWER = range(
    wheel_control.PARAMETER_COUNT, wheel_control.PARAMETER_COUNT + len(_BOARD_PARAMETERS)
)

# A packet addresses a parameter by its index here. The wheel controller's come first, in its order.
NAMES = (
    tuple(name + "_" + wheel for name in _PER_WHEEL_NAMES for wheel in WHEEL_NAMES)
    + _DRIVE_NAMES
    + tuple("push_scale_" + wheel for wheel in WHEEL_NAMES)
    + tuple(row[0] for row in _BOARD_PARAMETERS)
)
DEFAULTS = wheel_control.DEFAULTS + tuple(row[1] for row in _BOARD_PARAMETERS)
MIN_VALUES = wheel_control.MIN_VALUES + tuple(row[2] for row in _BOARD_PARAMETERS)
MAX_VALUES = wheel_control.MAX_VALUES + tuple(row[3] for row in _BOARD_PARAMETERS)


def create_defaults() -> "array[int]":
    return array("i", DEFAULTS)


def is_in_range(index: int, value: int) -> bool:
    return MIN_VALUES[index] <= value <= MAX_VALUES[index]


def encode_values(values: "array[int]") -> bytes:
    """Serialize `values`: a line of JSON, keyed by name for later releases, and a line with its CRC-32."""
    members = ", ".join(f'"{name}": {value}' for name, value in zip(NAMES, values))
    return append_checksum(('{"format": ' + str(_FORMAT_VERSION) + ", " + members + "}").encode())


def append_checksum(line: bytes) -> bytes:
    return line + b"\n" + f"{crc32(line):08x}\n".encode()


def decode_record(content: bytes, format_version: int) -> "dict | None":  # type: ignore[type-arg]
    """Return the JSON object in `content`, or None if its CRC-32 or its format version is wrong."""
    line = content.partition(b"\n")[0]
    if not line or content != append_checksum(line):
        return None
    record = json.loads(line)
    return dict(record) if record["format"] == format_version else None


def decode_values(content: bytes) -> "array[int] | None":
    """Return the values in `content`, or None if it is invalid. A missing parameter gets its default."""
    stored = decode_record(content, _FORMAT_VERSION)
    if stored is None:
        return None
    values = [stored.get(name, default) for name, default in zip(NAMES, DEFAULTS)]
    if not all(is_in_range(index, value) for index, value in enumerate(values)):
        return None
    return array("i", values)


def load_values() -> "array[int] | None":
    try:
        with open(FILE, "rb") as file:
            return decode_values(file.read())
    except OSError:
        return None


def save_values(values: "array[int]") -> bool:
    """Replace the file atomically, and return True if `values` can be read back."""
    if load_values() == values:
        return True
    try:
        with open(FILE + ".new", "wb") as file:
            file.write(encode_values(values))
        os.rename(FILE + ".new", FILE)
    except OSError:
        return False
    return load_values() == values
