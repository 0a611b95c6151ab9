"""Whether a trial has ended in a goal."""

from golazo.model.color import Color
from golazo.model.events import EventType
from golazo_tools.arena.drills.observer import TrialObserver
from golazo_tools.referee.event_handling import MAX_GOAL_BALL_HEIGHT_M


def has_scored(observer: TrialObserver, color: Color, allows_chip: bool = False) -> bool:
    """Return whether team `color` has scored. Only a penalty `allows_chip`."""
    goal = observer.find_event(EventType.POSSIBLE_GOAL, color)
    height = goal.details["max_ball_height"] if goal else None
    return isinstance(height, float) and (allows_chip or height <= MAX_GOAL_BALL_HEIGHT_M)
