"""Validates a pin map: each pin exists, has the function that its signal needs, and has one use."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Any

from golazo.model.errors import UserError
from golazo_tools.flash import pin_functions as functions

type PinMap = Mapping[str, Any]

_FULL_SCALE_RANGES = {  # the firmware must be able to measure its overvoltage limits
    "BATTERY_FULL_SCALE_MV": (20_000, 65_000),
    "CAPACITOR_FULL_SCALE_V": (250, 1000),
}
_NUCLEO_ENCODER_TIMERS = (1, 2, 3, 4, 8)
_NUCLEO_PWM_TIMERS = (1, 2, 3, 4, 8, 10, 11, 12, 13, 14)  # MicroPython reserves 5, and the coils use 9
_NUCLEO_COIL_TIMER = 9


def list_signals(pins: PinMap) -> Iterator[tuple[str, str]]:
    """Yield each signal's name and pin, such as ("ENCODERS[0].A", "PE9"). The names suit every chip."""
    for name, value in pins.items():
        if name == "ENCODERS":
            for wheel, (*_, pin_a, pin_b) in enumerate(value):
                yield from ((f"{name}[{wheel}].A", pin_a), (f"{name}[{wheel}].B", pin_b))
        elif name.startswith("MOTOR_"):
            yield from ((f"{name}[{wheel}]", _get_pin(entry)) for wheel, entry in enumerate(value))
        elif not isinstance(value, int):
            yield name, _get_pin(value)


def has_same_structure(value: object, example: object) -> bool:
    """Return True if `value` has the types and the tuple lengths of `example`. A list counts as a tuple."""
    if isinstance(example, tuple):
        return (
            isinstance(value, tuple | list)
            and len(value) == len(example)
            and all(map(has_same_structure, value, example, strict=True))
        )
    return type(value) is type(example)


def validate_nucleo_pins(pins: PinMap) -> None:
    """Raise `UserError` if a Nucleo-F767ZI cannot be wired as `pins` says."""
    _validate_common_rules(
        pins,
        functions.NUCLEO_PINS,
        functions.NUCLEO_RESERVED_PINS,
        functions.NUCLEO_SPI_PINS,
        functions.NUCLEO_ADC_PINS,
    )
    _require_timer_channel("KICK_COIL", _NUCLEO_COIL_TIMER, 1, pins["KICK_COIL"])
    _require_timer_channel("CHIP_COIL", _NUCLEO_COIL_TIMER, 2, pins["CHIP_COIL"])
    channel_users: dict[Hashable, str] = {}
    for wheel, (timer, pin_a, pin_b) in enumerate(pins["ENCODERS"]):
        signal = f"ENCODERS[{wheel}]"
        _require_member(signal, timer, _NUCLEO_ENCODER_TIMERS, "a timer with an encoder mode")
        _require_timer_channel(signal, timer, 1, pin_a)
        _require_timer_channel(signal, timer, 2, pin_b)
        for channel in range(1, 5):
            _claim_resource(channel_users, f"channel {channel} of timer {timer}", signal)
    pwm_outputs = {f"MOTOR_PWM[{wheel}]": entry for wheel, entry in enumerate(pins["MOTOR_PWM"])}
    for signal, (timer, channel, pin) in (pwm_outputs | {"DRIBBLER_PWM": pins["DRIBBLER_PWM"]}).items():
        _require_member(signal, timer, _NUCLEO_PWM_TIMERS, "a timer that is available for PWM")
        _require_timer_channel(signal, timer, channel, pin)
        _claim_resource(channel_users, f"channel {channel} of timer {timer}", signal)


def validate_teensy_pins(pins: PinMap) -> None:
    """Raise `UserError` if a Teensy 4.1 cannot be wired as `pins` says."""
    _validate_common_rules(
        pins,
        functions.TEENSY_PINS,
        functions.TEENSY_RESERVED_PINS,
        functions.TEENSY_SPI_PINS,
        functions.TEENSY_ADC_PINS,
    )
    crossbar_users: dict[Hashable, str] = {}
    for signal, pin in list_signals(pins):
        if signal.startswith("ENCODERS"):
            _require_member(signal, pin, functions.TEENSY_XBAR_INPUTS, "an encoder input")
            _claim_resource(crossbar_users, f"XBAR input {functions.TEENSY_XBAR_INPUTS[pin]}", signal)
        elif "_PWM" in signal:
            _require_member(signal, pin, functions.TEENSY_PWM_PINS.split(), "an available PWM output")
        elif signal.endswith("_COIL"):
            _require_member(
                signal, pin, functions.TEENSY_COIL_PINS.split(), "on the timer that ends a kick pulse"
            )


def _validate_common_rules(
    pins: PinMap,
    known_pins: tuple[str, ...],
    reserved_pins: Mapping[str, str],
    spi_pins: Mapping[int, str],
    adc_pins: str,
) -> None:
    for name, (minimum, maximum) in _FULL_SCALE_RANGES.items():
        if not minimum <= pins[name] <= maximum:
            raise UserError(f"{name} = {pins[name]} is out of range: expected {minimum} to {maximum}")
    bus = pins["RADIO_SPI"]
    _require_member("RADIO_SPI", bus, spi_pins, "an available SPI bus")
    pin_users: dict[Hashable, str] = {
        pin: user
        for user, names in {**reserved_pins, f"SPI bus {bus}": spi_pins[bus]}.items()
        for pin in names.split()
    }
    for signal, pin in list_signals(pins):
        if pin not in known_pins:
            raise UserError(
                f"{signal}: the board has no pin {pin!r}: expected a name from {known_pins[0]} to"
                f" {known_pins[-1]}"
            )
        _claim_resource(pin_users, pin, signal)
        if signal.endswith("_SENSE"):
            _require_member(signal, pin, adc_pins.split(), "an analog input")


def _get_pin(entry: Any) -> str:
    """Return the pin of `entry`, which is a pin or a (timer, channel, pin) tuple."""
    return str(entry if isinstance(entry, str) else entry[-1])


def _require_timer_channel(signal: str, timer: int, channel: int, pin: str) -> None:
    channels = functions.NUCLEO_TIMER_PINS[timer]
    _require_member(signal, channel, range(1, len(channels) + 1), f"a channel of timer {timer}")
    _require_member(signal, pin, channels[channel - 1].split(), f"on channel {channel} of timer {timer}")


def _require_member(signal: str, value: object, allowed: Collection[object], description: str) -> None:
    if value not in allowed:
        raise UserError(f"{signal}: {value} is not {description}: use one of {', '.join(map(str, allowed))}")


def _claim_resource(users: dict[Hashable, str], resource: str, signal: str) -> None:
    if resource in users:
        raise UserError(f"{resource} is used by both {users[resource]} and {signal}: give each its own")
    users[resource] = signal
