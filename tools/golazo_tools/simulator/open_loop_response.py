"""The drivetrain's response to recorded duties: the model that `sysid` fits to a robot on the floor."""

import numpy as np

from golazo.model.arrays import Table
from golazo.model.jit import kernel
from golazo.model.structs import allocate_records
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator import drivetrain
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.simulator.state import SimulatorState, StateArray, initialize_robot


def simulate_wheel_speeds(spec: RobotSpec, duties: Table) -> Table:
    """Return the wheel speeds in rad/s of a robot with `spec` that starts at rest on an unbounded floor.

    `duties` (-1 to 1) and the result have one row per tick and one column per wheel.
    """
    state_array, speeds = allocate_records(SimulatorState, 1), np.empty_like(duties)
    initialize_robot(state_array["robots"][0, 0], spec)
    _integrate_wheel_speeds(state_array, duties, speeds)
    return speeds


@kernel
def _integrate_wheel_speeds(state_array: StateArray, duties: Table, speeds: Table) -> None:
    robot = state_array[0].robots[0]
    robot.cos_heading = 1.0
    drivetrain.initialize_drivetrain(robot)
    for tick in range(len(duties)):
        for wheel in range(WHEELS):
            speeds[tick, wheel], robot.wheels[wheel].duty = robot.wheels[wheel].speed, duties[tick, wheel]
        drivetrain.step_dynamics(robot)
        if tick % drivetrain.THERMAL_PERIOD_TICKS == drivetrain.THERMAL_PERIOD_TICKS - 1:
            drivetrain.update_temperatures(robot)
