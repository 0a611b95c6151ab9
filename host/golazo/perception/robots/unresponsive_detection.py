"""Detects robots of ours that do not follow their commands. A robot with an empty battery reports nothing."""

import math
from dataclasses import dataclass

from golazo.model.arrays import FloatArray
from golazo.model.geometry import ZERO, Vec
from golazo.model.packed_lists import COMMAND_VALUE_COUNT
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.world import Robot, World

_CHECK_INTERVAL_S = 0.25
_STALL_TIMEOUT_S = 2.0  # of being commanded to drive without progress
_MIN_COMMANDED_SPEED_M_S = 0.08  # the controller commands little more to a robot that does not follow
_MIN_PROGRESS_M = 0.1  # well above the displacement that is predicted from the commands alone
_MIN_SEPARATION_M = 2 * ROBOT_RADIUS_M + 0.1  # between centres; a nearer robot may be an obstruction


@dataclass(slots=True)
class _ProgressState:
    reference_position: Vec
    commanded_velocity: Vec = ZERO  # at the last check
    stall_duration: float = 0.0  # s


class UnresponsiveRobotDetector:
    def __init__(self) -> None:
        self._last_check_time = -math.inf
        self._progress_by_id: dict[int, _ProgressState] = {}

    def check_progress(self, values: FloatArray, world: World) -> int | None:
        """Return the id mask of the unresponsive robots, given the flattened commands for `world`.

        Return None if the last check is more recent than `_CHECK_INTERVAL_S`.
        """
        if 0 <= world.time - self._last_check_time < _CHECK_INTERVAL_S:
            return None
        self._last_check_time, previous_progress, self._progress_by_id = world.time, self._progress_by_id, {}
        for robot_id, forward, left in values.reshape(-1, COMMAND_VALUE_COUNT)[:, :3].tolist():
            if robot := world.ours.get(int(robot_id)):
                progress, commanded_velocity = previous_progress.get(robot.id), Vec(forward, left)
                if (
                    progress is None
                    or progress.reference_position.distance_to(robot.position) > _MIN_PROGRESS_M
                ):
                    progress = _ProgressState(robot.position)
                # A keeper that reverses direction repeatedly also makes no progress.
                is_direction_steady = (
                    commanded_velocity.length > _MIN_COMMANDED_SPEED_M_S
                    and commanded_velocity.dot(progress.commanded_velocity)
                    > commanded_velocity.length * progress.commanded_velocity.length / 2
                )
                if is_direction_steady and _is_unobstructed(robot, world):
                    progress.stall_duration += _CHECK_INTERVAL_S
                elif progress.stall_duration < _STALL_TIMEOUT_S:
                    progress.stall_duration = 0.0
                progress.commanded_velocity, self._progress_by_id[robot.id] = commanded_velocity, progress
        return sum(
            1 << robot_id
            for robot_id, progress in self._progress_by_id.items()
            if progress.stall_duration >= _STALL_TIMEOUT_S
        )


def _is_unobstructed(robot: Robot, world: World) -> bool:
    if not world.field.contains(robot.position, -ROBOT_RADIUS_M):  # it may be pushing at a wall or a post
        return False
    others = (*world.ours.values(), *world.theirs.values())
    return all(
        other is robot or other.position.distance_to(robot.position) > _MIN_SEPARATION_M for other in others
    )
