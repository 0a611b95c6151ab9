"""The team's automatic and typed requests to the game controller."""

import logging
from pathlib import Path

from golazo.league.network import controller
from golazo.league.network.receivers import StreamReceiver
from golazo.league.network.sockets import parse_address
from golazo.model.color import Color
from golazo.model.game import Phase
from golazo.model.referee import RefereeMessage, TeamInfo
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings.network import Address, NetworkSettings

# Lazy: `cryptography` takes 0.1 s to import, and the other two load Numba, which `doctor` does not need.
lazy from golazo.league.network.signing import load_signer
lazy from golazo.model.world import World
lazy from golazo.plays import substitution

TYPED_REQUESTS = "keeper N, substitute, withdraw, advantage continue, advantage stop"
_REQUEST_DELAY_S = 1.0  # delay after a stoppage starts: a robot may just have been put on the field

_log = logging.getLogger(__name__)


class GameControllerRequests:
    """Decides which keeper, substitution and advantage requests `client` sends."""

    def __init__(self, network: NetworkSettings, referee_stream: StreamReceiver) -> None:
        is_automatic = network.controller.strip().lower() in ("", "auto")
        self._address = (
            None if is_automatic else parse_address(network.controller, "--controller", controller.PORT)
        )
        self._stream = referee_stream
        signer = load_signer(Path(network.controller_key)) if network.controller_key else None
        self.client = controller.ControllerClient(signer)
        self.client.wants_advantage = network.advantage == "continue"
        self._stopped_at = 0.0
        self._requested_ids: set[int] = set()  # ids for which a substitution has been requested
        self._over_budget_ids: set[int] = set()  # ids already logged as lacking a free substitution
        self._has_automatic_request = False  # only such a request is withdrawn automatically
        self._is_request_confirmed = False  # in a referee message

    def poll(
        self, now: float, color: Color | None, referee: RefereeMessage | None, world: World | None = None
    ) -> None:
        if color is None or referee is None:
            return
        if world is not None:
            self.update_automatic_requests(now, world, referee.get_team(color))
        host = self._stream.controller_hosts.get(referee.source)
        if address := self._address or (host and Address(host, controller.PORT)):
            self.client.poll(now, address, color, referee)

    def handle_typed_request(self, line: str) -> None:
        """Apply `line`, one of `TYPED_REQUESTS`, or log a warning if it is invalid."""
        match line.lower().split():
            case ["keeper", robot_id] if robot_id in map(str, range(ROBOT_ID_COUNT)):
                self.client.keeper = int(robot_id)
            case ["substitute" | "withdraw" as word]:
                self.client.substitute = word == "substitute"
                self._has_automatic_request = False
            case ["advantage", "continue" | "stop" as choice]:
                self.client.wants_advantage = choice == "continue"
            case []:
                return
            case _:
                _log.warning("unknown request %r: expected one of %s", line.strip(), TYPED_REQUESTS)
                return
        _log.info("sending request to the game controller: %s", " ".join(line.split()))

    def close(self) -> None:
        self.client.close()

    def update_automatic_requests(self, now: float, world: World, team: TeamInfo | None = None) -> None:
        """Request a new keeper or a substitution during STOP and ball placement.

        No request is made during HALT, when a person may be changing a battery. `team` is the referee's
        information about our team.
        """
        team = team or TeamInfo()
        broken_ids = {
            robot.id
            for robot in substitution.find_disabled_robots(world)
            if not substitution.is_in_center_substitution_area(world.field, robot.position)
        }
        self._requested_ids &= broken_ids
        self._over_budget_ids &= broken_ids
        self._withdraw_obsolete_request(broken_ids, team)
        if world.game.phase not in (Phase.STOP, Phase.PLACEMENT) or not self._stopped_at:
            self._stopped_at = now
        if now - self._stopped_at < _REQUEST_DELAY_S:
            return
        if (
            self.client.keeper is None
            and (keeper := substitution.select_replacement_keeper(world)) is not None
        ):
            self.client.keeper = keeper
            _log.info("keeper %d is absent or broken: requesting keeper %d", world.game.our_keeper, keeper)
        if new_ids := broken_ids - self._requested_ids:
            self._request_substitution(new_ids, team)

    def _request_substitution(self, robot_ids: set[int], team: TeamInfo) -> None:
        id_list = ", ".join(map(str, sorted(robot_ids)))
        if team.substitutions_left == 0:
            if not robot_ids <= self._over_budget_ids:
                _log.warning(
                    "robot %s cannot drive, and bot_substitutions_left is 0: "
                    "type `substitute` to request a substitution at the cost of a foul",
                    id_list,
                )
            self._over_budget_ids |= robot_ids
            return
        self._requested_ids |= robot_ids
        _log.warning("requesting a substitution: remove robot %s", id_list)
        if self.client.substitute is False or not (team.substitution_requested or self.client.substitute):
            self.client.substitute = self._has_automatic_request = True
            self._is_request_confirmed = False

    def _withdraw_obsolete_request(self, broken_ids: set[int], team: TeamInfo) -> None:
        """Withdraw a pending automatic request that no robot needs, or that would be a foul."""
        if not self._has_automatic_request:
            return
        if self._is_request_confirmed and not team.substitution_requested:
            self._has_automatic_request = False  # the controller has served or cleared it
        elif not broken_ids or team.substitutions_left == 0:
            self.client.substitute = self._has_automatic_request = False
            self._requested_ids.clear()
            reason = "bot_substitutions_left is 0" if broken_ids else "no robot needs it"
            _log.info("withdrawing the substitution request: %s", reason)
        self._is_request_confirmed = team.substitution_requested
