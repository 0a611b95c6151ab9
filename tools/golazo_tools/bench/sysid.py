"""Benchmarks identification on real logs, and the full workflow on virtual boards with unknown motors."""

import cmath
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.settings import Settings
from golazo.model.settings.motion import MotionSettings
from golazo.model.snapshot import HEADING, X, Y
from golazo_firmware.robot import wheel_control
from golazo_tools.bench import Figure
from golazo_tools.bench._command import measure_cpu_time
from golazo_tools.simulator.robot_file import RobotModel
from golazo_tools.simulator.spec import REFERENCE_ROBOT, RobotSpec, random_robot
from golazo_tools.sysid.capture import Experiment, capture_log
from golazo_tools.sysid.fit import fit_motors, split_log
from golazo_tools.sysid.fit_result import FitResult
from golazo_tools.sysid.host_gains import simulate_point_to_point, tune_host_gains
from golazo_tools.sysid.identify import identify_robot
from golazo_tools.sysid.log import Mount
from golazo_tools.sysid.log_import import read_log
from golazo_tools.sysid.mechanics import Axis, compute_axis_time_constants, compute_motor_model
from golazo_tools.sysid.rig import Recording, SimulatedRig
from golazo_tools.sysid.thermal_simulation import MATCH_DURATION_S
from golazo_tools.sysid.tune import TuningSpec, tune_wheels
from golazo_tools.sysid.validate import (
    SQUARE_SPEEDS_M_S,
    compute_square_error,
    drive_square,
    measure_transient_response,
)
from golazo_tools.sysid.virtual import VirtualRig
from golazo_tools.testbench.bench import Bench

MOTOR_LOG_DIRECTORY = Path("../shared/data/motors")
LOG_PERIOD_S = 0.002
BOARD_COUNT = 5
GEAR_RATIO = 3.3


def measure() -> Iterator[Figure]:
    if MOTOR_LOG_DIRECTORY.is_dir():
        yield from _measure_real_logs()
    else:
        logging.getLogger(__name__).warning(
            "directory %s does not exist: skipping the real logs", MOTOR_LOG_DIRECTORY
        )
    results = [_measure_unknown_robot(seed) for seed in range(1, BOARD_COUNT + 1)]
    for figures in zip(*results, strict=True):
        yield max(figures, key=lambda figure: figure.value)
    for level_count in (30, 50, 400):
        with Bench(seed=1) as bench:
            fit, _ = _capture_and_identify(
                VirtualRig(bench, 1), Experiment(Mount.SUSPENDED, level_count), RobotModel()
            )
        name = f"{level_count} levels, {fit.log.duration:.0f} s"
        yield Figure(
            f"{name}: error in gain or time constant",
            _compute_parameter_errors(fit, random_robot(1)).max(),
            "%",
        )
        yield Figure(f"{name}: fit", fit.scores[fit.kind], "%")
    yield from _compare_wheel_gains()


def _compare_wheel_gains() -> Iterator[Figure]:
    """Compare tuned wheel gains with those for the same motors behind the paper's former 3.3:1 gearing."""
    tuned = tune_wheels(REFERENCE_ROBOT, TuningSpec())
    geared_parameters = list(tuned.drive_parameters)
    for index in (
        *range(wheel_control.KP, wheel_control.BACK_EMF),
        *range(wheel_control.WHEEL_INERTIA, wheel_control.RESISTANCE),
    ):
        geared_parameters[index] = round(geared_parameters[index] / GEAR_RATIO)
    detuned = replace(tuned, drive_parameters=tuple(geared_parameters))
    low_gain = tune_host_gains(Settings(), measure_transient_response(SimulatedRig(tuned)).ramp_lag_s)
    high_gain = Settings(motion=MotionSettings(position_p=15, position_d=0.6, heading_p=15, heading_d=0.6))
    medium_gain = Settings(motion=MotionSettings(position_p=9, position_d=0.3, heading_p=9, heading_d=0.3))
    for name, spec, settings in (
        ("detuned wheels, low-gain PID", detuned, low_gain),
        ("detuned wheels, medium-gain PID", detuned, medium_gain),
        ("detuned wheels, high-gain PID", detuned, high_gain),
        ("tuned wheels, low-gain PID", tuned, low_gain),
        ("tuned wheels, high-gain PID", tuned, high_gain),
    ):
        result = simulate_point_to_point(spec, settings, MATCH_DURATION_S)
        yield Figure(f"{name}: path error over 10 min", 1000 * result.path_error_m, "mm RMS")
        yield Figure(f"{name}: max. winding temperature", result.max_winding_temperature_c, "°C")


def _measure_real_logs() -> Iterator[Figure]:
    for mount, min_fit_percent in ((Mount.SUSPENDED, 87), (Mount.FLOOR, 60)):
        fit = fit_motors(*split_log(read_log(MOTOR_LOG_DIRECTORY / f"{mount}.csv", LOG_PERIOD_S), 30, 30))
        lowest_fit_percent = min(motor.fit_percent for motor in fit.motors)
        yield Figure(
            f"real log, {mount}: worst motor's fit, {fit.kind} model",
            lowest_fit_percent,
            "%",
            at_least=min_fit_percent,
        )
        yield Figure(
            f"real log, {mount}: first-order transfer function", fit.scores["transfer function"], "%"
        )
    yield Figure("real log, floor: drifts reported", len(fit.drift_warnings), "", at_least=1)
    with tempfile.TemporaryDirectory() as directory:
        excerpt_path = Path(directory, "minute.csv")
        excerpt_path.write_text(
            "\n".join(
                (MOTOR_LOG_DIRECTORY / "suspended.csv").read_text().splitlines()[: round(60 / LOG_PERIOD_S)]
            )
        )
        cpu_s = measure_cpu_time("sysid", "fit", excerpt_path, f"--period={LOG_PERIOD_S}")
    yield Figure("`sysid fit` of four motors and 60 s, from start to exit", cpu_s, "s", at_most=3)


