"""A model of the nRF24L01+'s SPI port and its CE and IRQ pins, without acknowledgements."""

import struct

from golazo_tools.testbench.fakes import ipc_protocol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

_CONFIG, _EN_AA, _EN_RXADDR, _SETUP_AW, _RF_CH, _RF_SETUP, _STATUS = 0, 1, 2, 3, 5, 6, 7
_RX_ADDR_P0, _TX_ADDR, _RX_PW_P0, _FIFO_STATUS = 0x0A, 0x10, 0x11, 0x17
_READ_PAYLOAD, _WRITE_PAYLOAD, _FLUSH_TX, _FLUSH_RX = 0x61, 0xA0, 0xE1, 0xE2
_PRIM_RX, _PWR_UP, _CRC_BITS = 0x01, 0x02, 0x0C
_RX_DR, _TX_DS = 0x40, 0x20
_RATE_BITS = 0x28
_NS_PER_BIT = {0x00: 1000, 0x08: 500, 0x20: 4000}

_FIFO_DEPTH = 3
_SETTLE_US = 130
_POWER_UP_US = 1500
MIN_CE_PULSE_US = 10
_NEVER_US = 1 << 60


class Nrf24:
    """The radio's state. It is updated lazily on each access, so an idle millisecond has no cost."""

    def __init__(self, inputs: "array[int]") -> None:
        self._inputs = inputs
        self.transmitted_packets: list[bytes] = []
        self._incoming_packets: list[tuple[int, int, bytes, bytes]] = []
        self._enabled = False
        self._reset_state()

    def _reset_state(self) -> None:
        self._registers = bytearray(b"\x08\x3f\x03\x03\x03\x02\x0e" + bytes(25))
        self._addresses = {_RX_ADDR_P0: b"\xe7" * 5, _TX_ADDR: b"\xe7" * 5}
        self._rx_fifo: list[bytes] = []
        self._tx_fifo: list[bytes] = []
        self._irq_flags = 0
        self._power_up_end_us = self._rx_start_us = self._tx_end_us = self._ce_pulse_start_us = _NEVER_US
        self._last_rx_interval_us = (0, 0)
        self._channel_busy_until_us = 0

    def enqueue_air_packet(self, packet: bytes) -> None:
        self._incoming_packets.append(struct.unpack(ipc_protocol.AIR_PACKET_FORMAT, packet))

    def get_power_dbm(self) -> int:
        return (-18, -12, -6, 0)[self._registers[_RF_SETUP] >> 1 & 3]

    def get_next_event_us(self, limit_us: int) -> int:
        """Return the end time of the next received or transmitted packet, or `limit_us` if earlier."""
        if self._incoming_packets:
            limit_us = min(limit_us, self._incoming_packets[0][1])
        return min(limit_us, self._tx_end_us)

    def is_irq_asserted(self, time_us: int) -> bool:
        self._update_state(time_us)
        return self._irq_flags & ~self._registers[_CONFIG] != 0

    def set_chip_enable(self, time_us: int, level: bool) -> None:
        self._update_state(time_us)
        if level and not self._enabled:
            self._ce_pulse_start_us = time_us
        elif self._enabled and not level and time_us - self._ce_pulse_start_us >= MIN_CE_PULSE_US:
            self._start_transmission(self._ce_pulse_start_us)
        self._enabled = level
        self._update_mode(time_us)

    def transfer_spi(self, time_us: int, request: bytes) -> bytes:
        self._update_state(time_us)
        if self._inputs[ipc_protocol.FAULT] == ipc_protocol.RADIO_UNPOWERED:
            return bytes(len(request))
        status = self._get_status()
        reply = self._execute_instruction(request[0], request[1:], time_us)
        self._update_mode(time_us)
        return (bytes((status,)) + reply + bytes(len(request)))[: len(request)]

    def _execute_instruction(self, instruction: int, data: bytes, time_us: int) -> bytes:
        register = instruction & 0x1F
        if instruction < 0x20:
            return self._addresses.get(register) or bytes((self._read_register(register),))
        if instruction < 0x40:
            self._write_register(register, data, time_us)
        elif instruction == _READ_PAYLOAD and self._rx_fifo:
            return self._rx_fifo.pop(0)
        elif instruction == _WRITE_PAYLOAD and len(self._tx_fifo) < _FIFO_DEPTH:
            self._tx_fifo.append(data)
            self._ce_pulse_start_us = max(self._ce_pulse_start_us, time_us)
        elif instruction == _FLUSH_TX:
            self._tx_fifo.clear()
        elif instruction == _FLUSH_RX:
            self._rx_fifo.clear()
        return b""

    def _read_register(self, register: int) -> int:
        if register == _FIFO_STATUS:
            rx_count, tx_count = len(self._rx_fifo), len(self._tx_fifo)
            return (
                (not rx_count)
                | (rx_count == _FIFO_DEPTH) << 1
                | (not tx_count) << 4
                | (tx_count == _FIFO_DEPTH) << 5
            )
        return self._get_status() if register == _STATUS else self._registers[register]

    def _write_register(self, register: int, data: bytes, time_us: int) -> None:
        if register in self._addresses:
            self._addresses[register] = data
        elif register == _STATUS:
            self._irq_flags &= ~data[0]
        else:
            self._registers[register] = data[0]
            powered = self._registers[_CONFIG] & _PWR_UP
            self._power_up_end_us = (
                min(self._power_up_end_us, time_us + _POWER_UP_US) if powered else _NEVER_US
            )

    def _get_status(self) -> int:
        return self._irq_flags | (0 if self._rx_fifo else 0x0E) | (len(self._tx_fifo) == _FIFO_DEPTH)

    def _update_mode(self, time_us: int) -> None:
        if self._enabled and self._registers[_CONFIG] & _PRIM_RX:
            self._rx_start_us = min(self._rx_start_us, max(time_us, self._power_up_end_us) + _SETTLE_US)
        elif self._rx_start_us < _NEVER_US:
            self._last_rx_interval_us = (self._rx_start_us, time_us)
            self._rx_start_us = _NEVER_US

    def _start_transmission(self, trigger_us: int) -> None:
        config = self._registers[_CONFIG]
        if (
            not self._tx_fifo
            or config & _PRIM_RX
            or self._tx_end_us < _NEVER_US
            or trigger_us < self._power_up_end_us
        ):
            return
        if self._registers[_EN_AA] & 1:
            raise NotImplementedError("EN_AA bit 0 is set: expected 0, as acknowledgements are not modelled")
        payload = self._tx_fifo[0]
        crc_bytes = 0 if not config & 8 else 2 if config & 4 else 1
        bit_count = 8 * (1 + self._registers[_SETUP_AW] + 2 + len(payload) + crc_bytes) + 9
        start_us = trigger_us + _SETTLE_US
        self._tx_end_us = (
            start_us + (bit_count * _NS_PER_BIT[self._registers[_RF_SETUP] & _RATE_BITS] + 999) // 1000
        )
        link_settings = self._encode_link_settings(_TX_ADDR, len(payload))
        self.transmitted_packets.append(
            struct.pack(ipc_protocol.AIR_PACKET_FORMAT, start_us, self._tx_end_us, link_settings, payload)
        )

    def _encode_link_settings(self, address: int, length: int) -> bytes:
        """Return the channel, coding, payload length and address, which must match at both ends."""
        registers = self._registers
        coding = (
            registers[_RF_SETUP] & _RATE_BITS
            | (registers[_CONFIG] & _CRC_BITS) >> 2
            | registers[_SETUP_AW] << 6
        )
        return bytes((registers[_RF_CH], coding, length)) + self._addresses[address]

    def _update_state(self, time_us: int) -> None:
        """Complete the transmissions and receptions that end by `time_us`."""
        if self._inputs[ipc_protocol.FAULT] == ipc_protocol.RADIO_UNPOWERED:
            self._reset_state()
        while True:
            if self._enabled and self._tx_fifo and time_us - self._ce_pulse_start_us >= MIN_CE_PULSE_US:
                self._start_transmission(self._ce_pulse_start_us)
            if self._tx_end_us > time_us:
                break
            self._tx_fifo = self._tx_fifo[1:]
            self._irq_flags |= _TX_DS
            self._ce_pulse_start_us, self._tx_end_us = (
                max(self._ce_pulse_start_us, self._tx_end_us),
                _NEVER_US,
            )
        while self._incoming_packets and self._incoming_packets[0][1] <= time_us:
            self._receive_packet(*self._incoming_packets.pop(0))

    def _receive_packet(self, start_us: int, end_us: int, link_settings: bytes, payload: bytes) -> None:
        if link_settings[0] != self._registers[_RF_CH]:
            return
        next_packet = self._incoming_packets[0] if self._incoming_packets else None
        collided = start_us < self._channel_busy_until_us or (
            next_packet and next_packet[0] < end_us and next_packet[2][0] == link_settings[0]
        )
        self._channel_busy_until_us = end_us
        # A response reaches the base station's process a step late, possibly after it left RX mode.
        in_rx_mode = start_us >= self._rx_start_us or (
            start_us >= self._last_rx_interval_us[0] and end_us <= self._last_rx_interval_us[1]
        )
        settings_match = self._registers[_EN_RXADDR] & 1 and link_settings == self._encode_link_settings(
            _RX_ADDR_P0, self._registers[_RX_PW_P0]
        )
        if in_rx_mode and settings_match and not collided and len(self._rx_fifo) < _FIFO_DEPTH:
            self._rx_fifo.append(payload)
            self._irq_flags |= _RX_DR
