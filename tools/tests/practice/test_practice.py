"""A team in a simulated lab: the practice referee, the area and the cameras' coverage."""

import math

import numpy as np
import pytest

from golazo.model.area import Area, fit_field
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import FIELD_B
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.settings import Settings
from golazo.model.settings.file import load_settings
from golazo.model.settings.practice import PracticeSettings
from golazo.model.snapshot import X, Y
from golazo.motion.order import Order
from golazo.replay.tracks import track_objects
from golazo_tools.arena.lab import LabConfig, LabSimulator, get_lab_area
from golazo_tools.arena.match import Match
from golazo_tools.bench._lockstep_practice import LockstepPractice
from golazo_tools.cli.match_options import DivisionName, create_field
from golazo_tools.practice.referee import BALL_PROMPT
from golazo_tools.simulator.realism import REALISTIC
from golazo_tools.simulator.simulator import Simulator

HALF = get_lab_area(FIELD_B)


class Lab(LockstepPractice):
    def __init__(self, simulator=None, strategy=None, color=Color.BLUE, center=HALF.center, **practice):
        simulator = simulator or Simulator(FIELD_B, seed=1)
        for robot_id in range(3):
            simulator.place_robot(Color.BLUE, robot_id, center + Vec(-0.6, 0.4 * (robot_id - 1)))
        simulator.place_ball(center)
        super().__init__(simulator, Settings(practice=PracticeSettings(**practice)), strategy, color)
        self.positions = []
        self.controller_command = None
        self.run(0.7)

    def run(self, duration_s, condition=lambda: False):
        simulator, supervisor = self.simulator, self.supervisor
        for _ in range(round(duration_s * 60)):
            message = RefereeMessage(simulator.time, Stage(1), self.controller_command, 7, 0.0, source="gc")
            self.step([] if self.controller_command is None else [message])
            self.positions.append(simulator.truth().robots[:, [X, Y]])
            assert supervisor.fault_count == 0
            if condition():
                return True
        return False

    @property
    def phase(self):
        return self.supervisor.world.game.phase

    def get_clearance(self, area, start=0):
        """Return the minimum distance from a hull to a side of `area` since frame `start`."""
        positions = np.concatenate(self.positions[start:])
        return min((positions - area[:2]).min(), (area[2:] - positions).min()) - ROBOT_RADIUS_M


