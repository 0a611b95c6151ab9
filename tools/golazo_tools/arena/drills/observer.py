"""The state of a running trial, from the simulator's true state or from a tracker."""

import math
from collections.abc import Callable, Generator

from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.referee import RefereeMessage
from golazo.model.snapshot import Snapshot
from golazo_tools.arena.rehearsal import OUR_COLOR
from golazo_tools.referee.cards import NON_STOPPING_FOULS, get_offending_teams
from golazo_tools.referee.judge import Judge
from golazo_tools.referee.robots import RobotSnapshot
from golazo_tools.referee.touches import Touch

type Steps[ResultT] = Generator[None, None, ResultT]
"""A procedure that yields to wait for the next frame."""

_NON_STOPPING_EVENTS = NON_STOPPING_FOULS | {EventType.BOT_INTERFERED_PLACEMENT}


class TrialObserver:
    """Checks the rules on each snapshot of a trial. In the trial's frame our team is blue and attacks +x."""

    def __init__(self, field: Field) -> None:
        self._judge = Judge(field)
        self.field, self.context = field, self._judge.context
        self.events: list[GameEvent] = []
        self.touches: list[Touch] = []  # by our robots, with one entry per frame of contact
        self.max_ball_height = 0.0  # m
        self._robots: dict[int, RobotSnapshot] = {}

    def process_snapshot(self, snapshot: Snapshot, message: RefereeMessage) -> None:
        events = self._judge.watch(snapshot, message)
        self.events += [event for event in events if event.type is not EventType.TOO_MANY_ROBOTS]
        self.touches += [touch for touch in self.context.touches.current if touch.robot.color is OUR_COLOR]
        if snapshot.ball:
            self.max_ball_height = max(self.max_ball_height, snapshot.ball.z)

    def wait_until(self, condition: Callable[[], object], timeout_s: float) -> Steps[bool]:
        """Return True once `condition` holds; False if play stops first or `timeout_s` elapses."""
        deadline = self.time + timeout_s
        while not condition():
            if self.is_play_stopped or self.time >= deadline:
                return False
            yield
        return True

    def wait_for(self, duration_s: float) -> Steps[None]:
        """Wait for `duration_s` seconds, or until play stops."""
        yield from self.wait_until(lambda: False, duration_s)

    @property
    def time(self) -> float:
        return self.context.time

    @property
    def ball(self) -> Vec:
        return self.context.ball_position

    @property
    def ball_velocity(self) -> Vec:
        return self.context.ball_velocity

    @property
    def fouls(self) -> list[GameEvent]:
        """The offences of our team."""
        return [event for event in self.events if OUR_COLOR in get_offending_teams(event)]

    @property
    def is_play_stopped(self) -> bool:
        """Whether there has been an event on which a referee stops play."""
        return any(event.type not in _NON_STOPPING_EVENTS for event in self.events)

    def find_event(self, event_type: EventType, color: Color) -> GameEvent | None:
        """Return the first event of `event_type` by team `color`."""
        return next((e for e in self.events if e.type is event_type and e.by_team is color), None)

    def find_robot(self, robot_id: int) -> RobotSnapshot | None:
        """Return our robot `robot_id`, or its last state if it is not tracked now. None if it never was."""
        if robot := self.context.robots.find_robot(OUR_COLOR, robot_id):
            self._robots[robot_id] = robot
        return self._robots.get(robot_id)

    def compute_ball_gap(self, robot_id: int) -> float:
        """Return the metres from the hull of our robot `robot_id` to the ball."""
        robot = self.find_robot(robot_id)
        return robot.compute_ball_gap(self.ball - robot.position) if robot else math.inf
