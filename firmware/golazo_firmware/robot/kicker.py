"""Kicker control: breakbeam debouncing, capacitor charging and coil pulses."""

from golazo_firmware.parameters import CHIP_EFFORT, KICK_DELAY, KICK_EFFORT
from golazo_firmware.robot.capacitor_monitor import SAMPLE_MS, CapacitorMonitor
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from golazo_firmware.boards.interface import RobotBoard

_RECHARGE_DROP_V = const(5)
_CHARGE_INHIBIT_MS = const(20)  # no charging for this long after a pulse starts
_MIN_KICK_INTERVAL_MS = const(104)  # 100 for the plunger to return, counted in steps of SAMPLE_MS
_DEBOUNCE_SAMPLES = const(3)  # at two samples per tick, these span 1 ms


class Kicker:
    def __init__(self, board: "RobotBoard", parameters: "array[int]", full_v: int, max_pulse_us: int) -> None:
        self._full_v, self._recharge_v = full_v, full_v - _RECHARGE_DROP_V
        self._min_kick_v = full_v // 2
        self._max_pulse_us = (
            max_pulse_us  # the plunger's stroke has ended; a longer pulse only heats the coil
        )
        self._read_capacitor_v, self._set_capacitor = board.capacitor_v, board.set_capacitor  # for speed
        self._fire, self._is_beam_broken = board.fire, board.beam_broken
        self._parameters = parameters
        self.volts = 0
        self.has_ball = 0
        self.speed_mm_s = 0  # 0: disarmed
        self.kick_count = 0
        self.monitor = CapacitorMonitor(board.capacitor_v(), full_v)
        self._update_voltage = self.monitor.update_voltage
        self._chip = self._forced = self._enabled = self._charging = False
        self._debounce_count = 0
        self._since_kick_ms = _MIN_KICK_INTERVAL_MS

    def set_enabled(self, enabled: bool) -> None:
        """Enable or disable the kicker. Disabled, it neither charges nor fires, and drains its capacitor."""
        self._enabled = enabled
        if not enabled:
            self.disarm_kick()

    def arm_kick(self, speed_mm_s: int, chip: bool, forced: bool) -> None:
        self.speed_mm_s = speed_mm_s if self._enabled else 0
        self._chip = chip
        self._forced = forced

    def disarm_kick(self) -> None:
        self.speed_mm_s = 0
        self._forced = False

    def has_forced_kick(self) -> bool:
        return self._forced and self.speed_mm_s > 0

    def is_ready(self) -> bool:
        return (
            self._enabled and self.volts >= self._min_kick_v and self._since_kick_ms >= _MIN_KICK_INTERVAL_MS
        )

    def poll_breakbeam(self, is_tick_start: bool) -> None:
        """Debounce the breakbeam, and fire if armed, triggered and ready. Called at both ends of a tick."""
        if self._is_beam_broken() == self.has_ball:
            self._debounce_count = 0
        elif (
            is_tick_start or self._debounce_count
        ):  # ticks vary in length, so only their starts are 1 ms apart
            self._debounce_count += 1
            if self._debounce_count == _DEBOUNCE_SAMPLES:
                self.has_ball ^= 1
                self._debounce_count = 0
        if self.speed_mm_s and (self.has_ball or self._forced) and self.is_ready():
            self._fire_coil()

    def regulate_capacitor(self) -> None:
        """Measure the capacitor voltage, and charge it if enabled, or else drain."""
        monitor = self.monitor
        volts = self.volts = self._update_voltage(self._read_capacitor_v(), self._charging, not self._enabled)
        if self._since_kick_ms < _MIN_KICK_INTERVAL_MS:
            self._since_kick_ms += SAMPLE_MS
        if monitor.faults:
            self.set_enabled(False)
        needs_charge = monitor.is_plausible and volts < (self._full_v if self._charging else self._recharge_v)
        self._charging = self._enabled and needs_charge and self._since_kick_ms > _CHARGE_INHIBIT_MS
        self._set_capacitor(self._charging, self._enabled)

    def _fire_coil(self) -> None:
        parameters, chip, max_pulse_us = self._parameters, self._chip, self._max_pulse_us
        effort = parameters[CHIP_EFFORT if chip else KICK_EFFORT]
        pulse_us = parameters[KICK_DELAY] + self.speed_mm_s * effort // self.volts
        self._charging = False
        self._set_capacitor(False, True)
        self._fire(chip, pulse_us if pulse_us < max_pulse_us else max_pulse_us)
        self._since_kick_ms = 0
        self.kick_count = (self.kick_count + 1) & 0xFF
        self.speed_mm_s, self._forced = 0, False  # the next kick requires a new command
