import copy
import pickle

import numpy as np
import pytest

from golazo.model.command_array import flatten_commands
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.packed_lists import CommandList, FeedbackList
from golazo_protocol import faults

COMMANDS = [RobotCommand(3, 1.0, -2.0, 0.5, 4.0, True, 0.25), RobotCommand(7, discharge=True)]


@pytest.fixture
def commands():
    commands = CommandList.from_array(flatten_commands(COMMANDS))
    commands.summary = (3, 7), True, True
    return commands


def test_packed_commands_behave_as_a_list(commands):
    assert commands == COMMANDS
    assert [command.discharge for command in commands] == [False, True]
    assert commands[1:] + COMMANDS[:1] == COMMANDS[::-1]


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda item: pickle.loads(pickle.dumps(item))])
def test_packed_commands_can_be_copied(commands, clone):
    assert clone(commands) == COMMANDS


def test_modification_replaces_the_packed_values(commands):
    commands[0].kick_speed = 0.0
    commands.append(RobotCommand(9, forward=float("nan")))
    assert list(commands.list_ids()) == [3, 7, 9]
    assert not commands.has_kick()
    assert not commands.is_known_finite()
    assert CommandList.from_array(flatten_commands(commands))[0].kick_speed == 0


def test_packed_feedback_has_fault_names_and_readings():
    feedback = FeedbackList.from_array(np.array([4, 1.5, 1, 0, faults.MOTOR_HOT, 15.2, 101]))
    readings = {"battery_v": 15.2, "winding_c": 101}
    assert feedback == [RobotFeedback(4, 1.5, True, False, ("motor_hot_front_left",), readings)]
