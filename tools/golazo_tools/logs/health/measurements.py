"""Measures one robot's battery, kicker and radio in one log. A function returns None without enough data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import median_abs_deviation

from golazo.model.arrays import FloatArray
from golazo_tools.referee.match_event import MatchEvent
from golazo_tools.sysid.drive_reports import DriveReports
from golazo_tools.sysid.match_telemetry import RobotSeries

_BATTERY_BIN_S = 0.5  # long against the firmware's voltage filter
_MIN_BATTERY_BIN_COUNT = 40
_MIN_REPORTS_PER_BIN = 4
_MAX_IDLE_CAPACITOR_CHANGE_V = 1.0  # in a bin; more means that the charger draws current
_LOWEST_VOLTAGE_PERCENTILE = 1
_CHARGING_RANGE = 0.2, 0.95  # of the full voltage, in which the charger runs at constant power
_CHARGING_STRIDE = 3  # reports, which span several steps of the 1 V resolution
_MIN_SAMPLE_COUNT = 3
_MEDIAN_EFFICIENCY = 0.8  # the standard error of a mean over that of a median
_MIN_RELATIVE_SCATTER = 0.03  # a few samples may agree by chance
_KICK_TIME_TOLERANCE_S = 0.2  # between the command and the event
_MAX_COMMAND_INTERVAL_S = 0.1
_MAX_REPORT_INTERVAL_S = 2.0  # after a longer one, the robot may have been off
_MAX_COMMANDS_IN_FLIGHT = 5
_COMMAND_COUNT_MODULUS = 2**16
_MIN_COMMAND_COUNT = 600


class Measurement(NamedTuple):
    value: float
    uncertainty: float = 0.0  # one standard deviation


def measure_battery_resistance(series: RobotSeries, currents_a: FloatArray) -> Measurement | None:
    """Return the voltage drop per ampere in milliohms, for the `MatchFit.battery_currents` in `currents_a`.

    A sampled current is noisy, so the even reports are the instrument for the odd ones. Differences between
    consecutive bins remove the slow discharge.
    """
    reports = DriveReports.from_series(series)
    capacitor_times, capacitor_v = series.select_readings(["capacitor_v"])
    if not len(capacitor_times):
        return None
    _, starts, bins, counts = np.unique_all(reports.times // _BATTERY_BIN_S)
    is_odd = np.arange(len(bins)) % 2
    voltage_steps, even_steps, odd_steps = (
        np.diff(np.bincount(bins, values * weights) / np.maximum(np.bincount(bins, weights), 1))
        for values, weights in (
            (reports.battery_v, np.ones(len(bins))),
            (currents_a, 1 - is_odd),
            (currents_a, is_odd),
        )
    )
    capacitor_steps = np.abs(np.gradient(np.interp(reports.times, capacitor_times, capacitor_v[:, 0])))
    is_idle = (np.bincount(bins, capacitor_steps) <= _MAX_IDLE_CAPACITOR_CHANGE_V) & (
        counts >= _MIN_REPORTS_PER_BIN
    )
    is_usable = is_idle[1:] & is_idle[:-1] & (np.diff(reports.times[starts]) < 2 * _BATTERY_BIN_S)
    voltage_steps, even_steps, odd_steps = (
        voltage_steps[is_usable],
        even_steps[is_usable],
        odd_steps[is_usable],
    )
    if len(voltage_steps) < _MIN_BATTERY_BIN_COUNT or (variation := even_steps @ odd_steps) <= 0:
        return None
    mean_steps = (even_steps + odd_steps) / 2
    resistance_ohm = -(voltage_steps @ mean_steps) / variation
    errors = voltage_steps * mean_steps + resistance_ohm * even_steps * odd_steps
    return Measurement(
        max(0.0, float(1000 * resistance_ohm)), float(1000 * np.linalg.norm(errors) / variation)
    )


def measure_lowest_voltage(series: RobotSeries) -> Measurement | None:
    """Return the battery's voltage under the highest loads."""
    _, battery_v = series.select_readings(["battery_v"])
    return (
        Measurement(float(np.percentile(battery_v, _LOWEST_VOLTAGE_PERCENTILE))) if len(battery_v) else None
    )


