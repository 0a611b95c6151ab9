"""What `golazo calibrate` measured and what play learnt. Stored files and recordings hold these types.

The speed of a chip is the one at which `compute_chip_speed` gives its first hop, whatever its true angle.
"""

import math
from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from golazo.model.ball_model import CHIP_ANGLE_RAD, GRAVITY_M_S2
from golazo.model.settings.perception import MAX_LATENCY_S
from golazo.model.settings.section import Section

MAX_SENT_SPEED_M_S = 7.65  # the largest value of a radio packet
type Speed = Annotated[float, Field(gt=0, le=20)]  # m/s
type Latency = Annotated[float, Field(ge=0, le=MAX_LATENCY_S)]  # s


class SpeedPair(NamedTuple):
    sent_speed: Speed
    ball_speed: Speed


class Kicker(NamedTuple):
    """Identifies the flat kicker or the chipper of a robot."""

    robot_id: int
    is_chip: bool


type LearntKicks = dict[Kicker, tuple[SpeedPair, ...]]


class KickerCalibration(Section):
    """Between the points of `curve` the response is linear. Beyond them it is proportional."""

    curve: tuple[SpeedPair, ...] = ()  # empty for an uncalibrated kicker
    measured: tuple[SpeedPair, ...] = ()  # the kicks that `curve` was fitted to
    learnt: tuple[SpeedPair, ...] = ()  # recent kicks in play. `sent_speed` is the value before `curve`

    @field_validator("curve")
    @classmethod
    def _validate_curve(cls, curve: tuple[SpeedPair, ...]) -> tuple[SpeedPair, ...]:
        if any(low >= high for points in pairwise(curve) for low, high in zip(*points, strict=True)):
            raise ValueError("should have increasing speeds")
        return curve

    def compute_ball_speed(self, sent_speed: float) -> float:
        return _interpolate(sent_speed, *zip(*self.curve, strict=True)) if self.curve else sent_speed

    def compute_sent_speed(self, ball_speed: float) -> float:
        return _interpolate(ball_speed, *[*zip(*self.curve, strict=True)][::-1]) if self.curve else ball_speed


class RobotCalibration(Section):
    kick: KickerCalibration = KickerCalibration()
    chip: KickerCalibration = KickerCalibration()

    def get_kicker(self, is_chip: bool) -> KickerCalibration:
        return self.chip if is_chip else self.kick

    def replace_kicker(self, is_chip: bool, kicker: KickerCalibration) -> RobotCalibration:
        return self.model_copy(update={"chip" if is_chip else "kick": kicker})


class LatencyCalibration(Section):
    measured_s: Latency | None = None
    learnt_s: Latency | None = None

    @property
    def initial_s(self) -> float | None:
        """The initial estimate of a run, or None to use that of the settings."""
        return self.learnt_s if self.measured_s is None else self.measured_s


class Calibration(Section):
    """The calibration of one venue."""

    robots: dict[int, RobotCalibration] = Field(default={})  # by id
    latency: LatencyCalibration = LatencyCalibration()


NO_CALIBRATION = Calibration()


def _interpolate(x: float, xs: tuple[float, ...], ys: tuple[float, ...]) -> float:
    return x * ys[-1] / xs[-1] if x > xs[-1] else float(np.interp(x, (0.0, *xs), (0.0, *ys)))


def compute_chip_distance(speed: float) -> float:
    """Return the first hop in metres of a chip at `speed` m/s: the inverse of `compute_chip_speed`."""
    return speed**2 * math.sin(2 * CHIP_ANGLE_RAD) / GRAVITY_M_S2