def drive_outward(world, settings):
    """A user's strategy that sends each robot out of the field, in a new direction every 2 s."""
    return {
        id: Order(Vec.polar(2.1 * id + 2.5 * (world.time // 2), 20.0), 3 * world.time, Vec(3.0, 0.0))
        for id in world.ours
    }


def drive_to_other_half(world, settings):
    return {id: Order(Vec(-3.0, id - 1.0), 0.0) for id in world.ours}


def test_automatic_game_scores_beside_another_game():
    simulator = LabSimulator(FIELD_B, LabConfig(has_second_game=True), seed=1)
    lab = Lab(simulator, area=HALF, robot_ids=(0, 1, 2))
    assert lab.phase is Phase.HALT
    lab.session.execute_command("auto")

    def has_scored():
        world = lab.supervisor.world
        assert world.ball.position.x > 0
        assert not world.theirs
        return world.game.our_score > 0

    assert lab.run(20, has_scored)
    assert simulator.truth().ball.x > FIELD_B.half_length - 0.3
    assert lab.run(15, lambda: lab.phase is Phase.PLACEMENT or lab.session.prompt)
    assert lab.get_clearance(HALF) > 0


@pytest.mark.parametrize("commands", [["force_start"], ["swap_sides", "force_start"]])
@pytest.mark.parametrize("area", [Area(0.5, -2.5, 4.0, 2.5), Area(-3.4, 0.5, -1.4, 2.0)])
def test_user_strategy_stays_in_area(area, commands):
    lab = Lab(strategy=drive_outward, center=area.center, area=area)
    for command in commands:
        lab.session.execute_command(command)
    lab.run(8)
    assert 0 < lab.get_clearance(area) < 0.1


def test_ball_outside_area_prompts_person_and_play_resumes():
    lab = Lab(area=HALF)
    lab.session.execute_command("auto")
    lab.run(5, lambda: lab.phase is Phase.PLAY)
    lab.simulator.place_ball(Vec(0.6, 2.0), Vec(-2.5, 0.0))
    assert lab.run(8, lambda: lab.session.prompt == BALL_PROMPT)
    lab.run(3)
    assert lab.phase is Phase.STOP
    lab.simulator.place_ball(Vec(2.2, -1.0))
    assert not lab.run(2.5, lambda: lab.phase is not Phase.STOP)
    assert lab.run(5, lambda: lab.phase is not Phase.STOP)
    assert lab.get_clearance(HALF) > 0


def test_smallest_area_causes_no_fault():
    area = Area(1.0, 1.0, 2.0, 2.0)
    lab = Lab(center=area.center + Vec(0.3, 0.0), area=area)
    lab.session.execute_command("auto")
    assert lab.run(4, lambda: lab.phase in (Phase.PLACEMENT, Phase.PLAY))
    lab.run(1)
    assert lab.get_clearance(area) > 0


def test_robots_enter_changed_area():
    lab, area = Lab(strategy=drive_outward, area=HALF), Area(1.5, 0.5, 4.0, 2.5)
    lab.session.execute_command("force_start")
    lab.run(1)
    lab.session.set_area(area)
    lab.run(10)
    assert lab.get_clearance(area, start=-120) > 0
    assert len(lab.supervisor.world.ours) == 3


def test_game_controller_overrides_and_its_loss_halts():
    lab = Lab(area=HALF)
    lab.session.execute_command("force_start")
    lab.run(0.2)
    lab.controller_command = Command.STOP
    assert lab.run(0.05, lambda: lab.phase is not Phase.PLAY)
    assert lab.run(1.5, lambda: lab.phase is Phase.STOP)
    with pytest.raises(UserError, match="game controller"):
        lab.session.execute_command("force_start")
    lab.controller_command = None
    lab.run(3)
    assert lab.phase is Phase.HALT
    lab.session.execute_command("force_start")
    assert lab.run(0.2, lambda: lab.phase is Phase.PLAY)


def test_other_robots_of_our_color_are_obstacles():
    lab = Lab(color=None, robot_ids=(0, 2))
    lab.session.execute_command("force_start")
    lab.run(0.5)
    assert [command.id for command in lab.commands] == [0, 2]
    assert lab.supervisor.world.theirs[1].position.distance_to(HALF.center + Vec(-0.6, 0.0)) < 0.05


@pytest.mark.parametrize("is_camera_ignored", [False, True])
def test_robots_stay_in_view_without_area(is_camera_ignored):
    if is_camera_ignored:
        lab = Lab(strategy=drive_to_other_half, ignored_cameras=(0,))
    else:
        lab = Lab(LabSimulator(FIELD_B, LabConfig(has_half_camera=True), seed=1), drive_to_other_half)
    lab.controller_command = Command.FORCE_START
    lab.session.settings = lab.session._initial_settings  # only the team's own estimate is under test
    lab.supervisor.restart_team()
    lab.run(5)
    view = HALF._replace(x_min=-REALISTIC.overlap if is_camera_ignored else -0.3)
    assert lab.get_clearance(view) > 0
    assert lab.positions[-1][:, 0].max() < 0.5


def test_robot_returns_from_unexpected_edge_of_view():
    view = Area(-2.0, -2.0, 2.0, 2.0)
    lab = Lab(Simulator(FIELD_B, seed=1, camera_view=view), drive_to_other_half, center=Vec(1.0, 0.0))
    lab.session.execute_command("force_start")
    lab.run(10)
    assert lab.get_clearance(view, start=-120) > -ROBOT_RADIUS_M
    assert len(lab.supervisor.world.ours) == 3


def test_tracks_omit_objects_outside_area():
    simulator = LabSimulator(FIELD_B, LabConfig(has_second_game=True), seed=1)
    simulator.place_robot(Color.BLUE, 0, Vec(1.0, 1.0))
    simulator.place_ball(Vec(2.0, 0.0))
    simulator.advance(0.5)
    items = [(0.0, message) for message in simulator.vision()]
    snapshot = list(track_objects(items, Settings(practice=PracticeSettings(area=HALF))))[-1]
    assert (len(snapshot.robots), round(snapshot.ball.x, 1)) == (1, 2.0)
    assert len(list(track_objects(items, Settings()))[-1].robots) == 7


def test_match_is_played_inside_area():
    settings = Settings(practice=PracticeSettings(area=HALF))
    match = Match(FIELD_B, settings=(settings, settings), robot_count=3)
    for _ in range(10):
        match.play(1.0)
        assert match.simulator.truth().robots[:, X].min() > ROBOT_RADIUS_M
    assert match.result()["live_s"] > 0
    assert match.fault_count == 0


def test_reduced_field_keeps_real_goal():
    field, origin = fit_field(FIELD_B, HALF)
    assert math.isclose((field.their_goal + origin).x, FIELD_B.half_length)
    assert field.goal_width == FIELD_B.goal_width
    assert fit_field(FIELD_B, Area(6.0, 0.0, 9.0, 3.0)) is None


def test_invalid_commands_change_nothing():
    lab = Lab(area=HALF)
    lines = "go", "normal_start", "ball_placement", "ball_placement -3 0", "ball_placement nan 0", "keeper 16"
    for line in *lines, "area 0 0 0.5 3", "area 10 10 20 20", "stop now":
        with pytest.raises(UserError):
            lab.session.execute_command(line)
    lab.run(0.1)
    assert (lab.phase, lab.session.settings.area) == (Phase.HALT, HALF)


@pytest.mark.parametrize(
    "line", ["area = [0, 0, 1]", "area = [3, 0, 0, 2]", "area = [0, 0, 4500, 3000]", "robot_ids = [16]"]
)
def test_invalid_setting_names_its_key(tmp_path, line):
    (path := tmp_path / "lab.toml").write_text(f"[practice]\n{line}\n")
    with pytest.raises(UserError, match=f"practice.{line.split()[0]}"):
        load_settings(path)


@pytest.mark.parametrize("size", ["4.5", "4500x3000", "nanx3", "1x1", "axb"])
def test_invalid_field_size_is_rejected(size):
    with pytest.raises(UserError, match="LENGTHxWIDTH"):
        create_field(DivisionName.B, size)
