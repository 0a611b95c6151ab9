"""A rig for a robot on a serial port, connected directly or through a base station."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.errors import UserError
from golazo.radio.connection import Connection
from golazo.radio.remote_robot import RemoteRobot, describe_other_host
from golazo.radio.sampling import Samples
from golazo.radio.telemetry import Telemetry
from golazo_firmware.parameters import NAMES
from golazo_firmware.robot.wheel_control import FULL_DUTY, PARAMETER_COUNT
from golazo_protocol import faults
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.derivation import compute_speed_per_count
from golazo_tools.simulator.state import TICK_S
from golazo_tools.sysid.rig import Recording, Rig

_TELEMETRY_PERIOD_S = 0.5  # between telemetry requests
_MAX_EMPTY_FRAMES = 15  # consecutive frames without samples, after which the position is unknown
_MIN_REAL_TIME_FACTOR = 0.98  # a virtual board on a loaded computer runs slower than real time
_log = logging.getLogger(__name__)
_STOPPING_FAULTS = frozenset(faults.get_fault_names(faults.STOP_WHEELS))


class SerialRig(Rig):
    def __init__(self, robot: RemoteRobot) -> None:
        self._robot = robot
        self.name = f"robot {robot.id}"
        self._next_tick = self._empty_frame_count = 0
        self._is_open_loop = False
        self._check_health(robot.require_exclusive_control())
        self.robot_id, self.description = robot.id, robot.description

    def get_time(self) -> float:
        return self._robot.get_time()

    def set_velocity(self, forward: float = 0.0, left: float = 0.0, spin: float = 0.0) -> None:
        self._is_open_loop = False
        self._robot.set_velocity(forward, left, spin)

    def set_duties(self, duties: Sequence[float] | FloatArray) -> None:
        self._is_open_loop = True
        self._robot.set_duties([round(duty * FULL_DUTY / 100) for duty in duties])

    def read_parameters(self) -> tuple[int, ...]:
        return tuple(self._robot.get_parameter(index) for index in range(PARAMETER_COUNT))

    def write_parameters(self, values: Sequence[int], *, save: bool) -> None:
        """Write `values` and verify them by reading back. Without `save`, they last until power-off."""
        self._robot.update_parameters(dict(enumerate(values)), save=save)
        for name, value, stored in zip(NAMES, values, self.read_parameters(), strict=False):
            if stored != value:
                raise UserError(
                    f"{name} reads back as {stored}, expected {value}: restart the robot and try again"
                )

    def _start_recording(self) -> None:
        self._check_health(self._robot.require_exclusive_control())
        self.set_velocity()
        self._robot.start_sampling()
        self._next_tick = self._empty_frame_count = 0

    def _wait_and_record(self, duration_s: float, recording: Recording) -> None:
        deadline = self.get_time() + duration_s
        if self.get_time() - self._last_check_time > _TELEMETRY_PERIOD_S:
            self._robot.request_telemetry()  # non-blocking: missing samples reveal a disconnection
        self._robot.wait(deadline - self.get_time())
        if telemetry := self._robot.take_telemetry():
            self._check_health(telemetry)
        self._append_samples(self._robot.take_samples(), recording)
        if self._empty_frame_count > _MAX_EMPTY_FRAMES:
            raise UserError(
                f"{self.name} has stopped sending samples for {self._empty_frame_count} frames: "
                "check the cable or the radio"
            )

    def _finish_recording(self, recording: Recording) -> None:
        elapsed = self.get_time() - recording.start_time
        self._append_samples(self._robot.stop_sampling(), recording)
        self._robot.release_control()
        if (real_time_factor := self._next_tick * TICK_S / elapsed) < _MIN_REAL_TIME_FACTOR:
            _log.warning(
                "warning: %s ran at %.0f %% of real time, so timing results are inaccurate",
                self.name,
                100 * real_time_factor,
            )

    def _append_samples(self, samples: Samples, recording: Recording) -> None:
        """Append `samples` to `recording`, with NaN speeds for lost ticks."""
        self._empty_frame_count = 0 if len(samples.ticks) else self._empty_frame_count + 1
        if self._empty_frame_count:
            return
        rows = samples.ticks - self._next_tick
        speeds = np.full((rows[-1] + 1, WHEELS), np.nan)
        speeds[rows] = samples.counts * compute_speed_per_count(self.description)
        if self._is_open_loop:  # the firmware brakes on a command timeout, which no duty represents
            speeds[rows[samples.braking.all(axis=1) & samples.counts.any(axis=1)]] = np.nan
        hold_indices = np.maximum(np.searchsorted(rows, np.arange(len(speeds)), side="right") - 1, 0)
        recording.add_samples(samples.duties[hold_indices].astype(np.float64) * (100 / FULL_DUTY), speeds)
        self._next_tick += len(speeds)

    def _check_health(self, telemetry: Telemetry) -> None:
        """Update battery voltage and temperature. Raise `UserError` on a stopping fault or another host."""
        self._last_check_time = self.get_time()
        if telemetry.follows_other_host:
            raise UserError(describe_other_host(telemetry.id))
        self.battery_v, self.winding_temperature_c = telemetry.battery_v, max(telemetry.windings_c)
        if stopping_faults := sorted(_STOPPING_FAULTS.intersection(telemetry.faults)):
            raise UserError(f"{self.name} reports {', '.join(stopping_faults)}: run `golazo robot check`")


@contextmanager
def open_serial_rig(port: str, robot_id: int | None) -> Iterator[SerialRig]:
    with Connection(port) as connection, RemoteRobot(connection, robot_id) as robot:
        yield SerialRig(robot)
