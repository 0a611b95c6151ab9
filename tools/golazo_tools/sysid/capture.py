"""The open-loop experiment: a seeded multi-level pseudo-random sequence of duties."""

import cmath
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.errors import UserError
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.motor import derive_motor
from golazo_tools.simulator.state import TICK_S
from golazo_tools.sysid.log import MotorLog, Mount
from golazo_tools.sysid.mechanics import Axis
from golazo_tools.sysid.rig import Odometry, Recording, Rig

type ProgressCallback = Callable[[str, int, int], None]  # activity, completed step count, total step count

_HOLD_RANGE_S = (0.4, 0.8)  # per level: three to six time constants of a suspended wheel
_MAX_DUTY_PERCENT = {Mount.SUSPENDED: 35.0, Mount.FLOOR: 24.0}  # a higher duty on the floor causes wheel slip
_MAX_SCALED_DUTY_PERCENT = 80.0
_MAX_FORCE_RATIO = 0.8  # wheel force over wheel load, at which a wheel slips
_MIN_DUTY_FRACTION = 0.2  # of the peak duty
_LEVELS_PER_AXIS = 4
_MIN_FORCE_SHARE = 0.2  # a wheel with a smaller share of an axis's force is not driven
_DECELERATION_M_S2 = 1.2  # a deceleration that even weak motors reach
_LOOP_DELAY_S = 0.08  # from a measured movement until the resulting command takes effect
_BRAKING_RADIUS_FRACTION = 0.6  # of the usable radius
_MAX_ANGULAR_SPEED_RAD_S = 12.0
_STOPPED_SPEED_M_S, _STOPPED_ANGULAR_SPEED_RAD_S = 0.15, 1.5
_STOP_TIMEOUT_S = 3.0


