"""The report's figures, as SVG."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from golazo_tools.simulator.state import TICK_S
from golazo_tools.sysid.estimation import average_bins
from golazo_tools.sysid.fit_result import FitResult
from golazo_tools.sysid.match_fit import MatchFit
from golazo_tools.sysid.validate import (
    REFERENCE_HOLD_S,
    SQUARE_SIDE_M,
    SQUARE_SPEEDS_M_S,
    ValidationResult,
    compute_square_error,
)

_MEASURED_COLOR, _INPUT_COLOR, _MODEL_COLOR, _TRANSFER_FUNCTION_COLOR, _REFERENCE_COLOR = (
    "#1f6fb5",
    "#e8890c",
    "#111111",
    "#b04fb0",
    "#777777",
)
_RUN_COLORS = {"before": "#d1495b", "after": "#1f6fb5"}
_POINT_COUNT = 2500  # per line; exceeds the screen resolution
_DETAIL_DURATION_S = 0.8  # after a reference step


def _create_figure(height: float) -> Figure:
    return Figure(figsize=(10, height), layout="constrained")


def _label_axes(axes: Axes, x_label: str, y_label: str, title: str = "") -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_title(title, loc="left", fontsize=10)
    axes.grid(alpha=0.25)


def _render_svg(figure: Figure) -> bytes:
    """Return `figure` as SVG, with one legend for all its axes."""
    lines_by_label = {
        label: line
        for axes in figure.axes
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        lines_by_label.values(),
        lines_by_label.keys(),
        loc="outside upper center",
        ncols=len(lines_by_label),
        frameon=False,
    )
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def plot_momentum_balance(fit: MatchFit) -> bytes:
    """Plot each window's measured change of momentum against the model's impulse."""
    figure, stride = _create_figure(4.2), 1 + len(fit.impulses) // _POINT_COUNT
    for axis, title in enumerate(("Forward", "Sideways")):
        axes = figure.add_subplot(1, 2, axis + 1)
        points = fit.impulses[::stride, axis], fit.momentum_changes[::stride, axis]
        axes.plot(*points, ".", color=_MEASURED_COLOR, markersize=2, label="Measured")
        axes.axline((0, 0), slope=1, color=_MODEL_COLOR, linewidth=1, label="Model")
        _label_axes(axes, "Impulse from the duties (N·s)", "Change of momentum (N·s)", title)
    return _render_svg(figure)


def plot_open_loop(fit: FitResult) -> bytes:
    """Plot the measured and predicted speeds of the motor with the lowest fit (the paper's figure 4)."""
    log, figure = fit.log, _create_figure(3.8)
    motor_index = int(np.argmin([motor_fit.fit_percent for motor_fit in fit.motors]))
    columns = [
        log.times,
        *(
            table[:, motor_index]
            for table in (log.duties, log.speeds, fit.predicted, fit.transfer_function_prediction)
        ),
    ]
    time, duty, speed, model, transfer_function = average_bins(
        np.column_stack(columns), log.period, log.duration / _POINT_COUNT
    ).T
    axes = figure.subplots()
    axes.axvspan(
        fit.training_row_count * log.period,
        log.duration,
        color="#000000",
        alpha=0.06,
        linewidth=0,
        label="held out",
    )
    axes.plot(time, speed, color=_MEASURED_COLOR, linewidth=2.5, alpha=0.6, label="measured")
    axes.plot(
        time,
        transfer_function,
        color=_TRANSFER_FUNCTION_COLOR,
        linewidth=0.8,
        linestyle="--",
        label="transfer function",
    )
    axes.plot(time, model, color=_MODEL_COLOR, linewidth=0.8, label=f"{fit.kind} model")
    _label_axes(axes, "time (s)", "wheel speed (rad/s)", f"Motor {motor_index + 1}")
    duty_axes = axes.twinx()
    duty_axes.plot(time, duty, color=_INPUT_COLOR, linewidth=0.9, label="PWM")
    duty_axes.set(ylabel="PWM (%)", ylim=(-100, 100), xlim=(0, log.duration))
    axes.set_ylim(np.array([-1.1, 1.1]) * np.nanmax(np.abs(speed)))
    return _render_svg(figure)


def plot_speed_tracking(runs: dict[str, ValidationResult]) -> bytes:
    """Plot wheel speed against its reference (the paper's figure 5), and a detail of the largest step."""
    figure = _create_figure(3.6)
    overview_axes, detail_axes = figure.subplots(1, 2, width_ratios=(3, 1))
    for name, run in runs.items():
        tracking = run.tracking
        table = np.column_stack(
            [np.arange(len(tracking.speeds)) * TICK_S, tracking.references, tracking.speeds[:, 0]]
        ).astype(np.float64)
        step_index = int(np.abs(np.diff(tracking.references)).argmax())
        zoomed = table[max(0, step_index - 100) : step_index + round(_DETAIL_DURATION_S / TICK_S)] - (
            step_index * TICK_S,
            0,
            0,
        )
        for axes, (time, reference, speed) in (
            (overview_axes, average_bins(table, TICK_S, table[-1, 0] / _POINT_COUNT).T),
            (detail_axes, zoomed.T),
        ):
            axes.plot(
                time, reference, color=_REFERENCE_COLOR, linewidth=0.8, linestyle="--", label="reference"
            )
            axes.plot(time, speed, color=_RUN_COLORS.get(name, _MEASURED_COLOR), linewidth=1.1, label=name)
    _label_axes(
        overview_axes,
        "time (s)",
        "wheel speed (rad/s)",
        f"Front left wheel, {REFERENCE_HOLD_S:g} s per reference",
    )
    _label_axes(detail_axes, "time (s)", "", "The largest step")
    return _render_svg(figure)


def plot_square_paths(runs: dict[str, ValidationResult]) -> bytes:
    """Plot the path around the square at each speed (the paper's figure 6)."""
    figure = _create_figure(4.8)
    for axes, speed in zip(figure.subplots(1, len(SQUARE_SPEEDS_M_S)), SQUARE_SPEEDS_M_S, strict=True):
        axes.plot(
            [0, SQUARE_SIDE_M, SQUARE_SIDE_M, 0, 0],
            [0, 0, SQUARE_SIDE_M, SQUARE_SIDE_M, 0],
            color=_REFERENCE_COLOR,
            linestyle="--",
            linewidth=0.8,
            label="reference",
        )
        for name, run in runs.items():
            path = run.square_paths[speed]
            axes.plot(
                path.real, path.imag, color=_RUN_COLORS.get(name, _MEASURED_COLOR), linewidth=1.2, label=name
            )
        errors = ", ".join(
            f"{name} {1000 * compute_square_error(run.square_paths[speed]):.1f} mm"
            for name, run in runs.items()
        )
        _label_axes(axes, "forward (m)", "left (m)", f"{speed:g} m/s: {errors} RMS")
        axes.set_aspect("equal")
    return _render_svg(figure)


def plot_temperatures(runs: dict[str, ValidationResult]) -> bytes:
    """Plot the firmware's estimate of the maximum winding temperature during each of `runs`."""
    figure = _create_figure(2.6)
    axes = figure.subplots()
    for name, run in runs.items():
        axes.plot(
            *np.transpose(run.temperatures),
            color=_RUN_COLORS.get(name, _MEASURED_COLOR),
            marker=".",
            label=name,
        )
    _label_axes(
        axes,
        "validation time (s)",
        "max. winding temperature (°C)",
        "Firmware estimate, based on the robot's motor parameters",
    )
    return _render_svg(figure)
