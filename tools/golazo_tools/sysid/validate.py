"""Closed-loop trials on the floor: the paper's two experiments, a step and a ramp."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from golazo.model.arrays import FloatArray, Table
from golazo.model.errors import UserError
from golazo_tools.simulator.state import TICK_S
from golazo_tools.sysid.capture import ProgressCallback
from golazo_tools.sysid.mechanics import Axis
from golazo_tools.sysid.rig import Recording, Rig

PLACEMENT_INSTRUCTION = (
    "Put the robot on the floor, with 2.3 m clear ahead and to its left, and 0.8 m behind and to its right"
)
STEP_RAD_S = 20.0  # of the fastest wheel
SETTLING_BAND = 0.05  # fraction of the step
ACCELERATION_M_S2 = 3.0
SQUARE_SIDE_M = 1.5
SQUARE_SPEEDS_M_S = (0.5, 2.0)
REFERENCE_COUNT, REFERENCE_HOLD_S = 20, 3.0
_MAX_REFERENCE_RAD_S = 30.0  # wheel speed at which the robot rotates twice per second
_MIN_SCORED_SPEED_FRACTION = 0.5  # of the fastest wheel: a slower one has mostly quantization error
_STEP_HOLD_S = 0.7
_RAMP_DURATION_S, _LAG_START_TIME_S = 0.5, 0.1  # the lag is averaged from the start time to the end
_REST_TIME_S, _SETTLING_TIME_S = 0.4, 0.5
_FILTER_WINDOW_TICKS = 9  # one encoder count per tick is 8 % of the step
_MAX_DEVIATION_M = 0.75  # beyond the nominal extent of a trial

type VelocityProfile = Callable[[float], FloatArray]  # time in s to forward, left and angular velocity


class PathDeviationError(UserError):
    """The robot exceeded the permitted distance from the start of a trial."""


@dataclass(frozen=True)
class TransientResponse:
    """Worst-case step and ramp metrics over the axes. The field names are `--json` keys."""

    settling_s: float
    overshoot_percent: float
    ramp_lag_s: float

    @property
    def has_settled(self) -> bool:
        return self.settling_s < _STEP_HOLD_S - 2 * _FILTER_WINDOW_TICKS * TICK_S


@dataclass(frozen=True)
class SpeedTracking:
    references: FloatArray  # rad/s, one row per tick
    speeds: Table

    @property
    def rms_error(self) -> float:
        """The RMS wheel speed error in rad/s, excluding `_SETTLING_TIME_S` after each reference step."""
        settling_ticks = round(_SETTLING_TIME_S / TICK_S)
        is_settled = self.references[settling_ticks:] == self.references[:-settling_ticks]
        return float(
            np.sqrt(np.mean((self.speeds - self.references[:, None])[settling_ticks:][is_settled] ** 2))
        )


@dataclass(frozen=True)
class ValidationResult:
    response: TransientResponse
    tracking: SpeedTracking
    square_paths: dict[float, NDArray[np.complex128]]  # the path at each speed
    temperatures: list[tuple[float, float]]  # time in s, and maximum winding temperature in °C

    def as_dict(self) -> dict[str, Any]:
        return vars(self.response) | {
            "speed_error_rad_s": self.tracking.rms_error,
            "square_error_mm": {
                f"{speed:g}": 1000 * compute_square_error(path) for speed, path in self.square_paths.items()
            },
            "hottest_winding_c": max(temperature_c for _, temperature_c in self.temperatures),
        }


def run_validation(rig: Rig, on_progress: ProgressCallback, title: str, seed: int = 0) -> ValidationResult:
    """Run the step, ramp, square and speed tracking trials on `rig`. `seed` orders the reference speeds."""
    start_time, temperatures, step_count = (
        rig.get_time(),
        [(0.0, rig.winding_temperature_c)],
        1 + len(SQUARE_SPEEDS_M_S) + REFERENCE_COUNT,
    )

    def complete_step() -> None:
        temperatures.append((rig.get_time() - start_time, rig.winding_temperature_c))
        on_progress(title, len(temperatures) - 1, step_count)

    response, square_paths = measure_transient_response(rig), {}
    complete_step()
    for speed in SQUARE_SPEEDS_M_S:
        square_paths[speed] = drive_square(rig, speed)
        complete_step()
    return ValidationResult(
        response, measure_speed_tracking(rig, seed, complete_step), square_paths, temperatures
    )


def measure_transient_response(rig: Rig) -> TransientResponse:
    """Return the worst step response of the three axes, and the worst ramp lag of the two linear axes."""
    settling_s, overshoot_percent = np.max([_measure_step(rig, axis) for axis in Axis], axis=0).tolist()
    return TransientResponse(
        settling_s,
        overshoot_percent,
        max(_measure_ramp_lag(rig, axis) for axis in (Axis.FORWARD, Axis.SIDEWAYS)),
    )


def _follow_profile(
    rig: Rig, recording: Recording, velocity: VelocityProfile, duration_s: float, extent_m: float
) -> None:
    """Command `velocity` for `duration_s`. Raise `PathDeviationError` if the robot leaves the test area."""
    for time in rig.iterate_frames(recording, duration_s):
        if abs(recording.odometry.position) > extent_m + _MAX_DEVIATION_M:
            raise PathDeviationError(
                f"the robot is more than {extent_m + _MAX_DEVIATION_M:.2f} m from its start position, "
                "so its gains are unsafe: tune it first"
            )
        rig.set_velocity(*velocity(time).tolist())


def _drive_round_trip(rig: Rig, axis: Axis, speed: Callable[[float], float], duration_s: float) -> Table:
    """Drive the profile `speed` along `axis` and back. Return the outbound wheel speeds, filtered."""
    axis_vector = np.eye(len(Axis))[axis]
    with rig.record_samples() as recording:
        for direction in (axis_vector, -axis_vector):
            _follow_profile(
                rig,
                recording,
                lambda time, direction=direction: direction * speed(time),  # type: ignore[misc]
                duration_s + _REST_TIME_S,
                extent_m=1.0,
            )
    return _filter_speeds(recording.speeds)[: round(duration_s / TICK_S)]


def _filter_speeds(speeds: Table) -> Table:
    """Return `speeds` with missing samples interpolated and a moving average applied."""
    is_valid = ~np.isnan(speeds[:, 0])
    ticks = np.arange(len(speeds))
    interpolated = np.column_stack(
        [np.interp(ticks, ticks[is_valid], column[is_valid]) for column in speeds.T]
    )
    return uniform_filter1d(interpolated, _FILTER_WINDOW_TICKS, axis=0, mode="nearest")


def _measure_step(rig: Rig, axis: Axis) -> tuple[float, float]:
    """Return the settling time in seconds and the overshoot in % of a step along `axis`."""
    wheel_gains = rig.description.geometry.to_wheels[:, axis]
    amplitude = STEP_RAD_S / np.abs(wheel_gains).max()
    speeds = _drive_round_trip(rig, axis, lambda time: amplitude * (time < _STEP_HOLD_S), _STEP_HOLD_S)[
        :-_FILTER_WINDOW_TICKS
    ]
    is_scored = np.abs(wheel_gains) >= _MIN_SCORED_SPEED_FRACTION * np.abs(wheel_gains).max()
    relative_errors = speeds[:, is_scored] / (amplitude * wheel_gains[is_scored]) - 1
    unsettled_ticks = np.flatnonzero(np.abs(relative_errors).max(axis=1) > SETTLING_BAND)
    return float(unsettled_ticks.max(initial=0) + 1) * TICK_S, 100 * max(0.0, float(relative_errors.max()))


def _measure_ramp_lag(rig: Rig, axis: Axis) -> float:
    """Return the mean lag in seconds behind a velocity ramp along `axis`."""
    peak_speed = ACCELERATION_M_S2 * _RAMP_DURATION_S
    wheel_speeds = _drive_round_trip(
        rig, axis, _plan_trapezoid(peak_speed * _RAMP_DURATION_S, peak_speed)[0], 2 * _RAMP_DURATION_S
    )
    ticks = np.arange(round(_LAG_START_TIME_S / TICK_S), round(_RAMP_DURATION_S / TICK_S))
    return float(
        np.mean(
            ticks * TICK_S - wheel_speeds[ticks] @ rig.description.geometry.to_body[axis] / ACCELERATION_M_S2
        )
    )


def _plan_trapezoid(distance: float, speed: float) -> tuple[Callable[[float], float], float]:
    """Return a rest-to-rest trapezoidal speed profile over `distance`, and its duration in seconds."""
    duration_s = distance / speed + speed / ACCELERATION_M_S2
    return lambda time: max(0.0, min(speed, ACCELERATION_M_S2 * min(time, duration_s - time))), duration_s


def drive_square(rig: Rig, speed: float) -> NDArray[np.complex128]:
    """Drive the square at `speed` in m/s, forward and then left, without vision. Return the odometry path."""
    profile, duration_s = _plan_trapezoid(SQUARE_SIDE_M, speed)
    directions = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, 0]], dtype=float)

    def compute_velocity(time: float) -> FloatArray:
        side_index, side_time = divmod(time, duration_s)
        direction: FloatArray = directions[min(int(side_index), len(directions) - 1)]
        return direction * profile(side_time)

    with rig.record_samples() as recording:
        _follow_profile(
            rig, recording, compute_velocity, 4 * duration_s + _REST_TIME_S, SQUARE_SIDE_M * math.sqrt(2)
        )
    return np.array(recording.path)


def compute_square_error(path: NDArray[np.complex128]) -> float:
    """Return the RMS distance in metres of `path` from the square's perimeter."""
    signed_distances = np.abs(np.array([path.real, path.imag]) - SQUARE_SIDE_M / 2) - SQUARE_SIDE_M / 2
    distances = np.where(
        (signed_distances > 0).all(axis=0), np.hypot(*signed_distances), signed_distances.max(axis=0)
    )
    return float(np.sqrt(np.mean(distances**2)))


