"""Decodes a robot's telemetry packet into the host's units."""

from dataclasses import dataclass
from typing import Self

from golazo.model.commands import RobotFeedback
from golazo_protocol import faults, packet, telemetry

FOLLOWS_OTHER_HOST = "follows_other_host"  # listed with the faults in a match's feedback

SPEED_NAMES, DUTY_NAMES, WINDING_NAMES, BRAKING_NAMES = (
    tuple(f"{reading}_{wheel}" for wheel in faults.WHEEL_NAMES)
    for reading in ("rad_s", "duty_percent", "winding_c", "braking")
)
# The readings of a packet, named as the columns of `golazo telemetry` and `golazo log export`.
READING_NAMES = (
    *("battery_v", "capacitor_v", "kicks"),
    *(*SPEED_NAMES, *DUTY_NAMES, *WINDING_NAMES, *BRAKING_NAMES),
    *("armed", "commanded", "orders_heard", "longest_tick_us"),
)


@dataclass(frozen=True, slots=True)
class Telemetry:
    """One telemetry report. The field names are the keys of `golazo robot status --json`."""

    id: int
    wheel_speeds: tuple[float, ...]  # rad/s
    duties: tuple[int, ...]  # percent
    windings_c: tuple[int, ...]  # the thermal model's estimate
    battery_v: float
    capacitor_v: int
    has_ball: bool
    can_kick: bool
    armed: bool
    commanded: bool  # the command timeout has not expired
    faults: tuple[str, ...]
    kicks: int  # kick count; wraps at 256
    orders_heard: int  # count of received commands; wraps at 65536
    longest_tick_us: int
    follows_other_host: bool = False  # it executes another host's commands and ignores this host's
    braking: tuple[bool, ...] = (False,) * 4  # the winding is shorted; the duty is then 0

    @classmethod
    def from_packet(cls, data: bytes) -> Self:
        speeds, duties, windings = zip(
            *(telemetry.read_wheel(data, wheel) for wheel in range(4)), strict=True
        )
        battery_mv, capacitor_v, flags, fault_bits, kicks, command_count, tick_us = telemetry.read_status(
            data
        )
        return cls(
            id=packet.get_sender_id(data),
            wheel_speeds=tuple(speed / 1000 for speed in speeds),
            duties=tuple(0 if duty == telemetry.BRAKING_DUTY else duty for duty in duties),
            windings_c=windings,
            battery_v=battery_mv / 1000,
            capacitor_v=capacitor_v,
            has_ball=bool(flags & telemetry.BALL),
            can_kick=bool(flags & telemetry.CAN_KICK),
            armed=bool(flags & telemetry.ARMED),
            commanded=bool(flags & telemetry.COMMANDED),
            faults=faults.get_fault_names(fault_bits) if fault_bits else (),
            kicks=kicks,
            orders_heard=command_count,
            longest_tick_us=tick_us,
            follows_other_host=bool(flags & telemetry.OTHER_HOST),
            braking=tuple(duty == telemetry.BRAKING_DUTY for duty in duties),
        )

    def get_readings(self) -> dict[str, float]:
        """Return the values by the names in `READING_NAMES`."""
        values = (
            *(self.battery_v, self.capacitor_v, self.kicks),
            *(*self.wheel_speeds, *self.duties, *self.windings_c, *self.braking),
            *(self.armed, self.commanded, self.orders_heard, self.longest_tick_us),
        )
        return dict(zip(READING_NAMES, values, strict=True))


def decode_feedback(data: bytes, timestamp: float) -> RobotFeedback:
    """Return the feedback in the TELEMETRY packet `data`, received at `timestamp` seconds."""
    report = Telemetry.from_packet(data)
    readings = {
        "battery_v": report.battery_v,
        "capacitor_v": report.capacitor_v,
        "winding_c": max(report.windings_c),
    }
    problems = (*report.faults, FOLLOWS_OTHER_HOST) if report.follows_other_host else report.faults
    return RobotFeedback(report.id, timestamp, report.has_ball, report.can_kick, problems, readings, data)


def is_telemetry_packet(data: bytes) -> bool:
    """Return whether `data` is a TELEMETRY packet of a version that `Telemetry.from_packet` decodes."""
    return len(data) == packet.SIZE and packet.get_kind(data) == packet.TELEMETRY


def get_all_readings(feedback: RobotFeedback) -> dict[str, float]:
    """Return the readings of `feedback`, together with those in its packet."""
    if not is_telemetry_packet(feedback.packet):
        return feedback.readings
    return feedback.readings | Telemetry.from_packet(feedback.packet).get_readings()
