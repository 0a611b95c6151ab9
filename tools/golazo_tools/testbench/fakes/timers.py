"""A fake `pyb.Timer`: callbacks, PWM, encoders, and the registers of timer 9's one-pulse mode."""

from golazo_tools.flash.pin_functions import NUCLEO_TIMER_PINS
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.ipc_protocol import HIGH
from golazo_tools.testbench.fakes.pin import Pin, on_alternate_function
from golazo_tools.testbench.fakes.registers import (
    TIM_CCMR1,
    TIMER_ALTERNATE_FUNCTIONS,
    TIMER_BASES,
    write_register,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FAST_TIMERS = (1, 8, 9, 10, 11)  # 216 MHz; the others have 108
_UNFILTERED_ENCODER_INPUTS = 0x0101  # CCMR1, as MicroPython sets it
CR1_CEN, CR1_OPM = 1, 8  # counter enable, one-pulse mode

_inputs, _outputs = chip.inputs, chip.outputs
_encoder_functions: "dict[str, int]" = {}  # the alternate function that each encoder pin needs


class TimerChannel:
    def __init__(self, timer: "Timer", mode: int, width: int) -> None:
        self.timer, self.mode = timer, mode
        self.cell = -1
        self.width = width
        self.active_compare = 0  # the compare value in use, which in one-pulse mode waits for an update event

    def pulse_width(self, width: int) -> None:
        self.width = width
        if self.mode == Timer.PWM and self.cell >= 0:
            _outputs[self.cell] = min(width * HIGH // (self.timer.reload + 1), HIGH)

    def attach_pin(self, cell: int) -> None:
        self.cell = cell
        self.pulse_width(self.width)
        if self.mode == Timer.PWM_INVERTED:
            running = self.timer.control & CR1_CEN and self.active_compare <= self.timer.reload
            _outputs[cell] = HIGH if running or self.active_compare == 0 else 0


class Timer:
    PWM, PWM_INVERTED, ENC_AB = 0, 1, 11

    def __init__(self, number: int) -> None:
        self.number = number
        self.channels: dict[int, TimerChannel] = {}
        self.prescaler = self.reload = self.active_reload = self.period_ms = self.control = 0
        self.on_update: Callable[[Timer], object] = lambda _: None
        self._encoder_cell = -1

    def init(
        self,
        *,
        freq: int = 0,
        prescaler: int = 0,
        period: int = 0,
        callback: "Callable[[Timer], object] | None" = None,
    ) -> None:
        self.prescaler, self.reload, self.active_reload = prescaler, period, period
        self.period_ms = 1000 // freq if freq else (prescaler + 1) * (period + 1) * 1000 // self.source_freq()
        self.control = CR1_CEN
        if callback:
            self.callback(callback)

    def callback(self, function: "Callable[[Timer], object] | None") -> None:
        chip.remove_timer(self)
        if function:
            if not self.period_ms:
                raise NotImplementedError(f"Timer({self.number}) period is too short: expected 1 ms or more")
            self.on_update = function
            chip.timers.append(self)

    def deinit(self) -> None:
        self.callback(None)
        self.control = 0

    def source_freq(self) -> int:
        return 216_000_000 if self.number in _FAST_TIMERS else 108_000_000

    def period(self, reload: int) -> None:
        self.reload = reload & 0xFFFF

    def counter(self) -> int:
        chip.begin_tick_work()  # a tick starts by reading the encoders
        if self._encoder_cell >= 0:
            return _inputs[self._encoder_cell] & self.reload
        cycles = (chip.time_us + chip.tick_elapsed_us) * (self.source_freq() // 1_000_000)
        return cycles // (self.prescaler + 1) % (self.reload + 1)

    def channel(
        self, number: int, mode: int, *, pin: "Pin | None" = None, pulse_width: int = 0
    ) -> TimerChannel:
        channel = self.channels[number] = TimerChannel(self, mode, pulse_width)
        if pin is None:
            return channel
        if pin.pin_name not in NUCLEO_TIMER_PINS[self.number][number - 1].split():
            raise ValueError(f"Pin({pin.pin_name}) is not channel {number} of Timer({self.number})")
        if mode != Timer.ENC_AB:
            channel.attach_pin(pin.cell)
            return channel
        if self.number not in TIMER_BASES:
            raise ValueError(f"encoder not supported on timer {self.number}")
        Pin(pin, Pin.ALT, alt=TIMER_ALTERNATE_FUNCTIONS[self.number])  # which removes any pull
        _encoder_functions[pin.pin_name] = TIMER_ALTERNATE_FUNCTIONS[self.number]
        write_register(_outputs, TIMER_BASES[self.number] + TIM_CCMR1, _UNFILTERED_ENCODER_INPUTS)
        if number == 1:
            self._encoder_cell = pin.cell
        return channel

    def generate_update_event(self) -> None:
        self.active_reload = self.reload
        for number in range(1, 3):
            self.channels[number].active_compare = self.channels[number].width

    def write_control(self, value: int) -> None:
        self.control = value & ~CR1_CEN if value & CR1_OPM else value
        for number in range(1, 3):
            channel = self.channels[number]
            counts = self.active_reload + 1 - channel.active_compare
            if value & CR1_CEN and channel.cell >= 0 and counts > 0:
                if value & CR1_OPM:
                    _outputs[channel.cell] = -counts * (self.prescaler + 1) * 1_000_000 // self.source_freq()
                    chip.pulse_started = True
                else:
                    _outputs[channel.cell] = HIGH


_timers: "dict[int, Timer]" = {}


class TimerFactory:
    """Returns one shared instance per timer number, as `pyb.Timer(n)` does."""

    PWM, PWM_INVERTED, ENC_AB = Timer.PWM, Timer.PWM_INVERTED, Timer.ENC_AB

    def __call__(self, number: int, **settings: "Any") -> Timer:
        if number not in _timers:
            _timers[number] = Timer(number)
        if settings:
            _timers[number].init(**settings)
        return _timers[number]


def get_timer_9() -> Timer:
    return _timers[9]


def _attach_to_timer_9(pin: str, function: int) -> None:
    for index, pins in enumerate(NUCLEO_TIMER_PINS[9]):
        if function == TIMER_ALTERNATE_FUNCTIONS[9] and pin in pins.split():
            get_timer_9().channels[index + 1].attach_pin(chip.pin_cells[pin])


def _check_encoder_function(pin: str, function: int) -> None:
    if _encoder_functions.get(pin, function) != function:
        raise ValueError(f"alt={function} disconnects Pin({pin}) from its encoder timer")


on_alternate_function.extend((_attach_to_timer_9, _check_encoder_function))
