"""The GPIO ports and the external interrupt controller (EXTI). A pin is 16 × its port + its number."""

from collections.abc import Callable

from golazo_tools.testbench.emulator.peripheral import Peripheral
from golazo_tools.testbench.emulator.system_control import SystemControl

GPIO_BASE, PORT_COUNT = 0x4002_0000, 11
SYSCFG_BASE, EXTI_BASE = 0x4001_3800, 0x4001_3C00
MODER, PUPDR, IDR, ODR, BSRR, AFRL = 0x00, 0x0C, 0x10, 0x14, 0x18, 0x20
INPUT, OUTPUT, ALTERNATE = 0, 1, 2
IMR, RTSR, FTSR, PR = 0x00, 0x08, 0x0C, 0x14
EXTICR1 = 0x08
_PULL_UP = 1
_IRQ_LINES = {6: 0x0001, 7: 0x0002, 8: 0x0004, 9: 0x0008, 10: 0x0010, 23: 0x03E0, 40: 0xFC00}


class GpioPort(Peripheral):
    def __init__(self) -> None:
        super().__init__()
        self.output_levels = 0  # of the pins in output mode
        self.on_output_change: Callable[[], None] = lambda: None
        self._output_mask = self._pull_up_mask = self._driven_mask = self._driven_levels = 0

    def get_mode(self, number: int) -> int:
        return self.registers[MODER] >> 2 * number & 3

    def get_alternate_function(self, number: int) -> int:
        return self.registers[AFRL + number // 8 * 4] >> number % 8 * 4 & 15

    def drive_input(self, number: int, level: bool) -> bool:
        """Drive a pin from outside, and return whether its level changed."""
        previous_levels = self._get_levels()
        self._driven_mask |= 1 << number
        self._driven_levels = self._driven_levels & ~(1 << number) | level << number
        return self._get_levels() != previous_levels

    def read_register(self, offset: int) -> int:
        return self._get_levels() if offset == IDR else self.registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        if offset == BSRR:
            offset, value = ODR, self.registers[ODR] & ~(value >> 16) | value & 0xFFFF
        self.registers[offset] = value
        if offset == MODER:
            self._output_mask = _select_pins(value, OUTPUT)
        elif offset == PUPDR:
            self._pull_up_mask = _select_pins(value, _PULL_UP)
        levels = self.registers[ODR] & self._output_mask
        if levels != self.output_levels:
            self.output_levels = levels
            self.on_output_change()

    def _get_levels(self) -> int:
        input_levels = self._driven_levels | self._pull_up_mask & ~self._driven_mask
        return self.output_levels | input_levels & ~self._output_mask


class ExternalInterrupts(Peripheral):
    def __init__(self, system_control: SystemControl, system_configuration: Peripheral) -> None:
        super().__init__()
        self._system_control, self._system_configuration = system_control, system_configuration

    def handle_edge(self, pin: int, is_rising: bool) -> None:
        port, line = divmod(pin, 16)
        selected_port = self._system_configuration.registers[EXTICR1 + line // 4 * 4] >> line % 4 * 4 & 15
        if port == selected_port:
            self.registers[PR] |= self.registers[RTSR if is_rising else FTSR] & 1 << line
            self._update_irqs()

    def write_register(self, offset: int, value: int) -> None:
        self.registers[offset] = self.registers[PR] & ~value if offset == PR else value
        self._update_irqs()

    def _update_irqs(self) -> None:
        requests = self.registers[PR] & self.registers[IMR]
        for irq, lines in _IRQ_LINES.items():
            self._system_control.set_irq_level((self, irq), irq, requests & lines != 0)


def _select_pins(fields: int, value: int) -> int:
    """Return the mask of the pins whose two bits in `fields` equal `value`."""
    return sum(1 << number for number in range(16) if fields >> 2 * number & 3 == value)
