"""The register models, driven at their addresses in the order that ST's HAL uses."""

import struct
from array import array

import pytest

from golazo_tools.flash.boards import NUCLEO
from golazo_tools.testbench.emulator import adc, gpio, spi, timer, usb
from golazo_tools.testbench.emulator import flash_controller as flash
from golazo_tools.testbench.emulator import reset_and_clocks as clocks
from golazo_tools.testbench.emulator import system_control as control
from golazo_tools.testbench.emulator.circuit import PinWiring, RadioWiring
from golazo_tools.testbench.emulator.clock import CYCLES_PER_MS, CYCLES_PER_US
from golazo_tools.testbench.emulator.memory import RAM_BASE
from golazo_tools.testbench.emulator.microcontroller import Microcontroller
from golazo_tools.testbench.fakes import ipc_protocol
from golazo_tools.testbench.fakes.ipc_protocol import get_pin_cell
from golazo_tools.testbench.wiring import assign_pin_cells

RADIO_PINS = {"select": "PA4", "enable": "PD14", "interrupt": "PD15"}


class Bus:
    """A wired microcontroller whose processor does not run."""

    def __init__(self, path):
        path.write_bytes(bytes(flash.FILE_SYSTEM_BYTES))
        self.chip = Microcontroller(bytes(8), path, b"virtual:1234", ipc_protocol.WATCHDOG_RESET, 1000)
        self.inputs, self.outputs = (array("i", [0] * ipc_protocol.CELL_COUNT) for _ in range(2))
        self.pins = PinWiring(self.chip, self.inputs, assign_pin_cells(NUCLEO), "PF12")
        self.radio = RadioWiring(self.chip, self.inputs, RADIO_PINS)
        self.write(control.BASE, {control.ISER + offset: 0xFFFF_FFFF for offset in (0, 4, 8)})

    def read(self, base, offset, byte_count=4):
        return self.chip.peripherals[base].handle_read(None, offset, byte_count, None)

    def write(self, base, values, byte_count=4):
        for offset, value in values.items():
            self.chip.peripherals[base].handle_write(None, offset, byte_count, value, None)

    def wait_us(self, duration_us):
        clock = self.chip.clock
        end_cycle = clock.get_cycle() + duration_us * CYCLES_PER_US
        while clock.get_cycle() < end_cycle:
            clock.skip_cycles(max(min(clock.next_event_cycle, end_cycle) - clock.get_cycle(), 0))
            clock.run_due_events()

    def take_irq(self):
        """Return the pending IRQ's number, or None, as if its handler had run."""
        system_control = self.chip.system_control
        if not (number := system_control.find_preempting_exception()):
            return None
        system_control.activate_exception(number)
        system_control.complete_exception()
        return number - control.FIRST_IRQ

    def configure_pin(self, name, mode, function=0):
        port, number = divmod(get_pin_cell(name), 16)
        base, function_offset = gpio.GPIO_BASE + 0x400 * port, gpio.AFRL + number // 8 * 4
        self.write(base, {gpio.MODER: self.read(base, gpio.MODER) | mode << 2 * number})
        self.write(base, {function_offset: self.read(base, function_offset) | function << number % 8 * 4})

    def set_pin(self, name, level):
        port, number = divmod(get_pin_cell(name), 16)
        self.write(gpio.GPIO_BASE + 0x400 * port, {gpio.BSRR: 1 << number + (0 if level else 16)})

    def get_output(self, name):
        self.pins.end_step(self.outputs)
        return self.outputs[get_pin_cell(name)]

    def transfer_by_dma(self, request):
        self.chip.memory.get_view(RAM_BASE, len(request))[:] = request
        for stream, direction, address in ((2, 0, RAM_BASE + 64), (7, spi.MEMORY_TO_PERIPHERAL, RAM_BASE)):
            base = spi.STREAM_0 + stream * spi.STREAM_BYTES
            settings = direction | spi.STREAM_ENABLE | spi.COMPLETE_IRQ_ENABLE * (not direction)
            self.write(spi.DMA_BASE, {base + 4: len(request), base + 8: spi.SPI_BASE + spi.DR})
            self.write(spi.DMA_BASE, {base + 12: address, base: settings})
        self.write(spi.SPI_BASE, {spi.CR1: 2 << 3, spi.CR2: 0})  # 6.75 MHz
        self.write(spi.SPI_BASE, {spi.CR2: spi.TX_DMA_ENABLE})

    def send_radio_command(self, request):
        self.set_pin("PA4", 0)
        self.transfer_by_dma(request)
        self.wait_us(50)
        self.write(spi.DMA_BASE, {spi.LIFCR: 0xFFFF_FFFF})
        self.take_irq()
        self.set_pin("PA4", 1)
        return bytes(self.chip.memory.get_view(RAM_BASE + 64, len(request)))


