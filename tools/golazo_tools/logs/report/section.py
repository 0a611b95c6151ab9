"""The base class of the report's sections. To add one, subclass it, and list it in `page.SECTION_TYPES`."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Any, ClassVar

from golazo.model.color import Color
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo_tools.logs.analysis import LogAnalysis, LogObserver
from golazo_tools.logs.survey import LogPart
from golazo_tools.referee.kicks import find_attack_side
from golazo_tools.referee.match_event import EventKind, MatchEvent
from golazo_tools.referee.rule_context import RuleContext


@dataclass
class ReportMatch(LogObserver):
    """One log, or one of several concatenated logs, in which the team plays as `color`."""

    file_name: str
    part: LogPart
    color: Color
    opponent_name: str
    map_field: Field  # the field of the report's maps, to which other sizes are scaled
    settings: Settings

    def __post_init__(self) -> None:
        self._side_times: list[float] = []
        self._sides: list[float] = []

    def process_frame(self, time: float, context: RuleContext) -> None:
        if self._sides[-1:] != [side := find_attack_side(context, self.color)]:
            self._side_times.append(time)
            self._sides.append(side)

    def get_map_scale(self, time: float) -> tuple[float, float]:
        """Return the x and y factors from the field frame at `time` to maps, where the team attacks +x."""
        side = self._sides[max(bisect_right(self._side_times, time) - 1, 0)] if self._sides else 1.0
        field = self.part.get_field()
        return side * self.map_field.length / field.length, side * self.map_field.width / field.width

    def convert_position(self, time: float, position: Vec | None) -> Vec | None:
        """Return `position` at `time` in the coordinates of the maps."""
        scale_x, scale_y = self.get_map_scale(time)
        return None if position is None else Vec(position.x * scale_x, position.y * scale_y)

    def convert_kick(self, event: MatchEvent) -> MappedKick:
        start = self.convert_position(event.time, event.position)
        assert start is not None
        end = self.convert_position(event.time, event.end_position)
        return MappedKick(event, self.file_name, start, start if end is None else end)

    def select_events(self, analysis: LogAnalysis, *kinds: EventKind) -> list[MatchEvent]:
        """Return the team's own events of `kinds`."""
        return [event for event in analysis.events if event.team is self.color and event.kind in kinds]


@dataclass(frozen=True, slots=True)
class MappedKick:
    """A kick with its positions in the coordinates of the maps."""

    event: MatchEvent
    file_name: str
    start: Vec
    end: Vec


class ReportSection(LogObserver):
    """Accumulates data over all matches through the methods of `LogObserver` and `finish_match`.

    The page renders `templates/<name>.html` with `build_values()`, and escapes all text.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    match: ReportMatch  # the one that is being read

    def start_match(self, match: ReportMatch) -> None:
        self.match = match

    def finish_match(self, analysis: LogAnalysis) -> None:
        """Handle the events and statistics of `self.match`."""

    def build_values(self) -> dict[str, Any] | None:
        """Return the template's variables, or None to omit the section."""
        raise NotImplementedError
