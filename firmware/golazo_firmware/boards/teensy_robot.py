"""A Teensy 4.1 wired as a robot."""

import machine
from machine import Pin, mem16, mem32

from golazo_firmware.boards import teensy_pins as pins
from golazo_firmware.boards.common import disable_outputs
from golazo_firmware.boards.teensy import Teensy, create_output_pin
from golazo_protocol.hints import const, machine_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PWM_HZ = const(21_600)
_DUTY_SCALE = const(53_687)  # with _DUTY_SHIFT, maps a duty of 10,000 to 65,535
_DUTY_SHIFT = const(13)
_ENCODER_FILTER_NS = const(500)  # at 780 rad/s, the most that a sample holds, a level lasts 3.9 µs

# The offset of each encoder or coil pin's SW_MUX_CTL register in the IOMUXC.
_MUX_OFFSETS = {
    "D0": 0x0C8, "D1": 0x0C4, "D2": 0x024, "D3": 0x028, "D4": 0x02C, "D5": 0x034, "D7": 0x180, "D8": 0x17C,
    "D14": 0x104, "D15": 0x108, "D18": 0x100, "D19": 0x0FC, "D30": 0x0A8, "D31": 0x0A4, "D32": 0x16C,
    "D33": 0x030, "D36": 0x184, "D37": 0x188,
}  # fmt: skip
_MUX_BASE = 0x401F_8000
_PAD_BASE = _MUX_BASE + 0x1F0  # each SW_PAD_CTL register is this far above its SW_MUX_CTL
_PAD_ENCODER_INPUT = const(0x1_F000)  # hysteresis and a 22 kΩ pull-up; `Encoder` selects the keeper instead
_MUX_QUAD_TIMER = const(1)  # ALT1

# The watchdog's shortest timeout is 500 ms, and a hung tick blocks every other timer callback. So a PWM
# output on an unconnected pin interrupts through its own GPIO input, at a higher priority than the tick.
_SUPERVISOR_PIN = "D28"
_SUPERVISOR_MUX = _MUX_BASE + 0x094
_SUPERVISOR_PERIOD_MS = const(10)
_MUX_INPUT_ON = const(0x10)  # SION: the GPIO reads the pad while another peripheral drives it
_BUSY_WAIT_US = const(50)  # a longer `sleep_us` runs scheduled callbacks

_CLOCK_GATE_6 = 0x400F_C080  # CCM_CCGR6
_QUAD_TIMER_3_CLOCK = 3 << 30
_QUAD_TIMER_3 = 0x401E_4000
_COIL_CHANNELS = {"D19": 0, "D18": 1, "D14": 2, "D15": 3}
_CHANNEL_STRIDE = const(0x20)
_COMP1 = const(0x00)
_LOAD = const(0x06)
_CNTR = const(0x0A)
_CTRL = const(0x0C)
_SCTRL = const(0x0E)
_CSCTRL = const(0x14)
_ENBL = const(0x1E)  # of channel 0 only: one bit for each channel
_FORCE_LOW_AND_ENABLE_OUTPUT = const(0x05)  # SCTRL: FORCE with VAL = 0, and OEN
# CTRL: count the 150 MHz bus clock / 128 (CM = 1, PCS = 15) up to COMP1 (LENGTH), and then stop (ONCE).
# With OUTMODE = 0 the output is high only while the counter runs, so the one write both starts the pulse
# and schedules its end.
_START_PULSE = const(1 << 13 | 15 << 9 | 1 << 6 | 1 << 5)
_COUNTS_PER_64_US = const(75)


def _configure_pwm(pin: str) -> "Callable[[int], object]":
    return machine.PWM(Pin(pin), freq=_PWM_HZ, duty_u16=0).duty_u16


def _configure_encoder(index: int, pin_a: str, pin_b: str) -> "Callable[[], int]":
    encoder = machine.Encoder(  # type: ignore[attr-defined]
        index, Pin(pin_a), Pin(pin_b), phases=4, max=0xFFFF, filter_ns=_ENCODER_FILTER_NS
    )
    for pin in (pin_a, pin_b):
        mem32[_PAD_BASE + _MUX_OFFSETS[pin]] = _PAD_ENCODER_INPUT
    read_count: Callable[[], int] = encoder.value
    return read_count


def _configure_adc(pin: str) -> "Callable[[], int]":
    # `Pin.IN` disables the pad's keeper, which would load the divider.
    return machine.ADC(Pin(pin, Pin.IN)).read_u16


