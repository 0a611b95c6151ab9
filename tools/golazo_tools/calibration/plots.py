"""The plots of `golazo calibrate`: one panel for each robot."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from golazo.league.output import open_atomically
from golazo.model.calibration import Calibration, compute_chip_distance
from golazo_tools.calibration.latency import LatencyFit

_MEASURED_COLOR, _MODEL_COLOR, _NOMINAL_COLOR = "#1f6fb5", "#111111", "#999999"
_MAX_COLUMN_COUNT = 3
_LATENCY_PLOT_DURATION_S = 2.2  # a little over one period of the strokes


def plot_curves(calibration: Calibration, is_chip: bool) -> Figure:
    """Plot the curve and the measured kicks of each robot that has a curve."""
    kickers = {id: robot.get_kicker(is_chip) for id, robot in calibration.robots.items()}
    kickers = {robot_id: kicker for robot_id, kicker in kickers.items() if kicker.curve}
    figure, panels = _create_panels(len(kickers))
    convert_speeds = np.vectorize(compute_chip_distance if is_chip else float)
    for axes, (robot_id, kicker) in zip(panels, kickers.items(), strict=True):
        nominal = np.linspace(0.0, kicker.curve[-1].sent_speed)
        axes.plot(nominal, convert_speeds(nominal), "--", color=_NOMINAL_COLOR, label="nominal")
        sent, speeds = np.transpose(kicker.curve)
        axes.plot(sent, convert_speeds(speeds), color=_MODEL_COLOR, label="curve")
        sent, speeds = np.reshape(kicker.measured, (-1, 2)).T
        axes.plot(sent, [*map(convert_speeds, speeds)], ".", color=_MEASURED_COLOR, label="measured")
        y_label = "first hop (m)" if is_chip else "ball speed (m/s)"
        axes.set(title=f"Robot {robot_id}", xlabel="sent speed (m/s)", ylabel=y_label, xlim=0, ylim=0)
    panels[0].legend()
    return figure


def plot_latencies(fits: Mapping[int, LatencyFit]) -> Figure:
    figure, panels = _create_panels(len(fits))
    for axes, (robot_id, fit) in zip(panels, fits.items(), strict=True):
        is_shown = fit.times > fit.times[-1] - _LATENCY_PLOT_DURATION_S
        times, commanded = fit.times[is_shown], fit.commanded[is_shown]
        axes.plot(times, commanded, "--", color=_NOMINAL_COLOR, label="commanded")
        axes.plot(times, fit.detected[is_shown], ".", color=_MEASURED_COLOR, label="detected")
        axes.plot(
            times + fit.latency_s, commanded, color=_MODEL_COLOR, linewidth=1, label="commanded + latency"
        )
        axes.set(
            title=f"Robot {robot_id}: {fit.latency_s * 1000:.1f} ms", xlabel="time (s)", ylabel="position (m)"
        )
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize="small"
    )
    return figure


def save_plot(figure: Figure, path: Path) -> None:
    with open_atomically(path, overwrite=True) as file:
        figure.savefig(file, format="png")


def _create_panels(count: int) -> tuple[Figure, list[Axes]]:
    column_count, row_count = min(count, _MAX_COLUMN_COUNT), math.ceil(count / _MAX_COLUMN_COUNT)
    figure = Figure(figsize=(4.5 * column_count, 3.8 * row_count), dpi=120, layout="constrained")
    panels = [figure.add_subplot(row_count, column_count, index + 1) for index in range(count)]
    for axes in panels:
        axes.grid(alpha=0.25)
    return figure, panels
