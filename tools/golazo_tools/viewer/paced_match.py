"""Runs a simulated match at the speed selected in the viewer."""

import time
from collections.abc import Callable
from typing import Protocol

from golazo.league.log import Sink
from golazo.league.records import SIMULATED_EPOCH
from golazo.runtime.reload_scheduler import ReloadScheduler
from golazo_tools.referee.referee import Referee
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.viewer.process import ViewerConnection
from golazo_tools.viewer.simulation_control import SimulationController

_MAX_WAIT_S = 0.1
_MAX_LAG_S = 0.1  # lag beyond this is discarded, so that a stall causes no burst of frames


class SteppableMatch(Protocol):
    simulator: Simulator
    referee: Referee
    sinks: list[Sink]

    def step(self) -> None: ...


class PacedMatch:
    """Wraps `match.step` with pacing and controls. `viewer` must have been started with `simulation=True`."""

    def __init__(
        self, match: SteppableMatch, viewer: ViewerConnection, reload_scheduler: ReloadScheduler | None = None
    ) -> None:
        self._reload_scheduler = reload_scheduler
        self._match, self._controller = match, SimulationController(viewer)
        self._next_frame_time = time.monotonic()
        match.sinks.append(viewer)

    def step(self) -> None:
        """Step the match if its next frame is due. Blocks for at most `_MAX_WAIT_S`, also during a pause."""
        if self._reload_scheduler:
            self._reload_scheduler.process_changes()
        wait_s = self._next_frame_time - time.monotonic() if self._controller.speed else _MAX_WAIT_S
        for _ in range(self._process_controls(min(max(wait_s, 0.0), _MAX_WAIT_S))):
            self._match.step()
        if (speed := self._controller.speed) and (current_time := time.monotonic()) >= self._next_frame_time:
            previous_time = self._match.simulator.time
            self._match.step()
            self._next_frame_time = (
                max(self._next_frame_time, current_time - _MAX_LAG_S)
                + (self._match.simulator.time - previous_time) / speed
            )

    def wait_until_clients_disconnect(self, is_interrupted: Callable[[], bool]) -> None:
        """Keep the viewer running for replays until no page can reconnect or `is_interrupted()` is true."""
        while self._controller.has_clients and not is_interrupted():
            self._process_controls(_MAX_WAIT_S)

    def _process_controls(self, timeout_s: float) -> int:
        return self._controller.process_controls(
            self._match.simulator, self._match.referee, SIMULATED_EPOCH, timeout_s
        )
