"""A procedure under the practice referee: its start, its pauses and its end."""

import pytest

from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.settings import Settings
from golazo.model.snapshot import X
from golazo.motion.order import Order
from golazo.team import Team
from golazo_tools.practice.procedure import ProcedureRunner
from golazo_tools.simulator.simulator import Simulator

TARGET = Vec(1.0, 1.0)


class DriveToTarget:
    is_finished, progress, prompt = False, "", ""

    def create_team(self, color):
        self.team = Team(color, Settings(), lambda world, _: {0: Order(TARGET, 0.0)})
        return self.team

    def advance(self, now, session):
        self.is_finished = self.team.world.ours[0].position.distance_to(TARGET) < 0.05


@pytest.fixture
def simulator():
    simulator = Simulator(FIELD_B, seed=1)
    simulator.place_robot(Color.BLUE, 0, Vec(0.0, 1.0))
    return simulator


def run_for(runner, simulator, duration_s, controller_command=None):
    for _ in range(round(duration_s * 60)):
        if controller_command is not None:
            message = RefereeMessage(simulator.time, Stage(1), controller_command, 7, 0.0, source="gc")
            runner.supervisor.handle_messages([message])
        runner.step_simulator(simulator)


def test_procedure_starts_with_the_only_visible_color(simulator):
    runner = ProcedureRunner(DriveToTarget(), Settings(), None)
    run_for(runner, simulator, 5.0)
    assert runner.procedure.is_finished


def test_any_typed_line_halts_until_resume(simulator):
    runner = ProcedureRunner(DriveToTarget(), Settings(), Color.BLUE)
    runner.handle_typed_line("")
    run_for(runner, simulator, 4.0)
    assert abs(simulator.truth().robots[0, X]) < 0.01
    assert "resume" in runner.prompt
    runner.handle_typed_line("resume")
    run_for(runner, simulator, 2.0)
    assert runner.procedure.is_finished


def test_game_controller_does_not_start_the_procedure(simulator):
    runner = ProcedureRunner(DriveToTarget(), Settings(), Color.BLUE)
    run_for(runner, simulator, 4.0, Command.FORCE_START)
    assert abs(simulator.truth().robots[0, X]) < 0.01
    assert "game controller" in runner.prompt
