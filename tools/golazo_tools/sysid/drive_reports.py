"""A robot's reported wheel speeds and duties, and the currents and temperatures that follow from them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from golazo.model.arrays import FloatArray, Table
from golazo.model.kinematics import WheelGeometry
from golazo.radio.telemetry import BRAKING_NAMES, DUTY_NAMES, SPEED_NAMES
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.match_telemetry import ARRIVAL_INDEX, RobotSeries

_COPPER_COEFFICIENT_PER_K = 0.0039
_THERMAL_STEP_S = 1.0
_MAX_RISE_K = 150.0  # bounds the estimate for a wrong model


@dataclass(frozen=True)
class DriveReports:
    """The reports that have wheel data. A table has one row per report and one column per wheel."""

    times: FloatArray
    speeds: Table  # rad/s
    duties: Table  # -1 to 1
    is_braking: NDArray[np.bool_]
    battery_v: FloatArray
    arrival_indices: FloatArray

    @classmethod
    def from_series(cls, series: RobotSeries) -> Self:
        times, values = series.select_readings(
            (*SPEED_NAMES, *DUTY_NAMES, *BRAKING_NAMES, "battery_v", ARRIVAL_INDEX)
        )
        speeds, duties, braking = np.hsplit(values[:, :-2], values.shape[1] // WHEELS)
        return cls(times, speeds, duties / 100, braking > 0, values[:, -2], values[:, -1])

    def get_commanded_speeds(self, series: RobotSeries, geometry: WheelGeometry) -> Table:
        """Return the wheel speeds in rad/s that the commands in `series` request."""
        return series.get_velocities(self.times) @ geometry.to_wheels.T

    def compute_currents(self, spec: RobotSpec, heating_ohms: Table | float) -> Table:
        """Return the currents in A of the motors of `spec`, with the simulator's model of the driver.

        `heating_ohms` is added to their resistances.
        """
        torque_constants, resistances, dead_zones, peak_currents = np.array(
            [
                (motor.torque_constant, motor.resistance, motor.dead_zone, motor.peak_current)
                for motor in spec.motors
            ]
        ).T
        emf_v, directions = torque_constants * self.speeds, np.sign(self.duties)
        effective_duties = np.abs(self.duties) - dead_zones
        # A duty is rounded to 1 %, so only a part of its range may be above the dead zone.
        conduction = np.clip(effective_duties * 100 + 0.5, 0, 1)
        driving_v = np.maximum(effective_duties * self.battery_v[:, None] - directions * emf_v, 0)
        voltages = np.where(self.is_braking, -emf_v, directions * conduction * driving_v)
        currents: Table = (voltages / (resistances + heating_ohms)).clip(-peak_currents, peak_currents)
        return currents

    def estimate_heating(self, spec: RobotSpec, currents: Table) -> Table:
        """Return the ohms that `currents` add to each winding by heating it, from ambient temperature.

        The reported temperatures would not do: the firmware computes them for nominal motors, and assumes
        hot ones after power-on.
        """
        description = spec.description
        _, starts, bins, counts = np.unique_all(self.times // _THERMAL_STEP_S)
        # Play determines a motor's torque more accurately than its own torque constant, and thus its current.
        torque_constants = np.array([motor.torque_constant for motor in spec.motors])
        currents = currents * torque_constants / torque_constants.mean()
        powers_w = np.add.reduceat(currents**2, starts) / counts[:, None] * description.motor_resistance
        thermal_resistances = np.array(
            [[description.winding_thermal_resistance], [description.housing_thermal_resistance]]
        )
        time_constants_s = np.array(
            [[description.winding_time_constant], [description.housing_time_constant]]
        )
        rises_k, relative_increases = np.zeros((2, WHEELS)), np.zeros_like(powers_w)
        for index, elapsed_s in enumerate(np.diff(self.times[starts], prepend=-math.inf)):
            rises_k *= np.exp(-elapsed_s / time_constants_s)
            relative_increases[index] = _COPPER_COEFFICIENT_PER_K * np.minimum(
                rises_k.sum(axis=0), _MAX_RISE_K
            )
            steady_rises_k = thermal_resistances * powers_w[index] * (1 + relative_increases[index])
            rises_k += steady_rises_k * np.expm1(_THERMAL_STEP_S / time_constants_s)
        return description.motor_resistance * relative_increases[bins]
