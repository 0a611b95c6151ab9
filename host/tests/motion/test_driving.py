import math
import random
import statistics
from itertools import cycle, pairwise

import pytest

from golazo.model.commands import RobotCommand
from golazo.model.game import Phase
from golazo.model.geometry import Vec, wrap_angle
from golazo.motion.order import Order
from golazo.motion.trajectory import Limits, limits_from, travel_time

LIMITS = Limits(3.0, 3.0, 4.5)


@pytest.mark.parametrize(
    ("speed", "distance", "seconds"),
    [
        (0, 0, 0),
        (0, 2.5, 1 + 2 / 3),  # just reaches the maximum speed
        (0, 5.5, 2 + 2 / 3),
        (3, 1, 2 / 3),  # brakes over the whole distance
        (-3, 1.5, 2 / 3 + 1 + 2 / 3),  # first stops 1 m farther from the target
        (4.5, 5.25, 2),  # starts above the maximum speed
    ],
)
def test_travel_time_is_exact_for_straight_line_motion(speed, distance, seconds):
    assert travel_time(1, 2, 0, speed, 1, 2 + distance, LIMITS) == pytest.approx(seconds)


def test_arrival_time_matches_travel_time_estimate(create_harness):
    rng, delays = random.Random(1), []
    for _ in range(40):
        harness = create_harness()
        velocity = Vec.polar(rng.uniform(0, math.tau), rng.uniform(0, 3))
        target = Vec.polar(rng.uniform(0, math.tau), rng.uniform(0.2, 3.5))
        robot = harness.place_robot(1, 0, 0, velocity=velocity)
        expected = travel_time(0, 0, *velocity, *target, limits_from(harness.settings))
        frames = harness.iterate_frames(4, {1: Order(target, 1.0)})
        delays.append(max(t for t in frames if robot.position.distance_to(target) > 0.01) - expected)
    assert abs(statistics.median(delays)) < 0.08
    assert -0.15 < min(delays) < max(delays) < 0.45


@pytest.mark.parametrize("distance", [0.01, 0.05, 0.3, 3.0])
def test_move_ends_within_two_millimetres_without_overshoot(harness, distance):
    robot = harness.place_robot(1, 0, 0)
    seconds = travel_time(0, 0, 0, 0, distance, 0, LIMITS) + 0.35
    min_remaining_distance = harness.measure_minimum(
        lambda: distance - robot.position.x, seconds, {1: Order(Vec(distance, 0), 0)}
    )
    assert abs(min_remaining_distance) < 0.002
    assert robot.position.distance_to(Vec(distance, 0)) < 0.002


def test_robot_rotates_through_shorter_angle_without_lateral_deviation(harness):
    robot = harness.place_robot(1, 0, 0, heading=2.0, velocity=Vec(2.5, 0))
    for _ in harness.iterate_frames(0.8, {1: Order(Vec(3.5, 0), -1.5)}):
        assert abs(robot.position.y) < 0.01
        assert robot.spin > -0.2
    assert abs(wrap_angle(robot.heading + 1.5)) < 0.01


@pytest.mark.parametrize(
    "periods", [[1 / 30], [1 / 240], [0.002, 0.001, 0.0, 0.013], [1 / 60] * 9 + [2 / 60]]
)
def test_robot_converges_at_any_frame_period_including_irregular_ones(harness, periods):
    harness.periods, robot = cycle(periods), harness.place_robot(1, 0, 0)
    harness.run_frames(0.5, {})
    assert harness.measure_minimum(lambda: 2 - robot.position.x, 2.1, {1: Order(Vec(2, 0), 1)}) > -0.03
    assert robot.position.distance_to(Vec(2, 0)) < 0.003
    assert abs(robot.heading - 1) < 0.01


def test_target_noise_causes_little_acceleration(harness):
    rng, robot = random.Random(1), harness.place_robot(1, 0, 0)

    def create_orders():
        return {1: Order(Vec(rng.gauss(0, 0.002), rng.gauss(0, 0.002)), rng.gauss(0, 0.005))}

    velocities = [robot.velocity for _ in harness.iterate_frames(3, create_orders)]
    assert statistics.mean((b - a).length * 60 for a, b in pairwise(velocities)) < 0.7


