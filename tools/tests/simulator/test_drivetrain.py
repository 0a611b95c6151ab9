import math
from dataclasses import replace

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec
from golazo.model.snapshot import HEADING, SPIN, VX, VY, X, Y
from golazo_tools.simulator.spec import REFERENCE_ROBOT, Motor

BLUE = Color.BLUE
DIRECTIONS_DEG = [0, 45, 90, 150, -120]


def run_speed_profile(simulator, degrees, speed_profile, duration_s):
    """Command `speed_profile(time)` along `degrees`. Return setpoint, speed and wheel speeds per tick."""
    direction, pins, rows = Vec.polar(math.radians(degrees)), simulator.pins(BLUE, 0, take_over=False), []
    for tick in range(round(duration_s * 1000)):
        if tick * 60 % 1000 < 60:
            simulator.command(BLUE, [RobotCommand(0, *direction * speed_profile(tick / 1000))])
        simulator.advance(0.001)
        rows.append(
            [
                speed_profile(simulator.time),
                direction.dot(Vec(*simulator.blue_robot[[VX, VY]])),
                *pins.wheel_speeds,
            ]
        )
    table = np.array(rows)
    return table[:, 0], table[:, 1], table[:, 2:]


@pytest.mark.parametrize("degrees", DIRECTIONS_DEG)
def test_ramp_lag_is_below_20_ms(simulator, degrees):
    setpoint, speed, _ = run_speed_profile(simulator, degrees, lambda time: 3 * time, 1.0)
    assert 0 < np.mean(setpoint - speed) / 3 < 0.020


@pytest.mark.parametrize("degrees", DIRECTIONS_DEG)
def test_step_response_settles_within_250_ms_without_overshoot(simulator, degrees):
    _, _, wheels = run_speed_profile(simulator, degrees, lambda _: 0.7, 0.6)
    max_wheel_speeds = np.abs(wheels[:, np.abs(wheels[-1]).argmax()])
    final_speed = max_wheel_speeds[-100:].mean()
    assert final_speed > 15
    assert max_wheel_speeds.max() < 1.05 * final_speed
    assert max_wheel_speeds[250:].min() > 0.95 * final_speed


@pytest.mark.parametrize(("degrees", "max_overshoot"), [(0, 0.06), (90, 0.07), (55, 0.15)])
def test_braking_distance_from_full_speed_is_traction_limited(simulator, degrees, max_overshoot):
    simulator.place_robot(BLUE, 0, Vec(0, 0), velocity=Vec.polar(math.radians(degrees), 3.0))
    run_speed_profile(simulator, degrees, lambda time: max(0.0, 3 - 4.5 * time), 1.2)
    assert 1.0 < math.hypot(*simulator.blue_robot[[X, Y]]) < 1.0 + max_overshoot


def test_positive_spin_rotates_counterclockwise(simulator):
    simulator.run_commands(0.5, spin=3.0)
    assert simulator.blue_robot[SPIN] == pytest.approx(3.0, abs=0.05)
    assert simulator.blue_robot[HEADING] == pytest.approx(1.45, abs=0.05)


@pytest.mark.parametrize(("speed", "spin"), [(1.0, 8.0), (2.0, 4.0), (3.0, 6.0)])
def test_field_velocity_is_constant_while_rotating(simulator, speed, spin):
    simulator.place_robot(BLUE, 0, Vec(0, 0), velocity=Vec(speed, 0))
    for frame in range(60):
        angular_velocity = min(spin, 0.5 * frame)
        velocity = Vec(speed, 0).rotated(-simulator.blue_robot[HEADING] - angular_velocity * 0.017)
        simulator.run_commands(1 / 60, forward=velocity.x, left=velocity.y, spin=angular_velocity)
    assert simulator.blue_robot[[VX, VY, SPIN]] == pytest.approx([speed, 0, spin], abs=0.1)


def test_lost_commands_do_not_increase_ramp_lag(simulator):
    direction = Vec.polar(math.radians(50))
    for frame in range(30):
        if frame not in (10, 11):
            simulator.command(BLUE, [RobotCommand(0, *direction * (3 * simulator.time))])
        simulator.advance(1 / 60)
    assert direction.dot(Vec(*simulator.blue_robot[[VX, VY]])) > 3 * (simulator.time - 0.025)


