"""The results of the matches, and the totals of the team and its opponents."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.report.section import ReportSection
from golazo_tools.referee.statistics import TeamStatistics


class OverviewSection(ReportSection):
    name, title = "overview", "Overview"

    def __init__(self) -> None:
        self._matches: list[dict[str, Any]] = []
        self._totals = TeamStatistics(), TeamStatistics()  # the team and its opponents
        self._event_counts: Counter[tuple[str, bool]] = Counter()  # by kind, and whether it is the team's

    def finish_match(self, analysis: LogAnalysis) -> None:
        match, message = self.match, analysis.controller.message
        colors = match.color, match.color.opponent
        for color, totals in zip(colors, self._totals, strict=True):
            totals.possession_s += analysis.statistics.teams[color].possession_s
        for event in analysis.events:
            if event.team is not None:
                self._totals[event.team is not match.color].count_event(event)
                self._event_counts[event.kind, event.team is match.color] += 1
        self._matches.append(
            {
                "match": match,
                "start": datetime.fromtimestamp(match.part.start_time, UTC),
                "teams": message and [message.get_team(color) for color in colors],
                "live_s": analysis.statistics.live_s,
                "position_source": analysis.position_source,
            }
        )

    def build_values(self) -> dict[str, Any]:
        return {"matches": self._matches, "totals": self._totals, "event_counts": self._event_counts}
