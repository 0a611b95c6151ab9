"""The base class of rules, and constructors for their events."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import ClassVar

from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo_tools.referee.robots import RobotSnapshot
from golazo_tools.referee.rule_context import RuleContext

type GameEvents = Iterator[GameEvent]
type EventDetail = float | int | bool | str | Vec | Color


class Rule(ABC):
    """A rule check. It may report an offence in every frame, because `Judge` removes duplicates.

    Attributes:
        phases: The phases in which `check` is called.
        persists_across_commands: If False, each referee command replaces the rule with a new instance.
    """

    phases: ClassVar[Collection[Phase]]
    persists_across_commands: ClassVar[bool] = False

    @abstractmethod
    def check(self, context: RuleContext) -> GameEvents:
        """Check the current frame.

        Args:
            context: The ball, robots, touches and phase; field frame, in metres, seconds and radians.

        Yields:
            One event for each offence that is present in this frame.
        """


def create_robot_event(
    event_type: EventType, robot: RobotSnapshot, location: Vec, **details: EventDetail
) -> GameEvent:
    return GameEvent(event_type, by_team=robot.color, by_robot=robot.id, location=location, details=details)


def create_team_event(
    event_type: EventType, color: Color | None, location: Vec | None, **details: EventDetail
) -> GameEvent:
    return GameEvent(event_type, by_team=color, location=location, details=details)
