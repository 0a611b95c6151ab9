"""Stores what the team learns during `golazo play`."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from golazo.model.calibration import Calibration
from golazo.model.errors import UserError
from golazo.model.settings.perception import MAX_LATENCY_S
from golazo.runtime.team_process import TeamProcess
from golazo_tools.calibration.store import CalibrationStore

_MIN_LATENCY_CHANGE_S = 0.001  # from the initial estimate; a team that never drove has learnt nothing

_log = logging.getLogger(__name__)


class LearntWriter:
    """A background task. It stores each kick at once in a thread, and the latency in `close`."""

    def __init__(
        self,
        store: CalibrationStore,
        loaded: Calibration,
        team_process: TeamProcess,
        default_latency_s: float,
    ) -> None:
        self._store, self._loaded, self._team_process = store, loaded, team_process
        stored_latency_s = loaded.latency.initial_s
        self._initial_latency_s = default_latency_s if stored_latency_s is None else stored_latency_s
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._has_failed = False

    def __call__(self, now: float) -> None:
        if learnt_kicks := self._team_process.learnt_kicks:
            self._team_process.learnt_kicks = {}
            self._executor.submit(
                self._run_save, partial(self._store.save_learnt_kicks, learnt_kicks, self._loaded)
            )

    def close(self) -> None:
        self._executor.shutdown()
        latency_s = min(self._team_process.latency_s, MAX_LATENCY_S)
        if self._team_process.world and abs(latency_s - self._initial_latency_s) > _MIN_LATENCY_CHANGE_S:
            self._run_save(partial(self._store.save_latency, learnt_s=round(latency_s, 4)))

    def _run_save(self, save: Callable[[], None]) -> None:
        """Call `save`. Only the first failure is logged, and none ends the match."""
        try:
            save()
        except UserError as error:
            if not self._has_failed:
                _log.warning("what the team learns is not stored: %s", error)
            self._has_failed = True
