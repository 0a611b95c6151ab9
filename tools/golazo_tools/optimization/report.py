"""The text of `golazo optimize`."""

import json
from collections.abc import Sequence
from typing import Any

from golazo.model.settings import Settings
from golazo.plays.parameters import ParameterSpec
from golazo_tools.arena.confidence_intervals import format_estimate
from golazo_tools.arena.tournament.summary import format_differences
from golazo_tools.optimization.search_space import get_value


def format_verdict(check: dict[str, Any]) -> str:
    """Return one line that says whether the new values beat the starting values."""
    gain = check["new_minus_start"]["score"]
    if check["is_gain"]:
        verdict = "Gain: the new values score better than"
    elif (gain["value"] if gain["high"] is None else gain["high"]) < 0:
        verdict = "No gain: the new values score worse than"
    else:
        verdict = "No gain: the check cannot distinguish the new values from"
    return f"{verdict} the starting values, {format_estimate(gain, '+.3f')} on {check['seeds']} unused seeds."


def format_report(report: dict[str, Any]) -> str:
    check, parameters = report["check"], report["parameters"]
    width = max(map(len, parameters))
    lines = [f"{'':{width}}{'start':>12}{'new':>12}"]
    lines += (
        f"{key:{width}}{json.dumps(entry['start']):>12}{json.dumps(entry['value']):>12}"
        for key, entry in parameters.items()
    )
    lines += ["New minus start, per seed, with 95% confidence intervals:"]
    lines += [*format_differences(check["new_minus_start"]), format_verdict(check)]
    if lost_count := check["new"]["lost_frames"] + check["start"]["lost_frames"]:
        lines.append(f"The strategy failed in {lost_count} frames of the check: see the errors above.")
    advice = "Use it with --settings." if check["is_gain"] else "Keep your present settings, or add seeds."
    return "\n".join([*lines, f"Wrote {report['path']}. {advice}"])


def describe_parameters(specs: Sequence[ParameterSpec], settings: Settings) -> dict[str, dict[str, Any]]:
    """Return the object that `--list --json` prints under `parameters`."""
    return {
        spec.key: {"value": get_value(settings, spec)}
        | {name: getattr(spec, name) for name in ("minimum", "maximum", "choices", "description")}
        for spec in specs
    }


def format_parameters(parameters: dict[str, dict[str, Any]]) -> str:
    lines = []
    for key, entry in parameters.items():
        bounds = " to ".join(
            "any" if entry[name] is None else f"{entry[name]:g}" for name in ("minimum", "maximum")
        )
        allowed = ", ".join(map(json.dumps, entry["choices"])) or bounds
        lines.append(f"{key} = {json.dumps(entry['value'])}  ({allowed})  {entry['description']}".rstrip())
    return "\n".join(lines)
