"""A fake of the subset of the mimxrt port's `machine` that the firmware and mpremote use."""

from golazo_tools.testbench.fakes import machine as shared
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.mimxrt import pin, registers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PWRON_RESET, WDT_RESET, SOFT_RESET = shared.PWRON_RESET, shared.WDT_RESET, shared.SOFT_RESET
reset, soft_reset, unique_id, idle = shared.reset, shared.soft_reset, shared.unique_id, shared.idle
disable_irq, enable_irq = shared.disable_irq, shared.enable_irq
Pin, PWM, Encoder, ADC = pin.Pin, pin.PWM, pin.Encoder, pin.ADC
mem16, mem32 = registers.mem16, registers.mem32

_WATCHDOG_STEP_MS, _MAX_WATCHDOG_TIMEOUT_MS = 500, 128_000


def reset_cause() -> int:
    return SOFT_RESET if chip.reset_cause == shared.HARD_RESET else chip.reset_cause


class SPI(shared.SPI):
    BUSES = (0, 1, 2)


class WDT:
    """WDOG1, which counts half seconds. Once it runs, a new timeout applies from the next feed."""

    _timeout_us = 0

    def __init__(self, id: int = 0, timeout: int = 5000) -> None:
        if id != 0:
            raise ValueError(f"WDT({id}) doesn't exist")
        step_count = max(min(timeout, _MAX_WATCHDOG_TIMEOUT_MS) // _WATCHDOG_STEP_MS, 1)
        WDT._timeout_us = step_count * _WATCHDOG_STEP_MS * 1000
        if not chip.watchdog.timeout_us:
            self.feed()

    def feed(self) -> None:
        chip.watchdog.timeout_us = WDT._timeout_us
        chip.watchdog.feed(chip.time_us)


class Timer:
    """The port's software timer, whose periods are whole milliseconds. Only hard callbacks are modelled."""

    def __init__(self, id: int = -1, **settings: "Any") -> None:
        if id != -1:
            raise ValueError("Timer doesn't exist")
        if settings:
            self.init(**settings)

    def init(
        self, *, callback: "Callable[[Timer], object]", period: int = 1000, freq: int = 0, hard: bool = False
    ) -> None:
        if not hard:
            raise NotImplementedError("Timer hard=False is not modelled: a hung main loop would stop it")
        self.deinit()
        self.period_ms = max(1000 // freq if freq else period, 1)
        self.on_update = callback
        chip.timers.append(self)

    def deinit(self) -> None:
        chip.remove_timer(self)
