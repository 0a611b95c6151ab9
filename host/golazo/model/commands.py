"""Commands to a robot, and its feedback."""

from dataclasses import dataclass, field

from golazo_protocol import faults

_STOP_WHEELS = frozenset(faults.get_fault_names(faults.STOP_WHEELS))
_STOP_KICKER = frozenset(faults.get_fault_names(faults.STOP_KICKER))


@dataclass(slots=True)
class RobotCommand:
    """A command for one robot. Velocities are in the robot's frame, so they do not depend on the side."""

    id: int
    forward: float = 0.0
    """Velocity toward the dribbler, in m/s."""
    left: float = 0.0
    """Velocity to the robot's left, in m/s."""
    spin: float = 0.0
    """Counter-clockwise angular velocity, in rad/s."""
    kick_speed: float = 0.0
    """In m/s. If positive, the robot kicks as soon as the ball interrupts the breakbeam."""
    chip: bool = False
    dribble: float = 0.0
    """Fraction of the dribbler's full speed."""
    # Drain the kicker's capacitor, since a person may handle the robot. Recordings do not store it.
    discharge: bool = field(default=False, compare=False)


@dataclass(slots=True)
class RobotFeedback:
    """One status report from a robot."""

    id: int
    received: float  # s, on the host's clock
    has_ball: bool  # the breakbeam
    can_kick: bool = True
    faults: tuple[str, ...] = ()
    readings: dict[str, float] = field(default_factory=dict)  # such as "battery_v" or "winding_c"
    # The radio's TELEMETRY packet, if any, for recordings. `golazo.radio.telemetry` decodes it.
    packet: bytes = field(default=b"", repr=False)

    @property
    def can_drive(self) -> bool:
        return _STOP_WHEELS.isdisjoint(self.faults)

    @property
    def is_kicker_functional(self) -> bool:
        return _STOP_KICKER.isdisjoint(self.faults)

    @property
    def is_hot(self) -> bool:
        return any(fault.startswith("motor_hot") for fault in self.faults)
