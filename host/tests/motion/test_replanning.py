"""The latency of replanning after an event, for each phase of the staggered schedule."""

import pytest

from golazo import draw
from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.motion.order import Order

ROBOT_IDS = range(4)  # their scheduled replannings fall into different frames


def is_on_detour(harness, orders, monkeypatch):
    """Simulate one frame, and return whether the plan that it draws is a detour."""
    colors = []
    monkeypatch.setattr(draw, "path", lambda name, points, color: colors.append(color))
    with draw.onto(draw.Canvas(Color.BLUE)):
        harness.run_frames(1 / 60, orders)
    return draw.YELLOW in colors


@pytest.mark.parametrize("robot_id", ROBOT_IDS)
def test_new_target_behind_an_opponent_starts_a_detour_at_once(harness, monkeypatch, robot_id):
    harness.place_robot(robot_id, 0, 0)
    harness.place_opponent(0.6, 0)
    harness.run_frames(0.5, {robot_id: Order(Vec(0, 0), 0)})
    assert is_on_detour(harness, {robot_id: Order(Vec(2, 0), 0)}, monkeypatch)


@pytest.mark.parametrize("robot_id", ROBOT_IDS)
def test_ball_kicked_toward_a_moving_robot_starts_a_detour_at_once(harness, monkeypatch, robot_id):
    robot, orders = harness.place_robot(robot_id, -3, 0), {robot_id: Order(Vec(3, 0), 0)}
    harness.run_frames(0.5, orders)
    assert not is_on_detour(harness, orders, monkeypatch)
    harness.place_ball(robot.position.x + 3, 0, vx=-2)
    assert is_on_detour(harness, orders, monkeypatch)


@pytest.mark.parametrize("robot_id", ROBOT_IDS)
def test_new_obstacle_starts_a_detour_within_four_frames(harness, monkeypatch, robot_id):
    robot, orders = harness.place_robot(robot_id, -3, 0), {robot_id: Order(Vec(3, 0), 0)}
    harness.run_frames(0.5, orders)
    harness.place_opponent(robot.position.x + 1.5, 0)
    harness.run_frames(3 / 60, orders)
    assert is_on_detour(harness, orders, monkeypatch)
