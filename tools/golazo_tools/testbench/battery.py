"""A lithium-polymer battery for a virtual robot: it discharges, and its voltage sags under load."""

from dataclasses import dataclass

_FULL_CELL_V, _EMPTY_CELL_V = 4.2, 3.6  # at rest; the curve between them is taken as linear
_ELECTRONICS_CURRENT_A = 0.3
_SECONDS_PER_HOUR = 3600


@dataclass
class Battery:
    cell_count: int
    resistance_ohm: float  # of the whole pack, with its leads
    capacity_ah: float = 2.2
    charge_fraction: float = 1.0

    def draw_current(self, load_a: float, duration_s: float) -> float:
        """Supply `load_a` and the electronics for `duration_s`, and return the terminal voltage."""
        current_a = load_a + _ELECTRONICS_CURRENT_A
        self.charge_fraction -= current_a * duration_s / (self.capacity_ah * _SECONDS_PER_HOUR)
        cell_v = _EMPTY_CELL_V + (_FULL_CELL_V - _EMPTY_CELL_V) * self.charge_fraction
        return self.cell_count * cell_v - self.resistance_ohm * current_a
