"""The base class of the register models."""

from collections import defaultdict
from collections.abc import Mapping


class Peripheral:
    """A block of 32-bit registers, by byte offset. By default a register holds the last value written."""

    byte_count = 0x400

    def __init__(self, reset_values: Mapping[int, int] | None = None) -> None:
        self.registers = defaultdict(int, reset_values or {})

    def read_register(self, offset: int) -> int:
        return self.registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        self.registers[offset] = value

    def handle_read(self, _engine: object, offset: int, byte_count: int, _user_data: object) -> int:
        """Read 1, 2 or 4 bytes, as Unicorn's callback."""
        if byte_count == 4:
            return self.read_register(offset)
        return self.read_register(offset & ~3) >> 8 * (offset & 3) & (1 << 8 * byte_count) - 1

    def handle_write(
        self, _engine: object, offset: int, byte_count: int, value: int, _user_data: object
    ) -> None:
        """Write 1, 2 or 4 bytes, as Unicorn's callback."""
        if byte_count < 4:
            shift = 8 * (offset & 3)
            mask = (1 << 8 * byte_count) - 1 << shift
            offset &= ~3
            value = self.registers[offset] & ~mask | value << shift & mask
        self.write_register(offset, value)


class AlwaysReady(Peripheral):
    """A peripheral of which only the ready flags are modelled: `ready_flags`, by offset, always read as 1."""

    def __init__(self, ready_flags: Mapping[int, int]) -> None:
        super().__init__()
        self._ready_flags = ready_flags

    def read_register(self, offset: int) -> int:
        return self.registers[offset] | self._ready_flags.get(offset, 0)
