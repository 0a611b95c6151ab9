"""Confines a team to its practice area and to the cameras' view."""

from collections.abc import Iterable, Iterator, MutableSequence
from dataclasses import replace

from golazo import draw
from golazo.model.area import UNBOUNDED_AREA, Area, fit_field, get_wall_area
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.game import Phase
from golazo.model.geometry import ZERO
from golazo.model.messages import Message, Observation
from golazo.model.settings import Settings
from golazo.model.settings.practice import PracticeSettings
from golazo.model.world import World
from golazo.motion.area_guard import BOUNDARY_CLEARANCE_M, RETURN_SPEED_M_S, get_safe_braking, limit_command
from golazo.motion.blind_return import BlindReturn
from golazo.motion.order import Order
from golazo.perception.cameras.coverage import CameraCoverage
from golazo.perception.detection_filter import DetectionFilter
from golazo.perception.world_transform import select_own_robots, translate_world

_WALL_TOLERANCE = 1e-6  # relative; absorbs rounding in a limit that lies on a wall
_AREA_LINE_WIDTH_PX = 3.0
_LOSS_TIMEOUT_S = 0.15  # undetected, after which a robot may have left the view; far above random dropouts


class Workspace:
    """Each frame, call `filter_messages`, `select_robots`, `localize_world`, `limit_orders` and
    `limit_commands`, in that order. On a whole field with full coverage they change nothing.
    """

    def __init__(self, color: Color, settings: Settings) -> None:
        self._color, self._practice = color, settings.practice
        self.apply_settings(settings)
        self._filter, self._coverage = DetectionFilter(settings.practice), CameraCoverage()
        self._world: World | None = None  # the last result of `select_robots`
        self._is_flipped = False
        self._limits: Area | None = None  # in the frame of the localized world
        self._blind_returns: dict[int, BlindReturn] = {}

    def apply_settings(self, settings: Settings) -> None:
        """Replace the braking limit by that of `settings.motion`."""
        self._braking = get_safe_braking(settings.motion)

    def filter_messages(self, messages: Iterable[Message]) -> Iterator[Observation]:
        """Yield the messages for perception, and apply the area of any `PracticeSettings` among them."""
        for message in messages:
            if type(message) is CameraFrame:
                if frame := self._filter.filter_frame(message):
                    self._coverage.frame_times[frame.camera] = frame.received
                    yield frame
            elif type(message) is PracticeSettings:
                self._change_area(Area(*message.area) if message.area else None)
            else:
                if type(message) is Geometry:
                    self._coverage.geometry = message
                yield message  # type: ignore[misc]

    def select_robots(self, world: World | None) -> World | None:
        """Return `world` with only the robots of `robot_ids` as ours."""
        robot_ids = self._practice.robot_ids
        self._world = select_own_robots(world, robot_ids) if world and robot_ids else world
        return self._world

    def localize_world(self, world: World, is_flipped: bool, canvas: draw.Canvas | None) -> World:
        """Return the world that strategy and planner use: in a practice area, that of the reduced field."""
        if is_flipped != self._is_flipped:
            self._blind_returns.clear()
        self._is_flipped = is_flipped
        self._coverage.update_area(world, is_flipped)
        self._update_blind_returns(world)
        area, visible_area, origin = self._filter.area, self._coverage.area, ZERO
        if area is None and visible_area is None:
            self._limits = None
            return world
        walls = get_wall_area(world.field)
        if area and (reduced := fit_field(world.field, area.flip(is_flipped))):
            world, origin = translate_world(world, reduced), reduced.origin
        elif area:  # it is outside the field
            world = replace(world, game=replace(world.game, phase=Phase.HALT))
        limits = (area or UNBOUNDED_AREA).intersect(visible_area or UNBOUNDED_AREA)
        self._limits = _remove_walled_sides(limits, walls).flip(is_flipped).translate(-origin)
        if canvas:
            canvas.origin = origin.x, origin.y
            _draw_limits(self._limits.intersect(walls.translate(-origin)), world if area else None)
        return world

    def limit_orders(self, world: World, orders: dict[int, Order]) -> dict[int, Order]:
        """Return `orders` with targets inside the limits. A robot outside them returns slowly."""
        if self._limits is None:
            return orders
        targets, limited_orders = self._limits.shrink(BOUNDARY_CLEARANCE_M), dict(orders)
        for robot in world.ours.values():
            order = orders.get(robot.id)
            if not self._limits.shrink(BOUNDARY_CLEARANCE_M / 2).contains(robot.position):
                target = targets.clamp(robot.position)
                limited_orders[robot.id] = Order(target, robot.heading, max_speed=RETURN_SPEED_M_S)
            elif order and not targets.contains(order.target):
                target = targets.clamp(order.target)
                limited_orders[robot.id] = replace(order, target=target, target_velocity=ZERO)
        return limited_orders

    def limit_commands(self, world: World, commands: MutableSequence[RobotCommand]) -> None:
        """Modify `commands` so that no robot leaves the limits, and add those of robots out of view."""
        if self._limits is not None:
            for command in commands:
                limit_command(command, world.ours[command.id], self._limits, self._braking)
        if self._blind_returns:
            commands[:] = [command for command in commands if command.id not in self._blind_returns]
            commands += [entry.compute_command(world.time) for entry in self._blind_returns.values()]

    def _change_area(self, area: Area | None) -> None:
        if area == self._filter.area:
            return
        world, sign = self._world, -1.0 if self._is_flipped else 1.0
        positions = {id: robot.position * sign for id, robot in world.ours.items()} if world else {}
        self._filter.change_area(area, world.time if world else 0.0, self._color, positions)

    def _update_blind_returns(self, world: World) -> None:
        returns = self._blind_returns
        if world.our_max_unseen < _LOSS_TIMEOUT_S and not returns:
            return
        if world.game.phase is Phase.HALT:
            returns.clear()
            return
        for robot in world.ours.values():
            if robot.unseen < _LOSS_TIMEOUT_S:
                if returns:
                    returns.pop(robot.id, None)
            elif robot.id not in returns and (
                normal := self._coverage.record_loss(world, robot, self._is_flipped)
            ):
                returns[robot.id] = BlindReturn(robot, normal, world.time, self._braking)
        if returns:
            self._blind_returns = {id: entry for id, entry in returns.items() if not entry.is_finished}


