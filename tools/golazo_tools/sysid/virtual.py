"""A virtual board with random motor parameters, for running the workflow without a robot."""

from collections.abc import Iterator
from contextlib import contextmanager

from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription
from golazo_tools.simulator.spec import build_spec, random_robot
from golazo_tools.sysid.log import Mount
from golazo_tools.sysid.serial_rig import SerialRig
from golazo_tools.testbench.bench import Bench

_START_POSITION = Vec(-0.75, -0.75)  # so that the square is in the middle of the field


class VirtualRig(SerialRig):
    """A rig that runs in lockstep with a virtual board and, like a real one, reads only the serial link."""

    def __init__(
        self,
        bench: Bench,
        seed: int,
        description: RobotDescription = REFERENCE_DESCRIPTION,
        robot_id: int = 0,
    ) -> None:
        self._simulator = bench.simulator
        self._pins = bench.add_robot(
            robot_id, _START_POSITION, spec=random_robot(seed, build_spec(description))
        ).pins
        super().__init__(bench.remote(robot_id))

    def set_mount(self, mount: Mount) -> None:
        """Reset the robot to its start position, suspended or on the floor according to `mount`."""
        self._robot.wait(1.0)  # for the wheels to stop
        self._simulator.place_robot(Color.BLUE, self.robot_id, _START_POSITION)
        self._pins.suspended = mount is Mount.SUSPENDED


@contextmanager
def open_virtual_rig(
    seed: int, description: RobotDescription = REFERENCE_DESCRIPTION, robot_id: int = 0
) -> Iterator[VirtualRig]:
    with Bench(seed=seed) as bench:
        yield VirtualRig(bench, seed, description, robot_id)