class Coil:
    """A coil on a channel of quad timer 3. `machine.PWM` cannot set it up: it briefly drives its pin high."""

    def __init__(self, pin: str) -> None:
        create_output_pin(pin)
        mem32[_CLOCK_GATE_6] |= _QUAD_TIMER_3_CLOCK
        channel = _COIL_CHANNELS[pin]
        base = _QUAD_TIMER_3 + channel * _CHANNEL_STRIDE
        # These addresses exceed 2^30. They are precomputed, so that the tick does not allocate them.
        self._control, self._counter, self._compare = base + _CTRL, base + _CNTR, base + _COMP1
        for offset in (_CTRL, _CSCTRL, _LOAD):
            mem16[base + offset] = 0
        mem16[base + _SCTRL] = _FORCE_LOW_AND_ENABLE_OUTPUT
        mem16[_QUAD_TIMER_3 + _ENBL] |= 1 << channel
        mem32[_MUX_BASE + _MUX_OFFSETS[pin]] = _MUX_QUAD_TIMER  # last, once the timer's output is low

    def stop_pulse(self) -> None:
        mem16[self._control] = 0

    def start_pulse(self, microseconds: int) -> None:
        """Start a pulse. Call `stop_pulse` first."""
        mem16[self._counter] = 0
        mem16[self._compare] = microseconds * _COUNTS_PER_64_US >> 6
        mem16[self._control] = _START_PULSE


class TeensyRobot(Teensy):
    def __init__(self) -> None:
        # The drivers brake before `machine.PWM` briefly drives their PWM inputs high.
        self._run_setters = tuple(create_output_pin(pin).value for pin in pins.MOTOR_RUN)
        self._charge = create_output_pin(pins.CHARGE)
        self._hold = create_output_pin(pins.HOLD_CHARGE)
        self._kick_coil, self._chip_coil = Coil(pins.KICK_COIL), Coil(pins.CHIP_COIL)
        self._reverse_setters = tuple(create_output_pin(pin).value for pin in pins.MOTOR_REVERSE)
        self._duty_setters = tuple(_configure_pwm(pin) for pin in pins.MOTOR_PWM)
        self._set_dribbler_duty = _configure_pwm(pins.DRIBBLER_PWM)
        self.encoders = tuple(_configure_encoder(index, *pair) for index, pair in enumerate(pins.ENCODERS))
        self.beam_broken: Callable[[], int] = Pin(pins.BREAKBEAM, Pin.IN, Pin.PULL_DOWN).value
        self._read_battery = _configure_adc(pins.BATTERY_SENSE)
        self._read_capacitor = _configure_adc(pins.CAPACITOR_SENSE)
        self._unfed_ms = self._watchdog_ms = 0
        super().__init__()

    @machine_code
    def set_motor(self, wheel: int, duty: int, brake: int) -> None:
        if duty:
            self._reverse_setters[wheel](duty < 0)
        self._duty_setters[wheel]((duty if duty > 0 else -duty) * _DUTY_SCALE >> _DUTY_SHIFT)
        self._run_setters[wheel](brake == 0)

    def set_dribbler(self, duty: int) -> None:
        self._set_dribbler_duty(duty * _DUTY_SCALE >> _DUTY_SHIFT)

    def set_capacitor(self, charge: bool, hold: bool) -> None:
        self._charge.value(charge)
        self._hold.value(hold)

    def fire(self, chip: bool, microseconds: int) -> None:
        self._kick_coil.stop_pulse()  # both, so that the coils are never on together
        self._chip_coil.stop_pulse()
        (self._chip_coil if chip else self._kick_coil).start_pulse(microseconds)

    def outputs_off(self) -> None:
        disable_outputs(self)

    def get_unique_id(self) -> bytes:
        return machine.unique_id()

    def battery_mv(self) -> int:
        return _scale_reading(self._read_battery(), pins.BATTERY_FULL_SCALE_MV)

    def capacitor_v(self) -> int:
        return _scale_reading(self._read_capacitor(), pins.CAPACITOR_FULL_SCALE_V)

    def start_tick(self, tick: "Callable[[object], None]") -> None:
        self._timer.init(period=1, callback=tick, hard=True)  # without `hard`, the main loop would run it

    def start_watchdog(self, milliseconds: int) -> None:
        """Disable the outputs after `milliseconds` without a feed. The restart follows within 500 ms."""
        is_supervised = self._watchdog_ms != 0
        self._unfed_ms = 0
        self._watchdog_ms = milliseconds
        super().start_watchdog(milliseconds)
        if not is_supervised:
            pin = Pin(_SUPERVISOR_PIN)
            machine.PWM(pin, freq=1000 // _SUPERVISOR_PERIOD_MS, duty_u16=0x8000)
            mem32[_SUPERVISOR_MUX] |= _MUX_INPUT_ON
            pin.irq(handler=self._supervise_watchdog, trigger=Pin.IRQ_RISING, hard=True)

    def feed_watchdog(self) -> None:
        self._unfed_ms = 0
        self._watchdog.feed()

    def _supervise_watchdog(self, _pin: object) -> None:
        self._unfed_ms += _SUPERVISOR_PERIOD_MS
        if self._unfed_ms >= self._watchdog_ms:
            try:
                self.outputs_off()
            finally:
                while True:  # block the tick and the main loop until the watchdog resets the chip
                    self.sleep_us(_BUSY_WAIT_US)


def _scale_reading(reading_u16: int, full_scale: int) -> int:
    """Round `reading_u16` to the converter's 12 bits, which keeps the product below 2^30, and scale it."""
    return (reading_u16 + 8 >> 4) * full_scale >> 12