def measure_charging_time(series: RobotSeries, full_v: float) -> Measurement | None:
    """Return the seconds that the charger would need from 0 V to `full_v`, at its measured power."""
    times, values = series.select_readings(["capacitor_v"])
    times, fractions = times[::_CHARGING_STRIDE], values[::_CHARGING_STRIDE, 0] / full_v
    is_in_range = (fractions > _CHARGING_RANGE[0]) & (fractions < _CHARGING_RANGE[1])
    energy_steps = np.diff(fractions**2)
    is_charging = is_in_range[1:] & is_in_range[:-1] & (energy_steps > 0)
    return _compute_median(np.diff(times)[is_charging] / energy_steps[is_charging])


def measure_kick_strength(series: RobotSeries, flat_kicks: Sequence[MatchEvent]) -> Measurement | None:
    """Return the ball's speed relative to the robot, in % of the commanded speed."""
    times, kick_counts = series.select_readings(["kicks"])
    percentages = []
    for kick in flat_kicks:
        interval = kick.time - _KICK_TIME_TOLERANCE_S, kick.time + _KICK_TIME_TOLERANCE_S
        counts = kick_counts[slice(*np.searchsorted(times, interval))]
        start, stop = np.searchsorted(series.command_times, (interval[0], kick.time))
        armed = start + np.flatnonzero(series.kick_speeds[start:stop] > 0)
        is_rebound = len(counts) > 1 and counts[0] == counts[-1]
        if kick.speed and len(armed) and not is_rebound:
            percentages.append(
                100 * (kick.speed - series.velocities[armed[-1], 0]) / series.kick_speeds[armed[-1]]
            )
    return _compute_median(np.array(percentages))


def measure_command_delivery(series: RobotSeries) -> Measurement | None:
    """Return the commands that the robot accepted, in % of those that were sent."""
    times, accepted_totals = series.select_readings(["orders_heard"])
    sent_counts = np.diff(np.searchsorted(series.command_times, times))
    accepted_counts = np.diff(accepted_totals[:, 0]) % _COMMAND_COUNT_MODULUS
    has_restarted = accepted_counts > sent_counts + _MAX_COMMANDS_IN_FLIGHT
    is_usable = (np.diff(times) < _MAX_REPORT_INTERVAL_S) & ~has_restarted
    if (sent_count := sent_counts[is_usable].sum()) < _MIN_COMMAND_COUNT:
        return None
    fraction = min(float(accepted_counts[is_usable].sum() / sent_count), 1.0)
    return Measurement(100 * fraction, 100 * float(fraction * (1 - fraction) / sent_count) ** 0.5)


def measure_report_rate(series: RobotSeries) -> Measurement | None:
    """Return the reports per second while the robot is commanded and switched on."""
    times, _ = series.select_readings(["orders_heard"])
    intervals_s = np.diff(times)
    sent_counts = np.diff(np.searchsorted(series.command_times, times))
    is_usable = (intervals_s < _MAX_REPORT_INTERVAL_S) & (
        intervals_s < (sent_counts + 1) * _MAX_COMMAND_INTERVAL_S
    )
    if sent_counts[is_usable].sum() < _MIN_COMMAND_COUNT:
        return None
    report_count, duration_s = int(is_usable.sum()), float(intervals_s[is_usable].sum())
    return Measurement(report_count / duration_s, report_count**0.5 / duration_s)


def _compute_median(samples: FloatArray) -> Measurement | None:
    if len(samples) < _MIN_SAMPLE_COUNT:
        return None
    median = float(np.median(samples))
    scatter = max(float(median_abs_deviation(samples, scale="normal")), _MIN_RELATIVE_SCATTER * abs(median))
    return Measurement(median, scatter / _MEDIAN_EFFICIENCY / len(samples) ** 0.5)
