"""Conversions between a robot's physical constants and the gains and time constants of its motors."""

from dataclasses import replace
from enum import IntEnum
from statistics import fmean

from golazo.model.arrays import FloatArray
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.spec import Motor, RobotSpec
from golazo_tools.sysid.models import MotorModel, compute_driver_dead_zone


class Axis(IntEnum):
    FORWARD = 0
    SIDEWAYS = 1
    TURNING = 2


def compute_body_inertias(spec: RobotSpec) -> FloatArray:
    """Return the body's inertia reflected to one wheel, in kg·m², for each axis."""
    return spec.description.geometry.reflect_inertias(spec.mass, spec.yaw_inertia)


def compute_motor_model(spec: RobotSpec, motor: Motor, axis: Axis | None = None) -> MotorModel:
    """Return the model of `motor` on the floor along `axis`, or suspended if `axis` is None."""
    inertia, drag, friction = motor.inertia, motor.drag, motor.friction
    if axis is not None:
        inertia += compute_body_inertias(spec)[axis]
        geometry = spec.description.geometry
        load_fraction = (
            1 / WHEELS if axis is Axis.TURNING else geometry.axis_norms[axis] ** 2 / geometry.radius**2
        )
        drag += spec.carpet_drag * geometry.radius**2 * load_fraction
        friction += spec.carpet_friction * geometry.radius * (load_fraction / WHEELS) ** 0.5
    damping = motor.torque_constant**2 / motor.resistance + drag
    torque_per_percent = motor.torque_constant * spec.battery / 100 / motor.resistance
    dead_zone = 100 * motor.dead_zone + friction / torque_per_percent
    values = (
        torque_per_percent / damping,
        inertia / damping,
        0.0,
        dead_zone,
        friction / inertia,
        drag / inertia,
    )
    return MotorModel(*map(float, values))


def compute_axis_time_constants(spec: RobotSpec) -> dict[str, float]:
    """Return the motors' mean time constant on the floor, in seconds, by axis name."""
    return {
        axis.name.lower(): fmean(
            compute_motor_model(spec, motor, axis).time_constant for motor in spec.motors
        )
        for axis in Axis
    }


def apply_suspended_models(spec: RobotSpec, models: list[MotorModel]) -> RobotSpec:
    """Return `spec` with motors that match the suspended `models`.

    Only the product of resistance and inertia is identifiable, so the mean resistance is unchanged.
    """
    motors = []
    for index, base_motor in enumerate(spec.motors):
        model = models[index % len(models)]
        emf_fraction = max(0.1, 1 - model.drag * model.time_constant)  # back-EMF fraction of damping
        torque_constant = spec.battery / 100 / model.gain * emf_fraction
        inertia = torque_constant**2 * model.time_constant / emf_fraction / base_motor.resistance
        dead_zone = compute_driver_dead_zone(model) / 100
        motors.append(
            Motor(
                torque_constant,
                base_motor.resistance,
                dead_zone,
                inertia,
                model.friction * inertia,
                model.drag * inertia,
                base_motor.peak_current,
            )
        )
    # The wheels are assumed identical, so differences are attributed to winding resistance.
    inertia = fmean(motor.inertia for motor in motors)
    return replace(spec, motors=tuple(scale_resistance(motor, motor.inertia / inertia) for motor in motors))


def scale_resistance(motor: Motor, factor: float) -> Motor:
    """Return a motor with `factor` times the resistance and the same suspended response."""
    return replace(
        motor,
        resistance=motor.resistance * factor,
        inertia=motor.inertia / factor,
        friction=motor.friction / factor,
        drag=motor.drag / factor,
    )
