"""The real board class on no-op peripherals that are C functions, for running the tick in isolation."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Peripheral:
    """A stub for any module, class or instance of the STM32 port."""

    ADC1 = IWDG = IWDG_SR = TIM1 = TIM3 = TIM4 = TIM8 = TIM9 = TIM_CCMR1 = TIM_CR1 = TIM_EGR = 0
    mem16 = mem32 = [0] * 1024  # every peripheral is at address 0

    def __init__(self) -> None:
        self.value = self.pulse_width = self.period = bool
        self.counter = self.micros = int
        self.source_freq = lambda: 108_000_000

    def __getattr__(self, _: str) -> "_Peripheral":
        return self

    def __call__(self, *_: object, **__: object) -> "_Peripheral":
        return _Peripheral()


def create_bare_board(battery: "Any", capacitor: "Any", encoders: "Any") -> "Any":
    """Return a `NucleoRobot` whose ADC `read_u16` and timer `counter` methods are the given callables."""
    chip: Any = _Peripheral()
    sys.modules.update({"pyb": chip, "machine": chip, "stm": chip})
    board = __import__("golazo_firmware.boards.nucleo_robot", None, None, ["NucleoRobot"]).NucleoRobot()
    board._read_battery, board._read_capacitor, board.encoders = battery, capacitor, tuple(encoders)
    return board
