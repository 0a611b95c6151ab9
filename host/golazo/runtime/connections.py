"""The team's sockets and robot link, opened from the network settings."""

from contextlib import ExitStack, closing
from typing import Self

from golazo.league.codecs import grsim
from golazo.league.network.links import GrSimLink, RobotLink, SimulatorLink
from golazo.league.network.receivers import LeagueReceivers
from golazo.league.network.sockets import parse_address
from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.network import NetworkSettings
from golazo.radio.link import SerialLink
from golazo.radio.transport import is_udp_url
from golazo.runtime.controller_requests import GameControllerRequests
from golazo.runtime.plugin_link import PluginLink, is_plugin_name

LINK_CHOICES = (
    "a serial port such as /dev/ttyACM0, udp://HOST:PORT, FILE.py:Class, sim://HOST:PORT or grsim://HOST:PORT"
)


class TeamConnections:
    """`link` is set if `network.robots` is, and `controller_requests` if `network.controller` is."""

    def __init__(self, network: NetworkSettings, settings: Settings | None = None) -> None:
        """`settings` is passed to a team's own link, and describes the robots that our own link expects."""
        self.link: RobotLink | None = None
        self.controller_requests: GameControllerRequests | None = None
        with ExitStack() as stack:
            self.receivers = stack.enter_context(LeagueReceivers(network))
            if network.controller:
                self.controller_requests = stack.enter_context(
                    closing(GameControllerRequests(network, self.receivers.referee))
                )
            if network.robots:
                self.link = stack.enter_context(closing(open_link(network.robots, settings)))
            self._close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()


def open_link(url: str, settings: Settings | None = None) -> RobotLink:
    if is_plugin_name(url):
        return PluginLink(url, settings or Settings())
    scheme, is_url, address = url.strip().rstrip("/").partition("://")
    if is_udp_url(url) or (not is_url and ":" not in url.partition("/")[0]):
        return SerialLink(url, robot=settings.robot if settings else None)
    if scheme.lower() == "sim":
        return SimulatorLink(parse_address(address, "--robots", default_port=0))
    if scheme.lower() == "grsim":
        return GrSimLink(parse_address(address, "--robots", grsim.COMMAND_PORT))
    raise UserError(f"--robots {url} is not a valid robot link: expected {LINK_CHOICES}")
