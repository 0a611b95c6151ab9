"""`golazo.draw` for any Python agent: sends each frame to our viewer or to RoboViz."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from golazo import draw
from golazo.draw import roboviz
from golazo.model.color import Color


class RemoteViewer:
    """A UDP client that sends drawings in RoboViz's protocol.

    Args:
        owner: Prefix of every set name, so that agents do not overwrite each other's drawings.
        host: Host name or IPv4 address of the viewer.
        port: UDP port on which the viewer receives drawings.
        team: The team of the labelled robots. Blue is RoboViz's left team.
    """

    def __init__(
        self, owner: str, host: str = "127.0.0.1", port: int = roboviz.PORT, team: Color = Color.BLUE
    ) -> None:
        self._owner, self._team = owner, team
        self._address = (socket.gethostbyname(host), port)
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._labelled_ids: set[int] = set()

    @contextmanager
    def frame(self) -> Iterator[draw.Canvas]:
        """Collect the drawings of a `with` block, and send them on exit to replace the previous frame.

        Yields:
            The active canvas of the block.
        """
        canvas = draw.Canvas(self._team, self._owner)
        with draw.onto(canvas):
            yield canvas
        drawing = canvas.build_drawing()
        labelled_ids = {label.robot_id for label in drawing.labels}
        stale_ids = sorted(self._labelled_ids - labelled_ids)
        with suppress(OSError):  # an unreachable or slow viewer must not stop the agent
            for packet in roboviz.encode_packets(drawing, canvas.prefix, stale_ids):
                self._socket.sendto(packet, self._address)
        self._labelled_ids = labelled_ids

    def close(self) -> None:
        """Close the socket."""
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
