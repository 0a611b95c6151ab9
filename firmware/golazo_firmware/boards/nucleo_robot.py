"""A Nucleo-F767ZI wired as a robot."""

import machine
import stm
from pyb import Pin, Timer

from golazo_firmware.boards import pins
from golazo_firmware.boards.common import disable_outputs
from golazo_firmware.boards.nucleo import Nucleo, create_output_pin, get_cpu_pin
from golazo_protocol.hints import const, machine_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PWM_STEPS = const(5000)  # half the duty scale of 10,000: 21.6 kHz from these timers' 108 MHz
_ADC_BITS = const(12)
_ADC_PADDING_BITS = const(4)  # `read_u16` extends a reading to 16 bits
_ADC_COMMON_CONTROL = stm.ADC1 + 0x304  # ADC_CCR, for which `stm` has no constant
_ADC_PRESCALER_MASK = const(3 << 16)  # ADCPRE
_ADC_PRESCALER_4 = const(1 << 16)  # 108 MHz / 4 = 27 MHz; `machine.ADC` sets 54 MHz, and the limit is 36

# CCMR1's input filter code for each timer clock in Hz: 8 equal samples, at 1/8 or 1/16 of that clock.
# Both reject pulses under 0.5 µs; at 780 rad/s, the most that a sample holds, a level lasts 3.9 µs.
_ENCODER_FILTER_CODES = {108_000_000: 9, 216_000_000: 12}
_IC1F_SHIFT = const(4)
_IC2F_SHIFT = const(12)
_ENCODER_ALTERNATE_FUNCTIONS = {1: 1, 2: 1, 3: 2, 4: 2, 5: 2, 8: 3}  # of each timer's pins

_COIL_TIMER = const(9)
_COIL_FUNCTION = const(3)  # timer 9's alternate function on its pins
_DISABLED_COMPARE = const(0xFFFF)  # a compare value that no pulse reaches
_ONE_PULSE = const(8)  # CR1: stop counting at the end of the period
_COUNTER_ENABLE = const(1)  # CR1
_UPDATE_EVENT = const(1)  # EGR: load the period and compare values from their preload registers
# These addresses exceed 2^30. They are precomputed, so that the tick does not allocate them.
_COIL_CONTROL = stm.TIM9 + stm.TIM_CR1
_COIL_EVENT = stm.TIM9 + stm.TIM_EGR


def _configure_pwm(timer: int, channel: int, pin: str) -> "Callable[[int], object]":
    pwm_timer = Timer(timer, prescaler=0, period=_PWM_STEPS - 1)
    return pwm_timer.channel(channel, Timer.PWM, pin=get_cpu_pin(pin), pulse_width=0).pulse_width


def _configure_encoder(timer: int, pin_a: str, pin_b: str) -> "Callable[[], int]":
    counter = Timer(timer, prescaler=0, period=0xFFFF)
    for channel, pin in ((1, pin_a), (2, pin_b)):
        counter.channel(channel, Timer.ENC_AB, pin=get_cpu_pin(pin))
        # `channel` leaves the pin floating, where an open-collector or unplugged encoder would count noise.
        Pin(get_cpu_pin(pin), Pin.ALT, Pin.PULL_UP, alt=_ENCODER_ALTERNATE_FUNCTIONS[timer])
    filter_code = _ENCODER_FILTER_CODES[counter.source_freq()]  # last, since `channel` clears both filters
    stm.mem16[getattr(stm, f"TIM{timer}") + stm.TIM_CCMR1] |= (
        filter_code << _IC1F_SHIFT | filter_code << _IC2F_SHIFT
    )
    return counter.counter


def _configure_adc(pin: str) -> "Callable[[], int]":
    # `pyb.ADC` would power the converter up for each reading, in a loop of 4600 instructions.
    return machine.ADC(get_cpu_pin(pin)).read_u16  # type: ignore[arg-type]


