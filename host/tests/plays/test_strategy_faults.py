"""Exceptions and invalid orders in a strategy file, as `Team` reports them in every kind of run."""

import dataclasses
import math
import textwrap

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.motion.order import Order
from golazo.plays.order_validation import InvalidOrderError, validate_orders
from golazo.plays.strategies import load_strategy
from golazo.team import Team

IMPORTS = """\
import asyncio, json, math, sys
from golazo.model.geometry import Vec
from golazo.motion.order import Order
from golazo.plays.play import Play
from golazo.skills.go_to import go_to
from golazo.tactics.role import Role, stand
"""
FUNCTION_HEADER = "def strategy(world, settings):\n"
PLAY_HEADER = "class strategy(Play):\n applies = staticmethod(lambda now: True)\n def roles(self, now):\n"
STOP_COMMANDS = [RobotCommand(0), RobotCommand(1)]
FIELD_NAMES = [field.name for field in dataclasses.fields(Order)]
VALID_SPECIAL_VALUES = {
    ("max_speed", "inf"),
    ("max_acceleration", "inf"),
    ("max_spin", "inf"),
    ("ball_clearance", "None"),
}


@pytest.fixture
def step_team(camera_frame, referee_message):
    def run_step(team, frame_index):
        timestamp = 100 + frame_index / 60
        return team.step(timestamp, [Geometry(FIELD_B), camera_frame(timestamp), referee_message(timestamp)])

    return run_step


@pytest.mark.parametrize("field_name", FIELD_NAMES)
@pytest.mark.parametrize(
    "value",
    [math.nan, math.inf, -math.inf, None, "1", 1j, (1, 2), np.zeros(2), Vec(0, math.nan), Vec(None, 0)],
)
def test_invalid_value_is_rejected_in_every_field(field_name, value):
    order = dataclasses.replace(Order(Vec(0, 0), 0.0), **{field_name: value})
    if (field_name, str(value)) in VALID_SPECIAL_VALUES:
        assert validate_orders({3: order}) is None
    else:
        with pytest.raises(InvalidOrderError, match=rf"^Order\.{field_name} is .* for robot 3, expected"):
            validate_orders({3: order})


def test_numpy_scalars_integers_and_missing_orders_are_valid():
    order = Order(Vec(np.float32(1), 2), np.float64(0), max_speed=0, chip=np.True_, contests=1)
    assert validate_orders({np.int64(1): order, 2: None}) is None


@pytest.mark.parametrize(
    ("header", "body", "expected_cause"),
    [
        (FUNCTION_HEADER, "1 / 0  # FAULT", "ZeroDivisionError: division by zero"),
        (FUNCTION_HEADER, "sys.exit()  # FAULT", "SystemExit"),
        (FUNCTION_HEADER, "raise asyncio.CancelledError  # FAULT", "CancelledError"),
        (FUNCTION_HEADER, "json.loads('')  # FAULT", "JSONDecodeError: Expecting value"),
        (FUNCTION_HEADER, "if world:\n return  # FAULT\nreturn {}", "returned None"),
        (FUNCTION_HEADER, "return [Order(Vec(0, 0), 0)]  # FAULT", "returned type list"),
        (FUNCTION_HEADER, "return {'0': Order(Vec(0, 0), 0)}  # FAULT", "key is '0'"),
        (FUNCTION_HEADER, "return {0: Vec(1, 2)}  # FAULT", "robot 0 got Vec(1, 2)"),
        (
            FUNCTION_HEADER,
            "a = Order(Vec(1e200, 0), 0)  # FAULT\nreturn {0: a}",
            "Order.target is Vec(1e+200",
        ),
        (
            FUNCTION_HEADER,
            "a = Order(Vec(0, 0), 0)\nb = Order(Vec(0, 0), None)  # FAULT\nreturn {0: a, 1: b}",
            "Order.heading is None for robot 1",
        ),
        (
            FUNCTION_HEADER,
            "a = Order(Vec(0, 0), 0)\na.max_speed = -1  # FAULT\nreturn {0: a}",
            "Order.max_speed is -1",
        ),
        (PLAY_HEADER, "a = stand('a', Vec(math.nan, 0))  # FAULT\nreturn [a]", ""),
        (PLAY_HEADER, "return  # FAULT", "TypeError"),
        (
            PLAY_HEADER,
            "tactic = lambda now, _: go_to(now, Vec(math.inf, 0))  # FAULT\n"
            "return [Role('a', Vec(0, 0), tactic)]",
            "Order.target is Vec(inf, 0)",
        ),
    ],
)
def test_fault_stops_robots_and_names_user_line(tmp_path, step_team, caplog, header, body, expected_cause):
    source = IMPORTS + header + textwrap.indent(body, "  ")
    (tmp_path / "mine.py").write_text(source)
    expected_line = source[: source.index("# FAULT")].count("\n") + 1
    team = Team(Color.BLUE, strategy=load_strategy(f"{tmp_path / 'mine.py'}:strategy"))
    commands = [step_team(team, frame_index) for frame_index in range(20)]
    assert commands[-1] == STOP_COMMANDS
    assert team.lost_frames > 0
    assert str(team.fault).startswith(f"mine.py, line {expected_line}: {expected_cause}")
    assert str(team.fault) in caplog.text


def test_moving_robots_stop_in_the_failed_frame_and_resume_in_the_next(step_team):
    heading = 0.0
    team = Team(
        Color.BLUE, strategy=lambda world, _: {robot_id: Order(Vec(2, 2), heading) for robot_id in world.ours}
    )
    assert [step_team(team, frame_index) for frame_index in range(20)][-1] != STOP_COMMANDS
    heading = None
    assert step_team(team, 20) == STOP_COMMANDS
    heading = 0.0
    assert step_team(team, 21) != STOP_COMMANDS
    assert (team.fault, team.lost_frames) == (None, 1)


def test_discarded_commands_do_not_make_robots_unresponsive(step_team):
    team = Team(
        Color.BLUE,
        strategy=lambda world, _: {robot_id: Order(Vec(2, 2 - robot_id), 0.0) for robot_id in world.ours},
    )
    for frame_index in range(300):
        step_team(team, frame_index)
        team.discard_commands()
    assert [robot.can_drive for robot in team.world.ours.values()] == [True, True]


def test_failing_strategy_does_not_prevent_discharge_under_halt(camera_frame, referee_message):
    team = Team(Color.BLUE, strategy=lambda world, settings: None)
    for frame_index in range(20):
        timestamp = 100 + frame_index / 60
        commands = team.step(
            timestamp, [Geometry(FIELD_B), camera_frame(timestamp), referee_message(timestamp, Command.HALT)]
        )
    assert [command.discharge for command in commands] == [True, True]


def test_keyboard_interrupt_propagates(step_team):
    def raise_interrupt(world, settings):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        step_team(Team(Color.BLUE, strategy=raise_interrupt), 0)
