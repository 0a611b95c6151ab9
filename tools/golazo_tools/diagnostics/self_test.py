"""The pre-match self-test. It pulses each motor and fires both coils, on a stand or on the floor."""

import logging
import math
import statistics
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.settings.robot import RobotDescription
from golazo.model.settings.stored_description import describe_differences
from golazo.radio.remote_robot import NoAnswerError, RemoteRobot
from golazo_firmware.robot.wheel_control import FULL_DUTY
from golazo_protocol.faults import WHEEL_NAMES
from golazo_protocol.telemetry import DISCHARGED_V
from golazo_tools.diagnostics import manual_control
from golazo_tools.diagnostics.fault_messages import describe_fault
from golazo_tools.simulator.derivation import compute_speed_per_count
from golazo_tools.simulator.motor import derive_motor

_MIN_CELL_MV = 3800  # about 50 % charge
_POLL_COUNT = 50
_MIN_RESPONSE_FRACTION = 0.6  # a round trip needs two packets
_PULSE_CURRENT_FRACTION = 0.324  # of the current limit; a duty of 25 % on the reference robot
_MAX_PULSE_DUTY = 0.8
_PULSE_DURATION_S = 0.12  # the firmware reports a dead encoder after 0.2 s
_MIN_COMPARED_TICKS, _MAX_COMPARED_TICKS = 50, 100
_MAX_REST_SPEED_RAD_S = 0.5
_SETTLE_TIME_S = 0.2
_STOP_TIMEOUT_S = 3.0
_MIN_TRAVEL_RAD, _MIN_TRAVEL_COUNTS = 0.046, 3
_MIN_TRAVEL_FRACTION = 0.5  # of the median wheel travel
_TEST_KICK_SPEED_M_S = 3.0
_MIN_VOLTAGE_DROP_V = 10
_BALL_TIMEOUT_S = 10.0
_MAX_TICK_US = 800  # the main loop needs the rest of the millisecond
_WIRING_REMEDY = "`golazo robot check --stand` offers the corrected description"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PartResult:
    """The result for one robot part. The field names are keys of `golazo robot check --json`."""

    part: str
    ok: bool
    detail: str


def run_self_test(robot: RemoteRobot, *, chipper: bool = True, ball: bool = False) -> Generator[PartResult]:
    """Yield a result per part. `chipper` includes the chip coil, and `ball` a breakbeam test with a ball."""
    with manual_control.take_control(robot):
        yield from _check_parts(robot, chipper, ball)


def check_description(robot: RemoteRobot, expected: RobotDescription) -> PartResult:
    """Compare the description that `robot` stores with the `expected` one from the settings."""
    problem = describe_differences(robot.description, expected)
    return PartResult("description", not problem, problem or "equal to the settings")


def _check_parts(robot: RemoteRobot, chipper: bool, ball: bool) -> Iterator[PartResult]:
    robot.clear_faults()  # persistent faults are detected again
    yield _check_radio(robot)
    report = robot.telemetry()
    is_charged = report.battery_v >= _MIN_CELL_MV * robot.description.battery_cells / 1000
    yield PartResult(
        "battery", is_charged, f"{report.battery_v:.1f} V" + ("" if is_charged else ": replace it")
    )
    if not any(fault.startswith(("battery", "parameters")) for fault in report.faults):
        yield from _check_wheels(robot)
        yield from _check_kicker(robot, chipper)
    yield from _check_drain(robot)
    yield _check_breakbeam(robot, ball)
    robot.suspend_commands()
    report = robot.telemetry()
    yield PartResult(
        "processor", report.longest_tick_us < _MAX_TICK_US, f"longest tick {report.longest_tick_us} µs"
    )
    yield PartResult("faults", not report.faults, "; ".join(map(describe_fault, report.faults)) or "none")


def _check_radio(robot: RemoteRobot) -> PartResult:
    if robot.connection.identity.is_robot:
        is_working = "radio_failed" not in robot.telemetry().faults
        return PartResult(
            "radio",
            is_working,
            "the chip responds; transmission not tested" if is_working else describe_fault("radio_failed"),
        )
    response_count = len(list(manual_control.poll_robots(robot.connection, [robot.id] * _POLL_COUNT)))
    is_reliable = response_count >= _MIN_RESPONSE_FRACTION * _POLL_COUNT
    return PartResult(
        "radio",
        is_reliable,
        f"{response_count} of {_POLL_COUNT} polls answered"
        + ("" if is_reliable else ": try another channel"),
    )


def _check_wheels(robot: RemoteRobot) -> Iterator[PartResult]:
    runs = [(_pulse_motor(robot, wheel, 1), _pulse_motor(robot, wheel, -1)) for wheel in range(4)]
    # Lost commands shorten a run, so all are compared over the same number of ticks.
    lengths = [len(counts) for pair in runs for counts in pair if len(counts) >= _MIN_COMPARED_TICKS]
    tick_count = min([*lengths, _MAX_COMPARED_TICKS])
    travels = [
        (forward[:tick_count].sum(axis=0), backward[:tick_count].sum(axis=0)) for forward, backward in runs
    ]
    median_travel = statistics.median(
        abs(forward[wheel] - backward[wheel]) for wheel, (forward, backward) in enumerate(travels)
    )
    radians_per_count = compute_speed_per_count(robot.description) / 1000
    min_counts = max(_MIN_TRAVEL_COUNTS, math.ceil(_MIN_TRAVEL_RAD / radians_per_count))
    for wheel, (forward, backward) in enumerate(travels):
        problem = _diagnose_wheel(wheel, forward, backward, median_travel, min_counts)
        yield PartResult(
            f"wheel {WHEEL_NAMES[wheel]}",
            not problem,
            problem or f"{forward[wheel]:+} and {backward[wheel]:+} counts",
        )


