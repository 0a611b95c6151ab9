"""Reads, changes and stores a robot's parameters. A refused request changes nothing."""

from array import array

from golazo_firmware import parameters
from golazo_firmware.robot.command_timeout import DISARM_MS
from golazo_protocol import faults, packet, request_codec
from golazo_protocol.hints import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import RobotBoard
    from golazo_firmware.robot.robot import RobotController

WATCHDOG_MS = const(100)
_SAVE_WATCHDOG_MS = const(10_000)  # each sector that is erased stops the processor for up to half a second


class ParameterRequests:
    def __init__(self, board: "RobotBoard", robot: "RobotController") -> None:
        self._board = board
        self._robot = robot
        self._staged: dict[int, int] = {}
        self._staging_session = -1
        self._is_committed = False

    def handle_request(self, kind: int, session: int, index: int, value: int) -> "tuple[int, int]":
        """Return the outcome and the value for a GET, SET or SAVE."""
        if kind == packet.SET and index == request_codec.BEGIN_UPDATE:
            self._staged, self._staging_session, self._is_committed = {}, session, False
            return request_codec.DONE, 0
        is_staged = kind == packet.SET and index & request_codec.STAGED != 0
        is_commit = kind != packet.GET and index == request_codec.COMMIT_UPDATE
        if (is_staged or is_commit) and session != self._staging_session:
            return request_codec.NO_TRANSACTION, 0
        if is_commit:
            return self._commit_update(kind == packet.SAVE), 0
        values = self._robot.parameters
        if kind == packet.SAVE:
            return self._save_values(values), 0
        if is_staged:
            index -= request_codec.STAGED
        if index >= len(values):
            return request_codec.UNKNOWN_PARAMETER, 0
        if kind == packet.SET and not parameters.is_in_range(index, value):
            return request_codec.OUT_OF_RANGE, values[index]
        if is_staged:
            self._staged[index] = value
        elif kind == packet.SET:
            self._robot.set_parameter(index, value)
        return request_codec.DONE, values[index]

    def _commit_update(self, save: bool) -> int:
        if self._is_committed:  # the host retransmits a commit whose response was lost
            return request_codec.DONE
        if save:
            values = array("i", self._robot.parameters)
            for index, value in self._staged.items():
                values[index] = value
            outcome = self._save_values(values)
            if outcome != request_codec.DONE:
                return outcome
        for index, value in self._staged.items():
            self._robot.set_parameter(index, value)
        self._is_committed = True
        return request_codec.DONE

    def _save_values(self, values: "array[int]") -> int:
        robot = self._robot
        if robot.has_pending_command or robot.command_age_ms < DISARM_MS:
            return request_codec.ARMED
        if robot.main_loop_faults & faults.PARAMETERS_DAMAGED:  # saving would mark the default id as valid
            return request_codec.NOT_WRITTEN
        self._board.start_watchdog(_SAVE_WATCHDOG_MS)
        saved = parameters.save_values(values)
        self._board.start_watchdog(WATCHDOG_MS)
        return request_codec.DONE if saved else request_codec.NOT_WRITTEN
