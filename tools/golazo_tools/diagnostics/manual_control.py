"""Robot discovery, and manual driving and kicking."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.radio.connection import Connection
from golazo.radio.duplicate_ids import describe_duplicate_ids, find_duplicate_ids
from golazo.radio.remote_robot import NoAnswerError, RemoteRobot, describe_other_host
from golazo.radio.telemetry import Telemetry
from golazo_protocol import faults, packet, request_codec
from golazo_protocol.telemetry import DISCHARGED_V
from golazo_tools.diagnostics.fault_messages import describe_fault

_CHARGE_TOLERANCE_V = 10
CHARGE_TIMEOUT_S = 5.0
_MEASUREMENT_DELAY_S = 0.01  # between a kick and the voltage reading
_RECEIVE_INTERVAL_S = 0.001
_POLL_TIMEOUT_S = 0.015
_DISCOVERY_ROUND_COUNT = 4
_STOP_DURATION_S = 0.3
_NON_BLOCKING_FAULTS = ("motor_hot", "watchdog_reset", "radio_failed")
KICKER_FAULT_NAMES = faults.get_fault_names(faults.KICKER_FAULTS)
_FORCED_KICK_TIMEOUT_S = 1.0
_NOMINAL_DISCHARGE_S = 9.1  # from 250 V to DISCHARGED_V, with 1 kΩ on 3600 µF
_DISCHARGE_TIMEOUT_S = 60.0  # the slowest drain that the firmware accepts takes 38 s

_log = logging.getLogger(__name__)


def poll_robots(connection: Connection, robot_ids: Sequence[int]) -> Iterator[Telemetry]:
    """Poll each of `robot_ids` in sequence, waiting for its response or `_POLL_TIMEOUT_S`."""
    clock = connection.clock
    for robot_id in robot_ids:
        connection.send([request_codec.build_request(packet.POLL, robot_id)])
        deadline, responses = clock.get_time() + _POLL_TIMEOUT_S, list[bytes]()
        while not responses and clock.get_time() < deadline:
            clock.wait(_RECEIVE_INTERVAL_S)
            responses = connection.receive()
        yield from (
            Telemetry.from_packet(data) for data in responses if packet.get_kind(data) == packet.TELEMETRY
        )


def discover_robots(connection: Connection) -> list[Telemetry]:
    """Return a report from each robot that responds, sorted by id. Raise `UserError` if none does."""
    board = connection.identity
    if board.is_robot:
        return [RemoteRobot(connection).telemetry()]
    reports = {
        report.id: report
        for report in poll_robots(connection, [*range(packet.ROBOT_ID_COUNT)] * _DISCOVERY_ROUND_COUNT)
    }
    if not reports:
        if duplicate_ids := find_duplicate_ids(connection, range(packet.ROBOT_ID_COUNT)):
            raise UserError(describe_duplicate_ids(duplicate_ids))
        remedy = f"switch on a robot that is flashed for team {board.team} on channel {board.channel}"
        raise UserError(f"no robot responds on {connection.port}: {connection.problem or remedy}")
    return [reports[robot_id] for robot_id in sorted(reports)]


def wait_for_report(
    robot: RemoteRobot, condition: Callable[[Telemetry], object], timeout_s: float
) -> Telemetry:
    """Return the first report that meets `condition` within `timeout_s`, or else the last."""
    return robot.wait_for_telemetry(condition, timeout_s) or robot.telemetry()


def run_until_report(
    robot: RemoteRobot, condition: Callable[[Telemetry], object], timeout_s: float
) -> Telemetry:
    """Like `wait_for_report`, but stop the robot before waiting for an overdue report."""
    report = robot.wait_for_telemetry(condition, timeout_s)
    robot.set_velocity()
    return report or robot.telemetry()


@contextmanager
def take_control(robot: RemoteRobot) -> Iterator[None]:
    """Verify that `robot` may be moved. If the block fails or is interrupted, stop it and drain it."""
    robot.require_exclusive_control()
    try:
        yield
    except NoAnswerError:
        raise  # the stop was sent, and the robot's command timeout drains it too
    except BaseException:
        try:
            discharge_capacitor(robot)
        except UserError as error:
            _log.warning("%s", error)
        raise


def discharge_capacitor(robot: RemoteRobot) -> int:
    """Stop the robot, and return the capacitor's voltage once it is safe. Raise `UserError` if it is not."""
    robot.release_control()
    report = robot.telemetry()
    if report.capacitor_v > DISCHARGED_V:
        _log.info("draining the capacitor of robot %d from %d V", robot.id, report.capacitor_v)
        report = wait_for_report(
            robot,
            lambda report: (
                report.capacitor_v <= DISCHARGED_V
                or "drain_failed" in report.faults
                or report.follows_other_host
            ),
            _DISCHARGE_TIMEOUT_S,
        )
    if "capacitor_sense_failed" in report.faults:
        robot.wait(_NOMINAL_DISCHARGE_S)
        raise UserError(f"robot {robot.id} reports {describe_fault('capacitor_sense_failed')}")
    if report.capacitor_v > DISCHARGED_V:
        cause = describe_other_host(robot.id) if report.follows_other_host else describe_fault("drain_failed")
        raise UserError(f"the capacitor of robot {robot.id} is still at {report.capacitor_v} V; {cause}")
    return report.capacitor_v


