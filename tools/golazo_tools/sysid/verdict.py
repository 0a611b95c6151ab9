"""Compares the gains before and after tuning, measure by measure, and concludes which are better."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.text_tables import TextTable
from golazo_tools.sysid.tune import TuningSpec, compute_worst_margins
from golazo_tools.sysid.validate import TransientResponse, ValidationResult

_REGRESSION_RATIO = 1.25  # of a response measure to both its goal and its old value
_MIN_RELATIVE_CHANGE = 0.05  # a smaller change is within the scatter of repeated trials
_MAX_SLOW_SQUARE_ERROR_MM = 10.0
_SLOW_SQUARE_SPEED = "0.5"  # m/s, as a key of `ValidationResult.as_dict`


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str
    before: float | None
    after: float
    goal: float | None = None
    kind: Literal["response", "margin", "other"] = "other"  # only a margin is better when it is higher

    @property
    def change(self) -> Literal["better", "worse", "unchanged"]:
        scale = max(abs(self.before or 0.0), abs(self.after), self.goal or 0.0)
        if self.before is None or abs(self.after - self.before) <= _MIN_RELATIVE_CHANGE * scale:
            return "unchanged"
        return "better" if (self.after > self.before) == (self.kind == "margin") else "worse"

    @property
    def is_regression(self) -> bool:
        if self.kind != "response" or self.before is None:
            return False
        return self.after > max(self.goal or 0.0, self.before) * _REGRESSION_RATIO

    def misses_goal(self, value: float | None) -> bool:
        if self.goal is None or value is None:
            return False
        return value < self.goal if self.kind == "margin" else value > self.goal

    def format_value(self, value: float | None) -> str:
        return "" if value is None else f"{value:.3g}{'' if self.unit == '°' else ' '}{self.unit}"


@dataclass(frozen=True)
class Verdict:
    measures: list[Measure]

    @property
    def outcome(self) -> Literal["better", "worse", "unchanged"] | None:
        """None without old gains. Stability takes precedence over all but a large loss of response."""
        if all(measure.before is None for measure in self.measures):
            return None
        if any(measure.is_regression for measure in self.measures):
            return "worse"
        margins = [measure for measure in self.measures if measure.kind == "margin"]
        changes = [measure.change for measure in self.measures]
        scores = (
            _count_goals_gained(margins),
            _count_goals_gained(self.measures),
            changes.count("better") - changes.count("worse"),
        )
        return "better" if scores > (0, 0, 0) else "unchanged" if scores[:2] == (0, 0) else "worse"

    @property
    def headline(self) -> str:
        missed_count = sum(measure.misses_goal(measure.after) for measure in self.measures)
        goals = f"miss {missed_count} goal{'s' * (missed_count > 1)}" if missed_count else "meet every goal"
        comparison = {"better": "better than", "worse": "worse than", "unchanged": "no better than"}
        if self.outcome is None:
            return f"The gains {goals}."
        return f"The new gains are {comparison[self.outcome]} the old ones, and {goals}."

    @property
    def reasons(self) -> list[str]:
        """One sentence each for the measures that improved, that worsened, and that miss their goal."""
        groups = {
            title: [
                f"{measure.name[0].lower()}{measure.name[1:]} from {measure.format_value(measure.before)} "
                f"to {measure.format_value(measure.after)}"
                for measure in self.measures
                if measure.change == change
            ]
            for title, change in (("Better", "better"), ("Worse", "worse"))
        }
        groups["Goal missed"] = [
            f"{measure.name[0].lower()}{measure.name[1:]} is {measure.format_value(measure.after)} "
            f"against {measure.format_value(measure.goal)}"
            for measure in self.measures
            if measure.misses_goal(measure.after)
        ]
        return [f"{title}: {'; '.join(parts)}." for title, parts in groups.items() if parts]

    def as_dict(self) -> dict[str, Any]:
        measures = [
            vars(measure) | {"change": measure.change, "misses_goal": measure.misses_goal(measure.after)}
            for measure in self.measures
        ]
        return {"outcome": self.outcome, "measures": measures}

    def build_table(self) -> TextTable:
        rows = [["Measure", "Goal", "Before", "After" if self.outcome else "Value", "Change"]]
        for measure in self.measures:
            bound = "" if measure.goal is None else "≥ " if measure.kind == "margin" else "≤ "
            values = [
                measure.format_value(value) + " (missed)" * measure.misses_goal(value)
                for value in (measure.before, measure.after)
            ]
            rows.append([measure.name, bound + measure.format_value(measure.goal), *values, measure.change])
        if self.outcome is None:
            rows = [[name, goal, value] for name, goal, _, value, _ in rows]
        return TextTable("Each measure against its goal", rows)


def list_margin_measures(
    before: RobotSpec | None, after: RobotSpec, tuning_spec: TuningSpec
) -> list[Measure]:
    """Return the stability margins of the worst wheel and axis, computed on the identified model."""

    def compute_lowest_margin(spec: RobotSpec, field_name: str) -> float:
        all_margins = compute_worst_margins(spec, tuning_spec.delay_s).values()
        return float(min(getattr(margins, field_name) for margins in all_margins))

    return [
        Measure(
            name,
            unit,
            compute_lowest_margin(before, field_name) if before else None,
            compute_lowest_margin(after, field_name),
            goal,
            "margin",
        )
        for name, unit, field_name, goal in (
            ("Phase margin", "°", "phase", tuning_spec.phase_margin_deg),
            ("Gain margin", "dB", "gain", tuning_spec.gain_margin_db),
        )
    ]


def list_response_measures(
    before: TransientResponse | None, after: TransientResponse, tuning_spec: TuningSpec
) -> list[Measure]:
    return [
        Measure(
            name,
            unit,
            scale * getattr(before, field_name) if before else None,
            scale * getattr(after, field_name),
            scale * goal,
            "response",
        )
        for name, unit, scale, field_name, goal in (
            ("Settling time of a step", "ms", 1000, "settling_s", tuning_spec.settling_time_s),
            ("Overshoot", "%", 1, "overshoot_percent", tuning_spec.overshoot_percent),
            ("Lag on a ramp", "ms", 1000, "ramp_lag_s", tuning_spec.ramp_lag_s),
        )
    ]


def list_trial_measures(
    before: ValidationResult | None, after: ValidationResult, tuning_spec: TuningSpec
) -> list[Measure]:
    """Return the measures of the floor trials. Temperature is left out: the second run starts warm."""
    old, new = (before or after).as_dict(), after.as_dict()
    rows: list[tuple[str, str, float, float, float | None]] = [
        ("Steady speed error, RMS", "rad/s", old["speed_error_rad_s"], new["speed_error_rad_s"], None)
    ]
    rows += [
        (
            f"Path error at {speed} m/s, RMS",
            "mm",
            old["square_error_mm"][speed],
            error,
            _MAX_SLOW_SQUARE_ERROR_MM if speed == _SLOW_SQUARE_SPEED else None,
        )
        for speed, error in new["square_error_mm"].items()
    ]
    return list_response_measures(before.response if before else None, after.response, tuning_spec) + [
        Measure(name, unit, old_value if before else None, new_value, goal)
        for name, unit, old_value, new_value, goal in rows
    ]


def _count_goals_gained(measures: Iterable[Measure]) -> int:
    """Return how many goals are newly met, less those newly missed by a change beyond the scatter."""
    return sum(
        measure.misses_goal(measure.before) - measure.misses_goal(measure.after)
        for measure in measures
        if measure.before is not None and (measure.change != "unchanged" or measure.kind == "margin")
    )
