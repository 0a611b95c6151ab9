"""Fits and stores the measurements of a finished or interrupted procedure, and reports on each robot."""

import statistics
from collections.abc import Callable, Iterator
from typing import Any

from golazo.model.calibration import MAX_SENT_SPEED_M_S, Kicker, KickerCalibration, compute_chip_distance
from golazo_tools.calibration.curve import compute_scatter
from golazo_tools.calibration.kicks import KickMeasurement
from golazo_tools.calibration.latency import LatencyFit, LatencyMeasurement
from golazo_tools.calibration.procedure import CalibrationError, CalibrationProcedure, Measurement
from golazo_tools.calibration.store import CalibrationStore

_MIN_RANGE_FRACTION = 0.95  # of the requested top speed; a lower one is reported
_MAX_LATENCY_SPREAD_S = 0.01


def store_curves(procedure: CalibrationProcedure[KickMeasurement], store: CalibrationStore) -> dict[str, Any]:
    """Store each robot's curve, and return the report."""
    robots = {}
    for robot_id, calibration in _fit_robots(procedure, KickMeasurement.fit_calibration).items():
        measurement = procedure.measurements[robot_id]
        store.save_kicker(Kicker(robot_id, measurement.is_chip), calibration)
        sent_speed, ball_speed = calibration.curve[-1]
        robots[robot_id] = {
            "duration_s": round(procedure.durations_s[robot_id], 1),
            "kick_count": len(calibration.measured),
            "gain": round(ball_speed / sent_speed, 3),
            "scatter": round(compute_scatter(calibration), 3),
            "max_speed": ball_speed,
            "curve": calibration.curve,
            "warnings": list(_find_range_problems(measurement, calibration)),
        }
        if measurement.is_chip:
            robots[robot_id]["max_distance"] = round(compute_chip_distance(ball_speed), 2)
    return {"robots": robots, "failures": procedure.failures, "warnings": []}


def store_latency(
    procedure: CalibrationProcedure[LatencyMeasurement], store: CalibrationStore
) -> tuple[dict[str, Any], dict[int, LatencyFit]]:
    """Store the median of the robots' latencies. Return the report, and each robot's fit."""
    fits = _fit_robots(procedure, LatencyMeasurement.fit_latency)
    latencies_s = {robot_id: round(fit.latency_s, 4) for robot_id, fit in fits.items()}
    latency_s, warnings = None, []
    if values := list(latencies_s.values()):
        latency_s = round(statistics.median(values), 4)
        store.save_latency(measured_s=latency_s)
        if max(values) - min(values) > _MAX_LATENCY_SPREAD_S:
            warnings.append("the robots' latencies differ: tune the slow ones with `golazo sysid`")
    robots = {
        robot_id: {
            "duration_s": round(procedure.durations_s[robot_id], 1),
            "latency_s": value,
            "warnings": [],
        }
        for robot_id, value in latencies_s.items()
    }
    return {
        "latency_s": latency_s,
        "robots": robots,
        "failures": procedure.failures,
        "warnings": warnings,
    }, fits


def _fit_robots[M: Measurement, T](procedure: CalibrationProcedure[M], fit: Callable[[M], T]) -> dict[int, T]:
    """Return the result of `fit` by robot id. The robots without one are added to `procedure.failures`."""
    results = {}
    for robot_id, measurement in procedure.measurements.items():
        try:
            results[robot_id] = fit(measurement)
        except CalibrationError as error:
            procedure.failures[robot_id] = str(error)
    procedure.failures |= dict.fromkeys(procedure.pending_ids, "the calibration was ended before it finished")
    return results


def _find_range_problems(measurement: KickMeasurement, calibration: KickerCalibration) -> Iterator[str]:
    sent_speed, ball_speed = calibration.curve[-1]
    requested_speed, safe_speed = measurement.requested_max_speed, measurement.safe_max_speed or 0.0

    def format_speed(speed: float) -> str:
        return f"{compute_chip_distance(speed):.1f} m" if measurement.is_chip else f"{speed:.1f} m/s"

    if safe_speed < _MIN_RANGE_FRACTION * requested_speed:
        yield (
            f"the area allows only {format_speed(safe_speed)}, and harder kicks are extrapolated:"
            " enlarge practice.area, or extend it to a wall"
        )
    if ball_speed < _MIN_RANGE_FRACTION * safe_speed:
        effort = f"{'chip' if measurement.is_chip else 'kick'}_effort"
        remedy = (
            f"multiply its parameter {effort} by {sent_speed / ball_speed:.2f}, and calibrate again"
            if sent_speed > _MIN_RANGE_FRACTION * MAX_SENT_SPEED_M_S
            else "a higher command has no effect, so check its kicker"
        )
        yield f"it reaches only {format_speed(ball_speed)} of {format_speed(requested_speed)}: {remedy}"
