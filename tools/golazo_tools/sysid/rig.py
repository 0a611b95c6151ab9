"""A real or simulated robot under test, commanded once per frame and sampled at every control tick."""

import cmath
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from golazo.model.arrays import FloatArray, Table
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A
from golazo.model.geometry import ZERO, Vec
from golazo.model.kinematics import WheelGeometry
from golazo.model.settings.robot import RobotDescription
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.realism import PERFECT
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.simulator.state import TICK_S

FRAME_PERIOD_S = 1 / 60  # command period, as in a match


@dataclass
class Odometry:
    """Pose and velocity from wheel speeds, in the robot's frame at the start of the recording."""

    geometry: WheelGeometry
    position: complex = 0j
    heading: float = 0.0
    velocity: complex = 0j
    angular_velocity: float = 0.0

    def integrate_speeds(self, speeds: Table) -> None:
        forward, left, self.angular_velocity = self.geometry.to_body @ speeds.mean(axis=0)
        duration_s = len(speeds) * TICK_S
        self.velocity = complex(forward, left) * cmath.rect(
            1, self.heading + self.angular_velocity * duration_s / 2
        )
        self.position += self.velocity * duration_s
        self.heading += self.angular_velocity * duration_s


class Recording:
    """Duties in %, wheel speeds in rad/s and the odometry path of one trial."""

    def __init__(self, start_time: float, geometry: WheelGeometry) -> None:
        self.start_time = start_time
        self.odometry = Odometry(geometry)
        self.path = [0j]
        self._blocks: list[Table] = [np.empty((0, 2 * WHEELS))]

    def add_samples(self, duties: Table, speeds: Table) -> None:
        """Append one row per tick and update the odometry. A lost tick has NaN `speeds`."""
        self._blocks.append(np.hstack([duties, speeds]))
        if len(valid_speeds := speeds[~np.isnan(speeds[:, 0])]):
            self.odometry.integrate_speeds(valid_speeds)
            self.path.append(self.odometry.position)

    @property
    def duties(self) -> Table:
        return np.vstack(self._blocks)[:, :WHEELS]

    @property
    def speeds(self) -> Table:
        return np.vstack(self._blocks)[:, WHEELS:]


class Rig(ABC):
    description: RobotDescription
    battery_v: float
    winding_temperature_c: float  # maximum over the four windings

    @abstractmethod
    def get_time(self) -> float:
        """Return the rig's clock time in seconds."""

    @abstractmethod
    def set_velocity(self, forward: float = 0.0, left: float = 0.0, spin: float = 0.0) -> None:
        """Command a body velocity under closed-loop wheel speed control, in m/s and rad/s."""

    @abstractmethod
    def set_duties(self, duties: Sequence[float] | FloatArray) -> None:
        """Apply open-loop `duties`, in %."""

    @abstractmethod
    def _wait_and_record(self, duration_s: float, recording: Recording) -> None:
        """Wait for `duration_s`, and append the samples of that interval to `recording`."""

    def _start_recording(self) -> None:  # noqa: B027
        pass

    def _finish_recording(self, recording: Recording) -> None:  # noqa: B027
        pass

    @contextmanager
    def record_samples(self) -> Iterator[Recording]:
        """Yield a new recording. On any exit the motors stop, and the recording keeps its samples."""
        try:
            self._start_recording()
            recording = Recording(self.get_time(), self.description.geometry)
            yield recording
        finally:
            self.set_velocity()
        self._finish_recording(recording)

    def iterate_frames(self, recording: Recording, duration_s: float = math.inf) -> Iterator[float]:
        """Yield the elapsed seconds at the start of each frame. The caller sends one command per frame."""
        start_time = self.get_time()
        while (elapsed := self.get_time() - start_time) < duration_s - TICK_S:
            yield elapsed
            elapsed = self.get_time() - start_time
            self._wait_and_record(
                FRAME_PERIOD_S * (math.floor((elapsed + TICK_S) / FRAME_PERIOD_S) + 1) - elapsed, recording
            )


class SimulatedRig(Rig):
    """A simulated robot under the firmware's controller. It records true speeds, without encoder error."""

    def __init__(self, spec: RobotSpec, *, suspended: bool = False) -> None:
        self.simulator = Simulator(FIELD_A, seed=0, realism=PERFECT._replace(frame_rate=1.0), robot=spec)
        self.simulator.place_ball(Vec(-FIELD_A.half_length, FIELD_A.half_width))
        self.simulator.place_robot(Color.BLUE, 0, ZERO)
        self.pins = self.simulator.pins(Color.BLUE, 0, take_over=False)
        self.pins.suspended = suspended
        self.description = spec.description
        self.battery_v, self.winding_temperature_c = (
            spec.battery,
            self.simulator.get_winding_temperature(Color.BLUE, 0),
        )

    def get_time(self) -> float:
        return self.simulator.time

    def set_velocity(self, forward: float = 0.0, left: float = 0.0, spin: float = 0.0) -> None:
        self.pins.is_pin_controlled = False
        self.simulator.command(Color.BLUE, [RobotCommand(0, forward, left, spin)])

    def set_duties(self, duties: Sequence[float] | FloatArray) -> None:
        self.pins.is_pin_controlled = True
        self.pins.duty[:], self.pins.brake[:] = np.divide(duties, 100), False

    def _wait_and_record(self, duration_s: float, recording: Recording) -> None:
        duties, speeds = np.empty((2, round(duration_s / TICK_S), WHEELS))
        for tick in range(len(speeds)):
            speeds[tick] = self.pins.wheel_speeds
            self.simulator.advance(TICK_S)
            duties[tick] = self.pins.duty
        recording.add_samples(100 * duties, speeds)
        self.winding_temperature_c = self.simulator.get_winding_temperature(Color.BLUE, 0)
