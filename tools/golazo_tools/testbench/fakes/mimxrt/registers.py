"""The i.MX RT1062's registers behind `machine.mem16` and `mem32`: pads, a clock gate and quad timer 3."""

from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.ipc_protocol import HIGH

# The SW_MUX_CTL register of each pad group's first pad, and each modelled pin's group and index in it.
_EMC, _AD_B0, _AD_B1, _B0, _B1 = 0x401F_8014, 0x401F_80BC, 0x401F_80FC, 0x401F_813C, 0x401F_817C
_PADS = {
    "D0": (_AD_B0, 3), "D1": (_AD_B0, 2), "D2": (_EMC, 4), "D3": (_EMC, 5), "D4": (_EMC, 6), "D5": (_EMC, 8),
    "D7": (_B1, 1), "D8": (_B1, 0), "D14": (_AD_B1, 2), "D15": (_AD_B1, 3), "D18": (_AD_B1, 1),
    "D19": (_AD_B1, 0), "D30": (_EMC, 37), "D31": (_EMC, 36), "D32": (_B0, 12), "D33": (_EMC, 7),
    "D28": (_EMC, 32), "D36": (_B1, 2), "D37": (_B1, 3),
}  # fmt: skip
_PAD_CONTROL_OFFSET = 0x1F0
_PAD_RESET_VALUE = 0x10B0
_ALT_TIMER, _ALT_GPIO = 1, 5
_MUX_SION = 0x10
_CCM_CCGR6, _QTIMER3_GATE_SHIFT = 0x400F_C080, 30

_TMR3, _CHANNEL_BYTES, _CHANNEL_COUNT = 0x401E_4000, 0x20, 4
_COMP1, _CNTR, _CTRL, _SCTRL, _ENBL = 0x00, 0x0A, 0x0C, 0x0E, 0x1E
_CTRL_ONCE, _CTRL_LENGTH, _CTRL_DIR, _CTRL_OUTMODE = 0x40, 0x20, 0x10, 0x07
_SCTRL_OEN, _SCTRL_OPS, _SCTRL_FORCE, _SCTRL_VAL = 1, 2, 4, 8
_FIRST_BUS_CLOCK_SOURCE = 8  # CTRL's PCS: 8 to 15 divide the bus clock by 1 to 128
_BUS_CLOCK_MHZ = 150


def _get_mux_address(pin: str) -> int:
    group, index = _PADS[pin]
    return group + 4 * index


# Pad AD_B1_0n carries the output of channel n.
_CHANNEL_PINS = {_PADS[pin][1]: pin for pin in _PADS if _PADS[pin][0] == _AD_B1}
_values_32 = {_CCM_CCGR6: 0}
for _pin in _PADS:
    _values_32[_get_mux_address(_pin)] = _ALT_GPIO
    _values_32[_get_mux_address(_pin) + _PAD_CONTROL_OFFSET] = _PAD_RESET_VALUE
_values_16 = {_TMR3 + offset: 0 for offset in range(0, _CHANNEL_BYTES * _CHANNEL_COUNT, 2)}


def has_input_path(pin: str) -> bool:
    """Return True if the GPIO reads `pin` while a peripheral drives it."""
    return pin in _PADS and _values_32[_get_mux_address(pin)] & _MUX_SION != 0


def _update_timer_output(channel: int) -> None:
    """Drive the pin of `channel` as its registers say. Any high level that no one-shot ends is constant."""
    pin, base = _CHANNEL_PINS[channel], _TMR3 + channel * _CHANNEL_BYTES
    control, status = _values_16[base + _CTRL], _values_16[base + _SCTRL]
    if _values_32[_get_mux_address(pin)] != _ALT_TIMER or not status & _SCTRL_OEN:
        return
    cell, divider_shift = chip.pin_cells[pin], (control >> 9 & 15) - _FIRST_BUS_CLOCK_SOURCE
    mode_bits = control & (_CTRL_ONCE | _CTRL_LENGTH | _CTRL_DIR | _CTRL_OUTMODE)
    if status & _SCTRL_OPS or (status & _SCTRL_FORCE and status & _SCTRL_VAL):
        chip.outputs[cell] = HIGH
    elif not (control >> 13 and _values_16[_TMR3 + _ENBL] >> channel & 1):
        chip.outputs[cell] = 0
    elif control >> 13 == 1 and divider_shift >= 0 and mode_bits == _CTRL_ONCE | _CTRL_LENGTH:
        count = (_values_16[base + _COMP1] - _values_16[base + _CNTR] & 0xFFFF) + 1
        chip.outputs[cell] = -((count << divider_shift) // _BUS_CLOCK_MHZ)
        chip.pulse_started = True
    else:
        chip.outputs[cell] = HIGH


class _Memory:
    def __init__(self, values: "dict[int, int]", byte_count: int) -> None:
        self._values, self._byte_count = values, byte_count

    def __getitem__(self, address: int) -> int:
        self._check_address(address)
        return self._values[address]

    def __setitem__(self, address: int, value: int) -> None:
        self._check_address(address)
        self._values[address] = value & (1 << 8 * self._byte_count) - 1
        for channel in range(_CHANNEL_COUNT):
            offset = address - _TMR3 - channel * _CHANNEL_BYTES
            if offset == _CTRL or offset == _SCTRL or address == _AD_B1 + 4 * channel:  # noqa: SIM109
                _update_timer_output(channel)

    def _check_address(self, address: int) -> None:
        if address % self._byte_count:
            raise ValueError(f"address {address:08x} is not aligned to {self._byte_count} bytes")
        if address not in self._values:
            raise NotImplementedError(f"no {8 * self._byte_count}-bit register at {address:#x} is modelled")
        if self._values is _values_16 and not _values_32[_CCM_CCGR6] >> _QTIMER3_GATE_SHIFT:
            raise OSError(f"quad timer 3 was accessed at {address:#x} with its clock gated off")


mem16, mem32 = _Memory(_values_16, 2), _Memory(_values_32, 4)
