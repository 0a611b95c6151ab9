"""Connects the microcontroller's pins to the cells of `ipc_protocol` and to the radio model."""

import struct
from array import array
from collections.abc import Mapping
from functools import partial

from golazo_tools.flash.pin_functions import NUCLEO_ADC_PINS, NUCLEO_TIMER_PINS
from golazo_tools.testbench.emulator import gpio
from golazo_tools.testbench.emulator.clock import CYCLES_PER_MS, CYCLES_PER_US
from golazo_tools.testbench.emulator.microcontroller import Microcontroller
from golazo_tools.testbench.fakes.ipc_protocol import HIGH, get_pin_cell
from golazo_tools.testbench.fakes.nrf24 import MIN_CE_PULSE_US, Nrf24
from golazo_tools.testbench.fakes.registers import TIMER_ALTERNATE_FUNCTIONS

# The timer and the channel index, by pin and alternate function.
_TIMER_CHANNELS = {
    (get_pin_cell(name), TIMER_ALTERNATE_FUNCTIONS[number]): (number, channel)
    for number, channels in NUCLEO_TIMER_PINS.items()
    for channel, names in enumerate(channels)
    for name in names.split()
}
_PACKET_TIMES = struct.Struct("<qq")  # the start of ipc_protocol.AIR_PACKET_FORMAT
_NEVER_US = 1 << 50


class PinWiring:
    def __init__(
        self, chip: Microcontroller, inputs: array[int], pin_cells: Mapping[str, int], breakbeam_pin: str
    ) -> None:
        self._chip, self._inputs = chip, inputs
        self._cells = {get_pin_cell(name): cell for name, cell in pin_cells.items()}
        self._breakbeam_pin = get_pin_cell(breakbeam_pin)
        self._adc_cells = dict(enumerate(pin_cells[name] for name in NUCLEO_ADC_PINS.split()))
        self._previous_inputs = array("i", inputs)
        self._step_start_cycle = 0
        self._port_settings: list[int] = []
        self._gpio_outputs: list[tuple[int, int]] = []  # cell and pin
        self._timer_outputs: list[tuple[int, int, int]] = []  # cell, timer and channel
        chip.read_adc_channel = self._read_adc_channel

    def begin_step(self, start_cycle: int) -> None:
        self._step_start_cycle = start_cycle
        self._chip.drive_pin(self._breakbeam_pin, bool(self._inputs[self._cells[self._breakbeam_pin]]))

    def end_step(self, outputs: array[int]) -> None:
        """Write each output pin's duty cycle, or its new pulse, to `outputs`."""
        chip = self._chip
        self._previous_inputs[:] = self._inputs
        self._update_connections(outputs)
        for cell, pin in self._gpio_outputs:
            outputs[cell] = HIGH * chip.get_output_level(pin)
        for cell, number, channel in self._timer_outputs:
            timer = chip.timers[number]
            pulse_us = timer.pulse_cycles.pop(channel, 0) // CYCLES_PER_US
            outputs[cell] = -pulse_us or round(HIGH * timer.get_duty_cycle(channel))

    def _update_connections(self, outputs: array[int]) -> None:
        chip = self._chip
        offsets = (gpio.MODER, gpio.AFRL, gpio.AFRL + 4)
        settings = [port.registers[offset] for port in chip.ports for offset in offsets]
        if settings == self._port_settings:
            return
        self._port_settings, self._gpio_outputs, self._timer_outputs = settings, [], []
        for pin, cell in self._cells.items():
            outputs[cell] = 0
            port, number = chip.ports[pin >> 4], pin & 15
            connection = _TIMER_CHANNELS.get((pin, port.get_alternate_function(number)))
            if port.get_mode(number) == gpio.OUTPUT:
                self._gpio_outputs.append((cell, pin))
            elif port.get_mode(number) == gpio.ALTERNATE and connection:
                self._timer_outputs.append((cell, *connection))
                if connection[1] == 0:
                    chip.timers[connection[0]].read_encoder = partial(self._read_encoder, cell)

    def _read_adc_channel(self, channel: int) -> int:
        return self._inputs[self._adc_cells[channel]] if channel in self._adc_cells else 0

    def _read_encoder(self, cell: int) -> int:
        """Interpolate the count over the step, so that it is continuous at any phase of the tick."""
        previous_count = self._previous_inputs[cell]
        change = (self._inputs[cell] - previous_count + 0x8000 & 0xFFFF) - 0x8000
        elapsed_cycles = self._chip.clock.get_cycle() - self._step_start_cycle
        return previous_count + change * elapsed_cycles // CYCLES_PER_MS & 0xFFFF


class RadioWiring:
    """The virtual boards' nRF24L01+ model, on the chip's clock."""

    def __init__(self, chip: Microcontroller, inputs: array[int], pins: Mapping[str, str]) -> None:
        self.radio = Nrf24(inputs)
        self._chip = chip
        self._select_pin, self._enable_pin, self._interrupt_pin = (
            get_pin_cell(pins[signal]) for signal in ("select", "enable", "interrupt")
        )
        self._is_enabled = self._has_exchanged = False
        for pin in (self._select_pin, self._enable_pin):
            chip.ports[pin >> 4].on_output_change = self._handle_output_change
        chip.exchange_spi = self._exchange_spi

    def receive_packets(self, packets: list[bytes], time_offset_us: int) -> None:
        """Pass `packets` to the radio. `time_offset_us` is the bench's time minus the chip's."""
        for packet in packets:
            self.radio.enqueue_air_packet(_shift_packet_times(packet, -time_offset_us))
        self._update_interrupt()

    def take_transmitted_packets(self, time_offset_us: int) -> list[bytes]:
        packets = [_shift_packet_times(packet, time_offset_us) for packet in self.radio.transmitted_packets]
        self.radio.transmitted_packets.clear()
        return packets

    def _handle_output_change(self) -> None:
        chip = self._chip
        if chip.get_output_level(self._select_pin):
            self._has_exchanged = False
        if chip.get_output_level(self._enable_pin) != self._is_enabled:
            self._is_enabled = not self._is_enabled
            self.radio.set_chip_enable(chip.clock.get_time_us(), self._is_enabled)
            self._handle_access()

    def _exchange_spi(self, request: bytes) -> bytes:
        if self._chip.get_output_level(self._select_pin):
            return bytes(len(request))
        if self._has_exchanged:
            raise NotImplementedError(
                "a radio command in several SPI transfers is not modelled: expected one"
            )
        self._has_exchanged = True
        response = self.radio.transfer_spi(self._chip.clock.get_time_us(), request)
        self._handle_access()
        return response

    def _handle_access(self) -> None:
        self._update_interrupt()
        if self._is_enabled:
            clock = self._chip.clock
            clock.schedule_event(self._end_enable_pulse, clock.get_cycle() + MIN_CE_PULSE_US * CYCLES_PER_US)

    def _end_enable_pulse(self) -> None:
        """Update the model once CE has been high for long enough to start a transmission."""
        self._update_interrupt()

    def _update_interrupt(self) -> None:
        clock = self._chip.clock
        self._chip.drive_pin(self._interrupt_pin, not self.radio.is_irq_asserted(clock.get_time_us()))
        clock.schedule_event(self._update_interrupt, self.radio.get_next_event_us(_NEVER_US) * CYCLES_PER_US)


def _shift_packet_times(packet: bytes, offset_us: int) -> bytes:
    start_us, end_us = _PACKET_TIMES.unpack_from(packet)
    return _PACKET_TIMES.pack(start_us + offset_us, end_us + offset_us) + packet[_PACKET_TIMES.size :]
