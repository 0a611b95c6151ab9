"""A virtual board connected to a simulated robot, with models of the battery and the kicker circuit."""

import math
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription
from golazo_firmware.boards import pins
from golazo_tools.simulator.pins import Pins
from golazo_tools.testbench.battery import Battery
from golazo_tools.testbench.board import VirtualBoard
from golazo_tools.testbench.fakes.ipc_protocol import HIGH, get_pin_cell

_STEP_S = 0.001
_ADC_STEPS = 4096
_CAPACITANCE_F = 3600e-6
_CHARGER_POWER_W = 50.0
_CHARGER_START_V = 20.0  # below this voltage the charger is current-limited
_CHARGER_CUTOFF_RATIO = 1.225  # the limit of the charger's own regulator, over the kicker's voltage
_COIL_OHMS = 3.0
_DRAIN_OHMS = 1000.0
_LEAK_OHMS = 100_000.0

_MOTOR_CELLS = tuple(
    (get_pin_cell(pwm[2]), get_pin_cell(reverse))
    for pwm, reverse in zip(pins.MOTOR_PWM, pins.MOTOR_REVERSE, strict=True)
)
_RUN_CELLS = tuple(map(get_pin_cell, pins.MOTOR_RUN))
_ENCODER_CELLS = tuple(get_pin_cell(encoder[1]) for encoder in pins.ENCODERS)
_DRIBBLER_CELL, _BREAKBEAM_CELL = get_pin_cell(pins.DRIBBLER_PWM[2]), get_pin_cell(pins.BREAKBEAM)
_KICK_CELL, _CHIP_CELL = get_pin_cell(pins.KICK_COIL), get_pin_cell(pins.CHIP_COIL)
_CHARGE_CELL, _HOLD_CELL = get_pin_cell(pins.CHARGE), get_pin_cell(pins.HOLD_CHARGE)
_BATTERY_CELL, _CAPACITOR_CELL = get_pin_cell(pins.BATTERY_SENSE), get_pin_cell(pins.CAPACITOR_SENSE)
_ACTUATOR_CELLS = (
    *(motor[0] for motor in _MOTOR_CELLS),
    *_RUN_CELLS,
    _DRIBBLER_CELL,
    _KICK_CELL,
    _CHIP_CELL,
    _CHARGE_CELL,
    _HOLD_CELL,
)


class Encoder(Enum):
    """The condition of a wheel encoder. The value multiplies the wheel's true count."""

    WORKING = 1
    DEAD = 0
    REVERSED = -1


class Charger(Enum):
    WORKING = "working"
    DEAD = "dead"
    STUCK_ON = "stuck on"


@dataclass(frozen=True)
class Pulse:
    time: float
    duration_s: float
    voltage_v: float
    chip: bool


class ElectronicsDestroyedError(AssertionError):
    """The firmware's outputs would destroy a real kicker circuit."""