@dataclass(frozen=True)
class Experiment:
    """Parameters of an open-loop excitation experiment."""

    mount: Mount
    level_count: int = 48
    seed: int = 0
    radius_m: float = 1.0  # maximum distance from the start position, on the floor
    max_duty_percent: float | None = None  # None selects the default for `mount`

    @property
    def peak_duty_percent(self) -> float:
        return self.max_duty_percent or _MAX_DUTY_PERCENT[self.mount]

    @property
    def instruction(self) -> str:
        if self.mount is Mount.SUSPENDED:
            return "Put the robot on a stand, with all four wheels in the air"
        return f"Put the robot on the floor, with {self.radius_m:g} m clear all around"

    def generate_sequence(self) -> list[tuple[float, float]]:
        """Return (duty in %, hold time in s) pairs. Training and held-out halves each span the duty range."""
        rng, duties = random.Random(self.seed), []
        for count in (self.level_count // 2, self.level_count - self.level_count // 2):
            duties += rng.sample(
                np.linspace(-self.peak_duty_percent, self.peak_duty_percent, count).tolist(), count
            )
        return [(duty, rng.uniform(*_HOLD_RANGE_S)) for duty in duties]


def capture_log(
    rig: Rig, experiment: Experiment, on_progress: ProgressCallback, on_log: Callable[[MotorLog], None]
) -> MotorLog:
    """Apply the excitation sequence of `experiment` to `rig` and return the log.

    `on_log` receives the log after the motors have stopped, even after Ctrl-C or a fault.
    """
    experiment = replace(
        experiment,
        max_duty_percent=experiment.max_duty_percent or _scale_duty(experiment.mount, rig.description),
    )
    recording, battery_voltages = Recording(0.0, rig.description.geometry), [rig.battery_v]
    try:
        with rig.record_samples() as recording:
            apply_level = (
                _apply_suspended_level if experiment.mount is Mount.SUSPENDED else _apply_floor_level
            )
            for level_index, (duty, hold_s) in enumerate(experiment.generate_sequence()):
                apply_level(rig, recording, experiment, level_index, duty, hold_s)
                battery_voltages.append(rig.battery_v)
                on_progress(f"capture, {experiment.mount}", level_index + 1, experiment.level_count)
            if experiment.mount is Mount.FLOOR:
                _stop_robot(rig, recording, experiment)
            open_loop_row_count = len(recording.duties)
    except BaseException:
        on_log(_build_log(recording, None, experiment, fmean(battery_voltages)))
        raise
    log = _build_log(recording, open_loop_row_count, experiment, fmean(battery_voltages))
    on_log(log)
    return log


def _scale_duty(mount: Mount, description: RobotDescription) -> float:
    """Return the peak duty in % that drives `description` as hard as the default drives the reference robot.

    That is the same current relative to the limit on a stand, and the same force relative to the weight on
    the floor. Friction takes its share first.
    """

    def compute_duties(robot: RobotDescription) -> tuple[float, float]:
        """Return the duty at which a wheel starts, and a duty that is proportional to the rest."""
        motor = derive_motor(robot)
        percent_per_amp = 100 * motor.resistance / robot.battery_v
        current = min(robot.current_limit, _MAX_FORCE_RATIO / robot.force_ratio_per_amp)
        return (
            100 * motor.dead_zone + motor.friction / motor.torque_constant * percent_per_amp,
            (current if mount is Mount.FLOOR else robot.current_limit) * percent_per_amp,
        )

    (offset, span), (reference_offset, reference_span) = map(
        compute_duties, (description, REFERENCE_DESCRIPTION)
    )
    duty = offset + (_MAX_DUTY_PERCENT[mount] - reference_offset) * span / reference_span
    return round(min(duty, _MAX_SCALED_DUTY_PERCENT), 6)


def _build_log(
    recording: Recording, row_count: int | None, experiment: Experiment, battery_v: float
) -> MotorLog:
    speeds = recording.speeds[:row_count]
    missing_count = int(np.isnan(speeds[:, 0]).sum())
    notes = (
        (f"{missing_count} samples were lost on the way: use the robot's own USB port",)
        if missing_count
        else ()
    )
    return MotorLog(TICK_S, recording.duties[:row_count], speeds, experiment.mount, battery_v, notes)


def _apply_suspended_level(
    rig: Rig, recording: Recording, _: Experiment, level_index: int, duty: float, hold_s: float
) -> None:
    for _time in rig.iterate_frames(recording, hold_s):
        rig.set_duties([duty] * WHEELS)


def _apply_floor_level(
    rig: Rig, recording: Recording, experiment: Experiment, level_index: int, duty: float, hold_s: float
) -> None:
    """Apply one level for `hold_s`. Levels cycle through the three axes, whose inertias differ."""
    axis, odometry = Axis((level_index // _LEVELS_PER_AXIS + Axis.TURNING) % len(Axis)), recording.odometry
    if level_index % _LEVELS_PER_AXIS == 0:
        _stop_robot(rig, recording, experiment)
    if axis is Axis.TURNING:
        should_reverse = (
            odometry.angular_velocity * duty > 0
            and abs(odometry.angular_velocity) > _MAX_ANGULAR_SPEED_RAD_S / 2
        )
    else:
        direction = cmath.rect(1, odometry.heading) * (1j if axis is Axis.SIDEWAYS else 1)
        should_reverse = (
            _predict_stop_position(odometry) / direction
        ).real * duty > 0.1 * experiment.radius_m
    magnitude = experiment.peak_duty_percent * _avoid_dead_zone(
        np.array([abs(duty) / experiment.peak_duty_percent])
    )
    shares = odometry.geometry.force_distribution[axis]
    duties = (
        np.sign(shares)
        * (np.abs(shares) >= _MIN_FORCE_SHARE)
        * np.copysign(magnitude, -duty if should_reverse else duty)
    )
    for _time in rig.iterate_frames(recording, hold_s):
        _require_within_radius(odometry, experiment)
        stopping_radius = abs(_predict_stop_position(odometry))
        if stopping_radius > max(
            _BRAKING_RADIUS_FRACTION * (experiment.radius_m - ROBOT_RADIUS_M), abs(odometry.position) + 0.01
        ):
            _stop_robot(rig, recording, experiment)
            return
        exceeds_speed_limit = (
            abs(odometry.angular_velocity) > _MAX_ANGULAR_SPEED_RAD_S
            and odometry.angular_velocity * duties.sum() > 0
        )
        duties = duties * (not exceeds_speed_limit)
        rig.set_duties(duties)


def _avoid_dead_zone(fractions: FloatArray) -> FloatArray:
    """Map `fractions` of the peak duty to zero or to more than 0.5.

    The braking torque is discontinuous at the dead zone boundary, which degrades the fit.
    """
    return np.where(fractions < _MIN_DUTY_FRACTION, 0.0, (1 + fractions) / 2)


def _predict_stop_position(odometry: Odometry) -> complex:
    return odometry.position + odometry.velocity * (
        _LOOP_DELAY_S + abs(odometry.velocity) / (2 * _DECELERATION_M_S2)
    )


def _stop_robot(rig: Rig, recording: Recording, experiment: Experiment) -> None:
    """Brake the robot with open-loop duties, which need no tuned gains and add to the recorded data."""
    odometry = recording.odometry
    for _time in rig.iterate_frames(recording, _STOP_TIMEOUT_S):
        _require_within_radius(odometry, experiment)
        if (
            abs(odometry.velocity) < _STOPPED_SPEED_M_S
            and abs(odometry.angular_velocity) < _STOPPED_ANGULAR_SPEED_RAD_S
        ):
            return
        scaled_body_velocity = odometry.velocity / cmath.rect(
            _STOPPED_SPEED_M_S, odometry.heading + odometry.angular_velocity * _LOOP_DELAY_S / 2
        )
        wheel_forces: FloatArray = (
            -np.array(
                [
                    scaled_body_velocity.real,
                    scaled_body_velocity.imag,
                    odometry.angular_velocity / _STOPPED_ANGULAR_SPEED_RAD_S / 4,
                ]
            )
            @ odometry.geometry.force_distribution
        )
        fractions = np.abs(wheel_forces) / np.abs(wheel_forces).max()
        rig.set_duties(experiment.peak_duty_percent * np.sign(wheel_forces) * _avoid_dead_zone(fractions))
    raise UserError(
        f"the robot did not stop within {_STOP_TIMEOUT_S:g} s of braking: run `golazo robot check`"
    )


def _require_within_radius(odometry: Odometry, experiment: Experiment) -> None:
    if abs(odometry.position) > experiment.radius_m - ROBOT_RADIUS_M:
        raise UserError(
            f"the robot reached the boundary of --radius {experiment.radius_m:g} m: "
            "increase --radius or decrease --most-duty"
        )
