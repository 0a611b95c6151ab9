"""A fake `time` module on the chip's clock, for code that mpremote runs."""

from golazo_tools.testbench.fakes.chip import chip

_TICKS_PERIOD = 1 << 30
ticks_us = chip.get_ticks_us
sleep_us = chip.advance_time


def ticks_ms() -> int:
    return (chip.time_us - chip.ticks_origin) // 1000 % _TICKS_PERIOD


def ticks_add(ticks: int, delta: int) -> int:
    return (ticks + delta) % _TICKS_PERIOD


def ticks_diff(later: int, earlier: int) -> int:
    return (later - earlier + _TICKS_PERIOD // 2) % _TICKS_PERIOD - _TICKS_PERIOD // 2


def sleep_ms(milliseconds: int) -> None:
    for _ in range(milliseconds):
        chip.advance_time(1000)


def sleep(seconds: float) -> None:
    sleep_ms(int(seconds * 1000))
