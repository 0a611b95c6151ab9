"""The nRF24L01+ at 2 Mbit/s, with fixed 32-byte packets and no acknowledgements."""

from golazo_protocol.hints import const
from golazo_protocol.packet import SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import Board

# Instructions.
_WRITE = const(0x20)  # OR with a register address; the address alone reads it
_READ_PAYLOAD = const(0x61)
_WRITE_PAYLOAD = const(0xA0)
_FLUSH_TX = const(0xE1)
_FLUSH_RX = const(0xE2)
# Registers.
_CONFIG = const(0x00)
_EN_AA = const(0x01)
_EN_RXADDR = const(0x02)
_SETUP_AW = const(0x03)
_RF_CH = const(0x05)
_RF_SETUP = const(0x06)
_STATUS = const(0x07)
_RX_ADDR_P0 = const(0x0A)
_TX_ADDR = const(0x10)
_RX_PW_P0 = const(0x11)
# CONFIG: powered, a 16-bit CRC, and only the mode's own event on the IRQ pin.
_TX_MODE = const(0x5E)
_RX_MODE = const(0x3F)
# STATUS.
_RECEIVED = const(0x40)
_SENT = const(0x20)
_PIPE = const(0x0E)  # 0 while the RX FIFO holds a packet from pipe 0, the only enabled pipe

# RF_SETUP: the data rate, and in bits 2:1 the transmit power in steps above the minimum.
_TWO_MBIT = const(0x08)
_MIN_POWER_DBM = const(-18)
_POWER_STEP_DB = const(6)

_FIVE_BYTE_ADDRESSES = const(3)
_POWER_UP_US = const(4500)  # with the slowest crystal that the data sheet allows
_PULSE_US = const(12)  # CE high for over 10 µs sends one packet
_SEND_TIMEOUT_US = const(2000)  # a packet takes 295 µs

# An address starts with the team's id, so the chip itself drops other teams' packets.
TO_ROBOTS = b"\x9d\x31\xc6\x72"
TO_BASE_STATION = b"\x4b\xe2\x1d\xb3"
_CLEAR_RECEIVED = bytearray((_WRITE | _STATUS, _RECEIVED))


class Radio:
    def __init__(
        self, board: "Board", channel: int, team: int, power_dbm: int, rx_address: bytes, tx_address: bytes
    ) -> None:
        """`power_dbm`, from -18 to 0, is rounded down to one of the chip's four levels."""
        self._board = board
        self._bus = board.radio
        rf_setup = _TWO_MBIT | (power_dbm - _MIN_POWER_DBM) // _POWER_STEP_DB << 1
        commands = (
            bytes((_WRITE | _CONFIG, _RX_MODE)),  # first: its read-back shows that the chip was powered
            bytes((_WRITE | _EN_AA, 0)),
            bytes((_WRITE | _EN_RXADDR, 1)),
            bytes((_WRITE | _SETUP_AW, _FIVE_BYTE_ADDRESSES)),
            bytes((_WRITE | _RF_CH, channel)),
            bytes((_WRITE | _RF_SETUP, rf_setup)),
            bytes((_WRITE | _RX_PW_P0, SIZE)),
            bytes((_WRITE | _RX_ADDR_P0, team)) + rx_address,
            bytes((_WRITE | _TX_ADDR, team)) + tx_address,
            bytes((_FLUSH_TX,)),  # the FIFO contents are stale
            bytes((_FLUSH_RX,)),
            bytes((_WRITE | _STATUS, _RECEIVED | _SENT)),
        )
        # Each with a buffer for its reply, so that configuring again allocates nothing.
        self._setup_transactions = [(bytearray(command), bytearray(len(command))) for command in commands]
        self._register_buffer, self._register_reply = bytearray(2), bytearray(2)
        self._payload_buffer, self._payload_reply = bytearray(1 + SIZE), bytearray(1 + SIZE)
        self._tx_payload, self._rx_payload = (
            memoryview(self._payload_buffer)[1:],
            memoryview(self._payload_reply)[1:],
        )
        self._packet = bytearray(SIZE)
        self._is_listening = self._is_transmitting = self._has_unread_packet = False
        self.is_operational = False
        self._configure_registers()

    def check_configuration(self) -> None:
        """Reconfigure the chip if it lost its settings, as after a brownout. Call periodically."""
        self.start_listening()
        if self._access_register(_CONFIG, 0) != _RX_MODE or not self.is_operational:
            self._configure_registers()

    def send_packet(self, packet: "bytes | bytearray") -> None:
        """Start transmitting `packet`. Call `start_listening` after the last packet."""
        if not self.is_operational:
            return  # after a power loss, the chip would transmit on its default channel and address
        if self._is_listening:
            self._bus.enable(0)
            self._access_register(_WRITE | _CONFIG, _TX_MODE)
            self._is_listening = False
        self._payload_buffer[0] = _WRITE_PAYLOAD
        self._tx_payload[:] = packet
        self._bus.exchange(self._payload_buffer, self._payload_reply)  # overlaps the previous transmission
        self._wait_for_transmission()
        self._bus.enable(1)
        self._board.sleep_us(_PULSE_US)
        self._bus.enable(0)
        self._is_transmitting = True

    def start_listening(self) -> None:
        if not self._is_listening:
            self._wait_for_transmission()
            self._access_register(_WRITE | _CONFIG, _RX_MODE)
            self._bus.enable(1)
            self._is_listening = True

    def receive_packet(self) -> "bytearray | None":
        """Return the next packet, valid until the next call.

        Call until None: the first call clears the IRQ pin.
        """
        if not (self._has_unread_packet or self._bus.interrupting()):
            return None
        self._bus.exchange(_CLEAR_RECEIVED, self._register_reply)
        if (
            self._register_reply[0] & _PIPE
        ):  # STATUS was read before the clear: a packet may have arrived since
            self._access_register(_STATUS, 0)
        self._has_unread_packet = self.is_operational and not self._register_reply[0] & _PIPE
        if not self._has_unread_packet:
            return None
        self._payload_buffer[0] = _READ_PAYLOAD
        self._bus.exchange(self._payload_buffer, self._payload_reply)
        self._packet[:] = self._rx_payload
        return self._packet

    def _wait_for_transmission(self) -> None:
        if not self._is_transmitting:
            return
        self._is_transmitting = False
        start = self._board.microseconds()
        while not self._bus.interrupting():
            if not self.is_operational or self._board.since(start) > _SEND_TIMEOUT_US:
                self.is_operational = False
                return
            self._board.doze()
        self._access_register(_WRITE | _STATUS, _SENT)

    def _configure_registers(self) -> None:
        self._bus.enable(0)
        for command, reply in self._setup_transactions:
            self._bus.exchange(command, reply)
        self.is_operational = self._access_register(_CONFIG, 0) == _RX_MODE
        if self.is_operational:
            self._board.sleep_us(_POWER_UP_US)
        self._bus.enable(1)
        self._is_listening, self._is_transmitting, self._has_unread_packet = True, False, False

    def _access_register(self, instruction: int, value: int) -> int:
        self._register_buffer[0] = instruction
        self._register_buffer[1] = value
        self._bus.exchange(self._register_buffer, self._register_reply)
        return self._register_reply[1]
