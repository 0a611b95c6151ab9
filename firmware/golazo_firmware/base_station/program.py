"""The base station's main loop: transmits each host packet once, and forwards each response.

It never retransmits or generates a packet, so the robots time out when the host stops. The loop allocates
nothing, so no garbage collection delays a command.
"""

import gc

from golazo_firmware import parameters
from golazo_firmware.base_station.packet_queue import PacketQueue
from golazo_firmware.base_station.poll_scheduler import RESPONSE_TIMEOUT_US, PollScheduler
from golazo_firmware.drivers.nrf24 import TO_BASE_STATION, TO_ROBOTS, Radio
from golazo_firmware.drivers.usb import Usb
from golazo_protocol import faults, packet, request_codec, serial_number
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import Board

_WATCHDOG_MS = const(500)
_RADIO_CHECK_US = const(250_000)


class BaseStation:
    def __init__(self, board: "Board") -> None:
        stored = parameters.load_values()
        values = stored or parameters.create_defaults()
        self._board = board
        self._parameters_damaged = stored is None
        self._team, self._channel = values[parameters.TEAM], values[parameters.CHANNEL]
        self.usb = Usb(board)
        self._radio = Radio(
            board,
            self._channel,
            self._team,
            values[parameters.RADIO_POWER],
            rx_address=TO_BASE_STATION,
            tx_address=TO_ROBOTS,
        )
        self._queue = PacketQueue(board)
        self._poll_scheduler = PollScheduler(board)
        self._identity = request_codec.build_identity(
            request_codec.BASE_STATION, self._team, 0, self._channel, 0
        )
        self._radio_check_time = board.microseconds()
        self._has_relayed = False

    def run_iteration(self) -> None:
        """Run one iteration of the main loop."""
        self._board.feed_watchdog()
        self._receive_host_packets()
        data = self._queue.pop_packet() or self._poll_scheduler.pop_poll()
        if data:
            self._transmit_packet(data)
            return
        self._radio.start_listening()
        self._forward_responses()
        if self._board.since(self._radio_check_time) > _RADIO_CHECK_US:
            self._radio_check_time = self._board.microseconds()
            self._radio.check_configuration()
            self._board.show(self._has_relayed, self._get_faults() != 0)
            self._has_relayed = False
        self._board.doze()

    def _receive_host_packets(self) -> None:
        while data := self.usb.receive_packet():
            kind = packet.get_kind(data)
            if kind == packet.HELLO:
                request_codec.write_identity(
                    self._identity, request_codec.BASE_STATION, self._channel, self._get_faults()
                )
                self.usb.send_packet(self._identity)
            elif self._parameters_damaged or data[packet.TEAM] != self._team:
                continue
            elif kind == packet.POLL:
                self._poll_scheduler.push_poll(data)
            elif packet.is_command(kind) or packet.is_request(kind):
                self._queue.push_packet(data)
                if kind == packet.COMMANDS:
                    self._poll_scheduler.record_commands()

    def _transmit_packet(self, data: bytearray) -> None:
        # Read `data` first: its buffer may be reused during the wait for a response.
        start = self._board.microseconds()
        kind = packet.get_kind(data)
        robot_id = request_codec.get_robot_id(data)
        is_probe = kind == packet.POLL and serial_number.is_probe(data)
        self._radio.send_packet(data)
        self._has_relayed = True
        if not packet.is_request(kind):
            return
        self._radio.start_listening()
        scheduler = self._poll_scheduler
        self._wait_for_responses(
            robot_id, scheduler.get_probe_timeout_us(robot_id) if is_probe else RESPONSE_TIMEOUT_US
        )
        if kind == packet.POLL and not is_probe:
            scheduler.record_duration(robot_id, self._board.since(start))

    def _wait_for_responses(self, robot_id: int, timeout_us: int) -> None:
        """Receive until the final response of `robot_id`, or until `timeout_us` passes without one."""
        last_activity_time = self._board.microseconds()
        while self._board.since(last_activity_time) < timeout_us:
            self._receive_host_packets()
            self._board.doze()
            sender = self._forward_responses()
            if sender == robot_id:
                return
            if sender == robot_id | packet.MORE:
                last_activity_time = self._board.microseconds()

    def _forward_responses(self) -> int:
        """Forward responses to the host. Return the sender byte of the last, or -1 if there was none."""
        sender = -1
        while data := self._radio.receive_packet():
            self.usb.send_packet(data)
            sender = data[packet.SENDER]
        return sender

    def _get_faults(self) -> int:
        fault_mask = faults.PARAMETERS_DAMAGED if self._parameters_damaged else 0
        return fault_mask if self._radio.is_operational else fault_mask | faults.RADIO_FAILED


def run(board: "Board") -> None:
    try:
        station = BaseStation(board)
        gc.collect()  # see `run` in robot/program.py
        board.start_watchdog(_WATCHDOG_MS)
        station.usb.discard_input()
        while True:
            station.run_iteration()
    except KeyboardInterrupt:
        board.stand_by()