@pytest.fixture
def bus(tmp_path):
    return Bus(tmp_path / "flash")


def test_clocks_become_ready_and_the_reset_cause_is_kept_until_cleared(bus):
    bus.write(clocks.RCC_BASE, {clocks.RCC_CR: 1 << 16 | 1 << 24, clocks.RCC_CFGR: 2})
    assert bus.read(clocks.RCC_BASE, clocks.RCC_CR) == 3 << 16 | 3 << 24
    assert bus.read(clocks.RCC_BASE, clocks.RCC_CFGR) == 0b1010
    assert bus.read(clocks.RCC_BASE, clocks.RCC_CSR) & 1 << 29
    bus.write(clocks.RCC_BASE, {clocks.RCC_CSR: 1 << 24 | 1 << 29})
    assert bus.read(clocks.RCC_BASE, clocks.RCC_CSR) == 0


def test_narrow_accesses_keep_the_other_bytes(bus):
    bus.write(control.BASE, {control.IPR + 5: 0xD0, control.IPR + 6: 0x20}, byte_count=1)
    assert bus.read(control.BASE, control.IPR + 4) == 0x0020_D000
    assert bus.read(control.BASE, control.IPR + 6, byte_count=2) == 0x20
    assert bus.chip.system_control.get_priority(control.FIRST_IRQ + 5) == 0xD0


def test_systick_counts_down_and_its_flag_clears_on_read(bus):
    bus.write(control.BASE, {control.SYST_RVR: CYCLES_PER_MS - 1, control.SYST_CSR: 7})
    bus.wait_us(250)
    assert bus.read(control.BASE, control.SYST_CVR) == 750 * CYCLES_PER_US - 1
    assert bus.take_irq() is None
    bus.wait_us(750)
    assert bus.take_irq() == control.SYSTICK - control.FIRST_IRQ
    assert [bus.read(control.BASE, control.SYST_CSR) >> 16 for _ in range(2)] == [1, 0]


def test_a_timer_interrupt_stays_pending_until_its_flag_is_cleared(bus):
    base = timer.INSTANCES[7].base
    bus.write(base, {timer.PSC: 107, timer.ARR: 999, timer.DIER: 1, timer.CR1: 1})
    bus.wait_us(999)
    assert (bus.read(base, timer.CNT), bus.take_irq()) == (999, None)
    bus.wait_us(1)
    assert [bus.take_irq(), bus.take_irq()] == [55, 55]
    bus.write(base, {timer.SR: 0xFFFF_FFFE})
    bus.take_irq()
    assert bus.take_irq() is None


def test_pwm_reaches_a_pin_only_in_its_alternate_function(bus):
    settings = {timer.ARR: 4999, timer.CCMR1 + 4: timer.PWM_MODE_1 << 4, timer.CCER: 1 << 8}
    bus.write(timer.INSTANCES[2].base, settings | {timer.CCR1 + 8: 1250, timer.CR1: 1})
    assert bus.get_output("PB10") == 0
    bus.configure_pin("PB10", gpio.ALTERNATE, 1)
    assert bus.get_output("PB10") == ipc_protocol.HIGH // 4


