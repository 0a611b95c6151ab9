"""The reports for `golazo telemetry`: polled from a port, or relayed by the process that has that port."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager

from golazo.model.errors import UserError
from golazo.radio.connection import Connection
from golazo.radio.relay import TelemetrySubscriber, has_relay
from golazo.radio.remote_robot import RemoteRobot
from golazo.radio.telemetry import Telemetry
from golazo_tools.diagnostics.manual_control import discover_robots, poll_robots

type Reports = Iterator[tuple[float, Telemetry]]  # each with the seconds since the start

_RELAY_TIMEOUT_S = 2.0
_RECEIVE_INTERVAL_S = 0.002

_log = logging.getLogger(__name__)


@contextmanager
def open_telemetry(
    port: str, robot_ids: Sequence[int], rate_hz: float, duration_s: float
) -> Iterator[Reports]:
    """Yield the reports of `robot_ids`, or of all robots if it is empty, each at up to `rate_hz`."""
    if has_relay(port):
        with closing(TelemetrySubscriber(port)) as subscriber:
            if _wait_for_relay(subscriber):
                _log.info("another golazo process has %s: recording the robots that it commands", port)
                yield _receive_reports(subscriber, robot_ids, rate_hz, duration_s)
                return
    with Connection(port) as connection:
        reports = [RemoteRobot(connection, robot_id).telemetry() for robot_id in robot_ids]
        found_ids = [report.id for report in reports or discover_robots(connection)]
        yield _poll_reports(connection, found_ids, rate_hz, duration_s)


def _wait_for_relay(subscriber: TelemetrySubscriber) -> bool:
    deadline = time.monotonic() + _RELAY_TIMEOUT_S
    while not subscriber.is_connected and time.monotonic() < deadline:
        time.sleep(_RECEIVE_INTERVAL_S)
        subscriber.receive_packets()
    return subscriber.is_connected


def _poll_reports(
    connection: Connection, robot_ids: Sequence[int], rate_hz: float, duration_s: float
) -> Reports:
    clock, warn_on_change = connection.clock, _create_problem_logger()
    started_at = poll_at = clock.get_time()
    while clock.get_time() - started_at < duration_s:
        for report in poll_robots(connection, robot_ids):
            yield clock.get_time() - started_at, report
        warn_on_change(connection.problem)
        poll_at = max(poll_at + 1 / rate_hz, clock.get_time())
        clock.wait(max(min(poll_at, started_at + duration_s) - clock.get_time(), 0.0))


def _receive_reports(
    subscriber: TelemetrySubscriber, robot_ids: Sequence[int], rate_hz: float, duration_s: float
) -> Reports:
    """Yield each robot's first report in each period. It never opens the port, so `play` can restart."""
    started_at, warn_on_change = time.monotonic(), _create_problem_logger()
    last_periods: defaultdict[int, float] = defaultdict(lambda: -math.inf)
    while (elapsed_s := time.monotonic() - started_at) < duration_s:
        period = math.floor(elapsed_s * rate_hz)
        for report in map(Telemetry.from_packet, subscriber.receive_packets()):
            if (report.id in robot_ids or not robot_ids) and period > last_periods[report.id]:
                last_periods[report.id] = period
                yield elapsed_s, report
        problem = None if subscriber.is_connected else "the process that had the port has stopped"
        if elapsed_s > _RELAY_TIMEOUT_S:
            problem = problem or _describe_missing_robots(robot_ids, last_periods)
        warn_on_change(problem)
        time.sleep(_RECEIVE_INTERVAL_S)
    if duration_s and not last_periods:
        raise UserError("no robot reported: the other process polls only the robots that a camera sees")


def _describe_missing_robots(robot_ids: Sequence[int], reported_ids: Collection[int]) -> str | None:
    if missing_ids := [robot_id for robot_id in robot_ids if robot_id not in reported_ids]:
        return f"robot {missing_ids[0]} is off, or no camera sees it"
    return None if reported_ids else "no robot that a camera sees has reported"


def _create_problem_logger() -> Callable[[str | None], None]:
    """Return a function that logs a problem when it differs from the previous one."""
    previous = None

    def warn_on_change(problem: str | None) -> None:
        nonlocal previous
        if problem and problem != previous:
            _log.warning("%s: waiting for recovery", problem)
        previous = problem

    return warn_on_change
