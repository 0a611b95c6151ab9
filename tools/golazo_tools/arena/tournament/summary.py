"""Aggregates a tournament's outcomes, from the perspective of strategy A."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from golazo_tools.arena.confidence_intervals import estimate_mean, estimate_proportion, format_estimate
from golazo_tools.arena.tournament.match_job import MatchOutcome

_SUMMED_STATISTICS = (
    "shots",
    "passes",
    "passes_completed",
    "fouls",
    "placements",
    "placements_succeeded",
    "lost_frames",
)
_COMPARED_STATISTICS = ("goals", "shots", "possession_s")  # in situations, as own minus opponent's
_LABELS = {
    "goals": "goal difference",
    "shots": "shot difference",
    "possession_s": "possession lead, s",
    "fouls": "fouls",
}


def summarize_matches(outcomes: Sequence[MatchOutcome]) -> dict[str, Any]:
    margins = [compute_margin(outcome, "goals") for outcome in outcomes]
    return _count_results(margins, outcomes) | {
        "matches": len(outcomes),
        "win_share": estimate_proportion(sum(margin > 0 for margin in margins), len(margins)),
        "goal_difference": estimate_mean(margins),
        "a": _sum_statistics(outcomes, "for"),
        "b": _sum_statistics(outcomes, "against"),
        "stalls": _sum_stalls(outcomes),
        "scores": [
            {name: outcome[name] for name in ("seed", "division", "color")}
            | {"for": outcome["for"]["goals"], "against": outcome["against"]["goals"]}
            for outcome in outcomes
        ],
    }


def summarize_situations(a: Sequence[MatchOutcome], b: Sequence[MatchOutcome]) -> dict[str, Any]:
    """Compare paired outcomes against one opponent. A wins a seed if its goal difference exceeds B's."""
    pairs = list(zip(a, b, strict=True))
    differences = {
        name: [
            compute_margin(outcome_a, name) - compute_margin(outcome_b, name)
            for outcome_a, outcome_b in pairs
        ]
        for name in _COMPARED_STATISTICS
    }
    differences["fouls"] = [
        outcome_a["for"]["fouls"] - outcome_b["for"]["fouls"] for outcome_a, outcome_b in pairs
    ]
    return _count_results(differences["goals"], a) | {
        "situations": len(pairs),
        "a_minus_b": {name: estimate_mean(samples) for name, samples in differences.items()},
        "a": _sum_goals(a) | _sum_statistics(a, "for"),
        "b": _sum_goals(b) | _sum_statistics(b, "for"),
        "stalls": _sum_stalls([*a, *b]),
    }


def format_summary(summary: dict[str, Any], a: str, b: str) -> str:
    record = f"{summary['wins']} won, {summary['draws']} drawn, {summary['losses']} lost"
    if "matches" in summary:
        lines = [
            f"{a} against {b}: {record}; goals {summary['goals_for']}:{summary['goals_against']}",
            f"won: {format_estimate(summary['win_share'], '.0%')}",
            f"goal difference per match: {format_estimate(summary['goal_difference'], '+.2f')}",
        ]
    else:
        lines = [f"{a} minus {b}, in each of {summary['situations']} situations ({record}):"]
        lines += format_differences(summary["a_minus_b"])
    lines.append(f"{'':22}{a[-14:]:>15}{b[-14:]:>15}")
    lines += [
        f"{name.replace('_', ' '):22}{count:15}{summary['b'][name]:15}"
        for name, count in summary["a"].items()
    ]
    stalls = ", ".join(
        f"{name.replace('_', ' ')} {count}" for name, count in summary["stalls"].items() if count
    )
    return "\n".join([*lines, f"stalls: {stalls or 'none'}", "Ranges are 95% confidence intervals."])


def format_differences(differences: dict[str, Any]) -> list[str]:
    return [
        f"  {_LABELS.get(name, name):22}{format_estimate(difference, '+.3f')}"
        for name, difference in differences.items()
    ]


def compute_margin(outcome: MatchOutcome, name: str) -> float:
    return float(outcome["for"][name] - outcome["against"][name])


def _count_results(margins: Sequence[float], outcomes: Sequence[MatchOutcome]) -> dict[str, Any]:
    wins, losses = sum(margin > 0 for margin in margins), sum(margin < 0 for margin in margins)
    return {"wins": wins, "draws": len(margins) - wins - losses, "losses": losses} | _sum_goals(outcomes)


def _sum_goals(outcomes: Sequence[MatchOutcome]) -> dict[str, int]:
    return {
        f"goals_{side}": sum(outcome[side]["goals"] for outcome in outcomes) for side in ("for", "against")
    }


def _sum_statistics(outcomes: Sequence[MatchOutcome], side: str) -> dict[str, int]:
    return {name: sum(outcome[side][name] for outcome in outcomes) for name in _SUMMED_STATISTICS}


def _sum_stalls(outcomes: Sequence[MatchOutcome]) -> dict[str, int]:
    stalls: Counter[str] = Counter()
    for outcome in outcomes:
        stalls.update(outcome["stalls"]["interventions"], no_progress=outcome["stalls"]["no_progress"])
    return dict(stalls)