def test_one_pulse_mode_reports_each_pulse_once_and_stops_the_counter(bus):
    base = timer.INSTANCES[9].base
    bus.configure_pin("PE5", gpio.ALTERNATE, 3)
    bus.write(base, {timer.PSC: 215, timer.ARR: 1700, timer.CCMR1: timer.PWM_MODE_2 << 4, timer.CCER: 1})
    bus.write(base, {timer.CCR1: 1, timer.CR1: timer.ONE_PULSE | timer.COUNTER_ENABLE})
    assert [bus.get_output("PE5"), bus.get_output("PE5")] == [-1700, 0]
    bus.wait_us(1701)
    assert bus.read(base, timer.CR1) == timer.ONE_PULSE
    bus.write(base, {timer.CR1: timer.COUNTER_ENABLE})
    assert bus.get_output("PE5") > 0.99 * ipc_protocol.HIGH


def test_an_encoder_is_interpolated_across_its_wraparound(bus):
    base, cell = timer.INSTANCES[1].base, get_pin_cell("PE9")
    bus.configure_pin("PE9", gpio.ALTERNATE, 1)
    bus.write(base, {timer.SMCR: 3, timer.CR1: 1})
    bus.inputs[cell] = 10
    bus.pins.end_step(bus.outputs)
    bus.inputs[cell] = 0x1_0000 - 30
    bus.wait_us(500)
    assert bus.read(base, timer.CNT) == 0x1_0000 - 10


def test_inputs_follow_their_pull_unless_driven(bus):
    port_f = gpio.GPIO_BASE + 5 * 0x400
    bus.write(port_f, {gpio.PUPDR: 1 << 2 * 2 | 1 << 2 * 12})
    bus.pins.begin_step(0)
    assert bus.read(port_f, gpio.IDR) == 1 << 2
    bus.inputs[get_pin_cell("PF12")] = 1
    bus.pins.begin_step(0)
    assert bus.read(port_f, gpio.IDR) == 1 << 2 | 1 << 12


def test_the_adc_converts_the_selected_channel_in_its_conversion_time(bus):
    bus.inputs[get_pin_cell("PC0")] = 2460
    bus.write(adc.BASE, {adc.CCR: 1 << 16, adc.SMPR1: 1, adc.SQR3: 10, adc.CR2: adc.SOFTWARE_START})
    assert bus.read(adc.BASE, adc.SR) == 0
    bus.wait_us(1)  # 27 clocks at 27 MHz
    assert [bus.read(adc.BASE, offset) for offset in (adc.SR, adc.DR, adc.SR)] == [2, 2460, 0]


def test_a_dma_transfer_takes_the_time_of_its_bits(bus):
    bus.chip.exchange_spi = lambda request: request[::-1]
    bus.transfer_by_dma(bytes(range(27)))
    bus.wait_us(31)
    assert bus.take_irq() is None
    bus.wait_us(1)
    assert bus.take_irq() == spi.STREAM_IRQS[2]
    assert bus.chip.memory.get_view(RAM_BASE + 64, 27) == bytes(range(27))[::-1]


def test_the_radio_transmits_and_interrupts_at_the_end_of_the_packet(bus):
    bus.configure_pin("PA4", gpio.OUTPUT)
    bus.configure_pin("PD14", gpio.OUTPUT)
    bus.write(gpio.SYSCFG_BASE, {gpio.EXTICR1 + 12: 3 << 12})
    bus.write(gpio.EXTI_BASE, {gpio.FTSR: 1 << 15, gpio.IMR: 1 << 15})
    for request in (b"\x21\x00", b"\x25\x4c", b"\x20\x0e", b"\xa0" + bytes(range(32))):
        bus.send_radio_command(request)
    assert bus.send_radio_command(b"\x05\x00") == b"\x0e\x4c"
    bus.wait_us(1500)
    start_us = bus.chip.clock.get_time_us()
    bus.set_pin("PD14", 1)
    bus.wait_us(294)
    assert bus.take_irq() is None
    bus.wait_us(1)
    assert bus.take_irq() == 40
    (packet,) = bus.radio.take_transmitted_packets(7000)
    start, end, _, payload = struct.unpack(ipc_protocol.AIR_PACKET_FORMAT, packet)
    assert (start - start_us, end - start_us, payload) == (7130, 7295, bytes(range(32)))


