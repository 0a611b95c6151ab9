"""Connects a `PracticeSession` to the user: typed lines, and the viewer's controls."""

import logging
from collections.abc import Callable

from golazo.model.errors import UserError
from golazo_tools.practice.session import PracticeSession
from golazo_tools.viewer.team_channel import TeamChannel
from golazo_tools.viewer.team_controls import SetPracticeArea, SubmitPracticeCommand

_log = logging.getLogger(__name__)


class PracticeConsole:
    """A background task. While a game controller is active, typed lines go to `handle_request` if set."""

    def __init__(
        self,
        session: PracticeSession,
        channel: TeamChannel | None,
        handle_request: Callable[[str], None] | None = None,
    ) -> None:
        self.session, self._channel, self._handle_request = session, channel, handle_request
        if channel:
            channel.add_handler(SubmitPracticeCommand, lambda control: session.execute_command(control.line))
            channel.add_handler(SetPracticeArea, lambda control: session.set_area(control.area))

    def __call__(self, now: float) -> None:
        self.session(now)
        if self._channel:
            self._channel.publish_status("practice", self.session.build_status())

    def handle_typed_line(self, line: str) -> None:
        if self.session.is_overridden and self._handle_request:
            self._handle_request(line)
            return
        try:
            self.session.execute_command(line)
        except UserError as error:
            _log.warning("%s", error)
