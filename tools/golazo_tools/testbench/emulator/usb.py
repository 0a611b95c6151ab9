"""The USB OTG FS controller in device mode, and a host that opens MicroPython's serial port on it."""

import struct
from collections import deque

from golazo_tools.testbench.emulator.clock import CYCLES_PER_US, InstructionClock
from golazo_tools.testbench.emulator.peripheral import Peripheral
from golazo_tools.testbench.emulator.system_control import SystemControl

BASE, IRQ = 0x5000_0000, 67
GAHBCFG, GRSTCTL, GINTSTS, GINTMSK, GRXSTSP = 0x008, 0x010, 0x014, 0x018, 0x020
DCTL, DSTS, DIEPMSK, DOEPMSK, DAINT, DAINTMSK, DIEPEMPMSK = 0x804, 0x808, 0x810, 0x814, 0x818, 0x81C, 0x834
IN_ENDPOINTS, OUT_ENDPOINTS, ENDPOINT_BYTES, FIFO_BYTES = 0x900, 0xB00, 0x20, 0x1000
EP_CONTROL, EP_INTERRUPTS, EP_SIZE, EP_FIFO_SPACE = 0x00, 0x08, 0x10, 0x18
START_OF_FRAME, RX_FIFO_LEVEL, BUS_RESET, ENUMERATION_DONE = 1 << 3, 1 << 4, 1 << 12, 1 << 13
IN_INTERRUPT, OUT_INTERRUPT = 1 << 18, 1 << 19
EP_ACTIVE, EP_ENABLE = 1 << 15, 1 << 31
TRANSFER_COMPLETE, SETUP_DONE, TX_FIFO_EMPTY = 1, 1 << 3, 1 << 7
OUT_DATA, OUT_COMPLETE, SETUP_COMPLETE, SETUP_DATA = 2, 3, 4, 6  # GRXSTSP's packet status
SERIAL_ENDPOINT = 3

_CONSTANT_REGISTERS = {GRSTCTL: 1 << 31, DSTS: 3 << 1}  # the bus is idle; full speed
_SOFT_DISCONNECT = 2
_FIFO_SPACE_WORDS = 0x100
_MAX_PACKET_BYTES = 64
_PACKET_CYCLES = 53 * CYCLES_PER_US  # full speed carries 19 bulk packets in a frame
_MASS_STORAGE_ENDPOINT = 1
_ENDPOINT_COUNT = 6
_SETUP_PACKET = struct.Struct("<BBHHH")
_SET_ADDRESS, _SET_CONFIGURATION = _SETUP_PACKET.pack(0, 5, 1, 0, 0), _SETUP_PACKET.pack(0, 9, 1, 0, 0)
_CLASS_INTERFACE_REQUEST, _SET_CONTROL_LINE_STATE, _DTR_AND_RTS = 0x21, 0x22, 3
_OPEN_FRAME_COUNT = 5  # the frames that `start_frame` needs to enumerate the device and open the port