def test_thermal_load_derates_acceleration_except_when_playing_the_ball(harness):
    robot = harness.place_robot(1, 0, 0)

    def measure_sprint_speed(**order_fields):
        harness.run_frames(2, {})
        harness.run_frames(0.4, {1: Order(robot.position + Vec(3, 0), 0, **order_fields)})
        return robot.velocity.length

    initial_speed = measure_sprint_speed()
    assert 1.3 < measure_sprint_speed(ball_clearance=None) / initial_speed < 1.55
    harness.run_frames(60, lambda: {1: Order(Vec(0, 2 if harness.time % 2 < 1 else -2), 0)})
    assert measure_sprint_speed() < 0.9 * initial_speed
    assert 0.95 < measure_sprint_speed(ball_clearance=None) / initial_speed < 1.2


def test_robot_appearing_with_velocity_during_halt_gets_zero_command(harness):
    harness.game.phase = Phase.HALT
    harness.place_robot(1, 0, 0, velocity=Vec(1.5, 0))
    harness.run_frames(1 / 60, {1: Order(Vec(1, 1), 0)})
    assert harness.commands[1] == RobotCommand(1)


def test_order_limits_reduce_speed_acceleration_and_angular_speed(harness):
    robot = harness.place_robot(1, 0, 0)
    order = Order(Vec(2, 0), 3.0, max_speed=0.8, max_acceleration=1.0, max_spin=2.0)
    states = [(robot.velocity, robot.spin) for _ in harness.iterate_frames(4, {1: order})]
    assert max(velocity.length for velocity, _ in states) == pytest.approx(0.8, abs=0.03)
    assert max(spin for _, spin in states) == pytest.approx(2.0, abs=0.3)
    assert max((b[0] - a[0]).length * 60 for a, b in pairwise(states)) < 1.2
    assert robot.position.distance_to(order.target) < 0.005


def test_robot_tracks_moving_target(harness):
    robot, velocity = harness.place_robot(1, -3, -1), Vec(1.2, 0.4)
    harness.run_frames(3, lambda: {1: Order(Vec(-2, 0) + velocity * harness.time, 0, velocity)})
    assert robot.position.distance_to(Vec(-2, 0) + velocity * harness.time) < 0.005
    assert robot.velocity.distance_to(velocity) < 0.02


def test_blocked_robot_has_no_integrator_windup(harness):
    robot, orders = harness.place_robot(1, 0, 0), {1: Order(Vec(1, 0), 0)}
    harness.stuck_ids = {1}
    assert max(harness.commands[1].forward for _ in harness.iterate_frames(3, orders)) < 1.1
    harness.stuck_ids = set()
    assert harness.measure_minimum(lambda: 1 - robot.position.x, 4, orders) > -0.005
    assert robot.position.x > 0.995


def test_every_robot_gets_a_command_and_robot_without_order_stops(harness):
    harness.place_robot(15, 0, 0, velocity=Vec(1, 0)), harness.place_robot(3, 1, 1)
    harness.run_frames(0.5, {3: Order(Vec(2, 2), 0), 7: Order(Vec(0, 0), 0)})
    assert list(harness.commands) == [15, 3]
    assert (harness.commands[15].forward, harness.commands[15].left, harness.commands[15].spin) == (0, 0, 0)


def test_robot_stops_only_after_detection_timeout(harness):
    robot, orders = harness.place_robot(1, -3, 0), {1: Order(Vec(4, 0), 0)}
    robot.unseen = 0.5
    harness.run_frames(1, orders)
    assert robot.velocity.x > 2.5
    robot.unseen = 0.7
    harness.run_frames(0.8, orders)
    assert harness.commands[1].forward == 0


@pytest.mark.parametrize("extreme_value", [math.nan, math.inf, -math.inf, -1.0, 0.0, 1e300])
def test_extreme_order_values_give_bounded_commands_and_do_not_corrupt_state(create_harness, extreme_value):
    fields = [
        "heading",
        "max_speed",
        "max_acceleration",
        "max_spin",
        "ball_clearance",
        "kick_speed",
        "dribble",
    ]
    changes = [{name: extreme_value} for name in fields] + [
        {"target": Vec(extreme_value, 1)},
        {"target_velocity": Vec(1, extreme_value)},
    ]
    for change in changes:
        harness = create_harness()
        robot = harness.place_robot(1, 0, 0)
        for _ in harness.iterate_frames(0.3, {1: Order(**{"target": Vec(1, 1), "heading": 1.0} | change)}):
            command = harness.commands[1]
            assert math.hypot(command.forward, command.left) < 1.5, change
            assert abs(command.spin) < 12, change
            assert 0 <= command.kick_speed <= 6.5, change
            assert 0 <= command.dribble <= 1, change
        harness.run_frames(1.7, {1: Order(Vec(1, 0), 0)})
        assert robot.position.distance_to(Vec(1, 0)) < 0.01, change
