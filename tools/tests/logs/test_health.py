import json
from dataclasses import replace

import numpy as np
import pytest

from golazo.radio.telemetry import DUTY_NAMES, SPEED_NAMES
from golazo_tools.logs.health import measurements
from golazo_tools.logs.health.condition import Metric, RobotCondition, measure_condition
from golazo_tools.logs.health.diagnosis import find_weak_parts
from golazo_tools.logs.health.measurements import Measurement
from golazo_tools.referee.match_event import EventKind, MatchEvent
from golazo_tools.simulator.spec import REFERENCE_ROBOT, random_robot
from golazo_tools.sysid.match_telemetry import COLUMN_NAMES, RobotSeries

TIMES = np.arange(3600) / 60


def weaken_motor(spec, wheel, **factors):
    motors = list(spec.motors)
    changes = {name: getattr(motors[wheel], name) * factor for name, factor in factors.items()}
    motors[wheel] = replace(motors[wheel], **changes)
    return replace(spec, motors=tuple(motors))


def create_series(**columns):
    """Return a minute of commands at 60 Hz, with a report of `columns` in every other frame."""
    readings = np.column_stack([columns.get(name, np.zeros(len(TIMES))) for name in COLUMN_NAMES])
    velocities = np.tile((0.5, 0.0, 0.0), (len(TIMES), 1))
    return RobotSeries(TIMES[::2], readings[::2], TIMES, velocities, np.full(len(TIMES), 5.0))


@pytest.fixture
def find_in_logs(run_golazo, tmp_path):
    def run_report(*logs):
        status, output = run_golazo("log", "report", *logs, "--out", tmp_path / "r.html", "--json")
        assert status == 0, output
        return json.loads(output)["weak_parts"], (tmp_path / "r.html").read_text()

    return run_report


def test_weakened_motors_are_named_and_no_healthy_one(record_driving, find_in_logs):
    specs = [
        weaken_motor(REFERENCE_ROBOT, 1, torque_constant=0.8),
        random_robot(3),
        weaken_motor(REFERENCE_ROBOT, 3, resistance=1.25),
    ]
    weak_parts, page = find_in_logs(record_driving(specs))
    assert [(entry["robot"], entry["part"]) for entry in weak_parts] == [
        (0, "motor_rear_left"),
        (2, "motor_front_right"),
    ]
    assert ("Robot 0, motor rear left:" in page, page.count("<mark>")) == (True, 2)


def test_motor_is_compared_with_its_first_log_in_the_order_of_time(record_driving, find_in_logs):
    strong = weaken_motor(REFERENCE_ROBOT, 0, resistance=0.9)
    morning = record_driving([strong], start_time=1000)
    evening = record_driving([weaken_motor(strong, 0, resistance=1.25)], start_time=9000)
    [entry], _ = find_in_logs(evening, morning)
    assert (entry["part"], entry["logs"]) == ("motor_front_left", ["9000.log"])
    assert "than in its first log" in entry["detail"]


def test_battery_resistance_is_unbiased_by_noisy_currents_discharge_and_charging():
    rng = np.random.default_rng(1)
    currents_a, is_charging = 1.5 + np.sin(2 * TIMES), TIMES % 10 < 1
    series = create_series(
        battery_v=16.5 - TIMES / 100 - 0.08 * (currents_a + 3 * is_charging),
        capacitor_v=np.where(is_charging, 100 + 100 * (TIMES % 10), 200),
    )
    noisy_currents_a = currents_a[::2] + rng.normal(0, 1, len(series.times))
    assert measurements.measure_battery_resistance(series, noisy_currents_a).value == pytest.approx(
        80, rel=0.1
    )


def test_charging_time_follows_from_partial_recharges():
    series = create_series(capacitor_v=np.round(200 * np.sqrt(np.minimum(0.5 + TIMES % 10 / 2.4, 1))))
    assert measurements.measure_charging_time(series, 200).value == pytest.approx(2.4, rel=0.05)


def test_kick_strength_omits_rebounds_and_the_robots_speed():
    kicks = [MatchEvent(time, EventKind.PASS, speed=4.5) for time in (10, 20, 30)]
    rebounds = [MatchEvent(time, EventKind.PASS, speed=1.0) for time in (12, 14, 16, 18)]
    strength = measurements.measure_kick_strength(create_series(kicks=TIMES // 10), kicks + rebounds)
    assert strength.value == pytest.approx(80)


def test_command_delivery_survives_counter_overflow_and_a_restart():
    accepted = np.arange(len(TIMES)) * 3 // 4
    series = create_series(orders_heard=np.where(TIMES < 40, (65000 + accepted) % 65536, accepted - 1800))
    assert measurements.measure_command_delivery(series).value == pytest.approx(75, abs=0.5)
    assert measurements.measure_report_rate(series).value == pytest.approx(30, abs=0.5)


@pytest.mark.parametrize(
    ("metric", "healthy", "weak", "part"),
    [
        (Metric.BATTERY_RESISTANCE, 60, 120, "battery"),
        (Metric.CHARGING_TIME, 1.5, 2.4, "kicker"),
        (Metric.KICK_STRENGTH, 100, 80, "kicker"),
        (Metric.COMMAND_DELIVERY, 94, 75, "radio"),
        (Metric.REPORT_RATE, 28, 18, "radio"),
    ],
)
def test_part_is_named_if_it_is_certainly_worse_than_its_peers(metric, healthy, weak, part):
    values = [(healthy * factor, 0) for factor in (0.96, 1, 1, 1.04)] + [(weak, 0), (weak, healthy)]
    team = {index: RobotCondition({metric: Measurement(*value)}) for index, value in enumerate(values)}
    assert [finding[:2] for finding in find_weak_parts([team])] == [(4, part)]


def test_single_robot_is_compared_with_its_first_log_except_for_the_radio():
    logs = [
        {
            2: RobotCondition(
                {Metric.CHARGING_TIME: Measurement(time_s), Metric.REPORT_RATE: Measurement(rate_hz)}
            )
        }
        for time_s, rate_hz in ((1.5, 60), (1.7, 20), (2.2, 20))
    ]
    assert [finding[:3] for finding in find_weak_parts(logs)] == [(2, "kicker", 2)]


@pytest.mark.parametrize("report_count", [0, 1, 2, 1800])
def test_few_reports_or_a_constant_speed_name_nothing(report_count):
    wheel_speeds = REFERENCE_ROBOT.description.geometry.to_wheels @ (0.5, 0, 0)
    columns = dict(zip(SPEED_NAMES, wheel_speeds, strict=True))
    columns |= dict(zip(DUTY_NAMES, 12 * np.sign(wheel_speeds), strict=True)) | {"battery_v": 16.0}
    series = create_series(**{name: np.full(len(TIMES), value) for name, value in columns.items()})
    series = replace(series, times=series.times[:report_count], readings=series.readings[:report_count])
    condition = measure_condition(series, [], REFERENCE_ROBOT.description)
    assert condition.motor_problem or condition.fit.rejection_reasons
    assert not find_weak_parts([{0: condition}])
