from dataclasses import replace

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.field import FIELD_A
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription, RobotSettings
from golazo.model.settings.shipped_robots import list_shipped_robots, load_shipped_robot
from golazo.model.snapshot import VX, VY
from golazo_firmware.robot import description
from golazo_tools.arena.robot_build import apply_robot_settings
from golazo_tools.bench._descriptions import create_random_robot
from golazo_tools.simulator.derivation import derive_constants, validate_robot_settings
from golazo_tools.simulator.realism import PERFECT
from golazo_tools.simulator.robot_file import RobotModel, parse_model, serialize_model
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT, build_spec, random_robot

GEARED = load_shipped_robot("geared")


def test_default_description_gives_the_reference_robot_and_its_integers():
    assert derive_constants(REFERENCE_DESCRIPTION) == description.REFERENCE.constants
    assert build_spec(load_shipped_robot("reference").get_description()) == REFERENCE_ROBOT


@pytest.mark.parametrize(
    "robot", [*map(load_shipped_robot, list_shipped_robots()), *map(create_random_robot, range(20))]
)
def test_simulated_robot_follows_a_command_with_the_derived_gains(robot):
    simulator = Simulator(FIELD_A, seed=0, realism=PERFECT, robot=build_spec(robot.get_description()))
    simulator.place_robot(Color.BLUE, 0, Vec(1.0, 1.0))
    for _ in range(90):
        simulator.command(Color.BLUE, [RobotCommand(0, 0.6, 0.8)])
        simulator.advance(1 / 60)
    assert np.hypot(*simulator.truth().robots[0, [VX, VY]]) == pytest.approx(1.0, abs=0.03)


@pytest.mark.parametrize(
    ("values", "key"),
    [
        ({"mass": 9.0, "wheel_radius": 0.05, "current_limit": 20}, "mass"),
        ({"encoder_counts": 131_072}, "encoder_counts"),
        ({"gear_ratio": 18, "wheel_radius": 0.05, "battery_cells": 6}, "gear_ratio"),
        ({"motor_resistance": 3, "winding_thermal_resistance": 40, "mass": 1}, "current_limit"),
    ],
)
def test_overflowing_description_is_refused_with_its_key(values, key):
    with pytest.raises(UserError, match=rf"^robot\.{key} = .*expected at most"):
        validate_robot_settings(RobotSettings(**values))
    with pytest.raises(UserError, match=rf"^robot 5: robot\.{key} = "):
        validate_robot_settings(RobotSettings(by_id={5: RobotDescription(**values)}))


def test_model_file_keeps_the_description():
    model = RobotModel(random_robot(1, build_spec(create_random_robot(1).get_description())))
    assert parse_model(serialize_model(model)) == model


def test_identified_model_applies_only_to_the_robots_that_it_fits():
    model = random_robot(1, build_spec(GEARED.get_description()))
    mixed = Settings(robot=GEARED.replace_description(3, REFERENCE_DESCRIPTION))
    team_spec = apply_robot_settings(model, mixed)
    assert replace(team_spec.select_robot(0), by_id=()) == model
    assert team_spec.select_robot(3) == REFERENCE_ROBOT
    with pytest.raises(UserError, match="gear_ratio"):
        apply_robot_settings(random_robot(1), Settings(robot=GEARED))
