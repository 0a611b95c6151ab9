"""Runs the team on a recorded match, to compute its decisions for each frame."""

import logging
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from golazo.league import records
from golazo.league.codecs.common import PacketDecodeError
from golazo.league.log import VISION_TYPES, LogReader, Record, RecordType
from golazo.model.calibration import Calibration
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.runtime.frame_scheduler import FrameScheduler
from golazo.runtime.gc_control import freeze_heap
from golazo.runtime.supervisor import TeamSupervisor
from golazo.runtime.team_color import find_team_color
from golazo.runtime.team_executor import InProcessExecutor
from golazo.runtime.team_factory import TeamFactory

_MAX_RECORD_GAP_S = 2.0  # a longer gap between records means a spliced log or a changed clock
_VISION_TIMEOUT_S = 1.0  # the team is stepped for this long after the last camera frame
_DECODED_TYPES = {
    *VISION_TYPES,
    RecordType.REFEREE,
    RecordType.COMMANDS,
    RecordType.FEEDBACK,
    RecordType.DRAWINGS,
    RecordType.CALIBRATION,
}

_log = logging.getLogger(__name__)


def has_referee(log: LogReader, name: str | None) -> bool:
    """Return whether `log` has referee messages. Raise `UserError` if `name` is set but has no color."""
    names: list[str] = []
    for _, message in records.Decoder().items(log, {RecordType.REFEREE, RecordType.UNKNOWN}):
        if isinstance(message, RefereeMessage):
            if name is None or find_team_color(name, message) is not None:
                return True
            names = [message.get_team(color).name for color in Color]
    if name is not None:
        description = f"has teams {names[0]!r} and {names[1]!r}" if names else "has no team names"
        raise UserError(
            f"{log.path} {description}, so the color of {name!r} is undetermined: add --team blue or yellow"
        )
    return False


def _find_unneeded_color(record: Record, our_color: Color | None) -> Color | None:
    """Return the team of `record` if it holds commands or another team's feedback, without decoding those."""
    if record.type in (RecordType.COMMANDS, RecordType.FEEDBACK):
        with suppress(PacketDecodeError):  # the decoder counts it
            color = records.decode_team(record)
            return color if record.type == RecordType.COMMANDS or color is not our_color else None
    return None


class Rerun:
    """Steps `supervisor` at the times at which `play` would have.

    The supervisor's sinks also receive the log's records, except tracker records and the team's
    original commands and drawings.
    """

    def __init__(self, supervisor: TeamSupervisor, *, is_refereed: bool = True) -> None:
        self.supervisor = supervisor
        self.decoder = records.Decoder()
        self._is_refereed = is_refereed
        self._scheduler = FrameScheduler()
        self._time = self._last_frame_at = -math.inf
        if not is_refereed:
            _log.info("the log has no referee messages: assuming FORCE_START")

    @freeze_heap()
    def process_log(self, log: Iterable[Record]) -> None:
        for record in log:
            if record.time_ns and record.type != RecordType.TRACKER:
                self._process_record(record)
        self._finish_frame()

    def _finish_frame(self) -> None:
        if self._scheduler.has_pending_frame:
            self._step_team(self._scheduler.next_step_at)

    def _process_record(self, record: Record) -> None:
        if (color := _find_unneeded_color(record, self.supervisor.color)) is not None:
            self._advance_time(record.time)
            if color is not self.supervisor.color:
                self._write_record(record)
            return
        items = self.decoder.decode_record(record) if record.type in _DECODED_TYPES else ()
        if items:
            self._advance_time(record.time)
        self.supervisor.handle_messages(items)
        for item in items:
            if isinstance(item, CameraFrame):
                self._scheduler.record_arrival((item.source, item.camera), self._time)
                self._last_frame_at = self._time
            elif isinstance(item, Calibration):
                self._apply_calibration(item)
            elif isinstance(item, records.Feedback) and item.color is self.supervisor.color:
                self.supervisor.handle_messages(item.feedback)
            elif isinstance(item, records.Drawings) and item.color is self.supervisor.color:
                return
        self._write_record(record)

    def _write_record(self, record: Record) -> None:
        for sink in self.supervisor.sinks:
            sink.write(record)

    def _apply_calibration(self, calibration: Calibration) -> None:
        """Restart the team with the `calibration` that `play` recorded at its start."""
        executor = self.supervisor.executor
        if isinstance(executor, InProcessExecutor) and isinstance(executor.make_team, TeamFactory):
            executor.make_team = replace(executor.make_team, calibration=calibration)
            self.supervisor.restart_team()

    def _advance_time(self, target_time: float) -> None:
        while (step_at := max(self._scheduler.next_step_at, self._time)) < min(
            target_time, self._last_frame_at + _VISION_TIMEOUT_S
        ):
            self._step_team(step_at)
        if abs(target_time - self._time) > _MAX_RECORD_GAP_S:
            self._finish_frame()
            self.supervisor.restart_team()
            self._scheduler, self._time, self._last_frame_at = FrameScheduler(), target_time, -math.inf
        self._time = max(self._time, target_time)

    def _step_team(self, now: float) -> None:
        now = max(now, self._time)
        self._scheduler.record_step(now)
        if not self._is_refereed:
            self.supervisor.handle_messages(
                [RefereeMessage(now, Stage.NORMAL_FIRST_HALF, Command.FORCE_START, 0, 0.0)]
            )
        if team := self.supervisor.team:  # a restart or a change of colour replaces it
            team.is_open_loop = True
        self.supervisor.write_records(now, self.supervisor.step(now))
