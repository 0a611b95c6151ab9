"""Kick speed calibration, from the detections and the kicks that perception reports."""

from dataclasses import replace

import numpy as np
import pytest

from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.calibration import Calibration, Kicker, KickerCalibration, RobotCalibration
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.events import EventType, GameEvent
from golazo.model.frames import CameraFrame
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.motion.kick_calibration import KickSpeedCalibrator
from golazo.motion.kick_speed import measure_kick_speed

DRIBBLER_OFFSET_M = 0.1
MAX_KICK_SPEED_M_S = 6.0
GRSIM_BALL_MODEL = BallModel(slide_deceleration=14.0, roll_deceleration=0.7, rolling_speed_fraction=0.7)


@pytest.fixture
def calibrator():
    return KickSpeedCalibrator(MAX_KICK_SPEED_M_S)


def simulate_kick(harness, calibrator, robot_id, requested_speed, gain, chip=False):
    """Return the true horizontal ball speed of one kick by a kicker with the given `gain`."""

    def forward_message(message):
        calibrator.receive(message, Color.BLUE, False)
        return message

    forward_message(harness.geometry)
    harness.place_robot(Color.BLUE, robot_id, Vec(-5, robot_id + 1))
    harness.place_ball(Vec(-5 + DRIBBLER_OFFSET_M, robot_id + 1))
    harness.run_and_get_world(0.1)
    max_speed = 0.0
    for frame in range(200 if chip else 150):
        speed = requested_speed if 110 <= frame < 114 else 0.0
        commands = [RobotCommand(robot_id, dribble=1.0, kick_speed=speed, chip=chip)]
        harness.perception.commanded(harness.time, commands)
        calibrator.correct_commands(harness.world, commands)
        harness.command(
            Color.BLUE, [replace(command, kick_speed=command.kick_speed * gain) for command in commands]
        )
        harness.step_frame(vision=forward_message)
        max_speed = max(max_speed, harness.truth().ball.vx)
    return max_speed


def get_sent_speed(harness, calibrator, robot_id, chip=False):
    command = RobotCommand(robot_id, kick_speed=MAX_KICK_SPEED_M_S, chip=chip)
    calibrator.correct_commands(harness.world, [command])
    return command.kick_speed


def call_foul(calibrator, color, robot_id, speed):
    details = {"initial_ball_speed": speed}
    event = GameEvent(EventType.BOT_KICKED_BALL_TOO_FAST, "1", 0.0, color, robot_id, details=details)
    message = RefereeMessage(0.0, Stage.NORMAL_FIRST_HALF, Command.FORCE_START, 1, 0.0, events=(event,))
    calibrator.receive(message, Color.BLUE, False)


def create_frames(speed, model, deflection_time=1.0):
    frames = []
    for time in np.arange(0.01, 0.3, 1 / 60):
        start = BallState(0.0, 0.0, vx=speed, rolling_transition_speed=model.rolling_speed_fraction * speed)
        balls = np.array([(predict_ball_state(start, model, min(time, deflection_time))[0], 0.0, 1.0)])
        frames.append(CameraFrame(0, 0, time, time, time, balls, np.empty((0, 6))))
    return frames


@pytest.mark.parametrize("speed", [3.0, 4.5, 6.0])
@pytest.mark.parametrize("model", [BallModel(), GRSIM_BALL_MODEL])
def test_measured_speed_is_the_initial_speed_on_any_carpet(speed, model):
    measured = measure_kick_speed(create_frames(speed, model), Vec(0, 0), Vec(1, 0))
    assert measured == pytest.approx(speed, rel=0.05)


def test_a_blocked_kick_is_not_measured():
    frames = create_frames(5.0, BallModel(), deflection_time=0.06)
    assert measure_kick_speed(frames, Vec(0, 0), Vec(1, 0)) is None


@pytest.mark.parametrize("gain", [0.8, 1.0, 1.2])
def test_ball_speed_converges_to_the_requested_speed(harness, calibrator, gain):
    speeds = [simulate_kick(harness, calibrator, 0, 4.0, gain) for _ in range(8)]
    assert speeds[0] == pytest.approx(4.0 * gain, rel=0.07)
    assert sum(speeds[-3:]) / 3 == pytest.approx(4.0, rel=0.05)


@pytest.mark.parametrize(("gain", "expected_gain"), [(1.2, 1.2), (0.8, 1.0)])
def test_only_a_high_gain_applies_to_other_robots(harness, calibrator, gain, expected_gain):
    for _ in range(5):
        simulate_kick(harness, calibrator, 0, 4.0, gain)
    assert calibrator.strength(1, 6.0) == pytest.approx(expected_gain, rel=0.05)


def test_a_gain_from_soft_kicks_does_not_exceed_max_kick_speed(harness, calibrator):
    for _ in range(6):
        simulate_kick(harness, calibrator, 0, 3.0, 0.7)
    assert calibrator.strength(0, MAX_KICK_SPEED_M_S) < 0.8
    assert get_sent_speed(harness, calibrator, 0) <= MAX_KICK_SPEED_M_S