def test_the_watchdog_expires_after_its_timeout_unless_reloaded(bus):
    bus.write(clocks.IWDG_BASE, {clocks.IWDG_PR: 1, clocks.IWDG_RLR: 399, clocks.IWDG_KR: clocks.KEY_START})
    bus.wait_us(60_000)
    bus.write(clocks.IWDG_BASE, {clocks.IWDG_KR: clocks.KEY_RELOAD})
    assert [bus.chip.watchdog.state.has_expired(time_us) for time_us in (159_999, 160_000)] == [False, True]
    bus.write(clocks.IWDG_BASE, {clocks.IWDG_RLR: 799, clocks.IWDG_KR: clocks.KEY_START})
    assert bus.read(clocks.IWDG_BASE, clocks.IWDG_SR) == 3


def test_a_sector_is_blank_in_the_file_from_its_erase_until_it_is_programmed(bus, tmp_path):
    erase = {flash.CR: flash.SECTOR_ERASE | 2 << 3 | flash.START}
    bus.write(flash.BASE, erase)
    assert bus.read(flash.BASE, flash.SR) == 0  # locked
    bus.write(flash.BASE, {flash.KEYR: flash.SECOND_KEY} | erase)
    blank_sector, other_sector = b"\xff" * flash.SECTOR_BYTES, bytes(flash.SECTOR_BYTES)
    assert (tmp_path / "flash").read_bytes() == other_sector + blank_sector + other_sector
    while bus.read(flash.BASE, flash.SR) == flash.BUSY:
        bus.chip.clock.run_due_events()
    assert (bus.chip.clock.get_time_us(), bus.chip.flash.is_sector_blank) == (250_000, True)
    bus.write(flash.BASE, {flash.CR: flash.PROGRAM})
    bus.chip.memory.flash[2 * flash.SECTOR_BYTES] = 42
    for value in (0, flash.LOCK):
        bus.write(flash.BASE, {flash.CR: value})
    assert ((tmp_path / "flash").read_bytes()[flash.SECTOR_BYTES], bus.chip.flash.is_sector_blank) == (
        42,
        False,
    )


def read_usb_packets(bus):
    packets = []
    while bus.read(usb.BASE, usb.GINTSTS) & usb.RX_FIFO_LEVEL:
        byte_count = bus.read(usb.BASE, usb.GRXSTSP) >> 4 & 0x7FF
        words = [bus.read(usb.BASE, usb.FIFO_BYTES) for _ in range(0, byte_count, 4)]
        packets += [array("I", words).tobytes()[:byte_count]] if byte_count else []
    return packets


def test_usb_enumerates_and_then_carries_serial_data_both_ways(bus):
    model, requests = bus.chip.usb, []
    in_endpoint, out_endpoint = (
        base + 3 * usb.ENDPOINT_BYTES for base in (usb.IN_ENDPOINTS, usb.OUT_ENDPOINTS)
    )
    model.to_device += bytes(range(70))
    bus.write(usb.BASE, {usb.GAHBCFG: 1, usb.DCTL: 0, usb.GINTMSK: usb.IN_INTERRUPT})
    for _ in range(6):
        assert not model.is_port_open
        model.start_frame()
        requests += read_usb_packets(bus)
    assert [request[:3] for request in requests] == [b"\x00\x05\x01", b"\x00\x09\x01", b"\x21\x22\x03"]
    for expected in (bytes(range(64)), bytes(range(64, 70))):
        bus.write(usb.BASE, {out_endpoint: usb.EP_ENABLE})
        bus.wait_us(500)
        assert read_usb_packets(bus) == [expected]
        assert bus.read(usb.BASE, out_endpoint + usb.EP_INTERRUPTS) == usb.TRANSFER_COMPLETE

    bus.write(usb.BASE, {usb.DIEPMSK: usb.TRANSFER_COMPLETE, usb.DAINTMSK: 1 << 3})
    bus.write(usb.BASE, {in_endpoint + usb.EP_SIZE: 5, in_endpoint: usb.EP_ENABLE})
    for word in array("I", b"hello---"):
        bus.write(usb.BASE, {4 * usb.FIFO_BYTES: word})
    assert bus.take_irq() is None
    bus.wait_us(53)
    assert (model.to_host, bus.take_irq()) == (b"hello", usb.IRQ)
