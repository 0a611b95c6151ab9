"""Optimal assignment of robots to roles."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from golazo.analysis.situation import Situation
from golazo.model.arrays import FloatArray, Table
from golazo.model.jit import get_entry_point, kernel
from golazo.model.snapshot import VX, VY, X, Y
from golazo.motion.trajectory import Limits, travel_time
from golazo.tactics.role import Role

ROLE_SWITCH_PENALTY_S = 0.35  # the travel time that a change of role must save
HOT_ROBOT_PENALTY_S = 0.5  # added to a hot robot's travel time, so that it gets a role with low urgency


def assign_roles(
    situation: Situation, roles: list[Role], previous_role_names: dict[int, str]
) -> dict[int, Role]:
    """Return roles by robot id, minimizing the sum of squared travel times weighted by urgency.

    Squaring prevents a long delay for any one role. With too few robots, the last `roles` are dropped.
    """
    assigned: dict[int, Role] = {}
    for role in roles:
        if role.robot is not None and role.robot in situation.ours:
            assigned.setdefault(role.robot, role)
    free_ids = {robot.id for robot in situation.field_players} - assigned.keys()
    free_robots = [(row, robot) for row, robot in enumerate(situation.ours.values()) if robot.id in free_ids]
    open_roles = [role for role in roles if role.robot is None][: len(free_robots)]
    if open_roles:
        # Kernels cannot take strings, so each role name gets a number.
        name_numbers: dict[str | None, int] = {role.name: number for number, role in enumerate(open_roles)}
        role_values: list[float] = []
        for role in open_roles:
            role_values += role.spot.x, role.spot.y, role.urgency, name_numbers[role.name]
        robot_values: list[float] = []
        for row, robot in free_robots:
            robot_values += row, robot.is_hot, name_numbers.get(previous_role_names.get(robot.id), -1)
        costs = np.empty((len(free_robots), len(open_roles)))
        _compute_costs_directly(
            situation.world.our_table,
            np.array(robot_values, np.float64),
            np.array(role_values, np.float64),
            situation.limits,
            costs,
        )
        robot_indices, role_indices = linear_sum_assignment(costs)
        for robot_index, role_index in zip(robot_indices.tolist(), role_indices.tolist(), strict=True):
            assigned[free_robots[robot_index][1].id] = open_roles[role_index]
    return assigned


@kernel
def _compute_costs(
    our_table: Table, robot_values: FloatArray, role_values: FloatArray, limits: Limits, costs: Table
) -> None:
    """Write the cost of each robot (row) for each role (column) to `costs`.

    `robot_values` has three values per robot: its row in `our_table`, 1 if it is hot, and the number of its
    previous role's name. `role_values` has four per role: x, y, urgency and the number of its name.
    """
    for index in range(costs.shape[0]):
        row, is_hot = int(robot_values[3 * index]), robot_values[3 * index + 1]
        x, y, vx, vy = our_table[row, X], our_table[row, Y], our_table[row, VX], our_table[row, VY]
        for column in range(costs.shape[1]):
            role_x, role_y = role_values[4 * column], role_values[4 * column + 1]
            total_time = HOT_ROBOT_PENALTY_S * is_hot + travel_time(x, y, vx, vy, role_x, role_y, limits)
            if role_values[4 * column + 3] != robot_values[3 * index + 2]:
                total_time += ROLE_SWITCH_PENALTY_S
            costs[index, column] = role_values[4 * column + 2] * total_time**2


_compute_costs_directly = get_entry_point(_compute_costs)
