"""The STM32F767: the processor with its peripherals at their addresses."""

from collections.abc import Callable
from pathlib import Path

from golazo_tools.testbench.emulator import (
    adc,
    flash_controller,
    gpio,
    reset_and_clocks,
    spi,
    system_control,
    timer,
    usb,
)
from golazo_tools.testbench.emulator.clock import InstructionClock
from golazo_tools.testbench.emulator.memory import Memory
from golazo_tools.testbench.emulator.peripheral import AlwaysReady, Peripheral
from golazo_tools.testbench.emulator.processor import Processor

_UNIQUE_ID_PAGE, _UNIQUE_ID_OFFSET = 0x1FF0_F400, 0x20
UNIQUE_ID_BYTES = 12
_READY_FLAGS = {
    0x4000_2800: {0x0C: 0x67},  # RTC_ISR: initialised, synchronised and writable
    0x4000_4800: {0x1C: 0x60_00C0},  # USART3_ISR: the ST-Link's REPL, whose output is discarded
    0x4000_7000: {0x04: 0x3_4008},  # PWR_CSR1: the regulators and the over-drive
}
# The start and size of the peripheral buses and the debug unit. An unmodelled register is plain memory.
_BUS_REGIONS = ((0x4000_0000, 0x8_0000), (0x5000_0000, 0x8_0000), (0xE000_0000, 0x10_0000))


class Microcontroller:
    """Set `read_adc_channel` and `exchange_spi` to connect the devices outside the chip."""

    def __init__(
        self,
        flash_content: bytes,
        file_system_path: Path,
        unique_id: bytes,
        reset_cause: int,
        cycles_per_1000_instructions: int,
    ) -> None:
        self.read_adc_channel: Callable[[int], int] = lambda channel: 0
        self.exchange_spi: Callable[[bytes], bytes] = lambda request: bytes(len(request))
        self.memory = memory = Memory(flash_content)
        self.clock = clock = InstructionClock(memory, cycles_per_1000_instructions)
        self.system_control = control = system_control.SystemControl(clock)
        self.flash = flash_controller.FlashController(clock, memory, file_system_path)
        self.watchdog = reset_and_clocks.IndependentWatchdog(clock)
        self.usb = usb.UsbController(clock, control)
        self.ports = [gpio.GpioPort() for _ in range(gpio.PORT_COUNT)]
        self.timers = {
            number: timer.Timer(instance, clock, control) for number, instance in timer.INSTANCES.items()
        }
        system_configuration, dma = Peripheral(), spi.Dma(memory, control)
        self._external_interrupts = gpio.ExternalInterrupts(control, system_configuration)
        self.peripherals: dict[int, Peripheral] = {
            system_control.BASE: control,
            flash_controller.BASE: self.flash,
            reset_and_clocks.RCC_BASE: reset_and_clocks.ResetAndClockControl(reset_cause),
            reset_and_clocks.IWDG_BASE: self.watchdog,
            reset_and_clocks.RNG_BASE: reset_and_clocks.RandomNumberGenerator(),
            usb.BASE: self.usb,
            gpio.SYSCFG_BASE: system_configuration,
            gpio.EXTI_BASE: self._external_interrupts,
            adc.BASE: adc.Adc(clock, lambda channel: self.read_adc_channel(channel)),
            spi.DMA_BASE: dma,
            spi.SPI_BASE: spi.Spi(clock, dma, lambda request: self.exchange_spi(request)),
            _UNIQUE_ID_PAGE: _create_unique_id_page(unique_id),
            **{gpio.GPIO_BASE + index * port.byte_count: port for index, port in enumerate(self.ports)},
            **{timer.INSTANCES[number].base: model for number, model in self.timers.items()},
            **{base: AlwaysReady(flags) for base, flags in _READY_FLAGS.items()},
        }
        self.processor = Processor(memory, clock, control, _fill_bus_gaps(self.peripherals))
        self._has_reached_end = False

    def run_until(self, end_cycle: int) -> None:
        """Run until `end_cycle` or a reset request."""
        self._has_reached_end = False
        self.clock.schedule_event(self._end_run, end_cycle)
        while True:
            self.clock.run_due_events()
            if self._has_reached_end or self.system_control.is_reset_requested:
                return
            self.processor.run_until_event()

    def drive_pin(self, pin: int, level: bool) -> None:
        """Drive `pin`, numbered as in gpio.py, from outside the chip."""
        if self.ports[pin >> 4].drive_input(pin & 15, level):
            self._external_interrupts.handle_edge(pin, level)

    def get_output_level(self, pin: int) -> bool:
        return bool(self.ports[pin >> 4].output_levels >> (pin & 15) & 1)

    def peek_register(self, address: int) -> int:
        """Return the last value written to the register at `address`, without the side effects of a read."""
        offset = address % Peripheral.byte_count
        return self.peripherals[address - offset].registers[offset]

    def _end_run(self) -> None:
        self._has_reached_end = True


def _create_unique_id_page(unique_id: bytes) -> Peripheral:
    return Peripheral(
        {
            _UNIQUE_ID_OFFSET + offset: int.from_bytes(unique_id[offset : offset + 4], "little")
            for offset in range(0, UNIQUE_ID_BYTES, 4)
        }
    )


def _fill_bus_gaps(peripherals: dict[int, Peripheral]) -> dict[int, Peripheral]:
    """Return `peripherals` and plain registers for the rest of each bus."""
    filled = dict(peripherals)
    for address, byte_count in _BUS_REGIONS:
        end = address + byte_count
        for base in (*sorted(base for base in peripherals if address <= base < end), end):
            if base > address:
                filled[address] = Peripheral()
                filled[address].byte_count = base - address
            address = base + peripherals[base].byte_count if base < end else end
    return filled
