"""Nested model structures of one motor, from duty in % to speed in rad/s."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.jit import kernel


class ModelKind(StrEnum):
    TRANSFER_FUNCTION = "transfer function"
    DEAD_ZONE = "dead zone"
    COASTING = "coasting"
    IDLE_BRAKING = "idle braking"


class MotorModel(NamedTuple):
    """Parameters of one motor. The field names are `--json` keys."""

    gain: float  # rad/s per %
    time_constant: float  # s
    delay: float = 0.0  # s
    dead_zone: float = 0.0  # breakaway duty in %: the driver's dead zone plus friction
    friction: float = 0.0  # Coulomb deceleration, in rad/s²
    drag: float = 0.0  # viscous deceleration, in rad/s² per rad/s
    idle_braking: float = 0.0  # additional rad/s² per rad/s above `idle_speed`, at a duty near zero
    idle_speed: float = 0.0  # rad/s


FREE_PARAMETER_COUNTS = {
    ModelKind.TRANSFER_FUNCTION: 3,
    ModelKind.DEAD_ZONE: 4,
    ModelKind.COASTING: 6,
    ModelKind.IDLE_BRAKING: 8,
}


def has_coasting(kind: ModelKind) -> bool:
    """Return whether, in `kind`, a wheel above the steady-state speed of its duty coasts without braking."""
    return kind in (ModelKind.COASTING, ModelKind.IDLE_BRAKING)


def compute_driver_dead_zone(model: MotorModel) -> float:
    """Return the part of `model.dead_zone` that friction does not explain, in %."""
    return max(0.0, model.dead_zone - model.friction * model.time_constant / model.gain)


def predict_speeds(
    kind: ModelKind,
    model: MotorModel,
    duties: FloatArray,
    initial_speed: float,
    period: float,
    idle_threshold: float | None = None,
) -> FloatArray:
    """Return the free-run simulation of `model` for `duties`, in rad/s.

    The driver idles at duties up to `idle_threshold` in %, which defaults to its dead zone.
    """
    speeds, dead_zone = np.empty_like(duties), compute_driver_dead_zone(model)
    _simulate_motor(
        model,
        has_coasting(kind),
        dead_zone,
        dead_zone if idle_threshold is None else idle_threshold,
        duties,
        initial_speed,
        period,
        speeds,
    )
    return speeds


@kernel
def _simulate_motor(
    model: MotorModel,
    has_coasting: bool,
    dead_zone: float,
    idle_threshold: float,
    duties: FloatArray,
    initial_speed: float,
    period: float,
    out: FloatArray,
) -> None:
    """Write the simulated speeds to `out`, with `model.delay` applied by linear interpolation."""
    step_fraction = 1 - math.exp(-period / model.time_constant)
    friction = model.friction * model.time_constant * step_fraction
    drag, idle_braking = 1 - math.exp(-period * model.drag), 1 - math.exp(-period * model.idle_braking)
    speed = initial_speed
    for row in range(len(duties)):
        out[row] = speed
        sign, effective_duty = math.copysign(1.0, duties[row]), abs(duties[row]) - dead_zone
        speed_change = (sign * model.gain * max(effective_duty, 0.0) - speed) * step_fraction
        if has_coasting and abs(duties[row]) <= idle_threshold:
            excess_speed = math.copysign(max(0.0, abs(speed) - model.idle_speed), speed)
            speed_change = -drag * speed - idle_braking * excess_speed
        elif has_coasting:
            speed_change = sign * max(sign * speed_change, -sign * drag * speed)
        speed += speed_change
        speed -= max(-friction, min(speed, friction))
    delay_samples = math.floor(model.delay / period)
    delay_fraction = model.delay / period - delay_samples
    for row in range(len(out) - 1, -1, -1):
        out[row] = (1 - delay_fraction) * out[max(0, row - delay_samples)] + delay_fraction * out[
            max(0, row - delay_samples - 1)
        ]
