import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.geometry import ZERO, Vec
from golazo_tools.referee.referee import Referee
from golazo_tools.referee.statistics import Statistics
from golazo_tools.simulator.simulator import Simulator


class RefereeHarness:
    """A simulator and a referee, with robots that the test commands directly. Blue defends -x."""

    def __init__(self, field, **options):
        self.field = field
        self.simulator = Simulator(field, seed=1)
        self.referee = Referee(field, self.simulator, **options)
        self.statistics = Statistics(field)
        self.robot_commands = {Color.BLUE: {}, Color.YELLOW: {}}
        self.command_history = []
        self.stage_history = []

    def place_robot(self, color, id, position, heading=0.0, speed=0.0, **command):
        self.simulator.place_robot(color, id, Vec(*position), heading, Vec.polar(heading, speed))
        self.command_robot(color, id, forward=speed, **command)

    def command_robot(self, color, id, **command):
        self.robot_commands[color][id] = RobotCommand(id, **command)

    def place_ball(self, position, velocity=ZERO, **state):
        self.simulator.place_ball(Vec(*position), Vec(*velocity), **state)

    def place_kicker(self, color, id, ball, target, speed, chip=False):
        """Place the ball at `ball`, and a robot that approaches it slowly and kicks it toward `target`."""
        ball, target = Vec(*ball), Vec(*target)
        self.place_ball(ball)
        start = ball.toward(target, -0.14)
        self.place_robot(color, id, start, ball.angle_to(target), 0.2, kick_speed=speed, chip=chip)

    def issue_command(self, command, *arguments):
        self.referee.watch(self.simulator.truth())
        self.referee.give(command, *arguments)

    def run_simulation(self, duration_s, until=None):
        """Simulate for `duration_s`, or until the event type, command or predicate `until` occurs.

        Return the last referee message. Fail if `until` is given and does not occur.
        """
        for _ in range(round(duration_s * 60)):
            for color, robot_commands in self.robot_commands.items():
                self.simulator.command(color, list(robot_commands.values()))
                self.simulator.feedback(color)
            self.simulator.advance(1 / 60)
            self.simulator.vision()
            truth = self.simulator.truth()
            message = self.referee.watch(truth)
            self.statistics.watch(truth, message)
            for history, current in (
                (self.command_history, message.command),
                (self.stage_history, message.stage),
            ):
                history += [] if history[-1:] == [current] else [current]
            if until is not None and self._is_condition_met(until):
                return message
        assert until is None, (
            f"{until!r} did not occur within {duration_s} s: "
            f"events={self.event_summary}, commands={self.command_history}"
        )
        return message

    def _is_condition_met(self, condition):
        if callable(condition):
            return condition()
        return condition is self.referee.message.command or any(
            event.type is condition for event in self.referee.events
        )

    @property
    def event_summary(self):
        return [(event.type, event.by_team) for event in self.referee.events]

    def find_robot(self, color, id):
        return self.referee.context.robots.find_robot(color, id)


@pytest.fixture
def create_harness():
    return RefereeHarness


@pytest.fixture
def harness():
    return RefereeHarness(FIELD_A)


@pytest.fixture
def harness_b():
    return RefereeHarness(FIELD_B)
