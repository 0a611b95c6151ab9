"""Terminal text for the events and the result of a match."""

import statistics
from collections.abc import Iterator
from typing import Any

from golazo.model.events import EventType
from golazo_tools.arena.match import Match
from golazo_tools.referee.event_format import format_event


class MatchEventReader:
    """Returns each game event of `match` once, as a line of text."""

    def __init__(self, match: Match) -> None:
        self._match = match
        self._read_count = 0

    def read_new_lines(self) -> list[str]:
        events = self._match.referee.events
        new_events, self._read_count = events[self._read_count :], len(events)
        return [
            f"{event.time // 60:2.0f}:{int(event.time % 60):02d}  {format_event(event)}"
            for event in new_events
            if event.type is not EventType.POSSIBLE_GOAL
        ]


def format_match_result(result: dict[str, Any]) -> str:
    blue, yellow, score = result["blue"], result["yellow"], result["score"]
    status = "final" if result["finished"] else "stopped"
    lines = [f"{blue['name']} {score['blue']} : {score['yellow']} {yellow['name']}"]
    lines[0] += f"  ({status} after {result['simulated_s']:.0f} s, {result['live_s']:.0f} s of them live)"
    if result["winner"] and score["blue"] == score["yellow"]:
        lines.append(f"{result['winner']} wins by lot")
    lines.append(f"{'':28}{'blue':>14}{'yellow':>14}")
    for (name, blue_text), (_, yellow_text) in zip(
        _format_team_rows(blue), _format_team_rows(yellow), strict=True
    ):
        lines.append(f"{name:28}{blue_text:>14}{yellow_text:>14}")
    stalls = {"no progress": result["stalls"]["no_progress"]} | result["stalls"]["interventions"]
    lines.append(
        "stalls: " + (", ".join(f"{name} {count}" for name, count in stalls.items() if count) or "none")
    )
    return "\n".join(lines)


def _format_team_rows(team: dict[str, Any]) -> Iterator[tuple[str, str]]:
    placement_times_s = team["placement_times_s"]
    yield "shots", f"{team['shots']}"
    yield "passes completed", f"{team['passes_completed']} of {team['passes']}"
    yield "possession, s", f"{team['possession_s']:.0f}"
    yield "fouls", f"{team['fouls']}"
    yield "cards, yellow and red", f"{team['yellow_cards']}, {team['red_cards']}"
    yield "placements succeeded", f"{team['placements_succeeded']} of {team['placements']}"
    yield "median placement, s", f"{statistics.median(placement_times_s):.1f}" if placement_times_s else "-"
    yield "hottest winding, °C", f"{team['hottest_winding_c'] or '-'}"
    yield "frames lost to exceptions", f"{team['lost_frames']}"
    yield "frame ms, mean and p99", f"{team['frame_ms']['mean']:.2f}, {team['frame_ms']['p99']:.2f}"
