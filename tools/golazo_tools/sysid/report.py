"""A self-contained HTML report of the completed steps."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

from golazo_tools.simulator.robot_file import RobotModel
from golazo_tools.sysid import plots
from golazo_tools.sysid.fit_result import FitResult
from golazo_tools.sysid.match_fit import MatchFit
from golazo_tools.sysid.mechanics import compute_axis_time_constants
from golazo_tools.sysid.text_tables import (
    TextTable,
    build_fit_tables,
    build_match_fit_tables,
    build_tuning_tables,
    build_validation_table,
)
from golazo_tools.sysid.tune import TuningResult, TuningSpec
from golazo_tools.sysid.validate import ValidationResult
from golazo_tools.sysid.verdict import (
    Verdict,
    list_margin_measures,
    list_response_measures,
    list_trial_measures,
)

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 980px; margin: 2em auto;
  padding: 0 1em }
h2 { border-bottom: 2px solid #1f6fb5; margin-top: 1.8em }
img { width: 100%; margin-top: 1em }
section { display: flex; flex-wrap: wrap; gap: 0 2.5em; align-items: flex-start; overflow-x: auto }
table { border-collapse: collapse; margin: .8em 0; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; white-space: nowrap }
th, td { text-align: left; padding: .2em 1.1em .2em 0; border-bottom: 1px solid #dde2e8 }
th { font-weight: 400; color: #5a6675 }
.warning { background: #fff5e0; border-left: 4px solid #e8890c; padding: .4em .8em; margin: .5em 0 }
"""


@dataclass
class SysidReport:
    """The results of the identification, tuning and validation steps that have run."""

    subject: str
    fits: list[FitResult] = field(default_factory=list)
    model: RobotModel | None = None
    tuning: TuningResult | None = None
    old_parameters: tuple[int, ...] | None = None
    runs: dict[str, ValidationResult] = field(default_factory=dict)
    saved: bool = False  # whether the gains were saved on the robot
    conclusion: str = ""
    match_fit: MatchFit | None = None

    @property
    def warnings(self) -> list[str]:
        fit_warnings = [f"{fit.log.mount}: {warning}" for fit in self.fits for warning in fit.warnings]
        return fit_warnings + (self.tuning.warnings if self.tuning else [])

    @property
    def verdict(self) -> Verdict | None:
        """From the floor trials if there are any, or else from the prediction. None before tuning."""
        tuning_spec = self.tuning.tuning_spec if self.tuning else TuningSpec()
        before, after = self.runs.get("before"), self.runs.get("after") or self.runs.get("now")
        if after:
            measures = list_trial_measures(before, after, tuning_spec)
        elif self.tuning:
            measures = list_response_measures(None, self.tuning.response, tuning_spec)
        else:
            return None
        if self.model:
            spec, old_spec = self.model.spec, None
            if before and after and self.old_parameters:
                old_spec = replace(spec, drive_parameters=self.old_parameters)
            measures = list_margin_measures(old_spec, spec, tuning_spec) + measures
        return Verdict(measures)

    def list_summary_lines(self) -> list[TextTable | str]:
        """Return the verdict and the conclusion, for the terminal."""
        if verdict := self.verdict:
            return [verdict.build_table(), verdict.headline, *verdict.reasons, self.conclusion]
        return [self.conclusion]

    def as_dict(self) -> dict[str, Any]:
        return {
            "fits": [fit.as_dict() for fit in self.fits],
            "tuning": self.tuning and self.tuning.as_dict(),
            "validation": {name: run.as_dict() for name, run in self.runs.items()},
            "verdict": self.verdict and self.verdict.as_dict(),
            "saved": self.saved,
        }

    def render_html(self) -> str:
        title = f"Motor tuning: {escape(self.subject)}"
        head = (
            f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
        )
        body = "\n".join(self._render_body())
        return f'<!doctype html>\n<html lang="en">{head}<style>{_STYLE}</style><h1>{title}</h1>{body}</html>'

    def _render_body(self) -> Iterator[str]:
        if verdict := self.verdict:
            yield f"<h2>{escape(verdict.headline)}</h2>"
            yield "".join(f"<p>{escape(text)}</p>" for text in [self.conclusion, *verdict.reasons] if text)
            yield _render_tables([verdict.build_table()])
            source = "measured on the floor by the encoders" if self.runs else "predicted"
            yield f"<p>Margins are computed on the identified model; the other measures are {source}.</p>"
        if self.runs:
            yield "<h2>Validation</h2>"
            yield _render_tables([build_validation_table(self.runs)])
            yield _render_image(plots.plot_speed_tracking(self.runs), "Wheel speed against its reference")
            yield _render_image(plots.plot_square_paths(self.runs), "The robot's path around the square")
            yield _render_image(
                plots.plot_temperatures(self.runs), "The robot's estimate of its winding temperature"
            )
        if self.tuning:
            yield "<h2>Tuning</h2>"
            yield _render_warnings(self.tuning.warnings)
            yield _render_tables(build_tuning_tables(self.tuning, self.old_parameters))
        for fit in self.fits:
            yield f"<h2>Identification{f', {fit.log.mount}' if fit.log.mount else ''}</h2>"
            yield _render_warnings(fit.warnings)
            yield _render_image(plots.plot_open_loop(fit), "PWM, measured wheel speed and the models")
            yield _render_tables(build_fit_tables(fit))
        if self.match_fit:
            yield "<h2>Identification from play</h2>"
            yield _render_warnings(self.match_fit.rejection_reasons)
            yield _render_image(plots.plot_momentum_balance(self.match_fit), "Momentum against impulse")
            yield _render_tables(build_match_fit_tables(self.match_fit))
        if self.model:
            yield "<h2>The robot's model</h2>"
            yield _render_tables(_build_model_tables(self.model))


def _build_model_tables(model: RobotModel) -> list[TextTable]:
    spec = model.spec
    motors = [
        ["Motor", "mNm/A", "Resistance (Ω)", "Driver's dead zone (%)", "Inertia (g·cm²)", "Friction (mNm)"]
    ]
    for motor_number, motor in enumerate(spec.motors, 1):
        values = (
            1e3 * motor.torque_constant,
            motor.resistance,
            100 * motor.dead_zone,
            1e7 * motor.inertia,
            1e3 * motor.friction,
        )
        motors.append([str(motor_number), *(f"{value:.4g}" for value in values)])
    time_constants = compute_axis_time_constants(spec)
    return [
        TextTable(f"Motors, for a robot of {spec.mass:g} kg on {spec.battery:.1f} V", motors),
        TextTable(
            "Time constant on the floor (s)",
            [list(time_constants), [f"{time_constant:.2f}" for time_constant in time_constants.values()]],
        ),
    ]


def _render_warnings(warnings: list[str]) -> str:
    return "".join(f'<p class="warning">{escape(text[:1].upper() + text[1:])}.</p>' for text in warnings)


def _render_image(svg: bytes, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'


def _render_tables(tables: list[TextTable]) -> str:
    def render_row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    def render_table(title: str, rows: list[list[str]]) -> str:
        body = "".join(render_row(cells, "td") for cells in rows[1:])
        return f"<table><caption>{escape(title)}</caption>{render_row(rows[0], 'th')}{body}</table>"

    return "<section>" + "".join(render_table(*text_table) for text_table in tables) + "</section>"
