"""Filters the voltage of the lithium-polymer battery, and detects low voltage and overvoltage."""

from golazo_protocol.faults import BATTERY_LOW, BATTERY_OVERVOLTAGE
from golazo_protocol.hints import const

UPDATE_PERIOD_MS = const(8)  # of `update_voltage`
_LOW_DURATION_MS = const(2000)  # longer than the voltage sag during any acceleration
# For each cell.
_LOW_MV = const(3300)
_LOW_RELEASE_MV = const(3800)  # above the resting voltage of a discharged cell
OVERVOLTAGE_MV = const(4500)  # full is 4.2 V: a wrong battery, or regenerative braking without one
_OVERVOLTAGE_RELEASE_MV = const(4300)
_FILTER_SHIFT = const(2)


class BatteryMonitor:
    def __init__(self, millivolts: int, cell_count: int) -> None:
        self.cell_count = cell_count
        self.millivolts = millivolts
        self.faults = 0
        self._low_ms = _LOW_DURATION_MS  # a low battery at power-on is a fault immediately
        self.update_voltage(millivolts)

    def update_voltage(self, reading_mv: int) -> None:
        millivolts = self.millivolts = self.millivolts + ((reading_mv - self.millivolts) >> _FILTER_SHIFT)
        cell_mv = millivolts // self.cell_count
        if cell_mv >= _LOW_MV:
            self._low_ms = 0
        elif self._low_ms < _LOW_DURATION_MS:
            self._low_ms += UPDATE_PERIOD_MS
        else:
            self.faults |= BATTERY_LOW
        if cell_mv > OVERVOLTAGE_MV:
            self.faults |= BATTERY_OVERVOLTAGE
        elif cell_mv < _OVERVOLTAGE_RELEASE_MV:
            self.faults &= ~BATTERY_OVERVOLTAGE
        if cell_mv > _LOW_RELEASE_MV:
            self.faults &= ~BATTERY_LOW
