"""Filters the capacitor voltage, and detects failures of the charger, the drain and the voltage sensing."""

from golazo_protocol.faults import (
    CAPACITOR_OVERVOLTAGE,
    CAPACITOR_SENSE_FAILED,
    CHARGER_FAILED,
    DRAIN_FAILED,
)
from golazo_protocol.hints import const
from golazo_protocol.telemetry import DISCHARGED_V

SAMPLE_MS = const(4)  # the period of `update_voltage`
_DEBOUNCE_MS = const(20)  # longer than a coil pulse, which disturbs the reading
OVERVOLTAGE_PERCENT = const(115)  # of the full voltage; the capacitor must be rated for 125 %

_MIN_RISE_V = const(5)
_RISE_TIMEOUT_MS = const(1000)

_ZERO_V = const(3)  # an open sense wire reads at most this, with offset and noise
_ZERO_RISE_TIMEOUT_MS = const(248)  # the charger passes _MIN_RISE_V in 10 ms; this limits unmeasured charging
_PEAK_DECAY_V = const(1)  # for each sample: 250 V/s, four times the drain's maximum rate

_DRAIN_TIMEOUT_MS = const(2000)
_MIN_DROP_SHIFT = const(3)  # 1/8 of the voltage; 1 kΩ on 3600 µF removes 43 % in _DRAIN_TIMEOUT_MS


class CapacitorMonitor:
    def __init__(self, reading_v: int, full_v: int) -> None:
        self._overvoltage_v = full_v * OVERVOLTAGE_PERCENT // 100
        self.volts = self._previous_v = self._oldest_v = reading_v
        self.is_plausible = True  # False from the first sample that indicates an open sense wire
        self.clear_faults()

    def clear_faults(self) -> None:
        self.faults = 0
        self._overvoltage_ms = self._implausible_ms = self._no_progress_ms = 0
        self._peak_v = self._reference_v = self.volts
        self._was_charging = False

    def update_voltage(self, reading_v: int, charging: bool, draining: bool) -> int:
        """Process one sample and return the median of the last three, which rejects a single outlier.

        `charging` and `draining` are the states of the outputs since the previous sample.
        """
        volts, high_v = self._oldest_v, self._previous_v
        self._oldest_v, self._previous_v = high_v, reading_v
        if volts > high_v:
            volts, high_v = high_v, volts
        if reading_v > volts:
            volts = reading_v if reading_v < high_v else high_v
        self.volts = volts

        self._overvoltage_ms = self._overvoltage_ms + SAMPLE_MS if volts > self._overvoltage_v else 0
        if self._overvoltage_ms >= _DEBOUNCE_MS:
            self._overvoltage_ms = 0
            self.faults |= CAPACITOR_OVERVOLTAGE
        if volts > _ZERO_V or self._peak_v <= DISCHARGED_V:
            decayed_v = self._peak_v - _PEAK_DECAY_V
            self._peak_v, self._implausible_ms = volts if volts > decayed_v else decayed_v, 0
            self.is_plausible = True
        else:
            self._handle_implausible_sample()
        if charging != self._was_charging or not (charging or draining):
            self._was_charging, self._reference_v, self._no_progress_ms = charging, volts, 0
        elif charging:
            self._check_charging(volts)
        else:
            self._check_draining(volts)
        return volts

    def _handle_implausible_sample(self) -> None:
        """Neither the drain nor a kick takes a charged capacitor to zero abruptly."""
        self.is_plausible = False
        if self._implausible_ms < _DEBOUNCE_MS:
            self._implausible_ms += SAMPLE_MS
        else:
            self.faults |= CAPACITOR_SENSE_FAILED

    def _check_charging(self, volts: int) -> None:
        self._no_progress_ms += SAMPLE_MS
        if volts >= self._reference_v + _MIN_RISE_V:
            self._reference_v, self._no_progress_ms = volts, 0
        elif volts <= _ZERO_V and self._no_progress_ms >= _ZERO_RISE_TIMEOUT_MS:
            # At zero a dead charger and an open sense wire are indistinguishable, so both are reported.
            self.faults |= CHARGER_FAILED | CAPACITOR_SENSE_FAILED
        elif self._no_progress_ms >= _RISE_TIMEOUT_MS:
            self.faults |= CHARGER_FAILED

    def _check_draining(self, volts: int) -> None:
        reference_v = self._reference_v
        if volts <= DISCHARGED_V or volts <= reference_v - (reference_v >> _MIN_DROP_SHIFT):
            self._reference_v, self._no_progress_ms = volts, 0
        elif self._no_progress_ms >= _DRAIN_TIMEOUT_MS:
            self.faults |= DRAIN_FAILED
        else:
            self._no_progress_ms += SAMPLE_MS
            if volts > reference_v:
                self._reference_v = volts
