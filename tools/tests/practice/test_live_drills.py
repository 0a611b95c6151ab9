"""Drills that the robots set up themselves, evaluated from the tracker."""

import pytest

from golazo.model.area import resize_field
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.snapshot import VX, VY
from golazo_tools.arena.drills.registry import TRIAL_TYPES
from golazo_tools.arena.drills.trial import DrillConfig
from golazo_tools.bench._virtual_lab import LAB_SETTINGS, VirtualLab
from golazo_tools.practice.drills.procedure import DrillProcedure
from golazo_tools.practice.procedure import ProcedureRunner
from golazo_tools.practice.referee import BALL_PROMPT
from golazo_tools.simulator.spec import RobotSpec


class DrillLab(VirtualLab):
    def __init__(self, name, trial_count=1, strategy="golazo", field=None):
        super().__init__(has_second_game=False)
        self.place_robots()
        config = DrillConfig(strategy=strategy, settings=LAB_SETTINGS)
        self.procedure = DrillProcedure(TRIAL_TYPES[name], config, 0, trial_count, field=field)
        self.runner = ProcedureRunner(self.procedure, LAB_SETTINGS, Color.BLUE)

    def run(self, timeout_s, condition=lambda: False, has_person=True):
        deadline = self.simulator.time + timeout_s
        while self.simulator.time < deadline and not (self.procedure.is_finished or condition()):
            self.runner.step_simulator(self.simulator)
            self.process_frame(self.procedure.prompt if has_person else "")
        assert self.runner.supervisor.fault_count == 0
        assert self.min_clearance_m > 0
        return list(self.procedure.results.values())

    @property
    def is_halted(self):
        speed = abs(self.simulator.truth().robots[:, [VX, VY]]).max()
        return self.runner.supervisor.referee.command is Command.HALT and speed < 0.01


@pytest.mark.parametrize("name", TRIAL_TYPES)
def test_robots_set_up_and_play_a_trial(name):
    lab = DrillLab(name, trial_count=1 if name.startswith("penalty") else 3)
    results = lab.run(120, lambda: any(result.is_success for result in lab.procedure.results.values()))
    assert results
    assert name.startswith("penalty") or results[-1].is_success, results


def test_user_strategy_plays_the_trial_but_not_its_setup(tmp_path):
    (tmp_path / "idle.py").write_text("def strategy(world, settings):\n    return {}\n")
    results = DrillLab("dribble", strategy=f"{tmp_path / 'idle.py'}:strategy").run(40)
    assert [result.failure for result in results] == ["never had the ball"]


def test_ball_outside_the_area_halts_until_a_person_returns_it():
    lab = DrillLab("dribble")
    lab.simulator.place_ball(Vec(-2.0, 0.0))
    assert not lab.run(6, has_person=False)
    assert lab.procedure.prompt == BALL_PROMPT
    assert lab.is_halted
    assert lab.run(40)


def test_simulator_returns_the_ball_without_a_prompt():
    lab = DrillLab("keeper")
    lab.simulator.place_ball(Vec(-2.0, 0.0))
    config = DrillConfig(settings=LAB_SETTINGS)
    lab.procedure = DrillProcedure(
        TRIAL_TYPES["keeper"], config, 0, 1, teleport_ball=lab.simulator.place_ball
    )
    lab.runner = ProcedureRunner(lab.procedure, LAB_SETTINGS, Color.BLUE)
    assert lab.run(40)
    assert lab.prompt_count == 0


def test_drill_waits_for_enough_robots():
    lab = DrillLab("pass")
    for robot_id in 1, 2:
        lab.simulator.remove_robot(Color.BLUE, robot_id)
    lab.run(4)
    assert "needs 2 robots" in lab.procedure.prompt
    assert lab.is_halted
    lab.simulator.place_robot(Color.BLUE, 1, Vec(1.0, 1.0))
    assert lab.run(40)


def test_paused_trial_is_repeated():
    lab = DrillLab("crossing")
    lab.run(4)
    lab.runner.handle_typed_line("")
    assert not lab.run(2)
    assert lab.is_halted
    lab.runner.handle_typed_line("resume")
    assert lab.run(40)[0].is_success
    assert list(lab.procedure.results) == [0]


def test_weak_feed_is_not_counted_as_a_save():
    lab = DrillLab("keeper")
    lab.simulator.place_robot(Color.BLUE, 1, Vec(1.3, 0.0), spec=RobotSpec(max_kick_speed=2.0))
    assert not lab.run(40, lambda: lab.procedure.void_seeds)
    assert lab.procedure.void_seeds == [0]


def test_yellow_robots_play_on_a_smaller_field():
    lab = DrillLab("penalty-save", field=resize_field(FIELD_B, 3.8, 3.0))
    for robot_id in range(3):
        lab.simulator.remove_robot(Color.BLUE, robot_id)
        lab.simulator.place_robot(Color.YELLOW, robot_id, Vec(1.5, robot_id - 1.0))
    lab.runner = ProcedureRunner(lab.procedure, LAB_SETTINGS, Color.YELLOW)
    assert lab.run(60)[0].duration_s < 15
    field = lab.runner.session.referee.state.field
    assert (field.length, field.width) == pytest.approx((3.8, 3.0))


def test_field_size_beyond_the_area_is_an_error():
    with pytest.raises(UserError, match="exceed the usable"):
        DrillLab("pass", field=FIELD_B).run(4)
