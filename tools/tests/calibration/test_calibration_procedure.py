"""Calibration of simulated robots with hidden kicker errors, in simulated time."""

import math
from dataclasses import replace
from functools import partial

import pytest

from golazo.model.area import Area
from golazo.model.calibration import SpeedPair
from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.model.settings.practice import PracticeSettings
from golazo.model.settings.robot import RobotSettings
from golazo_tools.calibration import results
from golazo_tools.calibration.curve import fit_curve
from golazo_tools.calibration.kicks import BALL_PROMPT, LANE_PROMPT, KickMeasurement
from golazo_tools.calibration.latency import LatencyMeasurement
from golazo_tools.calibration.procedure import CalibrationError, CalibrationProcedure
from golazo_tools.calibration.store import CalibrationStore
from golazo_tools.practice.procedure import ProcedureRunner
from golazo_tools.simulator.realism import REALISTIC
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT

HALF, WITHOUT_WALLS = Area(0.0, -3.3, 4.8, 3.3), Area(-2.0, -1.5, 2.0, 1.5)
KICK, CHIP = partial(KickMeasurement, False, 6.0), partial(KickMeasurement, True, 6.0)


def compute_strong_speed(sent_speed):
    return 1.3 * sent_speed - 0.02 * sent_speed**2


class Lab(Simulator):
    def __init__(self, create_measurement, area=HALF, robot_ids=(0,), has_dribbler=True, **realism):
        robot = replace(REFERENCE_ROBOT, has_dribbler=has_dribbler)
        super().__init__(FIELD_B, seed=1, realism=REALISTIC._replace(**realism), robot=robot)
        self.area, self.compute_speed = area, compute_strong_speed
        for robot_id in range(2):
            self.place_robot(Color.BLUE, robot_id, area.center + Vec(-0.5 * robot_id, -0.8))
        self.place_ball(area.center + Vec(0.5, 0.5))
        settings = Settings(
            practice=PracticeSettings(area=tuple(area)), robot=RobotSettings(has_dribbler=has_dribbler)
        )
        self.procedure = CalibrationProcedure(create_measurement, settings, robot_ids)
        self.runner = ProcedureRunner(self.procedure, settings, Color.BLUE)
        self.has_ball_left = False

    def command(self, color, commands):
        super().command(
            color, [replace(item, kick_speed=self.compute_speed(item.kick_speed)) for item in commands]
        )

    def run_until(self, condition=lambda: False, timeout_s=120.0):
        deadline = self.time + timeout_s
        while not (condition() or self.procedure.is_finished):
            self.runner.step_simulator(self)
            self.has_ball_left |= not self.area.contains(Vec(*self.truth().ball[:2]))
            assert self.runner.supervisor.fault_count == 0
            assert self.time < deadline


@pytest.fixture
def store(tmp_path):
    return CalibrationStore(tmp_path)


@pytest.mark.parametrize(
    ("create_measurement", "speeds", "tolerance"),
    [(KICK, (2.0, 4.0, 6.0), 0.03), (CHIP, (2.7, 4.0, 5.4), math.sqrt(1.1) - 1)],
    ids=("kick", "chip"),
)
def test_stored_curve_corrects_a_hidden_error(store, create_measurement, speeds, tolerance):
    lab = Lab(create_measurement)
    lab.run_until()
    assert results.store_curves(lab.procedure, store)["robots"][0]["warnings"] == []
    kicker = store.load_calibration().robots[0].get_kicker(create_measurement is CHIP)
    actual = [compute_strong_speed(kicker.compute_sent_speed(speed)) for speed in speeds]
    assert actual == pytest.approx(speeds, rel=tolerance)
    assert not lab.has_ball_left


def test_without_walls_the_range_is_limited_and_reported(store):
    lab = Lab(CHIP, WITHOUT_WALLS)
    lab.run_until()
    assert "the area allows only" in results.store_curves(lab.procedure, store)["robots"][0]["warnings"][0]
    assert not lab.has_ball_left


def test_robot_without_a_dribbler_kicks():
    lab = Lab(KICK, has_dribbler=False)
    lab.run_until(lambda: lab.procedure.progress == "robot 0: kick 4 of 26", 60.0)
    assert not lab.procedure.failures


def test_soft_first_kick_of_a_weak_kicker_is_measured():
    lab = Lab(KICK)
    lab.compute_speed = lambda sent_speed: max(0.0, 0.75 * sent_speed - 0.3)
    lab.run_until(lambda: lab.procedure.progress == "robot 0: kick 3 of 26", 25.0)
    assert not lab.procedure.failures


def test_latency_follows_the_cameras_delay(store):
    errors_s = []
    for delay_s in 0.02, 0.1:
        lab = Lab(LatencyMeasurement, vision_delay=delay_s)
        lab.run_until()
        results.store_latency(lab.procedure, store)
        errors_s.append(store.load_calibration().latency.initial_s - delay_s)
    ramp_delay_s = 0.008  # half of the firmware's speed ramp
    assert errors_s == pytest.approx([REALISTIC.radio_delay + ramp_delay_s] * 2, abs=0.005)


def test_dead_kicker_and_absent_robot_are_skipped(store):
    lab = Lab(KICK, robot_ids=(7, 0))
    lab.compute_speed = lambda _: 0.0
    lab.run_until()
    failures = results.store_curves(lab.procedure, store)["failures"]
    assert "no camera sees it" in failures[7]
    assert "does not move the ball" in failures[0]
    assert not store.load_calibration().robots


def test_missing_ball_is_a_prompt_until_it_has_rested():
    lab = Lab(KICK)
    lab.place_ball(Vec(-2.0, 0.0))
    lab.run_until(lambda: lab.runner.prompt == BALL_PROMPT, 10.0)
    lab.place_ball(HALF.center)
    returned_at = lab.time
    lab.run_until(lambda: not lab.runner.prompt, 5.0)
    assert lab.time - returned_at > 2.5
    lab.run_until(lambda: "kick 2" in lab.procedure.progress, 15.0)


def test_no_kick_at_a_robot_in_the_path():
    lab = Lab(CHIP, WITHOUT_WALLS)
    for robot_id, position in enumerate((Vec(-1.7, 0.3), Vec(1.7, 0.3))):
        lab.place_robot(Color.YELLOW, robot_id, position)
    lab.run_until(lambda: lab.runner.prompt == LANE_PROMPT, 15.0)
    assert "chip 1" in lab.procedure.progress


def create_samples(compute_speed):
    return [
        SpeedPair(sent, compute_speed(sent))
        for sent in (1.5, 1.6, 2.5, 2.6, 3.5, 3.6, 4.4, 4.5, 6, 6.5, 7, 7.5)
    ]


def test_curve_ignores_an_outlier():
    curve = fit_curve([*create_samples(compute_strong_speed), SpeedPair(3.0, 2.5)])
    assert curve.compute_ball_speed(3.0) == pytest.approx(compute_strong_speed(3.0), rel=0.005)


def test_curve_ends_where_the_kicker_saturates():
    curve = fit_curve(create_samples(lambda sent: min(sent, 5.0)))
    assert curve.curve[-1] == pytest.approx((5.0, 5.0), rel=0.02)
    assert curve.compute_sent_speed(3.5) == pytest.approx(3.5, rel=0.01)


def test_kicker_that_ignores_its_command_has_no_curve():
    with pytest.raises(CalibrationError, match="does not rise"):
        fit_curve(create_samples(lambda _: 3.0))
