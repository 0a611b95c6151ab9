"""How the team takes its restarts, and what follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.report.section import MappedKick, ReportSection
from golazo_tools.referee.match_event import KICK_KINDS, RESTART_KINDS, EventKind, MatchEvent, Outcome

_FOLLOW_UP_S = 10.0  # a shot this soon after the first kick is attributed to the restart
_CORNER_SIZE_M = 1.0
_KICKOFF, _OWN_HALF, _OPPOSING_HALF, _CORNER, _PENALTY, _NOT_KICKED = _CATEGORIES = (
    *("Kick-off", "Free kick, own half", "Free kick, opponent's half"),
    *("Corner kick", "Penalty", "Free kick, no kick seen"),
)


@dataclass
class _RestartStatistics:
    count: int = 0
    first_kicks: list[MappedKick] = field(default_factory=list)
    delays_s: list[float] = field(default_factory=list)  # from a free kick's command to the kick
    shot_count: int = 0  # restarts that led to a shot
    goal_count: int = 0


class RestartSection(ReportSection):
    name, title = "restarts", "Restarts"

    def __init__(self) -> None:
        self._statistics = {category: _RestartStatistics() for category in _CATEGORIES}

    def finish_match(self, analysis: LogAnalysis) -> None:
        sequences: list[list[MatchEvent]] = []  # each restart, followed by the kicks until the next one
        for event in analysis.events:
            if event.kind in RESTART_KINDS:
                sequences.append([event])
            elif sequences and event.kind in KICK_KINDS:
                sequences[-1].append(event)
        for restart, *kicks in sequences:
            if restart.team is self.match.color:
                self._count_restart(restart, kicks if kicks and kicks[0].team is restart.team else [])

    def build_values(self) -> dict[str, Any]:
        return {
            "categories": {
                name: statistics for name, statistics in self._statistics.items() if statistics.count
            },
            "follow_up_s": _FOLLOW_UP_S,
        }

    def _count_restart(self, restart: MatchEvent, kicks: Sequence[MatchEvent]) -> None:
        first_kick = self.match.convert_kick(kicks[0]) if kicks else None
        statistics = self._statistics[self._get_category(restart, first_kick)]
        statistics.count += 1
        if first_kick is None:
            return
        statistics.first_kicks.append(first_kick)
        if restart.kind is EventKind.FREE_KICK:
            statistics.delays_s.append(kicks[0].time - restart.time)
        outcomes = [
            kick.outcome
            for kick in kicks
            if (kick.kind, kick.team) == (EventKind.SHOT, restart.team)
            and kick.time - kicks[0].time <= _FOLLOW_UP_S
        ]
        statistics.shot_count += bool(outcomes)
        statistics.goal_count += Outcome.GOAL in outcomes

    def _get_category(self, restart: MatchEvent, first_kick: MappedKick | None) -> str:
        if restart.kind is not EventKind.FREE_KICK:
            return _KICKOFF if restart.kind is EventKind.KICKOFF else _PENALTY
        if first_kick is None:
            return _NOT_KICKED
        position, map_field = first_kick.start, self.match.map_field
        if max(map_field.half_length - position.x, map_field.half_width - abs(position.y)) < _CORNER_SIZE_M:
            return _CORNER
        return _OPPOSING_HALF if position.x > 0 else _OWN_HALF
