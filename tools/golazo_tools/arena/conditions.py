"""Conditions for `Scene.run`. Any function that takes a `Rehearsal` and returns a bool is also accepted.

"Our" team is blue and attacks +x. Conditions read the simulator's true state, not a team's estimate.
"""

from collections.abc import Callable
from dataclasses import dataclass

from golazo.model.events import EventType
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.rules import ROBOT_RADIUS_M
from golazo_tools.arena.rehearsal import OUR_COLOR, THEIR_COLOR, Rehearsal
from golazo_tools.referee.robots import RobotSnapshot

__all__ = [
    "Condition",
    "Point",
    "Predicate",
    "Rehearsal",
    "after",
    "ball_at_rest",
    "ball_in_field",
    "ball_in_play",
    "ball_near",
    "ball_placed",
    "ball_untouched",
    "called",
    "clear_of_ball",
    "goal_against",
    "goal_for",
    "has_ball",
    "no_exception",
    "no_fouls",
    "no_goal_against",
    "pass_completed",
    "robot_near",
    "slower_than",
    "they_touch_ball",
    "touches_ball",
]

type Point = Vec | tuple[float, float]
"""A position in metres, or a velocity in m/s, in the field frame."""
type Predicate = Callable[[Rehearsal], bool]
"""A `Condition`, or a plain function that is used as one."""

_MAX_POSSESSION_GAP_M = 0.03  # between ball and dribbler
_MAX_POSSESSION_SPEED_M_S = 0.3  # of the ball relative to the robot
_MAX_POSSESSION_ANGLE_RAD = 0.6  # between the robot's heading and the direction to the ball
_FIELD_LINE_TOLERANCE_M = 0.03  # a ball that overlaps a line is in the field


@dataclass(frozen=True)
class Condition:
    """A named predicate. Call it with a `Rehearsal` to evaluate it; `~condition` is its negation.

    Attributes:
        name: The description in the message of a failed scene.
        test: Returns whether the condition holds in the current frame.
    """

    name: str
    test: Predicate

    def __call__(self, rehearsal: Rehearsal) -> bool:
        return self.test(rehearsal)

    def __invert__(self) -> Condition:
        return Condition(f"not ({self.name})", lambda rehearsal: not self.test(rehearsal))


goal_for = Condition("we score", lambda rehearsal: rehearsal.called(EventType.GOAL, OUR_COLOR))
"""Our team has scored."""
goal_against = Condition("they score", lambda rehearsal: rehearsal.called(EventType.GOAL, THEIR_COLOR))
"""The opponent has scored."""
no_goal_against = Condition("no goal against us", ~goal_against)
"""The opponent has not scored."""
no_fouls = Condition("no foul of ours", lambda rehearsal: not rehearsal.fouls)
"""Our team has committed no foul."""
no_exception = Condition("no strategy raises an exception", lambda rehearsal: not rehearsal.match.fault_count)
"""Neither team has lost a frame to an exception or an invalid order. `Scene.run` always checks it."""
ball_in_play = Condition("the ball is in play", lambda rehearsal: rehearsal.sight.ball_in_play)
"""The referee considers the ball in play."""
ball_in_field = Condition(
    "the ball is in the field",
    lambda rehearsal: rehearsal.field.contains(rehearsal.ball, _FIELD_LINE_TOLERANCE_M),
)
"""The ball's centre is at most 0.03 m outside the field lines."""
ball_at_rest = Condition("the ball is at rest", lambda rehearsal: rehearsal.sight.is_ball_at_rest)
"""The referee considers the ball stationary."""
ball_untouched = Condition("no robot touches the ball", lambda rehearsal: not rehearsal.touches)
"""No robot has touched the ball."""
ball_placed = Condition(
    "we place the ball", lambda rehearsal: rehearsal.called(EventType.PLACEMENT_SUCCEEDED, OUR_COLOR)
)
"""The referee has accepted a ball placement by our team."""
pass_completed = Condition(
    "we complete a pass", lambda rehearsal: rehearsal.match.statistics.teams[OUR_COLOR].passes_completed > 0
)
"""Our team has completed a pass."""


def touches_ball(id: int | None = None) -> Condition:
    """Require a ball contact by our team.

    Args:
        id: Our robot's id, or None for any of our robots.

    Returns:
        A condition that holds from the robot's first contact onward.
    """
    return Condition(
        f"{_describe_robot(id)} touches the ball", lambda rehearsal: rehearsal.touched(OUR_COLOR, id)
    )