class VirtualRobot(VirtualBoard):
    """A robot's virtual board. Set its attributes to inject hardware faults.

    `pins` is the simulator's interface: the true state, the battery voltage and wheel jams. The motors and
    encoders are wired as `description` says, whichever description the board stores.
    """

    def __init__(
        self,
        directory: Path,
        simulated_pins: Pins,
        link: Path | None = None,
        description: RobotDescription = REFERENCE_DESCRIPTION,
    ) -> None:
        super().__init__(directory, link)
        self.pins = simulated_pins
        self._description = description
        self._motor_cells = [_MOTOR_CELLS[connector] for connector in description.motor_connectors]
        self._run_cells = [_RUN_CELLS[connector] for connector in description.motor_connectors]
        self._encoder_cells = [_ENCODER_CELLS[connector] for connector in description.encoder_connectors]
        self.encoders = [Encoder.WORKING] * 4
        self.charger = Charger.WORKING
        self.charger_power_w = _CHARGER_POWER_W
        self.plunger_efficiency = 1.0  # the ball's speed over that from a nominal kicker
        self.battery: Battery | None = None  # None: `pins.battery` is constant
        self.radio_loss = 0.0  # the probability of losing a packet in each direction, besides the bench's
        self.broken_coil: str | None = None  # "kick" or "chip"
        self.beam_broken: bool | None = None  # None: use the simulator's breakbeam
        self.capacitor_v = 0.0
        self.drain_connected = True
        self.capacitor_reading_v: float | None = None  # overrides the reading: 0 is an open sense wire
        self.pulses: list[Pulse] = []
        self._previous_counts: list[int] = simulated_pins.counts.tolist()
        self._dribbler_output = 0
        self._pulse_end_s = 0.0

    @property
    def outputs_off(self) -> bool:
        """Whether all motor, dribbler and kicker outputs are low."""
        return not any(self.outputs[cell] for cell in _ACTUATOR_CELLS)

    def update_inputs(self) -> None:
        """Copy the simulated encoder, breakbeam and voltage readings to the board's inputs."""
        inputs, counts = self.inputs, self.pins.counts.tolist()
        for cell, count, previous_count, encoder, direction in zip(
            self._encoder_cells,
            counts,
            self._previous_counts,
            self.encoders,
            self._description.encoder_directions,
            strict=True,
        ):
            inputs[cell] = (inputs[cell] + int(count - previous_count) * encoder._value_ * direction) & 0xFFFF
        self._previous_counts = counts
        inputs[_BREAKBEAM_CELL] = self.pins.breakbeam if self.beam_broken is None else self.beam_broken
        inputs[_BATTERY_CELL] = _convert_to_adc_count(
            self.pins.battery * 1000 / self.definition.pins["BATTERY_FULL_SCALE_MV"]
        )
        reading_v = self.capacitor_v if self.capacitor_reading_v is None else self.capacitor_reading_v
        inputs[_CAPACITOR_CELL] = _convert_to_adc_count(
            reading_v / self.definition.pins["CAPACITOR_FULL_SCALE_V"]
        )

    def apply_outputs(self, time_s: float) -> None:
        """Apply the board's outputs to the simulator, and integrate the capacitor voltage over one step."""
        outputs = self.outputs
        self.pins.duty[:] = [
            direction * outputs[pwm] / (-HIGH if outputs[reverse] else HIGH)
            for (pwm, reverse), direction in zip(
                self._motor_cells, self._description.motor_directions, strict=True
            )
        ]
        self.pins.brake[:] = [not outputs[run] for run in self._run_cells]
        if outputs[_DRIBBLER_CELL] != self._dribbler_output:
            self._dribbler_output = outputs[_DRIBBLER_CELL]
            self.pins.dribbler = min(1.0, self._dribbler_output / HIGH / self._description.dribbler_duty)
        if outputs[_KICK_CELL] or outputs[_CHIP_CELL]:
            self._fire_coil(time_s, outputs[_KICK_CELL], outputs[_CHIP_CELL])
        if outputs[_CHARGE_CELL] and time_s < self._pulse_end_s:
            raise ElectronicsDestroyedError(f"the charger is on during a coil pulse at {time_s:.3f} s")
        voltage_v = self.capacitor_v
        current_a = -voltage_v / (
            _DRAIN_OHMS if self.drain_connected and not outputs[_HOLD_CELL] else _LEAK_OHMS
        )
        charging = (
            outputs[_CHARGE_CELL] if self.charger is Charger.WORKING else self.charger is Charger.STUCK_ON
        )
        charger_power_w = 0.0
        if charging and voltage_v < _CHARGER_CUTOFF_RATIO * self._description.kicker_voltage:
            charger_power_w = self.charger_power_w
            current_a += charger_power_w / max(voltage_v, _CHARGER_START_V)
        if self.battery:
            load_a = float(self.pins.duty @ self.pins.currents) + charger_power_w / self.pins.battery
            self.pins.battery = self.battery.draw_current(load_a, _STEP_S)
        self.capacitor_v = voltage_v + current_a * _STEP_S / _CAPACITANCE_F

    def _fire_coil(self, time_s: float, kick_cell: int, chip_cell: int) -> None:
        """Start a coil pulse. `kick_cell` and `chip_cell` are negated pulse widths in µs, or 0."""
        if kick_cell > 0 or chip_cell > 0:
            raise ElectronicsDestroyedError(f"a coil is on without a one-pulse timer at {time_s:.3f} s")
        if (kick_cell and chip_cell) or time_s < self._pulse_end_s:
            raise ElectronicsDestroyedError(f"two coil pulses overlap at {time_s:.3f} s")
        pulse = Pulse(time_s, -(kick_cell or chip_cell) / 1e6, self.capacitor_v, chip_cell != 0)
        self.pulses.append(pulse)
        if self.broken_coil == ("chip" if chip_cell else "kick"):
            return
        self.pins.kick(pulse.duration_s, pulse.voltage_v * self.plunger_efficiency, pulse.chip)
        self.capacitor_v *= math.exp(-pulse.duration_s / (_COIL_OHMS * _CAPACITANCE_F))
        self._pulse_end_s = time_s + pulse.duration_s


def _convert_to_adc_count(fraction: float) -> int:
    """Return the ADC reading for `fraction` of full scale."""
    return min(round(fraction * _ADC_STEPS), _ADC_STEPS - 1)
