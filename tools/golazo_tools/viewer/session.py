"""The pages' shared state: the live feed, the open log, a continuation and other programs' drawings."""

import asyncio
import logging
import math
import time
from collections import Counter
from pathlib import Path

from golazo.draw import roboviz
from golazo.draw.drawing import Drawing
from golazo.model.errors import UserError
from golazo_tools.viewer import controls
from golazo_tools.viewer.continuation import Continuation
from golazo_tools.viewer.continuation_request import ContinuationRequest
from golazo_tools.viewer.drawing_selector import DrawingSelector
from golazo_tools.viewer.drawings.store import AgentAnnotations, DrawingStore
from golazo_tools.viewer.feed import LiveFeed
from golazo_tools.viewer.log_catalog import LogCatalog, LogLoader, open_log
from golazo_tools.viewer.options import SceneOptions
from golazo_tools.viewer.playback import PlaybackController
from golazo_tools.viewer.scene_tests import SavedTest, SceneTestWriter

FRAME_PERIOD_S = 1 / 60
_BACKGROUND_SLICE_S = 0.01  # background work between two yields to the event loop
_MAX_TIME_STEP_S = 0.25
RECONNECT_TIMEOUT_S = (
    30.0  # a disconnected page counts as a client for this long, because it may be reloading
)
_ANALYSIS_ERROR = "record batches whose analysis failed"

_logger = logging.getLogger(__name__)


