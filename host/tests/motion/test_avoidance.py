import math
from itertools import combinations

import pytest

from golazo import draw
from golazo.model.geometry import Vec
from golazo.model.rules import BALL_RADIUS_M, CRASH_SPEED_M_S, ROBOT_RADIUS_M
from golazo.motion.order import Order

CONTACT_DISTANCE_M = 2 * ROBOT_RADIUS_M


def get_min_robot_distance(harness):
    pairs = [*combinations(harness.ours.values(), 2)]
    pairs += [(ours, theirs) for ours in harness.ours.values() for theirs in harness.theirs.values()]
    return min(a.position.distance_to(b.position) for a, b in pairs)


def assert_arrival_without_contact(harness, targets, duration_s):
    orders = {robot_id: Order(target, 0) for robot_id, target in targets.items()}
    assert (
        harness.measure_minimum(lambda: get_min_robot_distance(harness), duration_s, orders)
        >= CONTACT_DISTANCE_M - 0.001
    )
    for robot_id, target in targets.items():
        assert harness.ours[robot_id].position.distance_to(target) < 0.01


def test_robot_passes_stationary_opponent_with_small_delay(harness):
    harness.place_robot(1, -2, 0), harness.place_opponent(0, 0)
    assert_arrival_without_contact(harness, {1: Vec(2, 0)}, 2.45)


def test_robot_routes_around_adjacent_wall_of_opponents(harness):
    harness.place_robot(1, -0.19, 0)
    for index in range(-2, 3):
        harness.place_opponent(0, index * 0.2)
    assert_arrival_without_contact(harness, {1: Vec(0.4, 0)}, 3.5)


@pytest.mark.parametrize("velocity", [Vec(0, 2), Vec(-2, 0), Vec(-1, -1), Vec(0.5, 0)])
def test_robot_avoids_opponent_on_collision_course(harness, velocity):
    harness.place_robot(1, -2, 0), harness.place_opponent(*(velocity * -1.17), velocity)
    assert_arrival_without_contact(harness, {1: Vec(3, 0)}, 3.1)


def test_acceleration_limit_is_overridden_to_avoid_collision(harness):
    harness.place_robot(1, -1.2, 0, velocity=Vec(2.5, 0)), harness.place_opponent(1.2, 0, Vec(-2, 0))
    assert (
        harness.measure_minimum(
            lambda: get_min_robot_distance(harness), 1, {1: Order(Vec(4, 0), 0, max_acceleration=0.5)}
        )
        > CONTACT_DISTANCE_M
    )


def test_robot_does_not_detour_for_opponent_leaving_its_path(harness):
    robot = harness.place_robot(1, -2, 0)
    harness.place_opponent(0, 0, Vec(0, 1.5))
    assert harness.measure_minimum(lambda: -abs(robot.position.y), 2.5, {1: Order(Vec(2, 0), 0)}) > -0.001


@pytest.mark.parametrize(("count", "radius"), [(2, 0.1), (2, 2.0), (6, 0.25), (11, 2.0)])
def test_teammates_swap_across_a_circle_without_deadlock(harness, count, radius):
    positions = {robot_id: Vec.polar(math.tau * robot_id / count, radius) for robot_id in range(count)}
    for robot_id, position in positions.items():
        harness.place_robot(robot_id, *position)
    assert_arrival_without_contact(
        harness, {robot_id: -position for robot_id, position in positions.items()}, 5
    )


def test_robot_enters_gap_in_wall_and_wall_translates_without_contact(harness):
    harness.place_robot(1, -4.08, -0.19), harness.place_robot(2, -3, 1), harness.place_robot(3, -4.08, 0.19)
    assert_arrival_without_contact(
        harness, {robot_id: Vec(-4.08, (robot_id - 2) * 0.19) for robot_id in (1, 2, 3)}, 2.5
    )
    assert_arrival_without_contact(
        harness, {robot_id: Vec(-4.08, (robot_id - 2) * 0.19 + 1) for robot_id in (1, 2, 3)}, 1.4
    )