def test_measured_hard_kicks_raise_the_limit_until_a_foul_is_called(harness, calibrator):
    speeds = [simulate_kick(harness, calibrator, 0, MAX_KICK_SPEED_M_S, 0.8) for _ in range(8)]
    assert max(speeds) < 6.5
    assert get_sent_speed(harness, calibrator, 0) > MAX_KICK_SPEED_M_S
    call_foul(calibrator, Color.BLUE, 0, 6.6)
    assert get_sent_speed(harness, calibrator, 0) <= MAX_KICK_SPEED_M_S


def test_a_low_gain_is_discarded_when_the_robot_is_replaced(harness, calibrator):
    for _ in range(5):
        simulate_kick(harness, calibrator, 0, 4.0, 0.7)
    harness.remove_robot(Color.BLUE, 0)
    harness.run_and_get_world(3)
    assert simulate_kick(harness, calibrator, 0, 4.0, 1.0) == pytest.approx(4.0, rel=0.07)


def test_one_foul_call_limits_the_next_kick_to_the_legal_speed(harness, calibrator):
    speed = simulate_kick(harness, calibrator, 0, MAX_KICK_SPEED_M_S, 1.2)
    assert speed > 6.5
    call_foul(calibrator, Color.BLUE, 0, speed)
    assert simulate_kick(harness, calibrator, 0, MAX_KICK_SPEED_M_S, 1.2) == pytest.approx(
        MAX_KICK_SPEED_M_S, rel=0.08
    )


@pytest.mark.parametrize("chip", [False, True])
def test_foul_call_applies_once_and_only_to_its_robot(harness, calibrator, chip):
    for robot_id in 0, 1:
        harness.place_robot(Color.BLUE, robot_id, Vec(-3, robot_id))
    harness.run_and_get_world(0.5)
    call_foul(calibrator, Color.YELLOW, 0, 7.2)
    assert get_sent_speed(harness, calibrator, 0, chip) == MAX_KICK_SPEED_M_S
    for _ in range(3):
        call_foul(calibrator, Color.BLUE, 0, 7.2)
        assert get_sent_speed(harness, calibrator, 0, chip) == pytest.approx(5.0, abs=0.1)
        harness.run_and_get_world(2.5)
    assert get_sent_speed(harness, calibrator, 1, chip) == MAX_KICK_SPEED_M_S


def create_calibrator(**kicker):
    robot = RobotCalibration(kick=KickerCalibration(**kicker))
    return KickSpeedCalibrator(MAX_KICK_SPEED_M_S, Calibration(robots={0: robot}))


@pytest.mark.parametrize("gain", [0.75, 1.3])
def test_chip_distance_is_learnt_apart_from_flat_kicks(harness, calibrator, gain):
    speeds = [simulate_kick(harness, calibrator, 0, 3.5, gain, chip=True) * 2**0.5 for _ in range(7)]
    assert (sum(speeds[-3:]) / 3) ** 2 == pytest.approx(3.5**2, rel=0.1)
    assert calibrator.strength(0, 3.5) == 1.0
    assert calibrator.pop_learnt_kicks().keys() == {Kicker(0, True)}
    assert calibrator.pop_learnt_kicks() == {}


def test_curve_applies_to_the_first_kick_and_drift_is_learnt(harness):
    calibrator = create_calibrator(curve=((1.0, 0.8), (7.5, 6.0)))
    assert simulate_kick(harness, calibrator, 0, 6.0, 0.8) == pytest.approx(6.0, rel=0.07)
    speeds = [simulate_kick(harness, calibrator, 0, 4.0, 0.95) for _ in range(8)]
    assert sum(speeds[-3:]) / 3 == pytest.approx(4.0, rel=0.05)


def test_foul_call_overrides_the_curve_of_a_replaced_robot(harness):
    calibrator = create_calibrator(curve=((1.0, 0.8), (7.5, 6.0)))
    call_foul(calibrator, Color.BLUE, 0, simulate_kick(harness, calibrator, 0, MAX_KICK_SPEED_M_S, 1.0))
    assert simulate_kick(harness, calibrator, 0, MAX_KICK_SPEED_M_S, 1.0) < 6.5


@pytest.mark.parametrize("kicker", [{"learnt": ((6.0, 4.5),) * 5}, {"curve": ((1.0, 0.7), (3.0, 2.1))}])
def test_stored_kicks_and_a_short_curve_do_not_exceed_max_kick_speed(harness, kicker):
    calibrator = create_calibrator(**kicker)
    assert simulate_kick(harness, calibrator, 0, 4.0, 0.72) == pytest.approx(4.0, rel=0.1)
    assert get_sent_speed(harness, calibrator, 0) <= MAX_KICK_SPEED_M_S
