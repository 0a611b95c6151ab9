"""The `RobotLink` interface, and its implementations for simulators."""

import dataclasses
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from golazo.league.codecs import grsim, simulation
from golazo.league.codecs.common import PacketDecodeError
from golazo.league.network.sockets import LOOPBACK, UdpSocket
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.errors import UserError
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings.network import Address

_REPLY_TIMEOUT_S = 1.0  # a simulator that leaves commands unanswered for this long is reported
_MAX_LOGGED_ERROR_COUNT = 20  # distinct simulator error codes that are logged

_log = logging.getLogger(__name__)


class RobotLink(Protocol):
    """A transport for commands and feedback. No method blocks or raises: errors are reported in `problem`."""

    @property
    def problem(self) -> str | None: ...

    def send(self, now: float, color: Color, commands: Sequence[RobotCommand]) -> None: ...

    def receive(self, now: float) -> list[RobotFeedback]: ...

    def close(self) -> None: ...


class SimulatorLink:
    """A link over the league's simulation protocol. Port 0 selects the default port of the team's color."""

    def __init__(self, address: Address) -> None:
        self.problem: str | None = None
        self._address = address
        self._socket = UdpSocket()
        self._unanswered_since: float | None = None
        self._logged_error_codes: set[str] = set()

    def send(self, now: float, color: Color, commands: Sequence[RobotCommand]) -> None:
        if not commands:
            return
        destination = Address(self._address.host, self._address.port or simulation.TEAM_PORTS[color])
        if destination.port == simulation.TEAM_PORTS[color.opponent]:
            self.problem = (
                f"port {destination.port} controls the other team, so no commands are sent: "
                "omit the port from --robots"
            )
            return
        self._socket.send_datagram(simulation.encode_commands(commands), destination)
        self._unanswered_since = self._unanswered_since or now
        if self._socket.send_error or now - self._unanswered_since > _REPLY_TIMEOUT_S:
            self.problem = f"no reply from the simulator at {destination}: start it, or correct --robots"
        else:
            self.problem = None

    def receive(self, now: float) -> list[RobotFeedback]:
        received_feedback: list[RobotFeedback] = []
        for datagram in self._socket.receive_datagrams():
            with suppress(PacketDecodeError):
                feedback, errors = simulation.decode_response(datagram.payload, now)
                received_feedback += (robot for robot in feedback if robot.id < ROBOT_ID_COUNT)
                self._unanswered_since = None
                for code in errors.keys() - self._logged_error_codes:
                    if len(self._logged_error_codes) < _MAX_LOGGED_ERROR_COUNT:
                        self._logged_error_codes.add(code)
                        _log.warning("simulator error: %r", f"{code}: {errors[code]}")
        return received_feedback

    def close(self) -> None:
        self._socket.close()


class GrSimLink:
    """A link over grSim's legacy protocol. grSim only reports breakbeam changes, so the state is cached."""

    def __init__(self, address: Address, status_ports: dict[Color, int] = grsim.STATUS_PORTS) -> None:
        self.problem: str | None = None
        self._address = address
        self._status_ports = status_ports
        self._socket = UdpSocket()
        self._color: Color | None = None
        self._status: dict[int, RobotFeedback] = {}

    def send(self, now: float, color: Color, commands: Sequence[RobotCommand]) -> None:
        if color is not self._color:
            self._bind_status_port(color)
        if commands:
            self._socket.send_datagram(grsim.encode_commands(now, color, commands), self._address)
            self.problem = (
                self._socket.send_error
                and f"cannot reach grSim at {self._address}: {self._socket.send_error}"
            )

    def receive(self, now: float) -> list[RobotFeedback]:
        for datagram in self._socket.receive_datagrams():
            with suppress(PacketDecodeError):
                changes = grsim.decode_status(datagram.payload, now)
                self._status |= {robot.id: robot for robot in changes if robot.id < ROBOT_ID_COUNT}
        return [dataclasses.replace(robot, received=now) for robot in self._status.values()]

    def close(self) -> None:
        self._socket.close()

    def _bind_status_port(self, color: Color) -> None:
        self._socket.close()
        self._color, self._status = color, {}
        local_host = LOOPBACK if self._address.host.startswith("127.") else "0.0.0.0"
        try:
            self._socket = UdpSocket().bind(Address(local_host, self._status_ports[color]))
        except UserError as error:
            _log.warning("breakbeam feedback is disabled: %s", error)
            self._socket = UdpSocket()
