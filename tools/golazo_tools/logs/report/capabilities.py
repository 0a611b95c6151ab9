"""The speeds, accelerations, kick speeds and keeper reaction that the team's robots show in play."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo.model.snapshot import COLOR, ID, ROBOT_COLUMNS, VX, VY, X, Y
from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.report.section import ReportMatch, ReportSection
from golazo_tools.referee.match_event import KICK_KINDS, EventKind, MatchEvent
from golazo_tools.referee.rule_context import RUNNING_PHASES, RuleContext

# Columns after those of a robot table: the time on the events' clock, the capture time, and the keeper's id.
_TIME, _CAPTURE_TIME, _KEEPER_ID = range(ROBOT_COLUMNS, ROBOT_COLUMNS + 3)
_BATCH_FRAME_COUNT = 2_000
_PEAK_PERCENTILE = 99  # the maximum would be a tracking error or a collision
_ACCELERATION_INTERVAL_S = 0.25
_MIN_PLAYING_TIME_S = 2.0  # an id that is seen for less is a false detection
_MAX_FRAME_INTERVAL_S = 0.1
_BIN_EDGES = np.arange(0, 15, 0.02)  # of the histograms, in m/s or m/s²; larger values are tracking errors
_MAX_KICK_SPEED_M_S = 8.0  # the rules allow 6.5 m/s, so a higher estimate is a tracking error
_MIN_KEEPER_OFFSET_M = 0.1  # from the shot's line; a closer keeper has no reason to move
_REACTION_SPEED_CHANGE_M_S = 0.3
_MAX_REACTION_TIME_S = 0.8


@dataclass
class _RobotStatistics:
    playing_time_s: float = 0.0
    # Of speed, acceleration and deceleration. Their size is independent of the number of logs.
    histograms: FloatArray = field(default_factory=lambda: np.zeros((3, len(_BIN_EDGES) - 1)))
    flat_speeds: list[float] = field(default_factory=list)
    chip_speeds: list[float] = field(default_factory=list)

    def compute_peaks(self) -> list[float]:
        """Return the `_PEAK_PERCENTILE` of speed in m/s, and of acceleration and deceleration in m/s²."""
        totals = self.histograms.cumsum(axis=1)
        indices = (totals >= totals[:, -1:] * _PEAK_PERCENTILE / 100).argmax(axis=1)
        return [float(value) for value in _BIN_EDGES[indices]]


class CapabilitySection(ReportSection):
    name, title = "capabilities", "Robots"

    def __init__(self) -> None:
        self._robots: defaultdict[int, _RobotStatistics] = defaultdict(_RobotStatistics)
        self._reaction_times_s: list[float] = []
        self._frames: list[tuple[Table, tuple[float, float, int]]] = []
        self._batches: list[Table] = []

    def start_match(self, match: ReportMatch) -> None:
        super().start_match(match)
        self._batches = [np.empty((0, _KEEPER_ID + 1))]

    def process_frame(self, time: float, context: RuleContext) -> None:
        if context.phase in RUNNING_PHASES:
            keeper_id = context.message.get_team(self.match.color).keeper
            self._frames.append((context.robots.table, (time, context.time, keeper_id)))
            if len(self._frames) >= _BATCH_FRAME_COUNT:
                self._store_frames()

    def finish_match(self, analysis: LogAnalysis) -> None:
        self._store_frames()
        samples = np.concatenate(self._batches)
        for robot_id in np.unique(samples[:, ID]).tolist():
            _add_motion(self._robots[int(robot_id)], samples[samples[:, ID] == robot_id])
        for kick in self.match.select_events(analysis, *KICK_KINDS):
            if kick.robot is not None and kick.speed is not None and kick.speed <= _MAX_KICK_SPEED_M_S:
                robot = self._robots[kick.robot]
                (robot.chip_speeds if kick.detail == "chip" else robot.flat_speeds).append(kick.speed)
        keeper_samples = samples[samples[:, ID] == samples[:, _KEEPER_ID]]
        keeper_times = np.ascontiguousarray(keeper_samples[:, _TIME])
        for event in analysis.events:
            if event.kind is EventKind.SHOT and event.team is not self.match.color:
                end_time = event.time + min(event.duration_s or 0.0, _MAX_REACTION_TIME_S)
                start, stop = np.searchsorted(keeper_times, (event.time, end_time))
                if (reaction_time_s := _measure_reaction_time(event, keeper_samples[start:stop])) is not None:
                    self._reaction_times_s.append(reaction_time_s)

    def build_values(self) -> dict[str, Any] | None:
        robots = {
            robot_id: robot
            for robot_id, robot in sorted(self._robots.items())
            if robot.playing_time_s >= _MIN_PLAYING_TIME_S
        }
        if not robots:
            return None
        team = _RobotStatistics()
        for robot in robots.values():
            team.histograms += robot.histograms
            team.flat_speeds += robot.flat_speeds
            team.chip_speeds += robot.chip_speeds
        return {
            **{"robots": robots, "all_robots": team, "reaction_times_s": self._reaction_times_s},
            **{"percentile": _PEAK_PERCENTILE, "interval_s": _ACCELERATION_INTERVAL_S},
            "reaction_speed_change": _REACTION_SPEED_CHANGE_M_S,
        }

    def _store_frames(self) -> None:
        """Reduce the buffered frames to the rows of the team's robots that are in the field."""
        if not self._frames:
            return
        tables, frame_values = zip(*self._frames, strict=True)
        rows = np.hstack((np.concatenate(tables), np.repeat(frame_values, list(map(len, tables)), axis=0)))
        match_field = self.match.part.get_field()
        is_in_field = abs(rows[:, Y]) <= match_field.half_width
        self._batches.append(rows[is_in_field & (rows[:, COLOR] == self.match.color)])
        self._frames.clear()


