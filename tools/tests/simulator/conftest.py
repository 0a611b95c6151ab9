import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A
from golazo.model.geometry import Vec
from golazo_tools.simulator.realism import PERFECT
from golazo_tools.simulator.simulator import Simulator


class SingleRobotSimulator(Simulator):
    """A simulator with blue robot 0 at the origin, facing +x, and the ball 4 m away."""

    def __init__(self, realism=PERFECT, seed=1, **options):
        super().__init__(FIELD_A, seed=seed, realism=realism, **options)
        self.place_robot(Color.BLUE, 0, Vec(0, 0))
        self.place_ball(Vec(0, 4))

    def run_commands(self, duration_s, yellow=None, **blue):
        """Send robot 0 of each color the `RobotCommand` fields in `blue` and `yellow` at 60 Hz.

        A value may be a function of the seconds elapsed since this call.
        """
        for frame in range(round(duration_s * 60)):
            for color, values in ((Color.BLUE, blue), (Color.YELLOW, yellow or {})):
                fields = {
                    name: value(frame / 60) if callable(value) else value for name, value in values.items()
                }
                self.command(color, [RobotCommand(0, **fields)])
            self.advance(1 / 60)

    @property
    def ball(self):
        return self.truth().ball

    @property
    def blue_robot(self):
        return self.truth().robots[0]

    @property
    def has_ball(self):
        return self.pins(Color.BLUE, 0, take_over=False).breakbeam


@pytest.fixture
def create_simulator():
    return SingleRobotSimulator


@pytest.fixture
def simulator():
    return SingleRobotSimulator()
