"""Formats results as text tables for the terminal and the HTML report."""

from typing import NamedTuple

from golazo_firmware.parameters import NAMES
from golazo_protocol.faults import WHEEL_NAMES
from golazo_tools.sysid.fit_result import FitResult, ModelEstimate, MotorFit

# These modules load the simulator, which `sysid fit` does not need.
lazy from golazo_tools.sysid.match_fit import MatchFit
lazy from golazo_tools.sysid.tune import TuningResult
lazy from golazo_tools.sysid.validate import ValidationResult


class TextTable(NamedTuple):
    title: str
    rows: list[list[str]]  # the first row is the header

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in self.rows)
        return "\n  ".join([self.title, *lines]) + "\n"


def _format_estimate(motor: MotorFit | ModelEstimate, name: str, scale: float, digits: int) -> str:
    """Format the parameter `name` as value ± uncertainty, multiplied by `scale`, with `digits` decimals."""
    value, uncertainty = getattr(motor.model, name) * scale, getattr(motor.uncertainty, name) * scale
    return (
        f"{value:.{digits}f} ± {max(uncertainty, 10**-digits):.{digits}f}"
        if uncertainty
        else f"{value:.{digits}f}"
    )


def build_fit_tables(fit: FitResult) -> list[TextTable]:
    header = ["Motor", "Gain (rad/s per %)", "Time constant (ms)", "Dead zone (%)", "Delay (ms)", "Fit (%)"]
    column_formats = (("gain", 1, 2), ("time_constant", 1000, 1), ("dead_zone", 1, 2), ("delay", 1000, 1))
    motors, transfer_functions = [header], [["Motor", "Speed / PWM", "Fit (%)"]]
    for motor_number, motor in enumerate(fit.motors, 1):
        motors.append(
            [
                str(motor_number),
                *(_format_estimate(motor, *column_format) for column_format in column_formats),
                f"{motor.fit_percent:.1f}",
            ]
        )
        gain, time_constant, delay = motor.transfer_function[:3]
        delay_term = f" exp(-{delay:.3f} s)" if round(delay, 3) else ""
        formula = f"{gain:.3g}{delay_term} / ({time_constant:.3g} s + 1)"
        transfer_functions.append([str(motor_number), formula, f"{motor.transfer_function_fit_percent:.1f}"])
    training_s = fit.training_row_count * fit.log.period
    scores = [["Model", *fit.scores], ["Fit (%)", *(f"{score:.1f}" for score in fit.scores.values())]]
    return [
        TextTable(
            f"Trained on {training_s:.1f} s, scored on the next {fit.log.duration - training_s:.1f} s", scores
        ),
        TextTable(f"The {fit.kind} model", motors),
        TextTable("The first-order transfer function", transfer_functions),
    ]


def build_match_fit_tables(fit: MatchFit) -> list[TextTable]:
    rows = [["Motor", "Wheel", "Gain (rad/s per %)", "Time constant (ms)", "Dead zone (%)"]]
    column_formats = (("gain", 1, 2), ("time_constant", 1000, 0), ("dead_zone", 1, 1))
    rows += [
        [
            str(wheel + 1),
            WHEEL_NAMES[wheel],
            *(_format_estimate(estimate, *column) for column in column_formats),
        ]
        for wheel, estimate in enumerate(fit.compute_motor_estimates())
    ]
    title = f"From {fit.driving_time_s:.0f} s of driving at {fit.spec.battery:.1f} V"
    return [TextTable(f"{title}, with a fit of {fit.fit_percent:.0f} %", rows)]


def build_tuning_tables(tuning: TuningResult, old_values: tuple[int, ...] | None = None) -> list[TextTable]:
    tuning_spec, response, motion = tuning.tuning_spec, tuning.response, tuning.settings.motion
    margins = [
        [
            "Wheel",
            f"Phase margin (≥ {tuning_spec.phase_margin_deg:g}°)",
            f"Gain margin (≥ {tuning_spec.gain_margin_db:g} dB)",
            "Crossover (rad/s)",
        ]
    ]
    margins += [
        [name, *(f"{value:.0f}" for value in axis_margins)] for name, axis_margins in tuning.margins.items()
    ]
    predicted = [
        ["", "Predicted", "Goal"],
        [
            "Settling of a 20 rad/s step (ms)",
            f"{1000 * response.settling_s:.0f}",
            f"{1000 * tuning_spec.settling_time_s:g}",
        ],
        ["Overshoot (%)", f"{response.overshoot_percent:.1f}", f"{tuning_spec.overshoot_percent:g}"],
        [
            "Lag on a 3 m/s² ramp (ms)",
            f"{1000 * response.ramp_lag_s:.1f}",
            f"{1000 * tuning_spec.ramp_lag_s:g}",
        ],
        [
            "Max. winding temperature in a match (°C)",
            f"{tuning.max_winding_temperature_c:.0f}",
            f"{tuning_spec.max_winding_temperature_c:g}",
        ],
        ["Path error under the host's PID (mm RMS)", f"{1000 * tuning.path_error_m:.1f}", ""],
    ]
    names = [
        name
        for name in motion.model_dump()
        if name.startswith(("position_", "heading_", "acc", "brak", "sus"))
    ]
    return [
        _build_parameter_table(tuning.model.spec.drive_parameters, old_values),
        TextTable("Stability, of the worst wheel", margins),
        TextTable("The firmware's controller on the model", predicted),
        TextTable("The host's [motion] settings", [names, [f"{getattr(motion, name):g}" for name in names]]),
    ]


def _build_parameter_table(values: tuple[int, ...], old_values: tuple[int, ...] | None) -> TextTable:
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(NAMES[: len(values)]):
        for wheel in WHEEL_NAMES:
            name = name.removesuffix(f"_{wheel}")
        groups.setdefault(name, []).append(index)
    versions = {"Before": old_values, "Tuned": values} if old_values else {"Tuned": values}
    rows = [
        [name, *(" ".join(str(version[index]) for index in group) for version in versions.values())]
        for name, group in groups.items()
    ]
    return TextTable("The robot's parameters", [["Parameter", *versions], *rows])


def build_validation_table(runs: dict[str, ValidationResult]) -> TextTable:
    columns = []
    for name, run in runs.items():
        result = run.as_dict()
        settling = f"{1000 * result['settling_s']:.0f}" if run.response.has_settled else "does not settle"
        columns.append(
            {
                "": name,
                "Settling of a 20 rad/s step (ms)": settling,
                "Overshoot (%)": f"{result['overshoot_percent']:.1f}",
                "Lag on a 3 m/s² ramp (ms)": f"{1000 * result['ramp_lag_s']:.1f}",
                "Error at 20 speeds, once settled (rad/s RMS)": f"{result['speed_error_rad_s']:.2f}",
                **{
                    f"Square at {speed} m/s (mm RMS)": f"{error:.1f}"
                    for speed, error in result["square_error_mm"].items()
                },
                "Max. winding temperature (°C)": f"{result['hottest_winding_c']:.0f}",
            }
        )
    return TextTable(
        "On the floor, by the robot's encoders",
        [[row, *(column[row] for column in columns)] for row in columns[0]],
    )
