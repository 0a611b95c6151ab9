"""The firmware faults that the bench injects at the peripheral calls of the tick and the main loop."""

import micropython  # type: ignore[import-not-found]

from golazo_tools.testbench.fakes import costs, ipc_protocol
from golazo_tools.testbench.fakes.chip import chip

_KEYBOARD_INTERRUPT = KeyboardInterrupt()
_inputs = chip.inputs


def read_adc(cell: int) -> int:
    """Return the 12-bit reading in `cell`. The tick reads the ADC, so tick faults are injected here."""
    fault = _inputs[ipc_protocol.FAULT]
    if fault == ipc_protocol.TICK_RAISES:
        raise OSError
    if fault == ipc_protocol.TICK_INTERRUPTED:
        raise _KEYBOARD_INTERRUPT
    if fault == ipc_protocol.TICK_HANGS:
        micropython.heap_unlock()
        _block_forever()
    return _inputs[cell]


def run_main_loop_pass() -> None:
    """Charge the cost of one pass. The main loop polls USB, so its faults are injected there."""
    fault = _inputs[ipc_protocol.FAULT]
    if fault == ipc_protocol.MAIN_RAISES:
        raise OSError
    if fault == ipc_protocol.MAIN_HANGS:
        _block_forever()
    chip.collect_garbage_if_due()
    chip.execute_instructions(costs.MAIN_LOOP_PASS_INSTRUCTIONS)


def _block_forever() -> None:
    while True:
        chip.advance_time(1000)
