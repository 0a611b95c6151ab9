"""The messages between the control loop and the team's worker process.

Per-frame messages hold built-in types where possible: pickle is several times slower for arrays and classes.
"""

from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.frames import CameraFrame

if TYPE_CHECKING:
    from golazo.model.calibration import LearntKicks
    from golazo.model.color import Color
    from golazo.model.messages import Message
    from golazo.model.settings import Settings
    from golazo.plays.fault import StrategyFault

type Row = tuple[Any, ...]  # the field values of a dataclass

get_command_row = attrgetter(*(field.name for field in fields(RobotCommand)))
_get_feedback_row = attrgetter(*(field.name for field in fields(RobotFeedback)))
_get_frame_header = attrgetter("camera", "number", "captured", "sent", "received")


class LoadReply(NamedTuple):
    error: str | None  # the message of the `UserError` that loading the strategy raised
    sources: Sequence[Path] = ()  # the strategy's files


class ReloadRequest(NamedTuple):
    settings_path: Path | None
    has_source_changed: bool  # if False, the strategy keeps its instance


class ReloadReply(NamedTuple):
    error: str | None  # if set, nothing was changed
    sources: list[Path]  # the source files to monitor
    settings: Settings | None  # the new settings, after a success


class StepRequest(NamedTuple):
    now: float
    messages: list[Message | Row]
    draws: bool
    new_team_color: Color | None  # if set, a new team is started first
    was_late: bool  # whether the previous step's commands were discarded
    sent_commands: Sequence[RobotCommand] | None  # if they were sent instead of the previous step's


class StepReply(NamedTuple):
    command_rows: list[Row] | None
    fault: StrategyFault | None
    cpu_time_s: float | None


class FinishReply(NamedTuple):
    """Follows each `StepReply` without a request, so that the worker wakes only once per frame."""

    world_values: Row | None  # from `pack_world`
    latency_s: float
    record_rows: list[tuple[int, int, bytes]]
    learnt_kicks: LearntKicks  # of the kickers that have changed


def pack_messages(messages: Sequence[Message]) -> list[Message | Row]:
    """Replace each report and camera frame in `messages` by a row. A frame's row starts with None."""
    return [
        _get_feedback_row(item)
        if type(item) is RobotFeedback
        else _pack_frame(item)
        if type(item) is CameraFrame
        else item
        for item in messages
    ]


def unpack_messages(messages: Sequence[Message | Row]) -> list[Message]:
    return [_unpack_row(item) if type(item) is tuple else item for item in messages]  # type: ignore[misc]


def _pack_frame(frame: CameraFrame) -> Row:
    tables = (table.astype(np.float64, copy=False).tobytes() for table in (frame.balls, frame.robots))
    return None, _get_frame_header(frame), *tables, frame.source, frame.pixel_sample


def _unpack_row(row: Row) -> Message:
    if row[0] is not None:
        return RobotFeedback(*row)
    _, (camera, number, captured, sent, received), ball_bytes, robot_bytes, source, pixel_sample = row
    balls = np.frombuffer(bytearray(ball_bytes)).reshape(-1, 3)
    robots = np.frombuffer(bytearray(robot_bytes)).reshape(-1, 6)
    return CameraFrame(camera, number, captured, sent, received, balls, robots, source, pixel_sample)
