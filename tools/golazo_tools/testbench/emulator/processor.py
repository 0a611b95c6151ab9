"""The Cortex-M7: Unicorn executes the instructions, and this module takes and ends the exceptions."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

from golazo_tools.testbench.emulator import block_hook
from golazo_tools.testbench.emulator.block_hook import STOP_ADDRESS, STOP_ON_UNMASK
from golazo_tools.testbench.emulator.clock import InstructionClock
from golazo_tools.testbench.emulator.memory import (
    FLASH_BASE,
    FLASH_BYTES,
    FLASH_OFFSET,
    RAM_BASE,
    RAM_BYTES,
    RAM_OFFSET,
    Memory,
)
from golazo_tools.testbench.emulator.peripheral import Peripheral
from golazo_tools.testbench.emulator.requirements import import_unicorn
from golazo_tools.testbench.emulator.system_control import VTOR, SystemControl

_WFI = b"\x30\xbf"
# A handler returns to a WFI at the unused end of the flash memory, which stops Unicorn.
_RETURN_ADDRESS = FLASH_BASE + FLASH_BYTES - 16
_EXCEPTION_FRAME_BYTES = 104  # with the floating-point registers
_THUMB_BIT = 1


class ProcessorFaultError(Exception):
    """The emulated program executed an undefined instruction or accessed an unmapped address."""


class Processor:
    def __init__(
        self,
        memory: Memory,
        clock: InstructionClock,
        system_control: SystemControl,
        peripherals: Mapping[int, Peripheral],
    ) -> None:
        """Reset the processor. `peripherals` are by base address."""
        self.is_asleep = False
        self.sleep_count = 0
        # Called with an exception's number and its instructions, without those of nested exceptions.
        self.on_exception_end: Callable[[int, int], None] = lambda number, instruction_count: None
        self._memory, self._clock, self._system_control = memory, clock, system_control
        self._unicorn = import_unicorn()
        self._registers = self._unicorn.arm_const
        # The binding's own methods accept only Python hooks, and take microseconds to access a register.
        self._library = self._unicorn.unicorn_py3.unicorn.uclib
        self._register_value = ctypes.c_uint32()
        self._engine = self._create_engine(peripherals)
        memory.get_view(_RETURN_ADDRESS, len(_WFI))[:] = _WFI
        self._write_register(self._registers.UC_ARM_REG_SP, memory.read_word(FLASH_BASE))
        self._address = memory.read_word(FLASH_BASE + 4)
        self._reset_context = self._engine.context_save()
        # For each active exception: the interrupted context, its address, and its own instruction count.
        self._frames: list[tuple[Any, int, int]] = []
        self._handler_start_count = 0

    def run_until_event(self) -> None:
        """Take a pending exception, and then run or sleep until at most the clock's next event."""
        number = self._system_control.find_preempting_exception()
        is_masked = bool(number) and not self._try_exception(number)
        if self.is_asleep:
            self._clock.skip_to_next_event()
            return
        counters = self._memory.counters
        counters[STOP_ON_UNMASK], counters[STOP_ADDRESS] = is_masked, 0
        self._clock.allow_execution()
        try:
            self._engine.emu_start(self._address | _THUMB_BIT, 0)
        except self._unicorn.UcError as error:
            address = self._read_register(self._registers.UC_ARM_REG_PC)
            raise ProcessorFaultError(f"{error} near address {address:#010x}") from None
        self._address = counters[STOP_ADDRESS] or self._read_register(self._registers.UC_ARM_REG_PC)
        if self._address == _RETURN_ADDRESS + len(_WFI):
            self._end_exception()
        elif not counters[STOP_ADDRESS]:
            self.is_asleep = True
            self.sleep_count += 1

    def _try_exception(self, number: int) -> bool:
        """Take the exception unless it is masked. PRIMASK does not prevent it from ending a WFI."""
        engine, registers = self._engine, self._registers
        base_priority = self._read_register(registers.UC_ARM_REG_BASEPRI)
        if 0 < base_priority <= self._system_control.get_priority(number):
            return False
        self.is_asleep = False
        if self._read_register(registers.UC_ARM_REG_PRIMASK):
            return False
        instruction_count = self._clock.get_instruction_count()
        self._frames.append(
            (engine.context_save(), self._address, instruction_count - self._handler_start_count)
        )
        self._handler_start_count = instruction_count
        stack_pointer = self._read_register(registers.UC_ARM_REG_SP)
        engine.context_restore(self._reset_context)  # clears the state of an interrupted IT block
        self._write_register(registers.UC_ARM_REG_SP, stack_pointer - _EXCEPTION_FRAME_BYTES & ~7)
        self._write_register(registers.UC_ARM_REG_LR, _RETURN_ADDRESS | _THUMB_BIT)
        if base_priority:
            self._write_register(registers.UC_ARM_REG_BASEPRI, base_priority)
        self._address = self._memory.read_word(self._system_control.registers[VTOR] + 4 * number)
        self._system_control.activate_exception(number)
        return True

    def _end_exception(self) -> None:
        context, self._address, interrupted_count = self._frames.pop()
        self._engine.context_restore(context)
        instruction_count = self._clock.get_instruction_count()
        handler_count = instruction_count - self._handler_start_count - 1  # without the WFI
        self._handler_start_count = instruction_count - interrupted_count
        self.on_exception_end(self._system_control.complete_exception(), handler_count)

    def _read_register(self, register: int) -> int:
        self._library.uc_reg_read(self._engine._uch, register, ctypes.byref(self._register_value))
        return self._register_value.value

    def _write_register(self, register: int, value: int) -> None:
        self._library.uc_reg_write(self._engine._uch, register, ctypes.byref(ctypes.c_uint32(value)))

    def _create_engine(self, peripherals: Mapping[int, Peripheral]) -> Any:
        unicorn, host_address = self._unicorn, self._memory.host_address
        engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)  # UC_MODE_MCLASS lacks doubles
        engine.ctl_set_cpu_model(self._registers.UC_CPU_ARM_CORTEX_M7)
        engine.mem_map_ptr(FLASH_BASE, FLASH_BYTES, unicorn.UC_PROT_ALL, host_address + FLASH_OFFSET)
        engine.mem_map_ptr(RAM_BASE, RAM_BYTES, unicorn.UC_PROT_ALL, host_address + RAM_OFFSET)
        for base, peripheral in peripherals.items():
            engine.mmio_map(
                base, peripheral.byte_count, peripheral.handle_read, None, peripheral.handle_write, None
            )
        library = self._library
        status = library.uc_hook_add(
            engine._uch,
            ctypes.byref(ctypes.c_size_t()),
            unicorn.UC_HOOK_BLOCK,
            ctypes.c_void_p(block_hook.compile_hook(library).address),
            ctypes.c_void_p(host_address),
            ctypes.c_uint64(1),  # a start above the end selects all addresses
            ctypes.c_uint64(0),
        )
        if status:
            raise unicorn.UcError(status)
        return engine
