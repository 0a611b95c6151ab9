"""The STM32F767's RAM and flash memory, in one host buffer that Unicorn and the block hook share."""

import ctypes
import mmap

RAM_BASE, RAM_BYTES = 0x2000_0000, 512 * 1024
FLASH_BASE, FLASH_BYTES = 0x0800_0000, 2048 * 1024

# The buffer's layout. It starts with the 64-bit counters of block_hook.py.
RAM_OFFSET = 0x1_0000
FLASH_OFFSET = RAM_OFFSET + RAM_BYTES
BUFFER_BYTES = FLASH_OFFSET + FLASH_BYTES


class Memory:
    def __init__(self, flash_content: bytes) -> None:
        buffer = mmap.mmap(-1, BUFFER_BYTES)
        view = memoryview(buffer)
        self.host_address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
        self.counters = view[:RAM_OFFSET].cast("q")
        self.ram, self.flash = view[RAM_OFFSET:FLASH_OFFSET], view[FLASH_OFFSET:]
        self.flash[: len(flash_content)] = flash_content

    def get_view(self, address: int, byte_count: int) -> memoryview:
        """Return the writable `byte_count` bytes at the guest's `address`."""
        region, base = (self.ram, RAM_BASE) if address >= RAM_BASE else (self.flash, FLASH_BASE)
        return region[address - base : address - base + byte_count]

    def read_word(self, address: int) -> int:
        return int.from_bytes(self.get_view(address, 4), "little")
