"""`sysid fit` and `log report` on recorded halves of robots with hidden motors and weakened parts."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

from golazo.model.settings.file import load_settings
from golazo_tools.bench import Figure
from golazo_tools.bench._command import GOLAZO
from golazo_tools.bench._worn_robots import WornTeam, record_half
from golazo_tools.sysid.mechanics import Axis, compute_motor_model

_USER_ERROR_STATUS = 2
_KEEPER_ID = 0
_HALVES = (  # shipped description, seed, and whether the robots are on virtual boards
    ("reference", 1, False),
    ("geared", 2, False),
    ("reference", 3, True),
    ("geared", 4, True),
)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        log_path = Path(directory, "half.log.gz")
        for name, seed, is_wired in _HALVES:
            settings_path = Path(str(resources.files("golazo.model.settings") / f"robots/{name}.toml"))
            team = record_half(log_path, seed, load_settings(settings_path), is_wired=is_wired)
            for figure in evaluate_half(log_path, settings_path, team):
                label = f"{name} on {'virtual boards' if is_wired else 'the simulator'}"
                yield replace(figure, name=f"{label}: {figure.name}")


def evaluate_half(log_path: Path, settings_path: Path, team: WornTeam) -> Iterator[Figure]:
    """Compare the commands' results for blue in `log_path` with the truth in `team`."""
    errors_percent: dict[int, float] = {}
    unsupported_count = 0
    for robot_id, spec in team.specs.items():
        fit = _run_command("sysid", "fit", log_path, "--id", robot_id, "--settings", settings_path)
        unsupported_count += not (fit and fit["supported"])
        if not fit:
            continue
        charged = replace(spec, battery=fit["battery_v"])
        errors_percent[robot_id] = max(
            100 * abs(estimate["gain"] / compute_motor_model(charged, motor, Axis.TURNING).gain - 1)
            for estimate, motor in zip(fit["motors"], spec.motors, strict=True)
        )
    if _KEEPER_ID in errors_percent:
        yield Figure("largest error in a gain of the keeper", errors_percent.pop(_KEEPER_ID), "%", at_most=10)
    yield Figure("largest error in a gain of a field player", max(errors_percent.values()), "%", at_most=10)
    yield Figure("robots whose data is reported as insufficient", unsupported_count, "robots")
    options = "--team", "blue", "--settings", settings_path, "--out", log_path.with_suffix(".html")
    report = _run_command("log", "report", log_path, *options, "--overwrite")
    named = {(entry["robot"], entry["part"]) for entry in report["weak_parts"]}
    yield Figure(
        "weakened parts that are named", len(named & team.defects), "parts", at_least=len(team.defects)
    )
    yield Figure("healthy parts that are named", len(named - team.defects), "parts", at_most=0)


def _run_command(*arguments: object) -> Any:
    """Return the result of a `golazo` command, or None if it rejects its input."""
    result = subprocess.run([*GOLAZO, *map(str, arguments), "--json"], stdout=subprocess.PIPE, check=False)
    if result.returncode == _USER_ERROR_STATUS:
        return None
    result.check_returncode()
    return json.loads(result.stdout)