class Coils:
    """Both coils on one timer in one-pulse mode: a coil is on from its compare value to the period's end."""

    def __init__(self) -> None:
        create_output_pin(pins.KICK_COIL)
        create_output_pin(pins.CHIP_COIL)
        timer = Timer(_COIL_TIMER)
        timer.init(prescaler=timer.source_freq() // 1_000_000 - 1, period=1)
        self._set_period, self._registers = timer.period, stm.mem16
        self._set_kick_compare, self._set_chip_compare = (
            timer.channel(channel, Timer.PWM_INVERTED, pulse_width=_DISABLED_COMPARE).pulse_width
            for channel in (1, 2)
        )
        stm.mem16[_COIL_CONTROL] = _ONE_PULSE
        stm.mem16[_COIL_EVENT] = _UPDATE_EVENT
        # Connect the pins to the timer last: until its compare values are loaded, its outputs may be high.
        for pin in (pins.KICK_COIL, pins.CHIP_COIL):
            Pin(get_cpu_pin(pin), Pin.ALT, Pin.PULL_DOWN, alt=_COIL_FUNCTION)

    def start_pulse(self, chip: bool, microseconds: int) -> None:
        self._set_kick_compare(_DISABLED_COMPARE if chip else 1)
        self._set_chip_compare(1 if chip else _DISABLED_COMPARE)
        self._set_period(microseconds)
        registers = self._registers
        registers[_COIL_EVENT] = _UPDATE_EVENT
        registers[_COIL_CONTROL] = _ONE_PULSE | _COUNTER_ENABLE


class NucleoRobot(Nucleo):
    def __init__(self) -> None:
        self._run_setters = tuple(create_output_pin(pin).value for pin in pins.MOTOR_RUN)
        self._set_charge = create_output_pin(pins.CHARGE).value
        self._set_hold = create_output_pin(pins.HOLD_CHARGE).value
        self._start_pulse = Coils().start_pulse
        self._reverse_setters = tuple(create_output_pin(pin).value for pin in pins.MOTOR_REVERSE)
        self._pulse_width_setters = tuple(_configure_pwm(*wiring) for wiring in pins.MOTOR_PWM)
        self._set_dribbler_width = _configure_pwm(*pins.DRIBBLER_PWM)
        self.encoders = tuple(_configure_encoder(*wiring) for wiring in pins.ENCODERS)
        self.beam_broken: Callable[[], int] = Pin(get_cpu_pin(pins.BREAKBEAM), Pin.IN, Pin.PULL_DOWN).value
        self._read_battery = _configure_adc(pins.BATTERY_SENSE)
        self._read_capacitor = _configure_adc(pins.CAPACITOR_SENSE)
        # Last, since each `machine.ADC` sets the prescaler again.
        stm.mem32[_ADC_COMMON_CONTROL] = (
            stm.mem32[_ADC_COMMON_CONTROL] & ~_ADC_PRESCALER_MASK | _ADC_PRESCALER_4
        )
        super().__init__()

    @machine_code
    def set_motor(self, wheel: int, duty: int, brake: int) -> None:
        if duty:
            self._reverse_setters[wheel](duty < 0)
        self._pulse_width_setters[wheel]((duty if duty > 0 else -duty) >> 1)
        self._run_setters[wheel](brake == 0)

    @machine_code
    def set_dribbler(self, duty: int) -> None:
        self._set_dribbler_width(duty >> 1)

    def set_capacitor(self, charge: bool, hold: bool) -> None:
        self._set_charge(charge)
        self._set_hold(hold)

    def fire(self, chip: bool, microseconds: int) -> None:
        self._start_pulse(chip, microseconds)

    def outputs_off(self) -> None:
        disable_outputs(self)

    def get_unique_id(self) -> bytes:
        return machine.unique_id()

    @machine_code
    def battery_mv(self) -> int:
        return (self._read_battery() >> _ADC_PADDING_BITS) * pins.BATTERY_FULL_SCALE_MV >> _ADC_BITS

    @machine_code
    def capacitor_v(self) -> int:
        return (self._read_capacitor() >> _ADC_PADDING_BITS) * pins.CAPACITOR_FULL_SCALE_V >> _ADC_BITS

    def start_tick(self, tick: "Callable[[object], None]") -> None:
        self._timer.init(prescaler=self._timer.source_freq() // 1_000_000 - 1, period=999, callback=tick)
