"""Network addresses of the league's programs and the robots."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from golazo.model.settings.section import Section

_HOST_AND_PORT = re.compile(r"([A-Za-z0-9][A-Za-z0-9.-]{0,252})(?::([0-9]{1,5}))?")


class Address(NamedTuple):
    host: str
    port: int

    @staticmethod
    def parse(text: str, default_port: int | None = None) -> Address:
        """Parse `text` as HOST:PORT, or as HOST if `default_port` is given. Raises `ValueError`."""
        parts = _HOST_AND_PORT.fullmatch(text.strip())
        if parts and parts[2] is None and default_port is not None:
            return Address(parts[1], default_port)
        if not parts or not 0 < int(parts[2] or 0) < 2**16:
            raise ValueError("should be HOST:PORT, such as 127.0.0.1:10006, with a port from 1 to 65535")
        return Address(parts[1], int(parts[2]))

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


AddressText = Annotated[str, AfterValidator(lambda text: str(Address.parse(text)))]
Advantage = Annotated[Literal["stop", "continue"], BeforeValidator(lambda word: str(word).lower())]


class NetworkSettings(Section):
    vision: AddressText = Field(
        default="224.5.23.2:10006", description="a multicast group is joined, any other address is bound"
    )
    referee: AddressText = Field(
        default="224.5.23.1:10003", description="a multicast group is joined, any other address is bound"
    )
    interface: str = Field(
        default="", description="interface on which groups are joined, such as eth0; empty: all"
    )
    robots: str = Field(
        default="",
        description="a serial port, udp://HOST:PORT, FILE.py:Class, sim://HOST:PORT or grsim://HOST:PORT",
    )
    controller: str = Field(
        default="",
        description="the game controller's HOST:PORT, or auto: the referee's host; empty: no client",
    )
    controller_key: str = Field(default="", description="path of the private RSA key that signs our requests")
    advantage: Advantage = Field(
        default="stop", description="stop or continue: our choice while the opponent has too many robots"
    )
