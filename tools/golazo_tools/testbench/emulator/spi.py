"""SPI3 as a full-duplex master, and the DMA controller that serves it."""

from collections.abc import Callable

from golazo_tools.testbench.emulator.clock import InstructionClock
from golazo_tools.testbench.emulator.memory import Memory
from golazo_tools.testbench.emulator.peripheral import Peripheral
from golazo_tools.testbench.emulator.system_control import SystemControl

SPI_BASE, DMA_BASE = 0x4000_3C00, 0x4002_6000
CR1, CR2, SR, DR = 0x00, 0x04, 0x08, 0x0C
RX_NOT_EMPTY, TX_EMPTY, TX_DMA_ENABLE = 1, 2, 2
LISR, LIFCR, STREAM_0, STREAM_BYTES = 0x00, 0x08, 0x10, 0x18
STREAM_CR, STREAM_NDTR, STREAM_PAR, STREAM_M0AR = 0x00, 0x04, 0x08, 0x0C
STREAM_ENABLE, COMPLETE_IRQ_ENABLE, MEMORY_TO_PERIPHERAL = 1, 0x10, 0x40
STREAM_IRQS = (11, 12, 13, 14, 15, 16, 17, 47)
_COMPLETE_FLAGS = (1 << 5, 1 << 11, 1 << 21, 1 << 27)  # of streams 0 to 3 in LISR, and 4 to 7 in HISR
_CYCLES_PER_APB1_CLOCK = 4


class Dma(Peripheral):
    """DMA1. It raises no half-transfer interrupt."""

    def __init__(self, memory: Memory, system_control: SystemControl) -> None:
        super().__init__()
        self._memory, self._system_control = memory, system_control

    def find_stream(self, peripheral_address: int, direction: int) -> int | None:
        """Return the enabled stream for that register. `direction` is MEMORY_TO_PERIPHERAL or 0."""
        for stream in range(len(STREAM_IRQS)):
            base = STREAM_0 + stream * STREAM_BYTES
            if (
                self.registers[base] & (STREAM_ENABLE | MEMORY_TO_PERIPHERAL) == STREAM_ENABLE | direction
                and self.registers[base + STREAM_PAR] == peripheral_address
            ):
                return stream
        return None

    def get_buffer(self, stream: int) -> memoryview:
        base = STREAM_0 + stream * STREAM_BYTES
        return self._memory.get_view(self.registers[base + STREAM_M0AR], self.registers[base + STREAM_NDTR])

    def complete_transfer(self, stream: int) -> None:
        base = STREAM_0 + stream * STREAM_BYTES
        self.registers[base] &= ~STREAM_ENABLE
        self.registers[base + STREAM_NDTR] = 0
        self.registers[LISR + stream // 4 * 4] |= _COMPLETE_FLAGS[stream % 4]
        self._update_irq(stream)

    def write_register(self, offset: int, value: int) -> None:
        if offset >= STREAM_0:
            self.registers[offset] = value
            stream, stream_offset = divmod(offset - STREAM_0, STREAM_BYTES)
            if stream_offset == STREAM_CR:
                self._update_irq(stream)
        elif offset >= LIFCR and (cleared_flags := self.registers[offset - LIFCR] & value):
            self.registers[offset - LIFCR] ^= cleared_flags
            for stream in range(len(STREAM_IRQS)):
                self._update_irq(stream)

    def _update_irq(self, stream: int) -> None:
        is_asserted = (
            self.registers[LISR + stream // 4 * 4] & _COMPLETE_FLAGS[stream % 4]
            and self.registers[STREAM_0 + stream * STREAM_BYTES] & COMPLETE_IRQ_ENABLE
        )
        self._system_control.set_irq_level((self, stream), STREAM_IRQS[stream], bool(is_asserted))


class Spi(Peripheral):
    """Each DMA transfer, or each byte that software writes, is one call of `exchange`, at its end."""

    def __init__(self, clock: InstructionClock, dma: Dma, exchange: Callable[[bytes], bytes]) -> None:
        super().__init__({SR: TX_EMPTY})
        self._clock, self._dma, self._exchange = clock, dma, exchange

    def read_register(self, offset: int) -> int:
        if offset == DR:
            self.registers[SR] = TX_EMPTY
        return self.registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        if offset == DR:
            self._clock.skip_cycles(self._get_byte_cycles())  # in place of emulating the polling loop
            (self.registers[DR],) = self._exchange(bytes([value & 0xFF]))
            self.registers[SR] = TX_EMPTY | RX_NOT_EMPTY
        elif offset != SR:
            is_starting = offset == CR2 and value & ~self.registers[CR2] & TX_DMA_ENABLE
            self.registers[offset] = value
            if is_starting and (stream := self._find_tx_stream()) is not None:
                cycle_count = len(self._dma.get_buffer(stream)) * self._get_byte_cycles()
                self._clock.schedule_event(self._complete_transfer, self._clock.get_cycle() + cycle_count)

    def _get_byte_cycles(self) -> int:
        return 8 * _CYCLES_PER_APB1_CLOCK * (2 << (self.registers[CR1] >> 3 & 7))

    def _find_tx_stream(self) -> int | None:
        return self._dma.find_stream(SPI_BASE + DR, MEMORY_TO_PERIPHERAL)

    def _complete_transfer(self) -> None:
        dma = self._dma
        if (tx_stream := self._find_tx_stream()) is None:
            return
        response = self._exchange(bytes(dma.get_buffer(tx_stream)))
        dma.complete_transfer(tx_stream)
        if (rx_stream := dma.find_stream(SPI_BASE + DR, 0)) is not None:
            dma.get_buffer(rx_stream)[:] = response
            dma.complete_transfer(rx_stream)