def _pulse_motor(robot: RemoteRobot, wheel: int, sign: int) -> NDArray[np.int64]:
    """Return the counts of each tick that drives `wheel`: open loop, in case its encoder is reversed."""
    motor = derive_motor(robot.description)
    pulse_v = _PULSE_CURRENT_FRACTION * motor.peak_current * motor.resistance
    duty = round(FULL_DUTY * min(motor.dead_zone + pulse_v / robot.description.battery_v, _MAX_PULSE_DUTY))
    robot.start_sampling()
    robot.set_duties([sign * duty * (other == wheel) for other in range(4)])
    robot.wait(_PULSE_DURATION_S)
    robot.set_duties([0] * 4)
    samples = robot.stop_sampling()
    robot.suspend_commands()
    manual_control.wait_for_report(
        robot, lambda report: max(map(abs, report.wheel_speeds)) < _MAX_REST_SPEED_RAD_S, _STOP_TIMEOUT_S
    )
    robot.wait(_SETTLE_TIME_S)
    counts: NDArray[np.int64] = samples.counts[samples.duties[:, wheel] != 0]
    return counts


def _diagnose_wheel(
    wheel: int, forward: NDArray[np.int64], backward: NDArray[np.int64], median_travel: float, min_counts: int
) -> str | None:
    travel = np.abs(forward - backward)
    if travel[wheel] < min_counts:
        moved_wheels = np.flatnonzero(travel >= min_counts)
        if len(moved_wheels) == 1 and travel[moved_wheels[0]] > _MIN_TRAVEL_FRACTION * median_travel:
            other_name = WHEEL_NAMES[moved_wheels[0]]
            return f"its motor turns the encoder {other_name}: two connectors are swapped; {_WIRING_REMEDY}"
        if len(moved_wheels):
            return "encoder dead: the motor moves the robot, but the count does not change"
        if min(abs(forward[wheel]), abs(backward[wheel])) >= min_counts:
            return "rotates in one direction only: check the driver's direction wire"
        return "no counts: the encoder is dead, the motor has no power, or the wheel is jammed"
    if forward[wheel] < 0 < backward[wheel]:
        return f"encoder reversed, or its motor is (encoder_directions, motor_directions): {_WIRING_REMEDY}"
    if forward[wheel] * backward[wheel] >= 0:
        return "rotates in one direction only: check the driver's direction wire"
    if travel[wheel] < _MIN_TRAVEL_FRACTION * median_travel:
        return f"travel is {travel[wheel] / median_travel:.0%} of the median: check for hair or a bent shaft"
    return None


def _check_kicker(robot: RemoteRobot, chipper: bool) -> Iterator[PartResult]:
    # Charging needs match commands, which close the speed loops, so the firmware detects encoder faults.
    voltage_v = manual_control.charge_capacitor(robot).capacitor_v
    faults = robot.telemetry().faults
    if any(fault.startswith(("encoder", "stall")) for fault in faults):
        yield PartResult("kicker", False, "not tested: repair the wheel first")
        return
    problem = [describe_fault(fault) for fault in faults if fault in manual_control.KICKER_FAULT_NAMES]
    is_charged = voltage_v >= manual_control.get_charged_voltage(robot) and not problem
    yield PartResult("charger", is_charged, "; ".join(problem) or f"{voltage_v} V")
    if not is_charged:
        return
    for part, chip in (("kick coil", False), ("chip coil", True))[: 1 + chipper]:
        yield _check_coil(robot, part, chip)


def _check_drain(robot: RemoteRobot) -> Iterator[PartResult]:
    """Discharge the capacitor. If it was not charged, the drain is untested and there is no result."""
    before_v = robot.telemetry().capacitor_v
    try:
        after_v = manual_control.discharge_capacitor(robot)
    except NoAnswerError:
        raise
    except UserError as error:
        yield PartResult("drain", False, str(error))
    else:
        if before_v > DISCHARGED_V:
            yield PartResult("drain", True, f"{before_v} V to {after_v} V")


def _check_coil(robot: RemoteRobot, part: str, chip: bool) -> PartResult:
    try:
        before_v, after_v = manual_control.fire_kicker(robot, _TEST_KICK_SPEED_M_S, chip, None)
    except UserError as error:
        return PartResult(part, False, str(error))
    has_voltage_drop = before_v - after_v >= _MIN_VOLTAGE_DROP_V
    return PartResult(
        part,
        has_voltage_drop,
        f"{before_v} V to {after_v} V" + ("" if has_voltage_drop else ": check the coil and its switch"),
    )


def _check_breakbeam(robot: RemoteRobot, ball: bool) -> PartResult:
    if robot.telemetry().has_ball:
        return PartResult("breakbeam", False, "interrupted: remove the ball, or clean and align the beam")
    if not ball:
        return PartResult("breakbeam", True, "clear; --ball tests it and the dribbler with a ball")
    _log.info("put a ball on the dribbler, which should be spinning")
    robot.send_command(RobotCommand(robot.id, dribble=0.5))
    is_detected = manual_control.run_until_report(
        robot, lambda report: report.has_ball, _BALL_TIMEOUT_S
    ).has_ball
    return PartResult(
        "breakbeam",
        is_detected,
        "ball detected" if is_detected else "no ball detected: check its receiver's wire",
    )
