"""The STM32F767's configuration registers that the bench can read. Each is stored in an output cell."""

from golazo_tools.testbench.fakes import ipc_protocol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

ADC_CCR = 0x4001_2304
TIMER_BASES = {1: 0x4001_0000, 2: 0x4000_0000, 3: 0x4000_0400, 4: 0x4000_0800, 5: 0x4000_0C00, 8: 0x4001_0400}
TIMER_ALTERNATE_FUNCTIONS = {1: 1, 2: 1, 3: 2, 4: 2, 5: 2, 8: 3, 9: 3, 10: 3, 11: 3, 12: 9, 13: 9, 14: 9}
TIM_CCMR1 = 0x18
GPIO_PUPDRS = tuple(0x4002_000C + 0x400 * port for port in range(7))  # ports A to G

ADDRESSES = (ADC_CCR,) + GPIO_PUPDRS + tuple(TIMER_BASES[timer] + TIM_CCMR1 for timer in sorted(TIMER_BASES))
_SIGN_BIT = 1 << 31


def read_register(outputs: "array[int]", address: int) -> int:
    return outputs[_get_cell(address)] & 0xFFFF_FFFF


def write_register(outputs: "array[int]", address: int, value: int, mask: int = 0xFFFF_FFFF) -> None:
    """Write the bits of `value` that `mask` selects to the register at `address`."""
    value = read_register(outputs, address) & ~mask | value & mask
    outputs[_get_cell(address)] = (value ^ _SIGN_BIT) - _SIGN_BIT


def _get_cell(address: int) -> int:
    if address not in ADDRESSES:
        raise NotImplementedError(f"the register at address {address:#x} is not modelled")
    return ipc_protocol.REGISTERS + ADDRESSES.index(address)
