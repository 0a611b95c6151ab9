"""Connects a board's pins to the cells of `ipc_protocol`.

A signal has the same cell on every board: that of its pin in the Nucleo's default pin map.
"""

from golazo_tools.flash import pin_functions
from golazo_tools.flash.boards import NUCLEO, TEENSY, BoardDefinition
from golazo_tools.flash.pin_rules import list_signals
from golazo_tools.testbench.fakes.ipc_protocol import PIN_COUNT, get_pin_cell

_NUCLEO_LED_PINS = {"GREEN_LED": "PB0", "RED_LED": "PB14"}
_CHIP_PINS = {NUCLEO.base: pin_functions.NUCLEO_PINS, TEENSY.base: pin_functions.TEENSY_PINS}


def get_signal_pins(board: BoardDefinition) -> dict[str, str]:
    """Return the pin of each signal of `board`, by the signal's name."""
    return _NUCLEO_LED_PINS | dict(list_signals(board.pins))


def assign_pin_cells(board: BoardDefinition) -> dict[str, int]:
    """Return the cell of each pin of `board`'s chip. A pin without a signal gets an unused cell."""
    reference_pins = get_signal_pins(NUCLEO)
    cells = {pin: get_pin_cell(reference_pins[signal]) for signal, pin in get_signal_pins(board).items()}
    unused_cells = sorted(set(range(PIN_COUNT)) - set(cells.values()))
    unused_pins = (pin for pin in _CHIP_PINS[board.base] if pin not in cells)
    return dict(zip(unused_pins, unused_cells, strict=False)) | cells