def _remove_walled_sides(limits: Area, walls: Area) -> Area:
    """Return `limits` without the sides at or beyond `walls`, so that a robot can reach a ball at a wall."""
    sides = zip(limits, walls, UNBOUNDED_AREA, strict=True)
    return Area(*(infinity if side / wall > 1 - _WALL_TOLERANCE else side for side, wall, infinity in sides))


def _draw_limits(limits: Area, reduced_world: World | None) -> None:
    """Draw `limits`, and the lines and goals of `reduced_world` if there is one."""

    def draw_rectangle(name: str, area: Area, color: draw.Rgb, width: float) -> None:
        corners = area.list_corners()
        draw.path(name, [*corners, corners[0]], color, width)

    draw_rectangle("practice.area", limits, draw.ORANGE, _AREA_LINE_WIDTH_PX)
    if reduced_world:
        field = reduced_world.field
        x, y, area_y, post_y = (
            field.half_length,
            field.half_width,
            field.defense_width / 2,
            field.goal_width / 2,
        )
        defense_area = Area(x - field.defense_depth, -area_y, x, area_y)
        goal = Area(x, -post_y, x + field.goal_depth, post_y)
        for lines in Area(-x, -y, x, y), defense_area, defense_area.flip(True), goal, goal.flip(True):
            draw_rectangle("practice.field", lines, draw.ORANGE, 1.0)
