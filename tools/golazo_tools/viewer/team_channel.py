"""The control loop's end of the channel to the viewer: controls from the pages, and status for them."""

import json
from collections.abc import Callable
from typing import Any

from golazo.league.log import Record
from golazo.model.errors import UserError
from golazo_tools.viewer.process import CONTROL_ERROR_RECORD_TYPE, TEAM_STATUS_RECORD_TYPE, ViewerConnection
from golazo_tools.viewer.team_controls import PageDisconnected, TeamControl


class TeamChannel:
    """Dispatches the controls of authorized pages. Call it as a background task; it never blocks."""

    def __init__(self, viewer: ViewerConnection) -> None:
        self._viewer = viewer
        self._handlers: dict[type, list[Callable[[Any], None]]] = {PageDisconnected: []}
        self._status: dict[str, object] = {}

    @property
    def is_open(self) -> bool:
        """False after the viewer process has exited, in which case no `PageDisconnected` arrives."""
        return self._viewer.is_open

    def add_handler[T: TeamControl](self, control_type: type[T], handler: Callable[[T], None]) -> None:
        """Call `handler` with each control of `control_type`. The page shows a `UserError` that it raises."""
        self._handlers.setdefault(control_type, []).append(handler)

    def publish_status(self, key: str, value: object) -> None:
        """Set `state.team[key]` in every page to `value`, which is JSON data. Only changes are sent."""
        if self._status.get(key) != value:
            self._status[key] = value
            self._viewer.write(Record(0, TEAM_STATUS_RECORD_TYPE, json.dumps(self._status).encode()))

    def __call__(self, now: float) -> None:
        for control in self._viewer.receive_controls(0.0):
            try:
                if type(control) not in self._handlers:
                    raise UserError(f"{control.type} is not enabled: start `golazo play` with --practice")
                for handler in self._handlers[type(control)]:
                    handler(control)
            except UserError as error:
                self._viewer.write(Record(0, CONTROL_ERROR_RECORD_TYPE, str(error).encode(errors="replace")))
