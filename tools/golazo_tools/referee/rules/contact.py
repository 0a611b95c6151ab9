"""Rules for contact between opponents: crashing and pushing."""

import math

from golazo.model.arrays import Table
from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec, wrap_angle
from golazo.model.jit import kernel
from golazo.model.rules import CRASH_SPEED_M_S, ROBOT_RADIUS_M
from golazo.model.snapshot import COLOR, VX, VY, X, Y
from golazo_tools.referee.robots import RobotKey, RobotSnapshot
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_robot_event, create_team_event

CONTACT_DISTANCE_M = 2 * ROBOT_RADIUS_M + 0.005  # between centers, with a margin for tracker noise
MAX_FRAME_CLOSING_DISTANCE_M = 0.12  # of two robots in one frame
DRAWN_SPEED_DIFFERENCE_M_S = 0.3  # below this, both robots are at fault
MIN_PUSH_DISTANCE_M = 0.2  # the rule book gives no value; this excludes brief contact


@kernel
def _find_close_opponents(robots: Table, max_distance: float, min_speed: float) -> list[tuple[int, int]]:
    """Return the (blue, yellow) row index pairs of `robots` with centers within `max_distance` metres.

    Pairs with a relative speed below `min_speed`, in m/s, are omitted.
    """
    pairs = []
    for blue_row in range(len(robots)):
        for yellow_row in range(len(robots)):
            if robots[blue_row, COLOR] < robots[yellow_row, COLOR]:
                x, y = (
                    robots[blue_row, X] - robots[yellow_row, X],
                    robots[blue_row, Y] - robots[yellow_row, Y],
                )
                if x * x + y * y < max_distance * max_distance:
                    vx = robots[blue_row, VX] - robots[yellow_row, VX]
                    vy = robots[blue_row, VY] - robots[yellow_row, VY]
                    if vx * vx + vy * vy >= min_speed * min_speed:
                        pairs.append((blue_row, yellow_row))
    return pairs


class CrashRule(Rule):
    """Reports crashes from the velocities of the frame before contact, which the impact has not changed."""

    phases = tuple(Phase)

    def check(self, context: RuleContext) -> GameEvents:
        robots = context.previous_robots
        max_distance = CONTACT_DISTANCE_M + MAX_FRAME_CLOSING_DISTANCE_M
        for pair in _find_close_opponents(robots.table, max_distance, CRASH_SPEED_M_S):
            blue, yellow = robots[pair[0]], robots[pair[1]]
            if normal := _predict_contact_normal(blue, yellow, context.dt):
                crash_speed = (blue.velocity - yellow.velocity).dot(normal)
                if crash_speed > CRASH_SPEED_M_S:
                    yield _create_crash_event(blue, yellow, crash_speed)


def _predict_contact_normal(blue: RobotSnapshot, yellow: RobotSnapshot, horizon_s: float) -> Vec | None:
    """Return the unit vector from `blue` to `yellow` at contact, or None if none occurs in `horizon_s`."""
    offset, velocity = yellow.position - blue.position, yellow.velocity - blue.velocity
    if offset.length <= CONTACT_DISTANCE_M:
        return offset.with_length(1.0)
    if ZERO.distance_to_segment(offset, offset + velocity * horizon_s) > CONTACT_DISTANCE_M:
        return None
    direction = velocity.with_length(1.0)
    contact_travel = -offset.dot(direction) - math.sqrt(
        max(0.0, CONTACT_DISTANCE_M**2 - offset.cross(direction) ** 2)
    )
    return (offset + direction * contact_travel).with_length(1.0)


def _create_crash_event(blue: RobotSnapshot, yellow: RobotSnapshot, crash_speed: float) -> GameEvent:
    location = (blue.position + yellow.position) * 0.5
    speed_difference = abs(blue.velocity.length - yellow.velocity.length)
    angle = abs(wrap_angle(blue.velocity.angle - yellow.velocity.angle))
    details = {"crash_speed": crash_speed, "speed_diff": speed_difference, "crash_angle": angle}
    if speed_difference < DRAWN_SPEED_DIFFERENCE_M_S:
        return create_team_event(
            EventType.BOT_CRASH_DRAWN, None, location, bot_blue=blue.id, bot_yellow=yellow.id, **details
        )
    victim, violator = sorted((blue, yellow), key=lambda robot: robot.velocity.length)
    return create_robot_event(EventType.BOT_CRASH_UNIQUE, violator, location, victim=victim.id, **details)


class PushingRule(Rule):
    """Reports opponents in contact, directly or through the ball, that move along their contact normal."""

    phases = (Phase.PLAY, Phase.PENALTY)

    def __init__(self) -> None:
        self._pushed_distances: dict[tuple[RobotKey, RobotKey], float] = {}  # m, by (pusher, victim)

    def check(self, context: RuleContext) -> GameEvents:
        previous_distances, self._pushed_distances = self._pushed_distances, {}
        pushes = []
        for blue, yellow in _find_contact_pairs(context):
            for pusher, victim in (blue, yellow), (yellow, blue):
                normal = (victim.position - pusher.position).with_length(1.0)
                speed = min(pusher.velocity.dot(normal), victim.velocity.dot(normal))
                pushed_distance = previous_distances.get((pusher.key, victim.key), 0.0) + speed * context.dt
                if pushed_distance > 0:
                    self._pushed_distances[pusher.key, victim.key] = pushed_distance
                    pushes.append((pusher, victim, pushed_distance))
        for pusher, victim, pushed_distance in pushes:
            # A robot that is itself being pushed is not at fault.
            if pushed_distance > MIN_PUSH_DISTANCE_M and not any(
                other_victim.key == pusher.key for _, other_victim, _ in pushes
            ):
                event_type = EventType.BOT_PUSHED_BOT
                yield create_robot_event(
                    event_type, pusher, victim.position, victim=victim.id, pushed_distance=pushed_distance
                )


def _find_contact_pairs(context: RuleContext) -> list[tuple[RobotSnapshot, RobotSnapshot]]:
    """Return the (blue, yellow) robot pairs that are in contact, directly or through the ball."""
    robots = context.robots
    rows = _find_close_opponents(robots.table, CONTACT_DISTANCE_M, 0.0)
    pairs = [(robots[blue], robots[yellow]) for blue, yellow in rows]
    if len(context.touches.current) > 1:
        touching_robots = {touch.robot.color: touch.robot for touch in context.touches.current}
        if (
            len(touching_robots) == len(Color)
            and (touching_robots[Color.BLUE], touching_robots[Color.YELLOW]) not in pairs
        ):
            pairs.append((touching_robots[Color.BLUE], touching_robots[Color.YELLOW]))
    return pairs
