"""The state of a running scene, which conditions and drills read."""

from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.geometry import Vec
from golazo_tools.arena.match import Match
from golazo_tools.referee.cards import get_offending_teams
from golazo_tools.referee.robots import RobotSnapshot
from golazo_tools.referee.touches import Touch

# Blue defends -x, so the field frame equals our team's frame.
OUR_COLOR, THEIR_COLOR = Color.BLUE, Color.YELLOW


class Rehearsal:
    """The simulator's true state during a `Scene`, in the field frame. Our team is blue and attacks +x.

    Args:
        match: The scene's match. `time` counts from its current time.

    Attributes:
        match: The match, with its `simulator`, `referee` and `teams`.
        sight: The referee's `RuleContext` for the current frame.
        field: The field geometry.
        touches: All ball contacts since the start, with one entry per frame of contact.
    """

    def __init__(self, match: Match) -> None:
        self.match = match
        self.sight = match.referee.context
        self.field = self.sight.field
        self.touches: list[Touch] = []
        self._start_time = match.time

    def step(self) -> None:
        """Simulate one frame of 1/60 s."""
        self.match.step()
        self.touches += self.sight.touches.current

    @property
    def time(self) -> float:
        """The simulated seconds since the start of the scene."""
        return self.match.time - self._start_time

    @property
    def ball(self) -> Vec:
        """The ball's position, in metres."""
        return self.sight.ball_position

    @property
    def ball_velocity(self) -> Vec:
        """The ball's horizontal velocity, in m/s."""
        return self.sight.ball_velocity

    @property
    def events(self) -> tuple[GameEvent, ...]:
        """All game events, in chronological order."""
        return self.match.referee.events

    @property
    def fouls(self) -> list[GameEvent]:
        """The game events that are offences of our team."""
        return [event for event in self.events if OUR_COLOR in get_offending_teams(event)]

    def ours(self, id: int) -> RobotSnapshot:
        """Look up one of our robots.

        Args:
            id: The robot id.

        Returns:
            The robot, with `position` in metres, `velocity` in m/s and `heading` in radians.

        Raises:
            LookupError: The robot is not on the field.
        """
        return self._get_robot(OUR_COLOR, id)

    def theirs(self, id: int) -> RobotSnapshot:
        """Look up an opponent robot.

        Args:
            id: The robot id.

        Returns:
            The robot, with `position` in metres, `velocity` in m/s and `heading` in radians.

        Raises:
            LookupError: The robot is not on the field.
        """
        return self._get_robot(THEIR_COLOR, id)

    def called(self, type: EventType, by_team: Color | None = None) -> bool:
        """Check for a game event.

        Args:
            type: The event type.
            by_team: The team that caused the event, or None for either.

        Returns:
            Whether such an event has occurred.
        """
        return any(event.type is type and by_team in (None, event.by_team) for event in self.events)

    def touched(self, color: Color, id: int | None = None) -> bool:
        """Check for a ball contact.

        Args:
            color: The robot's team.
            id: The robot id, or None for any robot of the team.

        Returns:
            Whether the robot has touched the ball since the start.
        """
        return any(touch.robot.color is color and id in (None, touch.robot.id) for touch in self.touches)

    def _get_robot(self, color: Color, robot_id: int) -> RobotSnapshot:
        robot = self.sight.robots.find_robot(color, robot_id)
        if robot is None:
            raise LookupError(f"{color.label} robot {robot_id} is not on the field")
        return robot