class _GroundTruthBench(Bench):
    """A test bench that records the true wheel speeds at each tick."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed=seed)
        self.speeds: list[FloatArray] = []

    def _step(self) -> None:
        self.speeds.append(self.robots[0].pins.wheel_speeds.copy())
        super()._step()

    def get_true_pose(self) -> tuple[complex, float]:
        x, y, heading = self.simulator.truth().robots[0, [X, Y, HEADING]]
        return complex(x, y), heading


class _GroundTruthRig(VirtualRig):
    """A virtual rig that records ground truth in place of encoder samples if `records_truth` is set."""

    def __init__(self, bench: _GroundTruthBench, seed: int) -> None:
        super().__init__(bench, seed)
        self._bench, self.records_truth, self.max_distance_m = bench, False, 0.0

    def _start_recording(self) -> None:
        super()._start_recording()
        self._origin = self._bench.get_true_pose()
        self._bench.speeds.clear()

    def _wait_and_record(self, duration_s: float, recording: Recording) -> None:
        super()._wait_and_record(
            duration_s,
            Recording(recording.start_time, recording.odometry.geometry) if self.records_truth else recording,
        )
        position = (self._bench.get_true_pose()[0] - self._origin[0]) / cmath.rect(1, self._origin[1])
        self.max_distance_m = max(self.max_distance_m, abs(position))
        if self.records_truth:
            speeds = np.array(self._bench.speeds)
            recording.add_samples(np.zeros_like(speeds), speeds)
            recording.path[-1] = position
        self._bench.speeds.clear()

    def _finish_recording(self, recording: Recording) -> None:
        super()._finish_recording(
            Recording(recording.start_time, recording.odometry.geometry) if self.records_truth else recording
        )


def _capture_and_identify(
    rig: VirtualRig, experiment: Experiment, base: RobotModel
) -> tuple[FitResult, RobotModel]:
    rig.set_mount(experiment.mount)
    return identify_robot(*split_log(capture_log(rig, experiment, lambda *_: None, lambda _: None)), base)


def _compute_parameter_errors(fit: FitResult, truth: RobotSpec) -> FloatArray:
    """Return the largest relative errors of gain and time constant over the motors, in %."""
    axis = Axis.TURNING if fit.log.mount is Mount.FLOOR else None
    expected = np.array([compute_motor_model(truth, motor, axis)[:2] for motor in truth.motors])
    errors: FloatArray = 100 * np.abs([motor.model[:2] for motor in fit.motors] / expected - 1).max(axis=0)
    return errors


def _measure_unknown_robot(seed: int) -> list[Figure]:
    truth, model, errors = random_robot(seed), RobotModel(), []
    with _GroundTruthBench(seed) as bench:
        rig = _GroundTruthRig(bench, seed)
        for mount in Mount:
            fit, model = _capture_and_identify(rig, Experiment(mount, seed=seed), model)
            errors.append(_compute_parameter_errors(fit, truth))
        max_distance_m, rig.records_truth = rig.max_distance_m, True
        rig.write_parameters(tune_wheels(model.spec, TuningSpec()).drive_parameters, save=False)
        rig.set_mount(Mount.FLOOR)
        response = measure_transient_response(rig)
        slow_error_mm, fast_error_mm = (
            1000 * compute_square_error(drive_square(rig, speed)) for speed in SQUARE_SPEEDS_M_S
        )
    identified, expected = compute_axis_time_constants(model.spec), compute_axis_time_constants(truth)
    axis_error_percent = max(100 * abs(identified[axis] / expected[axis] - 1) for axis in expected)
    gain, time_constant = np.max(errors, axis=0)
    prefix = f"worst of {BOARD_COUNT} virtual boards"
    return [
        Figure(f"{prefix}: error in gain", gain, "%", at_most=5),
        Figure(
            f"{prefix}: error in time constant, suspended or any axis",
            max(time_constant, axis_error_percent),
            "%",
            at_most=5,
        ),
        Figure(
            f"{prefix}: centre's distance from the start of a 1 m capture", max_distance_m, "m", at_most=0.91
        ),
        Figure(
            f"{prefix}, tuned: settling of a 20 rad/s step", 1000 * response.settling_s, "ms", at_most=250
        ),
        Figure(f"{prefix}, tuned: overshoot", response.overshoot_percent, "%", at_most=5),
        Figure(f"{prefix}, tuned: lag on a 3 m/s² ramp", 1000 * response.ramp_lag_s, "ms", at_most=20),
        Figure(f"{prefix}, tuned: square at 0.5 m/s", slow_error_mm, "mm RMS", at_most=10),
        Figure(f"{prefix}, tuned: square at 2 m/s", fast_error_mm, "mm RMS"),
    ]
