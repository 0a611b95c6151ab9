"""The pre-match checks: diagnostic results and remedies from a network capture."""

import itertools
import os
import shutil
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from golazo.doctor.network_capture import NetworkCapture
from golazo.league.network import sockets
from golazo.league.network.links import GrSimLink, RobotLink
from golazo.league.network.receivers import StreamReceiver
from golazo.model.color import Color
from golazo.model.frames import CameraFrame
from golazo.radio.duplicate_ids import describe_duplicate_ids
from golazo.radio.link import SerialLink
from golazo.runtime import diagnostic_messages
from golazo.runtime.connections import TeamConnections
from golazo.runtime.controller_requests import GameControllerRequests
from golazo.runtime.plugin_link import PluginLink

_MAX_LOSS_RATIO = 0.05  # of a camera's frames; a wired link loses none
_MAX_JITTER_S = 0.010  # 95th percentile of the transit time, above its minimum
_MAX_PROCESSING_TIME_S = 0.1  # more means that two clocks stamped the frame
_MIN_REPLY_RATIO = 0.5  # relative to the robot with the most replies
_MIN_REPLY_RATE_HZ = 5.0  # the radio achieves over 15 Hz with 16 ids to poll
_MIN_FREE_BYTES = 500e6  # a recording of one hour
_BYTES_PER_GB = 1e9


class DiagnosticResult(NamedTuple):
    verdict: Literal["ok", "note", "problem"]  # only a problem prevents play
    topic: str
    text: str


def run_checks(capture: NetworkCapture, connections: TeamConnections) -> Iterator[DiagnosticResult]:
    yield DiagnosticResult("ok", "network", f"interfaces {', '.join(sockets.list_interfaces())}")
    yield from _check_stream(connections.receivers.vision, capture)
    if capture.cameras:
        yield from _check_cameras(capture)
        yield from _check_field(capture)
    yield from _check_stream(connections.receivers.referee, capture)
    yield from _check_referee(capture)
    if connections.controller_requests:
        yield _check_controller(connections.controller_requests)
    yield from _check_robots(capture, connections.link)
    yield _check_disk(Path.cwd())


def _check_stream(stream: StreamReceiver, capture: NetworkCapture) -> Iterator[DiagnosticResult]:
    if stream.is_silent(capture.ended_at):
        yield DiagnosticResult(
            "problem", stream.name, diagnostic_messages.format_missing_stream_message(stream)
        )
        return
    names = {index: name for name, index in sockets.list_interfaces().items()}
    routes = ", ".join(f"{host} on {names.get(index, '?')}" for host, index in stream.routes)
    yield DiagnosticResult(
        "ok", stream.name, f"{stream.packet_count / capture.duration_s:.0f} packets/s from {routes}"
    )
    if stream.malformed_count:
        yield DiagnosticResult(
            "note",
            stream.name,
            f"{stream.malformed_count} malformed packets: another program sends to this port",
        )
    if len({index for _, index in stream.routes}) > 1:
        yield DiagnosticResult(
            "note", stream.name, "it arrives on several interfaces: turn Wi-Fi off, or give --interface"
        )


def _check_cameras(capture: NetworkCapture) -> Iterator[DiagnosticResult]:
    for (source, camera_id), frames in sorted(capture.cameras.items()):
        yield _check_camera(f"camera {camera_id}", source, frames, capture.duration_s)
    for camera_id, senders in Counter(camera_id for _, camera_id in capture.cameras).items():
        if senders > 1:
            yield DiagnosticResult(
                "problem",
                f"camera {camera_id}",
                f"it has {senders} senders: {diagnostic_messages.DUPLICATE_SENDER_REMEDY}",
            )


