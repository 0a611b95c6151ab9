from dataclasses import replace

from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.model.settings.robot import RobotSettings
from golazo_tools.arena.drills.goalkeeping import KeeperTrial
from golazo_tools.arena.drills.simulated import create_scene
from golazo_tools.arena.drills.trial import DrillConfig
from golazo_tools.arena.match import Match
from golazo_tools.simulator.spec import REFERENCE_ROBOT

SETTINGS = Settings(robot=RobotSettings(has_dribbler=False, center_to_dribbler=0.064, max_kick_speed=4.0))


def get_build(simulator, color, robot_id):
    robot = simulator.pins(color, robot_id, take_over=False)._robot
    return tuple(
        robot[name] for name in ("has_dribbler", "has_chipper", "center_to_dribbler", "max_kick_speed")
    )


def test_match_builds_each_team_from_its_settings_and_the_model():
    model = replace(REFERENCE_ROBOT, has_chipper=False)
    simulator = Match(FIELD_B, None, None, settings=(SETTINGS, Settings()), robot=model).simulator
    simulator.place_robot(Color.BLUE, 9, Vec(0.0, 2.0))  # as after a substitution
    assert (
        get_build(simulator, Color.BLUE, 1)
        == get_build(simulator, Color.BLUE, 9)
        == (False, False, 0.064, 7.5)
    )
    assert get_build(simulator, Color.YELLOW, 1) == (True, False, 0.075, 7.5)


def test_scene_and_drill_build_our_robots_from_the_settings(scene):
    scene.settings = SETTINGS
    for tested_scene in scene, create_scene(KeeperTrial(0, DrillConfig(settings=SETTINGS)), 0):
        tested_scene.ours(1, at=(-1.0, 0.0))
        assert get_build(tested_scene.start().match.simulator, Color.BLUE, 1) == (False, True, 0.064, 7.5)
