"""Reads the values that teams, robots and trackers report as named time series."""

import cmath
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

from golazo.draw.payload import decode_plots
from golazo.league.log import RecordType
from golazo.league.records import Commands, Drawings, Feedback, Item, Tracked, Truth
from golazo.model.color import Color
from golazo.model.snapshot import Snapshot
from golazo_tools.viewer.small_size.log_analysis import LogAnalyzer
from golazo_tools.viewer.small_size.record_store import MAX_RECORD_AGE_S, RecordStore
from golazo_tools.viewer.timeline_store import TimelineChannel
from golazo_tools.viewer.view_model import Point

_RECORD_TYPES = (
    RecordType.DRAWINGS,
    RecordType.FEEDBACK,
    RecordType.COMMANDS,
    RecordType.TRUTH,
    RecordType.TRACKER,
)
_CACHE_SIZE = 4_000  # records per type: those of two teams for the longest plot window
_MAX_SERIES = 5_000

type SeriesValues = dict[str, float]


class TimeSeriesReader:
    def __init__(self, record_store: RecordStore, analyzer: LogAnalyzer) -> None:
        def read_recorded_values(record_type: RecordType, index: int) -> SeriesValues:
            return {
                name: value
                for item in record_store.read_items(record_type, index)
                for name, value in _extract_values(item)
            }

        def read_estimated_values(index: int) -> SeriesValues:
            return dict(_extract_motion_values("viewer", analyzer.read_estimate(index)))

        readers: list[tuple[TimelineChannel, Callable[[int], SeriesValues]]]
        readers = [
            (record_store.channels[record_type], partial(read_recorded_values, record_type))
            for record_type in _RECORD_TYPES
        ]
        readers.append((analyzer.estimate_channel, read_estimated_values))
        self._readers = [(channel, lru_cache(_CACHE_SIZE)(read)) for channel, read in readers]
        self._reader_index_by_name: dict[str, int] = {}

    def get_series_names(self, time: float) -> list[str]:
        """Return the series names at `time` and all seen before, since plays emit values intermittently."""
        for reader_index, (channel, read) in enumerate(self._readers):
            for index in channel.find_range(time - MAX_RECORD_AGE_S, time):
                if len(self._reader_index_by_name) < _MAX_SERIES:
                    self._reader_index_by_name.update(dict.fromkeys(read(index), reader_index))
        return sorted(self._reader_index_by_name)

    def get_series(self, name: str, start_time: float, end_time: float) -> list[Point]:
        if name not in self._reader_index_by_name:
            return []
        channel, read = self._readers[self._reader_index_by_name[name]]
        samples = ((index, read(index).get(name)) for index in channel.find_range(start_time, end_time))
        return [(channel.get_time(index), value) for index, value in samples if value is not None]


def _extract_values(item: Item) -> Iterator[tuple[str, float]]:
    match item:
        case Drawings():
            with suppress(ValueError):
                yield from decode_plots(item.payload).items()
        case Feedback():
            for robot in item.feedback:
                for name, value in (robot.readings | {"has_ball": float(robot.has_ball)}).items():
                    yield f"{item.color.label}.robot.{robot.id}.{name}", value
        case Commands():
            for command in item.commands:
                for name in ("forward", "left", "spin", "kick_speed", "dribble"):
                    yield f"{item.color.label}.robot.{command.id}.command.{name}", getattr(command, name)
                speed = math.hypot(command.forward, command.left)
                yield f"{item.color.label}.robot.{command.id}.command.speed", speed
        case Truth():
            yield from _extract_motion_values("truth", item.snapshot)
        case Tracked():
            yield from _extract_motion_values(
                "tracked" if item.source == "golazo" else item.name, item.snapshot
            )


def _extract_motion_values(prefix: str, snapshot: Snapshot) -> Iterator[tuple[str, float]]:
    if ball := snapshot.ball:
        yield f"{prefix}.ball.speed", math.hypot(ball.vx, ball.vy)
        yield f"{prefix}.ball.height", ball.z
    for _, _, heading, vx, vy, spin, id, color in snapshot.robots.tolist():
        robot_prefix = f"{prefix}.{Color(bool(color)).label}.{id:.0f}"
        local_velocity = complex(vx, vy) * cmath.rect(1.0, -heading)  # in the frame of the robot's commands
        yield f"{robot_prefix}.speed", math.hypot(vx, vy)
        yield f"{robot_prefix}.forward", local_velocity.real
        yield f"{robot_prefix}.left", local_velocity.imag
        yield f"{robot_prefix}.spin", spin
