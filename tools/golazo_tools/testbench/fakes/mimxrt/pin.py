"""A fake `machine.Pin`, and the peripherals that take a pin: PWM, encoders and the ADC."""

from golazo_tools.flash import pin_functions
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.injected_faults import read_adc
from golazo_tools.testbench.fakes.ipc_protocol import HIGH
from golazo_tools.testbench.fakes.mimxrt.registers import has_input_path
from golazo_tools.testbench.fakes.pin import GpioPin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PWM_FULL_SCALE = 65_535
_MIN_PWM_HZ = 18  # 150 MHz / 128 / 65,535
_ENCODER_COUNT = 4

_inputs, _outputs = chip.inputs, chip.outputs
_pwm_frequencies_hz: "dict[str, int]" = {}


class Pin(GpioPin):
    """A pin, selected by its "D" name. As in the port, there is no `alt` argument, and no number is a pin."""

    IN, OUT = 0, 1
    PULL_DOWN, PULL_UP = 0, 2

    def __init__(
        self, pin: "Pin | str", mode: int = -1, pull: "int | None" = None, *, value: int = 0
    ) -> None:
        name = pin.pin_name if isinstance(pin, Pin) else pin
        if name not in pin_functions.TEENSY_PINS:
            raise ValueError("Pin doesn't exist")
        super().__init__(name, mode == Pin.OUT, value)

    def irq(self, handler: "Any", trigger: int, hard: bool = False) -> None:
        """Also accept a hard handler for one edge of the pin's own PWM output."""
        if not (hard and self.pin_name in _pwm_frequencies_hz):
            super().irq(handler, trigger, hard)
        elif has_input_path(self.pin_name):
            chip.pin_interrupt_period_ms = 1000 // _pwm_frequencies_hz[self.pin_name]
            chip.on_pin_interrupt = lambda: handler(self)


class PWM:
    def __init__(self, pin: "Pin | str", freq: int = -1, duty_u16: int = -1) -> None:
        pin = Pin(pin)
        if (
            pin.pin_name
            not in f"{pin_functions.TEENSY_PWM_PINS} {pin_functions.TEENSY_OTHER_PWM_PINS}".split()
        ):
            raise ValueError("the first Pin doesn't support PWM")
        if 0 < freq < _MIN_PWM_HZ:
            raise ValueError("PWM frequency too low")
        self._cell, self._has_frequency = pin.cell, freq > 0
        _pwm_frequencies_hz[pin.pin_name] = freq
        self.duty_u16(duty_u16)

    def duty_u16(self, duty: int) -> None:
        if duty > _PWM_FULL_SCALE:
            raise ValueError("value larger than period")
        if duty >= 0 and self._has_frequency:  # the port ignores a negative duty
            _outputs[self._cell] = (duty * HIGH + _PWM_FULL_SCALE // 2) // _PWM_FULL_SCALE


class Encoder:
    """A quadrature decoder. The bench supplies 16 bits of the count, so only that range is modelled."""

    def __init__(
        self, id: int, phase_a: Pin, phase_b: Pin, *, phases: int = 1, max: int = 0, filter_ns: int = 0
    ) -> None:
        if not 0 <= id < _ENCODER_COUNT:
            raise ValueError("invalid encoder/counter id")
        input_a, input_b = (
            pin_functions.TEENSY_XBAR_INPUTS.get(Pin(pin).pin_name) for pin in (phase_a, phase_b)
        )
        if input_a is None or input_b is None:
            raise ValueError("invalid input Pin")
        if input_a == input_b:
            raise ValueError("invalid or missing input pins")
        if phases not in (1, 2, 4):
            raise ValueError("invalid value for phases")
        if (phases, max) != (4, 0xFFFF):
            raise NotImplementedError(
                f"Encoder phases={phases}, max={max} is not modelled: expected 4, 65535"
            )
        self._cell = Pin(phase_a).cell

    def value(self) -> int:
        chip.begin_tick_work()  # a tick starts by reading the encoders
        return _inputs[self._cell]


class ADC:
    def __init__(self, source: "Pin | str") -> None:
        pin = Pin(source)
        if pin.pin_name not in pin_functions.TEENSY_ADC_PINS.split():
            raise ValueError(f"Pin({pin.pin_name}) does not have ADC capabilities")
        self._cell = pin.cell

    def read_u16(self) -> int:
        return read_adc(self._cell) * 65_535 // 4096
