"""The process that runs a team's own robot link."""

import math
import operator
import runpy
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from golazo.league import clock
from golazo.league.network.links import RobotLink
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.errors import UserError
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.plays.fault import describe_exception
from golazo.runtime.message_channel import MessageChannel

MAX_COMMAND_AGE_S = 0.1  # older commands are replaced by stop commands
_RECEIVE_PERIOD_S = 0.004  # between calls of the link's `receive`, which keeps breakbeam reports fresh
_LINK_MEMBERS = ("send", "receive", "problem", "close")
_MAX_PROBLEM_LENGTH = 200  # characters


class SendRequest(NamedTuple):
    created_at: float  # on `time.monotonic`, which all processes share
    timestamp: float
    color: Color
    commands: list[RobotCommand]


class LinkStatus(NamedTuple):
    handled_count: int  # of `SendRequest`s, since the previous status
    feedback: list[RobotFeedback]
    problem: str | None  # the link's own
    error: str | None  # an exception that it raised


def create_plugin(name: str, settings: Settings) -> RobotLink:
    """Construct the class that `name`, as `FILE.py:Class`, refers to. Raise `UserError` on any failure."""
    file_name, _, class_name = name.rpartition(":")
    path = Path(file_name)
    if not file_name or not class_name.isidentifier():
        raise UserError(f"--robots {name} names no class: expected FILE.py:Class")
    if not path.is_file():
        raise UserError(f"--robots {name}: {path} does not exist")
    sys.path.append(str(path.absolute().parent))  # last, so that a sibling module cannot shadow a library
    try:
        link_class = runpy.run_path(str(path)).get(class_name)
        link: RobotLink | None = link_class(settings) if link_class else None
    except (Exception, SystemExit) as error:
        raise UserError(f"--robots {name} could not be started: {describe_exception(error)}") from error
    if link is None:
        raise UserError(f"--robots {name}: {path} defines no {class_name}")
    if missing := [member for member in _LINK_MEMBERS if member not in dir(link)]:
        raise UserError(f"--robots {name} has no {missing[0]}: expected {', '.join(_LINK_MEMBERS)}")
    return link


def validate_feedback(result: Any) -> list[RobotFeedback]:
    """Return `result`, from a link's `receive`, in plain types. Raise an exception if it is invalid."""
    if not isinstance(result, list | tuple) or not all(isinstance(item, RobotFeedback) for item in result):
        raise TypeError(f"receive returned {result!r}: expected a list of RobotFeedback")
    for item in result:
        if not 0 <= operator.index(item.id) < ROBOT_ID_COUNT:
            raise ValueError(f"RobotFeedback.id is {item.id}: expected 0 to {ROBOT_ID_COUNT - 1}")
        if isinstance(item.faults, str):
            raise TypeError(f"RobotFeedback.faults is {item.faults!r}: expected a tuple of names")
        if not math.isfinite(item.received):
            raise ValueError(f"RobotFeedback.received is {item.received}: expected the argument of receive")
    return [
        RobotFeedback(
            int(item.id),
            float(item.received),
            bool(item.has_ball),
            bool(item.can_kick),
            tuple(map(str, item.faults)),
            {str(key): float(value) for key, value in item.readings.items() if math.isfinite(value)},
        )
        for item in result
    ]


def serve_link(channel: MessageChannel) -> None:
    """Construct the link that the first message names, and run it until the parent closes `channel`."""
    name, settings = channel.receive(None)
    try:
        link = create_plugin(name, settings)
    except UserError as error:
        channel.send(LinkStatus(0, [], None, str(error)))
        return
    try:
        channel.send(LinkStatus(0, [], None, None))
        while True:
            requests = _receive_requests(channel)
            status = _run_link_cycle(link, requests)
            if status.handled_count or status.feedback or status.error:
                channel.send(status)
    finally:
        link.close()


def _receive_requests(channel: MessageChannel) -> list[SendRequest]:
    """Wait up to `_RECEIVE_PERIOD_S`, and return all queued requests, even if `channel` then closes."""
    requests: list[SendRequest] = []
    try:
        while (request := channel.receive(0.0 if requests else _RECEIVE_PERIOD_S)) is not None:
            requests.append(request)
    except ConnectionError:
        if not requests:
            raise
    return requests


def _run_link_cycle(link: RobotLink, requests: list[SendRequest]) -> LinkStatus:
    """Send the newest of `requests`, then poll for feedback. A failure does not skip the other call."""
    feedback, problem, error_text = [], None, None
    try:
        if requests:
            created_at, timestamp, color, commands = requests[-1]
            if time.monotonic() - created_at > MAX_COMMAND_AGE_S:
                commands = [RobotCommand(command.id, discharge=command.discharge) for command in commands]
            link.send(timestamp, color, commands)
    except BaseException as error:  # including SystemExit
        error_text = str(describe_exception(error))
    try:
        feedback = validate_feedback(link.receive(clock.get_time()))
        if text := link.problem:
            problem = "".join(filter(str.isprintable, str(text)))[:_MAX_PROBLEM_LENGTH]
    except BaseException as error:
        error_text = error_text or str(describe_exception(error))
    return LinkStatus(len(requests), feedback, problem, error_text)