class UsbController(Peripheral):
    byte_count = FIFO_BYTES * (_ENDPOINT_COUNT + 1)

    def __init__(self, clock: InstructionClock, system_control: SystemControl) -> None:
        super().__init__({DCTL: _SOFT_DISCONNECT})
        self.to_device = bytearray()  # the serial data that the device has not accepted yet
        self.to_host = bytearray()
        self._clock, self._system_control = clock, system_control
        self._frame_count = 0  # since the device attached
        self._rx_entries: deque[tuple[int, int, bytes]] = deque()  # endpoint, packet status, data
        self._rx_data = bytearray()
        self._tx_data = bytearray()
        self._endpoint_flags: dict[int, int] = {}  # the non-zero interrupt flags, by the endpoint's offset

    @property
    def is_port_open(self) -> bool:
        return self._frame_count > _OPEN_FRAME_COUNT

    def start_frame(self) -> None:
        """Call once per millisecond. After the device attaches, each frame is one enumeration step."""
        registers = self.registers
        if registers[DCTL] & _SOFT_DISCONNECT or not registers[GAHBCFG] & 1:
            self._frame_count = 0
            return
        if not (self.is_port_open or self._get_interrupts() & registers[GINTMSK] & ~START_OF_FRAME):
            self._frame_count += 1
            self._run_enumeration_step()
        registers[GINTSTS] |= START_OF_FRAME
        self._deliver_packet()

    def read_register(self, offset: int) -> int:
        if offset == GINTSTS:
            return self._get_interrupts()
        if offset >= FIFO_BYTES:
            word = int.from_bytes(self._rx_data[:4], "little")
            del self._rx_data[:4]
            return word
        if offset == GRXSTSP:
            return self._pop_rx_entry()
        if offset == DAINT:
            return self._get_endpoint_interrupts()
        if offset >= IN_ENDPOINTS and offset % ENDPOINT_BYTES == EP_INTERRUPTS:
            flags = self._endpoint_flags.get(offset - EP_INTERRUPTS, 0)
            return flags | TX_FIFO_EMPTY * (offset < OUT_ENDPOINTS)
        if IN_ENDPOINTS <= offset < OUT_ENDPOINTS and offset % ENDPOINT_BYTES == EP_FIFO_SPACE:
            return _FIFO_SPACE_WORDS
        return _CONSTANT_REGISTERS.get(offset) or self.registers[offset]

    def write_register(self, offset: int, value: int) -> None:
        if offset >= FIFO_BYTES:
            self._write_fifo(offset // FIFO_BYTES - 1, value)
            return
        if offset == GINTSTS:
            self.registers[GINTSTS] &= ~value
        elif offset >= IN_ENDPOINTS and offset % ENDPOINT_BYTES == EP_INTERRUPTS:
            if flags := self._endpoint_flags.pop(offset - EP_INTERRUPTS, 0) & ~value:
                self._endpoint_flags[offset - EP_INTERRUPTS] = flags
        else:
            self.registers[offset] = value
            if offset >= IN_ENDPOINTS and offset % ENDPOINT_BYTES == EP_CONTROL and value & EP_ENABLE:
                self._start_transfer(offset)
        self._update_irq()

    def _run_enumeration_step(self) -> None:
        match self._frame_count:
            case 1:
                self.registers[GINTSTS] |= BUS_RESET
            case 2:
                self.registers[GINTSTS] |= ENUMERATION_DONE
            case 3:
                self._send_setup(_SET_ADDRESS)
            case 4:
                self._send_setup(_SET_CONFIGURATION)
            case 5:  # mass storage, if present, is interface 0
                storage_control = self.registers[IN_ENDPOINTS + _MASS_STORAGE_ENDPOINT * ENDPOINT_BYTES]
                interface = 1 if storage_control & EP_ACTIVE else 0
                self._send_setup(
                    _SETUP_PACKET.pack(
                        _CLASS_INTERFACE_REQUEST, _SET_CONTROL_LINE_STATE, _DTR_AND_RTS, interface, 0
                    )
                )

    def _send_setup(self, request: bytes) -> None:
        self._rx_entries += ((0, SETUP_DATA, request), (0, SETUP_COMPLETE, b""))

    def _deliver_packet(self) -> None:
        control = OUT_ENDPOINTS + SERIAL_ENDPOINT * ENDPOINT_BYTES
        if self.to_device and self.is_port_open and self.registers[control] & EP_ENABLE:
            self.registers[control] &= ~EP_ENABLE
            data = bytes(self.to_device[:_MAX_PACKET_BYTES])
            del self.to_device[:_MAX_PACKET_BYTES]
            self._rx_entries += ((SERIAL_ENDPOINT, OUT_DATA, data), (SERIAL_ENDPOINT, OUT_COMPLETE, b""))
        self._update_irq()

    def _pop_rx_entry(self) -> int:
        if not self._rx_entries:
            return 0
        endpoint, status, data = self._rx_entries.popleft()
        self._rx_data[:] = data
        if flag := {SETUP_COMPLETE: SETUP_DONE, OUT_COMPLETE: TRANSFER_COMPLETE}.get(status):
            self._set_endpoint_flag(OUT_ENDPOINTS + endpoint * ENDPOINT_BYTES, flag)
        self._update_irq()
        return endpoint | len(data) << 4 | status << 17

    def _start_transfer(self, control: int) -> None:
        if control >= OUT_ENDPOINTS:
            self._clock.schedule_event(self._deliver_packet, self._clock.get_cycle() + _PACKET_CYCLES)
        elif not self._get_transfer_bytes(control):
            self._complete_in_transfer(control)

    def _write_fifo(self, endpoint: int, word: int) -> None:
        if endpoint != SERIAL_ENDPOINT:  # the host requests no data from the others
            return
        self._tx_data += word.to_bytes(4, "little")
        byte_count = self._get_transfer_bytes(IN_ENDPOINTS + endpoint * ENDPOINT_BYTES)
        if len(self._tx_data) >= byte_count:
            del self._tx_data[byte_count:]
            cycle_count = -(-byte_count // _MAX_PACKET_BYTES) * _PACKET_CYCLES
            self._clock.schedule_event(self._complete_serial_transfer, self._clock.get_cycle() + cycle_count)

    def _complete_serial_transfer(self) -> None:
        self.to_host += self._tx_data
        self._tx_data.clear()
        self._complete_in_transfer(IN_ENDPOINTS + SERIAL_ENDPOINT * ENDPOINT_BYTES)
        self._update_irq()

    def _complete_in_transfer(self, control: int) -> None:
        self.registers[control] &= ~EP_ENABLE
        self._set_endpoint_flag(control, TRANSFER_COMPLETE)

    def _get_transfer_bytes(self, control: int) -> int:
        return self.registers[control + EP_SIZE] & 0x7_FFFF

    def _set_endpoint_flag(self, control: int, flag: int) -> None:
        self._endpoint_flags[control] = self._endpoint_flags.get(control, 0) | flag

    def _get_endpoint_interrupts(self) -> int:
        """Return DAINT: the IN endpoints from bit 0, and the OUT endpoints from bit 16."""
        endpoints = self.registers[DIEPEMPMSK]
        for control, flags in self._endpoint_flags.items():
            if flags & self.registers[DIEPMSK if control < OUT_ENDPOINTS else DOEPMSK]:
                endpoints |= 1 << (control - IN_ENDPOINTS) // ENDPOINT_BYTES
        return endpoints

    def _get_interrupts(self) -> int:
        endpoints = self._get_endpoint_interrupts() & self.registers[DAINTMSK]
        return (
            self.registers[GINTSTS]
            | RX_FIFO_LEVEL * bool(self._rx_entries)
            | IN_INTERRUPT * bool(endpoints & 0xFFFF)
            | OUT_INTERRUPT * bool(endpoints >> 16)
        )

    def _update_irq(self) -> None:
        is_asserted = self.registers[GAHBCFG] & 1 and self._get_interrupts() & self.registers[GINTMSK]
        self._system_control.set_irq_level(self, IRQ, bool(is_asserted))
