from collections import Counter

import numpy as np
import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_A
from golazo.model.geometry import ZERO, Vec
from golazo.radio.telemetry import Telemetry
from golazo_tools.simulator.realism import PERFECT
from golazo_tools.simulator.simulator import Simulator


def poll_robots(simulator, commands, frame_count):
    reports = []
    for _ in range(frame_count):
        simulator.command(Color.YELLOW, commands)
        simulator.advance(1 / 60)
        feedback = simulator.attach_telemetry(Color.YELLOW, simulator.feedback(Color.YELLOW))
        reports += [Telemetry.from_packet(reply.packet) for reply in feedback if reply.packet]
    return reports


def test_robots_share_the_rate_of_the_radio():
    simulator = Simulator(FIELD_A, seed=1)
    for robot_id in range(11):
        simulator.place_robot(Color.YELLOW, robot_id, Vec(robot_id / 2 - 3, 1))
    counts = Counter(report.id for report in poll_robots(simulator, [*map(RobotCommand, range(11))], 120))
    assert [counts[robot_id] for robot_id in range(11)] == pytest.approx([2 * 200 / 11] * 11, abs=2)


def test_packet_has_wheel_speeds_duties_and_braking():
    simulator = Simulator(FIELD_A, seed=1, realism=PERFECT)
    simulator.place_robot(Color.YELLOW, 4, Vec(-3, 1))
    report = poll_robots(simulator, [RobotCommand(4, forward=2.0)], 90)[-1]
    expected_speeds = simulator.robot.description.geometry.to_wheels @ (2.0, 0, 0)
    assert report.wheel_speeds == pytest.approx(expected_speeds, abs=1)
    assert np.sign(report.duties).tolist() == np.sign(expected_speeds).tolist()
    assert (report.id, report.orders_heard, report.battery_v, report.commanded) == (4, 90, 16.4, True)
    slowing = [poll_robots(simulator, [RobotCommand(4, forward=2 - step / 40)], 1)[0] for step in range(40)]
    assert any(any(report.braking) for report in slowing)


def test_kick_is_counted_and_drains_the_capacitor():
    simulator = Simulator(FIELD_A, seed=1, realism=PERFECT)
    simulator.place_robot(Color.YELLOW, 0, ZERO)
    simulator.place_ball(Vec(0.095, 0))
    reports = poll_robots(simulator, [RobotCommand(0, kick_speed=6.0)], 70)
    assert (reports[-1].kicks, reports[-1].capacitor_v) == (1, 200)
    assert min(report.capacitor_v for report in reports) < 130


def test_polling_does_not_affect_the_simulation():
    polled, unpolled = Simulator(FIELD_A, seed=1), Simulator(FIELD_A, seed=1)
    commands = [RobotCommand(0, forward=1.0, spin=2.0)]
    for simulator in polled, unpolled:
        simulator.place_robot(Color.YELLOW, 0, Vec(1, 1))
    assert poll_robots(polled, commands, 60)
    for _ in range(60):
        unpolled.command(Color.YELLOW, commands)
        unpolled.advance(1 / 60)
    assert polled.truth().robots.tolist() == unpolled.truth().robots.tolist()
