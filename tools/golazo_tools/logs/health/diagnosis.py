"""Names weak parts, by comparing each with its peers in the same log and with itself in the first log."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from golazo_protocol.faults import WHEEL_NAMES
from golazo_tools.logs.health.condition import Metric, RobotCondition
from golazo_tools.logs.health.measurements import Measurement
from golazo_tools.logs.health.weak_motors import find_weak_motors
from golazo_tools.sysid.match_fit import MatchFit

type TeamCondition = Mapping[int, RobotCondition]  # of one log, by robot id

_MIN_PEER_COUNT = 2
_MIN_SIGNIFICANCE = 3.0  # standard deviations


class Finding(NamedTuple):
    robot: int
    part: str  # "battery", "kicker", "radio", or "motor_" and a wheel's name
    log_index: int
    detail: str
    metric: Metric | None = None


class _Rule(NamedTuple):
    part: str
    limit: float  # the ratio to the reference beyond which the part is weak
    template: str  # for the value
    unit: str
    uses_history: bool = True


_RULES = frozendict(
    {
        Metric.BATTERY_RESISTANCE: _Rule("battery", 1.5, "its resistance is {:.0f}", "mΩ"),
        Metric.CHARGING_TIME: _Rule("kicker", 1.3, "a full charge takes {:.1f}", "s"),
        Metric.KICK_STRENGTH: _Rule("kicker", 0.88, "of the commanded speed, the ball reaches {:.0f}", "%"),
        # Interference and the number of robots change between logs, and affect all robots.
        Metric.COMMAND_DELIVERY: _Rule("radio", 0.9, "of its commands, it receives {:.0f}", "%", False),
        Metric.REPORT_RATE: _Rule("radio", 0.7, "it reports at {:.0f}", "Hz", False),
    }
)


def find_weak_parts(logs: Sequence[TeamCondition]) -> list[Finding]:
    """Return the findings in each of `logs`, which are in the order of time."""
    findings: list[Finding] = []
    first_values: dict[tuple[int, Metric], Measurement] = {}
    first_fits: dict[int, MatchFit] = {}
    for log_index, team in enumerate(logs):
        for robot_id, condition in team.items():
            for metric in _RULES.keys() & condition.values.keys():
                first = first_values.setdefault((robot_id, metric), condition.values[metric])
                if detail := _check_metric(metric, robot_id, team, first):
                    findings.append(Finding(robot_id, _RULES[metric].part, log_index, detail, metric))
            if condition.fit:
                weak_motors = find_weak_motors(condition.fit, first_fits.setdefault(robot_id, condition.fit))
                findings += [
                    Finding(robot_id, f"motor_{WHEEL_NAMES[wheel]}", log_index, detail)
                    for wheel, detail in dict(weak_motors).items()
                ]
    return sorted(findings, key=lambda finding: finding[:4])


def _check_metric(metric: Metric, robot_id: int, team: TeamCondition, first: Measurement) -> str | None:
    """Return a description of the robot's `metric` if that is weak."""
    rule, (value, uncertainty) = _RULES[metric], team[robot_id].values[metric]
    peers = [
        condition.values[metric]
        for peer_id, condition in team.items()
        if peer_id != robot_id and metric in condition.values
    ]
    references = {}
    if len(peers) >= _MIN_PEER_COUNT:
        median, peer_uncertainty = map(statistics.median, zip(*peers, strict=True))
        references["on the other robots"] = Measurement(median, peer_uncertainty / len(peers) ** 0.5)
    if rule.uses_history:
        references["in its first log"] = first
    for name, reference in references.items():
        excess = (value - reference.value) * math.copysign(1, rule.limit - 1)
        noise = _MIN_SIGNIFICANCE * math.hypot(uncertainty, reference.uncertainty)
        # A simulator's ideal battery has a resistance of 0, up to rounding.
        if reference.value > 1e-3 and excess > max(abs(rule.limit - 1) * reference.value, noise):
            reference_text = rule.template.format(reference.value).rpartition(" ")[2]
            return f"{rule.template.format(value)} {rule.unit}, against {reference_text} {rule.unit} {name}"
    return None