def they_touch_ball(id: int | None = None) -> Condition:
    """Require a ball contact by the opponent.

    Args:
        id: The opponent robot's id, or None for any opponent robot.

    Returns:
        A condition that holds from the robot's first contact onward.
    """
    return Condition(
        f"{_describe_robot(id)} of theirs touches the ball",
        lambda rehearsal: rehearsal.touched(THEIR_COLOR, id),
    )


def has_ball(id: int) -> Condition:
    """Require that one of our robots has the ball at its dribbler.

    Args:
        id: Our robot's id.

    Returns:
        A condition that holds while the ball is within 0.03 m of the dribbler, within 0.6 rad of the
        robot's heading, and slower than 0.3 m/s relative to the robot.
    """
    return Condition(
        f"robot {id} has the ball",
        lambda rehearsal: is_ball_at_dribbler(rehearsal.ours(id), rehearsal.ball, rehearsal.ball_velocity),
    )


def ball_near(point: Point, within: float = 0.15) -> Condition:
    """Require the ball to be near a position.

    Args:
        point: The position, in metres.
        within: The maximum distance, in metres.

    Returns:
        A condition that holds while the ball's centre is at most `within` from `point`.
    """
    position = Vec(*point)
    return Condition(
        f"the ball is within {within} m of {tuple(position)}",
        lambda rehearsal: rehearsal.ball.distance_to(position) <= within,
    )


def robot_near(id: int, point: Point, within: float = 0.1) -> Condition:
    """Require one of our robots to be near a position.

    Args:
        id: Our robot's id.
        point: The position, in metres.
        within: The maximum distance, in metres.

    Returns:
        A condition that holds while the robot's centre is at most `within` from `point`.
    """
    position = Vec(*point)
    return Condition(
        f"robot {id} is within {within} m of {tuple(position)}",
        lambda rehearsal: rehearsal.ours(id).position.distance_to(position) <= within,
    )


def slower_than(speed: float) -> Condition:
    """Require a speed limit for our robots.

    Args:
        speed: The limit, in m/s.

    Returns:
        A condition that holds while all our robots are slower than `speed`.
    """
    return Condition(
        f"our robots are slower than {speed} m/s",
        lambda rehearsal: all(
            robot.velocity.length < speed for robot in rehearsal.sight.robots.select_team(OUR_COLOR)
        ),
    )


def clear_of_ball(distance: float = 0.5) -> Condition:
    """Require a clearance between our robots and the ball.

    Args:
        distance: The minimum distance from a robot's hull to the ball's centre, in metres.

    Returns:
        A condition that holds while all our robots keep `distance`.
    """
    return Condition(
        f"our hulls are {distance} m from the ball",
        lambda rehearsal: all(
            robot.color is THEIR_COLOR
            for robot in rehearsal.sight.robots.select_near_point(rehearsal.ball, distance + ROBOT_RADIUS_M)
        ),
    )


def called(type: EventType) -> Condition:
    """Require a game event, by either team.

    Args:
        type: The event type, such as `EventType.NO_PROGRESS_IN_GAME`.

    Returns:
        A condition that holds from the first such event onward.
    """
    return Condition(f"the referee calls {type.name}", lambda rehearsal: rehearsal.called(type))


def after(seconds: float, condition: Predicate) -> Condition:
    """Give a condition in `always` a grace period.

    Args:
        seconds: The grace period, in simulated seconds from the start of the scene.
        condition: The condition that must hold afterwards.

    Returns:
        A condition that holds during the grace period, and then equals `condition`.
    """
    return Condition(
        f"after {seconds} s, {get_condition_name(condition)}",
        lambda rehearsal: rehearsal.time < seconds or condition(rehearsal),
    )


def get_condition_name(condition: Predicate) -> str:
    """Return the name of `condition` in failure messages. For a plain function it is `__name__`."""
    if isinstance(condition, Condition):
        return condition.name
    return getattr(condition, "__name__", repr(condition))


def is_ball_at_dribbler(robot: RobotSnapshot, ball: Vec, ball_velocity: Vec) -> bool:
    """Return whether the condition of `has_ball` holds for `robot` and a ball at position `ball`."""
    offset = ball - robot.position
    return (
        abs(wrap_angle(offset.angle - robot.heading)) < _MAX_POSSESSION_ANGLE_RAD
        and ball_velocity.distance_to(robot.velocity) < _MAX_POSSESSION_SPEED_M_S
        and robot.compute_ball_gap(offset) < _MAX_POSSESSION_GAP_M
    )


def _describe_robot(id: int | None) -> str:
    return "a robot" if id is None else f"robot {id}"
