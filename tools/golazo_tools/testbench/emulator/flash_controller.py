"""The flash memory's controller, and the file that keeps the file system's sectors across resets."""

from pathlib import Path

from golazo_tools.testbench.emulator.clock import CYCLES_PER_MS, CYCLES_PER_US, InstructionClock
from golazo_tools.testbench.emulator.memory import Memory
from golazo_tools.testbench.emulator.peripheral import Peripheral

BASE = 0x4002_3C00
KEYR, SR, CR, OPTCR = 0x04, 0x0C, 0x10, 0x14
PROGRAM, SECTOR_ERASE, START, LOCK, BUSY = 1, 2, 1 << 16, 1 << 31, 1 << 16
SECOND_KEY = 0xCDEF_89AB
SECTOR_BYTES = 32 * 1024
_FILE_SYSTEM_SECTORS = range(1, 4)
FILE_SYSTEM_BYTES = len(_FILE_SYSTEM_SECTORS) * SECTOR_BYTES
_ERASE_CYCLES = 250 * CYCLES_PER_MS  # the data sheet's typical times, 32 bits at a time
_PROGRAM_CYCLES = 16 * CYCLES_PER_US


class FlashController(Peripheral):
    def __init__(self, clock: InstructionClock, memory: Memory, file_system_path: Path) -> None:
        super().__init__({CR: LOCK, OPTCR: 0xFFFF_AAFD})
        self.is_sector_blank = False  # from its erase until the end of its programming
        self._clock, self._memory, self._path = clock, memory, file_system_path
        self._file_system = memory.flash[
            _FILE_SYSTEM_SECTORS.start * SECTOR_BYTES : _FILE_SYSTEM_SECTORS.stop * SECTOR_BYTES
        ]
        self._is_modified = False
        self._file_system[:] = file_system_path.read_bytes()

    def read_register(self, offset: int) -> int:
        if offset == SR and self.registers[SR]:
            self._clock.skip_to_next_event()  # in place of emulating the polling loop
        return self.registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        if offset == CR:
            self._write_control(value)
        elif offset == KEYR and value == SECOND_KEY:
            self.registers[CR] &= ~LOCK
        elif offset != SR:
            self.registers[offset] = value

    def _write_control(self, value: int) -> None:
        previous_value = self.registers[CR]
        if previous_value & LOCK:
            return
        self.registers[CR] = value & ~START
        if previous_value & ~value & PROGRAM:  # the HAL sets this bit once for each word
            self._is_modified = True
            self._clock.skip_cycles(_PROGRAM_CYCLES)
        elif value & START and value & SECTOR_ERASE:
            self._erase_sector(value >> 3 & 0x1F)
        elif value & LOCK and self._is_modified:
            self._is_modified = self.is_sector_blank = False
            self._store_file_system()

    def _erase_sector(self, sector: int) -> None:
        if sector not in _FILE_SYSTEM_SECTORS:
            raise NotImplementedError(f"erasing flash sector {sector} is not modelled: expected 1 to 3")
        self._memory.flash[sector * SECTOR_BYTES : (sector + 1) * SECTOR_BYTES] = b"\xff" * SECTOR_BYTES
        self._store_file_system()
        self.is_sector_blank, self.registers[SR] = True, BUSY
        self._clock.schedule_event(self._end_erase, self._clock.get_cycle() + _ERASE_CYCLES)

    def _end_erase(self) -> None:
        self.registers[SR] = 0

    def _store_file_system(self) -> None:
        self._path.write_bytes(self._file_system)
