"""Compares the robots' motors, batteries, kickers and radios, and names the weak ones."""

from itertools import groupby
from typing import Any

from golazo.league.log import Record, RecordType
from golazo.league.records import Commands, Feedback, Item
from golazo_protocol.faults import WHEEL_NAMES
from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.report.section import ReportMatch, ReportSection
from golazo_tools.referee.match_event import KICK_KINDS
from golazo_tools.sysid.match_telemetry import SeriesCollector

# These load SciPy, which a log without telemetry does not need.
lazy from golazo_tools.logs.health.condition import measure_condition
lazy from golazo_tools.logs.health.diagnosis import TeamCondition, find_weak_parts


class HealthSection(ReportSection):
    """After `build_values`, `weak_parts` has the entries of `weak_parts` in `log report --json`."""

    name, title = "health", "Robot health"
    record_types = frozenset({RecordType.COMMANDS, RecordType.FEEDBACK})

    def __init__(self) -> None:
        self.weak_parts: list[dict[str, Any]] = []
        self._logs: list[tuple[ReportMatch, TeamCondition]] = []
        self._collector = SeriesCollector()

    def process_item(self, time: float, record: Record, item: Item) -> None:
        if isinstance(item, Commands | Feedback) and item.color is self.match.color:
            self._collector.add_item(time, record.time, item)

    def finish_match(self, analysis: LogAnalysis) -> None:
        flat_kicks = [
            kick for kick in self.match.select_events(analysis, *KICK_KINDS) if kick.detail != "chip"
        ]
        team = {
            robot_id: measure_condition(
                series,
                [kick for kick in flat_kicks if kick.robot == robot_id],
                self.match.settings.robot.get_description(robot_id),
            )
            for (_, robot_id), series in self._collector.build_series().items()
        }
        self._collector = SeriesCollector()
        if any(condition.values for condition in team.values()):
            self._logs.append((self.match, team))

    def build_values(self) -> dict[str, Any] | None:
        if not self._logs:
            return None
        matches, teams = zip(*sorted(self._logs, key=lambda log: log[0].part.start_time), strict=True)
        findings = find_weak_parts(teams)
        for (robot_id, part), group in groupby(findings, lambda finding: (finding.robot, finding.part)):
            details_by_log = {
                index: "; ".join(finding.detail for finding in log_findings)
                for index, log_findings in groupby(group, lambda finding: finding.log_index)
            }
            file_names = [matches[index].file_name for index in details_by_log]
            detail = details_by_log[max(details_by_log)]
            self.weak_parts.append({"robot": robot_id, "part": part, "detail": detail, "logs": file_names})
        return {
            "weak_parts": self.weak_parts,
            "file_names": [match.file_name for match in matches],
            "teams": teams,
            "robot_ids": sorted({robot_id for team in teams for robot_id in team}),
            "wheel_names": WHEEL_NAMES,
            "marked": {
                (finding.robot, finding.log_index, finding.metric or finding.part) for finding in findings
            },
        }
