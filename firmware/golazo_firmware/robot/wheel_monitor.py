"""Monitors one wheel for overheating, a stall, and a dead or reversed encoder."""

from golazo_firmware.robot.heat import FAULT_ACTIVE, update_thermal_limit
from golazo_firmware.robot.wheel_control import CURRENT, CURRENT_LIMIT, SPEED
from golazo_protocol.faults import ENCODER_DEAD, ENCODER_REVERSED, MOTOR_HOT, STALL
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

UPDATE_PERIOD_MS = const(8)  # of `update_faults`
_NO_COUNT_TIMEOUT_MS = const(200)  # driven without an encoder count
_LOW_SPEED_MRAD_S = const(2000)
_LOW_SPEED_TIMEOUT_MS = const(1000)  # below _LOW_SPEED_MRAD_S at the current limit
_RETRY_DELAY_MS = const(1000)  # after a stall
_MAX_STALL_COUNT = const(3)
_RUNAWAY_MS = const(80)


class WheelMonitor:
    def __init__(
        self,
        drive: "array[int]",
        thermal: "array[int]",
        wheel: int,
        positions: "array[int]",
        constants: "Sequence[int]",
    ) -> None:
        self._jitter_counts = constants[0]  # the noise of a stationary encoder
        self._fast_counts = constants[1]  # per update: a wheel cannot stop abruptly from this speed
        self._min_drive_current_ma = constants[2]  # several times the friction current
        self._runaway_current_ma = constants[3]  # a wheel slips before an external force can back-drive it
        self._runaway_gain_mrad_s = constants[4]  # speed gained against that current
        self._drive = drive
        self._wheel = wheel
        self._positions = positions  # the encoders' counters, which the tick updates
        self._position = positions[wheel]
        self._thermal = thermal
        self.clear_faults()

    def clear_faults(self) -> None:
        self.faults = 0
        self._encoder_suspect = True  # it has never counted, or it stopped at speed
        self._no_count_ms = self._low_speed_ms = self._retry_delay_ms = self._stall_count = 0
        self._opposed_ms = self._min_opposed_speed = self._previous_delta = 0

    def update_faults(self) -> None:
        drive, wheel = self._drive, self._wheel
        current, speed = drive[CURRENT + wheel], drive[SPEED + wheel]
        update_thermal_limit(self._thermal, drive, wheel)
        current_limit = drive[CURRENT_LIMIT + wheel]
        if self._thermal[FAULT_ACTIVE + wheel]:
            self.faults |= MOTOR_HOT << wheel
        elif self.faults:
            self.faults &= ~(MOTOR_HOT << wheel)
        if self._retry_delay_ms:
            self._retry_delay_ms -= UPDATE_PERIOD_MS
            if not self._retry_delay_ms:
                self.faults &= ~(STALL << wheel)
        abs_current = -current if current < 0 else current  # a built-in function takes 450 instructions
        abs_speed = -speed if speed < 0 else speed
        self._check_encoder_counts(
            self._positions[wheel],
            abs_current >= self._min_drive_current_ma or abs_current >= current_limit * 3 // 4,
        )
        self._low_speed_ms = (
            self._low_speed_ms + UPDATE_PERIOD_MS
            if abs_speed < _LOW_SPEED_MRAD_S and abs_current > current_limit * 7 // 8
            else 0
        )
        if self._low_speed_ms >= _LOW_SPEED_TIMEOUT_MS:
            self._report_stall()
        if abs_current >= self._runaway_current_ma and (current > 0) != (speed > 0):
            self._check_runaway(abs_speed)
        else:
            self._opposed_ms = 0

    def _check_encoder_counts(self, position: int, is_driven: bool) -> None:
        """Detect missing counts. With no current sensor, history separates a stall from a dead encoder."""
        delta = (position - self._position) & 0xFFFF
        if delta > 0x8000:
            delta = 0x10000 - delta
        if delta > self._jitter_counts:
            # The update in which it stops measures only part of the speed, so include the previous one.
            self._encoder_suspect = delta >= self._fast_counts or self._previous_delta >= self._fast_counts
            self._position, self._previous_delta, self._no_count_ms = position, delta, 0
            if delta >= self._fast_counts:
                self._stall_count = 0
        elif not is_driven:
            self._no_count_ms = 0
        elif self._no_count_ms < _NO_COUNT_TIMEOUT_MS:
            self._no_count_ms += UPDATE_PERIOD_MS
        elif self._encoder_suspect:
            self.faults |= ENCODER_DEAD << self._wheel
        else:
            self._report_stall()

    def _report_stall(self) -> None:
        self.faults |= STALL << self._wheel
        self._stall_count = min(self._stall_count + 1, _MAX_STALL_COUNT)
        self._retry_delay_ms = _RETRY_DELAY_MS if self._stall_count < _MAX_STALL_COUNT else 0
        self._no_count_ms = self._low_speed_ms = 0

    def _check_runaway(self, speed: int) -> None:
        """Detect `speed` rising against the current. Braking also opposes it, but then `speed` falls."""
        if not self._opposed_ms or speed < self._min_opposed_speed:
            self._min_opposed_speed = speed
        if self._opposed_ms < _RUNAWAY_MS:
            self._opposed_ms += UPDATE_PERIOD_MS
        elif speed > self._min_opposed_speed + self._runaway_gain_mrad_s:
            self.faults |= ENCODER_REVERSED << self._wheel
