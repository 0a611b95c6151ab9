"""The GPIO pin that every port shares, and a fake `pyb.Pin`."""

from golazo_tools.flash.pin_functions import NUCLEO_PINS
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.heap import heap
from golazo_tools.testbench.fakes.ipc_protocol import HIGH, get_pin_cell
from golazo_tools.testbench.fakes.registers import GPIO_PUPDRS, write_register

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_inputs, _outputs = chip.inputs, chip.outputs
on_alternate_function: "list[Callable[[str, int], None]]" = []


def _set_radio_enable(level: int) -> None:
    heap.enter_model()
    chip.radio.set_chip_enable(chip.time_us, bool(level))
    heap.leave_model()


def _read_radio_interrupt() -> int:
    heap.enter_model()
    level = not chip.radio.is_irq_asserted(chip.time_us)
    heap.leave_model()
    return level


class _CpuPins:
    def __getattr__(self, name: str) -> "Pin":
        if "P" + name not in NUCLEO_PINS:
            raise AttributeError(name)
        return Pin(_PinName("P" + name))


class _PinName:
    def __init__(self, pin_name: str) -> None:
        self.pin_name = pin_name


class GpioPin:
    IRQ_RISING, IRQ_FALLING = 1, 2

    def __init__(self, name: str, is_output: bool, level: int) -> None:
        self.pin_name = name
        self.cell = chip.pin_cells[name]
        self.value: Callable[..., int | None] = self._access_output if is_output else self._read_input
        if name == chip.radio_pins["enable"] and is_output:
            self.value = _set_radio_enable
        elif name == chip.radio_pins["interrupt"]:
            self.value = _read_radio_interrupt
        if is_output:
            self._access_output(level)

    def irq(self, handler: object, trigger: int, hard: bool = False) -> None:
        """Accept a handler on the radio's IRQ pin only. The interrupt only ends `machine.idle`."""
        if self.pin_name != chip.radio_pins["interrupt"]:
            raise NotImplementedError(f"Pin({self.pin_name}).irq: expected the radio's IRQ pin")

    def _access_output(self, level: object = None) -> "int | None":
        if level is None:
            return _outputs[self.cell] // HIGH
        _outputs[self.cell] = HIGH if level else 0
        return None

    def _read_input(self) -> int:
        return _inputs[self.cell]


class Pin(GpioPin):
    """A GPIO pin, selected through `Pin.cpu` only. The board's string aliases are not modelled."""

    cpu = _CpuPins()
    IN, OUT, ALT = 0, 1, 2
    PULL_NONE, PULL_UP, PULL_DOWN = 0, 1, 2

    def __init__(
        self, pin: "Pin | _PinName", mode: int = -1, pull: int = 0, *, value: int = 0, alt: int = -1
    ) -> None:
        super().__init__(pin.pin_name, mode == Pin.OUT, value)
        if mode >= 0:
            port, number = divmod(get_pin_cell(self.pin_name), 16)
            write_register(_outputs, GPIO_PUPDRS[port], pull << 2 * number, 3 << 2 * number)
        if mode == Pin.ALT:
            for listener in on_alternate_function:
                listener(self.pin_name, alt)
