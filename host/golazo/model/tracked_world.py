"""The `World` that perception returns. Most frames read few of its robots, so each is built when read."""

from functools import cached_property
from typing import Any

from golazo.model.geometry import Vec
from golazo.model.world import ROBOT_CODEC, Robot, World


class TrackedWorld(World):
    """A `World` that builds `ours` and `theirs` from `robot_records`. Use `create_empty` to obtain one."""

    # The interpreter reads a slot faster than a dictionary entry that shadows a `cached_property`.
    __slots__ = (
        "_robots_by_row",
        "ball",
        "field",
        "game",
        "our_ids",
        "our_max_unseen",
        "our_table",
        "robot_records",
        "their_ids",
        "their_table",
        "time",
    )
    _robots_by_row: dict[int, Robot]

    def __new__(cls, **fields: Any) -> Any:
        """Return a plain `World` for `dataclasses.replace`, which passes all `fields`."""
        return World(**fields) if fields else super().__new__(cls)

    @staticmethod
    def create_empty() -> TrackedWorld:
        """Return an instance whose attributes the caller must set, except `ours` and `theirs`."""
        world = object.__new__(TrackedWorld)
        world._robots_by_row = {}
        return world

    @cached_property
    def ours(self) -> dict[int, Robot]:  # type: ignore[override]
        return self._build_robots(0, len(self.our_ids))

    @cached_property
    def theirs(self) -> dict[int, Robot]:  # type: ignore[override]
        return self._build_robots(len(self.our_ids), len(self.their_ids))

    def get_our_robot(self, robot_id: int) -> Robot | None:
        return self._get_robot(self.our_ids.index(robot_id)) if robot_id in self.our_ids else None

    def get_their_robot(self, robot_id: int) -> Robot | None:
        ids = self.their_ids
        return self._get_robot(len(self.our_ids) + ids.index(robot_id)) if robot_id in ids else None

    def _get_robot(self, row: int) -> Robot:
        robots = self._robots_by_row
        robot = robots.get(row)
        if robot is None:
            robot = robots[row] = _build_robot(ROBOT_CODEC.unpack_row(self.robot_records, row))
        return robot

    def _build_robots(self, first_row: int, count: int) -> dict[int, Robot]:
        robots, robots_by_id = self._robots_by_row, {}
        rows = ROBOT_CODEC.unpack(self.robot_records, first_row, first_row + count)
        for row, values in enumerate(rows, first_row):
            robots[row] = robots_by_id[values[0]] = robots.get(row) or _build_robot(values)
        return robots_by_id


def _build_robot(values: tuple[Any, ...]) -> Robot:
    id, x, y, heading, vx, vy, spin, unseen, has_ball, can_kick, can_drive, has_kicker, is_hot = values
    return Robot(
        id, Vec(x, y), heading, Vec(vx, vy), spin, unseen, has_ball, can_kick, can_drive, has_kicker, is_hot
    )