class ViewerSession:
    def __init__(
        self,
        feed: LiveFeed,
        log_catalog: LogCatalog,
        store: DrawingStore,
        problems: Counter[str],
        scene_options: SceneOptions | None = None,
    ) -> None:
        self.feed, self.log_catalog, self.store, self.problems = feed, log_catalog, store, problems
        self.log: LogLoader | None = None
        self.scene_options = scene_options or SceneOptions()
        self.continuation: Continuation | None = None
        self._test_writer = SceneTestWriter(self.scene_options)
        self.client_count = self.clear_count = 0
        self._last_client_time = -math.inf
        self.playback = self._live_playback = PlaybackController(feed.source, is_live=True)
        self._original_playback = self.playback  # of the log or the live feed
        self._sent_speeds: dict[LiveFeed, controls.SetSpeed] = {}
        self._drawing_selector = DrawingSelector(self.playback, store)

    @property
    def can_rewind(self) -> bool:
        """Whether playback controls apply. Not in a real match, where a paused frame could appear live."""
        return self.log is not None or self.feed.is_simulation

    @property
    def can_control_simulation(self) -> bool:
        return self.continuation is not None or (self.log is None and self.feed.is_simulation)

    @property
    def can_use_moments(self) -> bool:
        """Whether tests and continuations are offered. Not beside a real team, which needs the CPU."""
        return self.can_rewind and self.playback.source.has_moments and not self.feed.controls_team

    @property
    def active_feed(self) -> LiveFeed:
        """The feed that receives the page's commands, and whose status it shows."""
        return self.continuation.feed if self.continuation else self.feed

    def open_log(self, path: Path | None, name: str = "") -> None:
        """Display the log at `path` as `name`, or the live feed if None. On error, nothing changes."""
        previous_log, self.log = self.log, None if path is None else open_log(path, name)
        self._original_playback = (
            PlaybackController(self.log.source, is_live=False) if self.log else self._live_playback
        )
        self._replace_continuation(None)
        if self.log:
            self.log.load_batch()
        if previous_log:
            previous_log.close()

    def open_first_valid_log(self) -> None:
        """Open the first valid log of the catalog, and count each file before it in `problems`.

        Raise the first `UserError` if no log is valid and the catalog has no directory, which may gain one.
        """
        errors = []
        for name, path in self.log_catalog.list_logs().items():
            try:
                self.open_log(path, name)
                break
            except UserError as error:
                errors.append(error)
        if errors and self.log is None and not self.log_catalog.has_directory:
            raise errors[0]
        self.problems.update(f"skipped: {error}".encode(errors="replace").decode() for error in errors)

    def apply_control(self, control: controls.SessionControl) -> None:
        """Apply a page's `control`. Raise `UserError` if it is invalid in the current state."""
        if isinstance(control, controls.OpenLog):
            path = None if control.log is None else self.log_catalog.list_logs().get(control.log)
            if control.log is not None and path is None:
                raise UserError(
                    f"log {control.log!r} is not in the log catalog: select one in the Source panel"
                )
            self.open_log(path, control.log or "")
        elif isinstance(control, controls.ClearDrawings):
            self.feed.record_datagrams(roboviz.encode_clear_packets(self.store.annotations.labels))
            self.store.clear()
            self._drawing_selector.hide_recorded_drawings()
            self.clear_count += 1
        elif isinstance(control, controls.ControlContinuation):
            self._control_continuation(control)
        elif isinstance(control, controls.SimulationCommand):
            if not self.can_control_simulation:
                raise UserError(f"cannot control {self.playback.source.name}: it is not a live simulation")
            if not self.playback.is_following_live:
                raise UserError("cannot change the simulation during a replay: click Live first")
            self.active_feed.send_control(control)
        elif self.can_rewind:
            self._apply_playback_control(control)

    def save_scene_test(self, request: controls.SceneTestRequest) -> SavedTest:
        self._require_moments()
        return self._test_writer.save_test(self.playback.source, request)

    def get_drawings(self) -> list[Drawing]:
        """Return the teams' and other programs' drawings at the playback time."""
        return self._drawing_selector.get_drawings()

    def get_annotations(self) -> list[AgentAnnotations]:
        return self._drawing_selector.get_annotations()

    async def run(self) -> None:
        """Advance playback and run background work until cancelled."""
        previous_time = time.monotonic()
        while True:
            current_time = time.monotonic()
            self.playback.advance_cursor(
                min(current_time - previous_time, _MAX_TIME_STEP_S), bool(self.log and self.log.is_loading)
            )
            self._update_simulation_speed()
            previous_time = current_time
            while (
                is_busy := self._try_background_step()
            ) and time.monotonic() < current_time + _BACKGROUND_SLICE_S:
                pass
            await asyncio.sleep(0 if is_busy else FRAME_PERIOD_S)

    def close(self) -> None:
        self._replace_continuation(None)
        if self.log:
            self.log.close()
        self.log_catalog.close()
        self.feed.close()

    def _require_moments(self) -> None:
        if not self.can_use_moments:
            raise UserError("scenes need a Small Size log or simulation: open one with `golazo view`")

    def _control_continuation(self, control: controls.ControlContinuation) -> None:
        if control.action == "start":
            self._require_moments()
            source, start_time = self.playback.source, self.playback.time
            request = ContinuationRequest(moment=source.get_moment(start_time), options=self.scene_options)
            origin = self._original_playback.source.format_moment_name(self._original_playback.time)
            if self.continuation:
                origin = f"{start_time:.1f} s into a simulation of {origin}"
            self._apply_playback_control(controls.SetPlayback(type="set_playback", is_playing=False))
            self._replace_continuation(Continuation(request, origin))
        elif control.action == "restart" and self.continuation:
            self._replace_continuation(Continuation(self.continuation.request, self.continuation.origin))
        else:
            self._replace_continuation(None)

    def _replace_continuation(self, continuation: Continuation | None) -> None:
        """End the current continuation, and display `continuation`, or else the log or the live feed."""
        if self.continuation:
            self._sent_speeds.pop(self.continuation.feed, None)
            self.continuation.close()
        self.continuation = continuation
        self.playback = continuation.playback if continuation else self._original_playback
        self._drawing_selector = DrawingSelector(self.playback, self.store)

    def _apply_playback_control(self, control: controls.PlaybackControl) -> None:
        pauses_source = self.can_control_simulation and self.active_feed.has_speed_control
        steps_source = (
            pauses_source
            and self.playback.is_following_live
            and control == controls.StepFrame(type="step_frame", direction=1)
        )
        self.playback.apply_control(control, pauses_source)
        self._update_simulation_speed()
        if steps_source and isinstance(control, controls.StepFrame):
            self.active_feed.send_control(control)

    def _update_simulation_speed(self) -> None:
        """Send each feed its speed and the client state if changed. Only a feed that is shown live runs."""
        if self.client_count:
            self._last_client_time = time.monotonic()
        has_clients = time.monotonic() - self._last_client_time < RECONNECT_TIMEOUT_S
        playback = self.playback
        for feed in {self.feed, self.active_feed}:
            is_running = feed.source is playback.source and playback.is_playing and playback.is_following_live
            message = controls.SetSpeed(speed=max(playback.speed, 0.0) * is_running, has_clients=has_clients)
            if message != self._sent_speeds.get(feed):
                self._sent_speeds[feed] = message
                feed.send_control(message)

    def _try_background_step(self) -> bool:
        try:
            return self._run_background_step()
        except Exception:  # loader and analyzer have advanced past the malformed record, so continue
            self.problems[_ANALYSIS_ERROR] += 1
            if self.problems[_ANALYSIS_ERROR] == 1:
                _logger.exception(_ANALYSIS_ERROR)
            return True

    def _run_background_step(self) -> bool:
        has_backlog = self.feed.source.run_background_step()
        if self.continuation:
            has_backlog |= self.continuation.read_records() | self.playback.source.run_background_step()
        if self.log:
            return (
                (self.log.load_batch() if self.log.is_loading else False)
                or self.log.source.run_background_step()
                or has_backlog
            )
        return has_backlog