def measure_speed_tracking(rig: Rig, seed: int, on_level_complete: Callable[[], None]) -> SpeedTracking:
    """Apply random reference speeds, equal on all wheels so that the robot rotates in place."""
    levels = np.linspace(-_MAX_REFERENCE_RAD_S, _MAX_REFERENCE_RAD_S, REFERENCE_COUNT).tolist()
    levels, step_times = random.Random(seed).sample(levels, REFERENCE_COUNT), []
    with rig.record_samples() as recording:
        for level in levels:
            step_times.append(rig.get_time() - recording.start_time)
            body_velocity = np.array([0, 0, level / rig.description.geometry.to_wheels[0, Axis.TURNING]])
            _follow_profile(
                rig,
                recording,
                lambda _, body_velocity=body_velocity: body_velocity,  # type: ignore[misc]
                REFERENCE_HOLD_S,
                extent_m=0.0,
            )
            on_level_complete()
        tick_count = round((rig.get_time() - recording.start_time) / TICK_S)
        _follow_profile(rig, recording, lambda _: np.zeros(3), _REST_TIME_S, extent_m=0.0)
    speeds = _filter_speeds(recording.speeds)[:tick_count]
    level_indices = np.searchsorted(step_times, np.arange(len(speeds)) * TICK_S, side="right") - 1
    return SpeedTracking(np.array(levels)[np.maximum(level_indices, 0)], speeds)
