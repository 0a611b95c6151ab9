"""Roles: the tactics that a play requests, and the data for assigning robots to them."""

from collections.abc import Callable
from dataclasses import dataclass

from golazo.analysis.situation import Situation
from golazo.model.geometry import ZERO, Vec
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.go_to import go_to

type Tactic = Callable[[Situation, Robot], Order]


@dataclass(slots=True)
class Role:
    """A tactic to be assigned to one robot until the next decision.

    Args:
        name: The label in the viewer. Assignment prefers the robot that had a role of this name in the last
            decision.
        spot: The position in metres from which assignment computes each robot's travel time.
        tactic: The callable `(Situation, Robot) -> Order` that the assigned robot runs.
        robot: The id of the robot that must take the role. None lets assignment select one.
        urgency: The weight of the squared travel time in the assignment cost.
        relaxed: If True, acceleration and angular speed are reduced. Motors at full load overheat within a
            minute.
        is_static: If True, the tactic runs only when `roles` is called, and the robot keeps that order in
            between. If False, it runs in every frame.
    """

    name: str
    spot: Vec
    tactic: Tactic
    robot: int | None = None
    urgency: float = 1.0
    relaxed: bool = False
    is_static: bool = False


def stand(
    name: str, spot: Vec, facing: Vec | None = None, velocity: Vec = ZERO, urgency: float = 1.0
) -> Role:
    """Create a role that holds a position.

    Args:
        name: The role's name.
        spot: The position, in metres.
        facing: The point to face, in metres. None faces the ball.
        velocity: The velocity of a moving `spot`, in m/s.
        urgency: The weight of the squared travel time in the assignment cost.

    Returns:
        A static role that any free robot can take.
    """
    return Role(
        name,
        spot,
        lambda situation, _: go_to(situation, spot, facing, velocity),
        urgency=urgency,
        is_static=True,
    )


def given_to(robot: Robot, name: str, tactic: Tactic) -> Role:
    """Create a role for a specific robot.

    Args:
        robot: The robot that takes the role.
        name: The role's name.
        tactic: A callable `(Situation, Robot) -> Order`, such as a play's `self.attacker`.

    Returns:
        A role that is bound to `robot`.
    """
    return Role(name, robot.position, tactic, robot.id)
