"""All measurements of one robot in one log."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from golazo.model.settings.robot import RobotDescription
from golazo_tools.logs.health import measurements
from golazo_tools.logs.health.measurements import Measurement
from golazo_tools.referee.match_event import MatchEvent
from golazo_tools.simulator.spec import build_spec
from golazo_tools.sysid.match_fit import MatchFit, UnsupportedDataError, fit_match
from golazo_tools.sysid.match_telemetry import RobotSeries


class Metric(StrEnum):
    BATTERY_RESISTANCE = auto()
    LOWEST_VOLTAGE = auto()
    CHARGING_TIME = auto()
    KICK_STRENGTH = auto()
    COMMAND_DELIVERY = auto()
    REPORT_RATE = auto()


@dataclass(frozen=True)
class RobotCondition:
    """`fit` is None if `motor_problem` says why the motors could not be identified."""

    values: dict[Metric, Measurement]  # those for which the log has enough data
    fit: MatchFit | None = None
    motor_problem: str | None = None
    fault_names: frozenset[str] = frozenset()


def measure_condition(
    series: RobotSeries, flat_kicks: Sequence[MatchEvent], description: RobotDescription
) -> RobotCondition:
    """Measure the robot of `series`. `flat_kicks` are its own, with times on the same axis."""
    fit = motor_problem = None
    try:
        fit = fit_match(series, build_spec(description))
    except UnsupportedDataError as error:
        motor_problem = str(error)
    values = {
        Metric.BATTERY_RESISTANCE: measurements.measure_battery_resistance(series, fit.battery_currents)
        if fit
        else None,
        Metric.LOWEST_VOLTAGE: measurements.measure_lowest_voltage(series),
        Metric.CHARGING_TIME: measurements.measure_charging_time(series, description.kicker_voltage),
        Metric.KICK_STRENGTH: measurements.measure_kick_strength(series, flat_kicks),
        Metric.COMMAND_DELIVERY: measurements.measure_command_delivery(series),
        Metric.REPORT_RATE: measurements.measure_report_rate(series),
    }
    measured = {metric: value for metric, value in values.items() if value is not None}
    return RobotCondition(measured, fit, motor_problem, series.fault_names)