def _check_camera(topic: str, source: str, frames: list[CameraFrame], duration_s: float) -> DiagnosticResult:
    steps = [later.number - earlier.number for earlier, later in itertools.pairwise(frames)]
    median_step = max(1, statistics.median_low(steps or [1]))  # some simulators count all cameras together
    loss = sum(step > median_step for step in steps) / len(frames)
    transit_times = sorted(frame.received - frame.sent for frame in frames)
    jitter = transit_times[len(transit_times) * 19 // 20] - transit_times[0]
    processing = statistics.median(frame.sent - frame.captured for frame in frames)
    latency = f"{processing * 1000:.0f} ms" if 0 <= processing < _MAX_PROCESSING_TIME_S else "an unknown time"
    text = (
        f"{len(frames) / duration_s:.0f} Hz from {source}, {loss:.0%} lost, {latency} from capture to sending"
    )
    text += f", {jitter * 1000:.0f} ms of jitter"
    if loss > _MAX_LOSS_RATIO or jitter > _MAX_JITTER_S:
        return DiagnosticResult("note", topic, f"{text}: use a cable, and end other work on this computer")
    return DiagnosticResult("ok", topic, text)


def _check_field(capture: NetworkCapture) -> Iterator[DiagnosticResult]:
    if (geometry := capture.geometry) is None:
        yield DiagnosticResult(
            "problem", "field", "no geometry, which play requires: enable it in the vision software"
        )
        return
    field = geometry.field
    yield DiagnosticResult(
        "ok", "field", f"{field.length:g} × {field.width:g} m, Division {field.division.name}"
    )
    if uncalibrated_ids := sorted({camera_id for _, camera_id in capture.cameras} - geometry.cameras.keys()):
        yield DiagnosticResult(
            "note",
            "field",
            f"no position for camera {_format_ids(uncalibrated_ids)}: chips will be tracked poorly",
        )
    visible_robots = "; ".join(
        f"{color.label} {_format_ids(capture.get_visible_robot_ids(color))}" for color in Color
    )
    yield DiagnosticResult(
        "ok", "field", f"in view: {visible_robots}; {'a' if capture.is_ball_visible() else 'no'} ball"
    )


def _check_referee(capture: NetworkCapture) -> Iterator[DiagnosticResult]:
    referee, color = capture.referee, capture.our_color
    if referee is None:
        return
    if len(capture.referees) > 1:
        yield DiagnosticResult(
            "problem", "referee", f"{len(capture.referees)} game controllers are sending: end all but one"
        )
    if name_problem := diagnostic_messages.find_name_problem(capture.name, capture.color, referee):
        yield DiagnosticResult("problem", "referee", name_problem)
    if color is None:
        return
    team_info, blue_defends_positive_x = referee.get_team(color), referee.blue_defends_positive_x
    side = (
        "no side given"
        if blue_defends_positive_x is None
        else f"defending {'+' if blue_defends_positive_x == (color is Color.BLUE) else '-'}x"
    )
    state = f"we are {color.label} as {team_info.name!r}, {side}, keeper {team_info.keeper}"
    state += f"; {referee.command.name}"
    yield DiagnosticResult("ok", "referee", state)
    if capture.cameras:
        our_ids = capture.get_visible_robot_ids(color)
        if not our_ids:
            yield DiagnosticResult("problem", "robots", diagnostic_messages.format_no_robots_message(color))
        elif team_info.keeper not in our_ids:
            yield DiagnosticResult(
                "problem", "referee", f"keeper {team_info.keeper} is not on the field: play with --keeper"
            )
        if team_info.max_robots is not None and len(our_ids) > team_info.max_robots:
            yield DiagnosticResult(
                "problem",
                "robots",
                f"{len(our_ids)} are on the field: take off all but {team_info.max_robots}",
            )


def _check_controller(controller_requests: GameControllerRequests) -> DiagnosticResult:
    client = controller_requests.client
    if client.is_registered:
        return DiagnosticResult(
            "ok", "controller", f"registered, {'verified' if client.is_verified else 'unsigned'}"
        )
    return DiagnosticResult(
        "problem", "controller", client.problem or "not registered: it needs the referee and our colour"
    )


def _check_robots(capture: NetworkCapture, link: RobotLink | None) -> Iterator[DiagnosticResult]:
    color = capture.our_color
    if link is None or color is None:
        yield DiagnosticResult("note", "radio", f"not checked: give {'--team' if link else '--robots'}")
        return
    if link.problem:
        yield DiagnosticResult("problem", "radio", link.problem)
        return
    if isinstance(link, GrSimLink):
        yield DiagnosticResult("note", "radio", "not checked: grSim's protocol has no answers")
        return
    if isinstance(link, PluginLink) and not capture.replies:
        yield DiagnosticResult("note", "radio", "not checked: the plug-in returned no feedback")
        return
    if isinstance(link, SerialLink) and (duplicate_ids := link.find_duplicate_ids()):
        yield DiagnosticResult("problem", "radio", describe_duplicate_ids(duplicate_ids))
    visible_ids = capture.get_visible_robot_ids(color)
    if not visible_ids and not capture.replies:
        yield DiagnosticResult("problem", "radio", "no robot answers: check their power and channel")
    for robot_id in sorted({*visible_ids, *capture.replies}):
        topic, replies = f"robot {robot_id}", capture.replies.get(robot_id)
        if not replies:
            yield DiagnosticResult("problem", topic, diagnostic_messages.NO_REPLY_MESSAGE)
            continue
        latest, max_reply_count = replies[-1], max(map(len, capture.replies.values()))
        is_weak = len(replies) < max(
            _MIN_REPLY_RATIO * max_reply_count, _MIN_REPLY_RATE_HZ * capture.duration_s
        )
        details = [
            f"{len(replies) / capture.duration_s:.0f} answers/s",
            *(f"{name} {value:.3g}" for name, value in latest.readings.items()),
        ]
        problems = [f"reports {fault}" for fault in latest.faults]
        problems += ["its link is weak: move the base station, or change channel"] * is_weak
        details += ["not in view"] * (bool(capture.cameras) and robot_id not in visible_ids)
        yield DiagnosticResult("problem" if problems else "ok", topic, ", ".join(details + problems))


def _check_disk(directory: Path) -> DiagnosticResult:
    free_bytes = shutil.disk_usage(directory).free
    if not os.access(directory, os.W_OK) or free_bytes < _MIN_FREE_BYTES:
        return DiagnosticResult(
            "note", "disk", f"{directory} is not writable or lacks disk space: play from another directory"
        )
    return DiagnosticResult("ok", "disk", f"{free_bytes / _BYTES_PER_GB:.1f} GB free for recordings")


def _format_ids(ids: list[int]) -> str:
    return " ".join(map(str, ids)) or "none"
