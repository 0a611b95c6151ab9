"""Collects each robot's telemetry and commands from the records of a match."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golazo.league.records import Commands, Feedback, Item
from golazo.model.arrays import FloatArray, Table
from golazo.model.color import Color
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.radio.telemetry import READING_NAMES, get_all_readings

ARRIVAL_INDEX = "arrival_index"  # of a report among those of its frame, which share a timestamp
COLUMN_NAMES = (*READING_NAMES, ARRIVAL_INDEX)
_READING_INDICES = {name: index for index, name in enumerate(COLUMN_NAMES)}
_COMMAND_DELAY_S = 0.02  # the radio and the firmware's ramp
_COMMAND_COLUMN_COUNT = 6  # time, forward, left, spin, kick speed, chip


@dataclass(frozen=True)
class RobotSeries:
    """One robot's reports and commands in one log. Times are in seconds, and do not decrease."""

    times: FloatArray  # of the reports
    readings: Table  # one column for each of `COLUMN_NAMES`; NaN where a report has no such reading
    command_times: FloatArray
    velocities: Table  # commanded: forward and left in m/s, and spin in rad/s
    kick_speeds: FloatArray  # commanded, in m/s; 0 unless a flat kick is armed
    fault_names: frozenset[str] = frozenset()

    def select_readings(self, names: Sequence[str]) -> tuple[FloatArray, Table]:
        """Return the times of the reports that have all of `names`, and one column for each name."""
        values = self.readings[:, [_READING_INDICES[name] for name in names]]
        is_complete = np.isfinite(values).all(axis=1)
        return self.times[is_complete], values[is_complete]

    def get_velocities(self, times: FloatArray) -> Table:
        """Return the commanded velocity that the wheels follow at each of `times`."""
        indices = np.searchsorted(self.command_times, times - _COMMAND_DELAY_S, side="right") - 1
        return self.velocities[np.maximum(indices, 0)]


class SeriesCollector:
    """Accumulates the `Feedback` and `Commands` items of one log, by colour and robot id.

    With `robot_id`, only that robot's are stored. `reporting_robots` has all robots.
    """

    def __init__(self, robot_id: int | None = None) -> None:
        self.reporting_robots: set[tuple[Color, int]] = set()
        self._robot_ids = range(ROBOT_ID_COUNT) if robot_id is None else [robot_id]
        self._reports: defaultdict[tuple[Color, int], array[float]] = defaultdict(lambda: array("d"))
        self._commands: defaultdict[tuple[Color, int], array[float]] = defaultdict(lambda: array("d"))
        self._fault_names: defaultdict[tuple[Color, int], set[str]] = defaultdict(set)

    def add_item(self, time: float, unix_time: float, item: Item) -> None:
        """Add `item`, whose record has the timestamp `unix_time`, and `time` on the series' axis."""
        if isinstance(item, Commands):
            for command in (command for command in item.commands if command.id in self._robot_ids):
                self._commands[item.color, command.id].extend(
                    (time, command.forward, command.left, command.spin, command.kick_speed, command.chip)
                )
        elif isinstance(item, Feedback):
            self.reporting_robots.update((item.color, report.id) for report in item.feedback)
            for arrival_index, report in enumerate(item.feedback):
                if report.id in self._robot_ids:
                    key, readings = (item.color, report.id), get_all_readings(report)
                    self._fault_names[key].update(report.faults)
                    self._reports[key].append(time + report.received - unix_time)
                    self._reports[key].extend([readings.get(name, math.nan) for name in READING_NAMES])
                    self._reports[key].append(arrival_index)

    def build_series(self) -> dict[tuple[Color, int], RobotSeries]:
        """Return the series of each robot that was commanded and has reported."""
        series = {}
        for key in sorted(self._reports.keys() & self._commands.keys()):
            reports = _sort_rows(self._reports[key], 1 + len(COLUMN_NAMES))
            commands = _sort_rows(self._commands[key], _COMMAND_COLUMN_COUNT)
            series[key] = RobotSeries(
                reports[:, 0].copy(),
                reports[:, 1:],
                commands[:, 0].copy(),
                commands[:, 1:4],
                commands[:, 4] * (1 - commands[:, 5]),
                frozenset(self._fault_names[key]),
            )
        return series


def _sort_rows(values: array[float], column_count: int) -> Table:
    """Return `values` as a table that is sorted by its first column."""
    table = np.frombuffer(values).reshape(-1, column_count)
    return table[np.argsort(table[:, 0], kind="stable")]