def _add_motion(robot: _RobotStatistics, samples: Table) -> None:
    """Add one robot's `samples`, which are in the order of time, to its histograms."""
    intervals_s = np.diff(samples[:, _CAPTURE_TIME], prepend=samples[0, _CAPTURE_TIME])
    is_gap = (intervals_s < 0) | (intervals_s > _MAX_FRAME_INTERVAL_S)
    times, run_indices = np.where(is_gap, 0.0, intervals_s).cumsum(), is_gap.cumsum()
    robot.playing_time_s += float(times[-1])
    speeds = np.hypot(samples[:, VX], samples[:, VY])
    ends = np.searchsorted(times, times + _ACCELERATION_INTERVAL_S)
    starts = np.flatnonzero(ends < len(times))
    starts = starts[run_indices[starts] == run_indices[ends[starts]]]
    accelerations = (speeds[ends[starts]] - speeds[starts]) / (times[ends[starts]] - times[starts])
    for histogram, values in zip(robot.histograms, (speeds, accelerations, -accelerations), strict=True):
        histogram += np.histogram(np.maximum(values, 0.0), _BIN_EDGES)[0]


def _measure_reaction_time(shot: MatchEvent, keeper_samples: Table) -> float | None:
    """Return the seconds from `shot` until the keeper accelerates toward its line, or None if it does not."""
    if len(keeper_samples) < 2 or shot.position is None or shot.end_position is None:
        return None
    angle = shot.position.angle_to(shot.end_position)
    normal = np.array([-np.sin(angle), np.cos(angle)])
    offset_m = ((shot.position.x, shot.position.y) - keeper_samples[0, [X, Y]]) @ normal
    approach_speeds = keeper_samples[:, [VX, VY]] @ normal * np.sign(offset_m)
    has_reacted = approach_speeds - max(approach_speeds[0], 0.0) >= _REACTION_SPEED_CHANGE_M_S
    if abs(offset_m) < _MIN_KEEPER_OFFSET_M or not has_reacted.any():
        return None
    return float(keeper_samples[has_reacted.argmax(), _TIME] - shot.time)
