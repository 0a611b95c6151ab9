"""The faults that a robot detects, as a bit mask."""

from golazo_protocol.hints import const

# These four are shifted left by the wheel index.
STALL = const(1 << 0)
ENCODER_DEAD = const(1 << 4)
ENCODER_REVERSED = const(1 << 8)
MOTOR_HOT = const(1 << 12)
BATTERY_LOW = const(1 << 16)
BATTERY_OVERVOLTAGE = const(1 << 17)
CAPACITOR_OVERVOLTAGE = const(1 << 18)
CHARGER_FAILED = const(1 << 19)
PARAMETERS_DAMAGED = const(1 << 20)
RADIO_FAILED = const(1 << 21)
WATCHDOG_RESET = const(1 << 22)
DRAIN_FAILED = const(1 << 23)
CAPACITOR_SENSE_FAILED = const(1 << 24)
DESCRIPTION_MISMATCH = const(1 << 25)

_WHEEL_MASK = const(15)
STOP_WHEELS = const(
    _WHEEL_MASK * (STALL | ENCODER_DEAD | ENCODER_REVERSED)
    | BATTERY_LOW
    | BATTERY_OVERVOLTAGE
    | PARAMETERS_DAMAGED
    | DESCRIPTION_MISMATCH
)
KICKER_FAULTS = const(CAPACITOR_OVERVOLTAGE | CHARGER_FAILED | DRAIN_FAILED | CAPACITOR_SENSE_FAILED)
STOP_KICKER = const(STOP_WHEELS & ~(_WHEEL_MASK * STALL) | KICKER_FAULTS)

WHEEL_NAMES = ("front_left", "rear_left", "rear_right", "front_right")
_WHEEL_FAULT_NAMES = ("stall", "encoder_dead", "encoder_reversed", "motor_hot")
_ROBOT_FAULT_NAMES = (
    "battery_low",
    "battery_overvoltage",
    "capacitor_overvoltage",
    "charger_failed",
    "parameters_damaged",
    "radio_failed",
    "watchdog_reset",
    "drain_failed",
    "capacitor_sense_failed",
    "description_mismatch",
)
_NAMES = (
    tuple(fault + "_" + wheel for fault in _WHEEL_FAULT_NAMES for wheel in WHEEL_NAMES) + _ROBOT_FAULT_NAMES
)


def get_fault_names(faults: int) -> "tuple[str, ...]":
    return tuple(name for bit, name in enumerate(_NAMES) if faults >> bit & 1)