def test_robots_with_same_occupied_target_stop_around_it(harness):
    (
        harness.place_robot(1, -1, 0),
        harness.place_robot(2, -1, 0.5),
        harness.place_robot(3, 1, 1),
        harness.place_opponent(0, 0),
    )
    orders = {robot_id: Order(Vec(0, 0), 0) for robot_id in harness.ours}
    assert (
        harness.measure_minimum(lambda: get_min_robot_distance(harness), 4, orders)
        >= CONTACT_DISTANCE_M - 0.001
    )
    assert all(
        robot.position.length < 0.3 and robot.velocity.length < 0.01 for robot in harness.ours.values()
    )


def test_robot_at_target_does_not_yield_to_approaching_opponent(harness):
    robot = harness.place_robot(1, 0, 0)
    harness.place_opponent(1.5, 0, Vec(-1, 0))
    harness.run_frames(1.3, {1: Order(Vec(0, 0), 0)})
    assert robot.position.length < 0.001


def test_contesting_robot_makes_contact_without_crashing_or_pushing(harness):
    robot, opponent = harness.place_robot(1, -3, 0), harness.place_opponent(0, 0)
    for _ in harness.iterate_frames(3, {1: Order(Vec(0, 0), 0, contests=True)}):
        distance = robot.position.distance_to(opponent.position)
        assert distance > CONTACT_DISTANCE_M - 0.02
        assert distance > CONTACT_DISTANCE_M + 0.02 or robot.velocity.length < CRASH_SPEED_M_S / 2
    assert distance < CONTACT_DISTANCE_M


def test_following_robot_does_not_collide_with_braking_opponent(harness):
    robot, opponent = (
        harness.place_robot(1, -3.6, 0, velocity=Vec(2.3, 0)),
        harness.place_opponent(-3, 0, Vec(1.8, 0)),
    )
    for time in harness.iterate_frames(
        2.5, lambda: {1: Order(opponent.position, 0, opponent.velocity, contests=True)}
    ):
        opponent.velocity = Vec(max(0.0, min(1.8, 1.8 - 5 * (time - 1.5))), 0)
        assert robot.position.distance_to(opponent.position) > CONTACT_DISTANCE_M - 0.02


def test_robot_avoids_stationary_ball_unless_clearance_is_none(harness):
    robot = harness.place_robot(1, 0.15, 0)
    harness.place_ball(0, 0)
    orders = {1: Order(Vec(-0.15, 0), 0, ball_clearance=0.02)}
    assert (
        harness.measure_minimum(lambda: robot.position.length, 1.2, orders)
        > ROBOT_RADIUS_M + BALL_RADIUS_M + 0.01
    )
    assert robot.position.distance_to(Vec(-0.15, 0)) < 0.01
    assert (
        harness.measure_minimum(
            lambda: robot.position.length, 1, {1: Order(Vec(0.15, 0), 0, ball_clearance=None)}
        )
        < 0.02
    )


def test_robot_keeps_clearance_from_rolling_ball(harness):
    robot = harness.place_robot(1, -2, 0)
    harness.place_ball(0, -2, 0, 2)
    min_distance = harness.measure_minimum(
        lambda: robot.position.distance_to(harness.ball.position), 3, {1: Order(Vec(2, 0), 0)}
    )
    assert min_distance > ROBOT_RADIUS_M + BALL_RADIUS_M + 0.04
    assert robot.position.distance_to(Vec(2, 0)) < 0.01


def test_planned_paths_are_drawn(harness):
    harness.place_robot(1, -2, 0)
    with draw.onto(canvas := draw.Canvas()):
        harness.run_frames(1 / 60, {1: Order(Vec(2, 0), 0)})
    assert b"motion.paths" in canvas.payload()


def test_robot_with_the_ball_does_not_retreat_from_a_following_marker(harness):
    robot, marker = harness.place_robot(1, 0, 0), harness.place_opponent(0.3, 0)
    robot.has_ball = True
    order = Order(Vec(0.4, 0.8), 0, max_speed=1.4, ball_clearance=None, contests=True, dribble=1.0)
    for _ in harness.iterate_frames(0.8, {1: order}):
        marker.velocity = (robot.position + Vec(0.2, 0.1) - marker.position) * 5
        assert robot.position.x > -0.02
    assert robot.position.y > 0.4
