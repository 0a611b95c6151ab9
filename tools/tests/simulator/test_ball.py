import math
import random
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.ball_motion import compute_chip_speed, predict_ball_state
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec
from golazo.model.rules import BALL_RADIUS_M
from golazo.model.snapshot import VX, X
from golazo_tools.simulator.realism import PERFECT, REALISTIC
from golazo_tools.simulator.spec import REFERENCE_ROBOT, compute_kick_speed

BLUE, YELLOW = Color
DRIBBLER_POSITION = Vec(0.075 + BALL_RADIUS_M, 0)


@pytest.mark.parametrize("vz", [0.0, 3.0])
def test_free_ball_follows_published_ball_model(simulator, vz):
    simulator.place_ball(Vec(-4, 1), Vec(3, 0.5), vz=vz)
    expected = predict_ball_state(simulator.ball, simulator.geometry.ball_model, 2.5)
    simulator.advance(2.5)
    assert simulator.ball[:6] == pytest.approx(expected[:6], abs=1e-6)


@pytest.mark.parametrize(("speed", "is_caught"), [(0.5, True), (1.2, True), (3.0, False), (5.0, False)])
def test_stationary_dribbler_catches_only_slow_ball(simulator, speed, is_caught):
    simulator.place_ball(Vec(0.25, 0.03), Vec(-speed, -0.1 * speed), rolling=True)
    simulator.run_commands(0.8, dribble=1.0)
    assert simulator.has_ball == is_caught


def test_reported_breakbeam_has_dropouts_while_ball_is_held(create_simulator):
    simulator = create_simulator(PERFECT._replace(beam_gap_rate=REALISTIC.beam_gap_rate))
    simulator.place_ball(Vec(0.1, 0))
    simulator.run_commands(10, dribble=1.0)
    dropouts = [not reply.has_ball for reply in simulator.feedback(Color.BLUE)]
    assert simulator.has_ball
    assert 0.03 < sum(dropouts) / len(dropouts) < 0.16


def test_front_has_lower_restitution_than_hull(simulator):
    def measure_rebound_speed(side):
        simulator.place_ball(Vec(0.2 * side, 0), Vec(-3 * side, 0), rolling=True)
        simulator.advance(0.045)
        return simulator.ball.vx * side

    assert measure_rebound_speed(1) == pytest.approx(0.6, abs=0.1)
    assert measure_rebound_speed(-1) == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize(
    ("motion", "is_held"),
    [
        ({"forward": lambda time: -min(time, 0.6)}, True),
        ({"forward": lambda time: -min(2 * time, 1.0)}, False),
        ({"forward": lambda time: min(3 * time, 3 - 2 * time)}, True),
        ({"forward": lambda time: max(0, min(3 * time, 4.5 - 4.5 * time))}, False),
        ({"spin": lambda time: min(15 * time, 4.0)}, True),
        ({"spin": lambda time: min(15 * time, 8.0)}, False),
        ({"left": lambda time: min(2 * time, 1.5)}, True),
    ],
)
def test_dribbler_retains_ball_only_within_acceleration_limit(simulator, motion, is_held):
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.run_commands(1.3, dribble=1.0, **motion)
    assert simulator.has_ball == is_held


def test_opponent_dribbler_takes_possession(simulator):
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.place_robot(YELLOW, 0, DRIBBLER_POSITION * 2, math.pi)
    simulator.run_commands(1.0, dribble=1.0, forward=lambda time: -0.5 * time, yellow={"dribble": 1.0})
    assert not simulator.has_ball
    assert simulator.feedback(YELLOW)[-1].has_ball


def test_robot_without_dribbler_or_chipper_only_kicks_flat(create_simulator):
    simulator = create_simulator(robot=replace(REFERENCE_ROBOT, has_dribbler=False, has_chipper=False))
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.run_commands(0.1, kick_speed=3.0, chip=True)
    simulator.run_commands(0.5, dribble=1.0, forward=-0.1)
    assert simulator.ball[:3] == pytest.approx((*DRIBBLER_POSITION, 0), abs=1e-3)
    simulator.run_commands(0.4, forward=0.2, kick_speed=3.0)
    assert simulator.ball.vx > 2


def test_kick_requires_broken_beam_and_recharged_kicker(simulator):
    simulator.run_commands(0.1, kick_speed=6.0)
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.advance(0.001)
    assert (simulator.ball.vx, simulator.ball.rolling_transition_speed) == pytest.approx(
        (6.0, 0.64 * 6.0), abs=0.01
    )
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.run_commands(0.9, kick_speed=6.0)
    assert simulator.has_ball
    assert not simulator.feedback(BLUE)[-1].can_kick
    simulator.run_commands(0.2, kick_speed=6.0)
    assert simulator.ball.vx > 5


@pytest.mark.parametrize("dribble", [0.0, 1.0])
def test_kicked_ball_slides_regardless_of_dribbler_level(simulator, dribble):
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.run_commands(0.5, kick_speed=4.0, dribble=dribble)
    assert simulator.ball.vx == pytest.approx(2.53, abs=0.03)


@pytest.mark.parametrize(
    ("lateral_offset", "incidence_angle", "is_deflected"),
    [(0.012, 0.0, False), (0.025, 0.0, True), (0.012, 1.0, True)],
)
def test_kick_at_mouth_edge_is_deflected(simulator, lateral_offset, incidence_angle, is_deflected):
    simulator.run_commands(0.1, kick_speed=5.0)
    simulator.place_ball(
        DRIBBLER_POSITION + Vec(0, lateral_offset), Vec.polar(math.pi - incidence_angle, 3.0), rolling=True
    )
    simulator.advance(0.001)
    assert simulator.ball.vy / 5.0 == pytest.approx(-0.24 if is_deflected else 0.0, abs=0.01)


