import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.packed_lists import FeedbackList
from golazo.runtime.world_packing import pack_world, unpack_world
from golazo_protocol import faults


@pytest.fixture
def world(harness):
    for robot_id in 2, 5:
        harness.place_robot(Color.BLUE, robot_id, Vec(-robot_id, 1.0))
    harness.run_and_get_world(0.5)
    harness.place_ball(Vec(0.0, 0.0), Vec(3.0, 0.0))
    return harness.run_and_get_world(0.3)


def test_single_robot_is_the_object_in_the_dictionary(world):
    robot, opponent = world.get_our_robot(5), world.get_their_robot(15)
    assert robot.position.distance_to(Vec(-5.0, 1.0)) < 0.05
    assert world.ours[5] is robot
    assert world.theirs[15] is opponent
    assert world.get_our_robot(2) is world.ours[2]
    assert world.get_our_robot(15) is world.get_their_robot(5) is None


def test_replaced_world_describes_its_own_robots(world):
    replaced = replace(world, ours={5: world.ours[5]}, our_table=world.our_table[1:])
    assert (replaced.our_ids, replaced.their_ids) == ((5,), (15,))
    assert replaced.get_our_robot(2) is None


@pytest.mark.parametrize(
    "clone",
    [
        copy.deepcopy,
        lambda world: pickle.loads(pickle.dumps(world)),
        lambda world: unpack_world(pickle.loads(pickle.dumps(pack_world(world)))),
        lambda world: unpack_world(pack_world(replace(world))),
    ],
)
def test_copy_has_the_same_contents(world, clone):
    result = clone(world)
    assert world.ball.kick is not None
    for name in "time", "field", "game", "ball", "ours", "theirs", "our_max_unseen":
        assert getattr(result, name) == getattr(world, name)
    assert np.array_equal(result.our_table, world.our_table)
    assert np.array_equal(result.their_table, world.their_table)


@pytest.mark.parametrize("is_packed", [True, False])
def test_feedback_list_sets_the_flags(harness, world, is_packed):
    rows = [
        [2, harness.time, 0, 0, faults.MOTOR_HOT << 3 | faults.CHARGER_FAILED, 15, 101],
        [5, harness.time, 0, 1, faults.STALL, 15, 30],
    ]
    feedback = FeedbackList.from_array(np.array(rows).ravel())
    harness.perception.receive(feedback if is_packed else FeedbackList(feedback))
    flags = [
        (robot.can_kick, robot.can_drive, robot.is_kicker_functional, robot.is_hot)
        for robot in harness.perception.world(harness.time).ours.values()
    ]
    assert flags == [(False, True, False, True), (True, False, True, False)]
