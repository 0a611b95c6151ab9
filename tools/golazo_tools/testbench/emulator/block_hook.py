"""A native Unicorn hook that counts instructions, and stops the emulation at a limit.

Unicorn's own limit cannot be read or lowered during a run, and a Python hook is 100 times too slow.
The count includes instructions that an IT block skips, since a processor also spends a cycle on them.
"""

import ctypes
from functools import cache
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba import types

from golazo_tools.testbench.emulator.memory import (
    BUFFER_BYTES,
    FLASH_BASE,
    FLASH_OFFSET,
    RAM_BASE,
    RAM_OFFSET,
)

# Indices into `Memory.counters`.
INSTRUCTION_COUNT = 0  # up to the end of the running block
INSTRUCTION_LIMIT = 1  # no block starts at or above this count
STOP_ON_UNMASK = 2  # if set, stop after a block that may unmask interrupts
STOP_ADDRESS = 3  # of the block that the hook did not run

_FIRST_WIDE_OPCODE = 0xE800  # a halfword from this value starts a 32-bit instruction
_CPSIE_I, _MSR, _MSR_MASK = 0xB662, 0xF380, 0xFFF0  # each ends its block

_stop_emulation: Any = types.ExternalFunction("uc_emu_stop", types.int32(types.voidptr))


def _count_block(engine: Any, address: int, byte_count: int, buffer: Any) -> None:
    counters = numba.carray(buffer, STOP_ADDRESS + 1, np.int64)
    if counters[INSTRUCTION_COUNT] >= counters[INSTRUCTION_LIMIT]:
        counters[STOP_ADDRESS] = address
        _stop_emulation(engine)
        return
    halfwords = numba.carray(buffer, BUFFER_BYTES // 2, np.uint16)
    index = (address + (RAM_OFFSET - RAM_BASE if address >= RAM_BASE else FLASH_OFFSET - FLASH_BASE)) >> 1
    end_index, opcode, instruction_count = index + (byte_count >> 1), 0, 0
    while index < end_index:
        opcode = halfwords[index]
        index += 2 if opcode >= _FIRST_WIDE_OPCODE else 1
        instruction_count += 1
    counters[INSTRUCTION_COUNT] += instruction_count
    if counters[STOP_ON_UNMASK] and (opcode == _CPSIE_I or opcode & _MSR_MASK == _MSR):
        counters[INSTRUCTION_LIMIT] = 0


@cache
def compile_hook(library: ctypes.CDLL) -> Any:
    """Return the hook as a Numba C callback that is linked against Unicorn's `library`."""
    llvmlite.binding.add_symbol("uc_emu_stop", ctypes.cast(library.uc_emu_stop, ctypes.c_void_p).value)
    signature = types.void(types.voidptr, types.int64, types.int32, types.voidptr)
    return numba.cfunc(signature, cache=True)(_count_block)
