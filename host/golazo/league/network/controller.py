"""The game controller client: keeper, advantage and substitution requests."""

import logging
import math
from collections.abc import Callable
from enum import Enum, auto

from golazo.league.codecs.common import TEAM_NUMBERS
from golazo.league.network.controller_connection import ControllerReply, GameControllerConnection
from golazo.league.proto.controller_pb2 import TeamRegistration, TeamToController
from golazo.model.color import Color
from golazo.model.referee import Command, RefereeMessage
from golazo.model.settings.network import Address

PORT = 10008

_RETRY_PERIOD_S = 1.0  # between connection attempts, and between keeper requests
_PING_PERIOD_S = 2.0  # a dead connection is only detected by sending a request
_KEEPER_CHANGE_COMMANDS = {
    Command.HALT,
    Command.STOP,
    Command.TIMEOUT_BLUE,
    Command.TIMEOUT_YELLOW,
    Command.BALL_PLACEMENT_BLUE,
    Command.BALL_PLACEMENT_YELLOW,
}

_log = logging.getLogger(__name__)


class _ProtocolState(Enum):
    AWAITING_GREETING = auto()
    AWAITING_REGISTRATION = auto()
    AWAITING_REPLY = auto()
    IDLE = auto()


class ControllerClient:
    """Set `keeper`, `wants_advantage` or `substitute`, and call `poll` every frame. Reconnects by itself."""

    def __init__(self, signer: Callable[[bytes], bytes] | None = None) -> None:
        self.keeper: int | None = None  # requested at each stoppage until a referee message confirms it
        self.wants_advantage = False  # continue play while the opponent has too many robots
        self.substitute: bool | None = None  # True requests, False withdraws; reset to None by the reply
        self.problem: str | None = None
        self._signer = signer
        self._connection: GameControllerConnection | None = None
        self._session: tuple[Address, Color, str] | None = None
        self._state = _ProtocolState.AWAITING_GREETING
        self._request = TeamToController()
        self._token = b""
        self._confirmed_advantage = False
        self._connect_at = self._keeper_request_at = self._ping_at = -math.inf

    @property
    def is_registered(self) -> bool:
        return self._connection is not None and self._state in (
            _ProtocolState.AWAITING_REPLY,
            _ProtocolState.IDLE,
        )

    @property
    def is_verified(self) -> bool:
        return self.is_registered and bool(self._token)

    def poll(self, now: float, address: Address, color: Color, referee: RefereeMessage) -> None:
        """Advance the protocol, with `referee`'s team name for `color`. Never blocks or raises."""
        our_team = referee.get_team(color)
        if our_team.keeper == self.keeper:
            self.keeper = None
        if self._session != (address, color, our_team.name):
            self.close()
            self._session = address, color, our_team.name
        try:
            if self._connection is None:
                self._open_connection(now, address)
            elif self._state is _ProtocolState.IDLE:
                self._send_next_request(self._connection, now, referee.command)
            elif reply := self._connection.poll_reply(now):
                self._token = reply.token
                self._handle_reply(
                    self._connection,
                    now,
                    reply,
                    TeamRegistration(team_name=our_team.name, team=TEAM_NUMBERS[color]),
                )
        except OSError as error:
            self._handle_failure(
                now, f"no game controller at {address}: {error.strerror}. Check --controller"
            )

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def _open_connection(self, now: float, address: Address) -> None:
        if now >= self._connect_at:
            self._connection = GameControllerConnection(address, now)
            self._state = _ProtocolState.AWAITING_GREETING
            self._confirmed_advantage = False  # the controller resets it on disconnection

    def _handle_failure(self, now: float, problem: str) -> None:
        self.close()
        self.problem, self._connect_at = problem, now + _RETRY_PERIOD_S

    def _handle_reply(
        self,
        connection: GameControllerConnection,
        now: float,
        reply: ControllerReply,
        registration: TeamRegistration,
    ) -> None:
        previous_state, self._state = self._state, _ProtocolState.IDLE
        if previous_state is _ProtocolState.AWAITING_GREETING:
            self._sign_and_send_message(connection, now, registration)
            self._state = _ProtocolState.AWAITING_REGISTRATION
        elif previous_state is _ProtocolState.AWAITING_REPLY:
            self._complete_request(reply)
        elif reply.is_accepted:
            self.problem = None
            _log.info("registered with the game controller%s", ", verified" if self.is_verified else "")
        else:
            self._handle_failure(
                now, f"game controller registration rejected: {reply.reason!r}. Check name and controller_key"
            )

    def _send_next_request(self, connection: GameControllerConnection, now: float, command: Command) -> None:
        if self.substitute is not None:
            request = TeamToController(substitute_bot=self.substitute)
        elif self.wants_advantage != self._confirmed_advantage:
            request = TeamToController(advantage_choice=int(self.wants_advantage))
        elif (
            self.keeper is not None and command in _KEEPER_CHANGE_COMMANDS and now >= self._keeper_request_at
        ):
            request = TeamToController(desired_keeper=self.keeper)
            self._keeper_request_at = now + _RETRY_PERIOD_S
        elif now >= self._ping_at:
            request = TeamToController(ping=True)
        else:
            return
        self._request = request
        self._state = _ProtocolState.AWAITING_REPLY
        self._ping_at = now + _PING_PERIOD_S
        self._sign_and_send_message(connection, now, request)

    def _complete_request(self, reply: ControllerReply) -> None:
        request = self._request
        if request.HasField("advantage_choice"):
            self._confirmed_advantage = bool(request.advantage_choice)
        elif request.HasField("substitute_bot") and request.substitute_bot == self.substitute:
            self.substitute = None
        if not reply.is_accepted:
            _log.warning("the game controller rejected %s: %r", request.WhichOneof("msg"), reply.reason)

    def _sign_and_send_message(
        self, connection: GameControllerConnection, now: float, message: TeamRegistration | TeamToController
    ) -> None:
        if self._signer and self._token:
            # The signature covers the whole message, with the signature field present but empty.
            message.signature.token, message.signature.pkcs1v15 = self._token, b""
            message.signature.pkcs1v15 = self._signer(message.SerializeToString())
        connection.send_request(message, now)