def drive_robot(robot: RemoteRobot, command: RobotCommand, seconds: float) -> Telemetry:
    """Drive for at most `seconds`, and return the last report from before the stop."""
    ignored_faults = _NON_BLOCKING_FAULTS + KICKER_FAULT_NAMES
    with take_control(robot):
        robot.send_command(command)
        report = run_until_report(robot, lambda report: _find_blocking_fault(report, ignored_faults), seconds)
        robot.wait(_STOP_DURATION_S)
        require_drivable(robot, report)
    if report.capacitor_v > DISCHARGED_V:
        discharge_capacitor(robot)
    return report


def get_charged_voltage(robot: RemoteRobot) -> int:
    """Return the voltage from which the capacitor of `robot` counts as charged."""
    return robot.description.kicker_voltage - _CHARGE_TOLERANCE_V


def charge_capacitor(robot: RemoteRobot) -> Telemetry:
    """Charge until the capacitor is full, a fault or `CHARGE_TIMEOUT_S`, and return the last report."""
    charged_v = get_charged_voltage(robot)
    robot.send_command(RobotCommand(robot.id), charge=True)
    return wait_for_report(
        robot,
        lambda report: (
            (report.can_kick and report.capacitor_v >= charged_v)
            or _find_blocking_fault(report, _NON_BLOCKING_FAULTS)
        ),
        CHARGE_TIMEOUT_S,
    )


def fire_kicker(
    robot: RemoteRobot, speed: float, chip: bool, ball_timeout_s: float | None
) -> tuple[int, int]:
    """Charge, kick at `speed` m/s, and return the capacitor voltage before and after.

    Wait up to `ball_timeout_s` for the breakbeam. If it is None, kick immediately.
    """
    before = charge_capacitor(robot)
    _require_operational(robot, before, _NON_BLOCKING_FAULTS)
    if ball_timeout_s is None:
        robot.force_kick(speed, chip=chip)
    else:
        robot.send_command(RobotCommand(robot.id, kick_speed=speed, chip=chip, dribble=0.5), charge=True)
    after = run_until_report(
        robot, lambda report: report.kicks != before.kicks, ball_timeout_s or _FORCED_KICK_TIMEOUT_S
    )
    if after.kicks == before.kicks:
        after = robot.telemetry()  # the last reports may have been lost
    if after.kicks == before.kicks:
        cause = (
            "the breakbeam detected no ball"
            if ball_timeout_s
            else f"its capacitor is at {after.capacitor_v} V"
        )
        raise UserError(f"robot {robot.id} did not kick, since {cause}: run `golazo robot check`")
    robot.wait(_MEASUREMENT_DELAY_S)
    return before.capacitor_v, robot.telemetry().capacitor_v


def require_drivable(robot: RemoteRobot, report: Telemetry) -> None:
    """Raise `UserError` if `report` shows another host, or a fault that stops the wheels."""
    _require_operational(robot, report, _NON_BLOCKING_FAULTS + KICKER_FAULT_NAMES)


def _find_blocking_fault(report: Telemetry, ignored_faults: tuple[str, ...]) -> str | None:
    return next((fault for fault in report.faults if not fault.startswith(ignored_faults)), None)


def _require_operational(robot: RemoteRobot, report: Telemetry, ignored_faults: tuple[str, ...]) -> None:
    if report.follows_other_host:
        raise UserError(describe_other_host(robot.id))
    if fault := _find_blocking_fault(report, ignored_faults):
        raise UserError(f"robot {robot.id} reports {describe_fault(fault)}")
