"""Converts orders into commands that satisfy the rules, avoid obstacles and limit motor heating."""

import numpy as np

from golazo import draw
from golazo.model.geometry import ZERO
from golazo.model.jit import get_entry_point
from golazo.model.packed_lists import COMMAND_VALUE_COUNT, CommandList
from golazo.model.rules import ROBOT_ID_COUNT, ROBOT_RADIUS_M
from golazo.model.settings import Settings
from golazo.model.structs import allocate_records
from golazo.model.world import World
from golazo.motion.control import read_controller_parameters
from golazo.motion.order import Order
from golazo.motion.records import ORDER_CODEC, ControllerState
from golazo.motion.retained_orders import RetainedOrders
from golazo.motion.rule_constraints import get_rules_key, write_rules
from golazo.motion.team_kernel import PLAN_POINT_COUNT, TeamMotion, compute_team_commands, read_plans

_compute_team_commands = get_entry_point(compute_team_commands)
_ABSENT_ORDER = Order(ZERO, 0.0)


class Driver:
    """The motion controller of one team. It keeps each robot's plan, so call `drive` in every frame.

    Args:
        settings: The team's settings: the `[motion]` limits and gains, and the maximum kick speed.
    """

    def __init__(self, settings: Settings) -> None:
        self._team = allocate_records(TeamMotion, 1)
        self.apply_settings(settings)
        self._team["states"] = allocate_records(ControllerState, ROBOT_ID_COUNT)
        # The latest orders, and their records in the order of `_robot_ids`.
        self._orders: dict[int, Order] = {}
        self._robot_ids: tuple[int, ...] = ()
        self._order_records = bytearray()
        self._rules_key: tuple[object, ...] = ()

    def apply_settings(self, settings: Settings) -> None:
        """Replace the limits and gains, and keep each robot's controller state.

        Args:
            settings: The team's settings.
        """
        self._team["parameters"] = read_controller_parameters(settings)
        self._team["max_kick_speed"] = settings.robot.max_kick_speed

    def drive(self, world: World, orders: dict[int, Order]) -> CommandList:
        """Compute the commands for one frame.

        Args:
            world: The state predicted for the time at which the commands take effect.
            orders: The orders by robot id. A robot without an order brakes to rest.

        Returns:
            A list with one command per robot in `world.ours`. Velocities are in the robot frame.
        """
        if (rules_key := get_rules_key(world.field, world.game)) != self._rules_key:
            write_rules(self._team["active_rules"][0], world.field, world.game)
            self._rules_key = rules_key
        self._write_orders(world.our_ids, orders)
        ball, values = world.ball, np.empty(len(self._robot_ids) * COMMAND_VALUE_COUNT)
        has_kick, is_finite = _compute_team_commands(
            self._team,
            self._order_records,
            world.robot_records,
            len(world.their_ids),
            ball.state,
            ball.model,
            ball.kick is not None and ball.kick.by_us is True,
            world.time,
            values,
        )
        if draw.enabled():
            self._draw_plans(world)
        commands = CommandList.from_array(values)
        commands.summary = self._robot_ids, has_kick, is_finite
        return commands

    def _write_orders(self, robot_ids: tuple[int, ...], orders: dict[int, Order]) -> None:
        """Update the order records: only the dynamic ones if `orders` is retained from the last frame."""
        if orders is self._orders and type(orders) is RetainedOrders and robot_ids == self._robot_ids:
            for robot_id in orders.dynamic_ids:
                values = _flatten_order(robot_id, orders[robot_id])
                ORDER_CODEC.pack_row(self._order_records, robot_ids.index(robot_id), values)
            return
        if len(robot_ids) > ROBOT_ID_COUNT:
            raise ValueError(f"world.ours has {len(robot_ids)} robots, expected at most {ROBOT_ID_COUNT}")
        self._order_records = ORDER_CODEC.pack([_flatten_order(id, orders.get(id)) for id in robot_ids])
        self._orders, self._robot_ids = orders, robot_ids

    def _draw_plans(self, world: World) -> None:
        points, summaries = np.empty((ROBOT_ID_COUNT, PLAN_POINT_COUNT * 3)), np.empty((ROBOT_ID_COUNT, 4))
        read_plans(self._team, points, summaries)
        rows, paths = summaries.tolist(), points.reshape(ROBOT_ID_COUNT, PLAN_POINT_COUNT, 3)
        for id in world.our_ids:
            goal_x, goal_y, goal_distance, detour_duration = rows[id]
            if goal_distance > ROBOT_RADIUS_M or detour_duration > 0:
                color = draw.YELLOW if detour_duration > 0 else draw.WHITE
                draw.path("motion.paths", paths[id], color=color)
                draw.point("motion.goals", (goal_x, goal_y), color=color)


def _flatten_order(robot_id: int, order: Order | None) -> tuple[float, ...]:
    """Return the values of an `OrderRecord`."""
    order = order or _ABSENT_ORDER
    target, velocity, clearance = order.target, order.target_velocity, order.ball_clearance
    return (
        robot_id,
        target.x,
        target.y,
        velocity.x,
        velocity.y,
        order.heading,
        order.max_speed,
        order.max_acceleration,
        order.max_spin,
        clearance or 0.0,
        order.kick_speed,
        order.dribble,
        order is _ABSENT_ORDER,
        clearance is None,
        order.contests,
        order.takes_restart,
        order.chip,
    )
