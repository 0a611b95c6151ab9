"""The shot maps, the pass map and the pass network."""

import math
from collections import Counter
from typing import Any

from golazo.model.geometry import Vec
from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.report.section import MappedKick, ReportSection
from golazo_tools.referee.match_event import EventKind, Outcome


class ShotSection(ReportSection):
    name, title = "shots", "Shots"

    def __init__(self) -> None:
        self._own_shots: list[MappedKick] = []
        self._opposing_shots: list[MappedKick] = []

    def finish_match(self, analysis: LogAnalysis) -> None:
        for event in analysis.events:
            if event.kind is EventKind.SHOT:
                shots = self._own_shots if event.team is self.match.color else self._opposing_shots
                shots.append(self.match.convert_kick(event))

    def build_values(self) -> dict[str, Any]:
        return {"own_shots": self._own_shots, "opposing_shots": self._opposing_shots}


class PassSection(ReportSection):
    name, title = "passes", "Passes"

    def __init__(self) -> None:
        self._passes: list[MappedKick] = []

    def finish_match(self, analysis: LogAnalysis) -> None:
        self._passes += map(self.match.convert_kick, self.match.select_events(analysis, EventKind.PASS))

    def build_values(self) -> dict[str, Any]:
        pair_counts = Counter(
            (min(event.robot, event.receiver), max(event.robot, event.receiver))
            for event in (kick.event for kick in self._passes)
            if event.outcome is Outcome.COMPLETED and event.robot is not None and event.receiver is not None
        )
        robot_ids = sorted({robot_id for pair in pair_counts for robot_id in pair})
        return {
            "passes": self._passes,
            "pair_counts": pair_counts.most_common(),
            # Roles change often, so mean positions would coincide. The nodes lie on a unit circle instead.
            "nodes": {
                robot_id: Vec.polar(math.tau * (index / len(robot_ids) - 0.25))
                for index, robot_id in enumerate(robot_ids)
            },
        }
