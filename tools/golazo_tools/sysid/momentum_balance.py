"""The momentum balance of a robot over short windows of its telemetry.

Reports are too sparse to simulate the wheels between them. Instead, the change of the robot's momentum in a
window, from the encoders, is compared with the impulse of its motors, from the duties.
"""

import numpy as np
from scipy import sparse

from golazo.model.arrays import FloatArray, Table
from golazo.model.settings.robot import RobotDescription
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.drive_reports import DriveReports
from golazo_tools.sysid.match_telemetry import RobotSeries

_WINDOW_S = 0.3
_MAX_REPORT_INTERVAL_S = 0.16
_MIN_RIM_SPEED_M_S = 0.15  # RMS; static friction holds a slower robot with an unknown force
_MAX_SLIP_M_S = 0.06  # rim speed that no body velocity explains
_MAX_TRACKING_ERROR_M_S = 0.4  # RMS rim speed against the command; more is a collision
_MIN_FRAME_PERIOD_S = 0.002
_COMMAND_LAG_COUNT = 3
_FRICTION_FADE_RAD_S = 1.0  # about the noise of a reported speed


class MomentumBalance:
    """The windows in which a robot drives freely. Results have one row per window and one column per axis.

    Attributes:
        start_times: The time of each window's first report, in seconds.
        durations_s: The time from each window's first to its last report.
    """

    def __init__(self, series: RobotSeries, reports: DriveReports, description: RobotDescription) -> None:
        self._series, self._reports, self._geometry = series, reports, description.geometry
        times, geometry = reports.times, self._geometry
        self._velocities = reports.speeds @ geometry.to_body.T
        bounds = np.flatnonzero(np.diff(times // _WINDOW_S, prepend=-np.inf))
        starts, ends = bounds[:-1], bounds[1:]
        interval_windows = np.repeat(np.arange(len(starts)), ends - starts)
        intervals_s = np.diff(times)[: len(interval_windows)]
        first_reports = np.arange(len(intervals_s))
        integrals = sparse.csr_array(  # by the trapezoidal rule
            (
                np.tile(intervals_s / 2, 2),
                (np.tile(interval_windows, 2), np.concatenate([first_reports, first_reports + 1])),
            ),
            shape=(len(starts), len(times)),
        )
        durations_s = times[ends] - times[starts]

        def compute_rms(wheel_speeds: Table) -> FloatArray:
            mean_squares = integrals @ np.square(wheel_speeds * geometry.radius).mean(axis=1) / durations_s
            return np.asarray(np.sqrt(mean_squares))

        commanded = reports.get_commanded_speeds(series, geometry)
        is_usable = (
            (np.bincount(interval_windows, intervals_s > _MAX_REPORT_INTERVAL_S, len(starts)) == 0)
            & (compute_rms(reports.speeds) > _MIN_RIM_SPEED_M_S)
            & (compute_rms(reports.speeds - self._velocities @ geometry.to_wheels.T) < _MAX_SLIP_M_S)
            & (compute_rms(reports.speeds - commanded) < _MAX_TRACKING_ERROR_M_S)
        )
        self._integrals = integrals[np.flatnonzero(is_usable)]
        self.start_times, self.durations_s = times[starts[is_usable]], durations_s[is_usable]
        self._starts, self._ends = starts[is_usable], ends[is_usable]
        self._velocity_changes = self._velocities[self._ends] - self._velocities[self._starts]
        forward, left, spin = self._velocities.T
        axis_weights = np.array([1, 1, geometry.distance**2])
        ground_speeds = np.sqrt(np.square(self._velocities) @ axis_weights)[:, None]
        self._frame_rotation = self._integrals @ np.column_stack([-spin * left, spin * forward, 0 * spin])
        self._displacements = self._integrals @ (self._velocities * axis_weights)
        self._directions = self._integrals @ (self._velocities * axis_weights / (ground_speeds + 1e-2))
        self._wheel_angles = self._integrals @ reports.speeds
        self._wheel_directions = self._integrals @ np.tanh(reports.speeds / _FRICTION_FADE_RAD_S)

    def compute_sampling_errors(self) -> Table:
        """Return the error with which the reports' times would sample the commanded acceleration.

        The duties follow each frame's command, but only some frames have a report. A robot that is polled
        later in its frame has also accelerated for longer. These columns, six for each command that a report
        may follow, are known exactly and explain part of the balance's error.
        """
        series = self._series
        periods_s = np.diff(series.command_times, prepend=-np.inf).clip(_MIN_FRAME_PERIOD_S)[:, None]
        accelerations = np.diff(series.velocities, axis=0, prepend=series.velocities[:1]) / periods_s
        latest = np.searchsorted(series.command_times, self._reports.times - _MIN_FRAME_PERIOD_S) - 1
        columns = []
        for lag in range(_COMMAND_LAG_COUNT):
            indices = np.maximum(latest - lag, 0)
            midpoints = (series.velocities[indices] + series.velocities[np.maximum(indices - 1, 0)]) / 2
            changes = midpoints[self._ends] - midpoints[self._starts]
            columns.append(self._integrals @ accelerations[indices] - changes)
            offsets = accelerations[indices] * self._reports.arrival_indices[:, None]
            columns.append(offsets[self._ends] - offsets[self._starts])
        return np.hstack(columns)

    def compute_momentum_changes(self, spec: RobotSpec) -> Table:
        """Return the change of momentum of body and wheels: in N·s forward and left, and in N·m·s."""
        to_wheels, inertias = self._geometry.to_wheels, np.array([motor.inertia for motor in spec.motors])
        inertia = np.diag([spec.mass, spec.mass, spec.yaw_inertia]) + to_wheels.T * inertias @ to_wheels
        changes: Table = self._velocity_changes @ inertia + spec.mass * self._frame_rotation
        return changes

    def compute_impulses(self, spec: RobotSpec, currents: Table, delay_s: float) -> Table:
        """Return the impulse of the motors of `spec`, less friction, in the units of the momentum.

        `currents` has a row per report. `delay_s` is the small lag of the speeds behind the duties.
        """
        charges = self._integrals @ currents - delay_s * (currents[self._ends] - currents[self._starts])
        torque_constants, frictions, drags = np.array(
            [(motor.torque_constant, motor.friction, motor.drag) for motor in spec.motors]
        ).T
        wheel_impulses = (
            torque_constants * charges - frictions * self._wheel_directions - drags * self._wheel_angles
        )
        carpet_impulses = spec.carpet_friction * self._directions + spec.carpet_drag * self._displacements
        impulses: Table = wheel_impulses @ self._geometry.to_wheels - carpet_impulses
        return impulses
