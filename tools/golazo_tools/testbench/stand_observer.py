"""Reports what an operator sees of a virtual robot on a stand."""

import numpy as np

from golazo_protocol.faults import WHEEL_NAMES
from golazo_tools.testbench.robot import VirtualRobot

_MIN_VISIBLE_SPEED_RAD_S = 1.0


def find_turning_wheel(robot: VirtualRobot) -> tuple[int, int] | None:
    """Return the only wheel that turns, and 1 if it turns clockwise as seen from outside, else -1."""
    speeds = robot.pins.wheel_speeds
    wheels = np.flatnonzero(np.abs(speeds) > _MIN_VISIBLE_SPEED_RAD_S)
    return (int(wheels[0]), int(np.sign(speeds[wheels[0]]))) if len(wheels) == 1 else None


class StandObserver:
    def __init__(self, robots: dict[int, VirtualRobot]) -> None:
        self._robots = robots
        self._reported: dict[int, tuple[int, int]] = {}

    def describe_changes(self) -> list[str]:
        """Return a line for each robot on which another single wheel turns than was last reported."""
        lines = []
        for robot_id, robot in self._robots.items():
            if (turning := find_turning_wheel(robot)) and turning != self._reported.get(robot_id):
                wheel, direction = self._reported[robot_id] = turning
                lines.append(
                    f"robot {robot_id}: {WHEEL_NAMES[wheel]} turns {'cw' if direction > 0 else 'ccw'}"
                )
        return lines