def test_chip_clears_robot_and_lands_at_planned_distance(simulator):
    simulator.place_robot(YELLOW, 0, Vec(0.6, 0))
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.run_commands(0.05, kick_speed=compute_chip_speed(2.0), chip=True)
    while not simulator.ball.bounces:
        simulator.advance(0.001)
    assert simulator.ball.x - DRIBBLER_POSITION.x == pytest.approx(2.0, abs=0.01)


def test_kick_speed_and_angle_have_configured_noise(create_simulator):
    simulator, kicks = create_simulator(REALISTIC._replace(command_loss=0.0)), []
    for _ in range(60):
        simulator.run_commands(0.5, kick_speed=4.0)
        simulator.place_ball(DRIBBLER_POSITION)
        simulator.advance(0.001)
        kicks.append((simulator.ball.vx, simulator.ball.vy / simulator.ball.vx))
    assert np.mean(kicks, axis=0) == pytest.approx([4.0, 0.0], abs=0.04)
    assert np.std(kicks, axis=0) == pytest.approx([0.1, 0.012], rel=0.3)


def test_coil_pulse_kicks_only_if_beam_is_broken(simulator):
    pins = simulator.pins(BLUE, 0)
    pins.kick(0.003, 200.0)
    simulator.advance(0.001)
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.advance(0.001)
    assert pins.breakbeam
    assert simulator.ball.vx == 0
    pins.kick(0.003, 200.0)
    simulator.advance(0.001)
    assert simulator.ball.vx == pytest.approx(compute_kick_speed(0.003, 200.0))


def test_ball_does_not_rest_on_robot_lid(simulator):
    simulator.place_ball(Vec(0.0, 0.0), z=0.6)
    simulator.advance(3.0)
    assert simulator.ball.z == 0
    assert math.hypot(simulator.ball.x, simulator.ball.y) > 0.09


def test_fast_ball_does_not_tunnel_through_goal_or_wall(simulator):
    rng = random.Random(4)
    for _ in range(200):
        start = Vec(6.1, rng.choice([-1.5, 0.0, 1.5]))
        simulator.place_ball(start, Vec.polar(rng.uniform(-math.pi, math.pi), 10.0))
        for _ in range(40):
            simulator.advance(0.005)
            ball = simulator.ball
            if ball.x < 6.0:
                break
            assert (abs(ball.y) < 0.9) == (start.y == 0)
            assert ball.x <= (6.18 if start.y == 0 else 6.6) - BALL_RADIUS_M + 1e-9


def test_chip_passes_over_goal(simulator):
    simulator.place_ball(Vec(5.4, 0), Vec(2.5, 0), vz=2.5)
    simulator.advance(4.0)
    assert simulator.ball.x > 6.2


def test_ball_trapped_against_wall_stops_robot(simulator):
    simulator.place_robot(BLUE, 0, Vec(0, 4.4), math.pi / 2)
    simulator.place_ball(Vec(0, 4.6))
    simulator.run_commands(2.0, forward=0.5, dribble=1.0)
    assert simulator.ball.y == pytest.approx(4.8 - BALL_RADIUS_M, abs=0.003)
    assert simulator.ball.y - simulator.blue_robot[1] == pytest.approx(DRIBBLER_POSITION.x, abs=0.004)


def test_equal_robots_pushing_ball_from_opposite_sides_stall(simulator):
    simulator.place_ball(DRIBBLER_POSITION)
    simulator.place_robot(YELLOW, 0, DRIBBLER_POSITION * 2, math.pi)
    simulator.run_commands(1.5, forward=0.5, dribble=1.0, yellow={"forward": 0.5, "dribble": 1.0})
    blue, yellow = simulator.truth().robots
    assert abs(blue[X]) < 0.03
    assert blue[X] + 0.09 < simulator.ball.x < yellow[X] - 0.09


def test_robot_collision_transfers_momentum_without_overlap(simulator):
    simulator.place_robot(BLUE, 0, Vec(-0.25, 0), velocity=Vec(4, 0))
    simulator.place_robot(YELLOW, 0, Vec(0, 0))
    simulator.advance(0.025)
    blue, yellow = simulator.truth().robots
    assert yellow[X] - blue[X] >= 0.18
    assert (blue[VX], yellow[VX]) == pytest.approx((1.6, 2.4), abs=0.1)


def test_robots_driving_into_corner_do_not_penetrate_each_other_or_walls(simulator):
    for id in range(16):
        simulator.place_robot(YELLOW, id, Vec(5.0 + id % 4 * 0.2, 3.0 + id // 4 * 0.2), math.pi / 4)
    simulator.place_ball(Vec(6.3, 4.5))
    for _ in range(240):
        simulator.command(YELLOW, [RobotCommand(id, forward=2.0) for id in range(16)])
        simulator.advance(1 / 60)
        positions = simulator.truth().robots[1:, :2]
        distances = np.linalg.norm(positions - positions[:, None], axis=2) + np.eye(16)
        assert distances.min() > 0.17
        assert (positions < (6.6 - 0.085, 4.8 - 0.085)).all()
        assert np.linalg.norm(positions - simulator.ball[:2], axis=1).min() > 0.085
        assert math.hypot(simulator.ball.vx, simulator.ball.vy) < 5
