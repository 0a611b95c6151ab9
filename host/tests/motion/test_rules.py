"""`Driver` enforces the rules of each phase on any order."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.game import GameState, Phase
from golazo.model.geometry import Vec
from golazo.model.rules import BALL_RADIUS_M, GRACE_TIME_S, MAX_BALL_SPEED_M_S, ROBOT_RADIUS_M, STOP_SPEED_M_S
from golazo.motion.order import Order

MIN_STOP_DISTANCE_M = 0.5 + ROBOT_RADIUS_M


def create_kick_order(target, **order_fields):
    """Return an order to `target` with kick and dribbler on, and no ball clearance."""
    return Order(target, 0, ball_clearance=None, kick_speed=5, dribble=1, **order_fields)


def test_halt_ramps_command_down_to_zero(harness):
    harness.place_robot(1, -4, 0)
    orders = {1: create_kick_order(Vec(4, 0))}
    harness.run_frames(1.2, orders)
    harness.game.phase = Phase.HALT
    speeds = [harness.commands[1].forward for _ in harness.iterate_frames(1, orders)]
    assert speeds[0] > 2.8
    assert speeds[20] == pytest.approx(speeds[0] - 1.5, abs=0.05)
    assert speeds[-1] == harness.commands[1].kick_speed == harness.commands[1].dribble == 0


def test_stop_enforces_speed_and_ball_distance_with_margin(harness):
    harness.game.phase, robot = Phase.STOP, harness.place_robot(1, -2, 0)
    harness.place_ball(0, 0)
    for _ in harness.iterate_frames(4.5, {1: create_kick_order(Vec(2, 0), takes_restart=True)}):
        assert robot.velocity.length < STOP_SPEED_M_S - 0.1
        assert robot.position.length > MIN_STOP_DISTANCE_M + 0.03
    assert robot.position.distance_to(Vec(2, 0)) < 0.01


@pytest.mark.parametrize(
    ("phase", "is_our_restart", "takes_restart", "is_touch_allowed"),
    [
        (Phase.PLAY, False, False, True),
        (Phase.STOP, True, True, False),
        (Phase.FREE_KICK, True, True, True),
        (Phase.FREE_KICK, False, True, False),
        (Phase.PREPARE_KICKOFF, True, True, False),
        (Phase.KICKOFF, True, True, True),
        (Phase.KICKOFF, True, False, False),
        (Phase.KICKOFF, False, True, False),
        (Phase.PREPARE_PENALTY, True, True, False),
        (Phase.PENALTY, True, True, True),
        (Phase.PENALTY, True, False, False),
        (Phase.PLACEMENT, True, True, True),
        (Phase.PLACEMENT, True, False, False),
        (Phase.PLACEMENT, False, True, False),
    ],
)
def test_ball_contact_kick_and_dribble_require_permission_from_phase(
    harness, phase, is_our_restart, takes_restart, is_touch_allowed
):
    harness.game, robot = GameState(phase, is_our_restart), harness.place_robot(1, -1.5, 0)
    harness.place_ball(0, 0)
    min_distance = harness.measure_minimum(
        lambda: robot.position.length, 2, {1: create_kick_order(Vec(0, 0), takes_restart=takes_restart)}
    )
    assert (min_distance < ROBOT_RADIUS_M + BALL_RADIUS_M + 0.01) == is_touch_allowed
    assert (harness.commands[1].kick_speed > 0) == (harness.commands[1].dribble > 0) == is_touch_allowed


def test_kick_speed_plus_robot_velocity_stays_below_ball_speed_limit(harness):
    robot = harness.place_robot(1, -3, -3)
    for _ in harness.iterate_frames(1.5, {1: Order(Vec(3, 3), 0, kick_speed=9)}):
        assert 3 < (robot.velocity + Vec(harness.commands[1].kick_speed, 0)).length < MAX_BALL_SPEED_M_S - 0.3


def test_barred_robot_keeps_clear_of_ball_and_does_not_kick(harness):
    harness.game.barred_robot, robot = 1, harness.place_robot(1, -0.2, 0)
    harness.place_ball(0, 0, 1, 0)
    min_distance = harness.measure_minimum(
        lambda: robot.position.distance_to(harness.ball.position),
        4,
        lambda: {1: create_kick_order(harness.ball.position)},
    )
    assert min_distance > ROBOT_RADIUS_M + BALL_RADIUS_M + 0.01
    assert harness.commands[1].kick_speed == 0


def test_kickoff_keeps_robots_in_own_half_and_only_kicker_in_circle(harness):
    harness.game = GameState(Phase.PREPARE_KICKOFF, ours=True)
    harness.place_ball(0, 0)
    kicker, teammate = harness.place_robot(1, 2, 0.1), harness.place_robot(2, 0.2, -0.2)
    harness.run_frames(
        4, {1: create_kick_order(Vec(0.1, 0.3), takes_restart=True), 2: create_kick_order(Vec(0.1, -0.1))}
    )
    assert max(kicker.position.x, teammate.position.x) < -ROBOT_RADIUS_M
    assert kicker.position.length < 0.5
    assert MIN_STOP_DISTANCE_M < teammate.position.length < MIN_STOP_DISTANCE_M + 0.1


@pytest.mark.parametrize("is_our_restart", [True, False])
def test_penalty_keeps_other_robots_behind_ball_and_keeper_on_goal_line(harness, is_our_restart):
    side = 1 if is_our_restart else -1
    harness.game = GameState(Phase.PREPARE_PENALTY, is_our_restart)
    harness.place_ball(-2 * side, 0)
    keeper, bystander = harness.place_robot(0, -5, 0), harness.place_robot(1, 0, 1)
    harness.run_frames(3, {0: Order(Vec(-5, 1.5), 0), 1: create_kick_order(Vec(3 * side, 1))})
    assert 1 + ROBOT_RADIUS_M < (harness.ball.position.x - bystander.position.x) * side < 1.2
    assert (abs(keeper.position.x + 6) < ROBOT_RADIUS_M and abs(keeper.position.y) < 0.9) != is_our_restart


@pytest.mark.parametrize("phase", [Phase.STOP, Phase.FREE_KICK])
def test_robot_leaves_opponent_defense_area_within_grace_time(harness, phase):
    harness.game, robot = GameState(phase, ours=True), harness.place_robot(1, 4.9, 0.3)
    harness.run_frames(GRACE_TIME_S - 0.5, {1: create_kick_order(Vec(5.5, 0))})
    assert FIELD_A.get_distance_to_their_area(robot.position) > 0.2 + ROBOT_RADIUS_M


def test_acceleration_limit_does_not_delay_braking_or_zone_exit(harness):
    fast_robot, robot_in_area = (
        harness.place_robot(1, -3, 0, velocity=Vec(3, 0)),
        harness.place_robot(2, 4.9, 0.3),
    )
    harness.game.phase = Phase.STOP
    harness.run_frames(
        1.4, {robot_id: Order(Vec(3, robot_id), 0, max_acceleration=0.5) for robot_id in (1, 2)}
    )
    assert fast_robot.velocity.length < STOP_SPEED_M_S
    assert FIELD_A.get_distance_to_their_area(robot_in_area.position) > 0.2 + ROBOT_RADIUS_M


def test_only_keeper_enters_own_defense_area(harness):
    keeper, defender = harness.place_robot(0, -5, 2.5), harness.place_robot(1, -5.5, 2)
    orders = {0: Order(Vec(-5, 0), 0), 1: Order(Vec(-5.5, -2), 0)}
    assert (
        harness.measure_minimum(lambda: FIELD_A.get_distance_to_our_area(defender.position), 4.6, orders)
        > ROBOT_RADIUS_M
    )
    assert defender.position.distance_to(Vec(-5.5, -2)) < 0.01
    assert keeper.position.distance_to(Vec(-5, 0)) < 0.01


def test_keeper_routes_around_goal_post(harness):
    keeper = harness.place_robot(0, -6.3, 1.3)
    post = Vec(-6, 0.91), Vec(-7, 0.91)
    orders = {0: Order(Vec(-6.05, 0), 0)}
    assert harness.measure_minimum(lambda: keeper.position.distance_to_segment(*post), 2.5, orders) > 0.1
    assert keeper.position.distance_to(Vec(-6.05, 0)) < 0.01


def test_robot_exits_placement_corridor_by_shortest_path_and_stays_clear_as_it_moves(harness):
    harness.game = GameState(Phase.PLACEMENT, placement_target=Vec(3, 0))
    harness.place_ball(-3, 0)
    robot, orders = harness.place_robot(1, 0, 0.1), {1: Order(Vec(2.5, 0.1), 0)}
    harness.run_frames(0.8, orders)
    assert robot.position.y > MIN_STOP_DISTANCE_M
    harness.run_frames(2, orders)
    harness.place_ball(-3, 0, 0, 2)
    harness.game.placement_target = Vec(3, 0.5)
    harness.run_frames(1, orders)

    def get_corridor_distance():
        return robot.position.distance_to_segment(harness.ball.position, Vec(3, 0.5))

    assert harness.measure_minimum(get_corridor_distance, 3, orders) > MIN_STOP_DISTANCE_M


def test_placement_corridor_along_wall_is_exited_toward_field(harness):
    harness.game = GameState(Phase.PLACEMENT, placement_target=Vec(3, 4.3))
    harness.place_ball(-3, 4.3)
    robot = harness.place_robot(1, 0, 4.6)
    harness.run_frames(GRACE_TIME_S - 0.5, {1: Order(Vec(0, 4.6), 0)})
    assert robot.position.y < 4.3 - MIN_STOP_DISTANCE_M


@pytest.mark.parametrize("target", [Vec(5.5, 0), Vec(-5.5, 0), Vec(1, 4.8 - 0.095)])
def test_placing_robot_reaches_targets_in_defense_areas_and_at_wall(harness, target):
    harness.game, robot = (
        GameState(Phase.PLACEMENT, ours=True, placement_target=Vec(0, 0)),
        harness.place_robot(1, 0, 0),
    )
    harness.run_frames(3.5, {1: create_kick_order(target, takes_restart=True)})
    assert robot.position.distance_to(target) < 0.003


def test_projection_of_noisy_target_on_ball_does_not_switch_sides(harness):
    harness.game.phase, robot = Phase.STOP, harness.place_robot(1, -0.67, 0)
    harness.place_ball(0, 0)
    harness.run_frames(2, lambda: {1: Order(Vec.polar(harness.time * 1000, 0.002), 0)})
    assert robot.position.distance_to(Vec(-0.67, 0)) < 0.05


position_strategy = st.builds(
    Vec, st.integers(-470, 470).map((0.01).__mul__), st.integers(-320, 320).map((0.01).__mul__)
)


@settings(max_examples=60)
@given(ball=position_strategy, start=position_strategy, is_near_ball=st.booleans(), target=position_strategy)
def test_robot_stops_at_legal_position_for_any_target_during_stop(
    create_harness, ball, start, is_near_ball, target
):
    harness = create_harness(FIELD_B)
    harness.game.phase, robot = Phase.STOP, harness.place_robot(1, *FIELD_B.clamp(start))
    harness.place_ball(*ball)
    orders = {1: Order(ball + target * 0.1 if is_near_ball else target * 1.2, 0)}
    harness.run_frames(11, orders)
    assert robot.velocity.length < 0.03
    assert robot.position.distance_to(ball) > MIN_STOP_DISTANCE_M
    assert FIELD_B.get_distance_to_their_area(robot.position) > 0.2 + ROBOT_RADIUS_M
    assert FIELD_B.get_distance_to_our_area(robot.position) > ROBOT_RADIUS_M
    assert FIELD_B.contains(robot.position, 0.3 - ROBOT_RADIUS_M)


@pytest.mark.parametrize("phase", Phase)
def test_capacitors_are_drained_only_under_halt(harness, phase):
    harness.place_robot(1, -4, 0)
    harness.game.phase = phase
    harness.run_frames(0.1, {})
    assert harness.commands[1].discharge == (phase is Phase.HALT)
