"""A robot's main loop: receives packets, sends responses, and feeds the watchdog while ticks complete."""

import gc
from array import array

from golazo_firmware import parameters
from golazo_firmware.drivers.nrf24 import TO_BASE_STATION, TO_ROBOTS, Radio
from golazo_firmware.drivers.usb import Usb
from golazo_firmware.robot.command_timeout import STOP_MS
from golazo_firmware.robot.description import REFERENCE, load_description
from golazo_firmware.robot.parameter_requests import WATCHDOG_MS
from golazo_firmware.robot.request_handler import RequestHandler
from golazo_firmware.robot.robot import RobotController
from golazo_firmware.robot.sequence_filter import SequenceFilter
from golazo_protocol import command_codec, faults, packet, request_codec
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import RobotBoard
    from golazo_firmware.robot.request_handler import Send

_CHECK_SHIFT = const(8)  # the radio is checked and the LEDs are updated every 256 ticks
_MAX_PACKETS_PER_ITERATION = const(8)  # one frame, read fast enough for the radio's three-packet FIFO


class RobotMainLoop:
    def __init__(self, board: "RobotBoard") -> None:
        stored = parameters.load_values()
        values = stored or parameters.create_defaults()
        main_loop_faults = faults.WATCHDOG_RESET if board.reset_by_watchdog() else 0
        self._board = board
        self._is_id_unknown = stored is None  # the default id may belong to another robot
        description = load_description()
        if stored is None or description is None:
            main_loop_faults |= faults.PARAMETERS_DAMAGED
        self.robot = RobotController(board, values, main_loop_faults, description or REFERENCE)
        # A change to these three takes effect at the next start.
        self._id, self._team = values[parameters.ID], values[parameters.TEAM]
        self._channel = values[parameters.CHANNEL]
        self.usb = Usb(board)
        self._radio = Radio(
            board,
            self._channel,
            self._team,
            values[parameters.RADIO_POWER],
            rx_address=TO_ROBOTS,
            tx_address=TO_BASE_STATION,
        )
        self._send_by_usb, self._send_by_radio = (
            self.usb.send_packet,
            self._radio.send_packet,
        )  # binding a method allocates
        self._sequence_filter = SequenceFilter()
        self._request_handler = RequestHandler(board, self.robot, self._sequence_filter, self._team, self._id)
        self._spare_command = array("i", self.robot.command)
        self._previous_tick_count = 0
        self._check_radio_and_update_leds()

    def run_iteration(self) -> None:
        """Run one iteration of the main loop."""
        robot = self.robot
        if robot.failure is not None:
            raise robot.failure
        tick_count = robot.tick_count
        if tick_count != self._previous_tick_count:
            self._board.feed_watchdog()
            if (tick_count ^ self._previous_tick_count) >> _CHECK_SHIFT:
                self._check_radio_and_update_leds()
            self._previous_tick_count = tick_count
        while data := self.usb.receive_packet():
            if packet.get_kind(data) == packet.HELLO:
                self.usb.send_packet(
                    request_codec.build_identity(
                        request_codec.ROBOT, self._team, self._id, self._channel, robot.faults
                    )
                )
            else:
                self._handle_packet(data, self._send_by_usb)
        for _ in range(_MAX_PACKETS_PER_ITERATION):
            received = self._radio.receive_packet()
            if received is None:
                self._board.doze()
                break
            if not self._is_id_unknown:
                self._handle_packet(received, self._send_by_radio)

    def _handle_packet(self, data: "bytes | bytearray", send: "Send") -> None:
        offset = command_codec.find_command_offset(data, self._id)
        if not offset or data[packet.TEAM] != self._team:
            return
        kind = packet.get_kind(data)
        if packet.is_command(kind):
            self._submit_command(data, offset)
        elif packet.is_request(kind):
            longest_tick_us = self.robot.longest_tick_us
            self._request_handler.handle_request(data, send)
            if kind == packet.SAVE:  # the flash interrupt preempts a tick for a whole sector erase
                self.robot.longest_tick_us = longest_tick_us
            self._radio.start_listening()

    def _submit_command(self, data: "bytes | bytearray", offset: int) -> None:
        robot, command = self.robot, self._spare_command
        command_codec.read_command(data, offset, command)
        kick_number = command[command_codec.KICK_NUMBER]
        timed_out = robot.command_age_ms >= STOP_MS and not robot.has_pending_command
        if not self._sequence_filter.accept_command(
            data[packet.SESSION], packet.get_sequence_number(data), kick_number, timed_out
        ):
            return
        self._request_handler.command_count = (self._request_handler.command_count + 1) & 0xFFFF
        robot.has_pending_command = False  # the tick may preempt this, and must not see a partial command
        self._spare_command, robot.command = robot.command, command
        if command[command_codec.KIND] == packet.COMMANDS and self._sequence_filter.update_kick_number(
            kick_number
        ):
            robot.has_new_kick = True
        robot.has_pending_command = True

    def _check_radio_and_update_leds(self) -> None:
        robot = self.robot
        self._radio.check_configuration()
        if self._radio.is_operational:
            robot.main_loop_faults &= ~faults.RADIO_FAILED
        else:
            robot.main_loop_faults |= faults.RADIO_FAILED
        self._board.show(robot.command_age_ms < STOP_MS, robot.faults != 0)


def run(board: "RobotBoard") -> None:
    """Run until Ctrl-C. Any other exception turns the outputs off, and the watchdog resets `board`."""
    main_loop = None
    try:
        main_loop = RobotMainLoop(board)
        # MicroPython puts large call frames on the heap. Until the imports' garbage is freed, each search
        # for space passes over all of it, in 30,000 instructions.
        gc.collect()
        board.start_tick(main_loop.robot.run_tick)
        board.start_watchdog(WATCHDOG_MS)
        main_loop.usb.discard_input()
        while True:
            main_loop.run_iteration()
    except BaseException as error:
        if main_loop is not None:
            main_loop.robot.failure = error  # which stops the tick
        board.outputs_off()
        if not isinstance(error, KeyboardInterrupt):
            raise
        board.stand_by()
