"""Reads one robot's telemetry and commands from a recording, for `sysid fit`."""

import logging
from pathlib import Path

from golazo.league.log import LogReader, RecordType
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo_tools.logs.log_clock import LogClock

# `sysid fit` on a table needs only `is_recording`.
lazy from golazo.league.records import Decoder
lazy from golazo_tools.sysid.match_telemetry import RobotSeries, SeriesCollector

_log = logging.getLogger(__name__)


def is_recording(path: Path) -> bool:
    """Return whether `path` starts with the header of a league log."""
    try:
        LogReader(path)
    except UserError:
        return False
    return True


def read_robot_series(
    path: Path, robot_id: int | None, color: Color | None
) -> tuple[Color, int, RobotSeries]:
    """Return a robot's colour, id and series. Without `color`, blue is preferred.

    `robot_id` may be None if only one robot reports.
    """
    reader, collector, clock, decoder = LogReader(path), SeriesCollector(robot_id), LogClock(), Decoder()
    for records in reader.iterate_parts():
        clock.start_part()
        for record in records:
            time = clock.advance(record.time_ns)
            if record.type in (RecordType.COMMANDS, RecordType.FEEDBACK):
                for item in decoder.decode_record(record):
                    collector.add_item(time, record.time, item)
    if reader.truncated or reader.damaged or decoder.malformed_count:
        _log.warning("%s is cut short or damaged: only its complete records are used", path)
    keys = sorted(key for key in collector.reporting_robots if color in (None, key[0]))
    if not keys:
        team = "" if color is None else f" of {color.label}"
        raise UserError(f"{path} has no telemetry{team}: give a recording of `golazo play` or `golazo match`")
    series, ids = collector.build_series(), sorted({key[1] for key in keys})
    candidates = [key for key in keys if key in series]
    if not candidates or (robot_id is None and len(ids) > 1):
        raise UserError(
            f"{path} has telemetry of the robots {', '.join(map(str, ids))}: choose one with --id"
        )
    return *candidates[0], series[candidates[0]]