def test_command_timeout_brakes_after_90_ms_and_shorts_windings_after_1_s(simulator):
    pins = simulator.pins(BLUE, 0, take_over=False)
    simulator.run_commands(1.0, forward=1.0)
    simulator.command(BLUE, [RobotCommand(0, forward=1.0, dribble=1.0)])
    simulator.advance(0.089)
    assert (simulator.blue_robot[VX], pins.dribbler) == (pytest.approx(1.0, abs=0.02), 1)
    simulator.advance(0.002)
    assert pins.dribbler == 0
    simulator.advance(0.25)
    assert abs(simulator.blue_robot[VX]) < 0.02
    simulator.advance(0.66)
    assert pins.brake.all()
    simulator.run_commands(0.5, forward=1.0)
    assert simulator.blue_robot[VX] == pytest.approx(1.0, abs=0.02)


def test_wheels_slip_with_low_traction(create_simulator):
    simulator = create_simulator(robot=replace(REFERENCE_ROBOT, traction=0.2))
    _, speed, wheels = run_speed_profile(simulator, 0, lambda _: 2.0, 0.5)
    assert speed[-1] < 0.2 * 9.81 * 0.5
    assert abs(wheels[-1, 0]) * 0.031 > 1.5


def test_hard_driving_heats_motors_and_jammed_wheel_triggers_derating(simulator):
    simulator.run_commands(60, forward=lambda time: 3 * abs(time % 4 - 2) - 3, spin=0.3)
    assert 50 < simulator.get_winding_temperature(BLUE, 0) < 110
    pins = simulator.pins(BLUE, 0, take_over=False)
    pins.jam(0)
    simulator.run_commands(60, forward=1.0)
    feedback = simulator.feedback(BLUE)[-1]
    assert 100 < simulator.get_winding_temperature(BLUE, 0) < 115
    assert "motor_hot_front_left" in feedback.faults
    assert 100 < feedback.readings["winding_c"] <= 115
    assert abs(pins.currents[0]) < 5  # half of the peak current


def test_pin_controlled_wheel_has_dead_zone_coasts_and_brakes(simulator):
    pins = simulator.pins(BLUE, 0)
    pins.suspended = True
    pins.duty[:] = 0.07, 0.3, 0.3, -0.3
    simulator.run_commands(1.0, forward=1.0)  # ignored under pin control
    assert pins.wheel_speeds == pytest.approx([0, 127, 127, -127], abs=3)
    initial_counts = pins.counts.copy()
    simulator.advance(0.1)
    assert pins.counts - initial_counts == pytest.approx(pins.wheel_speeds * 0.1 * 4096 / math.tau, abs=3)
    pins.duty[:], pins.brake[2] = (0, 0.1, 0.3, 0), True
    simulator.advance(0.2)
    assert pins.wheel_speeds[1] == pytest.approx(-pins.wheel_speeds[3], abs=0.1)
    assert pins.wheel_speeds[1] > 90
    assert pins.wheel_speeds[2] < 25
    assert simulator.blue_robot[X] == 0


def test_current_limit_is_per_motor(simulator):
    motors = (Motor(peak_current=4.0), Motor(), Motor(), Motor())
    simulator.place_robot(BLUE, 0, Vec(0, 0), spec=replace(REFERENCE_ROBOT, motors=motors))
    pins = simulator.pins(BLUE, 0)
    pins.duty[:] = 1.0
    simulator.advance(0.002)
    assert list(pins.currents) == [4.0, 10.0, 10.0, 10.0]


@pytest.mark.parametrize(
    ("log", "row_count", "min_fit_percent"), [("suspended", 40_000, 85), ("floor", 15_000, 75)]
)
def test_wheel_speeds_fit_recorded_motor_logs(simulator, shared_data, log, row_count, min_fit_percent):
    recorded = np.loadtxt(shared_data / "motors" / f"{log}.csv", delimiter=",", max_rows=row_count)
    pins, simulated = simulator.pins(BLUE, 0), []
    pins.suspended = log == "suspended"
    for percent in recorded[:, 0]:
        simulated.append(pins.wheel_speeds.mean())
        pins.duty[:] = percent / 100
        simulator.advance(0.002)
    measured = recorded[:, 1:].mean(axis=1)
    assert (
        100 * (1 - np.linalg.norm(measured - simulated) / np.linalg.norm(measured - measured.mean()))
        > min_fit_percent
    )
