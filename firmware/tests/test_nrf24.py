"""Forces race conditions in the radio driver that are too narrow to occur on the virtual boards."""

import struct

import pytest

from golazo_firmware.drivers.nrf24 import TO_BASE_STATION, TO_ROBOTS, Radio
from golazo_tools.testbench.fakes import ipc_protocol
from golazo_tools.testbench.fakes.nrf24 import Nrf24

CHANNEL, TEAM = 76, 5
WRITE_STATUS, READ_CHANNEL, READ_RF_SETUP, NOP = 0x27, 0x05, 0x06, 0xFF


class FakeRadioBoard:
    """A board with the bench's chip model. `on_exchange` runs after a transaction's first byte."""

    def __init__(self, on_exchange=lambda board, sent: None):
        self.radio, self.on_exchange, self.now, self.exchange_count = self, on_exchange, 0, 0
        self.inputs = {ipc_protocol.FAULT: 0}
        self.chip = Nrf24(self.inputs)

    def exchange(self, sent, received):
        self.exchange_count += 1
        status = self.chip.transfer_spi(self.now, bytes([NOP]))
        self.on_exchange(self, sent)
        received[:] = status + self.chip.transfer_spi(self.now, bytes(sent))[1:]

    def enable(self, level):
        self.chip.set_chip_enable(self.now, level)

    def interrupting(self):
        return self.chip.is_irq_asserted(self.now)

    def sleep_us(self, microseconds):
        self.now += microseconds

    def inject_packet(self, payload):
        tuning = bytes([CHANNEL, 0xCB, len(payload), TEAM]) + TO_ROBOTS
        self.now += 1000
        self.chip.enqueue_air_packet(
            struct.pack(ipc_protocol.AIR_PACKET_FORMAT, self.now - 165, self.now, tuning, payload)
        )


def create_radio(board, power_dbm=-6):
    return Radio(board, CHANNEL, TEAM, power_dbm, rx_address=TO_ROBOTS, tx_address=TO_BASE_STATION)


def test_packet_that_arrives_during_the_interrupt_clear_is_received():
    radio = create_radio(board := FakeRadioBoard())
    board.inject_packet(b"1" * 32)
    assert radio.receive_packet() == b"1" * 32
    late_packets = [b"2" * 32]
    board.on_exchange = lambda board, sent: (
        sent[0] == WRITE_STATUS and late_packets and board.inject_packet(late_packets.pop())
    )
    assert radio.receive_packet() == b"2" * 32
    assert radio.receive_packet() is None


def test_chip_that_powers_up_during_configuration_is_reconfigured():
    def power_up_at_fifth_exchange(board, sent):
        board.inputs[ipc_protocol.FAULT] = ipc_protocol.RADIO_UNPOWERED if board.exchange_count < 5 else 0

    create_radio(board := FakeRadioBoard(power_up_at_fifth_exchange)).check_configuration()
    assert board.chip.transfer_spi(board.now, bytes([READ_CHANNEL, 0]))[1] == CHANNEL


def test_chip_that_lost_power_transmits_nothing_until_it_is_reconfigured():
    radio = create_radio(board := FakeRadioBoard())
    board.inputs[ipc_protocol.FAULT] = ipc_protocol.RADIO_UNPOWERED
    radio.check_configuration()
    board.inputs[ipc_protocol.FAULT] = 0
    exchange_count = board.exchange_count
    radio.send_packet(bytes(32))
    assert board.exchange_count == exchange_count
    radio.check_configuration()
    radio.send_packet(bytes(32))
    assert len(board.chip.transmitted_packets) == 1


@pytest.mark.parametrize(
    ("power_dbm", "expected_rf_setup"), [(-18, 0x08), (-12, 0x0A), (-6, 0x0C), (-1, 0x0C), (0, 0x0E)]
)
def test_transmit_power_is_the_highest_level_not_above_the_parameter(power_dbm, expected_rf_setup):
    create_radio(board := FakeRadioBoard(), power_dbm)
    assert board.chip.transfer_spi(board.now, bytes([READ_RF_SETUP, 0]))[1] == expected_rf_setup
